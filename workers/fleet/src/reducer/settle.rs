//! Decides what the log should say of tasks that may come twice, late or in any order.

use std::collections::HashMap;

use pinscribe_catalog::{Catalogue, Result};
use pinscribe_proto::entry::Event;
use pinscribe_proto::{Entry, Photo, Sighting, Stage, Task};
use pinscribe_stages::give_ids;
use pinscribe_stages::grouping::Grouping;
use regex::Regex;

/// Tasks that wait for another task's reading of their image, by its id. Their manifests are
/// still open, so they need not survive the process.
#[derive(Default)]
pub struct Copies(HashMap<String, Vec<Task>>);

impl Copies {
    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.0.values().flatten()
    }

    pub fn keep(&mut self, wanted: impl Fn(&Task) -> bool) {
        self.0.retain(|_, tasks| {
            tasks.retain(&wanted);
            !tasks.is_empty()
        });
    }
}

/// One segment in the making.
pub struct Settlement<'a> {
    catalogue: &'a Catalogue,
    copies: &'a mut Copies,
    photos: HashMap<String, Photo>,
    sightings: HashMap<String, Sighting>,
    by_code: Grouping,
    to_read: Vec<Task>,
}

impl<'a> Settlement<'a> {
    pub fn new(catalogue: &'a Catalogue, copies: &'a mut Copies) -> Self {
        let (photos, sightings, by_code, to_read) = Default::default();
        Self { catalogue, copies, photos, sightings, by_code, to_read }
    }

    /// The entries to record, and the copies that must be read after all.
    pub fn finish(self) -> (Vec<Entry>, Vec<Task>) {
        let photos = self.photos.into_values().map(Event::Photo);
        let events = photos.chain(self.sightings.into_values().map(Event::Sighting));
        (events.map(Entry::from).collect(), self.to_read)
    }

    pub fn add(&mut self, mut task: Task) -> Result<()> {
        if task.photo.as_ref().is_some_and(|photo| photo.bundle.is_empty()) {
            task.fail("the message holds a photo without crops".into());
        }
        let location = &task.sighting().location;
        let before = match self.sightings.get(location) {
            Some(pending) => Some(pending.clone()),
            None => self.catalogue.sighting(location)?,
        };
        // Of two outcomes of one ticket, a success counts.
        let standing = |seen: &Sighting| (seen.ticket().rank(), seen.ticket().failure.is_none());
        if before.as_ref().is_some_and(|before| standing(before) >= standing(task.sighting())) {
            return Ok(());
        }
        if task.ticket().failure.is_some() {
            self.put(failed(task.sighting().clone(), before));
            return Ok(());
        }

        let image_id =
            task.photo.as_ref().map_or(&task.sighting().image_id, |new| &new.image_id).clone();
        let earlier = match self.photos.get(&image_id) {
            Some(pending) => Some(pending.clone()),
            None => self.catalogue.photo(&image_id)?,
        };
        let read_as_asked = |photo: &Photo| {
            photo.recipe.as_ref().is_some_and(|recipe| recipe.skipped == task.ticket().skipped)
        };
        match (task.photo.clone(), earlier) {
            (Some(mut photo), earlier) => {
                give_ids(&mut photo, earlier.as_ref());
                self.succeed(task, &photo);
                if earlier.as_ref() != Some(&photo) {
                    self.photos.insert(image_id.clone(), photo);
                }
                for copy in self.copies.0.remove(&image_id).unwrap_or_default() {
                    self.add(copy)?;
                }
            }
            (None, Some(photo)) if read_as_asked(&photo) => self.succeed(task, &photo),
            (None, Some(_)) => {
                self.to_read.push(Task { insist: true, stage: Stage::Ingest.into(), ..task })
            }
            (None, None) => self.copies.0.entry(image_id).or_default().push(task),
        }
        Ok(())
    }

    fn succeed(&mut self, task: Task, photo: &Photo) {
        let mut sighting = task.sighting.unwrap_or_default();
        let pattern = &sighting.ticket().code_pattern;
        if self.by_code.code_pattern.as_ref().map_or("", Regex::as_str) != pattern {
            self.by_code.code_pattern = Regex::new(pattern).ok().filter(|_| !pattern.is_empty());
        }
        let given = sighting.ticket().placement.clone();
        sighting.placement = given.or_else(|| Some(self.by_code.after_reading(photo)));
        sighting.image_id.clone_from(&photo.image_id);
        self.put(sighting);
    }

