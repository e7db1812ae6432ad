//! The reading and writing of the stage taxa, whose results go straight into the store.

use std::sync::Arc;
use std::time::Duration;

use pinscribe_invertebrates::classifier::Rule;
use pinscribe_proto::{Animal, AnimalTask, Portraits, Task};
use pinscribe_survey::{Examiner, Method, Model, Reader, shelf};
use tokio::sync::Mutex;

use super::unless_stuck;
use crate::Storage;
use crate::patience::{persist, persist_on_log};
use crate::storage::folder;

const USUAL_MODEL_BYTES: u64 = 100 << 20;

pub struct Animals {
    storage: Storage,
    examiner: Examiner,
    frames: Reader,
    /// The one that was last used.
    model: Mutex<Option<Arc<Model>>>,
    stuck_after: Duration,
}

fn key(task: &Task) -> String {
    format!("{}/{}", folder::ANIMAL_TASKS, task.sighting().location.replace('/', "-"))
}

impl Animals {
    pub fn new(storage: &Storage, threads: usize, stuck_after: Duration) -> anyhow::Result<Self> {
        let (examiner, frames) = (Examiner::new(threads)?, storage.frames());
        Ok(Self {
            storage: storage.clone(),
            examiner,
            frames,
            model: Mutex::default(),
            stuck_after,
        })
    }

    /// A task that is done is gone.
    async fn stored(&self, task: &Task) -> Result<Option<AnimalTask>, String> {
        let key = key(task);
        persist_on_log(|| self.storage.store.find(&key)).await.map_err(|cause| cause.to_string())
    }

    async fn model(&self, hash: &str) -> Result<Arc<Model>, String> {
        let mut held = self.model.lock().await;
        if let Some(model) = held.as_ref().filter(|model| model.hash == hash) {
            return Ok(model.clone());
        }
        let file = self.storage.file(&folder::taxa_model(hash), USUAL_MODEL_BYTES).await?;
        let model = tokio::task::block_in_place(|| Model::parse(file))
            .map_err(|cause| format!("{cause:#}"))?;
        Ok(held.insert(model.into()).clone())
    }

    pub async fn examine(&self, task: &Task) -> Result<(), String> {
        let Some(AnimalTask { animal, model, frames, by_majority }) = self.stored(task).await?
        else {
            return Ok(());
        };
        let model =
            self.model(&model).await.map_err(|cause| format!("cannot use the model: {cause}"))?;
        let method = Method::Identify(
            model,
            frames,
            if by_majority { Rule::Majority } else { Rule::WeightedSum },
        );
        let fetched = self.examiner.fetch(animal.unwrap_or_default(), &self.frames).await;
        let (animal, portraits) = unless_stuck(self.stuck_after, fetched.examine(&method)).await;
        if !animal.error.is_empty() {
            return Err(animal.error);
        }
        self.put(&animal, portraits.as_ref()).await;
        Ok(())
    }

    /// Leaves the result of a later submission as it is.
    async fn put(&self, animal: &Animal, portraits: Option<&Portraits>) {
        let (store, key) = (&self.storage.store, shelf::key(animal));
        let old = persist_on_log(|| store.find::<Animal>(&key)).await.ok().flatten();
        if old.is_none_or(|old| old.examined <= animal.examined) {
            persist(|| shelf::put(store, animal, portraits)).await;
        }
    }

    /// Stores the task's failure, if any, and strikes it off. One that cannot be read is kept, as
    /// it may be of a newer pinscribe.
    pub async fn close(&self, task: &Task) {
        if let Some(failure) = &task.ticket().failure {
            let Ok(Some(stored)) = self.stored(task).await else { return };
            self.put(
                &shelf::failed(stored.animal.unwrap_or_default(), failure.cause.clone()),
                None,
            )
            .await;
        }
        let key = key(task);
        persist(|| self.storage.store.delete(&key)).await;
    }
}
