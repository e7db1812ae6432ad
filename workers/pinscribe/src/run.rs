//! `pinscribe run`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anstream::println;
use anyhow::{Context, Result, ensure};
use clap::Args;
use pinscribe_catalog::ResultFolder;
use pinscribe_catalog::export::Totals;
use pinscribe_runtime::Compute;
use pinscribe_runtime::local::Driver;
use pinscribe_runtime::options::{ModelOptions, ReadingOptions, Step};
use pinscribe_runtime::results::{self, Reduction};
use pinscribe_runtime::sources::Listing;
use pinscribe_stages::Models;
use pinscribe_stages::grouping::Grouping;
use pinscribe_stages::mapping::Mapping;

use crate::progress::Bar;
use crate::{runtime, say};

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
    #[command(flatten)]
    reading: ReadingOptions,
    /// A table with the columns image and specimen, and optionally order and side
    #[arg(long, value_name = "CSV")]
    mapping: Option<PathBuf>,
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

    fn models(&self) -> Result<Models> {
        let assets = self.models.assets(&say);
        assets.load_runtime()?;
        let wanted = !self.models.no_second_reader && self.reading.runs(Step::Ocr);
        let do_without = |cause: &anyhow::Error| {
            say(&format!("going on with the built-in reader alone: {cause:#}"))
        };
        assets.models(wanted.then(|| assets.second_reader().inspect_err(do_without).ok()).flatten())
    }
}

pub fn run(options: Options) -> Result<ExitCode> {
    let (started, runtime) = (Instant::now(), runtime()?);
    let listing = runtime.block_on(Listing::of(&options.inputs))?;
    listing.passed_over.notice().inspect(|notice| say(notice));
    ensure!(!listing.sources.is_empty(), "found no JPEG, PNG, TIFF or WebP images");
    let grouping = options.grouping(&listing)?;
    let models = options.models()?;
    let recipe = models.recipe(&options.reading.skipped_stages());
    let compute = Compute::new(models, options.models.threads(MOST_DEFAULT_THREADS))?;

    let (summary, totals) = runtime.block_on(async {
        let (folder, bar) = (ResultFolder::open(&options.out).await?, Bar::new());
        let driver = Driver::new(folder.ledger.clone(), compute, recipe, grouping);
        let summary = driver.read(listing, &bar).await?;
        let (ledger, clusters) = (&folder.ledger, options.reading.runs(Step::Cluster));
        let reduction = Reduction::recorded(ledger, clusters).await?;
        let totals = results::write(ledger, reduction, &options.out, &driver.compute, &bar);
        anyhow::Ok((summary, totals.await?))
    })?;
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
    println!("report: {}", out.join("report.html").display());
}
