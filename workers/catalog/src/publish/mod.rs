//! Exports of specimens' records, for other systems to import.
//!
//! A `Judge` gives each specimen a `Verdict`: its lines, or why it is held back. The lines go to
//! `tables`, a `workbook` or an `archive`, and what was news goes into the store as `parts`.

mod archive;
mod columns;
mod parts;
mod tables;
mod verdict;
mod workbook;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pinscribe_proto::Export;
use pinscribe_proto::act::Deed;

use crate::{Collection, Error, Ledger, Result, ResultFolder};
pub use archive::{Archive, METADATA, tsv_line};
pub use columns::{Column, defaults};
pub(crate) use parts::index_exports;
pub use tables::csv_line;
use tables::{MOST_SPECIFY_CELLS, Table, beside};
use verdict::{Change, Encoded, HELD_BACK_COLUMNS, Judge, Verdict, WITHDRAWN_COLUMNS};
use workbook::Workbook;

/// Some file systems keep times to two seconds.
const CLOCK_SLACK: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Csv,
    Xlsx,
    Dwca,
    Specify,
    Symbiota,
    Mapping,
}

impl Format {
    pub const ALL: [Self; 6] =
        [Self::Csv, Self::Xlsx, Self::Dwca, Self::Specify, Self::Symbiota, Self::Mapping];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Xlsx => "xlsx",
            Self::Dwca => "zip",
            _ => "csv",
        }
    }
}

pub struct Request {
    pub format: Format,
    pub path: PathBuf,
    pub columns: Vec<Column>,
    /// Whom it is for. Each target has its own memory of what it was sent.
    pub target: String,
    /// Even a CSV or XLSX table holds back what needs review.
    pub only_ready: bool,
    pub only_changes: bool,
    /// The number of the export that the changes are counted from, if not the last.
    pub since: Option<usize>,
    pub accepts_changes: bool,
    pub with_sensitive: bool,
    pub is_trial: bool,
    pub date_format: String,
}

impl Request {
    pub fn new(format: Format, path: PathBuf) -> Self {
        Self {
            format,
            path,
            columns: defaults(format),
            target: format.name(),
            only_ready: false,
            only_changes: false,
            since: None,
            accepts_changes: false,
            with_sensitive: false,
            is_trial: false,
            date_format: "YYYY-MM-DD".into(),
        }
    }

    /// Whether it is meant for import or publication. Such exports are recorded.
    pub fn holds_back(&self) -> bool {
        self.only_ready || self.only_changes || !matches!(self.format, Format::Csv | Format::Xlsx)
    }

    pub fn check(&self) -> Result<()> {
        let refuse = |cause: &str| Err(Error::Refused(format!("{}: {cause}", self.path.display())));
        // The list of what was held back is written last. A newer file has been worked on.
        let modified = |path: &Path| path.metadata().and_then(|found| found.modified()).ok();
        let exported = modified(&beside(&self.path, "held-back"))
            .filter(|_| !ResultFolder::is_own(&self.path));
        let is_foreign = |path: &PathBuf| {
            modified(path)
                .is_some_and(|time| exported.is_none_or(|exported| time > exported + CLOCK_SLACK))
        };
        let others = ["changed", "withdrawn", "part-2"].map(|name| beside(&self.path, name));
        if let Some(path) = [self.path.clone()].into_iter().chain(others).find(is_foreign) {
            return Err(Error::Refused(format!(
                "{} would be overwritten, and is not as pinscribe left it; choose another name",
                path.display()
            )));
        }
        match () {
            () if self.only_changes && self.format == Format::Dwca => {
                refuse("an archive replaces the whole dataset, so it cannot hold only changes")
            }
            () if self.path.exists()
                && self.only_changes
                && !self.is_trial
                && self.since.is_none() =>
            {
                refuse("the changes in it would be lost; choose a new name")
            }
            () => Ok(()),
        }
    }
}

#[derive(Default)]
pub struct Outcome {
    pub written: usize,
    pub new: usize,
    pub changed: usize,
    pub withdrawn: usize,
    pub held_back: usize,
    pub files: Vec<PathBuf>,
    /// Its number, if it was recorded.
    pub number: Option<usize>,
}

enum Main {
    Table(Table),
    Workbook(Box<Workbook>),
    Archive(Box<Archive>),
}

struct Files {
    main: Main,
    /// Specify's WorkBench would import a changed record a second time, so it gets them apart.
    changed: Table,
    parts_changes: bool,
    held_back: Table,
    withdrawn: Table,
    outcome: Outcome,
}

impl Files {
    fn new(request: &Request, collection: &Collection) -> Result<Self> {
        let (path, columns) = (request.path.clone(), &request.columns);
        let headings = Vec::from_iter(columns.iter().map(|column| &column.heading));
        let is_specify = request.format == Format::Specify;
        let rows =
            if is_specify { (MOST_SPECIFY_CELLS / columns.len()).max(1) } else { usize::MAX };
        Ok(Self {
            changed: Table::new(beside(&path, "changed"), &headings, rows),
            parts_changes: is_specify && request.only_changes,
            held_back: Table::new(beside(&path, "held-back"), &HELD_BACK_COLUMNS, usize::MAX)
                .begun()?,
            withdrawn: Table::new(beside(&path, "withdrawn"), &WITHDRAWN_COLUMNS, usize::MAX),
            outcome: Outcome::default(),
            main: match request.format {
                Format::Xlsx => Main::Workbook(Workbook::new(path, columns)?.into()),
                Format::Dwca => {
                    Main::Archive(Archive::new(path, columns, &collection.profile)?.into())
                }
                _ => Main::Table(Table::new(path, &headings, rows).begun()?),
            },
        })
    }

