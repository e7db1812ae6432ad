//! The last stage, and the log's one writer.
//!
//! The replica that holds the lease runs five loops: it records outcomes ([`settle`]), checks
//! the open manifests against them ([`sweep`]), clusters everything now and then and places new
//! labels in between ([`pass`]), and answers questions ([`answers`]). The others follow the log.

mod answers;
mod pass;
mod rates;
mod settle;
mod sweep;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::join_all;
use pinscribe_catalog::{Error, Ledger};
use pinscribe_proto::{Entry, Stage};
use tokio::sync::Mutex;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::nats::{Delivery, Inbox, Lease};
use crate::observe::metrics;
use crate::patience::persist_on_log;
use crate::process::{Shutdown, patiently};
use crate::worker::report;
use crate::{Fleet, Follower};
use pass::Passes;
use settle::{Copies, Settlement};
use sweep::OpenWork;

const MOST_IN_A_SEGMENT: usize = 256;
/// Outcomes gather for this long, which keeps the log's objects few.
const SEGMENT_EVERY: Duration = Duration::from_millis(250);
const FOLLOW_EVERY: Duration = Duration::from_secs(10);

struct Leader {
    fleet: Arc<Fleet>,
    follower: Arc<Follower>,
    /// Held from reading the catalogue's sightings to recording what was made of them.
    copies: Mutex<Copies>,
    open_work: Mutex<OpenWork>,
    passes: Passes,
}

pub async fn serve(fleet: Arc<Fleet>, shutdown: Shutdown) -> Result<()> {
    metrics::leading(false);
    let start = patiently(|| async {
        fleet.storage.check_fencing().await?;
        fleet.storage.follow().await
    });
    let Some(follower) = shutdown.stop.run_until_cancelled(start).await else { return Ok(()) };
    let (follower, lease) = (Arc::new(follower?), Lease::new(&fleet.nats, "reducer".into()));
    let terms = async {
        while let Some(elected) =
            shutdown.stop.run_until_cancelled(stand_by(&follower.ledger, &lease)).await
        {
            elected?;
            tracing::info!("leading");
            metrics::leading(true);
            let leader = Arc::new(Leader {
                fleet: fleet.clone(),
                follower: follower.clone(),
                copies: Mutex::default(),
                open_work: Mutex::default(),
                passes: Passes::default(),
            });
            match leader.lead(&lease, &shutdown.stop).await {
                Err(fault) if matches!(fault.downcast_ref(), Some(Error::Overtaken)) => {
                    tracing::warn!("another reducer has added to the log");
                }
                ended => ended?,
            }
            metrics::leading(false);
        }
        Ok(())
    };
    let outcome = shutdown.abandon.run_until_cancelled(terms).await;
    lease.release().await;
    outcome.unwrap_or(Ok(()))
}

/// Follows the log until this replica is elected.
async fn stand_by(ledger: &Ledger, lease: &Lease) -> Result<()> {
    tracing::info!("standing by");
    loop {
        let elected = tokio::time::timeout(FOLLOW_EVERY, lease.until(true)).await.is_ok();
        persist_on_log(|| ledger.catch_up()).await?;
        if elected {
            return Ok(());
        }
    }
}

impl Leader {
    fn ledger(&self) -> &Ledger {
        &self.follower.ledger
    }

    async fn record(&self, entries: Vec<Entry>) -> Result<()> {
        persist_on_log(|| self.ledger().record(entries.clone())).await?;
        self.passes.log_has_grown();
        Ok(())
    }

    /// Ends when the lease is lost, the log is overtaken, or the worker has drained.
    async fn lead(self: Arc<Self>, lease: &Lease, stop: &CancellationToken) -> Result<()> {
        let mut loops = JoinSet::new();
        loops.spawn(self.clone().take_outcomes(stop.clone()));
        loops.spawn(self.clone().sweep_now_and_then());
        loops.spawn(self.clone().pass_now_and_then());
        loops.spawn(self.clone().place_arrivals());
        loops.spawn(self.answer_questions());
        let outcome = tokio::select! {
            () = lease.until(false) => Ok(()),
            Some(ended) = loops.join_next() => ended?,
        };
        loops.shutdown().await;
        outcome
    }

    async fn take_outcomes(self: Arc<Self>, stop: CancellationToken) -> Result<()> {
        let mut inbox = Inbox::new(&self.fleet.nats, Stage::Reduce);
        while !stop.is_cancelled() {
            let deliveries = inbox.fetch([MOST_IN_A_SEGMENT; 2]).await;
            let (started, count) = (Instant::now(), deliveries.len());
            metrics::in_hand(Stage::Reduce, count);
            let opening = deliveries.iter().map(|delivery| delivery.open(&self.fleet.storage));
            let opened = join_all(Vec::from_iter(opening)).await;

            let mut copies = self.copies.lock().await;
            let mut settlement = Settlement::new(&self.ledger().catalogue, &mut copies);
            opened.iter().try_for_each(|(task, _)| settlement.add(task.clone()))?;
            let (entries, to_read) = settlement.finish();
            self.record(entries).await?;
            drop(copies);

            self.fleet.publish_all("read again", to_read).await;
            for (task, span) in opened {
                report(Stage::Reduce, &task, &span, started.elapsed());
            }
            join_all(Vec::from_iter(deliveries.into_iter().map(Delivery::acknowledge))).await;
            if (1..MOST_IN_A_SEGMENT).contains(&count) {
                sleep(SEGMENT_EVERY.saturating_sub(started.elapsed())).await;
            }
        }
        Ok(())
    }
}
