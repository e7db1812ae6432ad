//! One specimen, with its labels as they are read and its record.

use std::sync::Arc;

use pinscribe_fields::{Cause, Conventions, Evidence, Reading, Record, Source, Term, Value};
use pinscribe_proto::{Label, Photo};

use super::Occurrence;
use crate::specimens::Specimen;
use crate::standing::Review;

/// One label of a specimen.
pub struct Read {
    /// Its photo's place among the specimen's, and its own among the photo's labels.
    pub place: (usize, usize),
    pub id: String,
    /// Its consensus, which the spans of its values refer to.
    pub text: String,
    pub codes: Vec<String>,
    pub reading: Arc<Reading>,
    pub needs_review: bool,
    pub review: Option<Review>,
}

impl Read {
    pub fn is_confirmed(&self) -> bool {
        matches!(self.review, Some(Review::Confirmed | Review::Illegible))
    }

    pub fn evidence(&self) -> Evidence<'_> {
        Evidence { reading: &self.reading, codes: &self.codes }
    }
}

/// A specimen with its record.
pub struct Dossier<'a> {
    pub specimen: &'a Specimen,
    /// One for each image, unless that failed.
    pub photos: Vec<Option<Photo>>,
    pub labels: Vec<Read>,
    pub conventions: Conventions,
    pub record: Record,
    pub drawer: String,
    /// The same for specimens whose labels tell of the same event.
    pub(super) event_key: Option<u64>,
    /// As it was last exported.
    pub exported: Option<Occurrence>,
}

impl Dossier<'_> {
    /// The terms whose values a person gave or confirmed.
    pub fn confirmed(&self) -> Vec<Term> {
        let is_confirmed = |value: &Value| match value.source {
            Source::Label(at, _) => self.labels[at].is_confirmed() && !value.is_assumed,
            _ => value.source == Source::Person,
        };
        self.record
            .values
            .iter()
            .filter(|(_, value)| is_confirmed(value))
            .map(|(&term, _)| term)
            .collect()
    }

    /// What the stages found of one of its labels.
    pub fn label(&self, read: &Read) -> &Label {
        let photo = self.photos[read.place.0].as_ref();
        &photo.expect("a label is on a photo").labels[read.place.1]
    }

    pub(super) fn check_images(&mut self) {
        let failed = self.specimen.images.iter().filter(|seen| !seen.error.is_empty());
        let failed = Vec::from_iter(failed.map(|seen| seen.path.clone()));
        let doubtful = Vec::from_iter(
            self.labels.iter().filter(|read| read.needs_review).map(|read| read.id.clone()),
        );
        if self.labels.is_empty() && failed.is_empty() {
            self.record.report(Cause::NoLabels, None, vec![]);
        }
        for (cause, details) in [(Cause::FailedImage, failed), (Cause::UnreviewedLabel, doubtful)] {
            if !details.is_empty() {
                self.record.report(cause, None, details);
            }
        }
        self.record.problems.sort_by_key(|problem| problem.cause);
    }
}
