//! Gives occurrences and events ids that hold still, and finds numbers that are used twice.

use std::cmp::Reverse;

use pinscribe_fields::{Cause, Record, Source, Term};
use pinscribe_proto::Scope;
use rayon::prelude::*;
use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};

use super::{Dossier, Occurrence};
use crate::catalogue::exported::Exported;
use crate::manifest::comparable;
use crate::{Catalogue, Holdings, Result, ids};

const MOST_NAMESAKES: usize = 5;

/// What one specimen's record has that bears on the others'.
pub struct Summary {
    catalog_number: Option<String>,
    given_id: Option<String>,
    event_key: Option<u64>,
}

impl Summary {
    pub fn of(draft: &Dossier) -> Self {
        Self {
            catalog_number: draft
                .record
                .get(Term::CatalogNumber)
                .map(|number| comparable(Scope::Specimen, number)),
            given_id: draft.record.get(Term::OccurrenceId).map(String::from),
            event_key: draft.event_key,
        }
    }
}

struct Own {
    occurrence_id: String,
    exported_as: Option<Exported>,
    event_key: Option<u64>,
}

#[derive(Default)]
pub struct Identities {
    /// For each specimen.
    own: Vec<Own>,
    /// The events whose id does not follow from their key.
    events: HashMap<u64, String>,
    /// By a specimen's place and the term, some others that have the same value.
    namesakes: HashMap<(usize, Term), Vec<String>>,
    pub orphans: Vec<Exported>,
}

fn event_id(key: u64) -> String {
    ids::uuid(&["event", &key.to_string()])
}

/// For each specimen, the exported occurrence that it continues. The rest are orphans.
fn continued(
    holdings: &Holdings,
    summaries: &[Summary],
    exported: Vec<Exported>,
) -> (Vec<Option<Exported>>, Vec<Exported>) {
    let by_specimen: HashMap<&str, usize> =
        exported.iter().map(|row| row.specimen.as_str()).zip(0..).collect();
    let by_number: HashMap<String, usize> = exported
        .iter()
        .map(|row| comparable(Scope::Specimen, &row.catalog_number))
        .zip(0..)
        .collect();
    let by_id: HashMap<&str, usize> =
        exported.iter().map(|row| row.occurrence_id.as_str()).zip(0..).collect();
    let (mut found, mut is_taken) = (vec![None; summaries.len()], vec![false; exported.len()]);
    // A specimen that was photographed anew under another name is known by its number.
    let ways: [&dyn Fn(usize) -> Option<usize>; 4] = [
        &|at| {
            by_id
                .get(summaries[at].given_id.as_deref()?)
                .copied()
                .filter(|&row| exported[row].specimen == holdings.specimens[at].id)
        },
        &|at| by_specimen.get(holdings.specimens[at].id.as_str()).copied(),
        &|at| {
            holdings.specimens[at]
                .former_ids
                .iter()
                .find_map(|id| by_specimen.get(id.as_str()).copied())
        },
        &|at| by_number.get(summaries[at].catalog_number.as_ref()?).copied(),
    ];
    for way in ways {
        for (at, found) in found.iter_mut().enumerate().filter(|(_, found)| found.is_none()) {
            if let Some(row) = way(at).filter(|&row| !is_taken[row]) {
                (*found, is_taken[row]) = (Some(row), true);
            }
        }
    }
    let mut left = Vec::from_iter(exported.into_iter().map(Some));
    let found = found.into_iter().map(|row| left[row?].take()).collect();
    (found, left.into_iter().flatten().collect())
}

/// The places of the values that occur more than once, each with some of the others.
fn repeats<'a>(
    values: impl Iterator<Item = Option<&'a String>>,
) -> impl Iterator<Item = (usize, Vec<usize>)> {
    let mut sorted = Vec::from_iter(values.zip(0..).filter_map(|(value, at)| Some((value?, at))));
    sorted.par_sort_unstable();
    let mut found = vec![];
    for same in sorted.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() > 1) {
        let others = |at| {
            same.iter()
                .map(|(_, other)| *other)
                .filter(move |&other| other != at)
                .take(MOST_NAMESAKES)
        };
        found.extend(same.iter().map(|&(_, at)| (at, others(at).collect())));
    }
    found.into_iter()
}

