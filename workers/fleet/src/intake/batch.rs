//! Turns files into tasks, in constant memory, and remembers which have been handed over.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Result, ensure};
use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt, stream};
use pinscribe_catalog::ids;
use pinscribe_proto::{Dating, Lane, Sighting, Stage, Task, Ticket};
use pinscribe_runtime::Budget;
use pinscribe_runtime::options::{ReadingOptions, Step};
use pinscribe_runtime::sources::{PassedOver, Source};
use pinscribe_stages::grouping::Grouping;
use prost::Message;
use tokio::time::{Instant, timeout_at};

use super::{REQUESTS_AT_ONCE, now};
use crate::Fleet;
use crate::observe::metrics;
use crate::patience::persist;
use crate::storage::{digest, folder};

/// The longest that a task waits for others to share its manifest.
const GATHER_FOR: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Tally {
    pub handed_over: u64,
    /// Handed over before, in the same batch.
    pub known: u64,
    /// Among those handed over, the files that failed at once.
    pub unreadable: u64,
    pub passed_over: PassedOver,
}

pub struct Batch {
    fleet: Arc<Fleet>,
    /// The folder with a marker for each file that has been handed over.
    seen: String,
    template: Ticket,
    dating: Option<Dating>,
    grouping: Grouping,
    groups: bool,
    files: Budget,
    through: AtomicU64,
}

enum Prepared {
    /// With its marker, unless the file could not be read and deserves another try.
    Task(Box<Task>, Option<String>),
    Known,
    Stray(String),
}

impl Batch {
    /// Files are handed over once within a `scope`.
    pub fn new(
        fleet: Arc<Fleet>,
        scope: &str,
        lane: Lane,
        reading: &ReadingOptions,
    ) -> Result<Arc<Self>> {
        ensure!(reading.runs(Step::Cluster), "the workers cannot skip the step cluster");
        let grouping = reading.grouping();
        let template = Ticket {
            lane: lane.into(),
            skipped: reading.skipped_stages().into_iter().map(i32::from).collect(),
            code_pattern: grouping.code_pattern.iter().map(|pattern| pattern.as_str()).collect(),
            ..Ticket::default()
        };
        let (seen, groups) =
            (format!("{}/{}", folder::SEEN, digest(scope)), reading.runs(Step::Group));
        let (files, through) = (Budget::of_files(), AtomicU64::new(0));
        Ok(Arc::new(Self {
            fleet,
            seen,
            template,
            dating: reading.dates.dating(),
            grouping,
            groups,
            files,
            through,
        }))
    }

    /// How many sources have been handed over or passed over so far.
    pub fn through(&self) -> u64 {
        self.through.load(Relaxed)
    }

    fn ticket(&self, source: &Source) -> Ticket {
        let listed = source.placement.clone().filter(|_| self.groups);
        let placement = listed.or_else(|| self.grouping.before_reading(&source.location));
        Ticket { placement, ..self.template.clone() }
    }

    /// Changes with the file, and with how it is to be read and grouped.
    pub(super) fn marker(&self, source: &Source) -> String {
        let file = format!("{}\0{}\0", source.location, source.version);
        let dating = self.dating.iter().flat_map(Dating::encode_to_vec).collect();
        digest([file.into_bytes(), self.ticket(source).encode_to_vec(), dating].concat())
    }

