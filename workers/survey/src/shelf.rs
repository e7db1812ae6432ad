//! The specimens that a store holds, and which of them count.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use futures_util::{StreamExt, TryStreamExt, stream};
use pinscribe_catalog::store::encode;
use pinscribe_catalog::{Result, Store, ids};
use pinscribe_proto::{Animal, Omission, Portraits};

use crate::REQUESTS_AT_ONCE;

pub const ANIMALS: &str = "animals";
pub const PORTRAITS: &str = "portraits";

pub fn folder_name(animal: &Animal) -> &str {
    Path::new(&animal.location).file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn failed(found: Animal, error: String) -> Animal {
    Animal { id: ids::animal(&found.location), error, ..found }
}

/// A later result for the same animal in the same place overwrites it.
pub fn key(animal: &Animal) -> String {
    format!("{ANIMALS}/{}-{}.pb", animal.id, &ids::sha256(animal.location.as_bytes())[..8])
}

pub fn portraits_key(id: &str) -> String {
    format!("{PORTRAITS}/{id}.pb")
}

pub async fn put(store: &Store, animal: &Animal, portraits: Option<&Portraits>) -> Result<()> {
    if let Some(portraits) = portraits {
        store.put(&portraits_key(&animal.id), encode(portraits)).await?;
    }
    store.put(&key(animal), encode(animal)).await
}

/// A stored result without its frames, which take much memory.
pub struct Entry {
    pub animal: Animal,
    pub frames: usize,
    pub frames_kept: usize,
    pub has_unreadable_frames: bool,
    /// Of the frames that tell it from other animals.
    fingerprints: Vec<u64>,
    version: String,
}

impl Entry {
    fn of(mut animal: Animal, version: String) -> Self {
        let frames = std::mem::take(&mut animal.frames);
        let kept = Vec::from_iter(frames.iter().filter(|frame| frame.left_out() == Omission::None));
        let telling = if kept.is_empty() { frames.iter().take(1).collect() } else { kept.clone() };
        Self {
            fingerprints: telling.iter().map(|frame| frame.fingerprint).collect(),
            frames: frames.len(),
            frames_kept: if animal.error.is_empty() { kept.len() } else { 0 },
            has_unreadable_frames: frames.iter().any(|frame| !frame.error.is_empty()),
            animal,
            version,
        }
    }
}

/// An animal's newest result.
pub struct Specimen<'a> {
    pub entry: &'a Entry,
    /// Its own, and those that it had before frames were added or deleted.
    pub ids: Vec<&'a str>,
}

#[derive(Default)]
pub struct Shelf(HashMap<String, Entry>);

impl Shelf {
    pub async fn of(store: &Store) -> Result<Self> {
        let mut shelf = Self::default();
        shelf.catch_up(store).await?;
        Ok(shelf)
    }

    pub async fn is_in(store: &Store) -> Result<bool> {
        Ok(store.names(ANIMALS, "").try_next().await?.is_some())
    }

    /// Reads only what has changed.
    pub async fn catch_up(&mut self, store: &Store) -> Result<()> {
        let mut news: Vec<(String, String)> = store.versions(ANIMALS).try_collect().await?;
        news.retain(|(name, version)| {
            name.starts_with('A') && self.0.get(name).is_none_or(|entry| entry.version != *version)
        });
        let read = |(name, version): (String, String)| async move {
            let animal = store.get(&format!("{ANIMALS}/{name}")).await?;
            Result::Ok((name, Entry::of(animal, version)))
        };
        let mut entries = stream::iter(news).map(read).buffer_unordered(REQUESTS_AT_ONCE);
        while let Some((name, entry)) = entries.try_next().await? {
            self.0.insert(name, entry);
        }
        Ok(())
    }

    fn newest_first(&self) -> Vec<&Entry> {
        let mut all = Vec::from_iter(self.0.values());
        all.sort_unstable_by_key(|Entry { animal, .. }| {
            (-animal.examined, !animal.error.is_empty(), &animal.location, &animal.id)
        });
        all
    }

