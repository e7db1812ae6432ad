//! The driver that runs every stage in this process.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::OptionFuture;
use futures_util::{Stream, StreamExt, stream};
use pinscribe_catalog::{Journal, Ledger};
use pinscribe_proto::entry::Event;
use pinscribe_proto::{Dating, Entry, Photo, Recipe, Sighting};
use pinscribe_stages::grouping::Grouping;
use pinscribe_stages::references::References;
use pinscribe_stages::{Models, StageError, give_ids, ingest, scale};
use tokio::task::JoinError;

use crate::compute::{Compute, Panicked};
use crate::sources::{Listing, Source};
use crate::{Budget, Progress};

/// The most work that a kill can lose.
const RECORD_EVERY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Summary {
    pub read: usize,
    pub already_done: usize,
    pub failed: usize,
    /// The paths of photos that were read once, and are gone from the folders of this run.
    pub vanished: Vec<String>,
}

/// What a run says of its photos.
pub struct Intake {
    pub grouping: Grouping,
    pub dating: Option<Dating>,
    /// For those that are new.
    pub batch: String,
}

pub struct Driver {
    ledger: Arc<Ledger>,
    pub compute: Compute,
    recipe: Recipe,
    references: Arc<References>,
    intake: Intake,
    files: Budget,
    pixels: Budget,
}

enum Failure {
    /// The cause, for the user. The run goes on.
    OfPhoto(String),
    OfRun(anyhow::Error),
}

impl From<StageError> for Failure {
    fn from(error: StageError) -> Self {
        match error {
            StageError::Image(cause) => Self::OfPhoto(cause.to_string()),
            StageError::Model(..) => Self::OfRun(error.into()),
        }
    }
}

impl From<Panicked> for Failure {
    fn from(error: Panicked) -> Self {
        Self::OfPhoto(error.to_string())
    }
}

impl From<pinscribe_catalog::Error> for Failure {
    fn from(error: pinscribe_catalog::Error) -> Self {
        Self::OfRun(error.into())
    }
}

/// What the log should say of one file. The photo is there only if it is new.
type Outcome = (Sighting, Option<Photo>);

impl Driver {
    pub fn new(
        ledger: Arc<Ledger>,
        compute: Compute,
        recipe: Recipe,
        references: References,
        intake: Intake,
    ) -> Arc<Self> {
        let (files, pixels) = (Budget::of_files(), Budget::of_pixels());
        Arc::new(Self {
            ledger,
            compute,
            recipe,
            references: references.into(),
            intake,
            files,
            pixels,
        })
    }

    /// Reads the photos that the ledger does not have yet, and records them as it goes.
    pub async fn read(
        self: &Arc<Self>,
        mut listing: Listing,
        progress: &dyn Progress,
    ) -> Result<Summary> {
        let (mut summary, mut entries, mut waiting) = (Summary::default(), vec![], vec![]);
        for source in std::mem::take(&mut listing.sources) {
            let Some((before, photo)) = self.unchanged(&source)? else {
                waiting.push(source);
                continue;
            };
            let sighting =
                Sighting { batch: before.batch.clone(), ..self.sighting(source, Ok(&photo)) };
            entries.extend((sighting != before).then(|| Entry::from(Event::Sighting(sighting))));
            summary.already_done += 1;
        }

        progress.start("photos", waiting.len());
        let has_idle_thread = (1..self.compute.threads()).contains(&waiting.len());
        let load_ahead =
            has_idle_thread.then(|| self.compute.run(|tools| tools.models.load_ahead()));
        let has_stopped = AtomicBool::new(false);
        let tasks = waiting.into_iter().take_while(|_| !has_stopped.load(Relaxed));
        let tasks = tasks.map(|source| tokio::spawn(self.clone().take_in(source)));
        let mut outcomes = stream::iter(tasks).buffer_unordered(self.compute.queue_length());
        let recording = self.record(&mut outcomes, entries, &mut summary, progress);
        let (recorded, _) = tokio::join!(recording, OptionFuture::from(load_ahead));
        // ONNX Runtime breaks if the process ends while a thread is in it.
        has_stopped.store(true, Relaxed);
        outcomes.count().await;
        recorded?;
        summary.vanished = self.note_missing(&listing).await?;
        Ok(summary)
    }

    async fn record(
        &self,
        mut outcomes: impl Stream<Item = Result<Result<Outcome>, JoinError>> + Unpin,
        mut entries: Vec<Entry>,
        summary: &mut Summary,
        progress: &dyn Progress,
    ) -> Result<()> {
        let mut recorded = Instant::now();
        while let Some(outcome) = outcomes.next().await {
            let (sighting, new) = outcome??;
            if sighting.error.is_empty() {
                *if new.is_some() { &mut summary.read } else { &mut summary.already_done } += 1;
            } else {
                summary.failed += 1;
                progress.say(&format!("failed: {}: {}", sighting.path, sighting.error));
            }
            entries.extend(
                new.map(Event::Photo)
                    .into_iter()
                    .chain([Event::Sighting(sighting)])
                    .map(Entry::from),
            );
            if recorded.elapsed() >= RECORD_EVERY {
                self.ledger.record(std::mem::take(&mut entries)).await?;
                recorded = Instant::now();
            }
            progress.advance();
        }
        self.ledger.record(entries).await?;
        Ok(())
    }

