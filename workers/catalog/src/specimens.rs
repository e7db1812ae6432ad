//! Gathers images into specimens whose ids outlive changes of grouping.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use pinscribe_proto::{Membership, Placement, Sighting};
use rayon::prelude::*;
use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};

use crate::ids;

#[derive(Clone)]
pub struct Specimen {
    pub id: String,
    /// Ids that its images had before specimens were merged.
    pub former_ids: BTreeSet<String>,
    /// In pin order, fronts before backs.
    pub images: Vec<Sighting>,
    /// The id of the first image that it ever had.
    pub first_image: String,
}

/// A path's last part, on whichever system it was written.
pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

pub fn placement(sighting: &Sighting) -> &Placement {
    static NOWHERE: Placement =
        Placement { key: String::new(), name: String::new(), pin_order: None, side: 0 };
    sighting.placement.as_ref().unwrap_or(&NOWHERE)
}

/// The specimens in the order of their first sightings, and the memberships that are new.
/// An image that failed is part of its specimen if its name says which that is.
/// `inherited` are those of the images that re-shot ones took the place of.
pub fn gather(
    placed: Vec<Sighting>,
    earlier: &[Membership],
    inherited: &[Membership],
) -> (Vec<Specimen>, Vec<Membership>) {
    let mut groups: Vec<Vec<Sighting>> = vec![];
    let mut by_key = HashMap::default();
    for sighting in placed {
        let index = *by_key.entry(placement(&sighting).key.clone()).or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), || Vec::with_capacity(1));
        groups[index].push(sighting);
    }
    let mut history: HashMap<&str, Vec<&Membership>> = HashMap::default();
    inherited
        .iter()
        .chain(earlier)
        .filter(|member| !member.image_id.is_empty())
        .for_each(|member| history.entry(&member.image_id).or_default().push(member));
    let past =
        |image: &Sighting| history.get(image.image_id.as_str()).into_iter().flatten().copied();

    // An id stays with its key, and failing that goes where most of its images went.
    let mut claims: HashMap<(&str, usize), (bool, usize)> = HashMap::default();
    let latest: HashMap<&String, &String> = earlier.iter().map(|m| (&m.key, &m.specimen)).collect();
    for (key, specimen) in &latest {
        if let Some(&index) = by_key.get(*key) {
            claims.entry((specimen, index)).or_default().0 = true;
        }
    }
    for (index, images) in groups.iter().enumerate() {
        for member in images.iter().flat_map(&past) {
            claims.entry((&member.specimen, index)).or_default().1 += 1;
        }
    }
    let mut claims: Vec<_> = claims.into_iter().collect();
    claims.par_sort_unstable_by_key(|&(claim, strength)| (Reverse(strength), claim));
    let mut given: Vec<Option<&str>> = vec![None; groups.len()];
    let mut in_use = HashSet::default();
    for ((id, index), _) in claims {
        if given[index].is_none() && in_use.insert(id) {
            given[index] = Some(id);
        }
    }

    let mut first_images: HashMap<&str, &str> = HashMap::default();
    for member in earlier {
        let first = first_images.entry(&member.specimen).or_default();
        *first = if first.is_empty() { &member.image_id } else { first };
    }
    let known: HashSet<_> = earlier.iter().map(|m| (&m.image_id, &m.key, &m.specimen)).collect();
    let (mut specimens, mut new) = (vec![], vec![]);
    for (mut images, given) in groups.into_iter().zip(given) {
        let key = &placement(&images[0]).key.clone();
        let mut fresh =
            std::iter::successors(Some(ids::specimen(key)), |id| Some(ids::specimen(id)));
        let id = given
            .map(String::from)
            .or_else(|| fresh.find(|id| !first_images.contains_key(id.as_str())));
        let id = id.expect("the successors never end");
        let unrecorded = images.iter().filter(|image| {
            latest.get(key) != Some(&&id) || !known.contains(&(&image.image_id, key, &id))
        });
        new.extend(unrecorded.map(|image| Membership {
            image_id: image.image_id.clone(),
            key: key.clone(),
            specimen: id.clone(),
        }));
        let former = images.iter().flat_map(&past).map(|member| member.specimen.as_str());
        let former_ids =
            former.filter(|former| !in_use.contains(former)).map(String::from).collect();
        let all = first_images
            .get(id.as_str())
            .copied()
            .into_iter()
            .chain(images.iter().map(|image| image.image_id.as_str()));
        let first_image =
            all.into_iter().find(|image| !image.is_empty()).unwrap_or_default().into();
        images.sort_by_key(|image| {
            (placement(image).pin_order.unwrap_or(u32::MAX), placement(image).side)
        });
        specimens.push(Specimen { id, former_ids, images, first_image });
    }
    (specimens, new)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Groups the images `a`, `b`, `c` by the given keys, and returns ids with former ids.
    fn regroup(keys: &str, log: &mut Vec<Membership>) -> Vec<(String, Vec<String>)> {
        let sighting = |(image, key): (char, char)| Sighting {
            image_id: image.into(),
            placement: Some(Placement { key: key.into(), ..Placement::default() }),
            ..Sighting::default()
        };
        let sightings: Vec<_> = "abc".chars().zip(keys.chars()).map(sighting).collect();
        let (specimens, new) = gather(sightings, log, &[]);
        log.extend(new);
        specimens.into_iter().map(|s| (s.id, Vec::from_iter(s.former_ids))).collect()
    }

    #[test]
    fn a_merged_specimen_keeps_the_larger_id_and_remembers_the_other() {
        let log = &mut vec![];
        let before = regroup("122", log);
        assert_eq!(regroup("999", log), [(before[1].0.clone(), vec![before[0].0.clone()])]);
        assert_eq!(regroup("122", log), before);
    }

    #[test]
    fn ids_are_unique_and_hold_still_whatever_came_before() {
        let (rng, log) = (&mut fastrand::Rng::with_seed(5), &mut vec![]);
        for _ in 0..300 {
            let keys: String = (0..3).map(|_| rng.digit(5)).collect();
            let specimens = regroup(&keys, log);
            assert_eq!(
                specimens.iter().map(|(id, _)| id).collect::<HashSet<_>>().len(),
                specimens.len()
            );
            assert_eq!(regroup(&keys, log), specimens);
        }
    }
}
