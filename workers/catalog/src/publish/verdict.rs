//! Decides what an export says of one specimen.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use pinscribe_fields::{Cause, Problem, Term};
use pinscribe_proto::{ExportRow, Side, plain_name};

use super::archive::{identification_lines, tsv_line};
use super::columns::{Line, Source};
use super::tables::csv_line;
use super::{Format, Request};
use crate::catalogue::exported::Exported;
use crate::collection::{Dossier, Occurrence};
use crate::specimens::{base_name, placement};
use crate::{Collection, Result, ids};

pub const HELD_BACK_COLUMNS: [&str; 7] =
    ["specimen", "catalogNumber", "images", "cause", "term", "reason", "details"];
pub const WITHDRAWN_COLUMNS: [&str; 4] = ["occurrenceID", "catalogNumber", "specimen", "reason"];

/// A line, as its format wants it.
pub enum Encoded {
    Csv(Vec<u8>),
    Cells(Vec<String>),
    /// With those of its identifications.
    Archived(Vec<u8>, Vec<u8>),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Change {
    #[default]
    None,
    New,
    Changed,
    Withdrawn,
}

#[derive(Default)]
pub struct Verdict {
    pub change: Change,
    has_accepted_change: bool,
    pub lines: Vec<Encoded>,
    /// Lines of the lists beside the export.
    pub held_back: Vec<Vec<u8>>,
    pub withdrawn: Option<Vec<u8>>,
    /// What the store must keep.
    pub rows: Vec<ExportRow>,
}

pub struct Judge<'a> {
    pub collection: &'a Collection,
    pub request: &'a Request,
    /// By occurrence id, the fingerprints of the lines that the target has.
    pub sent: HashMap<String, Vec<u64>>,
    /// The ids of specimens that were withdrawn, and of those merged into others.
    pub withdrawn: HashSet<&'a str>,
    pub merged: HashSet<&'a str>,
}

