//! All references, and which of them a strip resembles.
//!
//! A reference is embedded as the set of its descriptors, each filed under eight hashes of 16
//! bits. A strip meets only the descriptors that share a hash with its own, so the time hardly
//! grows with the library, and half a ruler among clutter still finds the whole one.

use super::Reference;
use super::keypoints::{Descriptor, Keypoint};

const TABLES: usize = 8;
/// A hash that so many descriptors have tells nothing.
const FULLEST_BUCKET: usize = 1024;
const FARTHEST: u32 = 64;

#[derive(Default)]
pub struct Library {
    references: Vec<Reference>,
    /// By bucket, the reference and the keypoint.
    filed: Vec<(u32, u32)>,
    starts: Vec<u32>,
}

fn buckets(descriptor: &Descriptor) -> [usize; TABLES] {
    std::array::from_fn(|table| {
        table << 16 | usize::from((descriptor.0[table / 2] >> (table % 2 * 32)) as u16)
    })
}

impl Library {
    pub fn new(references: Vec<Reference>) -> Self {
        if references.is_empty() {
            return Self::default();
        }
        let all = || {
            let numbered = references.iter().zip(0..).flat_map(|(reference, number)| {
                reference
                    .keypoints
                    .iter()
                    .zip(0..)
                    .map(move |(keypoint, at)| (keypoint, (number, at)))
            });
            numbered.flat_map(|(keypoint, entry)| {
                buckets(&keypoint.descriptor).map(|bucket| (bucket, entry))
            })
        };
        let mut starts = vec![0u32; (TABLES << 16) + 1];
        all().for_each(|(bucket, _)| starts[bucket] += 1);
        (1..starts.len()).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        let mut filed = vec![(0, 0); starts[TABLES << 16] as usize];
        for (bucket, entry) in all() {
            starts[bucket] -= 1;
            filed[starts[bucket] as usize] = entry;
        }
        Self { references, filed, starts }
    }

    pub fn is_empty(&self) -> bool {
        self.references.is_empty()
    }

    /// The `most` that are most like the strip, the best first.
    pub(super) fn retrieve(&self, turnings: &[Vec<Keypoint>; 2], most: usize) -> Vec<&Reference> {
        let mut scores = vec![[0.0f32; 2]; self.references.len()];
        let mut votes = Vec::<(u32, f32)>::new();
        for (turning, keypoints) in turnings.iter().enumerate() {
            for Keypoint { descriptor, .. } in keypoints {
                votes.clear();
                for bucket in buckets(descriptor) {
                    let filed =
                        &self.filed[self.starts[bucket] as usize..self.starts[bucket + 1] as usize];
                    for &(reference, at) in filed.iter().filter(|_| filed.len() <= FULLEST_BUCKET) {
                        let distance = descriptor.distance(
                            &self.references[reference as usize].keypoints[at as usize].descriptor,
                        );
                        votes.extend(
                            (distance < FARTHEST)
                                .then(|| (reference, 1.0 - distance as f32 / FARTHEST as f32)),
                        );
                    }
                }
                votes.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
                votes.dedup_by_key(|vote| vote.0);
                // What every ruler has, such as the end of a tick, says little about any one.
                let rarity = 1.0 / votes.iter().map(|vote| vote.1).sum::<f32>().max(1.0).sqrt();
                votes.iter().for_each(|&(reference, vote)| {
                    scores[reference as usize][turning] += vote * rarity
                });
            }
        }
        let scored =
            self.references.iter().zip(scores).map(|(reference, [a, b])| (reference, a.max(b)));
        let mut scored = Vec::from_iter(scored.filter(|(_, score)| *score > 0.0));
        // A reference with many keypoints gets more votes by chance.
        let fair = |(reference, score): &(&Reference, f32)| {
            score / (reference.keypoints.len() as f32 + 200.0).sqrt()
        };
        scored.sort_by(|a, b| fair(b).total_cmp(&fair(a)));
        scored.into_iter().take(most).map(|(reference, _)| reference).collect()
    }
}
