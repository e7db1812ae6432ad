//! Picks the labels that people transcribe.

use std::collections::HashSet;

use pinscribe_text::labels::Finding;
use pinscribe_text::most_distant;

use crate::Run;

impl Run {
    /// From random clusters until there are `size` labels: the only one, or the two most distant.
    pub fn sample(&self, size: usize, seed: u64) -> Vec<&Finding> {
        let (mut clusters, mut sample) = (self.clusters(), vec![]);
        // Labels without text belong to no cluster, and may be misses.
        let unread = (0..self.labels.len()).filter(|&label| self.labels[label].cluster.is_empty());
        clusters.extend(unread.map(|label| vec![label]));
        fastrand::Rng::with_seed(seed).shuffle(&mut clusters);
        for members in clusters {
            if sample.len() >= size {
                break;
            }
            let mut seen = HashSet::new();
            let distinct = members.iter().copied().filter(|&label| seen.insert(self.text(label)));
            let centre = &self.labels[members[0]].label.consensus;
            match most_distant(distinct.collect(), |label| self.text(label), centre) {
                (_, 0) => sample.extend(members.iter().take(2)),
                (ends, _) => sample.extend(ends),
            }
        }
        sample.sort_unstable();
        sample.into_iter().map(|label: usize| &self.labels[label]).collect()
    }
}
