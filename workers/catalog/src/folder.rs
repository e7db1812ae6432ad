//! A result folder on this machine, held by one process at a time.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use object_store::local::LocalFileSystem;
use pinscribe_proto::{Entry, Segment};

use crate::{Catalogue, Error, Result, Store, export};

const FORMAT: &str = "1";
const STORE: &str = "store";
const MARKER: &str = "pinscribe-format";

pub struct ResultFolder {
    pub path: PathBuf,
    pub store: Store,
    catalogue: Mutex<Catalogue>,
    /// Locked while the folder is open. Unlike a create-only put, which needs hard links, this
    /// keeps a second writer out on exFAT drives too.
    _marker: File,
}

impl ResultFolder {
    /// Makes the folder if need be, and brings its catalogue up to date with its log.
    pub async fn open(path: &Path) -> Result<Self> {
        let root = path.join(STORE);
        if !root.join(MARKER).exists() {
            let in_the_way = export::NAMES.iter().chain(&[STORE]).map(|name| path.join(name));
            let has_content = |path: &PathBuf| {
                fs::read_dir(path).map_or(path.exists(), |mut files| files.next().is_some())
            };
            in_the_way
                .into_iter()
                .find(has_content)
                .map_or(Ok(()), |path| Err(Error::WouldOverwrite(path)))?;
        }
        fs::create_dir_all(&root).map_err(Error::at(path))?;
        let marker = lock_marker(path, &root.join(MARKER))?;
        let store = Store::new(Arc::new(LocalFileSystem::new_with_prefix(&root)?.with_fsync(true)));
        let last = store.last_segment().await?;
        let mut catalogue = Catalogue::open(&root.join("catalogue.sqlite"), last)?;
        for number in catalogue.applied()? + 1..=last {
            catalogue.apply_next(&store.segment(number).await?)?;
        }
        Ok(Self { path: path.into(), store, catalogue: Mutex::new(catalogue), _marker: marker })
    }

    /// Whether `path` is a file or folder that pinscribe wrote into some result folder.
    pub fn is_own(path: &Path) -> bool {
        let named_as_ours = path
            .file_name()
            .is_some_and(|name| name == STORE || export::NAMES.iter().any(|own| name == *own));
        named_as_ours && path.with_file_name(STORE).join(MARKER).exists()
    }

    pub fn catalogue(&self) -> MutexGuard<'_, Catalogue> {
        self.catalogue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes the entries last, all or none. One task at a time may call this.
    pub async fn record(&self, entries: Vec<Entry>) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let (number, segment) = (self.catalogue().applied()? + 1, Segment { entries });
        self.store.put_segment(number, &segment).await?;
        self.catalogue().apply_next(&segment)
    }
}

fn lock_marker(folder: &Path, marker: &Path) -> Result<File> {
    let mut file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(marker)
        .map_err(Error::at(marker))?;
    file.try_lock().map_err(|failure| match failure {
        TryLockError::WouldBlock => Error::InUse(folder.into()),
        TryLockError::Error(cause) => Error::File(marker.into(), cause),
    })?;
    let mut format = String::new();
    file.read_to_string(&mut format).map_err(Error::at(marker))?;
    match format.trim() {
        FORMAT => {}
        "" => writeln!(file, "{FORMAT}").map_err(Error::at(marker))?,
        other => return Err(Error::NewerFormat(folder.into(), other.into())),
    }
    Ok(file)
}
