//! Lists the photos in files, folders and `s3://` prefixes.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use futures_util::TryStreamExt;
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Key;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};
use pinscribe_catalog::ResultFolder;
use pinscribe_stages::ingest::{MAX_FILE_BYTES, SIGNATURE_BYTES, is_image};
use walkdir::WalkDir;

/// A file so named that is no image has failed; any other is a stray.
const IMAGE_EXTENSIONS: [&str; 8] = ["jpg", "jpeg", "jpe", "jfif", "png", "tif", "tiff", "webp"];
/// Camera raw files start like TIFFs, and would be read as their small previews.
const RAW_EXTENSIONS: [&str; 11] =
    ["3fr", "arw", "cr2", "dng", "erf", "fff", "iiq", "nef", "nrw", "pef", "srw"];

pub struct Source {
    /// An absolute path or an `s3://` address.
    pub location: String,
    /// The path as the user gave it.
    pub path: String,
    pub version: String,
    pub size: u64,
    /// Where to read it, or why it cannot be read.
    object: Result<(Arc<dyn ObjectStore>, Key), String>,
}

impl Source {
    pub async fn read(&self) -> Result<Bytes, String> {
        let (store, key) = self.object.as_ref()?;
        if self.size > MAX_FILE_BYTES {
            return Err(format!("the file is past the limit of {} GiB", MAX_FILE_BYTES >> 30));
        }
        async { store.get(key).await?.bytes().await }
            .await
            .map_err(|cause| format!("cannot read the file: {cause}"))
    }

    async fn starts_like_an_image(&self) -> bool {
        let Ok((store, key)) = &self.object else { return true };
        self.size > SIGNATURE_BYTES
            && store.get_range(key, 0..SIGNATURE_BYTES).await.is_ok_and(|start| is_image(&start))
    }
}

#[derive(Default)]
pub struct Listing {
    pub sources: Vec<Source>,
    /// How many files of each extension are no images.
    pub passed_over: BTreeMap<String, usize>,
    /// The start of the locations in each folder or prefix that was listed.
    roots: Vec<String>,
    locations: HashSet<String>,
}

/// What operating systems and file servers leave in folders.
fn is_litter(name: &str) -> bool {
    name.starts_with('.')
        || ["thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin"]
            .contains(&name.to_lowercase().as_str())
}

impl Listing {
    pub async fn of(inputs: &[PathBuf]) -> Result<Self> {
        let mut listing = Self::default();
        for input in inputs {
            match input.to_str().and_then(|input| input.strip_prefix("s3://")) {
                Some(address) => listing.add_bucket(address).await,
                None => listing.add_local(input).await,
            }
            .with_context(|| format!("cannot list {}", input.display()))?;
        }
        Ok(listing)
    }

    /// Whether a file was once at `location`, in a place just listed, and is there no more.
    pub(crate) fn misses(&self, location: &str) -> bool {
        !self.locations.contains(location)
            && self.roots.iter().any(|root| location.starts_with(root))
    }

    async fn add(&mut self, source: Source) {
        let extension = Path::new(&source.path)
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        let wanted = !RAW_EXTENSIONS.contains(&extension.as_str())
            && (IMAGE_EXTENSIONS.contains(&extension.as_str())
                || source.starts_like_an_image().await);
        if !wanted {
            *self.passed_over.entry(extension).or_default() += 1;
        } else if self.locations.insert(source.location.clone()) {
            self.sources.push(source);
        }
    }

    async fn add_local(&mut self, input: &Path) -> Result<()> {
        let root = input.canonicalize()?;
        self.roots.push(root.join("").to_string_lossy().into());
        let store: Arc<dyn ObjectStore> = Arc::new(LocalFileSystem::new());
        let walk =
            WalkDir::new(input).follow_links(true).sort_by_file_name().into_iter().filter_entry(
                |entry| {
                    (entry.depth() == 0 && entry.path().is_dir())
                        || !(is_litter(&entry.file_name().to_string_lossy())
                            || ResultFolder::is_own(entry.path()))
                },
            );
        for entry in walk {
            let (path, metadata) = match entry {
                Ok(entry) if !entry.file_type().is_file() => continue,
                Ok(entry) => (entry.path().to_owned(), entry.metadata()),
                Err(failure) if failure.loop_ancestor().is_some() => continue,
                Err(failure) => (failure.path().unwrap_or(input).to_owned(), Err(failure)),
            };
            let location: PathBuf = root.join(path.strip_prefix(input)?).components().collect();
            let key = Key::from_absolute_path(&location).map_err(|_| {
                "the name has characters that are not valid text; rename the file".to_owned()
            });
            let found = metadata.as_ref().ok();
            let changed = found.and_then(|found| {
                found.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()
            });
            let size = found.map_or(0, std::fs::Metadata::len);
            let source = Source {
                location: location.to_string_lossy().into(),
                path: path.to_string_lossy().into(),
                version: format!("{size} {}", changed.unwrap_or_default().as_nanos()),
                size,
                object: metadata
                    .map_err(|cause| cause.to_string())
                    .and(key)
                    .map(|key| (store.clone(), key)),
            };
            self.add(source).await;
        }
        Ok(())
    }

    async fn add_bucket(&mut self, address: &str) -> Result<()> {
        let (bucket, prefix) = address.split_once('/').unwrap_or((address, ""));
        let store: Arc<dyn ObjectStore> =
            Arc::new(AmazonS3Builder::from_env().with_bucket_name(bucket).build()?);
        let prefix = Key::parse(prefix)?;
        let mut objects: Vec<ObjectMeta> = store.list(Some(&prefix)).try_collect().await?;
        if objects.is_empty() {
            let Ok(only) = store.head(&prefix).await else {
                bail!("there is nothing under that prefix")
            };
            objects.push(only);
        }
        self.roots.push(format!("s3://{}/", address.trim_end_matches('/')));
        for object in objects {
            let below =
                object.location.prefix_match(&prefix).into_iter().flatten().collect::<Vec<_>>();
            if below.iter().any(|part| is_litter(part.as_ref())) {
                continue;
            }
            let location = format!("s3://{bucket}/{}", object.location);
            let version = format!(
                "{} {}",
                object.size,
                object.e_tag.unwrap_or_else(|| object.last_modified.to_string())
            );

            let source = Source {
                path: location.clone(),
                location,
                version,
                size: object.size,
                object: Ok((store.clone(), object.location.clone())),
            };
            self.add(source).await;
        }
        Ok(())
    }
}
