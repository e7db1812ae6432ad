//! The workers' store, in a bucket or, where they share one machine, in a folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use futures_util::TryStreamExt;
use object_store::ObjectStoreExt;
use object_store::prefix::PrefixStore;
use pinscribe_catalog::store::{FORMAT, MARKER};
use pinscribe_catalog::{Error, Fence, Follower, STORE, Store, ids};
use pinscribe_proto::{Sighting, Task};
use pinscribe_runtime::{assets, sources};
use pinscribe_survey::Reader;
use prost::Message;

use crate::patience::{Backoff, Deadline, System, is_refusal, persist, persist_moving};
use crate::settings::Connection;

/// The folders that workers keep beside the log and the bundles. `docs/design.md` lists them.
pub mod folder {
    use pinscribe_runtime::references;
    use pinscribe_survey::shelf;

    pub const ANIMAL_TASKS: &str = "animal-tasks";
    pub const ATTEMPTS: &str = "attempts";
    const CLAIMS: &str = "claims";
    const DRAFTS: &str = "drafts";
    pub const OPEN: &str = "open";
    const ORIGINALS: &str = "originals";
    pub const SEEN: &str = "seen";
    const TAXA_MODELS: &str = "taxa-models";
    pub const UNSENT: &str = "unsent";
    pub(super) const ALL: [&str; 21] = [
        ANIMAL_TASKS,
        TAXA_MODELS,
        shelf::ANIMALS,
        shelf::PORTRAITS,
        ATTEMPTS,
        CLAIMS,
        DRAFTS,
        OPEN,
        ORIGINALS,
        SEEN,
        UNSENT,
        "bundles",
        "log",
        "volumes",
        "journal",
        "journal-volumes",
        "exports",
        "cuts",
        "downloads",
        references::GIVEN,
        references::MARKED,
    ];

    pub fn claim(image_id: &str) -> String {
        format!("{CLAIMS}/{image_id}.pb")
    }

    pub fn draft(name: &str) -> String {
        format!("{DRAFTS}/{name}.pb")
    }

    pub fn taxa_model(hash: &str) -> String {
        format!("{TAXA_MODELS}/{hash}.pb")
    }

    pub fn original(image_id: &str) -> String {
        format!("{ORIGINALS}/{image_id}")
    }
}

/// Comes before the full path of a store in a folder.
pub const IN_FOLDER: &str = "file://";
/// How often a read may fail, while the store itself answers, before the photo does.
const STRIKES: u32 = 12;
const STRIKES_A_REFUSAL: u32 = 4;

/// A name that is safe in a key, for anything.
pub fn digest(of: impl AsRef<[u8]>) -> String {
    ids::sha256(of.as_ref())[..32].into()
}

/// The same for every copy of a task, at every stage.
pub fn ticket_id(task: &Task) -> String {
    digest(format!("{:?} {}", task.ticket().rank(), task.sighting().location))
}

#[derive(Clone)]
pub struct Storage {
    pub store: Store,
    pub address: String,
    /// What the locations of its own objects begin with.
    root: String,
    state_dir: PathBuf,
}

fn store_at(address: &str) -> Result<(Store, String)> {
    let Some(folder) = address.strip_prefix(IN_FOLDER).map(Path::new) else {
        let (bucket, prefix) = sources::object_at(address)?;
        let store = Store::new(Arc::new(PrefixStore::new(bucket, prefix)));
        return Ok((store, address.trim_end_matches('/').into()));
    };
    // A drive that is not mounted must not pass for a new store.
    ensure!(folder.is_absolute() && folder.is_dir(), "{address} is no folder's full path");
    // `run` guards its log by a lock, which the workers would not heed.
    ensure!(
        !folder.ends_with(STORE),
        "only a result folder's is named {STORE}; choose another name, or use `pinscribe import`"
    );
    Ok((Store::in_folder(folder)?, sources::location_of(folder)?))
}

impl Storage {
    pub fn open(settings: &Connection) -> Result<Self> {
        let address = settings.store.as_deref();
        let address = address.context("set PINSCRIBE_STORE to s3://bucket/prefix")?;
        let (store, root) = store_at(address).context("cannot use the store")?;
        Ok(Self {
            store,
            root,
            address: address.trim_end_matches('/').into(),
            state_dir: settings.state_dir.clone().unwrap_or_else(assets::default_folder),
        })
    }

    /// Tells this store's streams and catalogues from those of others.
    pub(crate) fn id(&self) -> String {
        digest(&self.address)[..8].into()
    }

    /// Makes the store if it is new.
    pub(crate) async fn prepare(&self) -> Result<()> {
        if !self.store.has(MARKER).await.with_context(|| self.unusable())? {
            self.create_marker().await?;
        }
        self.check_format().await
    }

    async fn create_marker(&self) -> Result<bool> {
        let created = self.store.create(MARKER, format!("{FORMAT}\n").into()).await;
        created.with_context(|| self.unusable())
    }

