//! The loop of every stage but the reducer: fetch, work, publish, acknowledge.

mod animals;
mod crash_guard;
mod priority;
mod shelf;
mod steps;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use pinscribe_proto::{Stage, Task};
use pinscribe_runtime::Compute;
use tokio::sync::RwLock;
use tokio::task::JoinSet;

use crate::Fleet;
use crate::nats::{Delivery, Inbox};
use crate::observe::metrics;
use crate::observe::traces::Span;
use crate::process::Shutdown;
use animals::Animals;
use crash_guard::CrashGuard;
use steps::Steps;
pub use steps::{ModelWork, first_to_run};

struct Worker {
    fleet: Arc<Fleet>,
    stage: Stage,
    steps: Steps,
    /// Only the stage taxa has this, and uses it in place of the steps.
    animals: Option<Animals>,
    /// A task that comes again holds this alone, so that a crash can be laid at its door.
    company: RwLock<()>,
    shutdown: Shutdown,
}

pub async fn serve(
    fleet: Arc<Fleet>,
    stage: Stage,
    work: ModelWork,
    compute: Arc<Compute>,
    stuck_after: Duration,
    shutdown: Shutdown,
) -> Result<()> {
    let (mut inbox, slots) = (Inbox::new(&fleet.nats, stage), compute.queue_length());
    let animals = (stage == Stage::Taxa)
        .then(|| Animals::new(&fleet.storage, compute.threads(), stuck_after))
        .transpose()?;
    let steps = Steps::new(work, fleet.storage.clone(), compute, stuck_after);
    let worker =
        Arc::new(Worker { fleet, stage, steps, animals, company: RwLock::new(()), shutdown });
    let (mut in_hand, mut may_fetch) = (JoinSet::new(), true);
    loop {
        let stopping = worker.shutdown.stop.is_cancelled();
        metrics::in_hand(stage, in_hand.len());
        // In an outage the slots fill up and stay full, so nothing more is fetched.
        let finished = match stopping || in_hand.len() >= slots && !may_fetch {
            true => in_hand.join_next().await,
            false => in_hand.try_join_next(),
        };
        may_fetch = finished.is_some();
        match finished {
            Some(outcome) => outcome.context("a task stopped the worker")?,
            None if stopping => return Ok(()),
            None => {
                // Live tasks have as many slots again, so that they need not wait for backfill.
                let free = [2 * slots, slots].map(|slots| slots.saturating_sub(in_hand.len()));
                for delivery in inbox.fetch(free).await {
                    in_hand.spawn(worker.clone().handle(delivery));
                }
            }
        }
    }
}

impl Worker {
    async fn handle(self: Arc<Self>, delivery: Delivery) {
        let mut guard = None;
        let work = self.pass_on(&delivery, &mut guard);
        if self.shutdown.abandon.run_until_cancelled(work).await.is_some() {
            return delivery.acknowledge().await;
        }
        if let Some(guard) = guard {
            drop(tokio::time::timeout(Duration::from_secs(2), guard.clear()).await);
        }
        delivery.give_back().await;
    }

    async fn pass_on(&self, delivery: &Delivery, guard: &mut Option<CrashGuard>) {
        let started = Instant::now();
        let (mut task, span) = delivery.open(&self.fleet.storage).await;
        if task.ticket().failure.is_none() {
            let outcome = if delivery.is_repeat() {
                self.work_alone(&mut task, guard).await
            } else {
                let _among_others = self.company.read().await;
                self.perform(&mut task).await
            };
            outcome.unwrap_or_else(|cause| task.fail(cause));
        }
        match &self.animals {
            Some(animals) => animals.close(&task).await,
            None => self.fleet.nats.publish(task.clone(), span.headers()).await,
        }
        report(self.stage, &task, &span, started.elapsed());
    }

    async fn perform(&self, task: &mut Task) -> Result<(), String> {
        match &self.animals {
            Some(animals) => animals.examine(task).await,
            None => self.steps.perform(task).await,
        }
    }

    async fn work_alone(
        &self,
        task: &mut Task,
        slot: &mut Option<CrashGuard>,
    ) -> Result<(), String> {
        let _alone = self.company.write().await;
        let guard = slot.insert(CrashGuard::find(&self.fleet.storage, task).await?);
        guard.set().await;
        let outcome = self.perform(task).await;
        guard.clear().await;
        outcome
    }
}

/// A thread cannot be stopped, so a hang is turned into a crash.
async fn unless_stuck<T>(after: Duration, work: impl Future<Output = T>) -> T {
    tokio::time::timeout(after, work).await.unwrap_or_else(|_| {
        tracing::error!("stuck on a photo; stopping");
        std::process::exit(2)
    })
}

/// Tells the log, the metrics and the trace what a stage made of a task.
pub fn report(stage: Stage, task: &Task, span: &Span, took: Duration) {
    let (image, batch) = (&task.sighting().path, &task.ticket().job);
    let failure = task.ticket().failure.as_ref().filter(|failure| failure.stage() == stage);
    metrics::finished(stage, task.ticket().lane(), failure.is_some(), took);
    let (stage, trace_id) = (stage.name(), span.trace_id());
    if let Some(failure) = failure {
        span.fail(&failure.cause);
        tracing::warn!(stage, image, batch, trace_id, cause = failure.cause, "failed");
    } else {
        tracing::debug!(stage, image, batch, trace_id, seconds = took.as_secs_f32(), "done");
    }
}
