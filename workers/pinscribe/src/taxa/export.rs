//! `pinscribe taxa export`.

use std::path::{Path, PathBuf};

use anstream::println;
use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use pinscribe_catalog::profile::Profile;
use pinscribe_catalog::{Journal, Ledger};
use pinscribe_fleet::Storage;
use pinscribe_fleet::settings::Connection;
use pinscribe_survey::{Rules, Shelf, Status, samples};

use super::{RuleOptions, open_folder, write_files};
use crate::records::describe::{DatasetOptions, Description, ask_for_metadata};
use crate::{printable, say};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// A folder with the tables of specimens, frames and samples
    Csv,
    /// A Darwin Core Archive of the samples, for GBIF
    Dwca,
}

#[derive(Args)]
pub struct Options {
    /// A result folder of `pinscribe taxa` [default: the workers' store]
    dir: Option<PathBuf>,
    #[arg(long, default_value = "csv")]
    format: Format,
    /// Where to write [default for csv: the result folder]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Withhold nothing of sensitive taxa from an archive
    #[arg(long)]
    with_sensitive: bool,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten, next_help_heading = "The dataset")]
    dataset: DatasetOptions,
    #[command(flatten)]
    connection: Connection,
}

fn write_archive(out: &Path, ledger: &Ledger, shelf: &Shelf, withholds: bool) -> Result<()> {
    let journal = Journal::of(&ledger.catalogue)?;
    let (rules, profile) = (Rules::of(&journal.settings)?, Profile::of(&journal.settings)?);
    let (outcomes, path) = (
        rules.outcomes(shelf, &journal),
        if out.is_dir() { out.join("dwca.zip") } else { out.into() },
    );
    std::fs::create_dir_all(path.parent().unwrap_or(out))?;
    let written = samples::write_archive(
        path.clone(),
        &samples::of(&outcomes),
        &profile,
        &rules.taxonomy,
        withholds,
    )?;
    let open = outcomes
        .iter()
        .filter(|one| [Status::Doubtful, Status::Failed].contains(&one.status))
        .count();
    println!("occurrences: {written} written; specimens held back: {open}");
    println!("wrote {}", printable(&path.display().to_string()));
    ask_for_metadata(&profile);
    Ok(())
}

pub async fn run(
    Options { dir, format, out, with_sensitive, rules, dataset, connection }: Options,
) -> Result<()> {
    let out = out.or(dir.clone().filter(|_| format == Format::Csv)).context("give --out")?;
    let descriptions = [rules.read()?, Description::of(dataset.given())?];
    let (folder, follower);
    let ledger = if let Some(dir) = &dir {
        folder = open_folder(dir).await?;
        &folder.ledger
    } else {
        let storage = Storage::open(&connection)?;
        storage.check_format().await?;
        if let left @ 1.. = storage.animal_tasks().await.len() {
            say(&format!("specimens that are not finished, and so are left out: {left}"));
        }
        follower = storage.follow().await?;
        &follower.ledger
    };
    let shelf = Shelf::of(&ledger.store).await?;
    ensure!(!shelf.by_location().is_empty(), "there are no invertebrates' results");
    for description in descriptions {
        description.note(ledger).await?;
    }
    match format {
        Format::Csv => write_files(&out, ledger, &shelf).await,
        Format::Dwca => write_archive(&out, ledger, &shelf, !with_sensitive),
    }
}