    pub async fn check_format(&self) -> Result<()> {
        let marker = self.store.bytes(MARKER).await.with_context(|| self.unusable())?;
        match String::from_utf8_lossy(&marker).trim() {
            known if known.parse() == Ok(FORMAT) => Ok(()),
            other => Err(Error::NewerFormat(self.address.clone(), other.into()).into()),
        }
    }

    /// Some S3 servers ignore `If-None-Match`, and one reducer could then overwrite another.
    pub(crate) async fn check_fencing(&self) -> Result<()> {
        ensure!(
            !self.create_marker().await?,
            "the server of {} ignores If-None-Match, which keeps the log safe; use a newer one",
            self.address
        );
        Ok(())
    }

    fn unusable(&self) -> String {
        format!("cannot use the store {}", self.address)
    }

    pub(crate) async fn answers(&self) -> bool {
        let probe = tokio::time::timeout(Duration::from_secs(5), self.store.has(MARKER));
        matches!(probe.await, Ok(Ok(true)))
    }

    /// Whether a location is one of the store's own objects, and so no photo of the user's.
    pub(crate) fn owns(&self, location: &str) -> bool {
        let below = location.strip_prefix(&self.root);
        let below = below.and_then(|rest| rest.strip_prefix(is_separator));
        let top = below.and_then(|below| below.split(is_separator).next());
        top.is_some_and(|top| top == MARKER || folder::ALL.contains(&top))
    }

    pub async fn follow(&self) -> Result<Follower> {
        let folder = self.state_dir.join("catalogues");
        match Follower::open(self.store.clone(), &folder, &self.id(), Fence::CreateOnly).await {
            Err(fault @ Error::File(..)) => Err(fault).context(format!(
                "cannot keep a catalogue in {}; set PINSCRIBE_STATE_DIR",
                folder.display()
            )),
            follower => Ok(follower?),
        }
    }

    /// Copies the file of an image into the store, and returns its key.
    pub(crate) async fn keep_original(&self, image_id: &str, file: Bytes) -> String {
        let key = folder::original(image_id);
        if !persist(|| self.store.has(&key)).await {
            persist_moving(file.len() as u64, || self.store.put(&key, file.clone())).await;
        }
        key
    }

    /// Whether the file that the workers read is still there.
    pub async fn has_original(&self, sighting: &Sighting) -> Result<bool> {
        match sources::is_in_bucket(&sighting.original) {
            true => Ok(sources::at(&sighting.original).await?.fault().is_none()),
            false => Ok(self.store.has(&sighting.original).await?),
        }
    }

    pub async fn original(&self, sighting: &Sighting) -> Result<Bytes, String> {
        self.file(&sighting.original, sighting.size).await
    }

    /// The names of the invertebrates' tasks that are not done.
    pub async fn animal_tasks(&self) -> HashSet<String> {
        persist(|| self.store.names(folder::ANIMAL_TASKS, "").try_collect()).await
    }

    /// Reads the frames that were submitted.
    pub fn frames(&self) -> Reader {
        let storage = self.clone();
        Box::new(move |frame| {
            let storage = storage.clone();
            Box::pin(async move {
                match frame.original.as_str() {
                    "" if frame.error.is_empty() => Err("the file is not in the store".into()),
                    "" => Err(frame.error),
                    address => storage.file(address, sources::size_in(&frame.version)).await,
                }
            })
        })
    }

    /// `address` is in a bucket, or is a key in the store.
    pub(crate) async fn file(&self, address: &str, size: u64) -> Result<Bytes, String> {
        let file = if sources::is_in_bucket(address) {
            let (bucket, key) = sources::object_at(address).map_err(|cause| cause.to_string())?;
            self.read_input(size, || async { Ok(bucket.get(&key).await?.bytes().await?) }).await
        } else {
            self.read_input(size, || self.store.bytes(address)).await
        };
        file.map_err(|cause| format!("cannot read the file: {cause}"))
    }

    pub(crate) async fn record<M: Message + Default>(&self, key: &str) -> Result<M, String> {
        let record = self.read_input(0, || self.store.get(key)).await;
        record.map_err(|cause| format!("cannot read {key}: {cause}"))
    }

    /// Reads what one photo needs. A fault counts against the photo only if the store answered
    /// both before and after it, so an outage never does.
    async fn read_input<T, F: Future<Output = Result<T, Error>>>(
        &self,
        bytes: u64,
        read: impl Fn() -> F,
    ) -> Result<T, String> {
        let (mut backoff, mut strikes, mut answered) = (Backoff::new(System::Store), 0, false);
        let mut deadline = Deadline::for_moving(bytes);
        loop {
            let fault = match deadline.keep(read()).await {
                Ok(value) => return Ok(value),
                Err(fault) => fault,
            };
            let answers = self.answers().await;
            let weight = if is_refusal(&fault) { STRIKES_A_REFUSAL } else { 1 };
            strikes = if answered && answers { strikes + weight } else { 0 };
            answered = answers;
            match fault {
                _ if strikes < STRIKES => backoff.after(fault).await,
                Error::Store(object_store::Error::NotFound { .. }) => {
                    return Err("it is gone".into());
                }
                fault => return Err(fault.to_string()),
            }
        }
    }
}
