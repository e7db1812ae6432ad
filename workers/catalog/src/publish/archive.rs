//! A Darwin Core Archive: the occurrences, every determination of each, and their metadata.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::PathBuf;

use pinscribe_fields::Term;
use serde_json::json;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::columns::{Column, Source};
use crate::collection::Occurrence;
use crate::export::{Draft, spreadsheet};
use crate::profile::{LICENCES, Profile};
use crate::{Error, Result, ids};

const IDENTIFICATION: [&str; 6] = [
    "scientificName",
    "scientificNameAuthorship",
    "identifiedBy",
    "dateIdentified",
    "typeStatus",
    "identificationRemarks",
];
/// What GBIF asks of a dataset.
pub const METADATA: [&str; 5] = ["title", "description", "publisher", "contact", "licence"];

/// GBIF's tables can hold neither tabs nor line breaks.
pub fn tsv_line<T: AsRef<str>>(cells: impl IntoIterator<Item = T>) -> Vec<u8> {
    spreadsheet::joined(cells, b'\t', b"\n", |cell| {
        if cell.contains(char::is_control) {
            cell.replace("\r\n", "\n").replace('\n', "\\n").replace(char::is_control, " ").into()
        } else {
            cell.into()
        }
    })
}

pub fn identification_lines(occurrence: &Occurrence) -> Vec<u8> {
    let lines = occurrence.identifications.iter().map(|one| {
        let own = [&one.name, &one.author, &one.by, &one.date, &one.type_status]
            .map(|cell| cell.as_deref().unwrap_or_default());
        let id = occurrence.get(Term::OccurrenceId).unwrap_or_default();
        tsv_line([id].into_iter().chain(own).chain([if one.is_current { "current" } else { "" }]))
    });
    lines.flatten().collect()
}

fn term_of(column: &Column) -> Result<&'static str> {
    match column.source {
        Source::Term(term) => Ok(term.name()),
        Source::DynamicProperties => Ok("dynamicProperties"),
        _ => Err(Error::Refused(format!(
            "an archive holds only Darwin Core terms, and {} is none",
            column.heading
        ))),
    }
}

pub struct Archive {
    draft: Draft,
    zip: ZipWriter<BufWriter<File>>,
    /// A zip is written one file at a time, so these wait.
    identifications: BufWriter<File>,
    path: PathBuf,
    documents: [(&'static str, String); 2],
}

fn options() -> SimpleFileOptions {
    SimpleFileOptions::default().compression_level(Some(3))
}

impl Archive {
    pub(super) fn new(path: PathBuf, columns: &[Column], profile: &Profile) -> Result<Self> {
        Self::of_terms(path, &columns.iter().map(term_of).collect::<Result<Vec<_>>>()?, profile)
    }

    pub fn of_terms(path: PathBuf, terms: &[&str], profile: &Profile) -> Result<Self> {
        let no_id = || Error::Refused("an archive needs the column occurrenceID".into());
        let id =
            terms.iter().position(|term| *term == Term::OccurrenceId.name()).ok_or_else(no_id)?;
        let licence = LICENCES.iter().find(|licence| licence.0 == profile.text("licence"));
        let (title, contact) = (profile.text("title"), profile.text("contact"));
        let (person, email) = match contact.trim_end_matches('>').split_once('<') {
            Some((person, email)) => (person.trim(), email),
            None if contact.contains('@') => ("", contact),
            None => (contact, ""),
        };
        let values = json!({
            "terms": terms, "id": id, "identification": IDENTIFICATION,
            "package": ids::uuid(&["dataset", profile.text("publisher"), title]),
            "title": if title.is_empty() { "Specimen records" } else { title },
            "description": profile.text("description"), "publisher": profile.text("publisher"),
            "person": person, "email": email, "licence": licence,
            "date": chrono::Utc::now().date_naive().to_string(),
        });
        // The names' extension turns escaping on.
        let environment = minijinja::Environment::new();
        let render = |name, template| {
            environment
                .render_named_str(name, template, minijinja::value::Serde(&values))
                .map(|text| (name, text))
        };
        let documents = [
            render("meta.xml", include_str!("meta.xml"))?,
            render("eml.xml", include_str!("eml.xml"))?,
        ];

        let draft = Draft::create(path.clone())?;
        let begin = || {
            let mut zip = ZipWriter::new(BufWriter::new(draft.reopen()?));
            zip.start_file("occurrence.txt", options().large_file(true))?;
            zip.write_all(&tsv_line(terms))?;
            let mut identifications = BufWriter::new(tempfile::tempfile()?);
            identifications.write_all(&tsv_line(["coreid"].into_iter().chain(IDENTIFICATION)))?;
            io::Result::Ok((zip, identifications))
        };
        let (zip, identifications) = begin().map_err(Error::at(&path))?;
        Ok(Self { draft, zip, identifications, path, documents })
    }

    pub fn add(&mut self, line: &[u8], identifications: &[u8]) -> Result<()> {
        let written =
            self.zip.write_all(line).and_then(|()| self.identifications.write_all(identifications));
        written.map_err(|cause| Error::File(self.path.clone(), cause))
    }

    pub fn publish(self) -> Result<()> {
        let Self { draft, mut zip, identifications, path, documents } = self;
        let finish = || {
            let mut identifications = identifications.into_inner()?;
            identifications.rewind()?;
            zip.start_file("identification.txt", options().large_file(true))?;
            io::copy(&mut identifications, &mut zip)?;
            for (name, text) in documents {
                zip.start_file(name, options())?;
                zip.write_all(text.as_bytes())?;
            }
            zip.finish()?.flush()
        };
        finish().map_err(Error::at(path))?;
        draft.publish()
    }
}
