//! Runs each stage as its own worker, on NATS JetStream and S3.
//!
//! A [`Fleet`] is a connection to both. [`intake`] turns files into tasks, and stores a manifest
//! of them before it publishes them. `worker` is the one loop that takes a task, runs a stage on
//! it and passes it on. `reducer` records the outcomes in the log, and publishes again whatever a
//! manifest names and NATS has lost. [`serve`] is the whole of a worker's `main`.

pub mod intake;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod memory;
mod nats;
mod observe;
mod patience;
mod process;
mod reducer;
pub mod settings;
mod storage;
mod worker;

use std::sync::Arc;

use anyhow::Result;

pub use nats::{Depth, Nats, ReducerAbsent};
pub use observe::Observation;
pub use pinscribe_catalog::Follower;
pub use process::{patiently, serve, serve_with, stop_signal};
use settings::Connection;
pub use storage::{IN_FOLDER, Storage};
pub use worker::ModelWork;

pub struct Fleet {
    pub storage: Storage,
    pub nats: Nats,
    settings: Connection,
}

impl Fleet {
    /// Makes the streams and the store's marker where they are missing.
    pub async fn connect(settings: &Connection) -> Result<Arc<Self>> {
        let storage = Storage::open(settings)?;
        storage.prepare().await?;
        let nats = Nats::connect(settings, &storage).await?;
        Ok(Arc::new(Self { storage, nats, settings: settings.clone() }))
    }
}
