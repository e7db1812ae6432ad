//! Puts a specimen's labels together, and says what a person must settle.

mod dating;
mod naming;
mod numbering;

use std::collections::BTreeMap;
use std::ops::Range;

use pinscribe_text::essence;
use serde::Serialize;

use crate::calendar::{Conventions, Interval};
use crate::gazetteer::GAZETTEER;
use crate::label::Parser;
use crate::reading::{Quote, Reading};
use crate::scan::Scan;
use crate::terms::Term;
pub use naming::Identification;

/// One of a specimen's labels.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub reading: &'a Reading,
    /// What its barcodes say.
    pub codes: &'a [String],
}

/// What people have said of a specimen.
#[derive(Clone, Default)]
pub struct Given {
    pub conventions: Conventions,
    /// These overrule the labels. An empty one says that the term has no value.
    pub values: BTreeMap<Term, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// The label's place among the evidence, and the bytes of its text.
    Label(usize, Range<usize>),
    Code(usize),
    FileName,
    Person,
    /// pinscribe or its settings.
    System,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub text: String,
    pub source: Source,
    /// A convention chose its century, or the order of day and month.
    pub is_assumed: bool,
}

/// Why a specimen needs review.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    FailedImage,
    NoLabels,
    UnreviewedLabel,
    Contradiction,
    OpenCentury,
    OpenDate,
    ImpossibleDate,
    DatesOutOfOrder,
    UnclearCoordinates,
    OutsideCountry,
    UnknownCounty,
    UnclearName,
    UnlistedName,
    UnlistedPerson,
    NoNumber,
    NumbersDiffer,
    UsedTwice,
    ChangedSinceExport,
    Missing,
}

impl Cause {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::FailedImage => "an image failed",
            Self::NoLabels => "no label was found",
            Self::UnreviewedLabel => "a label needs review",
            Self::Contradiction => "the labels contradict each other",
            Self::OpenCentury => "the century is open",
            Self::OpenDate => "the date can be read in more than one way",
            Self::ImpossibleDate => "the date cannot be",
            Self::DatesOutOfOrder => "it would be determined or acquired before it was collected",
            Self::UnclearCoordinates => "the coordinates are impossible or ambiguous",
            Self::OutsideCountry => "the coordinates are outside the country",
            Self::UnknownCounty => "the state has no such county",
            Self::UnclearName => "the name may be the specimen's or its host's",
            Self::UnlistedName => "the name is not in the checklist",
            Self::UnlistedPerson => "the name fits nobody in the list of people, or several",
            Self::NoNumber => "it has no catalogue number",
            Self::NumbersDiffer => "codes, print and file names give different numbers",
            Self::UsedTwice => "another specimen has the same",
            Self::ChangedSinceExport => "the value differs from the one exported",
            Self::Missing => "it was exported, but no photo shows it any more",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Problem {
    pub cause: Cause,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub term: Option<Term>,
    /// The values, labels or images in question.
    pub details: Vec<String>,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.term.iter().try_for_each(|term| write!(formatter, "{}: ", term.name()))?;
        formatter.write_str(self.cause.explanation())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub values: BTreeMap<Term, Value>,
    /// What a term may be, where that is open.
    pub candidates: BTreeMap<Term, Vec<String>>,
    pub problems: Vec<Problem>,
    /// The terms of which a person has said that they have no value.
    pub cleared: Vec<Term>,
    /// Every determination, in the order of the labels.
    pub identifications: Vec<Identification>,
}

/// How the values of several labels combine.
enum Merge {
    /// All are kept.
    List(&'static str),
    /// They must agree.
    Same,
    /// One must have all that the others have.
    Fullest,
}

fn merge_of(term: Term) -> Merge {
    match term {
        Term::Locality | Term::VerbatimLocality => Merge::List(", "),
        Term::Habitat
        | Term::SamplingProtocol
        | Term::AssociatedTaxa
        | Term::FieldNumber
        | Term::RecordNumber
        | Term::LifeStage => Merge::List(" | "),
        _ if term.is_verbatim() => Merge::List(" | "),
        Term::RecordedBy | Term::Sex | Term::Caste => Merge::Fullest,
        _ => Merge::Same,
    }
}

/// The terms that follow from another, and so stand and fall with it.
fn dependents(term: Term) -> &'static [Term] {
    match term {
        Term::EventDate => &[Term::Year, Term::Month, Term::Day],
        Term::Country => &[Term::CountryCode, Term::StateProvince, Term::County],
        Term::StateProvince => &[Term::County],
        Term::DecimalLatitude => &[Term::DecimalLongitude],
        Term::DecimalLongitude => &[Term::DecimalLatitude],
        Term::MinimumElevation => &[Term::MaximumElevation],
        Term::MaximumElevation => &[Term::MinimumElevation],
        _ => &[],
    }
}

/// `P. D. Hurd` and `Hurd` are one collector.
fn surnames(list: &str) -> impl Iterator<Item = String> {
    list.split(" | ").filter(|name| *name != "et al.").filter_map(|name| {
        Scan::key(name).split(' ').rfind(|word| word.len() > 2).map(String::from)
    })
}

impl Record {
    pub fn get(&self, term: Term) -> Option<&str> {
        self.values.get(&term).map(|value| value.text.as_str())
    }

