//! The queues: a work-queue stream for each lane, with a durable pull consumer for each stage.

mod connect;
mod inbox;
mod lease;
mod questions;
mod repair;

use std::time::Duration;

use anyhow::{Context as _, Result};
use async_nats::connection::State;
use async_nats::jetstream::consumer::{self, AckPolicy, PullConsumer, pull};
use async_nats::jetstream::stream::{self, DiscardPolicy, RetentionPolicy};
use async_nats::jetstream::{self, kv};
use async_nats::{Client, HeaderMap};
use pinscribe_catalog::Store;
use pinscribe_catalog::store::encode;
use pinscribe_proto::{Lane, Stage, Task};

use crate::Storage;
use crate::patience::{Backoff, System, persist};
use crate::settings::Connection;
use crate::storage::{digest, folder};
pub use inbox::{Delivery, Inbox};
pub use lease::Lease;
pub use questions::ReducerAbsent;
pub use repair::Suspects;

#[derive(Clone)]
pub struct Nats {
    client: Client,
    jetstream: jetstream::Context,
    store: Store,
    /// Follows from the store's address, so that several stores can share one NATS.
    name: String,
    replicas: usize,
    takeover: Duration,
}

#[derive(Clone, Copy)]
pub struct Depth {
    pub stage: Stage,
    /// Waiting or being worked on.
    pub backlog: u64,
    pub delivered: u64,
}

impl Nats {
    pub async fn connect(settings: &Connection, storage: &Storage) -> Result<Self> {
        let client = connect::client(settings).await.context("cannot connect to NATS")?;
        let nats = Self {
            jetstream: jetstream::new(client.clone()),
            client,
            store: storage.store.clone(),
            name: format!("pinscribe-{}", storage.id()),
            replicas: settings.nats_replicas.into(),
            takeover: Duration::from_secs(settings.takeover_seconds.into()),
        };
        nats.make_missing().await.context("cannot make the streams; is JetStream enabled?")?;
        Ok(nats)
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    pub fn stream_name(&self, lane: Lane) -> String {
        format!("{}-{}", self.name, lane.name())
    }

    fn subject(&self, lane: Lane, stage: Stage) -> String {
        format!("{}.{}.{}", self.name, lane.name(), stage.name())
    }

    fn stream_config(&self, lane: Lane) -> stream::Config {
        stream::Config {
            name: self.stream_name(lane),
            subjects: vec![format!("{}.{}.*", self.name, lane.name())],
            retention: RetentionPolicy::WorkQueue,
            num_replicas: self.replicas,
            ..stream::Config::default()
        }
    }

    fn consumer_config(&self, lane: Lane, stage: Stage) -> pull::Config {
        pull::Config {
            durable_name: Some(stage.name()),
            filter_subject: self.subject(lane, stage),
            ack_policy: AckPolicy::Explicit,
            ack_wait: self.takeover,
            // With a limit, an outage would use up deliveries and leave the message unseen.
            max_deliver: -1,
            max_ack_pending: 100_000,
            max_waiting: 10_000,
            ..pull::Config::default()
        }
    }

    fn leases_bucket(&self) -> String {
        format!("{}-leases", self.name)
    }

    /// The stream behind a key-value bucket. The client's own way to make one first asks for the
    /// account's details, and cannot read those of NATS 2.9.
    fn leases_config(&self) -> stream::Config {
        let bucket = self.leases_bucket();
        stream::Config {
            name: format!("KV_{bucket}"),
            subjects: vec![format!("$KV.{bucket}.>")],
            max_messages_per_subject: 1,
            max_age: self.takeover,
            num_replicas: self.replicas,
            discard: DiscardPolicy::New,
            allow_rollup: true,
            deny_delete: true,
            ..stream::Config::default()
        }
    }

    async fn consumer(&self, lane: Lane, stage: Stage) -> Result<PullConsumer> {
        let stream = self.jetstream.get_or_create_stream(self.stream_config(lane)).await?;
        Ok(stream.get_or_create_consumer(&stage.name(), self.consumer_config(lane, stage)).await?)
    }

    async fn leases(&self) -> Result<kv::Store> {
        self.jetstream.get_or_create_stream(self.leases_config()).await?;
        Ok(self.jetstream.get_key_value(self.leases_bucket()).await?)
    }

    async fn make_missing(&self) -> Result<()> {
        for lane in Lane::ALL {
            for stage in Stage::workers() {
                self.consumer(lane, stage).await?;
            }
        }
        Ok(())
    }

    /// Gives streams and consumers that exist the present settings.
    pub async fn apply_settings(&self) -> Result<()> {
        for lane in Lane::ALL {
            self.jetstream.create_or_update_stream(self.stream_config(lane)).await?;
            for stage in Stage::workers() {
                let config = self.consumer_config(lane, stage);
                self.jetstream.create_consumer_on_stream(config, self.stream_name(lane)).await?;
            }
        }
        self.jetstream.create_or_update_stream(self.leases_config()).await?;
        Ok(())
    }

    /// Tries until it works, making the streams again in case NATS has lost its disk.
    pub(crate) async fn persist<T, F: Future<Output = Result<T>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> T {
        let mut backoff = Backoff::new(System::Nats);
        loop {
            let outcome = if self.is_connected() {
                attempt().await
            } else {
                Err(anyhow::anyhow!("not connected"))
            };
            match outcome {
                Ok(value) => return value,
                Err(fault) => backoff.after(fault).await,
            }
            if self.is_connected() {
                drop(self.make_missing().await);
            }
        }
    }

    /// Returns once NATS has confirmed that the task is in its stage's queue.
    pub(crate) async fn publish(&self, mut task: Task, headers: HeaderMap) {
        let mut payload = encode(&task);
        if payload.len() > self.client.server_info().max_payload / 2
            && let Some(photo) = task.photo.take()
        {
            let draft = encode(&photo);
            task.draft = folder::draft(&digest(&draft));
            persist(|| self.store.put(&task.draft, draft.clone())).await;
            payload = encode(&task);
        }
        let subject = self.subject(task.ticket().lane(), task.stage());
        self.persist(|| async {
            let (subject, headers, payload) = (subject.clone(), headers.clone(), payload.clone());
            Ok(self.jetstream.publish_with_headers(subject, headers, payload).await?.await?)
        })
        .await;
    }

    /// Read in the order that tasks move, so that none slips between two readings.
    pub async fn depths(&self, lane: Lane) -> Result<Vec<Depth>> {
        self.depths_of(lane, &Stage::ALL).await
    }

    /// How many invertebrates wait, or are being worked on.
    pub async fn animals(&self, lane: Lane) -> Result<u64> {
        Ok(self.depths_of(lane, &[Stage::Taxa]).await?[0].backlog)
    }

    async fn depths_of(&self, lane: Lane, stages: &[Stage]) -> Result<Vec<Depth>> {
        let stream = self.jetstream.get_stream_no_info(self.stream_name(lane)).await?;
        let mut depths = vec![];
        for &stage in stages {
            let info = stream.consumer_info(stage.name()).await?;
            let backlog = backlog_of(&info);
            depths.push(Depth { stage, backlog, delivered: info.delivered.consumer_sequence });
        }
        Ok(depths)
    }
}

fn backlog_of(consumer: &consumer::Info) -> u64 {
    consumer.num_pending + consumer.num_ack_pending as u64
}
