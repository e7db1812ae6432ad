//! Makes each specimen's record from its labels, the journal, and what was exported before.
//!
//! Records are never stored: they follow from the clusters' texts whenever they are wanted, so a
//! corrected manifest or a new rule needs no photo read again.

mod dossier;
mod identities;
mod occurrence;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use pinscribe_fields::{Reading, Record, Source, Term};
use pinscribe_proto::{Label, Photo, Scope, Sighting};
use pinscribe_text::cluster::Clustering;
use pinscribe_text::essence;
use rayon::prelude::*;

use crate::decisions::Amendments;
use crate::opinions::PREFER;
use crate::profile::Profile;
use crate::specimens::{Specimen, base_name, placement};
use crate::standing::{Review, Standing};
use crate::{Catalogue, Holdings, Journal, Ledger, Result, ids, manifest, publish};
pub use dossier::{Dossier, Read};
use identities::{Identities, Summary};
pub use occurrence::{Occurrence, withhold};

/// How many specimens are worked on at a time.
pub const CHUNK: usize = 2000;
const IN_ADDRESS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub struct Collection {
    pub catalogue: Catalogue,
    pub journal: Journal,
    pub holdings: Holdings,
    pub clustering: Clustering,
    pub profile: Profile,
    /// By image id, photos that stand in for the catalogue's.
    replacements: HashMap<String, Photo>,
    /// For each cluster.
    readings: Vec<OnceLock<Arc<Reading>>>,
    identities: Identities,
}

fn file_name(seen: &Sighting) -> &str {
    base_name(&seen.location)
}

/// Specimens share an event only if it has a time and a place. Without either there is none.
fn event_key(record: &Record, specimen: &str) -> Option<u64> {
    let has = |terms: &[Term]| terms.iter().any(|term| record.values.contains_key(term));
    let is_dated = has(&[Term::EventDate]);
    let is_placed = has(&[
        Term::Locality,
        Term::DecimalLatitude,
        Term::County,
        Term::StateProvince,
        Term::Country,
        Term::Island,
    ]);
    let counts = |term: &Term| term.is_of_event() && !term.is_verbatim();
    let mut key = String::new();
    for (term, value) in record.values.iter().filter(|(term, _)| counts(term)) {
        let is_exact = term.is_number() || *term == Term::EventDate;
        key.extend([
            term.name(),
            "=",
            &if is_exact { value.text.clone() } else { essence(&value.text) },
            "\n",
        ]);
    }
    (!key.is_empty())
        .then(|| ids::fingerprint(&(key + if is_dated && is_placed { "" } else { specimen })))
}

impl Collection {
    pub async fn new(
        ledger: &Ledger,
        journal: Journal,
        holdings: Holdings,
        clustering: Clustering,
    ) -> Result<Self> {
        Self::with_replacements(ledger, journal, holdings, clustering, HashMap::new()).await
    }

    /// The collection as it would be with these photos, which `clustering` must know.
    pub async fn with_replacements(
        ledger: &Ledger,
        journal: Journal,
        holdings: Holdings,
        clustering: Clustering,
        replacements: HashMap<String, Photo>,
    ) -> Result<Self> {
        publish::index_exports(ledger, &journal).await?;
        let mut collection = Self {
            catalogue: ledger.catalogue.clone(),
            profile: Profile::of(&journal.settings)?,
            readings: clustering.groups().iter().map(|_| OnceLock::new()).collect(),
            identities: Identities::default(),
            journal,
            holdings,
            clustering,
            replacements,
        };
        let summary = |specimen| Ok(Summary::of(&collection.draft(specimen)?));
        let summaries =
            collection.holdings.specimens.par_iter().map(summary).collect::<Result<_>>()?;
        collection.identities =
            Identities::of(&collection.catalogue, &collection.holdings, summaries)?;
        Ok(collection)
    }