    pub(super) fn markers(&self) -> BoxStream<'static, pinscribe_catalog::Result<String>> {
        self.fleet.storage.store.names(&self.seen, "")
    }

    /// Hands over what is new among `sources` under the name `job`. If their listing breaks
    /// off, what came before is handed over all the same.
    pub async fn hand_over(
        self: &Arc<Self>,
        job: &str,
        sources: BoxStream<'_, Result<Source>>,
    ) -> Result<Tally> {
        // Spawned, so that uploads go on while this waits for room in the queues.
        let spawn = |source| tokio::spawn(self.clone().prepare(job.to_owned(), source));
        let wanted = |source: &Source| {
            let is_own = self.fleet.storage.owns(&source.location);
            self.through.fetch_add(is_own.into(), Relaxed);
            std::future::ready(!is_own)
        };
        let prepared = sources.try_filter(wanted).map(|source| {
            let preparing = source.map(spawn);
            async { anyhow::Ok(preparing?.await?) }
        });
        let mut prepared = prepared.buffered(REQUESTS_AT_ONCE).boxed();
        let (mut tally, mut gathered, mut deadline) = (Tally::default(), vec![], Instant::now());
        let end = loop {
            let next = match gathered.len() {
                0 => Some(prepared.next().await),
                full if full >= self.fleet.manifest_size() || Instant::now() >= deadline => None,
                _ => timeout_at(deadline, prepared.next()).await.ok(),
            };
            if matches!(next, Some(Some(Ok(Prepared::Known | Prepared::Stray(_))))) {
                self.through.fetch_add(1, Relaxed);
            }
            match next {
                None => self.send(std::mem::take(&mut gathered)).await,
                Some(None) => break Ok(()),
                Some(Some(Err(failure))) => break Err(failure),
                Some(Some(Ok(Prepared::Known))) => tally.known += 1,
                Some(Some(Ok(Prepared::Stray(extension)))) => tally.passed_over.add(extension),
                Some(Some(Ok(Prepared::Task(task, marker)))) => {
                    if gathered.is_empty() {
                        deadline = Instant::now() + GATHER_FOR;
                    }
                    tally.unreadable += u64::from(marker.is_none());
                    gathered.push((*task, marker));
                    tally.handed_over += 1;
                }
            }
        };
        self.send(gathered).await;
        end.map(|()| tally)
    }

    async fn send(&self, gathered: Vec<(Task, Option<String>)>) {
        metrics::handed_over(gathered.len());
        let (tasks, markers): (Vec<_>, Vec<_>) = gathered.into_iter().unzip();
        self.fleet.enqueue(tasks).await;
        self.through.fetch_add(markers.len() as u64, Relaxed);
        let store = &self.fleet.storage.store;
        let mark = |key: String| async move { persist(|| store.put(&key, Bytes::new())).await };
        let markers: Vec<String> = markers.into_iter().flatten().collect();
        stream::iter(markers).for_each_concurrent(REQUESTS_AT_ONCE, mark).await;
    }

    async fn prepare(self: Arc<Self>, job: String, source: Source) -> Prepared {
        let marker = format!("{}/{}", self.seen, self.marker(&source));
        if persist(|| self.fleet.storage.store.has(&marker)).await {
            return Prepared::Known;
        }
        if source.is_stray().await {
            return Prepared::Stray(source.extension());
        }
        let ticket = Ticket { job: job.clone(), submitted: now(), ..self.ticket(&source) };
        let original = self.within_reach(&source).await;
        let sighting = Sighting {
            location: source.location,
            path: source.path,
            version: source.version,
            size: source.size,
            batch: job,
            original: original.clone().unwrap_or_default(),
            ticket: Some(ticket),
            dating: self.dating.clone(),
            ..Sighting::default()
        };
        let mut task =
            Task { sighting: Some(sighting), stage: Stage::Ingest.into(), ..Task::default() };
        let marker = original.map_err(|cause| task.fail(cause)).ok().map(|_| marker);
        Prepared::Task(Box::new(task), marker)
    }

    /// Where any worker can read the file. One on this machine is copied into the store.
    async fn within_reach(&self, source: &Source) -> Result<String, String> {
        if source.is_in_bucket() {
            return source.fault().map_or(Ok(source.location.clone()), Err);
        }
        let _room = self.files.take(source.size).await;
        let file = source.read().await?;
        if !source.is_unchanged() {
            return Err("the file was still being written; submit it again".into());
        }
        let id = tokio::task::block_in_place(|| ids::image(&file));
        Ok(self.fleet.storage.keep_original(&id, file).await)
    }
}
