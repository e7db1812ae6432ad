//! `pinscribe taxa report`.

use std::path::PathBuf;
use std::process::ExitCode;

use anstream::println;
use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use pinscribe_invertebrates::experiments::{self, Report, Trials};
use pinscribe_runtime::Progress;

use super::Output;
use super::references::ReferenceOptions;
use crate::biomass::weighed;
use crate::printable;
use crate::progress::Bar;

#[derive(Args)]
pub struct Options {
    /// The page to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// How many times to split the specimens at random
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u8).range(1..))]
    splits: u8,
    /// A table of weighed specimens, as for `pinscribe biomass fit`
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// A result folder with their areas, where the table has none
    #[arg(long, value_name = "DIR", requires = "weights")]
    measured: Option<PathBuf>,
    #[command(flatten)]
    references: ReferenceOptions,
}

pub async fn run(
    Options { out, splits, weights, measured, references: options }: Options,
) -> Result<ExitCode> {
    ensure!(
        weights.is_some() || !options.is_empty(),
        "give a folder of reference specimens, or --weights"
    );
    let output = Output::at(&out, |file| file.starts_with(experiments::BEGINNING.as_bytes()))?;
    let (mut report, mut has_faults) = (Report::default(), false);
    if let Some(table) = &weights {
        report.add_biomass(&weighed(table, measured.as_deref()).await?)?;
    }
    if !options.is_empty() {
        let (found, examiner) = (options.find().await?, options.examiner()?);
        let mut library = options.view(found, &examiner, &options.embedder()?.0).await?;
        let (taxa, bar) = (library.taxa()?, Bar::new());
        let references = library.references(&taxa);
        bar.start("fits", Trials::steps(taxa.len(), splits.into()));
        let trials = examiner
            .install(|| Trials::run(&taxa, &references, splits.into(), &|| bar.advance()))?;
        drop(bar);
        trials.summary().iter().for_each(|line| println!("{line}"));
        (report.trials, has_faults) = (Some(trials), library.has_faults);
    }
    output.write(report.page()?.as_bytes())?;
    println!("report: {}", printable(&out.display().to_string()));
    Ok(ExitCode::from(u8::from(has_faults)))
}
