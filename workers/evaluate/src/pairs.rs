//! Finds each label of a reference in a run: by its id, or else by its image and its box or text.

use std::collections::HashMap;

use indexmap::IndexMap;
use pinscribe_imaging::geometry::Rect;
use pinscribe_text::labels::Finding;
use pinscribe_text::records::Place;
use rapidfuzz::distance::levenshtein::normalized_similarity;

use crate::Run;

const LEAST_AFFINITY: f64 = 0.25;

#[derive(Debug, thiserror::Error)]
pub enum Mismatch {
    #[error("{0}: the run has no label \"{1}\"")]
    Label(Place, String),
    #[error("{0}: the label \"{1}\" is there twice")]
    Twice(Place, String),
    #[error("{0}: the run has several images named \"{1}\"; give more of the path")]
    Image(Place, String),
    #[error("none of its images has a label in the run")]
    NoImage,
    #[error("none of its rows is filled in")]
    Blank,
}

#[derive(Default)]
pub struct Pairs {
    /// Each label of the reference, with the run's label for it.
    pub(crate) labels: Vec<(Finding, Option<usize>)>,
    /// The run's other labels on the images that the reference covers.
    pub(crate) spurious: usize,
}

pub fn iou(truth: &Finding, found: &Finding) -> Option<f64> {
    let rect = |[x0, y0, x1, y1]: [f32; 4]| Rect { x0, y0, x1, y1 };
    Some(rect(truth.bounds?).iou(rect(found.bounds?)).into())
}

fn path_parts(image: &str) -> impl Iterator<Item = &str> {
    image.rsplit(['/', '\\'])
}

fn says_something(Finding { label, kind, cluster, bounds, rotate_cw, .. }: &Finding) -> bool {
    [&label.text, &label.script, kind, cluster].iter().any(|cell| !cell.is_empty())
        || bounds.is_some()
        || rotate_cw.is_some()
}

impl Run {
    pub fn pair_with(&self, reference: Vec<(Place, Finding)>) -> Result<Pairs, Mismatch> {
        let ids = self.labels.iter().map(|found| found.label.id.as_str());
        let mut by_id: HashMap<&str, Option<usize>> = ids.zip((0..).map(Some)).collect();
        let (mut pairs, mut by_image) = (Pairs::default(), IndexMap::<_, (_, Vec<_>)>::new());
        for (place, truth) in reference.into_iter().filter(|(_, truth)| says_something(truth)) {
            let id = truth.label.id.as_str();
            if id.is_empty() {
                by_image.entry(truth.image.clone()).or_insert((place, vec![])).1.push(truth);
                continue;
            }
            // The sample's table keeps ids like 0105 as text with an apostrophe.
            let id = if by_id.contains_key(id) { id } else { id.trim_start_matches('\'') };
            let unpaired = by_id.get_mut(id).ok_or_else(|| Mismatch::Label(place, id.into()))?;
            let label = unpaired.take().ok_or_else(|| Mismatch::Twice(place, id.into()))?;
            pairs.labels.push((truth, Some(label)));
        }

        let mut by_name: HashMap<_, Vec<usize>> = HashMap::new();
        for (label, found) in self.labels.iter().enumerate() {
            by_name.entry(path_parts(&found.image).next()).or_default().push(label);
        }
        for (image, (place, truths)) in by_image {
            let image_of = |label: &usize| self.labels[*label].image.as_str();
            let fits =
                |l: &usize| path_parts(image_of(l)).zip(path_parts(&image)).all(|(a, b)| a == b);
            let named = by_name.get(&path_parts(&image).next()).into_iter().flatten().copied();
            let found = Vec::from_iter(named.filter(fits));
            if found.iter().any(|label| image_of(label) != image_of(&found[0])) {
                return Err(Mismatch::Image(place, image));
            }
            self.pair_on_image(truths, &found, &mut pairs);
        }
        match pairs.labels.iter().any(|(_, label)| label.is_some()) || pairs.spurious > 0 {
            true => Ok(pairs),
            false if pairs.labels.is_empty() => Err(Mismatch::Blank),
            false => Err(Mismatch::NoImage),
        }
    }

    /// One to one, the best fit first.
    fn pair_on_image(&self, truths: Vec<Finding>, found: &[usize], pairs: &mut Pairs) {
        let affinity = |truth: &Finding, label: usize| match iou(truth, &self.labels[label]) {
            Some(overlap) => overlap,
            None if truths.len() == 1 && found.len() == 1 => 1.0,
            None => normalized_similarity(truth.label.text.chars(), self.text(label).chars()),
        };
        let all =
            (0..truths.len()).flat_map(|truth| found.iter().map(move |&label| (truth, label)));
        let mut ranked =
            Vec::from_iter(all.map(|(t, label)| (affinity(&truths[t], label), t, label)));
        ranked.retain(|&(affinity, ..)| affinity >= LEAST_AFFINITY);
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut chosen = vec![None; truths.len()];
        for (_, truth, label) in ranked {
            if chosen[truth].is_none() && !chosen.contains(&Some(label)) {
                chosen[truth] = Some(label);
            }
        }
        pairs.spurious += found.len() - chosen.iter().flatten().count();
        pairs.labels.extend(truths.into_iter().zip(chosen));
    }
}
