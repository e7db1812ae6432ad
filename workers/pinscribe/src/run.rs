//! `pinscribe run`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anstream::println;
use anyhow::{Context, Result, ensure};
use clap::Args;
use pinscribe_catalog::ResultFolder;
use pinscribe_catalog::export::Totals;
use pinscribe_runtime::local::{Driver, Intake};
use pinscribe_runtime::options::{ModelOptions, ReadingOptions, Step};
use pinscribe_runtime::results::{self, Reduction};
use pinscribe_runtime::sources::Listing;
use pinscribe_runtime::{Compute, references};
use pinscribe_stages::Models;
use pinscribe_stages::grouping::Grouping;
use pinscribe_stages::mapping::Mapping;

use crate::progress::Bar;
use crate::records::describe::DescriptionOptions;
use crate::scale::RulerOptions;
use crate::{runtime, say};

/// Each thread holds its own copy of the models, and this many stay under a gigabyte.
pub const MOST_DEFAULT_THREADS: usize = 6;
const MOST_VANISHED_SHOWN: usize = 10;

#[derive(Args)]
pub struct Options {
    /// Photos, folders of photos, or s3://bucket/prefix
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The result folder; a second run into it does only what is new
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    reading: ReadingOptions,
    /// A table with the columns image and specimen, and optionally order and side
    #[arg(long, value_name = "CSV")]
    mapping: Option<PathBuf>,
    /// A name for the photos that are new in this run, for manifests and withdrawals
    #[arg(long, value_name = "NAME")]
    batch: Option<String>,
    #[command(flatten)]
    rulers: RulerOptions,
    #[command(flatten)]
    description: DescriptionOptions,
    #[command(flatten, next_help_heading = "Models")]
    models: ModelOptions,
}

fn read_mapping(path: &Path, listing: &Listing) -> Result<Mapping> {
    let mapping = Mapping::parse(std::fs::read(path)?)?;
    let unmapped = mapping.check(listing.sources.iter().map(|source| source.location.as_str()))?;
    ensure!(unmapped < listing.sources.len(), "it names none of the photos");
    if unmapped > 0 {
        say(&format!("photos without a specimen in {}: {unmapped}", path.display()));
    }
    Ok(mapping)
}

impl Options {
    fn grouping(&self, listing: &Listing) -> Result<Grouping> {
        let path = self.mapping.as_ref().filter(|_| self.reading.runs(Step::Group));
        let read = |path: &PathBuf| {
            read_mapping(path, listing).with_context(|| format!("cannot use {}", path.display()))
        };
        Ok(Grouping { mapping: path.map(read).transpose()?, ..self.reading.grouping() })
    }
}

pub fn load_models(options: &ModelOptions, reads: bool) -> Result<Models> {
    let assets = options.assets(&say);
    let is_wanted = reads && !options.no_second_reader;
    let fetch = || is_wanted.then(|| options.assets(&say).second_reader(options.thorough));
    let (loaded, fetched) = std::thread::scope(|scope| {
        let fetching = scope.spawn(fetch);
        (options.load_runtime(&assets), fetching.join().expect("fetching does not panic"))
    });
    loaded?;
    let do_without =
        |cause: &anyhow::Error| say(&format!("going on with the built-in reader alone: {cause:#}"));
    let second_reader = match fetched {
        Some(Err(cause)) if options.thorough => {
            return Err(cause.context("--thorough needs the second reader"));
        }
        fetched => fetched.and_then(|files| files.inspect_err(do_without).ok()),
    };
    assets.models(second_reader)
}

pub fn run(options: Options) -> Result<ExitCode> {
    let (started, runtime) = (Instant::now(), runtime()?);
    let listing = runtime.block_on(Listing::of(&options.inputs))?;
    listing.passed_over.notice().inspect(|notice| say(notice));
    ensure!(!listing.sources.is_empty(), "found no JPEG, PNG, TIFF or WebP images");
    let (grouping, description) = (options.grouping(&listing)?, options.description.read()?);
    let rulers = options.rulers.read()?;
    let intake = Intake {
        grouping,
        dating: options.reading.dates.dating(),
        batch: options.batch.unwrap_or_default(),
    };
    let models = load_models(&options.models, options.reading.runs(Step::Ocr))?;
    let recipe = models.recipe(&options.reading.skipped_stages());
    let compute = Compute::new(models, options.models.threads(MOST_DEFAULT_THREADS))?;

    let (summary, totals) = runtime.block_on(async {
        let (folder, bar) = (ResultFolder::open(&options.out).await?, Bar::new());
        description.note(&folder.ledger).await?;
        if let Some(files) = &rulers {
            references::mirror(&folder.ledger.store, files).await?;
        }
        let references = references::in_store(&folder.ledger.store).await?;
        let driver = Driver::new(folder.ledger.clone(), compute, recipe, references, intake);
        let summary = driver.read(listing, &bar).await?;
        let (ledger, clusters) = (&folder.ledger, options.reading.runs(Step::Cluster));
        let collection =
            Reduction::recorded(ledger, clusters).await?.into_collection(ledger).await?;
        description.report_unused(&collection)?;
        let totals = results::write(ledger, &collection, &options.out, &driver.compute, &bar);
        anyhow::Ok((summary, totals.await?))
    })?;
    summary
        .vanished
        .iter()
        .take(MOST_VANISHED_SHOWN)
        .for_each(|path| say(&format!("vanished: {path}")));
    if !summary.vanished.is_empty() {
        let count = summary.vanished.len();
        say(&format!(
            "photos that are gone, and keep their results until they are withdrawn: {count}"
        ));
    }
    let seconds = started.elapsed().as_secs_f32();
    println!(
        "photos: {} read, {} already done, {} failed, in {seconds:.1} s",
        summary.read, summary.already_done, summary.failed
    );
    print_totals(totals, &options.out);
    Ok(ExitCode::from(u8::from(summary.failed > 0)))
}

pub fn print_totals(totals: Totals, out: &Path) {
    println!(
        "specimens: {}, labels: {}, clusters: {}, labels to review: {}",
        totals.specimens, totals.labels, totals.clusters, totals.to_review
    );
    println!("specimens ready to export: {}", totals.ready);
    println!("report: {}", out.join("report.html").display());
}
