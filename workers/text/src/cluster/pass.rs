//! The global pass, which depends on nothing but the readings and their counts.

use std::cmp::Reverse;
use std::collections::HashMap;

use rayon::prelude::*;

use super::evidence::{Copies, Evidence};
use super::readings::{self, Readings};
use super::vote::{self, Consensus};
use super::{Agreement, seeds};

/// The first finds the plain copies. Later ones know the noise, and compare corrected texts.
const ROUNDS: usize = 3;
const MOST_VOTERS: usize = 100;

pub struct Members {
    /// The seed's come first.
    pub readings: Vec<usize>,
    pub consensus: String,
    pub is_vouched: bool,
}

pub struct Pass {
    pub evidence: Evidence,
    /// These two have one entry for each cluster.
    pub copies: Vec<Copies>,
    pub members: Vec<Members>,
    /// These two have one for each reading.
    pub identities: Vec<String>,
    pub agreements: Vec<Agreement>,
}

fn vote(readings: &Readings, members: Vec<usize>, slips: u32) -> (Copies, Members) {
    let mut voters = members.clone();
    voters.sort_by_key(|&reading| Reverse(readings.count(reading)));
    let voters = voters.into_iter().take(MOST_VOTERS).map(|reading| readings.voter(reading));
    let Consensus { text, weights, support, is_vouched } = vote::hold(&Vec::from_iter(voters));
    let size = members.iter().map(|&reading| readings.count(reading)).sum();
    let copies = readings::copies(&text, &weights, &readings.source(members[0]).code, size);
    (
        Copies { support, slips, ..copies },
        Members { readings: members, consensus: text, is_vouched },
    )
}

impl Pass {
    pub fn over(readings: &Readings) -> Self {
        let identify =
            |reading| readings::identity(&readings.copies(reading), &readings.source(reading).text);
        let mut pass = Self {
            evidence: Evidence::default(),
            copies: vec![],
            members: vec![],
            identities: (0..readings.len()).into_par_iter().map(identify).collect(),
            agreements: vec![Agreement::Same; readings.len()],
        };
        let (alone, ordinary) = (0..readings.len()).partition(|&r| readings.source(r).stands_alone);
        pass.add_variants(readings, ordinary);
        pass.copies.iter().for_each(|copies| pass.evidence.count_tokens(copies));
        for _ in 0..ROUNDS {
            if !pass.merge(readings) {
                break;
            }
            pass.evidence.measure_noise(pass.copies.iter());
        }
        let strays = pass.check_members(readings);
        pass.add_unchanged(readings, [alone, strays].concat());
        pass
    }

    /// Makes a cluster for each identity.
    fn add_variants(&mut self, readings: &Readings, mut among: Vec<usize>) {
        among.par_sort_by_key(|&reading| &self.identities[reading]);
        let variants = among.par_chunk_by(|&a, &b| self.identities[a] == self.identities[b]);
        let (copies, members): (Vec<_>, Vec<_>) =
            variants.map(|members| vote(readings, members.into(), 0)).unzip();
        self.copies.extend(copies);
        self.members.extend(members);
    }

    /// One round of the seed search. Returns whether anything merged.
    fn merge(&mut self, readings: &Readings) -> bool {
        let all = Vec::from_iter(0..self.copies.len());
        let order = seeds::commonest_first(&self.copies, all, &self.evidence);
        let joined = seeds::search(&mut self.copies, &order, &self.evidence);
        let mut has_grown = vec![false; self.copies.len()];
        for &(text, seed) in &joined {
            let moved = std::mem::take(&mut self.members[text].readings);
            self.members[seed].readings.extend(moved);
            has_grown[seed] = true;
        }
        let clusters = std::mem::take(&mut self.copies).into_par_iter();
        (self.copies, self.members) = clusters
            .zip(std::mem::take(&mut self.members))
            .zip(has_grown)
            .filter(|((_, members), _)| !members.readings.is_empty())
            .map(|((copies, members), has_grown)| match has_grown {
                true => vote(readings, members.readings, copies.slips),
                false => (copies, members),
            })
            .unzip();
        !joined.is_empty()
    }

    /// Compares each reading with its final consensus, and takes out those that cannot be copies
    /// of it. They came in by a chain of small steps.
    fn check_members(&mut self, readings: &Readings) -> Vec<usize> {
        let check = |(copies, members): (&Copies, &Members)| {
            let identity = readings::identity(copies, &members.consensus);
            let differing = members.readings.iter().filter(|&&r| self.identities[r] != identity);
            Vec::from_iter(
                differing.map(|&r| (r, self.evidence.vouches(copies, &readings.copies(r)))),
            )
        };
        let checked: Vec<_> =
            self.copies.par_iter().zip(&self.members).flat_map_iter(check).collect();
        let mut is_stray = vec![false; readings.len()];
        for (reading, vouched) in checked {
            match vouched {
                Some(true) => self.agreements[reading] = Agreement::Corrected,
                Some(false) => self.agreements[reading] = Agreement::Differs,
                None => is_stray[reading] = true,
            }
        }
        let mut strays = vec![];
        for (copies, members) in self.copies.iter_mut().zip(&mut self.members) {
            for stray in members.readings.extract_if(.., |reading| is_stray[*reading]) {
                copies.size -= readings.count(stray);
                strays.push(stray);
            }
        }
        self.copies.retain(|copies| copies.size > 0);
        self.members.retain(|members| !members.readings.is_empty());
        strays
    }

    /// Lets readings join only a cluster whose consensus they already say, and gives them no vote.
    fn add_unchanged(&mut self, readings: &Readings, mut left: Vec<usize>) {
        let identify = |(cluster, members): (usize, &Members)| {
            (readings::identity(&self.copies[cluster], &members.consensus), cluster)
        };
        let saying: HashMap<String, usize> =
            self.members.iter().enumerate().map(identify).collect();
        left.retain(|&reading| {
            let Some(&cluster) = saying.get(&self.identities[reading]) else { return true };
            self.members[cluster].readings.push(reading);
            self.copies[cluster].size += readings.count(reading);
            false
        });
        self.add_variants(readings, left);
    }
}