    pub fn set(&mut self, term: Term, text: String, source: Source) {
        if text.is_empty() {
            self.values.remove(&term);
        } else {
            self.values.insert(term, Value { text, source, is_assumed: false });
        }
    }

    fn quote(&mut self, term: Term, label: usize, quote: &Quote) {
        self.set(term, quote.text.clone(), Source::Label(label, quote.bytes.clone()));
    }

    pub fn report(&mut self, cause: Cause, term: Option<Term>, details: Vec<String>) {
        let problem = Problem { cause, term, details };
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    /// Sends a term to review with what it may be.
    fn doubt(&mut self, cause: Cause, term: Term, mut candidates: Vec<String>) {
        candidates.dedup();
        if !candidates.is_empty() {
            self.candidates.insert(term, candidates.clone());
        }
        self.report(cause, Some(term), candidates);
    }

    /// `found` is in the order of the labels.
    fn merge(&mut self, term: Term, found: &[(usize, &Quote)]) {
        let (label, first) = found[0];
        if found.iter().all(|(_, quote)| quote.text == first.text) {
            return self.quote(term, label, first);
        }
        let joined = |found: &[(usize, &Quote)], by: &str| {
            let keys = Vec::from_iter(
                found.iter().map(|(_, quote)| Scan::key(&quote.text)).map(|key| format!(" {key} ")),
            );
            let is_within = |at: usize, other: usize| {
                keys[other].contains(&keys[at]) && (keys[other] != keys[at] || other < at)
            };
            let kept =
                (0..found.len()).filter(|&at| !(0..found.len()).any(|other| is_within(at, other)));
            let text = Vec::from_iter(kept.map(|at| found[at].1.text.as_str())).join(by);
            let own = found
                .iter()
                .filter(|(label, _)| *label == found[0].0)
                .map(|(_, quote)| &quote.bytes);
            let bytes = own
                .cloned()
                .reduce(|one, other| one.start.min(other.start)..one.end.max(other.end));
            (found[0].0, Quote { text, bytes: bytes.unwrap_or_default() })
        };
        let (options, agree) = match merge_of(term) {
            Merge::List(by) => (vec![joined(found, by)], true),
            Merge::Same if term.is_number() => {
                (Vec::from_iter(found.iter().map(|&(label, quote)| (label, quote.clone()))), false)
            }
            Merge::Same => {
                let agree =
                    found.iter().all(|(_, quote)| essence(&quote.text) == essence(&first.text));
                (Vec::from_iter(found.iter().map(|&(label, quote)| (label, quote.clone()))), agree)
            }
            Merge::Fullest => {
                let mut options =
                    Vec::from_iter(found.chunk_by(|a, b| a.0 == b.0).map(|own| joined(own, " | ")));
                options.sort_by_key(|(_, quote)| std::cmp::Reverse(quote.text.len()));
                let all = Vec::from_iter(surnames(&options[0].1.text));
                let agree = options
                    .iter()
                    .all(|(_, quote)| surnames(&quote.text).all(|name| all.contains(&name)));
                (options, agree)
            }
        };
        match agree {
            true => self.quote(term, options[0].0, &options[0].1),
            false => self.doubt(
                Cause::Contradiction,
                term,
                options.into_iter().map(|(_, quote)| quote.text).collect(),
            ),
        }
    }

    fn take_values(&mut self, labels: &[Evidence]) {
        let mut found = Vec::from_iter(
            labels
                .iter()
                .enumerate()
                .flat_map(|(at, label)| label.reading.found.iter().map(move |found| (at, found))),
        );
        found.sort_by_key(|(_, found)| (found.term, found.is_weak));
        for same in found.chunk_by(|a, b| a.1.term == b.1.term) {
            let strongest = same.iter().take_while(|(_, found)| found.is_weak == same[0].1.is_weak);
            self.merge(
                same[0].1.term,
                &Vec::from_iter(strongest.map(|&(at, found)| (at, &found.quote))),
            );
        }
        let contradicted = Vec::from_iter(self.problems.iter().filter_map(|problem| problem.term));
        for dependent in contradicted.into_iter().flat_map(dependents) {
            self.values.remove(dependent);
        }
        self.problems.retain(|problem| problem.term != Some(Term::CountryCode));
        self.candidates.remove(&Term::CountryCode);
        for doubt in labels.iter().flat_map(|label| &label.reading.doubts) {
            match doubt.cause {
                Some(cause) => self.doubt(cause, doubt.term, doubt.candidates.clone()),
                None if self.values.contains_key(&doubt.term) => {}
                None => drop(self.candidates.insert(doubt.term, doubt.candidates.clone())),
            }
        }
    }

    /// Forgets the doubts about a term that a person has settled.
    pub fn settle(&mut self, term: Term) {
        self.candidates.remove(&term);
        self.problems.retain(|problem| problem.term != Some(term));
    }

    fn overrule(&mut self, given: &Given) {
        for (&term, text) in &given.values {
            let is_news = self.get(term) != Some(text);
            // The name has been parted from its author already.
            if term != Term::ScientificName {
                self.set(term, text.clone(), Source::Person);
            }
            self.settle(term);
            self.cleared.extend(text.is_empty().then_some(term));
            match term {
                Term::EventDate => self.set_date_parts(text.parse().ok()),
                Term::Country if is_news => {
                    let code = GAZETTEER.code_of(text).unwrap_or_default();
                    if self.get(Term::CountryCode) != Some(code) {
                        dependents(term)
                            .iter()
                            .for_each(|dependent| drop(self.values.remove(dependent)));
                        self.set(Term::CountryCode, code.into(), Source::Person);
                    }
                }
                _ => {}
            }
        }
    }

    /// Year, month and day, as far as both ends of the date share them.
    fn set_date_parts(&mut self, date: Option<Interval>) {
        let parts = |(year, month, day)| [year, month, day];
        let ends =
            date.into_iter().flat_map(|date| parts(date.first).into_iter().zip(parts(date.last)));
        let mut shared = ends.take_while(|&(first, last)| first == last && first > 0).fuse();
        let whole = self.values.get(&Term::EventDate).cloned();
        for &term in dependents(Term::EventDate) {
            match shared.next().zip(whole.clone()) {
                Some(((part, _), whole)) => {
                    self.values.insert(term, Value { text: part.to_string(), ..whole })
                }
                None => self.values.remove(&term),
            };
        }
    }
}

impl Parser {
    /// The record of a specimen whose files have these names, without their extensions.
    pub fn record(&self, labels: &[Evidence], file_names: &[&str], given: &Given) -> Record {
        let mut record = Record::default();
        record.take_values(labels);
        record.take_identifications(labels, given, self.checklist.as_ref());
        record.take_dates(labels, given.conventions);
        record.take_numbers(labels, file_names, self.catalog_pattern.as_ref());
        record.overrule(given);
        record
    }

    /// What one label says by itself.
    pub fn fields(&self, label: Evidence, conventions: Conventions) -> Record {
        let mut record = self.record(&[label], &[], &Given { conventions, ..Given::default() });
        record.problems.retain(|problem| problem.cause != Cause::NoNumber);
        record
    }
}
