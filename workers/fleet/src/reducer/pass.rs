//! Clusters every label now and then, and places those that arrive in between.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use pinscribe_catalog::standing::transcript;
use pinscribe_catalog::{Book, Catalogue};
use pinscribe_proto::Collection;
use pinscribe_runtime::results::Reduction;
use pinscribe_text::cluster::Placer;
use tokio::sync::{Mutex, Notify, watch};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::Leader;
use crate::observe::metrics;
use crate::patience::persist_on_log;

const SHORTEST_REST: Duration = Duration::from_secs(30);
/// Unasked, passes take no more than this share of the time.
const SHARE: f32 = 0.05;

/// The clusters of the last pass, with what has been placed among them since.
struct Placing {
    placer: Placer,
    collection: Collection,
    /// The last log segment whose labels are placed.
    placed: u64,
}

impl Placing {
    fn catch_up(&mut self, catalogue: &Catalogue) -> Result<()> {
        for segment in self.placed + 1..=catalogue.applied()?.0 {
            for label in catalogue.arrivals(segment)?.iter().flat_map(|photo| &photo.labels) {
                let Some(transcript) = transcript(label) else { continue };
                let cluster = self.placer.place(transcript);
                tracing::debug!(label = label.id, %cluster, "placed");
                self.collection.labels += 1;
            }
            self.placed = segment;
        }
        self.collection.clusters = self.placer.clusters() as u64;
        Ok(())
    }
}

#[derive(Default)]
pub struct Passes {
    /// The log segment that someone wants a pass to cover.
    wanted: watch::Sender<u64>,
    last: watch::Sender<Option<Collection>>,
    placing: Arc<Mutex<Option<Placing>>>,
    news: Notify,
}

impl Passes {
    pub fn cover(&self, segment: u64) {
        self.wanted.send_modify(|wanted| *wanted = segment.max(*wanted));
    }

    pub fn last(&self) -> Option<Collection> {
        *self.last.borrow()
    }

    pub fn log_has_grown(&self) {
        self.news.notify_one();
    }
}

impl Leader {
    pub(super) async fn pass_now_and_then(self: Arc<Self>) -> Result<()> {
        let (mut wanted, mut covered) = (self.passes.wanted.subscribe(), None);
        loop {
            persist_on_log(|| self.ledger().catch_up_on(Book::Journal)).await?;
            let (started, catalogue) = (Instant::now(), &self.ledger().catalogue);
            let (mut segment, noted) =
                (catalogue.applied()?.0, catalogue.applied_of(Book::Journal)?.0);
            if covered != Some((segment, noted)) {
                segment = covered.insert((self.pass().await?, noted)).0;
            }
            let rest = started.elapsed().div_f32(SHARE).max(SHORTEST_REST);
            drop(timeout(rest, wanted.wait_for(|&wanted| wanted > segment)).await);
        }
    }

    /// Returns the last log segment that the pass covers.
    async fn pass(&self) -> Result<u64> {
        let (follower, no_settling) = (self.follower.clone(), self.copies.lock().await);
        let mut segment = follower.ledger.catalogue.applied()?.0;
        let sightings = spawn_blocking(move || follower.ledger.catalogue.sightings()).await??;
        drop(no_settling);

        let follower = self.follower.clone();
        let reduce = move || {
            let Reduction { clustering, holdings, entries, .. } =
                Reduction::of(&follower.ledger.catalogue, sightings, true)?;
            let labels = clustering.clusters.iter().map(|cluster| cluster.size as u64).sum();
            anyhow::Ok((Placer::from(clustering), holdings.specimens.len() as u64, labels, entries))
        };
        let (placer, specimens, labels, entries) = spawn_blocking(reduce).await??;
        let own = u64::from(!entries.is_empty());
        self.record(entries).await?;
        self.ledger().catalogue.empty_cache()?;
        // The pass's own segment is no reason for another.
        if self.ledger().catalogue.applied()?.0 == segment + own {
            segment += own;
        }
        let collection = Collection { specimens, labels, segment, ..Collection::default() };
        *self.passes.placing.lock().await = Some(Placing { placer, collection, placed: segment });
        self.passes.news.notify_one();
        Ok(segment)
    }

    pub(super) async fn place_arrivals(self: Arc<Self>) -> Result<()> {
        loop {
            self.passes.news.notified().await;
            let mut placing = self.passes.placing.clone().lock_owned().await;
            let follower = self.follower.clone();
            let place = move || {
                let Some(placing) = placing.as_mut() else { return anyhow::Ok(None) };
                placing.catch_up(&follower.ledger.catalogue)?;
                Ok(Some(placing.collection))
            };
            if let Some(collection) = spawn_blocking(place).await?? {
                metrics::collection(collection);
                self.passes.last.send_replace(Some(collection));
            }
        }
    }
}
