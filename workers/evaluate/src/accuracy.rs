//! How a run's boxes, classes and texts compare with a reference.

use std::collections::BTreeMap;

use pinscribe_text::essence;
use pinscribe_text::labels::Finding;
use rapidfuzz::distance::levenshtein::distance;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use crate::pairs::iou;
use crate::{Pairs, Run, ratio};

const FOUND_AT_IOU: f64 = 0.8;
const WORST_SHOWN: usize = 20;

#[derive(Serialize)]
pub struct Accuracy {
    labels: usize,
    missed: usize,
    spurious: usize,
    /// The share of the reference's boxes with an IoU of 0.8 or more.
    boxes_found: Option<f64>,
    pub iou: Option<Distribution>,
    /// For each of kind, script and rotation: counts by the reference's class and then the run's.
    confusion: BTreeMap<&'static str, BTreeMap<String, BTreeMap<String, usize>>>,
    pub cer: Option<Distribution>,
    pub wer: Option<Distribution>,
    pub cer_consensus: Option<Distribution>,
    /// The share of transcribed labels that need no review, and the share of those that are wrong.
    vouched: Option<f64>,
    vouched_but_wrong: Option<f64>,
    #[serde(skip)]
    pub worst: Vec<[String; 3]>,
}

#[derive(Serialize)]
pub struct Distribution {
    count: usize,
    /// Of all labels together, so that long ones weigh more.
    overall: Option<f64>,
    mean: Option<f64>,
    quartiles: [Option<f64>; 3],
    #[serde(skip)]
    pub values: Vec<f64>,
}

impl Distribution {
    /// From each label's part and whole.
    fn of(shares: impl Iterator<Item = (f64, f64)>) -> Option<Self> {
        let (parts, wholes): (Vec<f64>, Vec<f64>) = shares.unzip();
        let mut values =
            Vec::from_iter(parts.iter().zip(&wholes).map(|(part, whole)| part / whole));
        values.sort_by(f64::total_cmp);
        let last = values.len().checked_sub(1)?;
        let quartile = |n: usize| ratio(values[last * n / 4] + values[(last * n).div_ceil(4)], 2.0);
        Some(Self {
            count: values.len(),
            overall: ratio(parts.iter().sum(), wholes.iter().sum()),
            mean: ratio(values.iter().sum(), values.len() as f64),
            quartiles: [1, 2, 3].map(quartile),
            values,
        })
    }
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(|word| word.nfc().collect()).collect()
}

/// Any spacing counts as one space, and a substitution as one error.
fn character_errors(truth: &str, read: &str) -> (f64, f64) {
    let [truth, read] = [truth, read].map(|text| words(text).join(" "));
    (distance(truth.chars(), read.chars()) as f64, truth.chars().count() as f64)
}

fn word_errors(truth: &str, read: &str) -> (f64, f64) {
    let mut vocabulary = indexmap::IndexSet::new();
    let [truth, read] = [truth, read].map(|text| {
        Vec::from_iter(words(text).into_iter().map(|w| vocabulary.insert_full(w).0 as u32))
    });
    (distance(truth.iter().copied(), read.iter().copied()) as f64, truth.len() as f64)
}

fn classes(label: &Finding) -> [(&'static str, String); 3] {
    let quarter = |turn: f32| format!("{}°", ((turn / 90.0).round() as i32).rem_euclid(4) * 90);
    [
        ("kind", label.kind.clone()),
        ("script", label.label.script.clone()),
        ("rotation", label.rotate_cw.map(quarter).unwrap_or_default()),
    ]
}

fn best_text(found: &Finding) -> &str {
    if found.label.consensus.is_empty() { &found.label.text } else { &found.label.consensus }
}

impl Accuracy {
    pub fn new(run: &Run, pairs: &Pairs) -> Self {
        let nothing = Finding::default();
        let found = |label: &Option<usize>| label.map_or(&nothing, |label| &run.labels[label]);
        let all = Vec::from_iter(pairs.labels.iter().map(|(truth, label)| (truth, found(label))));

        let mut confusion: BTreeMap<_, BTreeMap<_, BTreeMap<_, usize>>> = BTreeMap::new();
        for ((what, truth), (_, found)) in
            all.iter().flat_map(|(t, f)| classes(t).into_iter().zip(classes(f)))
        {
            if !truth.is_empty() {
                let found = if found.is_empty() { "none".into() } else { found };
                *confusion
                    .entry(what)
                    .or_default()
                    .entry(truth)
                    .or_default()
                    .entry(found)
                    .or_default() += 1;
            }
        }

        let boxed = all.iter().filter(|(truth, _)| truth.bounds.is_some());
        let overlaps = Vec::from_iter(boxed.map(|(truth, found)| iou(truth, found).unwrap_or(0.0)));
        let well_boxed = overlaps.iter().filter(|&&overlap| overlap >= FOUND_AT_IOU).count();

        let texts = all.iter().map(|(truth, found)| (truth.label.text.trim(), *found));
        let mut texts = Vec::from_iter(texts.filter(|(truth, _)| !truth.is_empty()));
        texts.sort_by_cached_key(|(truth, found)| {
            -(character_errors(truth, &found.label.text).0 as i64)
        });
        let vouched = Vec::from_iter(texts.iter().filter(|(_, found)| found.is_vouched));
        let wrong =
            vouched.iter().filter(|(truth, found)| essence(truth) != essence(best_text(found)));
        let misread =
            texts.iter().filter(|(truth, found)| words(truth) != words(&found.label.text));
        let shown = |(truth, found): &(&str, &Finding)| {
            [&found.label.id, *truth, &found.label.text].map(String::from)
        };
        Self {
            labels: all.len(),
            missed: pairs.labels.iter().filter(|(_, label)| label.is_none()).count(),
            spurious: pairs.spurious,
            boxes_found: ratio(well_boxed as f64, overlaps.len() as f64),
            iou: Distribution::of(overlaps.iter().map(|&overlap| (overlap, 1.0))),
            confusion,
            cer: Distribution::of(texts.iter().map(|(t, f)| character_errors(t, &f.label.text))),
            wer: Distribution::of(texts.iter().map(|(t, f)| word_errors(t, &f.label.text))),
            cer_consensus: Distribution::of(
                texts.iter().map(|(t, f)| character_errors(t, best_text(f))),
            ),
            vouched: ratio(vouched.len() as f64, texts.len() as f64),
            vouched_but_wrong: ratio(wrong.count() as f64, vouched.len() as f64),
            worst: misread.take(WORST_SHOWN).map(shown).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_substitution_counts_once_and_a_line_break_not_at_all() {
        assert_eq!(character_errors("Tefe\u{301}\n1912", "Tefe  1912"), (1.0, 9.0));
        assert_eq!(word_errors("leg. H. Bates", "leg.\nBatos"), (2.0, 3.0));
    }

    #[test]
    fn the_overall_rate_weighs_by_length_and_the_mean_does_not() {
        let rates = Distribution::of([(1.0, 2.0), (0.0, 8.0)].into_iter()).unwrap();
        assert_eq!([rates.overall, rates.mean, rates.quartiles[1]], [0.1, 0.25, 0.25].map(Some));
    }
}
