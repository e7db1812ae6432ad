//! Hands invertebrates to the workers. Each task is in the store until it is done, so NATS may
//! lose it.

use std::collections::HashSet;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use pinscribe_catalog::ids;
use pinscribe_catalog::store::encode;
use pinscribe_proto::{Animal, AnimalTask, Frame, Lane, Sighting, Stage, Task, Ticket};
use pinscribe_runtime::{Budget, Progress, sources};

use super::{REQUESTS_AT_ONCE, now};
use crate::Fleet;
use crate::observe::metrics;
use crate::patience::{persist, persist_moving};
use crate::storage::{digest, folder};

const ANIMALS_AT_ONCE: usize = 4;

pub struct Identification {
    pub model: Bytes,
    /// 0 for the model's own number.
    pub frames: u32,
    pub by_majority: bool,
    pub lane: Lane,
}

/// The message only points at the stored task.
fn message(name: &str, path: String, lane: Lane) -> Task {
    let ticket = Some(Ticket { lane: lane.into(), ..Ticket::default() });
    let sighting = Sighting { location: name.into(), path, ticket, ..Sighting::default() };
    Task { sighting: Some(sighting), stage: Stage::Taxa.into(), ..Task::default() }
}

impl Fleet {
    async fn keep_frame(&self, frame: &mut Frame, room: &Budget) {
        if sources::is_in_bucket(&frame.location) {
            return frame.original.clone_from(&frame.location);
        }
        let _room = room.take(sources::size_in(&frame.version)).await;
        match sources::read(&frame.location).await {
            Ok(file) => frame.original = self.storage.keep_original(&ids::image(&file), file).await,
            Err(cause) => frame.error = cause,
        }
    }

    /// Returns the names of their tasks, once those can no longer be lost.
    pub async fn submit_animals(
        &self,
        animals: Vec<Animal>,
        how: &Identification,
        progress: &dyn Progress,
    ) -> HashSet<String> {
        let (store, hash, room) =
            (&self.storage.store, ids::sha256(&how.model), &Budget::of_files());
        let key = folder::taxa_model(&hash);
        if !persist(|| store.has(&key)).await {
            persist_moving(how.model.len() as u64, || store.put(&key, how.model.clone())).await;
        }
        progress.start("specimens handed over", animals.len());
        let submit = async |mut animal: Animal| {
            while self.nats.persist(|| self.nats.animals(how.lane)).await
                >= self.settings.max_backlog
            {
                tokio::time::sleep(Duration::from_millis(500)).await;
            }
            let is_wanted = animal.error.is_empty();
            let frames =
                animal.frames.iter_mut().chain(&mut animal.calibrations).filter(|_| is_wanted);
            stream::iter(frames)
                .for_each_concurrent(REQUESTS_AT_ONCE, |frame| self.keep_frame(frame, room))
                .await;
            animal.examined = now() as i64;
            let (name, path) = (format!("{}.pb", digest(encode(&animal))), animal.name.clone());
            let task = AnimalTask {
                animal: Some(animal),
                model: hash.clone(),
                frames: how.frames,
                by_majority: how.by_majority,
            };
            let (key, task) = (format!("{}/{name}", folder::ANIMAL_TASKS), encode(&task));
            persist(|| store.put(&key, task.clone())).await;
            self.publish_all("submit", vec![message(&name, path, how.lane)]).await;
            progress.advance();
            name
        };
        stream::iter(animals).map(submit).buffer_unordered(ANIMALS_AT_ONCE).collect().await
    }

    /// How many are in the queues, which it also tells the metrics.
    pub(crate) async fn animals_waiting(&self) -> u64 {
        let mut all = 0;
        for lane in Lane::ALL {
            let backlog = self.nats.persist(|| self.nats.animals(lane)).await;
            metrics::backlog(Stage::Taxa, lane, backlog);
            all += backlog;
        }
        all
    }

    /// Publishes the stored tasks that are lost, and returns the names of the others.
    pub(crate) async fn republish_animals(
        &self,
        is_lost: impl Fn(&String) -> bool,
    ) -> HashSet<String> {
        let (lost, others): (HashSet<_>, _) =
            self.storage.animal_tasks().await.into_iter().partition(is_lost);
        if !lost.is_empty() {
            tracing::warn!(tasks = lost.len(), "publishing unfinished invertebrates again");
            metrics::republished(lost.len());
            let tasks = lost.iter().map(|name| message(name, name.clone(), Lane::Backfill));
            self.publish_all("republish", tasks.collect()).await;
        }
        others
    }
}
