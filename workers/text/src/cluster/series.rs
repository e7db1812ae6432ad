//! Links clusters that differ only in a serial number, and in slips.

use std::ops::Range;

use indexmap::IndexMap;

use super::evidence::{Copies, Evidence};
use super::{names, seeds};
use crate::key::Key;
use crate::roles::Role;

const SHORTEST_HEXADECIMAL: usize = 5;

/// The tokens of the longest number that is no date or measure, or of a hexadecimal code.
fn serial(key: &Key) -> Option<Range<usize>> {
    let (mut candidates, mut start) = (vec![], 0);
    for word in key.tokens.chunk_by(|a, b| a.range().end == b.range().start) {
        let marks = &key.marks[word[0].range().start..word[word.len() - 1].range().end];
        let is_code = word.len() > 1
            && marks.len() >= SHORTEST_HEXADECIMAL
            && marks.iter().all(char::is_ascii_hexdigit);
        if is_code {
            candidates.push((marks.len(), start..start + word.len()));
        }
        let numbers = word.iter().zip(start..).filter(|(token, _)| token.role == Role::Serial);
        candidates.extend(numbers.map(|(token, at)| (token.range().len(), at..at + 1)));
        start += word.len();
    }
    candidates.into_iter().max_by_key(|(length, tokens)| (*length, tokens.len())).map(|(_, at)| at)
}

/// For each cluster, the id of its series.
pub fn link(clusters: &[Copies], evidence: &Evidence) -> Vec<Option<u64>> {
    let mut forms: IndexMap<String, Copies> = IndexMap::new();
    let mut numbered = vec![];
    for (cluster, Copies { key, .. }) in clusters.iter().enumerate() {
        let Some(tokens) = serial(key) else { continue };
        let number = key.tokens[tokens.start].range().start..key.tokens[tokens.end - 1].range().end;
        let masked = key.masking(tokens);
        let entry = forms.entry(masked.identity());
        numbered.push((cluster, entry.index(), &key.marks[number]));
        let form = entry.or_insert_with(|| Copies { key: masked, ..Copies::default() });
        (form.size, form.support) = (form.size + 1, form.size + 1);
    }
    let (identities, mut forms): (Vec<String>, Vec<Copies>) = forms.into_iter().unzip();
    let order = seeds::commonest_first(&forms, Vec::from_iter(0..forms.len()), evidence);
    let mut seed_of = Vec::from_iter(0..forms.len());
    for (form, seed) in seeds::search(&mut forms, &order, evidence) {
        seed_of[form] = seed;
    }

    let (mut first_number, mut varies) = (vec![None; forms.len()], vec![false; forms.len()]);
    for &(_, form, number) in &numbered {
        varies[seed_of[form]] |= *first_number[seed_of[form]].get_or_insert(number) != number;
    }
    let mut series = vec![None; clusters.len()];
    for (cluster, form, _) in numbered.into_iter().filter(|(_, form, _)| varies[seed_of[*form]]) {
        series[cluster] = Some(names::digest(identities[seed_of[form]].as_bytes()));
    }
    series
}
