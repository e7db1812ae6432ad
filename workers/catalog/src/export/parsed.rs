//! The files of `pinscribe parse`.

use std::io::Write;
use std::path::Path;

use pinscribe_fields::{Conventions, Evidence, Parser, Term};
use pinscribe_text::labels::Label;
use rayon::prelude::*;
use serde::Serialize;

use super::Draft;
use super::fields::LabelFields;
use super::spreadsheet::{header_line, line, text_cell};
use crate::Result;

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    text: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    consensus: &'a str,
    #[serde(flatten)]
    fields: LabelFields<'a>,
}

/// The terms that a label can have.
fn terms() -> impl Iterator<Item = Term> {
    let of_specimen = [
        Term::OccurrenceId,
        Term::InstitutionCode,
        Term::CollectionCode,
        Term::BasisOfRecord,
        Term::EventId,
    ];
    Term::ALL
        .iter()
        .copied()
        .filter(move |term| *term < Term::VerbatimLabel && !of_specimen.contains(term))
}

pub struct ParsedFiles<'a> {
    parser: &'a Parser,
    conventions: Conventions,
    lines: Draft,
    sheet: Draft,
    pub labels: usize,
    pub with_problems: usize,
}

impl<'a> ParsedFiles<'a> {
    pub fn new(folder: &Path, parser: &'a Parser, conventions: Conventions) -> Result<Self> {
        let mut sheet = Draft::create(folder.join("labels.csv"))?;
        let columns = Vec::from_iter(
            ["id", "text", "role", "problems"].into_iter().chain(terms().map(Term::name)),
        );
        sheet.write(|file| file.write_all(header_line(&columns).as_bytes()))?;
        let lines = Draft::create(folder.join("labels.jsonl"))?;
        Ok(Self { parser, conventions, lines, sheet, labels: 0, with_problems: 0 })
    }

    /// A line for each of the two files, and whether the label has a problem.
    fn parse(&self, label: &Label) -> (Vec<u8>, Vec<u8>, bool) {
        let Label { id, text, consensus, code, .. } = label;
        let best = if consensus.is_empty() { text } else { consensus };
        let reading = self.parser.read(best, None);
        let codes = if code.is_empty() { &[] } else { std::slice::from_ref(code) };
        let record = self.parser.fields(Evidence { reading: &reading, codes }, self.conventions);
        let row =
            Row { id, text, consensus, fields: LabelFields::new(&record, reading.role, best) };
        let mut json = serde_json::to_vec(&row).expect("a row is plain data");
        json.push(b'\n');

        let role = reading.role.name();
        let problems = Vec::from_iter(record.problems.iter().map(ToString::to_string)).join(" | ");
        let value = |term: Term| match record.get(term).unwrap_or_default() {
            number if term.is_number() => number.into(),
            text => text_cell(text),
        };
        let cells = [id, text, &role, &problems]
            .into_iter()
            .map(|cell| text_cell(cell))
            .chain(terms().map(value));
        (json, line(cells), !record.problems.is_empty())
    }

    pub fn add(&mut self, labels: &[Label]) -> Result<()> {
        for (json, csv, has_problem) in
            labels.par_iter().map(|label| self.parse(label)).collect::<Vec<_>>()
        {
            self.lines.write(|file| file.write_all(&json))?;
            self.sheet.write(|file| file.write_all(&csv))?;
            self.with_problems += usize::from(has_problem);
        }
        self.labels += labels.len();
        Ok(())
    }

    pub fn publish(self) -> Result<()> {
        [self.lines, self.sheet].into_iter().try_for_each(Draft::publish)
    }
}
