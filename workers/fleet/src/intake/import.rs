//! Copies what a result folder has into the workers' store. Each step may be repeated.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use pinscribe_catalog::merge::Merge;
use pinscribe_catalog::store::encode;
use pinscribe_catalog::{Ledger, ids};
use pinscribe_proto::act::Deed;
use pinscribe_proto::entry::Event;
use pinscribe_proto::question::Topic;
use pinscribe_proto::{Animal, Claim, Failure, Segment, Sighting, Stage, Ticket};
use pinscribe_runtime::{Budget, Progress, references, sources};
use pinscribe_survey::shelf;

use super::{REQUESTS_AT_ONCE, now};
use crate::Fleet;
use crate::patience::{persist, persist_moving, persist_on_log};
use crate::storage::{digest, folder};

const MOST_IN_A_SEGMENT: usize = 1000;

pub struct Import<'a> {
    pub fleet: &'a Fleet,
    pub from: &'a Ledger,
    /// It follows the workers' store.
    pub into: &'a Ledger,
    pub progress: &'a dyn Progress,
}

impl Import<'_> {
    pub async fn add(&self, merge: Merge) -> Result<()> {
        let mut keys = vec![];
        for folder in ["cuts", "downloads", references::GIVEN, references::MARKED, shelf::PORTRAITS]
        {
            let names = self.from.store.names(folder, "").map_ok(|name| format!("{folder}/{name}"));
            keys.extend(names.try_collect::<Vec<_>>().await?);
        }
        for act in &merge.acts {
            if let Some(Deed::Export(export)) = &act.deed {
                keys.extend(export.parts.clone());
            }
        }
        let copy = async |key: &String| self.copy(key).await;
        stream::iter(&keys).map(Ok).try_for_each_concurrent(REQUESTS_AT_ONCE, copy).await?;

        let copy = |name: String| async move {
            self.copy_animal(&format!("{}/{name}", shelf::ANIMALS)).await
        };
        let animals = self.from.store.names(shelf::ANIMALS, "").err_into();
        animals.try_for_each_concurrent(REQUESTS_AT_ONCE, copy).await?;

        for events in merge.ids.chunks(MOST_IN_A_SEGMENT) {
            self.record(events.to_vec()).await;
        }
        self.progress.start("results", merge.images.len());
        for images in Vec::from_iter(merge.images).chunks(MOST_IN_A_SEGMENT) {
            let photos = stream::iter(images).map(|image_id| self.copy_photo(image_id));
            self.record(photos.buffered(REQUESTS_AT_ONCE).try_collect().await?).await;
        }
        // All at once, since half of a journal could leave a decision without its undoing.
        persist_on_log(|| self.into.note_acts(merge.acts.clone())).await?;
        for locations in merge.locations.chunks(MOST_IN_A_SEGMENT) {
            let mut events = locations.concat();
            for event in &mut events {
                if let Event::Sighting(seen) = event {
                    self.give_ticket(seen)?;
                }
            }
            self.record(events).await;
        }
        Ok(())
    }

    /// Returns how many photos are no longer where the folder read them.
    pub async fn add_originals(&self) -> Result<usize> {
        let mut sightings = self.from.catalogue.sightings()?;
        sightings.retain(|seen| seen.error.is_empty() && !sources::is_in_bucket(&seen.location));
        self.progress.start("photos", sightings.len());
        let (storage, files, missing) =
            (&self.fleet.storage, Budget::of_files(), AtomicUsize::new(0));
        let copy = async |seen: &Sighting| {
            let key = folder::original(&seen.image_id);
            if !persist(|| storage.store.has(&key)).await {
                let source = sources::at(&seen.location).await?;
                let _room = files.take(source.size).await;
                match source.read().await.ok().filter(|file| ids::image(file) == seen.image_id) {
                    Some(file) => drop(storage.keep_original(&seen.image_id, file).await),
                    None => drop(missing.fetch_add(1, Relaxed)),
                }
            }
            self.progress.advance();
            anyhow::Ok(())
        };
        stream::iter(&sightings).map(Ok).try_for_each_concurrent(REQUESTS_AT_ONCE, copy).await?;
        Ok(missing.into_inner())
    }

    async fn copy(&self, key: &str) -> Result<()> {
        if !persist(|| self.into.store.has(key)).await {
            let bytes = self.from.store.bytes(key).await?;
            persist_moving(bytes.len() as u64, || self.into.store.put(key, bytes.clone())).await;
        }
        Ok(())
    }

    /// Unlike other objects these change, and the later result counts.
    async fn copy_animal(&self, key: &str) -> Result<()> {
        let animal: Animal = self.from.store.get(key).await?;
        let old = persist_on_log(|| self.into.store.find::<Animal>(key)).await?;
        if old.is_none_or(|old| old.examined < animal.examined) {
            persist(|| shelf::put(&self.into.store, &animal, None)).await;
        }
        Ok(())
    }

    async fn copy_photo(&self, image_id: &str) -> Result<Event> {
        let seen = Sighting { image_id: image_id.into(), ..Sighting::default() };
        let photo = self.from.catalogue.photo_of(&seen)?;
        self.copy(&photo.bundle).await?;
        // A copy that is submitted later is then not read.
        let (key, claim) = (folder::claim(image_id), encode(&Claim::default()));
        persist(|| self.into.store.create(&key, claim.clone())).await;
        self.progress.advance();
        Ok(Event::Photo(photo))
    }

    /// As if it had been submitted, so that it can be listed as failed or processed again.
    fn give_ticket(&self, seen: &mut Sighting) -> Result<()> {
        let (job, placement) = (seen.batch.clone(), seen.placement.clone());
        let mut ticket = Ticket { job, placement, submitted: now(), ..Ticket::default() };
        if seen.error.is_empty() {
            ticket.skipped = self.from.catalogue.photo_of(seen)?.recipe.unwrap_or_default().skipped;
            seen.original = folder::original(&seen.image_id);
        } else {
            ticket.failure =
                Some(Failure { stage: Stage::Ingest.into(), cause: seen.error.clone() });
        }
        if sources::is_in_bucket(&seen.location) {
            seen.original.clone_from(&seen.location);
        }
        seen.size = sources::size_in(&seen.version);
        seen.ticket = Some(ticket);
        Ok(())
    }

    /// Only the reducer writes the log, so it is left the entries as a draft.
    async fn record(&self, events: Vec<Event>) {
        let entries = events.into_iter().map(Into::into).collect();
        let segment = encode(&Segment { entries, ..Segment::default() });
        let name = digest(&segment);
        let key = folder::draft(&name);
        persist_moving(segment.len() as u64, || self.into.store.put(&key, segment.clone())).await;
        let ask = || self.fleet.nats.ask(Topic::Import(name.clone()));
        self.fleet.nats.persist(|| async { Ok(ask().await?) }).await;
    }
}
