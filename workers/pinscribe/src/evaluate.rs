//! `pinscribe evaluate`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anstream::println;
use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use pinscribe_catalog::export::Draft;
use pinscribe_catalog::export::spreadsheet::Sheet;
use pinscribe_evaluate::{Evaluation, REPORT_BEGINNING, Run};
use pinscribe_text::labels::{Finding, read_findings};
use pinscribe_text::records::Place;
use serde_json::json;

use crate::say;
use crate::transcripts::{Input, draft_over_own};

const SAMPLE_COLUMNS: [&str; 7] = ["id", "image", "crop", "text", "kind", "script", "rotate_cw"];

#[derive(Subcommand)]
pub enum Command {
    /// List labels to transcribe: those without copies, and each cluster's two most distant
    Sample {
        /// A result folder, or transcripts as for `cluster`
        run: PathBuf,
        /// The table to fill in
        #[arg(long, value_name = "CSV")]
        out: PathBuf,
        /// Take random clusters until there are this many labels [default: all clusters]
        #[arg(long, value_name = "N")]
        size: Option<usize>,
        /// The same seed gives the same sample
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Print a run's measures as JSON, and write a report with their plots
    Score {
        /// A result folder, or transcripts as for `cluster`
        run: PathBuf,
        /// The right answers, such as a filled-in sample; without it only the clusters are measured
        #[arg(long, value_name = "FILE")]
        reference: Option<PathBuf>,
        #[arg(long, value_name = "HTML")]
        out: PathBuf,
    },
}

fn findings(path: &Path) -> Result<Vec<(Place, Finding)>> {
    let findings = Input::open(path)?.parse(|bytes| Ok(read_findings(bytes)?))?;
    ensure!(!findings.is_empty(), "{} has no labels", path.display());
    Ok(findings)
}

fn open(run: &Path) -> Result<Run> {
    Ok(Run::new(findings(run)?.into_iter().map(|(_, finding)| finding).collect()))
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Sample { run, out, size, seed } => {
            ensure!(!out.exists(), "{} exists, and may hold someone's typing", out.display());
            let run = open(&run)?;
            let sample = run.sample(size.unwrap_or(usize::MAX), seed);
            let mut sheet = Sheet::new(Draft::create(out.clone())?, &SAMPLE_COLUMNS)?;
            for Finding { label, image, crop, .. } in &sample {
                sheet.add(&json!({"id": label.id, "image": image, "crop": crop}))?;
            }
            sheet.into_draft().publish()?;
            println!("labels to transcribe in {}: {}", out.display(), sample.len());
        }
        Command::Score { run, reference, out } => {
            let mut run = open(&run)?;
            let pair = |path: &PathBuf| {
                run.pair_with(findings(path)?)
                    .with_context(|| format!("cannot use {}", path.display()))
            };
            let pairs = reference.as_ref().map(pair).transpose()?;
            let evaluation = Evaluation::new(&mut run, pairs.as_ref());
            let (html, mut page) = (evaluation.report()?, draft_over_own(&out, REPORT_BEGINNING)?);
            page.write(|file| file.write_all(html.as_bytes()))?;
            page.publish()?;
            println!("{}", serde_json::to_string_pretty(&evaluation)?);
            say(&format!("report: {}", out.display()));
        }
    }
    Ok(())
}