    fn unchanged(&self, source: &Source) -> Result<Option<(Sighting, Photo)>> {
        let catalogue = &self.ledger.catalogue;
        let same_file =
            |before: &Sighting| before.version == source.version && before.error.is_empty();
        let Some(before) = catalogue.sighting(&source.location)?.filter(same_file) else {
            return Ok(None);
        };
        let photo = catalogue.photo_of(&before)?;
        Ok((self.is_current(&photo) && self.references.were_tried_on(&photo))
            .then_some((before, photo)))
    }

    fn is_current(&self, photo: &Photo) -> bool {
        let mut made_by = photo.recipe.clone().unwrap_or_default();
        made_by.models.retain(|role, _| {
            self.recipe.models.contains_key(role)
                || !Models::OPTIONAL_ROLES.contains(&role.as_str())
        });
        made_by == self.recipe
    }

    fn sighting(&self, source: Source, outcome: Result<&Photo, String>) -> Sighting {
        let photo = outcome.as_ref().ok().copied();
        Sighting {
            placement: self.intake.grouping.place(&source.location, photo),
            dating: self.intake.dating.clone(),
            batch: self.intake.batch.clone(),
            image_id: photo.map(|photo| photo.image_id.clone()).unwrap_or_default(),
            error: outcome.err().unwrap_or_default(),
            location: source.location,
            path: source.path,
            version: source.version,
            ..Sighting::default()
        }
    }

    async fn take_in(self: Arc<Self>, source: Source) -> Result<Outcome> {
        let before = self.ledger.catalogue.sighting(&source.location)?;
        let (mut sighting, photo) = match self.process(&source).await {
            Ok((photo, is_new)) => (self.sighting(source, Ok(&photo)), is_new.then_some(photo)),
            Err(Failure::OfPhoto(cause)) => (self.sighting(source, Err(cause)), None),
            Err(Failure::OfRun(error)) => return Err(error),
        };
        if let Some(before) = before
            .filter(|before| before.image_id == sighting.image_id || sighting.batch.is_empty())
        {
            sighting.batch = before.batch;
        }
        Ok((sighting, photo))
    }

    async fn process(&self, source: &Source) -> Result<(Photo, bool), Failure> {
        let _file_room = self.files.take(source.size).await;
        let file = source.read().await.map_err(Failure::OfPhoto)?;
        let (bytes, recipe) = (file.clone(), self.recipe.clone());
        let mut photo = self.compute.run(move |_| ingest::run(&bytes, &recipe)).await??;
        let earlier = self.ledger.catalogue.photo(&photo.image_id)?;
        if let Some(current) = earlier.as_ref().filter(|earlier| self.is_current(earlier)) {
            return match self.references.were_tried_on(current) {
                true => Ok((current.clone(), false)),
                false => Ok((self.measure_again(current.clone()).await?, true)),
            };
        }

        let pixel_room = self.pixels.take(ingest::decoded_bytes(&file)?).await;
        let references = self.references.clone();
        let stages = move |tools: &mut _| {
            pinscribe_stages::run_all(tools, &mut photo, &file, &references)
                .map(|bundle| (photo, bundle))
        };
        let (mut photo, bundle) = self.compute.run(stages).await??;
        drop(pixel_room);
        give_ids(&mut photo, earlier.as_ref());
        photo.bundle = self.ledger.store.put_bundle(&photo.image_id, &bundle).await?;
        Ok((photo, true))
    }

    async fn measure_again(&self, mut photo: Photo) -> Result<Photo, Failure> {
        let (bundle, references) =
            (self.ledger.store.get(&photo.bundle).await?, self.references.clone());
        let measure = move |tools: &mut _| {
            scale::run(tools, &mut photo, &bundle, &references).map(|()| photo)
        };
        Ok(self.compute.run(measure).await??)
    }

    /// Drops the rows of files that failed and are gone, or that live on under another name.
    /// A photo that was only taken away keeps its results, and its path is returned.
    async fn note_missing(&self, listing: &Listing) -> Result<Vec<String>> {
        let catalogue = &self.ledger.catalogue;
        let (missing, present): (Vec<_>, Vec<_>) =
            catalogue.sightings()?.into_iter().partition(|seen| listing.misses(&seen.location));
        let present: HashSet<String> = present.into_iter().map(|seen| seen.image_id).collect();
        let (journal, mut events, mut vanished) = (Journal::of(catalogue)?, vec![], vec![]);
        for gone in missing {
            if !gone.error.is_empty() || present.contains(&gone.image_id) {
                events.push(Event::Forgotten(gone.location));
            } else if journal.withdrawal(&gone).is_none() {
                vanished.push(gone.path.clone());
                events.extend(
                    (!gone.vanished)
                        .then_some(Event::Sighting(Sighting { vanished: true, ..gone })),
                );
            }
        }
        self.ledger.record(events.into_iter().map(Entry::from).collect()).await?;
        Ok(vanished)
    }
}
