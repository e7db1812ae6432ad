//! Finds texts by their words, forgiving slips in long ones. Numbers and signs must be exact.

use std::hash::BuildHasher;

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::distance;
use crate::key::Key;
use crate::roles::month;

/// A query's further words are ignored.
const MOST_TERMS: usize = u128::BITS as usize;
const MOST_EDITS: usize = 3;
const CHUNK: usize = 8192;

/// In lower case and without accents. Short words count too, or `3.V.` would match `17.IX.`.
pub fn words(text: &str) -> Vec<String> {
    let key = Key::new(text, &[]);
    key.tokens.iter().map(|token| String::from_iter(key.marks_of(token))).collect()
}

/// One edit from four letters, two from eight, and three from sixteen.
fn edits_for(length: usize) -> usize {
    (length.max(2).ilog2() as usize - 1).min(MOST_EDITS)
}

fn may_slip(word: &[char]) -> bool {
    !word[0].is_numeric() && !crate::key::is_roman(word) && month(word).is_none()
}

/// A word is cut into one piece more than its edits, so a near word has one of them whole.
fn piece(length: usize, index: usize) -> std::ops::Range<usize> {
    let pieces = edits_for(length) + 1;
    length * index / pieces..length * (index + 1) / pieces
}

#[derive(Default)]
pub struct Index {
    vocabulary: IndexSet<String>,
    /// These two have one entry for each word.
    pub(crate) postings: Vec<Vec<u32>>,
    weights: Vec<f32>,
    documents: Vec<Vec<u32>>,
    by_piece: FxHashMap<u64, Vec<u32>>,
}

pub struct Query {
    /// For each of its words, the rarest first, the indexed words that match it.
    terms: Vec<Vec<u32>>,
    /// For each such word, a bit for each term that it matches.
    matched: FxHashMap<u32, u128>,
}

impl Query {
    /// The words of which a document needs one to have this share of the terms.
    pub fn rarest(&self, share: f32) -> impl Iterator<Item = usize> {
        let needed = ((share * self.terms.len() as f32 - 1e-3).ceil() as usize).max(1);
        let enough = self.terms.iter().take((self.terms.len() + 1).saturating_sub(needed));
        enough.flatten().map(|&word| word as usize)
    }
}

impl Index {
    pub fn new<T: Sync>(documents: &[T], words_of: impl Fn(&T) -> Vec<String> + Sync) -> Self {
        let mut index = Self::default();
        for chunk in documents.chunks(CHUNK) {
            let chunk: Vec<Vec<String>> = chunk.par_iter().map(&words_of).collect();
            chunk.into_iter().for_each(|words| index.add(words));
        }
        let rarity = |found: &Vec<u32>| (1.0 + documents.len() as f32 / found.len() as f32).ln();
        index.weights = index.postings.iter().map(rarity).collect();
        for (id, word) in (0..).zip(&index.vocabulary) {
            let word: Vec<char> = word.chars().collect();
            for part in (0..=edits_for(word.len())).filter(|_| word.len() >= 4 && may_slip(&word)) {
                let hash =
                    FxBuildHasher.hash_one((word.len(), part, &word[piece(word.len(), part)]));
                index.by_piece.entry(hash).or_default().push(id);
            }
        }
        index
    }

    fn add(&mut self, words: Vec<String>) {
        let mut ids =
            Vec::from_iter(words.into_iter().map(|w| self.vocabulary.insert_full(w).0 as u32));
        ids.sort_unstable();
        ids.dedup();
        self.postings.resize(self.vocabulary.len(), vec![]);
        ids.iter().for_each(|&id| self.postings[id as usize].push(self.documents.len() as u32));
        self.documents.push(ids);
    }

