//! Places new labels one at a time, until the next global pass.

use std::collections::HashMap;

use super::evidence::{Copies, Evidence};
use super::index::{Index, Sketch};
use super::{ClusterId, Clustering, Transcript, readings, seeds, variant};

pub struct Placer {
    evidence: Evidence,
    index: Index,
    /// These two have one entry for each cluster.
    copies: Vec<Copies>,
    ids: Vec<ClusterId>,
    by_variant: HashMap<u64, usize>,
}

impl From<Clustering> for Placer {
    fn from(clustering: Clustering) -> Self {
        let Clustering { copies, evidence, clusters, placed, readings, .. } = clustering;
        let mut may_attract = vec![false; copies.len()];
        for (reading, place) in placed.iter().enumerate() {
            may_attract[place.cluster] |= !readings.source(reading).stands_alone;
        }
        let seeds = Vec::from_iter((0..copies.len()).filter(|&cluster| may_attract[cluster]));
        let mut index = Index::default();
        for seed in seeds::commonest_first(&copies, seeds, &evidence) {
            index.insert(seed, &Sketch::new(&copies[seed]), copies[seed].size);
        }
        let by_variant = placed.iter().map(|place| (place.variant, place.cluster)).collect();
        let ids = clusters.iter().map(|cluster| cluster.id).collect();
        Self { evidence, index, copies, ids, by_variant }
    }
}

impl Placer {
    /// The cluster that the label joins or starts.
    pub fn place(&mut self, transcript: Transcript) -> ClusterId {
        let reading = readings::copies(transcript.text, &transcript.weights(), transcript.code, 1);
        let identity = readings::identity(&reading, transcript.text);
        let (own, sketch) = (variant(&identity, transcript.stands_alone), Sketch::new(&reading));
        let found = self.by_variant.get(&own).copied().or_else(|| {
            let (seed, _) =
                seeds::choose(&self.index, &self.copies, &reading, &sketch, &self.evidence)?;
            let says_the_same = || readings::identity(&self.copies[seed], "") == identity;
            (!transcript.stands_alone || says_the_same()).then_some(seed)
        });
        let cluster = found.unwrap_or(self.ids.len());
        if found.is_some() {
            self.copies[cluster].size += 1;
        } else {
            if !transcript.stands_alone {
                self.index.insert(cluster, &sketch, 1);
            }
            self.copies.push(reading);
            self.ids.push(ClusterId(own));
        }
        self.by_variant.insert(own, cluster);
        self.ids[cluster]
    }

    pub fn clusters(&self) -> usize {
        self.ids.len()
    }
}
