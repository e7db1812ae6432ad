//! Weighs whether a reading is a misread copy of a seed, or another label.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHasher};

use super::slips::{self, Difference};
use super::weight::doubt;
use crate::key::{Key, is_gap};
use crate::roles::Role;

/// Letters are taken to slip at least this often, even where none has been seen to.
const LEAST_NOISE: f32 = 0.002;
/// A reader doubts a character that it gives more than this chance of being wrong.
const DOUBTED: f32 = 0.11;
/// The collection's noise counts like this many marks of a cluster's own copies.
const PRIOR_MARKS: f32 = 300.0;
/// So few slips may all be true differences.
const SLIPS_TO_DISCOUNT: u64 = 5;
const KNOWN_WORD_CAUTION: f32 = 30.0;
const NOISE_MARGIN: f32 = 25.0;
const CAUTION_TO_VOUCH: f32 = 10.0;

/// Copies of one label.
#[derive(Clone, Default)]
pub struct Copies {
    pub key: Key,
    /// A hash of their barcode.
    pub code: u64,
    pub size: u32,
    /// How many of them agree with the key where the fewest do.
    pub support: u32,
    /// How many slips they were found to have.
    pub slips: u32,
}

/// What the whole collection tells.
#[derive(Default)]
pub struct Evidence {
    /// How many labels have each token.
    counts: FxHashMap<u64, u32>,
    /// Slips a mark, among labels with copies.
    noise: f32,
}

pub struct Verdict {
    /// The logarithm of how often the seed should be read so, up to a constant.
    pub likelihood: f32,
    pub slips: u32,
}

fn token_hash(marks: &[char]) -> u64 {
    let mut hasher = FxHasher::default();
    marks.iter().filter(|&&mark| !is_gap(mark)).for_each(|mark| mark.hash(&mut hasher));
    hasher.finish()
}

impl Evidence {
    pub fn count_tokens(&mut self, copies: &Copies) {
        for token in &copies.key.tokens {
            *self.counts.entry(token_hash(copies.key.marks_of(token))).or_default() += copies.size;
        }
    }

