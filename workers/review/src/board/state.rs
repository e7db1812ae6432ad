//! What the board keeps of each specimen and label.

use std::hash::{BuildHasher, Hash};

use pinscribe_catalog::Collection;
use pinscribe_catalog::collection::{Dossier, Read};
use pinscribe_catalog::decisions::text_key;
use pinscribe_catalog::specimens::base_name;
use pinscribe_catalog::standing::{Review, Standing};
use pinscribe_fields::{Cause, Problem, Term};
use pinscribe_proto::{Label, Rect, Sighting, Verdict};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

/// The problems that one label can have by itself, and that one choice settles for all its copies.
const OF_ONE_LABEL: [Cause; 9] = [
    Cause::OpenCentury,
    Cause::OpenDate,
    Cause::ImpossibleDate,
    Cause::UnclearCoordinates,
    Cause::OutsideCountry,
    Cause::UnknownCounty,
    Cause::UnclearName,
    Cause::UnlistedName,
    Cause::UnlistedPerson,
];

/// Names a group or a task, or says which version of one was seen. A page gets it as a string.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(into = "String", try_from = "String")]
pub struct Key(pub u64);

impl Key {
    pub fn of(parts: impl Hash) -> Self {
        Self(FxBuildHasher.hash_one(FxBuildHasher.hash_one(parts)))
    }

    pub fn of_specimen(id: &str) -> Self {
        Self::of(("specimen", id))
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        format!("{:x}", key.0)
    }
}

impl TryFrom<String> for Key {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&text, 16).map(Self)
    }
}

/// What a label or a specimen waits for, the most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Curator,
    Text,
    /// Its number, in a series.
    Number,
    Field,
    Record,
    Reshoot,
}

pub struct LabelState {
    pub id: Box<str>,
    /// Its photo's place among the specimen's.
    pub image: u32,
    pub bounds: Option<Rect>,
    pub read: Box<str>,
    pub group: Key,
    pub task: Option<(Key, Need)>,
    pub stamp: u64,
    pub review: Option<Review>,
    /// Its reading, or its consensus, as precedents know it.
    pub text_keys: [u64; 2],
}

impl LabelState {
    pub fn is_vouched(&self) -> bool {
        self.review.is_none()
            && !self.read.is_empty()
            && matches!(self.task, None | Some((_, Need::Field)))
    }
}

#[derive(Default)]
pub struct SpecimenState {
    pub title: Box<str>,
    pub labels: Vec<LabelState>,
    /// Set once its labels are settled, if its record is not.
    pub task: Option<(Key, Need)>,
    pub is_complete: bool,
}

/// A state, with the texts that the board needs only while it files it.
pub struct Fresh {
    pub state: SpecimenState,
    /// For each label.
    pub texts: Vec<String>,
    /// What it can be found by, besides its labels.
    pub summary: String,
}

pub fn file_name(seen: &Sighting) -> &str {
    base_name(&seen.path)
}

/// Its batch, or else its folder.
pub fn batch_of(seen: &Sighting) -> &str {
    let folder = || seen.location.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder);
    if seen.batch.is_empty() { folder() } else { &seen.batch }
}

pub fn title(dossier: &Dossier) -> String {
    dossier.record.get(Term::CatalogNumber).unwrap_or(file_name(&dossier.specimen.images[0])).into()
}

fn has_own_problem(collection: &Collection, dossier: &Dossier, read: &Read) -> bool {
    let mut open = dossier
        .record
        .problems
        .iter()
        .filter(|problem| OF_ONE_LABEL.contains(&problem.cause))
        .peekable();
    open.peek().is_some() && {
        let own = collection.profile.parser.fields(read.evidence(), dossier.conventions).problems;
        open.any(|Problem { cause, term, .. }| {
            own.iter().any(|other| (other.cause, other.term) == (*cause, *term))
        })
    }
}

/// Labels are in one group if they say the same and have come by it in the same way.
fn group(label: &Label, standing: &Standing, said: u64, pending: Option<&str>) -> Key {
    let code = label.codes.first().map(|code| &code.text);
    let is_split = standing.flags.iter().any(|flag| flag == "split_off");
    match standing.review {
        None | Some(Review::Illegible | Review::Removed)
            if standing.review.is_some() || standing.consensus.is_empty() =>
        {
            Key::of(&label.id)
        }
        review => Key::of((said, code, review.is_some(), is_split, pending)),
    }
}

impl Fresh {
    pub fn of(collection: &Collection, dossier: &Dossier) -> Self {
        let (decisions, mut labels, mut texts) = (&collection.journal.decisions, vec![], vec![]);
        for (image, photo) in dossier.photos.iter().enumerate() {
            for (at, label) in photo.iter().flat_map(|photo| &photo.labels).enumerate() {
                let (standing, ruling) = (collection.standing(label), decisions.ruling(&label.id));
                let said = text_key(standing.consensus);
                let group = group(
                    label,
                    &standing,
                    said,
                    ruling.pending.map(|made| made.decision.id.as_str()),
                );
                let read = dossier.labels.iter().find(|read| read.place == (image, at));
                let series = standing.series.filter(|_| {
                    standing.flags.iter().all(|flag| flag == "doubtful" || flag == "unconfirmed")
                });
                let task = match (ruling.pending, series) {
                    (Some(made), _) if made.decision.verdict() == Verdict::Reshoot => {
                        Some((group, Need::Reshoot))
                    }
                    (Some(_), _) => Some((group, Need::Curator)),
                    (_, Some(series)) if standing.needs_review => {
                        Some((Key::of(series), Need::Number))
                    }
                    _ if standing.needs_review => Some((group, Need::Text)),
                    _ => read
                        .filter(|read| has_own_problem(collection, dossier, read))
                        .map(|_| (group, Need::Field)),
                };
                labels.push(LabelState {
                    id: label.id.as_str().into(),
                    image: image as u32,
                    bounds: label.bounds,
                    read: label.text.as_str().into(),
                    stamp: Key::of((&label.id, ruling.stamp, standing.consensus)).0,
                    review: standing.review,
                    text_keys: [
                        if label.text == standing.consensus { said } else { text_key(&label.text) },
                        said,
                    ],
                    group,
                    task,
                });
                texts.push(standing.consensus.into());
            }
        }
        let (id, is_complete) = (&dossier.specimen.id, dossier.record.problems.is_empty());
        let need = match decisions.about(id).next_back().map(|made| made.decision.verdict()) {
            Some(Verdict::AskCurator) => Need::Curator,
            Some(Verdict::Reshoot) => Need::Reshoot,
            _ => Need::Record,
        };
        let is_due = !is_complete && labels.iter().all(|label| label.task.is_none());
        let task = (is_due || (!is_complete && need != Need::Record))
            .then(|| (Key::of_specimen(id), need));
        let terms = [
            Term::CatalogNumber,
            Term::ScientificName,
            Term::Country,
            Term::StateProvince,
            Term::RecordedBy,
            Term::EventDate,
        ];
        let values = terms.into_iter().filter_map(|term| dossier.record.get(term));
        let summary = Vec::from_iter(
            values
                .chain(dossier.specimen.images.iter().map(file_name))
                .chain([dossier.drawer.as_str()]),
        )
        .join("\n");
        Self {
            state: SpecimenState { title: title(dossier).into(), labels, task, is_complete },
            texts,
            summary,
        }
    }
}
