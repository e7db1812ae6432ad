//! A stage's side of the queues: fetching for free slots, live work first.

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use async_nats::jetstream::consumer::PullConsumer;
use async_nats::jetstream::{AckKind, Message};
use futures_util::StreamExt;
use pinscribe_catalog::store::decode;
use pinscribe_proto::{Lane, Sighting, Stage, Task};
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::Nats;
use crate::Storage;
use crate::observe::metrics;
use crate::observe::traces::Span;
use crate::patience::{Backoff, System};

/// How long an idle worker waits for live work before it looks for backfill again.
const IDLE_WAIT: Duration = Duration::from_millis(200);
const ANSWER_WAIT: Duration = Duration::from_secs(3);

pub struct Inbox {
    nats: Nats,
    stage: Stage,
    /// The live one and the backfill one. Looked up again after a fault.
    consumers: Option<[PullConsumer; 2]>,
    backoff: Backoff,
}

impl Inbox {
    pub fn new(nats: &Nats, stage: Stage) -> Self {
        Self { nats: nats.clone(), stage, consumers: None, backoff: Backoff::new(System::Nats) }
    }

    /// Live tasks up to the first count, and then others up to the second in all; or none after a
    /// short wait.
    pub async fn fetch(&mut self, most: [usize; 2]) -> Vec<Delivery> {
        let mut deliveries = vec![];
        match self.try_fetch(most, &mut deliveries).await {
            Ok(()) => self.backoff = Backoff::new(System::Nats),
            Err(fault) if deliveries.is_empty() => self.backoff.after(fault).await,
            Err(_) => {}
        }
        deliveries
    }

    async fn try_fetch(&mut self, most: [usize; 2], into: &mut Vec<Delivery>) -> Result<()> {
        ensure!(self.nats.is_connected(), "not connected");
        let consumer = |lane| self.nats.consumer(lane, self.stage);
        let consumers = match self.consumers.take() {
            Some(consumers) => consumers,
            None => [consumer(Lane::Live).await?, consumer(Lane::Backfill).await?],
        };
        for (consumer, most) in consumers.iter().zip(most) {
            if into.len() < most {
                self.pull(consumer, Some(most - into.len()), into).await?;
            }
        }
        if into.is_empty() && most[1] > 0 {
            self.pull(&consumers[0], None, into).await?;
        }
        self.consumers = Some(consumers);
        Ok(())
    }

    /// Takes up to `at_once` that are there now, or else waits a little for one.
    async fn pull(
        &self,
        consumer: &PullConsumer,
        at_once: Option<usize>,
        into: &mut Vec<Delivery>,
    ) -> Result<()> {
        let deadline = Instant::now() + ANSWER_WAIT;
        let mut messages = match at_once {
            Some(most) => consumer.fetch().max_messages(most).messages().await?,
            None => consumer.batch().max_messages(1).expires(IDLE_WAIT).messages().await?,
        };
        while let Some(message) = timeout_at(deadline, messages.next()).await? {
            let message = message.map_err(|cause| anyhow!(cause))?;
            into.push(Delivery::new(message, self.stage, consumer.cached_info().config.ack_wait));
        }
        Ok(())
    }
}

/// A message in hand. NATS gives it to no one else for as long as this lives.
pub struct Delivery {
    message: Message,
    stage: Stage,
    heartbeat: AbortHandle,
}

impl Delivery {
    fn new(message: Message, stage: Stage, ack_wait: Duration) -> Self {
        let held = message.clone();
        let heartbeat = tokio::spawn(async move {
            loop {
                sleep(ack_wait / 4).await;
                drop(held.ack_with(AckKind::Progress).await);
            }
        });
        let delivery = Self { message, stage, heartbeat: heartbeat.abort_handle() };
        if delivery.is_repeat() {
            metrics::redelivered(stage);
        }
        delivery
    }

    pub fn is_repeat(&self) -> bool {
        self.message.info().is_ok_and(|info| info.delivered > 1)
    }

    /// The task with its span. One that cannot be read comes back as a failure.
    pub async fn open(&self, storage: &Storage) -> (Task, Span) {
        let decoded = decode::<Task>(self.message.payload.clone(), "the message").ok();
        let known = decoded.filter(|task| !task.sighting().location.is_empty());
        let mut task = known.unwrap_or_else(|| self.stand_in());
        if task.ticket().failure.is_none() {
            task.set_stage(self.stage);
        }
        let span = Span::after(self.message.headers.as_ref(), self.stage, &task);
        if !task.draft.is_empty() {
            match storage.record(&std::mem::take(&mut task.draft)).await {
                Ok(photo) => task.photo = Some(photo),
                Err(cause) => task.fail(cause),
            }
        }
        let is_id = |id: &str| id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        if task.photo.as_ref().is_some_and(|photo| !is_id(&photo.image_id)) {
            task.fail("the message names no image".into());
        }
        (task, span)
    }

    fn stand_in(&self) -> Task {
        let place = self.message.info().map(|info| (info.stream, info.stream_sequence));
        let (stream, number) = place.unwrap_or_default();
        let path = format!("message {number} of {stream}");
        let sighting = Sighting { location: path.clone(), path, ..Sighting::default() };
        let mut task =
            Task { sighting: Some(sighting), stage: self.stage.into(), ..Task::default() };
        task.fail("the message is no task that this version of pinscribe knows".into());
        task
    }

    /// If this is lost the task comes again, which does no harm.
    pub async fn acknowledge(self) {
        drop(timeout(ANSWER_WAIT, self.message.double_ack()).await);
    }

    /// Lets another replica have the task at once.
    pub async fn give_back(self) {
        self.heartbeat.abort();
        drop(timeout(ANSWER_WAIT, self.message.double_ack_with(AckKind::Nak(None))).await);
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        self.heartbeat.abort();
    }
}