impl Judge<'_> {
    fn is_withheld(&self, occurrence: &Occurrence) -> bool {
        !self.request.with_sensitive && self.collection.is_sensitive(occurrence)
    }

    fn held_back(
        &self,
        occurrence: &Occurrence,
        images: &str,
        problems: &[&Problem],
    ) -> Vec<Vec<u8>> {
        let is_withheld = !problems.is_empty() && self.is_withheld(occurrence);
        let line = |problem: &&Problem| {
            let cause = serde_json::to_value(problem.cause).unwrap_or_default();
            let (images, details) = if is_withheld {
                ("", String::new())
            } else {
                (images, problem.details.join(" | "))
            };
            let number = occurrence.get(Term::CatalogNumber).unwrap_or_default();
            let term = problem.term.map_or("", Term::name);
            csv_line(&[
                &occurrence.specimen,
                number,
                images,
                cause.as_str().unwrap_or_default(),
                term,
                problem.cause.explanation(),
                &details,
            ])
        };
        problems.iter().map(line).collect()
    }

    /// Adds the lines of an occurrence that the request wants, and notes what is news.
    fn tell(&self, verdict: &mut Verdict, whole: &Occurrence, lines: &mut [Line]) {
        let (request, mut shown) = (self.request, Cow::Borrowed(whole));
        let is_withheld = self.is_withheld(whole);
        if is_withheld {
            shown.to_mut().withhold();
            lines.iter_mut().for_each(|line| line.images = "");
        }
        let id = whole.get(Term::OccurrenceId).unwrap_or_default();
        let (earlier, mut fingerprints) = (self.sent.get(id), vec![]);
        for line in lines.iter().filter(|_| !is_withheld || request.format != Format::Mapping) {
            let cells = Vec::from_iter(
                request
                    .columns
                    .iter()
                    .map(|column| column.source.cell(&shown, line, &request.date_format)),
            );
            // A folder that is renamed changes no record.
            let counts = |source: Source| {
                request.format == Format::Mapping
                    || !matches!(source, Source::Images | Source::Reasons | Source::NeedsReview)
            };
            let counted = request
                .columns
                .iter()
                .zip(&cells)
                .filter(|(column, cell)| counts(column.source) && !cell.is_empty());
            let fingerprint = ids::fingerprint(&String::from_iter(
                counted.flat_map(|(column, cell)| [&column.heading, "\0", cell, "\0"]),
            ));
            let is_known = fingerprints.contains(&fingerprint)
                || (request.only_changes && earlier.is_some_and(|all| all.contains(&fingerprint)));
            fingerprints.push(fingerprint);
            verdict.lines.extend((!is_known).then(|| match request.format {
                Format::Xlsx => Encoded::Cells(cells.into_iter().map(Cow::into_owned).collect()),
                Format::Dwca => Encoded::Archived(tsv_line(&cells), identification_lines(&shown)),
                _ => Encoded::Csv(csv_line(&cells)),
            }));
        }
        verdict.change = match earlier {
            Some(_) if fingerprints.is_empty() => {
                return self.withdraw(verdict, whole, "its taxon is sensitive");
            }
            Some(earlier) if *earlier != fingerprints => Change::Changed,
            None if !fingerprints.is_empty() => Change::New,
            // An accepted change must be kept, even if this target does not show it.
            _ if verdict.has_accepted_change && !fingerprints.is_empty() => Change::None,
            _ => return,
        };
        verdict.rows.extend(request.holds_back().then(|| ExportRow {
            occurrence_id: id.into(),
            specimen: whole.specimen.clone(),
            catalog_number: whole.get(Term::CatalogNumber).unwrap_or_default().into(),
            event_id: whole.get(Term::EventId).unwrap_or_default().into(),
            event_key: whole.event_key.unwrap_or_default(),
            record: serde_json::to_string(whole).expect("an occurrence is plain data"),
            fingerprints,
        }));
    }

    fn withdraw(&self, verdict: &mut Verdict, old: &Occurrence, reason: &str) {
        let [id, number] =
            [Term::OccurrenceId, Term::CatalogNumber].map(|term| old.get(term).unwrap_or_default());
        if self.sent.contains_key(id) {
            verdict.withdrawn = Some(csv_line(&[id, number, &old.specimen, reason]));
            verdict.rows.push(ExportRow { occurrence_id: id.into(), ..ExportRow::default() });
            if verdict.change == Change::None {
                verdict.change = Change::Withdrawn;
            }
        }
    }

    /// An archive replaces the whole dataset, so a record that is held back must stay in it as it
    /// was. It may still become sensitive.
    fn keep(&self, verdict: &mut Verdict, old: &Occurrence, reasons: &str) {
        let is_sent = old.get(Term::OccurrenceId).is_some_and(|id| self.sent.contains_key(id));
        if is_sent && (self.request.format != Format::Mapping || self.is_withheld(old)) {
            self.tell(verdict, old, &mut [Line { reasons, ..Line::default() }]);
        }
    }

    pub fn specimen(&self, dossier: &Dossier) -> Verdict {
        let (request, occurrence) = (self.request, Occurrence::of(dossier));
        let is_accepted = |problem: &&Problem| {
            request.accepts_changes && problem.cause == Cause::ChangedSinceExport
        };
        let problems =
            Vec::from_iter(dossier.record.problems.iter().filter(|problem| !is_accepted(problem)));
        let reasons = Vec::from_iter(problems.iter().map(ToString::to_string)).join(" | ");
        let images = Vec::from_iter(dossier.specimen.images.iter().map(|seen| seen.path.as_str()))
            .join(" | ");
        let mut verdict = Verdict {
            held_back: self.held_back(&occurrence, &images, &problems),
            ..Verdict::default()
        };
        verdict.has_accepted_change = problems.len() < dossier.record.problems.len();
        if request.holds_back() && !problems.is_empty() {
            if let Some(mut old) = dossier.exported.clone() {
                old.later_names = occurrence.names().map(String::from).collect();
                self.keep(&mut verdict, &old, &reasons);
            }
            return verdict;
        }
        let sides = Vec::from_iter(
            dossier.specimen.images.iter().map(|seen| placement(seen).side()).map(|side| {
                if side == Side::Unknown { String::new() } else { plain_name(side.as_str_name()) }
            }),
        );
        let mut lines = match request.format {
            Format::Mapping => {
                Vec::from_iter(dossier.specimen.images.iter().zip(&sides).zip(&dossier.photos).map(
                    |((seen, side), photo)| Line {
                        images: &seen.path,
                        file_name: base_name(&seen.path),
                        pin_order: placement(seen).pin_order,
                        side,
                        px_per_cm:
                            photo.as_ref().and_then(|photo| Some(photo.found_scale()?.px_per_cm)),
                        ..Line::default()
                    },
                ))
            }
            _ => vec![Line { reasons: &reasons, images: &images, ..Line::default() }],
        };
        self.tell(&mut verdict, &occurrence, &mut lines);
        if let Some(old) = dossier
            .exported
            .as_ref()
            .filter(|old| old.get(Term::OccurrenceId) != occurrence.get(Term::OccurrenceId))
        {
            self.withdraw(&mut verdict, old, "it has another occurrenceID now");
        }
        verdict
    }

    /// An occurrence that the target has, and that no specimen stands for any more.
    pub fn orphan(&self, orphan: &Exported, is_current: bool) -> Result<Verdict> {
        let (mut verdict, id) = (Verdict::default(), orphan.specimen.as_str());
        let Some(json) = self.collection.catalogue.exported_record(&orphan.occurrence_id)? else {
            return Ok(verdict);
        };
        let old = Occurrence::from_json(&json)?;
        if is_current {
            self.withdraw(&mut verdict, &old, "it has another occurrenceID now");
        } else if self.merged.contains(id) {
            self.withdraw(&mut verdict, &old, "it was merged with another specimen");
        } else if self.withdrawn.contains(id) || self.collection.journal.has_withdrawn(id) {
            self.withdraw(&mut verdict, &old, "it was withdrawn");
        } else {
            let problem = Problem { cause: Cause::Missing, term: None, details: vec![] };
            verdict.held_back = self.held_back(&old, "", &[&problem]);
            self.keep(&mut verdict, &old, &problem.to_string());
        }
        Ok(verdict)
    }
}
