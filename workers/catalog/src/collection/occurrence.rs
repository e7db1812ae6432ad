//! A record as it is exported, and as the store keeps it from then on.

use std::collections::BTreeMap;

use pinscribe_fields::{Cause, Identification, Record, Term};
use serde::{Deserialize, Serialize};

use super::Dossier;
use crate::{Error, Result};

/// What is not published of a sensitive taxon, besides all that is verbatim. The event's id and
/// numbers would lead to other specimens from the same place.
const WITHHELD: [Term; 17] = [
    Term::EventId,
    Term::RecordNumber,
    Term::FieldNumber,
    Term::Habitat,
    Term::AssociatedTaxa,
    Term::EventRemarks,
    Term::County,
    Term::Island,
    Term::Locality,
    Term::MinimumElevation,
    Term::MaximumElevation,
    Term::DecimalLatitude,
    Term::DecimalLongitude,
    Term::GeodeticDatum,
    Term::CoordinateUncertainty,
    Term::AssociatedMedia,
    Term::OccurrenceRemarks,
];
const WITHHELD_REMARK: &str = "locality, coordinates, label text and images of a sensitive taxon";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Occurrence {
    pub specimen: String,
    pub fields: BTreeMap<Term, String>,
    /// The terms whose values a person gave or confirmed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub confirmed: Vec<Term>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assumed: Vec<Term>,
    pub identifications: Vec<Identification>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub drawer: String,
    /// What its labels have come to say since, which may make it sensitive. It is not published.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub later_names: Vec<String>,
    pub(crate) event_key: Option<u64>,
}

pub fn withhold(fields: &mut BTreeMap<Term, String>) {
    fields.retain(|term, _| !term.is_verbatim() && !WITHHELD.contains(term));
    fields.insert(Term::InformationWithheld, WITHHELD_REMARK.into());
}

impl Occurrence {
    pub fn of(dossier: &Dossier) -> Self {
        let values = &dossier.record.values;
        Self {
            specimen: dossier.specimen.id.clone(),
            fields: values.iter().map(|(&term, value)| (term, value.text.clone())).collect(),
            confirmed: dossier.confirmed(),
            assumed: values
                .iter()
                .filter(|(_, value)| value.is_assumed)
                .map(|(&term, _)| term)
                .collect(),
            identifications: dossier.record.identifications.clone(),
            drawer: dossier.drawer.clone(),
            later_names: vec![],
            event_key: dossier.event_key,
        }
    }

    pub(crate) fn from_json(json: &str) -> Result<Self> {
        serde_json::from_str(json)
            .map_err(|cause| Error::Damaged(format!("an exported record: {cause}")))
    }

    pub fn get(&self, term: Term) -> Option<&str> {
        self.fields.get(&term).map(String::as_str)
    }

    /// Every text in which its taxon may be named.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        let determined = self.identifications.iter().filter_map(|one| one.name.as_deref());
        let own = [Term::Family, Term::VerbatimLabel].into_iter().filter_map(|term| self.get(term));
        determined.chain(own).chain(self.later_names.iter().map(String::as_str))
    }

    pub fn withhold(&mut self) {
        withhold(&mut self.fields);
        self.confirmed.retain(|term| self.fields.contains_key(term));
    }

    /// A value that was exported may change only by a person's hand.
    pub(super) fn report_changes(&self, confirmed: &[Term], record: &mut Record) {
        let is_by_hand = |term| confirmed.contains(&term);
        let follows_another = |term: Term| match term {
            Term::Year | Term::Month | Term::Day | Term::CountryCode | Term::EventId => true,
            Term::Genus
            | Term::SpecificEpithet
            | Term::InfraspecificEpithet
            | Term::PreviousIdentifications => true,
            Term::Family
            | Term::ScientificNameAuthorship
            | Term::IdentificationQualifier
            | Term::IdentifiedBy
            | Term::DateIdentified => {
                is_by_hand(Term::ScientificName)
                    && record.get(Term::ScientificName) != self.get(Term::ScientificName)
            }
            Term::InstitutionCode
            | Term::CollectionCode
            | Term::AssociatedMedia
            | Term::OccurrenceRemarks => true,
            _ => term.is_verbatim(),
        };
        let mut changes = vec![];
        for (&term, old) in &self.fields {
            let new = record.get(term).unwrap_or_default();
            let is_said =
                (is_by_hand(term) || record.cleared.contains(&term)) && term != Term::OccurrenceId;
            if new != old && !is_said && !follows_another(term) {
                changes.push((term, vec![old.clone(), new.into()]));
            }
        }
        for (term, details) in changes {
            record.report(Cause::ChangedSinceExport, Some(term), details);
        }
    }
}
