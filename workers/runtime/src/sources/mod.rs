//! Finds the photos in files, folders, `s3://` prefixes and manifests.

mod bucket;
mod files;
mod listing;
mod manifest;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use object_store::path::Path as Key;
use object_store::{ObjectStore, ObjectStoreExt};
use pinscribe_proto::Placement;
use pinscribe_stages::ingest::{MAX_FILE_BYTES, SIGNATURE_BYTES, is_image};

pub use bucket::object_at;
pub use listing::{Listing, PassedOver};
pub use manifest::{is_manifest, listed_in};

/// A file so named that is no image has failed; any other is a stray.
const IMAGE_EXTENSIONS: [&str; 8] = ["jpg", "jpeg", "jpe", "jfif", "png", "tif", "tiff", "webp"];
/// Camera raw files start like TIFFs, and would be read as their small previews.
const RAW_EXTENSIONS: [&str; 11] =
    ["3fr", "arw", "cr2", "dng", "erf", "fff", "iiq", "nef", "nrw", "pef", "srw"];
/// What programs call a file until they have written all of it.
const UNFINISHED_EXTENSIONS: [&str; 5] = ["part", "partial", "filepart", "crdownload", "tmp"];

pub type Sources = BoxStream<'static, Result<Source>>;

pub struct Source {
    /// An absolute path or an `s3://` address.
    pub location: String,
    /// The path as the user gave it.
    pub path: String,
    /// Changes whenever the file does.
    pub version: String,
    pub size: u64,
    /// What a manifest said of it.
    pub placement: Option<Placement>,
    modified: Option<SystemTime>,
    /// Where to read it, or why it cannot be read.
    object: Result<(Arc<dyn ObjectStore>, Key), String>,
}

impl Source {
    pub fn is_in_bucket(&self) -> bool {
        is_in_bucket(&self.location)
    }

    /// Why the file cannot be read, where that is known without trying.
    pub fn fault(&self) -> Option<String> {
        let too_large = || format!("the file is past the limit of {} GiB", MAX_FILE_BYTES >> 30);
        self.object.as_ref().err().cloned().or((self.size > MAX_FILE_BYTES).then(too_large))
    }

    pub async fn read(&self) -> Result<Bytes, String> {
        self.fault().map_or(Ok(()), Err)?;
        let (store, key) = self.object.as_ref()?;
        async { store.get(key).await?.bytes().await }
            .await
            .map_err(|cause| format!("cannot read the file: {cause}"))
    }

    /// Whether a file on this machine is still as it was found. Objects change only as a whole.
    pub fn is_unchanged(&self) -> bool {
        self.is_in_bucket() || files::at(Path::new(&self.location)).version == self.version
    }

    /// By the date of a file on this machine, unless that lies ahead.
    pub fn age(&self) -> Option<Duration> {
        self.modified?.elapsed().ok()
    }

    pub fn extension(&self) -> String {
        Path::new(&self.path).extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// Whether the file is no image, and does not claim to be one.
    pub async fn is_stray(&self) -> bool {
        let extension = self.extension();
        let is_among = |extensions: &[&str]| extensions.contains(&extension.as_str());
        if is_among(&RAW_EXTENSIONS) || is_among(&UNFINISHED_EXTENSIONS) {
            return true;
        }
        let Ok((store, key)) = &self.object else { return false };
        !is_among(&IMAGE_EXTENSIONS)
            && (self.size <= SIGNATURE_BYTES
                || store
                    .get_range(key, 0..SIGNATURE_BYTES)
                    .await
                    .is_ok_and(|start| !is_image(&start)))
    }
}

/// What operating systems and file servers leave in folders.
fn is_litter(name: &str) -> bool {
    name.starts_with('.')
        || ["thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin"]
            .contains(&name.to_lowercase().as_str())
}

pub fn is_in_bucket(location: &str) -> bool {
    location.starts_with(bucket::SCHEME)
}

/// The size of a file, with which every version begins.
pub fn size_in(version: &str) -> u64 {
    version.split(' ').next().and_then(|size| size.parse().ok()).unwrap_or_default()
}

/// The location of an input, however it was spelled.
pub fn location_of(input: &Path) -> Result<String> {
    match bucket::address(input) {
        Some(address) => Ok(address.trim_end_matches('/').into()),
        None => Ok(input.canonicalize()?.to_string_lossy().into()),
    }
}

/// The one file at a path or an `s3://` address, which may be missing.
pub async fn at(location: &str) -> Result<Source> {
    match bucket::address(Path::new(location)) {
        Some(address) => bucket::at(address).await,
        None => Ok(files::at(Path::new(location))),
    }
}

/// The content of the file at a location, or why it cannot be read.
pub async fn read(location: &str) -> Result<Bytes, String> {
    at(location).await.map_err(|cause| cause.to_string())?.read().await
}

/// Every file in an input but its litter, in any order and in constant memory.
pub fn found_in(input: &Path) -> Sources {
    let sources = match bucket::address(input) {
        Some(address) => bucket::under(address.into()),
        None => files::under(input.into()),
    };
    let name = input.display().to_string();
    sources.map(move |source| source.with_context(|| format!("cannot list {name}"))).boxed()
}

/// Runs a listing that blocks on a thread of its own, a little ahead of its reader.
fn in_background<T: Send + 'static>(
    list: impl FnOnce(&mut dyn FnMut(T) -> bool) -> Result<()> + Send + 'static,
) -> BoxStream<'static, Result<T>> {
    let (sender, mut receiver) = tokio::sync::mpsc::channel(256);
    std::thread::spawn(move || {
        if let Err(failure) = list(&mut |item| sender.blocking_send(Ok(item)).is_ok()) {
            drop(sender.blocking_send(Err(failure)));
        }
    });
    futures_util::stream::poll_fn(move |context| receiver.poll_recv(context)).boxed()
}
