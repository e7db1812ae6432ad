//! The seed search: from the commonest down, each text joins an earlier seed or becomes one.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::evidence::{Copies, Evidence, Verdict};
use super::index::{Index, Sketch};

/// A text that fits two seeds joins neither, unless one is this many times likelier.
const CLEAR_LEAD: f32 = 10.0;
/// Sketches are made this many at a time, to bound their memory.
const CHUNK: usize = 8192;

/// The seed that `reading` is a copy of, among those in the index.
pub fn choose(
    index: &Index,
    all: &[Copies],
    reading: &Copies,
    sketch: &Sketch,
    evidence: &Evidence,
) -> Option<(usize, Verdict)> {
    let judge = |seed: usize| Some((seed, evidence.judge(&all[seed], reading)?));
    let mut fitting: Vec<(usize, Verdict)> = index.candidates(sketch).filter_map(judge).collect();
    fitting.sort_by(|a, b| a.1.likelihood.total_cmp(&b.1.likelihood));
    let (best, rival) = (fitting.pop()?, fitting.pop());
    let leads =
        |(_, rival): (usize, Verdict)| best.1.likelihood - rival.likelihood >= CLEAR_LEAD.ln();
    (best.1.slips == 0 || rival.is_none_or(leads)).then_some(best)
}

/// Goes through `order`, and adds each text's size and slips to its seed's. Returns the texts
/// that joined a seed, each with that seed.
pub fn search(all: &mut [Copies], order: &[usize], evidence: &Evidence) -> Vec<(usize, usize)> {
    // A text whose code no other has can neither join nor be joined.
    let mut with_code: FxHashMap<u64, usize> = FxHashMap::default();
    order.iter().for_each(|&text| *with_code.entry(all[text].code).or_default() += 1);
    let order =
        Vec::from_iter(order.iter().copied().filter(|&text| with_code[&all[text].code] > 1));
    let (mut index, mut joined) = (Index::default(), vec![]);
    for chunk in order.chunks(CHUNK) {
        let sketches: Vec<Sketch> = chunk.par_iter().map(|&text| Sketch::new(&all[text])).collect();
        for (&text, sketch) in chunk.iter().zip(&sketches) {
            let Copies { size, slips, support, .. } = all[text];
            match choose(&index, all, &all[text], sketch, evidence) {
                Some((seed, verdict)) => {
                    all[seed].size += size;
                    all[seed].slips += slips + verdict.slips * support;
                    joined.push((text, seed));
                }
                None => index.insert(text, sketch, size),
            }
        }
    }
    joined
}

/// The commonest first, and among equals the most familiar. Ties keep their order.
pub fn commonest_first(all: &[Copies], among: Vec<usize>, evidence: &Evidence) -> Vec<usize> {
    let rank = |text: usize| {
        let Copies { key, size, .. } = &all[text];
        (std::cmp::Reverse((*size, evidence.familiarity(key))), text)
    };
    let mut ranked: Vec<_> = among.into_par_iter().map(rank).collect();
    ranked.par_sort_unstable();
    ranked.into_iter().map(|(_, text)| text).collect()
}
