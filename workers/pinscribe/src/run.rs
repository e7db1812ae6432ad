//! `pinscribe run`.

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use pinscribe_catalog::ResultFolder;
use pinscribe_proto::Stage;
use pinscribe_runtime::assets::Assets;
use pinscribe_runtime::local::Driver;
use pinscribe_runtime::sources::Listing;
use pinscribe_runtime::{Compute, results};
use pinscribe_stages::Models;
use pinscribe_stages::grouping::Grouping;
use pinscribe_stages::mapping::Mapping;
use regex::Regex;

use crate::progress::Bar;
use crate::{ModelFolder, say};

/// Each thread holds its own copy of the models, and this many stay under a gigabyte.
const MOST_DEFAULT_THREADS: usize = 6;

#[derive(Args)]
pub struct Options {
    /// Photos, folders of photos, or s3://bucket/prefix
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The result folder; a second run into it does only what is new
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Each image is one label, already cropped
    #[arg(long)]
    single_labels: bool,
    /// Steps to switch off, separated by commas
    #[arg(long, value_delimiter = ',', value_name = "STEP")]
    skip: Vec<Step>,
    /// Threads that read photos [default: one a core, up to 6]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,

    /// A table with the columns image and specimen, and optionally order and side
    #[arg(long, value_name = "CSV", help_heading = "Specimens")]
    mapping: Option<PathBuf>,
    /// A regular expression for file names, with (?<specimen>…) and optionally (?<order>…) and (?<side>…)
    #[arg(long, value_name = "REGEX", value_parser = name_pattern, help_heading = "Specimens")]
    name_pattern: Option<Regex>,
    /// Images with the same barcode show one specimen; REGEX says which codes are specimens' own
    #[arg(long, value_name = "REGEX", help_heading = "Specimens")]
    code_pattern: Option<Regex>,

    #[command(flatten, next_help_heading = "Models")]
    folder: ModelFolder,
    /// Read with the built-in models alone
    #[arg(long)]
    no_second_reader: bool,
    /// Download nothing
    #[arg(long, env = "PINSCRIBE_OFFLINE", value_parser = clap::builder::BoolishValueParser::new())]
    offline: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Step {
    Detect,
    Classify,
    Orient,
    Ocr,
    Parse,
    Cluster,
    Group,
}

fn name_pattern(source: &str) -> Result<Regex> {
    let pattern = Regex::new(source)?;
    ensure!(
        pattern.capture_names().any(|name| name == Some("specimen")),
        "it has no group (?<specimen>…)"
    );
    Ok(pattern)
}

impl Options {
    fn runs(&self, step: Step) -> bool {
        !(self.skip.contains(&step) || (step == Step::Detect && self.single_labels))
    }

    fn skipped_stages(&self) -> Vec<Stage> {
        let stages = [
            (Step::Detect, Stage::Detect),
            (Step::Classify, Stage::Classify),
            (Step::Orient, Stage::Orient),
            (Step::Ocr, Stage::Ocr),
            (Step::Parse, Stage::Parse),
        ];
        stages.into_iter().filter(|(step, _)| !self.runs(*step)).map(|(_, stage)| stage).collect()
    }

    fn grouping(&self, listing: &Listing) -> Result<Grouping> {
        if !self.runs(Step::Group) {
            return Ok(Grouping::default());
        }
        let read_mapping = |path: &PathBuf| -> Result<Mapping> {
            let text = String::from_utf8(std::fs::read(path)?)
                .ok()
                .context("it is not UTF-8 text; save it as \"CSV UTF-8\"")?;
            let mapping = Mapping::parse(&text)?;
            let unmapped =
                mapping.check(listing.sources.iter().map(|source| source.location.as_str()))?;
            ensure!(unmapped < listing.sources.len(), "it names none of the photos");
            if unmapped > 0 {
                say(&format!("photos without a specimen in {}: {unmapped}", path.display()));
            }
            Ok(mapping)
        };
        Ok(Grouping {
            mapping: self
                .mapping
                .as_ref()
                .map(|path| {
                    read_mapping(path).with_context(|| format!("cannot use {}", path.display()))
                })
                .transpose()?,
            name_pattern: self.name_pattern.clone(),
            conveyor_names: true,
            code_pattern: self.code_pattern.clone(),
        })
    }

    fn models(&self) -> Result<Models> {
        let assets = Assets::new(self.folder.models.clone(), self.offline, &say);
        assets.load_runtime()?;
        let second_reader =
            (!self.no_second_reader && self.runs(Step::Ocr)).then(|| assets.second_reader());
        let do_without = |cause: &anyhow::Error| {
            say(&format!("going on with the built-in reader alone: {cause:#}"))
        };
        assets.models(second_reader.and_then(|files| files.inspect_err(do_without).ok()))
    }
}

pub fn run(options: Options) -> Result<ExitCode> {
    let started = Instant::now();
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let listing = runtime.block_on(Listing::of(&options.inputs))?;
    if !listing.passed_over.is_empty() {
        let kind = |(extension, count): (&String, &usize)| match extension.as_str() {
            "" => format!("{count} without extension"),
            _ => format!("{count} .{}", extension.escape_debug()),
        };
        say(&format!(
            "passed over, as not JPEG, PNG, TIFF or WebP: {}",
            listing.passed_over.iter().map(kind).collect::<Vec<_>>().join(", ")
        ));
    }
    ensure!(!listing.sources.is_empty(), "found no JPEG, PNG, TIFF or WebP images");
    let grouping = options.grouping(&listing)?;
    let models = options.models()?;
    let recipe = models.recipe(&options.skipped_stages());
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let compute = Compute::new(
        models,
        options.threads.map_or(cores.min(MOST_DEFAULT_THREADS), NonZero::get),
    )?;

    let (summary, totals) = runtime.block_on(async {
        let driver =
            Driver::new(ResultFolder::open(&options.out).await?, compute, recipe, grouping);
        let bar = Bar::new();
        let summary = driver.read(listing, &bar).await?;
        anyhow::Ok((
            summary,
            results::write(&driver.folder, &driver.compute, options.runs(Step::Cluster), &bar)
                .await?,
        ))
    })?;
    let seconds = started.elapsed().as_secs_f32();
    println!(
        "photos: {} read, {} already done, {} failed, in {seconds:.1} s",
        summary.read, summary.already_done, summary.failed
    );
    println!(
        "specimens: {}, labels: {}, clusters: {}, labels to review: {}",
        totals.specimens, totals.labels, totals.clusters, totals.to_review
    );
    println!("report: {}", options.out.join("report.html").display());
    Ok(ExitCode::from(u8::from(summary.failed > 0)))
}
