//! Checks the open manifests against the log: closes those that are finished, and publishes
//! again what NATS no longer has.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use pinscribe_catalog::{Catalogue, Error};
use pinscribe_proto::{Lane, Manifest, Stage, StageStatus, Task};

use super::Leader;
use super::rates::Rates;
use crate::intake::{REQUESTS_AT_ONCE, now};
use crate::nats::Suspects;
use crate::observe::metrics;
use crate::patience::{persist, persist_on_log};
use crate::storage::{folder, ticket_id};

#[derive(Default)]
pub struct OpenWork {
    manifests: BTreeMap<String, OpenManifest>,
    /// Objects among the manifests that are none, and have been complained of.
    unreadable: HashSet<String>,
    pub rates: Rates,
}

struct OpenManifest {
    /// When it was found or last published. Its sender may still be publishing it.
    since: Instant,
    /// Without their photos, to save memory.
    unfinished: Vec<Task>,
}

impl OpenWork {
    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.manifests.values().flat_map(|manifest| &manifest.unfinished)
    }
}

fn key(name: &str) -> String {
    format!("{}/{name}", folder::OPEN)
}

fn unfinished(catalogue: &Catalogue, tasks: Vec<Task>) -> Result<Vec<Task>> {
    let mut left = vec![];
    for task in tasks {
        let recorded = catalogue.sighting(&task.sighting().location)?;
        if recorded.is_none_or(|seen| seen.ticket().rank() < task.ticket().rank()) {
            left.push(task);
        }
    }
    Ok(left)
}

impl Leader {
    fn takeover(&self) -> Duration {
        Duration::from_secs(self.fleet.settings.takeover_seconds.into())
    }

    pub(super) async fn sweep_now_and_then(self: Arc<Self>) -> Result<()> {
        let (nats, mut suspects) = (&self.fleet.nats, Suspects::default());
        let mut lost_animals = HashSet::new();
        loop {
            suspects = nats.persist(|| nats.repair_consumers(&suspects)).await;
            let mut open = self.open_work.lock().await;
            let stages = self.survey(&mut open).await?;
            for lane in Lane::ALL {
                // The queues were read before the log, so a task in neither is in no one's hands.
                if stages.iter().all(|stage| backlog(stage, lane) == 0) {
                    self.republish(&mut open, Some(lane)).await?;
                }
            }
            drop(open);
            // Twice in a row, since a sender stores its tasks before it publishes them.
            let is_dry = self.fleet.animals_waiting().await == 0;
            lost_animals =
                self.fleet.republish_animals(|name| is_dry && lost_animals.contains(name)).await;
            lost_animals.retain(|_| is_dry);
            tokio::time::sleep(self.takeover() / 2).await;
        }
    }

    /// Brings the open work and the metrics up to date.
    pub(super) async fn survey(&self, open: &mut OpenWork) -> Result<Vec<StageStatus>> {
        let (nats, catalogue) = (&self.fleet.nats, &self.ledger().catalogue);
        let live = nats.persist(|| nats.depths(Lane::Live)).await;
        let backfill = nats.persist(|| nats.depths(Lane::Backfill)).await;
        self.find_manifests(open).await?;
        self.close_finished(open).await?;

        let mut stages = vec![];
        for (live, backfill) in live.into_iter().zip(backfill) {
            let status = StageStatus {
                stage: live.stage.into(),
                live: live.backlog,
                backfill: backfill.backlog,
                per_second: open.rates.of_stage(live.stage, live.delivered + backfill.delivered),
                failed: catalogue.failures_at(live.stage)?,
            };
            metrics::failed(live.stage, status.failed);
            for lane in Lane::ALL {
                metrics::backlog(live.stage, lane, backlog(&status, lane));
            }
            stages.push(status);
        }
        for lane in Lane::ALL {
            let tickets = open.tasks().map(Task::ticket).filter(|ticket| ticket.lane() == lane);
            let oldest = tickets.map(|ticket| ticket.submitted.max(ticket.redone)).min();
            let age = oldest.map_or(0, |oldest| now().saturating_sub(oldest));
            metrics::oldest(lane, Duration::from_micros(age));
        }
        for job in catalogue.jobs()?.iter().take(100) {
            open.rates.of_job(&job.name, job.done + job.failed);
        }
        Ok(stages)
    }

