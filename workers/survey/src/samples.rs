//! Counts and dry mass by sample and taxon, as rows and as a Darwin Core Archive.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use pinscribe_catalog::collection::withhold;
use pinscribe_catalog::ids;
use pinscribe_catalog::profile::Profile;
use pinscribe_catalog::publish::{Archive, tsv_line};
use pinscribe_fields::Term;
use pinscribe_invertebrates::taxon_key;
use pinscribe_invertebrates::taxonomy::Taxonomy;
use serde::Serialize;

use crate::files::milligrams;
use crate::{Outcome, Status};

pub(crate) const COLUMNS: [&str; 8] = [
    "sample",
    "taxon",
    "rank",
    "needs_review",
    "count",
    "estimated_mass_mg",
    "extrapolated",
    "folder",
];
const TERMS: [&str; 27] = [
    "occurrenceID",
    "institutionCode",
    "collectionCode",
    "basisOfRecord",
    "occurrenceStatus",
    "scientificName",
    "taxonRank",
    "phylum",
    "class",
    "order",
    "family",
    "genus",
    "identifiedBy",
    "identificationRemarks",
    "sex",
    "individualCount",
    "organismQuantity",
    "organismQuantityType",
    "eventID",
    "eventDate",
    "fieldNumber",
    "eventRemarks",
    "locality",
    "decimalLatitude",
    "decimalLongitude",
    "occurrenceRemarks",
    "informationWithheld",
];

type Group<'a> = Vec<&'a Outcome<'a>>;

pub struct Sample<'a> {
    /// Its first specimen's id stands for it, wherever its folder is.
    first: &'a Outcome<'a>,
    by_taxon: BTreeMap<String, Group<'a>>,
    /// What needs review, and what failed.
    open: Group<'a>,
}

#[derive(Serialize)]
pub(crate) struct Row<'a> {
    sample: &'a str,
    taxon: Option<&'a str>,
    rank: Option<&'a str>,
    needs_review: bool,
    count: usize,
    estimated_mass_mg: Option<f32>,
    extrapolated: Option<usize>,
    folder: &'a str,
}

/// The outcomes must be in the order of their samples.
pub fn of<'a>(outcomes: &'a [Outcome<'a>]) -> Vec<Sample<'a>> {
    let sample = |own: &'a [Outcome<'a>]| {
        let mut sample = Sample { first: &own[0], by_taxon: BTreeMap::new(), open: vec![] };
        for outcome in own.iter().filter(|outcome| outcome.status != Status::Debris) {
            match outcome.settled_taxon() {
                Some(taxon) => sample.by_taxon.entry(taxon_key(taxon)).or_default().push(outcome),
                None => sample.open.push(outcome),
            }
        }
        sample
    };
    outcomes.chunk_by(|a, b| a.animal().sample_key == b.animal().sample_key).map(sample).collect()
}

/// There is none unless every specimen has one.
fn mass_of(group: &Group) -> Option<f32> {
    group.iter().map(|outcome| Some(outcome.mass?.mass)).sum::<Option<f64>>().map(milligrams)
}

impl Sample<'_> {
    pub(crate) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.by_taxon.values().chain([&self.open]).filter(|group| !group.is_empty()).map(|group| {
            let (taxon, mass) = (group[0].settled_taxon(), mass_of(group));
            let extrapolated =
                group.iter().filter(|one| one.mass.is_some_and(|mass| mass.is_extrapolated));
            Row {
                sample: &self.first.animal().sample,
                taxon,
                rank: taxon.and(group[0].rank),
                needs_review: taxon.is_none(),
                count: group.len(),
                estimated_mass_mg: mass,
                extrapolated: mass.map(|_| extrapolated.count()),
                folder: &self.first.animal().sample_key,
            }
        })
    }

    /// What the machine's tables say of all of a group's specimens alike, and who named them.
    fn fields(&self, group: &Group) -> BTreeMap<Term, String> {
        let said = group[0].animal().fields.iter();
        let shared = said.filter(|&(name, value)| {
            group.iter().all(|one| one.animal().fields.get(name) == Some(value))
        });
        let mut fields = BTreeMap::from_iter(
            shared.filter_map(|(name, value)| Some((Term::named(name)?, value.clone()))),
        );
        let determiner = fields.remove(&Term::IdentifiedBy);
        let people = BTreeSet::from_iter(group.iter().filter_map(|one| match one.status {
            Status::Filed => determiner.as_deref(),
            _ => one.reviewed_by,
        }));
        let open =
            format!("specimens of this sample that are not yet identified: {}", self.open.len());
        fields.extend([
            (Term::IdentifiedBy, Vec::from_iter(people).join(" | ")),
            (Term::EventId, ids::uuid(&["sample", &self.first.animal().id])),
            (Term::EventRemarks, if self.open.is_empty() { String::new() } else { open }),
            (Term::IndividualCount, group.len().to_string()),
        ]);
        fields
    }

    fn occurrence(
        &self,
        (key, group): (&String, &Group),
        profile: &Profile,
        taxonomy: &Taxonomy,
        withholds: bool,
    ) -> Vec<u8> {
        let name = group[0].taxon.unwrap_or_default().replace('_', " ");
        let (mut fields, lineage) = (self.fields(group), taxonomy.lineage(key));
        let mut names = lineage.iter().map(|above| &above.name).chain([&name]);
        if withholds
            && profile
                .sensitive
                .as_ref()
                .is_some_and(|list| names.any(|name| list.is_named_in(name)))
        {
            withhold(&mut fields);
        }
        let (mass, by_model) =
            (mass_of(group), group.iter().filter(|one| one.status == Status::Identified).count());
        let cell = |term: &str| match term {
            "occurrenceID" => Some(ids::uuid(&["count", &self.first.animal().id, key])),
            "institutionCode" => Some(profile.text("institution-code").into()),
            "collectionCode" => Some(profile.text("collection-code").into()),
            "basisOfRecord" => Some("PreservedSpecimen".into()),
            "occurrenceStatus" => Some("present".into()),
            "scientificName" => Some(name.clone()),
            "taxonRank" => group[0].rank.map(String::from),
            "identificationRemarks" => {
                (by_model > 0).then(|| format!("identified from images by pinscribe: {by_model}"))
            }
            "organismQuantity" => mass.map(|mass| mass.to_string()),
            "organismQuantityType" => mass.map(|_| "estimated dry mass in mg".into()),
            _ => {
                let ranked =
                    lineage.iter().find(|above| above.rank == term).map(|above| &above.name);
                ranked.or(Term::named(term).and_then(|term| fields.get(&term))).cloned()
            }
        };
        tsv_line(TERMS.map(|term| cell(term).unwrap_or_default()))
    }
}

/// One occurrence for each settled taxon of each sample. Returns how many there are.
pub fn write_archive(
    path: PathBuf,
    samples: &[Sample],
    profile: &Profile,
    taxonomy: &Taxonomy,
    withholds: bool,
) -> Result<usize> {
    let mut archive = Archive::of_terms(path, &TERMS, profile)?;
    for sample in samples {
        for group in &sample.by_taxon {
            archive.add(&sample.occurrence(group, profile, taxonomy, withholds), b"")?;
        }
    }
    archive.publish()?;
    Ok(samples.iter().map(|sample| sample.by_taxon.len()).sum())
}
