//! `pinscribe scale measure`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use anstream::println;
use anyhow::{Result, ensure};
use clap::Args;
use futures_util::{StreamExt, stream};
use pinscribe_catalog::export::scales::ScaleFiles;
use pinscribe_imaging::codec::Encoded;
use pinscribe_proto::{Photo, Recipe, Stage};
use pinscribe_runtime::options::ModelOptions;
use pinscribe_runtime::overlay::overlay;
use pinscribe_runtime::sources::{Listing, Source};
use pinscribe_runtime::{Budget, Compute, Progress, references};
use pinscribe_stages::references::References;
use pinscribe_stages::{Tools, detect, ingest, scale};

use super::RulerOptions;
use crate::progress::Bar;
use crate::run::{MOST_DEFAULT_THREADS, load_models};
use crate::say;

#[derive(Args)]
pub struct Options {
    /// Photos, folders of photos, or s3://bucket/prefix
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The folder for images.jsonl, images.csv and the overlays
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    rulers: RulerOptions,
    /// Draw no lattice over each photo
    #[arg(long)]
    no_overlays: bool,
    #[command(flatten, next_help_heading = "Models")]
    models: ModelOptions,
}

struct Measurer {
    compute: Compute,
    references: Arc<References>,
    draws: bool,
    files: Budget,
    pixels: Budget,
}

impl Measurer {
    /// The photo with its overlay, or the cause of its failure.
    async fn measure(&self, source: &Source) -> Result<(Photo, Option<Vec<u8>>), String> {
        let _file_room = self.files.take(source.size).await;
        let file = source.read().await?;
        let _pixel_room = self
            .pixels
            .take(ingest::decoded_bytes(&file).map_err(|cause| cause.to_string())?)
            .await;
        let (references, draws) = (self.references.clone(), self.draws);
        let work = move |tools: &mut Tools| -> pinscribe_stages::Result<_> {
            let (mut photo, encoded) =
                (ingest::run(&file, &Recipe::default())?, Encoded::open(&file)?);
            let image = detect::working_image(&encoded)?;
            scale::run_alone(tools, &mut photo, (&encoded, &image), &references)?;
            let drawn = draws.then(|| overlay(&photo, &image)).flatten();
            Ok((photo, drawn))
        };
        self.compute
            .run(work)
            .await
            .map_err(|panic| panic.to_string())?
            .map_err(|cause| cause.to_string())
    }
}

pub async fn run(options: Options) -> Result<ExitCode> {
    let (started, listing) = (Instant::now(), Listing::of(&options.inputs).await?);
    listing.passed_over.notice().inspect(|notice| say(notice));
    ensure!(!listing.sources.is_empty(), "found no JPEG, PNG, TIFF or WebP images");
    let references = references::opened(&options.rulers.read()?.unwrap_or_default())?.into();
    let models = tokio::task::block_in_place(|| load_models(&options.models, false))?;
    let compute = Compute::new(models, options.models.threads(MOST_DEFAULT_THREADS))?;
    compute.run(|tools| tools.try_out(Stage::Scale)).await??;
    let measurer = &Measurer {
        compute,
        references,
        draws: !options.no_overlays,
        files: Budget::of_files(),
        pixels: Budget::of_pixels(),
    };

    let (mut files, bar) = (ScaleFiles::create(&options.out)?, Bar::new());
    bar.start("photos", listing.sources.len());
    let each = listing
        .sources
        .iter()
        .map(|source| async move { (source, measurer.measure(source).await) });
    let (mut outcomes, mut scaled, mut failed) =
        (stream::iter(each).buffered(measurer.compute.queue_length()), 0, 0);
    while let Some((source, outcome)) = outcomes.next().await {
        match &outcome {
            Ok((photo, drawn)) => {
                scaled += usize::from(photo.found_scale().is_some());
                files.add(&source.path, Ok(photo), drawn.as_deref())?;
            }
            Err(cause) => {
                failed += 1;
                bar.say(&format!("failed: {}: {cause}", source.path));
                files.add(&source.path, Err(cause), None)?;
            }
        }
        bar.advance();
    }
    drop(bar);
    files.publish()?;
    let (without, seconds) =
        (listing.sources.len() - scaled - failed, started.elapsed().as_secs_f32());
    println!(
        "photos: {scaled} with a scale, {without} without, {failed} failed, in {seconds:.1} s"
    );
    Ok(ExitCode::from(u8::from(failed > 0)))
}
