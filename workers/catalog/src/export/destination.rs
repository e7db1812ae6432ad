//! The folder that an export goes to, and files that appear in it only when whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{NAMES, crop_path, surveys};
use crate::{Book, Error, Ledger, Result, ResultFolder};

/// Marks the folder as pinscribe's, and holds the number and writer of the log segment that its
/// crops are up to date with.
const MARKER: &str = "crops/.pinscribe";

#[derive(Clone)]
pub struct Destination {
    pub(super) path: PathBuf,
    /// Crops of photos that were recorded after this segment are out of date.
    pub crops_as_of: u64,
}

impl Destination {
    pub async fn open(path: &Path, ledger: &Ledger) -> Result<Self> {
        surveys::refuse(path)?;
        if !Self::exists(path) {
            Self::refuse_to_overwrite(path, NAMES)?;
        }
        let noted = fs::read_to_string(path.join(MARKER)).unwrap_or_default();
        let numbers: Vec<u64> = noted.split_whitespace().flat_map(str::parse).collect();
        let crops_as_of = match numbers[..] {
            [number, writer] if ledger.has_segment(Book::Log, number, writer).await? => number,
            _ => 0,
        };
        let destination = Self { path: path.into(), crops_as_of };
        if crops_as_of == 0 {
            destination.put(MARKER, b"")?;
        }
        Ok(destination)
    }

    pub(crate) fn exists(path: &Path) -> bool {
        path.join(MARKER).exists() || ResultFolder::exists(path)
    }

    pub(crate) fn refuse_to_overwrite<'a>(
        folder: &Path,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        let has_content = |path: &PathBuf| {
            fs::read_dir(path).map_or(path.exists(), |mut files| files.next().is_some())
        };
        let in_the_way = names.into_iter().map(|name| folder.join(name)).find(has_content);
        in_the_way.map_or(Ok(()), |path| Err(Error::WouldOverwrite(path)))
    }

    pub fn has_crop(&self, label_id: &str) -> bool {
        self.path.join(crop_path(label_id)).exists()
    }

    pub fn put_crop(&self, label_id: &str, jpeg: &[u8]) -> Result<()> {
        self.put(&crop_path(label_id), jpeg)
    }

    /// Notes that the crops are those of the ledger as it now stands.
    pub fn crops_are_current(&self, ledger: &Ledger) -> Result<()> {
        let (number, writer) = ledger.catalogue.applied()?;
        self.put(MARKER, format!("{number} {writer}\n").as_bytes())
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&self.path)).map_err(Error::at(&path))?;
        let mut draft = Draft::create(path)?;
        draft.write(|file| file.write_all(bytes))?;
        draft.publish()
    }
}

/// A file that takes its name only once it is whole.
pub struct Draft {
    path: PathBuf,
    file: BufWriter<File>,
}

impl Draft {
    pub fn create(path: PathBuf) -> Result<Self> {
        let file = File::create(path.with_added_extension("part")).map_err(Error::at(&path))?;
        Ok(Self { path, file: BufWriter::new(file) })
    }

    pub fn write(
        &mut self,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        write(&mut self.file).map_err(Error::at(&self.path))
    }

    /// Another handle on the file, for a writer that must own one.
    pub(crate) fn reopen(&self) -> io::Result<File> {
        self.file.get_ref().try_clone()
    }

    pub fn json_line(&mut self, row: &impl Serialize) -> Result<()> {
        self.write(|file| {
            serde_json::to_writer(&mut *file, row)?;
            file.write_all(b"\n")
        })
    }

    pub fn publish(mut self) -> Result<()> {
        self.write(Write::flush)?;
        drop(self.file);
        fs::rename(self.path.with_added_extension("part"), &self.path)
            .map_err(Error::at(&self.path))
    }
}