    async fn manifest(&self, name: &str) -> Result<Option<Manifest>, Error> {
        let key = key(name);
        persist_on_log(|| self.ledger().store.find(&key)).await
    }

    async fn find_manifests(&self, open: &mut OpenWork) -> Result<()> {
        let names = || self.ledger().store.names(folder::OPEN, "").try_collect::<Vec<_>>();
        let mut names = persist(names).await;
        names.retain(|name| !open.manifests.contains_key(name) && !open.unreadable.contains(name));
        let read = |name: String| async move { (self.manifest(&name).await, name) };
        let mut manifests = stream::iter(names).map(read).buffer_unordered(REQUESTS_AT_ONCE);
        while let Some((manifest, name)) = manifests.next().await {
            match manifest {
                Ok(manifest) => {
                    let mut unfinished = manifest.unwrap_or_default().tasks;
                    unfinished.iter_mut().for_each(|task| task.photo = None);
                    open.manifests.insert(name, OpenManifest { since: Instant::now(), unfinished });
                }
                Err(cause) => {
                    tracing::error!(%cause, "cannot read a manifest");
                    open.unreadable.insert(name);
                }
            }
        }
        Ok(())
    }

    async fn close_finished(&self, open: &mut OpenWork) -> Result<()> {
        tokio::task::block_in_place(|| {
            for manifest in open.manifests.values_mut() {
                let tasks = std::mem::take(&mut manifest.unfinished);
                manifest.unfinished = unfinished(&self.ledger().catalogue, tasks)?;
            }
            anyhow::Ok(())
        })?;
        let finished = open.manifests.extract_if(.., |_, manifest| manifest.unfinished.is_empty());
        let keys: Vec<String> = finished.map(|(name, _)| key(&name)).collect();
        let close = |key: String| async move { persist(|| self.ledger().store.delete(&key)).await };
        stream::iter(keys).for_each_concurrent(REQUESTS_AT_ONCE, close).await;
        Ok(())
    }

    /// Publishes the unfinished tasks of a lane that has run dry, or without one, all of them.
    pub(super) async fn republish(&self, open: &mut OpenWork, dry: Option<Lane>) -> Result<u64> {
        let (mut count, in_lane) =
            (0, |task: &Task| dry.is_none_or(|lane| task.ticket().lane() == lane));
        for (name, manifest) in &mut open.manifests {
            let is_fresh = dry.is_some() && manifest.since.elapsed() < self.takeover();
            if is_fresh || !manifest.unfinished.iter().any(in_lane) {
                continue;
            }
            let tasks = self.manifest(name).await?.unwrap_or_default().tasks;
            let mut tasks = unfinished(&self.ledger().catalogue, tasks)?;
            tasks.retain(in_lane);
            // A copy that still waits has waited for a task that failed or was superseded.
            let ids: HashSet<String> = tasks.iter().map(ticket_id).collect();
            let mut copies = self.copies.lock().await;
            let waiting: HashSet<String> = copies.tasks().map(ticket_id).collect();
            copies.keep(|copy| !ids.contains(&ticket_id(copy)));
            drop(copies);
            for task in tasks.iter_mut().filter(|task| task.stage() == Stage::Ingest) {
                task.insist |= waiting.contains(&ticket_id(task));
            }
            tracing::warn!(tasks = tasks.len(), "publishing unfinished tasks again");
            metrics::republished(tasks.len());
            count += tasks.len() as u64;
            self.fleet.publish_all("republish", tasks).await;
            manifest.since = Instant::now();
        }
        Ok(count)
    }
}

fn backlog(stage: &StageStatus, lane: Lane) -> u64 {
    match lane {
        Lane::Live => stage.live,
        Lane::Backfill => stage.backfill,
    }
}
