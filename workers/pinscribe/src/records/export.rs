//! `pinscribe export`.

use std::path::PathBuf;

use anstream::println;
use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::{NonEmptyStringValueParser, PossibleValue, PossibleValuesParser};
use pinscribe_catalog::publish::{self, Column, Format, Outcome, Request};
use pinscribe_runtime::Progress;

use super::describe::{DescriptionOptions, ask_for_metadata};
use crate::place::{Place, PlaceOptions};
use crate::progress::Bar;

const FORMATS: [(&str, &str); 7] = [
    ("jsonl", "A folder like that of `pinscribe run`, with everything"),
    ("csv", "Every specimen, with why it needs review"),
    ("xlsx", "The same as an Excel workbook"),
    ("dwca", "A Darwin Core Archive, for GBIF"),
    ("specify", "Tables for Specify's WorkBench"),
    ("symbiota", "A table for Symbiota"),
    ("mapping", "Which image shows which specimen"),
];

#[derive(Args)]
pub struct Options {
    #[arg(long, default_value = "jsonl", value_parser = PossibleValuesParser::new(FORMATS.map(|(name, help)| PossibleValue::new(name).help(help))))]
    format: String,
    /// Where to write; exporting there again brings it up to date
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    #[command(flatten)]
    records: RecordOptions,
    #[command(flatten)]
    description: DescriptionOptions,
    #[command(flatten)]
    place: PlaceOptions,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Records")]
struct RecordOptions {
    /// Only what is new, changed or withdrawn since the last export to the target
    #[arg(long)]
    changes: bool,
    /// Count the changes from this export instead; `pinscribe history` has the numbers
    #[arg(long, value_name = "N", requires = "changes")]
    since: Option<usize>,
    /// Whom the export is for [default: its format]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    target: Option<String>,
    /// Hold back what needs review from a CSV or XLSX table too
    #[arg(long)]
    ready: bool,
    /// Let values go out that differ from those exported before
    #[arg(long)]
    accept_changes: bool,
    /// Withhold nothing of sensitive taxa, as for the museum's own database
    #[arg(long)]
    with_sensitive: bool,
    /// Write the files, but do not record the export
    #[arg(long)]
    trial: bool,
    /// The columns, as in catalogNumber=Barcode,eventDate,locality
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    columns: Vec<Column>,
    /// How Specify writes dates [default: YYYY-MM-DD]
    #[arg(long, value_name = "FORM", value_parser = date_format)]
    date_format: Option<String>,
}

fn date_format(text: &str) -> Result<String, &'static str> {
    let form = text.to_uppercase();
    let is_whole = [("YYYY", 'Y'), ("MM", 'M'), ("DD", 'D')]
        .iter()
        .all(|(part, letter)| form.contains(part) && form.matches(*letter).count() == part.len());
    is_whole.then_some(form).ok_or("write it like MM/DD/YYYY")
}

impl RecordOptions {
    fn request(self, format: Format, out: PathBuf) -> Request {
        let path = if out.is_dir() {
            out.join(format.name()).with_extension(format.extension())
        } else {
            out
        };
        let usual = Request::new(format, path);
        Request {
            columns: if self.columns.is_empty() { usual.columns } else { self.columns },
            target: self.target.unwrap_or(usual.target),
            date_format: self.date_format.unwrap_or(usual.date_format),
            only_ready: self.ready,
            only_changes: self.changes,
            since: self.since,
            accepts_changes: self.accept_changes,
            with_sensitive: self.with_sensitive,
            is_trial: self.trial,
            ..usual
        }
    }
}

fn print(request: &Request, outcome: &Outcome) {
    let Outcome { written, new, changed, withdrawn, held_back, .. } = outcome;
    match request.holds_back() {
        true => println!(
            "specimens: {written} written; {new} new, {changed} changed, {withdrawn} withdrawn, {held_back} held back"
        ),
        false => println!("specimens: {written} written, of which {held_back} need review"),
    }
    outcome.files.iter().for_each(|file| println!("wrote {}", file.display()));
    outcome.number.inspect(|number| println!("recorded as export {number}, to {}", request.target));
}

pub async fn run(Options { format, out, records, description, place }: Options) -> Result<()> {
    let format = Format::ALL.into_iter().find(|known| known.name() == format);
    ensure!(
        format.is_some() || records == RecordOptions::default(),
        "jsonl holds everything; choose another --format for those options"
    );
    let request = format.map(|format| records.request(format, out.clone()));
    request.iter().try_for_each(Request::check)?;
    let (description, place) = (description.read()?, Place::open(place).await?);
    description.note(place.ledger()).await?;
    let Some(request) = request else { return place.write_results(&out).await };

    let (collection, bar) = (place.collection().await?, Bar::new());
    description.report_unused(&collection)?;
    std::fs::create_dir_all(request.path.parent().unwrap_or(&out))?;
    bar.start("specimens", collection.holdings.specimens.len());
    let outcome = publish::publish(place.ledger(), &collection, &request, &|done| {
        bar.advance_to(done as u64)
    })
    .await?;
    drop(bar);
    print(&request, &outcome);
    if request.format == Format::Dwca {
        ask_for_metadata(&collection.profile);
    }
    Ok(())
}
