//! Measures a run's clusters, and those that the paper's thresholds would give.

use std::collections::HashMap;
use std::hash::Hash;

use indexmap::IndexMap;
use pinscribe_text::essence;
use pinscribe_text::groups::Method;
use serde::Serialize;

use crate::space::{Cohesion, Space};
use crate::{Pairs, Run, ratio};

/// Measures that compare every text with every other use random clusters with this many texts.
const MOST_POINTS: usize = 1500;
const MOST_POINTS_A_CLUSTER: usize = 50;

#[derive(Serialize)]
pub struct Clusters {
    /// Those with text.
    labels: usize,
    /// The share of labels that have a copy.
    repeated: Option<f64>,
    /// The share of labels that need no typing once one of each cluster is typed.
    redundancy: Option<f64>,
    /// How many distinct texts the cohesion and the map rest on.
    texts_compared: usize,
    pub as_run: Partition,
    pub thresholds: Vec<Partition>,
    #[serde(skip)]
    pub sizes: Vec<usize>,
    #[serde(skip)]
    pub map: Vec<Dot>,
}

#[derive(Serialize)]
pub struct Partition {
    pub threshold: Option<f64>,
    pub clusters: usize,
    #[serde(flatten)]
    pub cohesion: Cohesion,
    pub pairs: Option<Merges>,
}

/// Counts of pairs of the reference's labels.
#[derive(Serialize)]
pub struct Merges {
    true_merges: u64,
    false_merges: u64,
    false_splits: u64,
    pub precision: Option<f64>,
    pub recall: Option<f64>,
}

pub struct Dot {
    pub at: [f32; 2],
    pub cluster: usize,
    pub labels: usize,
    pub text: String,
}

fn pairs_sharing<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> u64 {
    let mut counts = HashMap::new();
    keys.for_each(|key| *counts.entry(key).or_insert(0u64) += 1);
    counts.into_values().map(|count| count * (count - 1) / 2).sum()
}

impl Merges {
    /// From each label's true group and its cluster.
    fn of(members: &[(&str, usize)]) -> Self {
        let both = pairs_sharing(members.iter());
        let same = pairs_sharing(members.iter().map(|(group, _)| group));
        let merged = pairs_sharing(members.iter().map(|(_, cluster)| cluster));
        Self {
            true_merges: both,
            false_merges: merged - both,
            false_splits: same - both,
            precision: ratio(both as f64, merged as f64),
            recall: ratio(both as f64, same as f64),
        }
    }
}

/// A label for each distinct text of some random clusters, and how many labels it stands for.
fn points(run: &Run, mut clusters: Vec<Vec<usize>>) -> Vec<(usize, usize)> {
    fastrand::Rng::with_seed(1).shuffle(&mut clusters);
    let distinct = |members: Vec<usize>| {
        let mut texts = IndexMap::new();
        members.into_iter().for_each(|l| texts.entry(run.text(l)).or_insert((l, 0)).1 += 1);
        texts.into_values().take(MOST_POINTS_A_CLUSTER)
    };
    clusters.into_iter().flat_map(distinct).take(MOST_POINTS).collect()
}

/// Each label that the reference groups: by its `cluster`, or else by what its text says.
fn true_groups(pairs: &Pairs) -> Vec<(String, usize)> {
    let by_name = pairs.labels.iter().any(|(truth, _)| !truth.cluster.is_empty());
    let group = |(truth, label): &(pinscribe_text::labels::Finding, Option<usize>)| {
        let group = if by_name { truth.cluster.clone() } else { essence(&truth.label.text) };
        Some(group).filter(|group| !group.is_empty()).zip(*label)
    };
    pairs.labels.iter().filter_map(group).collect()
}

impl Clusters {
    pub fn new(run: &mut Run, pairs: Option<&Pairs>) -> Self {
        let clusters = run.clusters();
        let sizes = Vec::from_iter(clusters.iter().map(Vec::len));
        let mut as_run = vec![None; run.labels.len()];
        for (cluster, members) in clusters.iter().enumerate() {
            members.iter().for_each(|&label| as_run[label] = Some(cluster));
        }
        let (points, truth) = (points(run, clusters), pairs.map(true_groups).unwrap_or_default());
        let space =
            Space::new(&Vec::from_iter(points.iter().map(|&(l, count)| (run.text(l), count))));
        let measure = |threshold, clusters: usize, group_of: &dyn Fn(usize) -> Option<usize>| {
            // A label without text is in a group of its own.
            let group_of = |label| group_of(label).unwrap_or(clusters + label);
            let members =
                Vec::from_iter(truth.iter().map(|(group, l)| (group.as_str(), group_of(*l))));
            let cohesion = space.cohesion(points.iter().map(|&(label, _)| group_of(label)));
            let pairs = (!members.is_empty()).then(|| Merges::of(&members));
            Partition { threshold, clusters, cohesion, pairs }
        };
        let at_threshold = |tenths: u8| {
            let threshold = f64::from(tenths) / 10.0;
            run.clustering.broaden(Method { threshold: threshold as f32, refinement: None });
            let group_of = |label: usize| {
                Some(run.clustering.find(run.labels[label].label.transcript()?)?.group)
            };
            measure(Some(threshold), run.clustering.groups().len(), &group_of)
        };
        let thresholds = (3..=9).map(at_threshold).collect();
        let dot = |(at, &(label, labels)): ([f32; 2], &(usize, usize))| Dot {
            at,
            cluster: as_run[label].unwrap_or(0),
            labels,
            text: run.text(label).into(),
        };
        let labels: usize = sizes.iter().sum();
        Self {
            labels,
            repeated: ratio(
                sizes.iter().filter(|&&size| size > 1).sum::<usize>() as f64,
                labels as f64,
            ),
            redundancy: ratio((labels - sizes.len()) as f64, labels as f64),
            texts_compared: points.len(),
            as_run: measure(None, sizes.len(), &|label| as_run[label]),
            thresholds,
            map: space.map().into_iter().zip(&points).map(dot).collect(),
            sizes,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merges_are_counted_in_pairs() {
        let merges = Merges::of(&[("a", 1), ("a", 1), ("a", 2), ("b", 1)]);
        assert_eq!([merges.true_merges, merges.false_merges, merges.false_splits], [1, 2, 2]);
    }
}
