//! A result folder on this machine, held by one process at a time.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use crate::export::scales::ScaleFiles;
use crate::export::{self, Destination, surveys};
use crate::store::{FORMAT, MARKER};
use crate::{Error, Fence, Follower, Ledger, Result, Store};

/// The folder of a result folder's store.
pub const STORE: &str = "store";

pub struct ResultFolder {
    pub ledger: Arc<Ledger>,
    /// Locked while the folder is open. Unlike a create-only put, which needs hard links, this
    /// keeps a second writer out on exFAT drives too.
    _marker: File,
}

impl ResultFolder {
    /// Makes the folder if need be, and brings its catalogue up to date with its log.
    pub async fn open(path: &Path) -> Result<Self> {
        surveys::refuse(path)?;
        if !Self::exists(path) {
            Destination::refuse_to_overwrite(path, export::NAMES.into_iter().chain([STORE]))?;
        }
        Self::open_store(path).await
    }

    /// The same for invertebrates.
    pub async fn open_survey(path: &Path) -> Result<Self> {
        surveys::claim(path)?;
        Self::open_store(path).await
    }

    async fn open_store(path: &Path) -> Result<Self> {
        let root = path.join(STORE);
        fs::create_dir_all(&root).map_err(Error::at(path))?;
        let marker = lock_marker(path, &root.join(MARKER))?;
        let (store, fence) = store_in(&root)?;
        let ledger = Ledger::open(store, &root.join("catalogue.sqlite"), fence).await?;
        Ok(Self { ledger: Arc::new(ledger), _marker: marker })
    }

    /// Reads a folder and adds to its journal, while runs and exports go on in it.
    pub async fn follow(path: &Path) -> Result<Follower> {
        let root = path.join(STORE);
        let (store, fence) = store_in(&root)?;
        Follower::open(store, &root, "review", fence).await
    }

    pub fn exists(path: &Path) -> bool {
        path.join(STORE).join(MARKER).exists()
    }

    /// Whether `path` is a file or folder that pinscribe wrote into a result folder or an export.
    pub fn is_own(path: &Path) -> bool {
        let named_as_ours = path
            .file_name()
            .is_some_and(|name| name == STORE || export::NAMES.iter().any(|own| name == *own));
        (named_as_ours && path.parent().is_some_and(Destination::exists))
            || ScaleFiles::is_own(path)
            || surveys::is_own(path)
    }
}

fn store_in(root: &Path) -> Result<(Store, Fence)> {
    Ok((Store::in_folder(root)?, Fence::Lock(root.join("journal.lock"))))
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
        "" => writeln!(file, "{FORMAT}").map_err(Error::at(marker))?,
        known if known.parse() == Ok(FORMAT) => {}
        other => return Err(Error::NewerFormat(folder.display().to_string(), other.into())),
    }
    Ok(file)
}
