//! Finds the few seeds most like a text, in a time that does not grow with their number.
//!
//! Seeds are filed under bands of MinHashes. A band keeps its first few seeds only, which are the
//! commonest and so the likeliest sources of a misreading. Wide bands and a band of the digits
//! tell apart the members of a long series; narrow ones survive much noise.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::confusions::shape;
use super::evidence::Copies;
use crate::key::is_gap;

const HASHES: usize = 48;
/// How many hashes each band has. Together they use each hash once.
const WIDTHS: [usize; 16] = [2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3, 6, 6];
const BANDS_OF_DIGITS: usize = 3;
const BANDS: usize = WIDTHS.len() + BANDS_OF_DIGITS + 1;
const SEEDS_A_BAND: usize = 8;
const CANDIDATES: usize = 6;
const END: u32 = u32::MAX;

/// A bit for each of a text's trigrams. Two differ in about six bits for each edit.
type Signature = [u64; 8];

pub struct Sketch {
    bands: [u32; BANDS],
    signature: Signature,
}

fn hash(of: impl std::hash::Hash) -> u32 {
    FxBuildHasher.hash_one(of) as u32
}

/// Merges more than [`shape`] does, since a wrong candidate costs only time.
fn rough_shape(mark: char) -> char {
    match mark {
        'a' | 'c' | 'e' => '0',
        'n' => 'u',
        other => shape(other),
    }
}

impl Sketch {
    pub fn new(Copies { key, code, .. }: &Copies) -> Self {
        let marks = key.marks.iter().filter(|&&mark| !is_gap(mark)).map(|&mark| rough_shape(mark));
        let (mut least, mut signature, mut trigram) = ([u32::MAX; HASHES], [0; 8], 0u64);
        for mark in marks.chain(['\0'; 2]) {
            trigram = (trigram << 21 | u64::from(mark)) & (u64::MAX >> 1);
            let both = FxBuildHasher.hash_one(FxBuildHasher.hash_one(trigram));
            let (mut next, step) = (both as u32, (both >> 32) as u32);
            signature[step as usize % 8] |= 1 << (step >> 26);
            for least in &mut least {
                *least = next.min(*least);
                next = next.wrapping_add(step);
            }
        }
        let of_tokens = |numbers: bool| {
            let tokens = key.tokens.iter().filter(|token| token.role.is_number() == numbers);
            let marks = tokens.flat_map(|token| key.marks_of(token));
            marks.fold(0, |so_far, &mark| hash((so_far, rough_shape(mark))))
        };
        let (digits, mut unused) = (of_tokens(true), &least[..]);
        let by_text = WIDTHS.map(|width| hash(unused.split_off(..width)));
        let by_digits = least[..BANDS_OF_DIGITS].iter().map(|least| hash((digits, least)));
        let mut all = by_text.into_iter().chain(by_digits).chain([of_tokens(false)]);
        Self { bands: std::array::from_fn(|band| hash((band, code, all.next()))), signature }
    }
}

struct Seed {
    signature: Signature,
    /// A large seed is worth a look from further away.
    head_start: u32,
    name: u32,
}

#[derive(Default)]
pub struct Index {
    seeds: Vec<Seed>,
    /// The last seed filed under each band, and for each seed and band the one before.
    last: FxHashMap<u32, u32>,
    earlier: Vec<[u32; BANDS]>,
}

impl Index {
    fn filed_under(&self, sketch: &Sketch, band: usize) -> impl Iterator<Item = u32> {
        let before =
            move |&seed: &u32| Some(self.earlier[seed as usize][band]).filter(|&s| s != END);
        std::iter::successors(self.last.get(&sketch.bands[band]).copied(), before)
    }

    pub fn insert(&mut self, name: usize, sketch: &Sketch, size: u32) {
        let seed = self.seeds.len() as u32;
        let has_room: [bool; BANDS] =
            std::array::from_fn(|band| self.filed_under(sketch, band).count() < SEEDS_A_BAND);
        let file = |band: usize| has_room[band].then(|| self.last.insert(sketch.bands[band], seed));
        let earlier = std::array::from_fn(file).map(|before| before.flatten().unwrap_or(END));
        self.earlier.push(earlier);
        let head_start = 2 * size.ilog2();
        self.seeds.push(Seed { signature: sketch.signature, head_start, name: name as u32 });
    }

    /// The names of the nearest seeds.
    pub fn candidates(&self, sketch: &Sketch) -> impl Iterator<Item = usize> + use<> {
        let own_bits: u32 = sketch.signature.iter().map(|word| word.count_ones()).sum();
        let near = |seed: u32| {
            let seed = &self.seeds[seed as usize];
            let words = seed.signature.iter().zip(sketch.signature);
            let apart: u32 = words.map(|(theirs, ours)| (theirs ^ ours).count_ones()).sum();
            (apart <= 8 + own_bits)
                .then_some((apart.cast_signed() - seed.head_start.cast_signed(), seed.name))
        };
        let filed = (0..BANDS).flat_map(|band| self.filed_under(sketch, band));
        let mut found: Vec<(i32, u32)> = filed.filter_map(near).collect();
        found.sort_unstable();
        found.dedup();
        found.into_iter().take(CANDIDATES).map(|(_, name)| name as usize)
    }
}
