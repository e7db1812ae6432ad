//! `pinscribe biomass`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anstream::println;
use anyhow::{Context, Result, bail};
use clap::Subcommand;
use pinscribe_catalog::Journal;
use pinscribe_catalog::export::spreadsheet::{Sheet, header_line};
use pinscribe_invertebrates::biomass::table::{self, Entry};
use pinscribe_invertebrates::biomass::{Weighed, Weigher};
use pinscribe_invertebrates::taxon_key;
use pinscribe_invertebrates::taxonomy::Taxonomy;
use pinscribe_survey::files::Mass;
use pinscribe_survey::{Outcome, Rules, Shelf, shelf};
use serde_json::json;

use crate::records::describe::{LARGEST_LIST, read_file};
use crate::taxa::{Output, open_folder};
use crate::{printable, say};

const COLUMNS: [&str; 6] =
    ["specimen", "taxon", "estimated_mass_mg", "mass_low_mg", "mass_high_mg", "mass_flags"];

#[derive(Subcommand)]
pub enum Command {
    /// Fit dry mass on area by taxon, and check the fit on each specimen without it
    Fit {
        /// Weighed specimens, with the columns taxon, dry_mass_mg and area_px
        table: PathBuf,
        /// The file to write
        #[arg(long, value_name = "FILE")]
        model: PathBuf,
        /// A result folder of `pinscribe taxa` with the sizes of the table's column specimen
        #[arg(long, value_name = "DIR")]
        measured: Option<PathBuf>,
    },
    /// Estimate the dry mass of a table's specimens
    Estimate {
        /// Specimens, with the columns taxon and area_px
        table: PathBuf,
        /// A model from `pinscribe biomass fit`
        #[arg(long, value_name = "FILE")]
        model: PathBuf,
        /// A table of ranks, for taxa of which only the family or order was weighed
        #[arg(long, value_name = "FILE")]
        taxonomy: Option<PathBuf>,
        /// The CSV to write
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
}

fn parsed<T>(path: &Path, parse: fn(&[u8]) -> pinscribe_invertebrates::Result<T>) -> Result<T> {
    parse(&read_file(path, LARGEST_LIST)?).with_context(|| format!("cannot use {}", path.display()))
}

/// Fills in what the table leaves open, by each specimen's id, path or folder name.
async fn add_measured(entries: &mut [Entry], dir: &Path) -> Result<()> {
    let folder = open_folder(dir).await?;
    let (shelf, journal) =
        (Shelf::of(&folder.ledger.store).await?, Journal::of(&folder.ledger.catalogue)?);
    let (rules, key) =
        (Rules::of(&journal.settings)?, |name: &str| taxon_key(&name.replace('\\', "/")));
    let (outcomes, mut by_name) =
        (rules.outcomes(&shelf, &journal), HashMap::<_, Vec<&Outcome>>::new());
    for outcome in &outcomes {
        let animal = outcome.animal();
        let mut names = Vec::from([&animal.id, &animal.name, shelf::folder_name(animal)].map(key));
        names.dedup();
        names.into_iter().for_each(|name| by_name.entry(name).or_default().push(outcome));
    }
    for entry in entries.iter_mut().filter(|entry| entry.mass.is_some()) {
        let (line, name) = (entry.line, &entry.specimen);
        let outcome = match by_name.get(&key(name)).map(Vec::as_slice) {
            Some([only]) => only,
            Some(_) => {
                bail!("line {line}: several specimens are named \"{name}\"; give its path or id")
            }
            None => bail!("line {line}: {} has no specimen \"{name}\"", dir.display()),
        };
        entry.body = entry.body.or(outcome.body());
        if entry.taxon.is_empty() {
            entry.taxon = outcome.settled_taxon().unwrap_or_default().into();
        }
    }
    Ok(())
}

pub async fn weighed(table: &Path, measured: Option<&Path>) -> Result<Vec<Weighed>> {
    let mut entries = parsed(table, table::read)?;
    if let Some(dir) = measured {
        add_measured(&mut entries, dir)
            .await
            .with_context(|| format!("cannot use {}", table.display()))?;
    }
    let rows = entries.len();
    let whole =
        |entry: Entry| Some(Weighed { body: entry.body?, mass: entry.mass?, taxon: entry.taxon });
    let weighed = Vec::from_iter(entries.into_iter().filter_map(whole));
    if weighed.len() < rows {
        say(&format!(
            "rows without a dry mass or an area, which are left out: {}",
            rows - weighed.len()
        ));
    }
    Ok(weighed)
}

async fn fit(table: &Path, model: &Path, measured: Option<&Path>) -> Result<()> {
    let output = Output::at(model, |file| Weigher::parse(&file).is_ok())?;
    let (weigher, check) = Weigher::fit(&weighed(table, measured).await?)
        .with_context(|| format!("cannot use {}", table.display()))?;
    output.write(weigher.to_json().as_bytes())?;
    for (taxon, specimens, power) in weigher.taxa() {
        println!(
            "{}: {specimens} specimens, mass grows as area to the power {power:.2}",
            printable(if taxon.is_empty() { "no taxon" } else { taxon })
        );
    }
    let [error, plain, covered, total] =
        [check.median_error, check.plain_median_error, check.covered, check.total]
            .map(|share| 100.0 * share);
    println!(
        "on specimens that it was not given, {} sinking speed:",
        if check.uses_speed { "with" } else { "without" }
    );
    println!("  median error: {error:.1}% (one plain line: {plain:.1}%)");
    println!("  within the 90% intervals: {covered:.1}%");
    println!("  the estimates add up to {total:.1}% of the mass");
    if !weigher.is_in_mm {
        say("the areas have no scale, so the model holds only at this magnification");
    }
    Ok(())
}

fn estimate(table: &Path, model: &Path, taxonomy: Option<&Path>, out: &Path) -> Result<()> {
    let output = Output::at(out, |file| file.starts_with(header_line(&COLUMNS).as_bytes()))?;
    let (entries, weigher) = (parsed(table, table::read)?, parsed(model, Weigher::parse)?);
    let taxonomy =
        taxonomy.map(|path| parsed(path, Taxonomy::parse)).transpose()?.unwrap_or_default();
    let weigh = |entry: &Entry| match entry
        .body
        .map(|body| weigher.estimate(&taxonomy.keys(&entry.taxon), body))
    {
        Some(None) => bail!(
            "line {}: the model needs a scale; add a column px_per_mm or area_mm2",
            entry.line
        ),
        found => Ok(found.flatten()),
    };
    let estimates = entries.iter().map(weigh).collect::<Result<Vec<_>>>()?;
    let mut sheet = Sheet::new(output.draft()?, &COLUMNS)?;
    for (entry, &found) in entries.iter().zip(&estimates) {
        let mut row = json!(Mass::of(found));
        (row["specimen"], row["taxon"]) = (json!(entry.specimen), json!(entry.taxon));
        sheet.add(&row)?;
    }
    sheet.into_draft().publish()?;
    let found = estimates.iter().flatten();
    let (count, total) =
        (found.clone().count(), found.clone().map(|found| found.mass).sum::<f64>());
    let extrapolated = found.filter(|found| found.is_extrapolated).count();
    println!(
        "specimens: {count} of {total:.3} mg in all, {extrapolated} extrapolated, {} without an area",
        entries.len() - count
    );
    Ok(())
}

pub async fn run(command: Command) -> Result<()> {
    match command {
        Command::Fit { table, model, measured } => fit(&table, &model, measured.as_deref()).await,
        Command::Estimate { table, model, taxonomy, out } => {
            estimate(&table, &model, taxonomy.as_deref(), &out)
        }
    }
}
