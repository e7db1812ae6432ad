//! The global pass: clusters every label, and records the specimens' ids.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use pinscribe_proto::Collection;
use pinscribe_runtime::results::new_memberships;
use pinscribe_stages::reduce;
use tokio::sync::watch;
use tokio::time::timeout;

use super::Leader;
use crate::observe::metrics;

const SHORTEST_REST: Duration = Duration::from_secs(30);
/// Unasked, passes take no more than this share of the time.
const SHARE: f32 = 0.05;

#[derive(Default)]
pub struct Passes {
    /// The log segment that someone wants a pass to cover.
    wanted: watch::Sender<u64>,
    last: watch::Sender<Option<Collection>>,
}

impl Passes {
    pub fn cover(&self, segment: u64) {
        self.wanted.send_modify(|wanted| *wanted = segment.max(*wanted));
    }

    pub fn last(&self) -> Option<Collection> {
        *self.last.borrow()
    }
}

impl Leader {
    pub(super) async fn pass_now_and_then(self: Arc<Self>) -> Result<()> {
        let mut wanted = self.passes.wanted.subscribe();
        loop {
            let (started, segment) = (Instant::now(), self.ledger().catalogue.applied()?.0);
            if self.passes.last().is_none_or(|last| last.segment < segment) {
                let collection = self.pass(segment).await?;
                metrics::collection(collection);
                self.passes.last.send_replace(Some(collection));
            }
            let rest = started.elapsed().div_f32(SHARE).max(SHORTEST_REST);
            drop(timeout(rest, wanted.wait_for(|&wanted| wanted > segment)).await);
        }
    }

    async fn pass(&self, segment: u64) -> Result<Collection> {
        let follower = self.follower.clone();
        let reduce = move || {
            let catalogue = &follower.ledger.catalogue;
            let sightings = catalogue.sightings()?;
            let clusters = reduce::run(catalogue, &sightings)?.clusters;
            let (specimens, entries) = new_memberships(catalogue, &sightings)?;
            let collection = Collection {
                segment,
                specimens: specimens as u64,
                labels: clusters.iter().map(|cluster| cluster.size as u64).sum(),
                clusters: clusters.len() as u64,
            };
            anyhow::Ok((collection, entries))
        };
        let (collection, entries) = tokio::task::spawn_blocking(reduce).await??;
        self.record(entries).await?;
        Ok(collection)
    }
}
