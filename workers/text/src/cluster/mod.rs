//! Gathers labels that say the same, and never two that truly differ.
//!
//! A [`Clusterer`] counts `readings`. Its global `pass` searches for `seeds` over an `index`,
//! lists each candidate's `slips`, weighs them against the collection's `evidence`, and holds a
//! `vote` in each cluster. The [`Clustering`] says where each label went, and can become a
//! [`Placer`] for labels that come later. `docs/clustering.md` gives the rules.

mod certainty;
mod confusions;
mod evidence;
mod index;
mod names;
mod pass;
mod placer;
mod readings;
mod seeds;
mod series;
mod slips;
mod vote;
mod weight;

use std::fmt;

use rayon::prelude::*;

use crate::groups::{self, Method};
use evidence::{Copies, Evidence};
pub use names::Names;
use names::Share;
use pass::Pass;
pub use placer::Placer;
use readings::Readings;
pub use readings::Transcript;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClusterId(u64);

impl fmt::Display for ClusterId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "C{:016x}", self.0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    pub id: ClusterId,
    pub consensus: String,
    pub size: usize,
    /// Whether its copies agree on every letter and digit, and were sure enough of each.
    pub is_vouched: bool,
    /// Shared by clusters that differ only in a serial number.
    pub series: Option<String>,
    /// Its two most distant readings, as [`Member::reading`] numbers them, and their edit distance.
    pub most_distant: ([usize; 2], usize),
}

/// How a label's own reading stands to its consensus.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agreement {
    /// But for case, accents, spacing and punctuation.
    Same,
    /// It has slips that are beyond doubt.
    Corrected,
    /// It is probably a misread copy, and a person should look.
    Differs,
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// Its place in [`Clustering::groups`].
    pub group: usize,
    /// The labels that say the same as it does.
    pub cluster: &'a Cluster,
    pub agreement: Agreement,
    pub reading: usize,
}

struct Place {
    cluster: usize,
    variant: u64,
    agreement: Agreement,
}

fn variant(identity: &str, stands_alone: bool) -> u64 {
    names::digest(identity.as_bytes()) ^ u64::from(stands_alone)
}

#[derive(Default)]
pub struct Clusterer(Readings);

impl Clusterer {
    pub fn add(&mut self, transcript: Transcript) {
        self.0.add(transcript);
    }

    /// The partition depends neither on the order of adding, nor on the threads, nor on `earlier`.
    pub fn finish(self, earlier: &Names) -> Clustering {
        let Self(mut readings) = self;
        readings.sort();
        let Pass { evidence, copies, members, identities, agreements } = Pass::over(&readings);
        let place = |(reading, (identity, agreement)): (usize, (String, Agreement))| {
            let variant = variant(&identity, readings.source(reading).stands_alone);
            Place { cluster: 0, variant, agreement }
        };
        let mut placed: Vec<Place> =
            identities.into_par_iter().zip(agreements).enumerate().map(place).collect();
        let mut shares = Vec::with_capacity(placed.len());
        for (cluster, members) in members.iter().enumerate() {
            for &reading in &members.readings {
                placed[reading].cluster = cluster;
                let (variant, copies) = (placed[reading].variant, readings.count(reading));
                shares.push(Share { cluster, variant, copies });
            }
        }
        let seeds = Vec::from_iter(members.iter().map(|all| placed[all.readings[0]].variant));
        let (ids, new_names) = names::give(&seeds, &shares, earlier);
        let series = series::link(&copies, &evidence);
        let cluster = |(index, members): (usize, pass::Members)| Cluster {
            id: ClusterId(ids[index]),
            size: copies[index].size as usize,
            is_vouched: members.is_vouched,
            series: series[index].map(|id| format!("R{id:016x}")),
            most_distant: most_distant(&readings, members.readings, &members.consensus),
            consensus: members.consensus,
        };
        let clusters = members.into_par_iter().enumerate().map(cluster).collect();
        Clustering { clusters, new_names, broad: None, readings, placed, copies, evidence }
    }
}

fn most_distant(readings: &Readings, members: Vec<usize>, centre: &str) -> ([usize; 2], usize) {
    crate::most_distant(members, |reading| &readings.source(reading).text, centre)
}

#[derive(Default)]
pub struct Clustering {
    pub clusters: Vec<Cluster>,
    /// What must be added to the [`Names`] for the next pass to keep these ids.
    pub new_names: Vec<(u64, u64)>,
    /// The broad groups, and each cluster's place among them.
    broad: Option<(Vec<Cluster>, Vec<usize>)>,
    readings: Readings,
    placed: Vec<Place>,
    copies: Vec<Copies>,
    evidence: Evidence,
}

impl Clustering {
    /// Where a transcript that was added went.
    pub fn find(&self, transcript: Transcript) -> Option<Member<'_>> {
        let reading = self.readings.index_of(&transcript)?;
        let Place { cluster, agreement, .. } = self.placed[reading];
        let group = self.broad.as_ref().map_or(cluster, |(_, group_of)| group_of[cluster]);
        Some(Member { group, cluster: &self.clusters[cluster], agreement, reading })
    }

    /// The clusters, unless they have been gathered into broader groups.
    pub fn groups(&self) -> &[Cluster] {
        self.broad.as_ref().map_or(&self.clusters, |(groups, _)| groups)
    }

    /// Gathers clusters that are merely alike. A group has the id and text of its largest.
    pub fn broaden(&mut self, method: Method) {
        let texts = self.clusters.iter().map(|cluster| (cluster.consensus.as_str(), cluster.size));
        let groups = groups::gather(&Vec::from_iter(texts), method);
        let (mut group_of, mut members) =
            (vec![0; self.clusters.len()], vec![vec![]; groups.len()]);
        for (group, clusters) in groups.iter().enumerate() {
            clusters.iter().for_each(|&cluster| group_of[cluster] = group);
        }
        for (reading, place) in self.placed.iter().enumerate() {
            members[group_of[place.cluster]].push(reading);
        }
        let describe = |(clusters, members): (Vec<usize>, Vec<usize>)| {
            let largest = self.clusters[clusters[0]].clone();
            Cluster {
                size: clusters.iter().map(|&cluster| self.clusters[cluster].size).sum(),
                is_vouched: largest.is_vouched && clusters.len() == 1,
                series: largest.series.filter(|_| clusters.len() == 1),
                most_distant: most_distant(&self.readings, members, &largest.consensus),
                ..largest
            }
        };
        self.broad = Some((groups.into_par_iter().zip(members).map(describe).collect(), group_of));
    }
}
