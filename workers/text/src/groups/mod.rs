//! Sorts texts into groups of similar ones, by the method of Belot et al. (2025): a seed search
//! with a threshold, and then a refinement that stops at the elbow of the error curve.

mod joining;
mod medoids;
mod refine;

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::search::{Index, words};

/// A seed stops looking after this many texts were too unlike it, which keeps the time linear.
const MOST_MISSES: usize = 1000;

#[derive(Clone, Copy, Debug)]
pub struct Method {
    /// The least similarity to a group's seed, from 0 to 1.
    pub threshold: f32,
    pub refinement: Option<Refinement>,
}

#[derive(Clone, Copy, Debug)]
pub enum Refinement {
    KMedoids,
    NeighbourJoining,
}

/// A text and how many labels have it.
type Counted<'a> = (&'a str, usize);

/// Each group's texts, the commonest first. Seeds are taken in that order too, not at random.
pub fn gather(texts: &[Counted], method: Method) -> Vec<Vec<usize>> {
    let mut order = Vec::from_iter(0..texts.len());
    order.sort_by_key(|&text| (Reverse(texts[text].1), texts[text].0));
    let sorted = Vec::from_iter(order.iter().map(|&text| texts[text]));
    let refine = |group: Vec<usize>| match method.refinement {
        Some(refinement) => refine::split(&sorted, group, refinement),
        None => vec![group],
    };
    let groups = around_seeds(&sorted, method.threshold).into_par_iter().flat_map_iter(refine);
    groups.map(|group| group.into_iter().map(|text| order[text]).collect()).collect()
}

fn around_seeds(texts: &[Counted], threshold: f32) -> Vec<Vec<usize>> {
    let mut index = Index::new(texts, |(text, _)| words(text));
    let mut unsorted = std::mem::take(&mut index.postings);
    let (mut is_sorted, mut last_seed) = (vec![false; texts.len()], vec![0; texts.len()]);
    let mut groups = vec![];
    for seed in 0..texts.len() {
        if std::mem::replace(&mut is_sorted[seed], true) {
            continue;
        }
        let (query, mut group, mut misses) = (index.query(words(texts[seed].0)), vec![seed], 0);
        for word in query.rarest(threshold) {
            let (having, mut place) = (&mut unsorted[word], 0);
            while place < having.len() && misses < MOST_MISSES {
                let text = having[place] as usize;
                let is_new = std::mem::replace(&mut last_seed[text], seed + 1) != seed + 1;
                if is_new && !is_sorted[text] {
                    is_sorted[text] = index.similarity(&query, text) >= threshold;
                    group.extend(is_sorted[text].then_some(text));
                    misses += usize::from(!is_sorted[text]);
                }
                if is_sorted[text] { _ = having.swap_remove(place) } else { place += 1 }
            }
        }
        group.sort_unstable();
        groups.push(group);
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(texts: &[String], threshold: f32, refinement: Option<Refinement>) -> Vec<usize> {
        let counted = Vec::from_iter(texts.iter().map(|text| (text.as_str(), 1)));
        let groups = gather(&counted, Method { threshold, refinement });
        let mut sizes = Vec::from_iter(groups.iter().map(Vec::len));
        sizes.sort_unstable();
        sizes
    }

    fn numbered(form: &str, count: usize) -> Vec<String> {
        (1..=count).map(|day| form.replace('#', &day.to_string())).collect()
    }

    #[test]
    fn a_low_threshold_gives_broad_kinds_and_a_high_one_tells_days_apart() {
        let texts =
            [numbered("Sarawak, Mt. Dulit #.V.1912", 6), numbered("Coll. Staudinger box #", 4)];
        assert_eq!(sizes(&texts.concat(), 0.3, None), [4, 6]);
        assert_eq!(sizes(&texts.concat(), 0.9, None), [1; 10]);
    }

    #[test]
    fn both_refinements_stop_at_the_elbow_and_leave_an_even_group_whole() {
        let places = [("Kinabalu", 5), ("Mt. Murud", 6), ("Pontianak", 7)];
        let at =
            |(place, count)| numbered(&format!("North Borneo Expedition of 1912 {place} #"), count);
        let texts = places.map(at);
        for refinement in [Refinement::KMedoids, Refinement::NeighbourJoining] {
            assert_eq!(sizes(&texts.concat(), 0.2, None), [18]);
            assert_eq!(sizes(&texts.concat(), 0.2, Some(refinement)), [5, 6, 7]);
            assert_eq!(sizes(&at(("Kinabalu", 9)), 0.2, Some(refinement)), [9]);
        }
    }
}
