//! Splits a group into as many parts as the elbow of its error curve says.

use super::{Counted, Refinement, joining, medoids};
use crate::distances_from;

const SMALLEST_TO_SPLIT: usize = 8;
const MOST_PARTS: usize = 20;
/// The parts are found among a group's commonest texts, and the rest go to the nearest.
const MOST_COMPARED: usize = 200;
/// An elbow lies at least this share of the first error below the line between the curve's ends.
const LEAST_BEND: f32 = 0.15;

/// Texts with their counts and the edit distances between them.
pub struct Points {
    pub distances: Vec<Vec<f32>>,
    pub counts: Vec<f32>,
}

impl Points {
    /// The member with the least sum of squared errors to the others, and that sum.
    pub fn medoid(&self, part: &[usize]) -> (usize, f32) {
        let error = |from: usize| part.iter().map(|&to| self.error(from, to)).sum::<f32>();
        let errors = part.iter().map(|&member| (member, error(member)));
        errors.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    }

    pub fn error(&self, medoid: usize, point: usize) -> f32 {
        self.counts[point] * self.distances[medoid][point].powi(2)
    }
}

/// Where the curve is farthest below its chord. A curve that is not convex has no elbow.
fn elbow(errors: &[f32]) -> usize {
    let (first, last) = (errors[0], errors[errors.len() - 1]);
    let chord = |index: usize| first + (last - first) * index as f32 / (errors.len() - 1) as f32;
    let bends =
        Vec::from_iter(errors.iter().enumerate().map(|(index, error)| chord(index) - error));
    let deepest = (0..bends.len()).max_by(|&a, &b| bends[a].total_cmp(&bends[b])).unwrap_or(0);
    let is_convex = bends.iter().all(|&bend| bend >= -1e-3 * first);
    if is_convex && bends[deepest] > LEAST_BEND * first { deepest } else { 0 }
}

pub fn split(texts: &[Counted], group: Vec<usize>, refinement: Refinement) -> Vec<Vec<usize>> {
    let labels: usize = group.iter().map(|&text| texts[text].1).sum();
    if labels < SMALLEST_TO_SPLIT || group.len() < 2 {
        return vec![group];
    }
    let (compared, rest) = group.split_at(group.len().min(MOST_COMPARED));
    let distances_to = |from: usize, others: &[usize]| -> Vec<f32> {
        let from = distances_from(texts[from].0);
        others.iter().map(|&other| from(texts[other].0) as f32).collect()
    };
    let points = Points {
        distances: compared.iter().map(|&text| distances_to(text, compared)).collect(),
        counts: compared.iter().map(|&text| texts[text].1 as f32).collect(),
    };
    let most = MOST_PARTS.min(labels / 2);
    let partitions = match refinement {
        Refinement::KMedoids => medoids::partitions(&points, most.min(compared.len())),
        Refinement::NeighbourJoining => joining::partitions(&points, most.min(compared.len())),
    };
    let error = |parts: &Vec<Vec<usize>>| parts.iter().map(|part| points.medoid(part).1).sum();
    let mut errors: Vec<f32> = partitions.iter().map(error).collect();
    errors.resize(most, errors[errors.len() - 1]);

    let chosen = &partitions[elbow(&errors).min(partitions.len() - 1)];
    let medoids = Vec::from_iter(chosen.iter().map(|part| compared[points.medoid(part).0]));
    let in_group = |part: &Vec<usize>| part.iter().map(|&point| compared[point]).collect();
    let mut parts: Vec<Vec<usize>> = chosen.iter().map(in_group).collect();
    for &text in rest {
        let distances = distances_to(text, &medoids);
        let nearest = (0..parts.len()).min_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        parts[nearest.unwrap_or(0)].push(text);
    }
    parts
}