impl Identities {
    pub fn of(catalogue: &Catalogue, holdings: &Holdings, summaries: Vec<Summary>) -> Result<Self> {
        let (exported_as, orphans) = continued(holdings, &summaries, catalogue.exported()?);
        let own = summaries.iter().zip(exported_as).zip(&holdings.specimens).map(
            |((summary, exported_as), specimen)| {
                let minted = || ids::uuid(&["occurrence", &specimen.id, &specimen.first_image]);
                let kept = exported_as.as_ref().map(|old| old.occurrence_id.clone());
                let occurrence_id = summary.given_id.clone().or(kept).unwrap_or_else(minted);
                Own { occurrence_id, exported_as, event_key: summary.event_key }
            },
        );
        let mut identities = Self { own: own.collect(), orphans, ..Self::default() };
        let numbers = repeats(summaries.iter().map(|summary| summary.catalog_number.as_ref()));
        let ids = repeats(identities.own.iter().map(|own| Some(&own.occurrence_id)));
        let all = numbers
            .map(|found| (Term::CatalogNumber, found))
            .chain(ids.map(|found| (Term::OccurrenceId, found)));
        let path = |at: usize| holdings.specimens[at].images[0].path.clone();
        identities.namesakes = all
            .map(|(term, (at, others))| ((at, term), others.into_iter().map(path).collect()))
            .collect();
        identities.follow_events();
        Ok(identities)
    }

    /// An exported event's id stays with those of its specimens that still say what they said,
    /// and failing that goes where most of them went.
    fn follow_events(&mut self) {
        let claims = self.own.iter().filter_map(|own| {
            let (old, key) = (own.exported_as.as_ref()?, own.event_key?);
            (!old.event_id.is_empty()).then_some((old.event_id.as_str(), key, old.event_key == key))
        });
        let mut strengths: HashMap<(&str, u64), (bool, usize)> = HashMap::default();
        for (id, key, is_unchanged) in claims {
            let strength = strengths.entry((id, key)).or_default();
            *strength = (strength.0 || is_unchanged, strength.1 + 1);
        }
        let mut claims = Vec::from_iter(strengths);
        claims.sort_unstable_by_key(|&(claim, strength)| (Reverse(strength), claim));
        let (mut taken, mut moved) = (HashSet::default(), HashSet::default());
        for ((id, key), _) in claims {
            if !self.events.contains_key(&key) && taken.insert(id) {
                moved.extend((id != event_id(key)).then_some(id));
                self.events.insert(key, id.into());
            }
        }
        // New specimens may still say what a corrected event once said.
        for key in self.own.iter().filter_map(|own| own.event_key).filter(|_| !moved.is_empty()) {
            let mut fresh = std::iter::successors(Some(event_id(key)), |id| Some(ids::uuid(&[id])));
            self.events.entry(key).or_insert_with(|| {
                fresh.find(|id| !moved.contains(id.as_str())).unwrap_or_default()
            });
        }
    }

    pub fn occurrence_id(&self, at: usize) -> &str {
        &self.own[at].occurrence_id
    }

    /// Completes the record of the specimen at this place, and returns it as it was last exported.
    pub fn give(
        &self,
        at: usize,
        record: &mut Record,
        catalogue: &Catalogue,
    ) -> Result<Option<Occurrence>> {
        let own = &self.own[at];
        let event = own
            .event_key
            .map(|key| self.events.get(&key).cloned().unwrap_or_else(|| event_id(key)));
        for (term, id) in [
            (Term::OccurrenceId, own.occurrence_id.clone()),
            (Term::EventId, event.unwrap_or_default()),
        ] {
            if record.get(term).is_none() {
                record.set(term, id, Source::System);
            }
        }
        for term in [Term::CatalogNumber, Term::OccurrenceId] {
            if let Some(others) = self.namesakes.get(&(at, term)) {
                record.report(Cause::UsedTwice, Some(term), others.clone());
            }
        }
        let Some(old) = &own.exported_as else { return Ok(None) };
        catalogue
            .exported_record(&old.occurrence_id)?
            .as_deref()
            .map(Occurrence::from_json)
            .transpose()
    }
}