    fn put(&mut self, sighting: Sighting) {
        self.sightings.insert(sighting.location.clone(), sighting);
    }
}

/// A good result gives way to a failure only when the file is known to be another.
fn failed(new: Sighting, before: Option<Sighting>) -> Sighting {
    let still_stands = |before: &Sighting| {
        before.error.is_empty() && (before.version == new.version || new.original.is_empty())
    };
    match before.filter(still_stands) {
        Some(before) => Sighting { ticket: new.ticket, ..before },
        None => Sighting {
            error: new.ticket().failure.iter().map(|failure| failure.cause.as_str()).collect(),
            image_id: String::new(),
            placement: new.ticket().placement.clone(),
            ..new
        },
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use object_store::memory::InMemory;
    use pinscribe_catalog::{Fence, Ledger, Store};
    use pinscribe_proto::{Recipe, Ticket};

    use super::*;

    /// The file at `location` had the content `image` when it was submitted.
    fn task(location: &str, image: char, rank: (u64, u64), has_photo: bool) -> Task {
        let image_id = image.to_string().repeat(32);
        let sighting = Sighting {
            location: location.into(),
            path: location.into(),
            version: image.into(),
            original: "somewhere".into(),
            image_id: image_id.clone(),
            ticket: Some(Ticket { submitted: rank.0, redone: rank.1, ..Ticket::default() }),
            ..Sighting::default()
        };
        let recipe = Some(Recipe::default());
        let photo = Photo { image_id, recipe, bundle: "crops".into(), ..Photo::default() };
        Task { sighting: Some(sighting), photo: has_photo.then_some(photo), ..Task::default() }
    }

    fn failure(mut task: Task) -> Task {
        task.fail("broken".into());
        task
    }

    /// Each location with the first letter of its image, or `!` where it failed.
    async fn outcome(segments: impl Iterator<Item = &[Task]>) -> String {
        let (folder, store) = (tempfile::tempdir().unwrap(), Store::new(Arc::new(InMemory::new())));
        let ledger =
            Ledger::open(store, &folder.path().join("c"), Fence::CreateOnly).await.unwrap();
        let mut copies = Copies::default();
        for tasks in segments {
            let mut settlement = Settlement::new(&ledger.catalogue, &mut copies);
            tasks.iter().for_each(|task| settlement.add(task.clone()).unwrap());
            ledger.record(settlement.finish().0).await.unwrap();
        }
        let brief =
            |seen: Sighting| format!("{}={} ", seen.path, seen.image_id.get(..1).unwrap_or("!"));
        ledger.catalogue.sightings().unwrap().into_iter().map(brief).collect()
    }

    #[tokio::test]
    async fn neither_order_nor_repeats_change_the_outcome() {
        let tasks = [
            task("copy", 'a', (2, 0), false),
            task("first", 'a', (1, 0), true),
            task("overwritten", 'b', (3, 0), true),
            task("overwritten", 'b', (3, 9), true),
            task("overwritten", 'c', (4, 0), true),
            failure(task("retried", 'd', (5, 0), true)),
            task("retried", 'd', (5, 6), true),
            task("spoiled", 'e', (6, 0), true),
            failure(task("spoiled", 'f', (7, 0), true)),
        ];
        for seed in 0..20 {
            let (mut rng, mut arrivals) = (fastrand::Rng::with_seed(seed), tasks.to_vec());
            arrivals.extend((0..6).map(|_| tasks[rng.usize(..tasks.len())].clone()));
            rng.shuffle(&mut arrivals);
            assert_eq!(
                outcome(arrivals.chunks(rng.usize(3..9))).await,
                "copy=a first=a overwritten=c retried=d spoiled=! "
            );
        }
    }

    #[tokio::test]
    async fn a_reprocessing_that_fails_leaves_the_old_result() {
        let tasks = [task("x", 'a', (1, 0), true), failure(task("x", 'a', (1, 2), true))];
        assert_eq!(outcome(tasks.chunks(1)).await, "x=a ");
    }
}
