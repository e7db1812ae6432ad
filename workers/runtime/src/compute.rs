//! The threads that do the heavy work, each with its own model sessions.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};

use pinscribe_stages::{Models, Tools};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::oneshot;

pub struct Compute {
    pool: ThreadPool,
    tools: Arc<[Mutex<Tools>]>,
}

/// The work panicked, which a decoder may do on a file that is damaged enough.
#[derive(Debug, thiserror::Error)]
#[error("the image could not be processed: {0}")]
pub struct Panicked(String);

impl Compute {
    pub fn new(models: Models, threads: usize) -> anyhow::Result<Self> {
        let models = Arc::new(models);
        Ok(Self {
            pool: ThreadPoolBuilder::new()
                .num_threads(threads)
                .thread_name(|n| format!("compute-{n}"))
                .build()?,
            tools: (0..threads).map(|_| Mutex::new(Tools::new(models.clone()))).collect(),
        })
    }

    /// How many jobs to have under way so that no thread waits for a file.
    pub fn queue_length(&self) -> usize {
        self.tools.len() * 3
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tools) -> T + Send + 'static,
    ) -> Result<T, Panicked> {
        let (sender, receiver) = oneshot::channel();
        let tools = self.tools.clone();
        self.pool.spawn_fifo(move || {
            let own = &tools[rayon::current_thread_index().unwrap_or_default()];
            let mut own = own.lock().unwrap_or_else(PoisonError::into_inner);
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&mut own))).map_err(|panic| {
                let message = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref::<&str>().copied());
                Panicked(message.unwrap_or("no reason was given").into())
            });
            // Nobody is listening if the run has already failed.
            drop(sender.send(outcome));
        });
        receiver.await.expect("the pool outlives its jobs")
    }
}
