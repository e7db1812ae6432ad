//! Gives clusters ids that stay put as the collection grows.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use sha2::{Digest, Sha256};

/// From each variant, a hash of a text's identity, to the id of the cluster that it was last in.
pub type Names = HashMap<u64, u64>;

/// The same in every release, since it is stored.
pub fn digest(bytes: &[u8]) -> u64 {
    Sha256::digest(bytes)[..8].iter().fold(0, |digest, &byte| digest << 8 | u64::from(byte))
}

/// Copies of one variant in one cluster.
pub struct Share {
    pub cluster: usize,
    pub variant: u64,
    pub copies: u32,
}

/// Each earlier id goes to the cluster with most of its labels. A new cluster is named after the
/// variant that it has in `seeds`. Also returns what `earlier` now lacks or has wrong.
pub fn give(seeds: &[u64], shares: &[Share], earlier: &Names) -> (Vec<u64>, Vec<(u64, u64)>) {
    let mut overlaps: HashMap<(u64, usize), u32> = HashMap::new();
    for share in shares {
        if let Some(&id) = earlier.get(&share.variant) {
            *overlaps.entry((id, share.cluster)).or_default() += share.copies;
        }
    }
    let mut overlaps = Vec::from_iter(overlaps);
    overlaps.sort_unstable_by_key(|&(claim, labels)| (Reverse(labels), claim));
    let (mut inherited, mut taken) = (vec![None; seeds.len()], HashSet::new());
    for ((id, cluster), _) in overlaps {
        if inherited[cluster].is_none() && taken.insert(id) {
            inherited[cluster] = Some(id);
        }
    }
    taken.extend(earlier.values());
    let name = |(inherited, &seed): (Option<u64>, &u64)| {
        let mut fresh = std::iter::successors(Some(seed), |id| Some(digest(&id.to_be_bytes())));
        inherited.or_else(|| fresh.find(|&id| taken.insert(id))).expect("the successors never end")
    };
    let ids: Vec<u64> = inherited.into_iter().zip(seeds).map(name).collect();

    let now = shares.iter().map(|share| (share.variant, ids[share.cluster]));
    let mut changes = Vec::from_iter(now.filter(|(variant, id)| earlier.get(variant) != Some(id)));
    changes.sort_unstable();
    changes.dedup();
    (ids, changes)
}
