//! Gets work in. A task is in a stored manifest before it is published, so NATS may lose it.

mod again;
mod animals;
mod batch;
mod import;
pub(crate) mod watch;

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use futures_util::{StreamExt, stream};
use pinscribe_catalog::store::encode;
use pinscribe_proto::{JobStatus, Lane, Manifest, Task};
use tokio::time::sleep;

use crate::Fleet;
use crate::observe::traces::Span;
use crate::patience::persist;
use crate::storage::{digest, folder};
pub use again::{reprocessing, retrying};
pub use animals::Identification;
pub use batch::{Batch, Tally};
pub use import::Import;

const MOST_IN_A_MANIFEST: u64 = 128;
const LONGEST_GIVING_WAY: Duration = Duration::from_secs(2);
pub(crate) const REQUESTS_AT_ONCE: usize = 16;

/// Microseconds since 1970.
pub(crate) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as u64
}

impl Fleet {
    /// How many tasks to give [`Self::enqueue`] at a time.
    pub fn manifest_size(&self) -> usize {
        MOST_IN_A_MANIFEST.min(self.settings.max_backlog) as usize
    }

    /// Waits for room in the tasks' lanes, and returns once they can no longer be lost.
    pub async fn enqueue(&self, tasks: Vec<Task>) {
        for lane in Lane::ALL {
            if tasks.iter().any(|task| task.ticket().lane() == lane) {
                let backlog = self.wait_for_room(lane).await;
                if lane == Lane::Backfill && backlog > MOST_IN_A_MANIFEST {
                    self.give_way().await;
                }
            }
        }
        let manifest = Manifest { tasks };
        if !manifest.tasks.is_empty() {
            let bytes = encode(&manifest);
            let key = format!("{}/{}.pb", folder::OPEN, digest(&bytes));
            persist(|| self.storage.store.put(&key, bytes.clone())).await;
            self.publish_all("submit", manifest.tasks).await;
        }
    }

    /// Returns the lane's backlog.
    async fn wait_for_room(&self, lane: Lane) -> u64 {
        loop {
            match self.backlog(lane).await {
                backlog if backlog < self.settings.max_backlog => return backlog,
                _ => sleep(Duration::from_millis(500)).await,
            }
        }
    }

    /// Uploads at full speed slow the store down for live work, so they pause briefly for it.
    async fn give_way(&self) {
        let started = Instant::now();
        while started.elapsed() < LONGEST_GIVING_WAY && self.backlog(Lane::Live).await > 0 {
            sleep(Duration::from_millis(250)).await;
        }
    }

    pub(crate) async fn publish_all(&self, span_name: &str, tasks: Vec<Task>) {
        let publish = |task| async move {
            let span = Span::root(span_name, &task);
            self.nats.publish(task, span.headers()).await;
        };
        stream::iter(tasks).for_each_concurrent(REQUESTS_AT_ONCE, publish).await;
    }

    async fn backlog(&self, lane: Lane) -> u64 {
        self.nats.persist(|| self.nats.depths(lane)).await.iter().map(|depth| depth.backlog).sum()
    }

    /// Tells `pinscribe status` how many files a job has still to hand over.
    pub async fn note_unsent(&self, job: &str, unsent: u64) {
        let (store, key) = (&self.storage.store, format!("{}/{}.pb", folder::UNSENT, digest(job)));
        let note = encode(&JobStatus { name: job.into(), unsent, ..JobStatus::default() });
        match unsent {
            0 => persist(|| store.delete(&key)).await,
            _ => persist(|| store.put(&key, note.clone())).await,
        }
    }
}
