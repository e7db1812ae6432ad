//! Files on this machine.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use object_store::local::LocalFileSystem;
use object_store::path::Path as Key;
use pinscribe_catalog::ResultFolder;
use pinscribe_catalog::export::surveys;
use walkdir::{DirEntry, WalkDir};

use super::{Source, Sources, in_background, is_litter};

fn source(location: &Path, path: &Path, metadata: Result<Metadata, String>) -> Source {
    let key = Key::from_absolute_path(location)
        .map_err(|_| "the name has characters that are not valid text; rename the file".to_owned());
    let found = metadata.as_ref().ok();
    let modified = found.and_then(|found| found.modified().ok());
    let changed = modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let size = found.map_or(0, Metadata::len);
    Source {
        location: location.to_string_lossy().into(),
        path: path.to_string_lossy().into(),
        version: format!("{size} {}", changed.unwrap_or_default().as_nanos()),
        size,
        placement: None,
        modified,
        object: metadata.and(key).map(|key| (Arc::new(LocalFileSystem::new()) as _, key)),
    }
}

/// One file, which may be missing.
pub fn at(path: &Path) -> Source {
    let location = path.canonicalize().or_else(|_| std::path::absolute(path));
    let metadata = fs::metadata(path).map_err(|cause| format!("cannot read the file: {cause}"));
    source(location.as_deref().unwrap_or(path), path, metadata)
}

pub fn under(input: PathBuf) -> Sources {
    in_background(move |give| {
        let root = input.canonicalize()?;
        let is_wanted = |entry: &DirEntry| {
            (entry.depth() == 0 && entry.path().is_dir())
                || !(is_litter(&entry.file_name().to_string_lossy())
                    || ResultFolder::is_own(entry.path())
                    || (entry.file_type().is_dir() && surveys::holds_crops(entry.path())))
        };
        for entry in WalkDir::new(&input).follow_links(true).into_iter().filter_entry(is_wanted) {
            let (path, metadata) = match entry {
                Ok(entry) if !entry.file_type().is_file() => continue,
                Ok(entry) => (
                    entry.path().to_owned(),
                    fs::metadata(entry.path()).map_err(|cause| cause.to_string()),
                ),
                Err(failure) if failure.loop_ancestor().is_some() => continue,
                Err(failure) => {
                    (failure.path().unwrap_or(&input).to_owned(), Err(failure.to_string()))
                }
            };
            let location: PathBuf = root.join(path.strip_prefix(&input)?).components().collect();
            if !give(source(&location, &path, metadata)) {
                break;
            }
        }
        Ok(())
    })
}
