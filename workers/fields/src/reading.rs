//! What one label says, before any convention or other label is taken into account.

use serde::Serialize;

use crate::calendar::Sense;
use crate::record::Cause;
use crate::scan::{Scan, Span};
use crate::terms::Term;

/// What a label is for, which limits the terms that it may fill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Event,
    Determination,
    Type,
    Host,
    Accession,
    Voucher,
    Identifier,
    #[default]
    Other,
}

impl Role {
    /// Those that a person may choose.
    pub const CHOICES: [Self; 7] = [
        Self::Event,
        Self::Determination,
        Self::Host,
        Self::Accession,
        Self::Type,
        Self::Voucher,
        Self::Other,
    ];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::CHOICES.into_iter().find(|role| role.name() == name)
    }
}

/// A value, and the bytes of the label that it came from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Quote {
    pub text: String,
    pub bytes: Span,
}

impl Quote {
    pub fn of(scan: &Scan, tokens: Span) -> Self {
        Self { text: scan.written(tokens.clone()), bytes: scan.bytes(tokens) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Found {
    pub term: Term,
    pub quote: Quote,
    /// It gives way to any value that is not weak.
    pub is_weak: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Occasion {
    Collected,
    Reared,
    /// Anything that can only come after collecting.
    Later,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Dated {
    pub occasion: Occasion,
    pub quote: Quote,
    pub senses: Vec<Sense>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Name {
    /// Genus and epithets, without subgenus, qualifier or author.
    pub canonical: String,
    pub verbatim: String,
    pub bytes: Span,
    pub author: Option<Quote>,
    pub qualifier: Option<Quote>,
    pub family: Option<String>,
    /// Nothing says whether it is the specimen's name or its host's.
    pub is_tentative: bool,
    /// A person gave it, so no checklist need have it.
    pub is_said: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Determination {
    pub name: Option<Name>,
    pub by: Option<Quote>,
    pub date: Option<Dated>,
    pub type_status: Option<Quote>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Number {
    pub quote: Quote,
    /// It fits the museum's pattern or, without one, looks like a catalogue number.
    pub is_own: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Doubt {
    /// Without a cause, the term merely stays empty.
    pub cause: Option<Cause>,
    pub term: Term,
    pub candidates: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub role: Role,
    pub(crate) found: Vec<Found>,
    pub(crate) dates: Vec<Dated>,
    pub(crate) determinations: Vec<Determination>,
    pub(crate) numbers: Vec<Number>,
    pub(crate) doubts: Vec<Doubt>,
}

impl Reading {
    pub(crate) fn add(&mut self, term: Term, text: String, bytes: Span) {
        self.found.push(Found { term, quote: Quote { text, bytes }, is_weak: false });
    }

    pub(crate) fn quote(&mut self, scan: &Scan, term: Term, tokens: Span) {
        self.found.push(Found { term, quote: Quote::of(scan, tokens), is_weak: false });
    }

    pub(crate) fn doubt(&mut self, cause: Cause, term: Term, candidates: Vec<String>) {
        self.doubts.push(Doubt { cause: Some(cause), term, candidates });
    }

    pub(crate) fn has(&self, term: Term) -> bool {
        self.found.iter().any(|found| found.term == term)
    }
}
