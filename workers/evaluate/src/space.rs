//! Texts as points, apart by their edit distance as a share of the longer one. Medoids stand in
//! for the centroids that texts do not have.

use indexmap::IndexMap;
use pinscribe_text::distances_from;
use rayon::prelude::*;
use serde::Serialize;

use crate::ratio;

const PERPLEXITY: f32 = 30.0;
const EPOCHS: usize = 500;

pub struct Space {
    distances: Vec<Vec<f32>>,
    /// How many labels each point stands for.
    counts: Vec<f64>,
}

#[derive(Debug, Default, Serialize)]
pub struct Cohesion {
    pub silhouette: Option<f64>,
    pub davies_bouldin: Option<f64>,
    pub calinski_harabasz: Option<f64>,
    /// The mean squared distance to the medoid, whose curve has the elbow.
    pub error: Option<f64>,
}

struct Part {
    points: Vec<usize>,
    size: f64,
    medoid: usize,
}

impl Space {
    pub fn new(texts: &[(&str, usize)]) -> Self {
        let lengths = Vec::from_iter(texts.iter().map(|(text, _)| text.chars().count().max(1)));
        let row = |one: usize| {
            let from = distances_from(texts[one].0);
            let apart = |to: usize| from(texts[to].0) as f32 / lengths[one].max(lengths[to]) as f32;
            (0..=one).map(apart).collect()
        };
        let distances = (0..texts.len()).into_par_iter().map(row).collect();
        Self { distances, counts: texts.iter().map(|&(_, count)| count as f64).collect() }
    }

    fn distance(&self, a: usize, b: usize) -> f64 {
        self.distances[a.max(b)][a.min(b)].into()
    }

    /// The sum of the labels' distances from a point, each raised to `power`.
    fn total(&self, from: usize, points: &[usize], power: i32) -> f64 {
        points.iter().map(|&to| self.counts[to] * self.distance(from, to).powi(power)).sum()
    }

    fn part(&self, points: Vec<usize>) -> Part {
        let errors = points.iter().map(|&point| (self.total(point, &points, 2), point));
        let (_, medoid) = errors.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        Part { size: points.iter().map(|&point| self.counts[point]).sum(), medoid, points }
    }

    /// `groups` has each point's group.
    pub fn cohesion(&self, groups: impl Iterator<Item = usize>) -> Cohesion {
        let mut parts: IndexMap<usize, Vec<usize>> = IndexMap::new();
        groups.enumerate().for_each(|(point, group)| parts.entry(group).or_default().push(point));
        let parts = Vec::from_iter(parts.into_values().map(|points| self.part(points)));
        let (whole, count) = (self.part(Vec::from_iter(0..self.counts.len())), parts.len() as f64);
        let within: f64 = parts.iter().map(|part| self.total(part.medoid, &part.points, 2)).sum();
        let error = ratio(within, whole.size);
        if parts.len() < 2 {
            return Cohesion { error, ..Cohesion::default() };
        }

        let others = |own: &Part| {
            let medoid = own.medoid;
            parts.iter().filter(move |other| other.medoid != medoid)
        };
        let width = |own: &Part, point: usize| {
            let inside = self.total(point, &own.points, 1) / (own.size - 1.0);
            let outside = others(own).map(|other| self.total(point, &other.points, 1) / other.size);
            let outside = outside.fold(f64::MAX, f64::min);
            self.counts[point] * (outside - inside) / outside.max(inside).max(f64::MIN_POSITIVE)
        };
        // A label without copies has a silhouette of zero.
        let with_copies = parts.iter().filter(|part| part.size > 1.0);
        let widths = with_copies.flat_map(|part| part.points.iter().map(|&p| width(part, p)));

        let scatter = |part: &Part| self.total(part.medoid, &part.points, 1) / part.size;
        let overlap = |own: &Part| {
            let apart = others(own).map(|other| (other, self.distance(own.medoid, other.medoid)));
            let apart = apart.filter(|&(_, distance)| distance > 0.0);
            apart
                .map(|(other, distance)| (scatter(own) + scatter(other)) / distance)
                .fold(0.0, f64::max)
        };
        let between = |part: &Part| part.size * self.distance(part.medoid, whole.medoid).powi(2);
        let between: f64 = parts.iter().map(between).sum();
        Cohesion {
            silhouette: ratio(widths.sum(), whole.size),
            davies_bouldin: ratio(parts.iter().map(overlap).sum(), count),
            calinski_harabasz: ratio(between * (whole.size - count), within * (count - 1.0)),
            error,
        }
    }

    /// A t-SNE map, the same each time. Empty where there are too few points for one.
    pub fn map(&self) -> Vec<[f32; 2]> {
        let points = Vec::from_iter(0..self.counts.len());
        let perplexity = PERPLEXITY.min((points.len().saturating_sub(2) / 3) as f32);
        if perplexity < 2.0 {
            return vec![];
        }
        let mut rng = fastrand::Rng::with_seed(1);
        let start = Vec::from_iter((0..2 * points.len()).map(|_| (rng.f32() - 0.5) * 1e-3));
        let embedding = bhtsne::tSNE::<f32, usize, 2>::new(&points)
            .perplexity(perplexity)
            .epochs(EPOCHS)
            .initial_embedding(start)
            .barnes_hut(0.5, |&a, &b| self.distance(a, b) as f32)
            .embedding();
        embedding.as_chunks().0.to_vec()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_indices_are_those_worked_out_by_hand() {
        let space = Space::new(&[("aaaa", 2), ("aaab", 1), ("cccc", 2)]);
        let cohesion = space.cohesion([0, 0, 1].into_iter());
        assert_eq!(cohesion.silhouette, Some((2.0 * 0.875 + 0.75 + 2.0) / 5.0));
        assert_eq!(cohesion.davies_bouldin, Some(0.0833));
        assert_eq!(cohesion.calinski_harabasz, Some(2.0 / (0.0625 / 3.0)));
        assert_eq!(cohesion.error, Some(0.0125));
        assert_eq!(space.cohesion([0; 3].into_iter()).silhouette, None);
    }
}