    /// With the labels that people have added. None for a file that failed.
    pub fn photo_of(&self, seen: &Sighting) -> Result<Option<Photo>> {
        let mut photo = match self.replacements.get(&seen.image_id) {
            _ if !seen.error.is_empty() => return Ok(None),
            Some(photo) => photo.clone(),
            None => self.catalogue.photo_of(seen)?,
        };
        self.journal.decisions.amend(&mut photo);
        Ok(Some(photo))
    }

    pub fn standing<'a>(&'a self, label: &'a Label) -> Standing<'a> {
        let mut standing = Standing::of(&self.clustering, &self.journal.decisions, label);
        standing.heed(&self.journal.opinions, label, self.profile.text(PREFER));
        standing
    }

    /// Parses a text as people have said that it is to be read.
    pub fn parse(&self, text: &str, amendments: &Amendments) -> Reading {
        let mut reading = self.profile.parser.read(text, amendments.role);
        amendments
            .values
            .iter()
            .for_each(|(&term, value)| reading.correct(term, value, text.len()));
        reading
    }

    fn reading(&self, standing: &Standing) -> Arc<Reading> {
        let text = if standing.review == Some(Review::Illegible) { "" } else { standing.consensus };
        let said = standing
            .decided_label
            .map(|label| self.journal.decisions.amendments(label, text))
            .unwrap_or_default();
        let parse = || Arc::new(self.parse(text, &said));
        let is_plain = said.role.is_none() && said.values.is_empty();
        let shared = standing.member.filter(|member| {
            is_plain && member.cluster.size > 1 && member.cluster.consensus == text
        });
        shared.map_or_else(parse, |member| self.readings[member.group].get_or_init(parse).clone())
    }

    fn read(&self, photos: &[Option<Photo>]) -> Vec<Read> {
        let mut all = vec![];
        for (image, photo) in photos.iter().enumerate() {
            for (at, label) in photo.iter().flat_map(|photo| &photo.labels).enumerate() {
                let standing = self.standing(label);
                all.extend((standing.review != Some(Review::Removed)).then(|| Read {
                    place: (image, at),
                    id: label.id.clone(),
                    text: standing.consensus.into(),
                    codes: label.codes.iter().map(|code| code.text.clone()).collect(),
                    reading: self.reading(&standing),
                    needs_review: standing.needs_review,
                    review: standing.review,
                }));
            }
        }
        all
    }