    /// The indexed words within the edits that both they and `text` tolerate.
    fn near(&self, text: &str) -> Vec<u32> {
        let word: Vec<char> = text.chars().collect();
        let mut found = Vec::from_iter(self.vocabulary.get_index_of(text).map(|id| id as u32));
        let edits = if may_slip(&word) { edits_for(word.len()) } else { 0 };
        for length in (word.len() - edits..=word.len() + edits).filter(|_| edits > 0) {
            let edits = edits.min(edits_for(length));
            for (part, range) in (0..=edits).map(|part| (part, piece(length, part))) {
                let starts = range.start.saturating_sub(edits)..=range.start + edits;
                let pieces = starts.filter_map(|start| word.get(start..start + range.len()));
                let filed = pieces
                    .filter_map(|p| self.by_piece.get(&FxBuildHasher.hash_one((length, part, p))));
                let is_near = |id: &&u32| distance(text, &self.vocabulary[**id as usize]) <= edits;
                found.extend(filed.flatten().filter(is_near));
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    pub fn query(&self, mut words: Vec<String>) -> Query {
        words.sort_unstable();
        words.dedup();
        let mut terms: Vec<Vec<u32>> = words.iter().map(|word| self.near(word)).collect();
        let rarity = |&id: &u32| self.weights[id as usize];
        let term_rarity = |term: &[u32]| term.iter().map(rarity).fold(f32::INFINITY, f32::min);
        terms.sort_by(|a, b| term_rarity(b).total_cmp(&term_rarity(a)));
        terms.truncate(MOST_TERMS);
        let mut matched: FxHashMap<u32, u128> = FxHashMap::default();
        for (bit, term) in terms.iter().enumerate() {
            term.iter().for_each(|&id| *matched.entry(id).or_default() |= 1 << bit);
        }
        Query { terms, matched }
    }

    /// The matched shares of the query's words, and of the document's weight by rarity.
    fn shares(&self, query: &Query, document: usize) -> (f32, f32) {
        let (mut terms, mut matched, mut all) = (0u128, 0.0, f32::MIN_POSITIVE);
        for id in &self.documents[document] {
            all += self.weights[*id as usize];
            if let Some(bits) = query.matched.get(id) {
                terms |= bits;
                matched += self.weights[*id as usize];
            }
        }
        (terms.count_ones() as f32 / query.terms.len().max(1) as f32, matched / all)
    }

    /// From 0 to 1: the product of the two shares.
    pub fn similarity(&self, query: &Query, document: usize) -> f32 {
        let (of_query, of_document) = self.shares(query, document);
        of_query * of_document
    }

    /// The documents with at least this share of the query's words, the most similar first.
    pub fn find(&self, query: &Query, share: f32) -> Vec<(usize, f32)> {
        let mut found = Vec::from_iter(query.rarest(share).flat_map(|word| &self.postings[word]));
        found.sort_unstable();
        found.dedup();
        let score = |&document: &u32| {
            let (of_query, of_document) = self.shares(query, document as usize);
            (of_query >= share).then_some((document as usize, of_query * of_document))
        };
        let mut scored = Vec::from_iter(found.into_iter().filter_map(score));
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        scored
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_may_slip_and_dates_may_not() {
        let texts = ["Tefé 3.V.1912 Bates", "TEFE 17.IX.1912", "Sarawak Juni 1913 ♀", "Tefé"];
        let index = Index::new(&texts, |text| words(text));
        let find = |query| {
            Vec::from_iter(index.find(&index.query(words(query)), 1.0).into_iter().map(|hit| hit.0))
        };
        assert_eq!(find("tefe"), [3, 1, 0]);
        assert_eq!(find("Sarawok ♀"), [2]);
        assert_eq!(find("3 V 1912"), [0]);
        assert!(["Sarawak Juli", "Sarawak 1912", "♂", "..."].map(find).iter().all(Vec::is_empty));
    }

    #[test]
    fn the_index_finds_every_near_word() {
        let rng = &mut fastrand::Rng::with_seed(2);
        let mut word = || String::from_iter((0..rng.usize(3..11)).map(|_| rng.char('a'..'d')));
        let all = Vec::from_iter((0..400).map(|_| word()));
        let index = Index::new(&all, |word| vec![word.clone()]);
        for word in &all[..100] {
            let is_near =
                |other: &&String| distance(word, other) <= edits_for(word.len().min(other.len()));
            assert_eq!(index.near(word).len(), index.vocabulary.iter().filter(is_near).count());
        }
    }
}
