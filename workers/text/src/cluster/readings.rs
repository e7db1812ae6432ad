//! The distinct readings of a collection, each with its count and its mean confidences.

use indexmap::{Equivalent, IndexMap};

use super::evidence::Copies;
use super::vote::Voter;
use super::{names, weight};
use crate::key::Key;

#[derive(Clone, Copy, Default)]
pub struct Transcript<'a> {
    pub text: &'a str,
    /// One for each character of `text`. Any other number counts as none.
    pub confidences: &'a [f32],
    /// Labels with different codes differ, whatever is printed on them.
    pub code: &'a str,
    /// Handwritten or cut off: it may differ from its neighbours in ways that were not read.
    pub stands_alone: bool,
}

impl Transcript<'_> {
    pub(super) fn weights(&self) -> Vec<u8> {
        let is_rated =
            !self.confidences.is_empty() && self.confidences.len() == self.text.chars().count();
        self.confidences.iter().filter(|_| is_rated).copied().map(weight::of).collect()
    }
}

/// `count` copies that all read so.
pub fn copies(text: &str, weights: &[u8], code: &str, count: u32) -> Copies {
    let code = if code.is_empty() { 0 } else { names::digest(code.as_bytes()) };
    Copies { key: Key::new(text, weights), code, size: count, support: count, slips: 0 }
}

/// The same for texts that differ only in case, accents, spacing and punctuation.
pub fn identity(copies: &Copies, text: &str) -> String {
    let identity = if copies.key.tokens.is_empty() { text.into() } else { copies.key.identity() };
    if copies.code == 0 { identity } else { format!("{identity}\0{:x}", copies.code) }
}

#[derive(Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source<S = Box<str>> {
    pub text: S,
    pub code: S,
    pub stands_alone: bool,
}

impl Equivalent<Source> for Source<&str> {
    fn equivalent(&self, other: &Source) -> bool {
        (self.text, self.code, self.stands_alone) == (&other.text, &other.code, other.stands_alone)
    }
}

fn source<'a>(transcript: &Transcript<'a>) -> Source<&'a str> {
    Source { text: transcript.text, code: transcript.code, stands_alone: transcript.stands_alone }
}

#[derive(Default)]
struct Count {
    copies: u32,
    rated: u32,
    weight_sums: Vec<u32>,
}

#[derive(Default)]
pub struct Readings(IndexMap<Source, Count>);

impl Readings {
    pub fn add(&mut self, transcript: Transcript) {
        let index = self.index_of(&transcript).unwrap_or_else(|| {
            let Transcript { text, code, stands_alone, .. } = transcript;
            let source = Source { text: text.into(), code: code.into(), stands_alone };
            self.0.insert_full(source, Count::default()).0
        });
        let (count, weights) = (&mut self.0[index], transcript.weights());
        count.copies += 1;
        if !weights.is_empty() {
            count.rated += 1;
            count.weight_sums.resize(weights.len(), 0);
            count.weight_sums.iter_mut().zip(weights).for_each(|(sum, new)| *sum += u32::from(new));
        }
    }

    /// After this, nothing shows in which order they came.
    pub fn sort(&mut self) {
        self.0.sort_unstable_keys();
    }

    pub fn index_of(&self, transcript: &Transcript) -> Option<usize> {
        self.0.get_index_of(&source(transcript))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn source(&self, reading: usize) -> &Source {
        self.0.get_index(reading).expect("the index is one of ours").0
    }

    pub fn count(&self, reading: usize) -> u32 {
        self.0[reading].copies
    }

    pub fn voter(&self, reading: usize) -> Voter<'_> {
        let Count { copies, rated, weight_sums } = &self.0[reading];
        let weights = weight_sums.iter().map(|sum| (sum / rated) as u8).collect();
        Voter { text: &self.source(reading).text, weights, copies: *copies }
    }

    pub fn copies(&self, reading: usize) -> Copies {
        let voter = self.voter(reading);
        copies(voter.text, &voter.weights, &self.source(reading).code, voter.copies)
    }
}