    /// The record as far as the specimen alone decides it.
    fn draft<'a>(&self, specimen: &'a Specimen) -> Result<Dossier<'a>> {
        let photos =
            specimen.images.iter().map(|seen| self.photo_of(seen)).collect::<Result<Vec<_>>>()?;
        let labels = self.read(&photos);
        let evidence = Vec::from_iter(labels.iter().map(Read::evidence));
        let stems = specimen
            .images
            .iter()
            .map(file_name)
            .map(|name| name.rsplit_once('.').map_or(name, |(stem, _)| stem));
        let names = Vec::from_iter(stems.chain([placement(&specimen.images[0]).name.as_str()]));
        let (mut given, mut drawer) = manifest::given(&self.journal, specimen, None);
        let mut record = self.profile.parser.record(&evidence, &names, &given);
        let number = record
            .get(Term::CatalogNumber)
            .filter(|number| self.journal.filed(Scope::Specimen, number).is_some());
        if number.is_some() {
            (given, drawer) = manifest::given(&self.journal, specimen, number);
            record = self.profile.parser.record(&evidence, &names, &given);
        }
        let event_key = event_key(&record, &specimen.id);
        Ok(Dossier {
            specimen,
            photos,
            labels,
            conventions: given.conventions,
            record,
            drawer,
            event_key,
            exported: None,
        })
    }

    /// The specimen at this place among the holdings.
    pub fn dossier(&self, at: usize) -> Result<Dossier<'_>> {
        let mut dossier = self.draft(&self.holdings.specimens[at])?;
        self.describe(&mut dossier);
        dossier.check_images();
        dossier.exported = self.identities.give(at, &mut dossier.record, &self.catalogue)?;
        if let Some(exported) = &dossier.exported {
            exported.report_changes(&dossier.confirmed(), &mut dossier.record);
        }
        Ok(dossier)
    }

    /// Makes what `each` makes of these specimens, on every core.
    pub fn map<'a, T: Send>(
        &'a self,
        places: &[usize],
        each: impl Fn(Dossier<'a>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        places.par_iter().map(|&at| each(self.dossier(at)?)).collect()
    }

    /// The places of all specimens, some at a time.
    pub fn chunks(&self) -> impl Iterator<Item = Vec<usize>> {
        let count = self.holdings.specimens.len();
        (0..count).step_by(CHUNK).map(move |start| (start..count.min(start + CHUNK)).collect())
    }

    /// Adds the terms that no label gives.
    fn describe(&self, dossier: &mut Dossier) {
        let mut texts: Vec<(&str, &str)> = vec![];
        for read in &dossier.labels {
            let own = if read.review.is_some() { &read.text } else { &dossier.label(read).text };
            // A label that is in two of the photos counts once.
            let is_repeat =
                read.place.0 > 0 && texts.iter().any(|(consensus, _)| *consensus == read.text);
            texts.extend(
                (!own.is_empty() && !is_repeat).then_some((read.text.as_str(), own.as_str())),
            );
        }
        let verbatim = Vec::from_iter(texts.iter().map(|(_, own)| *own)).join("\n\n");
        let address = self.profile.text("media-url").trim_end_matches('/');
        let shown = dossier
            .specimen
            .images
            .iter()
            .filter(|seen| seen.error.is_empty() && !address.is_empty());
        let mut media =
            Vec::from_iter(shown.map(|seen| {
                format!("{address}/{}", utf8_percent_encode(file_name(seen), IN_ADDRESS))
            }));
        media.dedup();
        let by_hand = dossier.labels.iter().filter(|read| read.is_confirmed()).count();
        let origin = match by_hand {
            0 if dossier.labels.iter().all(|read| read.review.is_none()) => {
                "verbatimLabel is unreviewed OCR output"
            }
            _ if dossier.labels.iter().all(|read| read.is_confirmed() || read.text.is_empty()) => {
                "verbatimLabel was transcribed or confirmed by a person"
            }
            _ => "verbatimLabel is OCR output, partly confirmed by a person",
        };
        let record = &mut dossier.record;
        if !verbatim.is_empty() {
            let remarks =
                Vec::from_iter(record.get(Term::OccurrenceRemarks).into_iter().chain([origin]))
                    .join(" | ");
            record.set(Term::OccurrenceRemarks, remarks, Source::System);
        }
        for (term, text) in [
            (Term::InstitutionCode, self.profile.text("institution-code").into()),
            (Term::CollectionCode, self.profile.text("collection-code").into()),
            (Term::BasisOfRecord, "PreservedSpecimen".into()),
            (Term::VerbatimLabel, verbatim),
            (Term::AssociatedMedia, media.join(" | ")),
        ] {
            if record.get(term).is_none() {
                record.set(term, text, Source::System);
            }
        }
    }

    /// Whether the sensitive list has any name that the occurrence bears, on whichever label.
    pub fn is_sensitive(&self, occurrence: &Occurrence) -> bool {
        let Some(sensitive) = &self.profile.sensitive else { return false };
        let (names, checklist) = (occurrence.names(), self.profile.parser.checklist.as_ref());
        let listed = names
            .clone()
            .filter_map(|name| checklist?.get(name))
            .flat_map(|taxon| [&*taxon.accepted, &*taxon.family]);
        names.chain(listed).any(|text| sensitive.is_named_in(text))
    }

    pub fn occurrence_id(&self, at: usize) -> &str {
        self.identities.occurrence_id(at)
    }

    /// The exported occurrences that no specimen stands for any more.
    pub fn orphans(&self) -> &[crate::catalogue::exported::Exported] {
        &self.identities.orphans
    }
}
