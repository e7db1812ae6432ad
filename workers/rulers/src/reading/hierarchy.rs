//! Which ticks are longer than the others.

use super::lattice::Lattice;
use super::marks::Trace;
use crate::fit::quantile;

/// Every so many ticks, one is longer; among those, every so many; and so on. Millimetres give
/// 5 and 2, half millimetres 2, 5 and 2, and sixteenths of an inch 2, 2, 2 and 2.
#[derive(Clone, Debug, Default)]
pub struct Hierarchy {
    pub levels: Vec<i32>,
    /// The number of one of the longest ticks.
    pub major: i32,
}

impl Hierarchy {
    pub fn of(lattice: &Lattice, traces: &[Trace]) -> Self {
        let lengths =
            lattice.ticks.iter().zip(traces).map(|(tick, trace)| (tick.number, trace.len() as f32));
        let mut lengths = Vec::from_iter(lengths);
        let (mut hierarchy, mut stride) =
            (Self { levels: vec![], major: lattice.ticks[0].number }, 1);
        while let Some((every, major)) = next_level(&lengths, stride) {
            stride *= every;
            lengths.retain(|(number, _)| (number - major) % stride == 0);
            hierarchy.levels.push(every);
            hierarchy.major = major;
        }
        hierarchy
    }

    pub fn is_decimal(&self) -> bool {
        matches!(self.levels[..], [5 | 10, ..] | [2, 5 | 10, ..])
    }

    pub fn is_binary(&self) -> bool {
        matches!(self.levels[..], [2, 2, ..] | [4 | 8, ..]) && !self.levels.contains(&5)
    }
}

/// How many of these ticks, which are `stride` apart, go to a longer one, and one such.
fn next_level(lengths: &[(i32, f32)], stride: i32) -> Option<(i32, i32)> {
    let usual = quantile(lengths.iter().map(|tick| tick.1), 0.25);
    let is_long = |tick: &&(i32, f32)| tick.1 > 1.1 * usual + 0.9;
    let long = lengths.iter().filter(is_long).count();
    let fits = |&(every, major): &(i32, i32)| {
        let in_step = lengths.iter().filter(|(number, _)| (number - major) % (every * stride) == 0);
        let (all, hits) = (in_step.clone().count(), in_step.filter(is_long).count());
        hits >= 2
            && 4 * hits >= 3 * all
            && 7 * (long - hits) <= lengths.len() - all
            && long < 2 * hits
    };
    let first = lengths.first()?.0;
    let phases = |every: i32| (0..every).map(move |phase| (every, first + phase * stride));
    [2, 5, 4, 10, 8].into_iter().flat_map(phases).find(fits)
}