    fn add(&mut self, verdict: Verdict) -> Result<()> {
        self.outcome.written += usize::from(!verdict.lines.is_empty());
        self.outcome.new += usize::from(verdict.change == Change::New);
        self.outcome.changed += usize::from(verdict.change == Change::Changed);
        self.outcome.withdrawn += usize::from(verdict.withdrawn.is_some());
        self.outcome.held_back += usize::from(!verdict.held_back.is_empty());
        verdict.held_back.iter().try_for_each(|line| self.held_back.add(line))?;
        verdict.withdrawn.iter().try_for_each(|line| self.withdrawn.add(line))?;
        let is_apart = self.parts_changes && verdict.change == Change::Changed;
        verdict.lines.into_iter().try_for_each(|line| match (&mut self.main, line) {
            (_, Encoded::Csv(line)) if is_apart => self.changed.add(&line),
            (Main::Table(table), Encoded::Csv(line)) => table.add(&line),
            (Main::Workbook(workbook), Encoded::Cells(cells)) => workbook.add(cells),
            (Main::Archive(archive), Encoded::Archived(line, more)) => archive.add(&line, &more),
            _ => unreachable!("lines are encoded for their format"),
        })
    }

    fn publish(mut self, request: &Request) -> Result<Outcome> {
        self.outcome.files = match self.main {
            Main::Table(table) => table.publish()?,
            Main::Workbook(workbook) => workbook.publish().map(|()| vec![request.path.clone()])?,
            Main::Archive(archive) => archive.publish().map(|()| vec![request.path.clone()])?,
        };
        for table in [self.changed, self.withdrawn, self.held_back] {
            self.outcome.files.extend(table.publish()?);
        }
        Ok(self.outcome)
    }
}

/// Writes the files, and then records the export. `advance` is told how many specimens are done.
pub async fn publish(
    ledger: &Ledger,
    collection: &Collection,
    request: &Request,
    advance: &(dyn Fn(usize) + Sync),
) -> Result<Outcome> {
    request.check()?;
    let (holdings, exports) = (&collection.holdings, collection.journal.exports.len());
    if request.since.is_some_and(|since| since > exports) {
        return Err(Error::Refused(format!("only {exports} exports are recorded")));
    }
    let judge = Judge {
        collection,
        request,
        sent: if request.holds_back() {
            collection.catalogue.sent(&request.target, request.since.unwrap_or(exports))?
        } else {
            Default::default()
        },
        withdrawn: holdings
            .withdrawn
            .iter()
            .filter_map(|(_, specimen)| specimen.as_deref())
            .collect(),
        merged: holdings
            .specimens
            .iter()
            .flat_map(|specimen| &specimen.former_ids)
            .map(String::as_str)
            .collect(),
    };
    let current: HashSet<&str> =
        holdings.specimens.iter().map(|specimen| specimen.id.as_str()).collect();
    let orphans = Vec::from_iter(
        collection.orphans().iter().filter(|orphan| judge.sent.contains_key(&orphan.occurrence_id)),
    );
    let orphans = orphans
        .iter()
        .map(|orphan| judge.orphan(orphan, current.contains(orphan.specimen.as_str())));

    let (mut files, mut chunks) = (Files::new(request, collection)?, collection.chunks());
    let (folder, mut keys) = (format!("exports/{:016x}", fastrand::u64(..)), vec![]);
    let (is_recorded, mut done) = (request.holds_back() && !request.is_trial, 0);
    let mut waiting = Some(orphans.collect::<Result<Vec<_>>>()?);
    while let Some(mut verdicts) = waiting {
        let rows = Vec::from_iter(
            verdicts.iter_mut().flat_map(|verdict| std::mem::take(&mut verdict.rows)),
        );
        let places = chunks.next();
        let write = || {
            verdicts.into_iter().try_for_each(|verdict| files.add(verdict))?;
            Ok::<_, Error>((is_recorded && !rows.is_empty()).then(|| parts::packed(rows)))
        };
        let judge_next = || {
            places
                .as_ref()
                .map(|places| collection.map(places, |dossier| Ok(judge.specimen(&dossier))))
                .transpose()
        };
        let (part, next) = rayon::join(write, judge_next);
        if let Some(part) = part? {
            keys.push(format!("{folder}/{:06}.pb", keys.len()));
            ledger.store.put(&keys[keys.len() - 1], part).await?;
        }
        waiting = next?;
        done += places.map_or(0, |places| places.len());
        advance(done);
    }
    let mut outcome = files.publish(request)?;
    if is_recorded {
        let export = Export {
            target: request.target.clone(),
            format: request.format.name(),
            path: request.path.file_name().unwrap_or_default().to_string_lossy().into(),
            parts: keys,
            new: outcome.new as u64,
            changed: outcome.changed as u64,
            withdrawn: outcome.withdrawn as u64,
            held_back: outcome.held_back as u64,
        };
        ledger.note(vec![Deed::Export(export)]).await?;
        outcome.number = Some(crate::Journal::of(&ledger.catalogue)?.exports.len());
    }
    Ok(outcome)
}
