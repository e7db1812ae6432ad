//! Searches labels and specimens, and suggests confirmed texts.

use std::collections::HashSet;

use pinscribe_text::search::{Index, words};
use pinscribe_text::{distances_from, essence};
use rustc_hash::FxHashMap;

use super::{Board, Group, Key};

const MOST_SUGGESTIONS: usize = 5;
/// A suggestion may differ from what was typed in this share of its characters.
const LOOSEST: f32 = 0.55;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hit {
    Group(Key),
    Specimen(usize),
}

#[derive(Default)]
pub struct Finder {
    /// Its documents are these groups, and then the specimens.
    index: Index,
    groups: Vec<Key>,
    /// The groups that have formed since, with their words.
    recent: Vec<(Key, Vec<String>)>,
}

impl Finder {
    pub fn of(groups: &FxHashMap<Key, Group>, summaries: Vec<String>) -> Self {
        let texts =
            groups.values().map(|group| &*group.text).chain(summaries.iter().map(String::as_str));
        Self {
            index: Index::new(&Vec::from_iter(texts), |text| words(text)),
            groups: groups.keys().copied().collect(),
            recent: vec![],
        }
    }

    pub fn add(&mut self, group: Key, text: &str) {
        self.recent.push((group, words(text)));
    }
}

impl Board {
    /// What has this share of the query's words, the closest first. An id finds its owner.
    pub fn find(&self, query: &str, share: f32) -> impl Iterator<Item = Hit> {
        let (Finder { index, groups, recent }, wanted, id) =
            (&self.finder, words(query), query.trim());
        let by_label = || {
            let image =
                id.strip_prefix('L')?.split_once('-').filter(|(image, _)| image.len() == 16)?.0;
            self.by_image
                .iter()
                .find(|(image_id, _)| image_id.starts_with(image))
                .map(|(_, all)| all[0] as usize)
        };
        let by_occurrence =
            || (0..self.specimens.len()).find(|&at| self.collection.occurrence_id(at) == id);
        let owner = self
            .specimen(id)
            .or_else(by_label)
            .or_else(|| (!id.contains(' ') && id.len() > 8).then(by_occurrence).flatten());
        let has_enough = |own: &[String]| {
            let found = wanted.iter().filter(|word| own.contains(word)).count();
            found > 0 && found as f32 >= share * wanted.len() as f32
        };
        let recent = Vec::from_iter(
            recent.iter().rev().filter(|(_, own)| has_enough(own)).map(|(key, _)| Hit::Group(*key)),
        );
        let indexed = index.find(&index.query(wanted), share).into_iter().map(|(document, _)| {
            groups
                .get(document)
                .map_or_else(|| Hit::Specimen(document - groups.len()), |&key| Hit::Group(key))
        });
        let mut seen = HashSet::new();
        let all = owner.map(Hit::Specimen).into_iter().chain(recent).chain(indexed);
        all.filter(move |hit| {
            !matches!(hit, Hit::Group(key) if !self.groups.contains_key(key)) && seen.insert(*hit)
        })
    }

    /// The confirmed texts that begin like this one, or are nearest to it.
    pub fn suggestions(&self, text: &str) -> Vec<&str> {
        let (typed, plain) = (text.to_lowercase(), essence(text));
        let (from_typed, length) = (distances_from(&typed), typed.chars().count());
        let confirmed = self
            .groups
            .values()
            .filter(|group| group.is_confirmed && *group.text != *text && !plain.is_empty());
        let mut near = Vec::from_iter(confirmed.filter_map(|group| {
            let other = group.text.to_lowercase();
            let apart = if length > 2 && other.contains(&typed) {
                0.0
            } else {
                from_typed(&other) as f32 / length.max(other.chars().count()) as f32
            };
            (apart <= LOOSEST).then_some((apart, group))
        }));
        near.sort_by(|a, b| {
            a.0.total_cmp(&b.0)
                .then(b.1.members.len().cmp(&a.1.members.len()))
                .then(a.1.text.cmp(&b.1.text))
        });
        near.into_iter().map(|(_, group)| &*group.text).take(MOST_SUGGESTIONS).collect()
    }
}