    pub fn measure_noise<'a>(&mut self, all: impl Iterator<Item = &'a Copies>) {
        let (slips, marks) = all.fold((0, 0), |(slips, marks), copies| {
            (slips + u64::from(copies.slips), marks + marks_compared(copies))
        });
        self.noise = slips.saturating_sub(SLIPS_TO_DISCOUNT) as f32 / marks.max(1) as f32;
    }

    fn count(&self, marks: &[char]) -> u32 {
        self.counts.get(&token_hash(marks)).copied().unwrap_or_default()
    }

    /// Higher for a text made of tokens that other labels have too.
    pub fn familiarity(&self, key: &Key) -> u32 {
        let marks = key.tokens.iter().map(|token| key.marks_of(token));
        marks.map(|marks| marks.len() as u32 * (1 + self.count(marks).max(1).ilog2())).sum()
    }

    /// None unless `reading` is far more likely a misreading of `seed` than another label.
    pub fn judge(&self, seed: &Copies, reading: &Copies) -> Option<Verdict> {
        let slips =
            slips::between(&seed.key, &reading.key).filter(|_| seed.code == reading.code)?;
        let mut likelihood = (seed.size as f32).ln();
        for difference in &slips.differences {
            let chance = self.chance(difference, seed, reading, LEAST_NOISE);
            self.is_believable(difference, chance, seed, reading).then_some(())?;
            likelihood += chance.ln();
        }
        likelihood += slips.harmless as f32 * LEAST_NOISE.ln();
        Some(Verdict { likelihood, slips: (slips.differences.len() + slips.harmless) as u32 })
    }

    /// Whether `reading` may take the seed's text unseen. None if it cannot be a copy at all.
    pub fn vouches(&self, seed: &Copies, reading: &Copies) -> Option<bool> {
        let is_clear = |difference: &Difference| {
            let least_noise = if difference.role == Role::Word { LEAST_NOISE } else { 0.0 };
            let chance = self.chance(difference, seed, reading, least_noise) / CAUTION_TO_VOUCH;
            !difference.role.is_number() && self.is_believable(difference, chance, seed, reading)
        };
        Some(slips::between(&seed.key, &reading.key)?.differences.iter().all(is_clear))
    }

    /// The chance that one copy is read with this difference.
    fn chance(&self, difference: &Difference, seed: &Copies, reading: &Copies, least: f32) -> f32 {
        let noise = (seed.slips.saturating_sub(1) as f32 + self.noise * PRIOR_MARKS)
            / (marks_compared(seed) as f32 + PRIOR_MARKS);
        let [meant, read] = differing(difference, &seed.key, &reading.key);
        let seed_doubt = doubt_over(&seed.key, meant).map(|doubt| doubt.powi(seed.support as i32));
        let doubt = doubt_over(&reading.key, read).map(|own| own.max(seed_doubt.unwrap_or(0.0)));
        let is_number = difference.role.is_number();
        let rate = match doubt {
            Some(doubt) if doubt > DOUBTED => doubt / 2.0,
            _ if difference.misreading.is_unusual && difference.role != Role::Word => 0.0,
            // Only a collection that is known to be noisy lets a number slip unannounced.
            None if is_number && self.noise > 0.0 => noise,
            _ if is_number => 0.0,
            Some(doubt) => (doubt / 2.0).min(noise).max(least),
            None => noise.max(least),
        };
        rate * difference.misreading.share
    }

    fn is_believable(
        &self,
        difference: &Difference,
        chance: f32,
        seed: &Copies,
        reading: &Copies,
    ) -> bool {
        let meant = self.count(&seed.key.marks[difference.meant.clone()]);
        let read = self.count(&reading.key.marks[difference.read.clone()]);
        // A common word's misreadings are common too, and must not pass for a word of their own.
        let by_slips = (NOISE_MARGIN * self.noise * difference.misreading.share).max(0.03);
        let is_known = |count: u32, own: u32, other: u32| {
            count.saturating_sub(own) as f32 >= (other as f32 * by_slips).max(2.0)
        };
        let is_abridged = difference.role == Role::Word && difference.meant.len() == 1;
        let are_two_words = !(difference.role.is_number() || is_abridged)
            && is_known(read, reading.size, meant)
            && (seed.support > 1 || is_known(meant, seed.size, read));
        let bar = difference.bar * if are_two_words { KNOWN_WORD_CAUTION } else { 1.0 };

        // The tail of Poisson's distribution, against a true label with that many copies.
        let (expected, seen) = (chance * seed.size as f32, reading.support as f32);
        let tail = seen - expected - seen * (seen / expected).ln() - 1.0;
        expected >= seen || tail >= (bar / (seen * seen)).ln()
    }
}

fn marks_compared(copies: &Copies) -> u64 {
    u64::from(copies.size - 1) * copies.key.marks.len() as u64
}

/// The two sides of a difference, without what they begin and end with alike.
fn differing(difference: &Difference, seed: &Key, reading: &Key) -> [Range<usize>; 2] {
    let (meant, read) = (difference.meant.clone(), difference.read.clone());
    let agree = |&(a, b): &(usize, usize)| seed.marks[a] == reading.marks[b];
    let head = meant.clone().zip(read.clone()).take_while(agree).count();
    let [meant, read] = [meant, read].map(|side| side.start + head..side.end);
    let tail = meant.clone().rev().zip(read.clone().rev()).take_while(agree).count();
    [meant, read].map(|side| side.start..side.end - tail)
}

/// The doubt about a mark that was dropped lies on its neighbours.
fn doubt_over(key: &Key, marks: Range<usize>) -> Option<f32> {
    let marks = if marks.is_empty() { marks.start.saturating_sub(1)..marks.end + 1 } else { marks };
    marks.filter_map(|mark| key.weights.get(mark)).min().copied().map(doubt)
}
