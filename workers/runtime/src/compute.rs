//! The threads that do the heavy work, each with its own model sessions.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pinscribe_proto::Lane;
use pinscribe_stages::{Models, Tools};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::oneshot;

type Job = Box<dyn FnOnce(&mut Tools) + Send>;

pub struct Compute {
    pub models: Arc<Models>,
    pool: ThreadPool,
    tools: Arc<[Mutex<Tools>]>,
    /// Live jobs, and the others. The pool is given a turn for each, and takes the most urgent.
    waiting: Arc<Mutex<[VecDeque<Job>; 2]>>,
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
            waiting: Arc::default(),
            models,
        })
    }

    pub fn threads(&self) -> usize {
        self.tools.len()
    }

    /// How many jobs to have under way so that no thread waits for a file.
    pub fn queue_length(&self) -> usize {
        self.threads() * 3
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tools) -> T + Send + 'static,
    ) -> Result<T, Panicked> {
        self.run_in(Lane::Backfill, work).await
    }

    /// Live work goes before all other that has not begun.
    pub async fn run_in<T: Send + 'static>(
        &self,
        lane: Lane,
        work: impl FnOnce(&mut Tools) -> T + Send + 'static,
    ) -> Result<T, Panicked> {
        let (sender, receiver) = oneshot::channel();
        let job = move |tools: &mut Tools| {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(tools))).map_err(|panic| {
                let message = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref::<&str>().copied());
                Panicked(message.unwrap_or("no reason was given").into())
            });
            // Nobody is listening if the run has already failed.
            drop(sender.send(outcome));
        };
        lock(&self.waiting)[usize::from(lane != Lane::Live)].push_back(Box::new(job));
        let (tools, waiting) = (self.tools.clone(), self.waiting.clone());
        self.pool.spawn_fifo(move || {
            let job = lock(&waiting).iter_mut().find_map(VecDeque::pop_front);
            let own = &tools[rayon::current_thread_index().unwrap_or_default()];
            job.expect("each job has a turn")(&mut lock(own));
        });
        receiver.await.expect("the pool outlives its jobs")
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures_util::future::join_all;

    use super::*;

    #[tokio::test]
    async fn live_work_passes_what_has_not_begun() {
        let compute = Compute::new(Models::built_in(), 1).unwrap();
        let (order, (open, gate)) = (Arc::new(Mutex::new(vec![])), mpsc::channel());
        let first = compute.run_in(Lane::Live, move |_| gate.recv().unwrap());
        let lanes = [Lane::Backfill, Lane::Live, Lane::Backfill, Lane::Live];
        let others = lanes.into_iter().enumerate().map(|(number, lane)| {
            let order = order.clone();
            compute.run_in(lane, move |_| lock(&order).push(number))
        });
        drop(tokio::join!(biased; first, join_all(others), async { open.send(()) }));
        assert_eq!(*lock(&order), [1, 3, 0, 2]);
    }
}