    /// The newest result for each location.
    pub fn by_location(&self) -> HashMap<&str, &Entry> {
        self.newest_first()
            .into_iter()
            .rev()
            .map(|entry| (entry.animal.location.as_str(), entry))
            .collect()
    }

    /// Leaves the animals that have no whole result for their `inputs` yet.
    pub fn drop_done(&self, animals: &mut Vec<Animal>) {
        let newest = self.by_location();
        animals.retain(|new| {
            newest.get(new.location.as_str()).is_none_or(|old| {
                !old.animal.inputs.starts_with(&new.inputs)
                    || !old.animal.error.is_empty()
                    || old.has_unreadable_frames
            })
        });
    }

    /// Folders of one name that share a frame are one animal, wherever they are. They come by
    /// sample, and then by name.
    pub fn specimens(&self) -> Vec<Specimen<'_>> {
        let (mut specimens, mut owners) = (Vec::<Specimen>::new(), HashMap::new());
        let mut locations = HashSet::new();
        for entry in self.newest_first() {
            let (animal, is_newest) = (&entry.animal, locations.insert(&entry.animal.location));
            if !animal.error.is_empty() {
                specimens.extend(is_newest.then(|| Specimen { entry, ids: vec![] }));
                continue;
            }
            let marks =
                entry.fingerprints.iter().map(|&fingerprint| (folder_name(animal), fingerprint));
            let owner =
                marks.clone().find_map(|mark| owners.get(&mark).copied()).unwrap_or_else(|| {
                    specimens.push(Specimen { entry, ids: vec![] });
                    specimens.len() - 1
                });
            specimens[owner].ids.push(&animal.id);
            marks.for_each(|mark| _ = owners.entry(mark).or_insert(owner));
        }
        specimens.sort_by(|a, b| {
            let (a, b) = (&a.entry.animal, &b.entry.animal);
            let by_sample = natord::compare(&a.sample_key, &b.sample_key)
                .then_with(|| a.sample_key.cmp(&b.sample_key));
            by_sample.then_with(|| natord::compare(folder_name(a), folder_name(b)))
        });
        specimens
    }
}

#[cfg(test)]
mod tests {
    use pinscribe_proto::Frame;

    use super::*;

    fn counted(results: &[(&str, &[u64])]) -> Vec<String> {
        let entry = |(at, &(location, frames)): (usize, &(&str, &[u64]))| {
            let frames = Vec::from_iter(
                frames.iter().map(|&fingerprint| Frame { fingerprint, ..Frame::default() }),
            );
            let error = if frames.is_empty() { "unreadable" } else { "" }.into();
            let (id, location, examined) = (at.to_string(), location.into(), at as i64);
            (
                id.clone(),
                Entry::of(
                    Animal { id, location, examined, frames, error, ..Animal::default() },
                    String::new(),
                ),
            )
        };
        let shelf = Shelf(results.iter().enumerate().map(entry).collect());
        let said = |one: &Specimen| format!("{} {}", one.entry.animal.location, one.ids.join(""));
        shelf.specimens().iter().map(said).collect()
    }

    #[test]
    fn an_animal_counts_once_when_it_moves_or_loses_frames() {
        assert_eq!(
            counted(&[("pending/a", &[1, 2]), ("done/a", &[1, 2, 3]), ("done/a", &[3])]),
            ["done/a 210"]
        );
        assert_eq!(
            counted(&[("x/a", &[1]), ("y/a", &[2]), ("x/b", &[1])]),
            ["y/a 1", "x/a 0", "x/b 2"]
        );
    }

    #[test]
    fn a_failure_shows_until_it_is_mended_and_hides_no_result() {
        assert_eq!(counted(&[("a", &[]), ("a", &[1])]), ["a 1"]);
        assert_eq!(counted(&[("a", &[1]), ("a", &[])]), ["a ", "a 0"]);
    }
}
