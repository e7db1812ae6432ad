//! How a record appears in the JSON Lines files.

use std::collections::BTreeMap;
use std::ops::Range;

use pinscribe_fields::{Identification, Problem, Record, Role, Source, Term};
use serde::{Serialize, Serializer};

use crate::collection::Dossier;

/// Numbers are numbers in JSON.
struct Values<'a>(&'a Record);

impl Serialize for Values<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(untagged)]
        enum Cell<'a> {
            Number(serde_json::Number),
            Text(&'a str),
        }
        serializer.collect_map(self.0.values.iter().map(|(term, value)| {
            let number = term.is_number().then(|| value.text.parse().ok()).flatten();
            (term, number.map_or(Cell::Text(&value.text), Cell::Number))
        }))
    }
}

/// From bytes to code points.
fn span(text: &str, bytes: &Range<usize>) -> [usize; 2] {
    [bytes.start, bytes.end].map(|end| text[..end].chars().count())
}

#[derive(Serialize)]
struct Fields<'a> {
    fields: Values<'a>,
    assumed: Vec<Term>,
    candidates: &'a BTreeMap<Term, Vec<String>>,
    problems: &'a [Problem],
    determinations: &'a [Identification],
}

impl<'a> Fields<'a> {
    fn new(record: &'a Record) -> Self {
        Self {
            fields: Values(record),
            assumed: record
                .values
                .iter()
                .filter(|(_, value)| value.is_assumed)
                .map(|(&term, _)| term)
                .collect(),
            candidates: &record.candidates,
            problems: &record.problems,
            determinations: &record.identifications,
        }
    }
}

#[derive(Serialize)]
pub struct LabelFields<'a> {
    role: Role,
    #[serde(flatten)]
    fields: Fields<'a>,
    spans: BTreeMap<Term, [usize; 2]>,
}

impl<'a> LabelFields<'a> {
    /// `text` is what was parsed.
    pub fn new(record: &'a Record, role: Role, text: &str) -> Self {
        let spans = record.values.iter().filter_map(|(&term, value)| match &value.source {
            Source::Label(_, bytes) => Some((term, span(text, bytes))),
            _ => None,
        });
        Self { role, fields: Fields::new(record), spans: spans.collect() }
    }
}

#[derive(Serialize)]
struct Origin<'a> {
    from: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    span: Option<[usize; 2]>,
}

#[derive(Serialize)]
pub struct SpecimenFields<'a> {
    #[serde(flatten)]
    fields: Fields<'a>,
    sources: BTreeMap<Term, Origin<'a>>,
    confirmed: Vec<Term>,
}

impl<'a> SpecimenFields<'a> {
    pub fn new(dossier: &'a Dossier) -> Self {
        let Dossier { record, labels, .. } = dossier;
        let origin = |source: &Source| {
            let (from, label, span) = match source {
                Source::Label(at, bytes) => {
                    ("label", Some(*at), Some(span(&labels[*at].text, bytes)))
                }
                Source::Code(at) => ("code", Some(*at), None),
                Source::FileName => ("file_name", None, None),
                Source::Person => ("person", None, None),
                Source::System => return None,
            };
            Some(Origin { from, label: label.map(|at| labels[at].id.as_str()), span })
        };
        let sources =
            record.values.iter().filter_map(|(&term, value)| Some((term, origin(&value.source)?)));
        Self {
            fields: Fields::new(record),
            sources: sources.collect(),
            confirmed: dossier.confirmed(),
        }
    }
}
