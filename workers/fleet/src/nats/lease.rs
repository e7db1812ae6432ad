//! Elects one replica for a job. Nothing's safety rests on it: two may lead for a moment.

use std::time::Duration;

use anyhow::Result;
use async_nats::jetstream::kv::{Entry, Operation, Store};
use bytes::Bytes;
use tokio::time::{sleep, timeout};

use super::Nats;

pub struct Lease {
    nats: Nats,
    key: String,
    holder: Bytes,
}

impl Lease {
    pub fn new(nats: &Nats, key: String) -> Self {
        Self { nats: nats.clone(), key, holder: format!("{:016x}", fastrand::u64(..)).into() }
    }

    async fn entry(&self) -> Result<(Store, Option<Entry>)> {
        let bucket = self.nats.leases().await?;
        let entry = bucket.entry(&self.key).await?;
        Ok((bucket, entry.filter(|entry| entry.operation == Operation::Put)))
    }

    /// Takes or renews the lease unless another has it. Also gives the time until the next try.
    async fn try_hold(&self) -> Result<(bool, Duration)> {
        let (bucket, entry) = self.entry().await?;
        let pause = bucket.status().await?.max_age() / 4;
        match entry {
            Some(entry) if entry.value != self.holder => return Ok((false, pause)),
            Some(own) => bucket.update(&self.key, own.value, own.revision).await?,
            None => bucket.create(&self.key, self.holder.clone()).await?,
        };
        Ok((true, pause))
    }

    /// Returns once this replica leads, or once it does not. While NATS is away, nothing changes.
    pub async fn until(&self, leading: bool) {
        loop {
            match self.nats.persist(|| self.try_hold()).await {
                (held, _) if held == leading => return,
                (_, pause) => sleep(pause).await,
            }
        }
    }

    /// Spares the next leader the wait for the lease to run out.
    pub async fn release(&self) {
        let release = async {
            if let (bucket, Some(entry)) = self.entry().await?
                && entry.value == self.holder
            {
                bucket.delete_expect_revision(&self.key, Some(entry.revision)).await?;
            }
            anyhow::Ok(())
        };
        drop(timeout(Duration::from_secs(2), release).await);
    }
}
