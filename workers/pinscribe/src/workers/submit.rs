//! `pinscribe submit`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anstream::println;
use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use futures_util::{StreamExt, stream};
use pinscribe_fleet::Fleet;
use pinscribe_fleet::intake::Batch;
use pinscribe_fleet::settings::Connection;
use pinscribe_proto::Lane;
use pinscribe_runtime::options::ReadingOptions;
use pinscribe_runtime::sources::{self, Sources};
use pinscribe_runtime::{Progress, references};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::waiting;
use crate::progress::Bar;
use crate::records::describe::DescriptionOptions;
use crate::say;
use crate::scale::RulerOptions;

const NOTE_EVERY: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Options {
    /// Photos, folders, s3://bucket/prefix, or one manifest (.txt, .csv or .tsv)
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Return only when every photo of the batch is done or has failed
    #[arg(long)]
    wait: bool,
    /// The batch's name. Submitting to it again hands over only what is new [default: the input]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    batch: Option<String>,
    /// Overtake backfill, as a conveyor's photos do
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    reading: ReadingOptions,
    #[command(flatten)]
    rulers: RulerOptions,
    #[command(flatten)]
    description: DescriptionOptions,
    #[command(flatten)]
    connection: Connection,
}

impl Options {
    fn batch_name(&self) -> Result<String> {
        let locate = |input: &PathBuf| {
            sources::location_of(input).with_context(|| format!("cannot list {}", input.display()))
        };
        let locations = self.inputs.iter().map(locate).collect::<Result<Vec<_>>>()?;
        let mut name = locations[0].as_str();
        if locations.len() > 1 {
            name = name.rsplit_once(['/', '\\']).map_or(name, |(folder, _)| folder);
        }
        Ok(self.batch.clone().unwrap_or(if name.is_empty() { "/" } else { name }.into()))
    }

    async fn sources(&self) -> Result<Sources> {
        match &self.inputs[..] {
            [only] if sources::is_manifest(only) => sources::listed_in(only)
                .await
                .with_context(|| format!("cannot use {}", only.display())),
            inputs => Ok(stream::iter(inputs.to_vec()).flat_map(|i| sources::found_in(&i)).boxed()),
        }
    }
}

pub async fn run(options: Options) -> Result<ExitCode> {
    let (name, sources) = (options.batch_name()?, options.sources().await?);
    let (description, rulers) = (options.description.read()?, options.rulers.read()?);
    let fleet = Fleet::connect(&options.connection).await?;
    if !description.is_empty() {
        description.note(&fleet.storage.follow().await?.ledger).await?;
    }
    if let Some(files) = &rulers {
        references::mirror(&fleet.storage.store, files).await?;
    }
    let lane = if options.live { Lane::Live } else { Lane::Backfill };
    let batch = Batch::new(fleet.clone(), &name, lane, &options.reading)?;

    let finished = CancellationToken::new();
    let hand_over = async {
        let _tell = finished.drop_guard_ref();
        batch.hand_over(&name, sources).await
    };
    let show_progress = async {
        // The files are counted only if handing them over takes a while.
        let count = async {
            sleep(NOTE_EVERY).await;
            Some(options.sources().await.ok()?.count().await)
        };
        let Some(Some(all)) = finished.run_until_cancelled(count).await else { return };
        let bar = Bar::new();
        bar.start("handing over", all);
        while !finished.is_cancelled() {
            bar.advance_to(batch.through());
            fleet.note_unsent(&name, (all as u64).saturating_sub(batch.through())).await;
            finished.run_until_cancelled(sleep(NOTE_EVERY)).await;
        }
    };
    let (tally, ()) = tokio::join!(hand_over, show_progress);
    let tally = tally.context("submit again to go on from here")?;
    fleet.note_unsent(&name, 0).await;
    tally.passed_over.notice().inspect(|notice| say(notice));
    ensure!(tally.handed_over + tally.known > 0, "found no JPEG, PNG, TIFF or WebP images");
    println!(
        "batch {}: {} handed over, {} handed over before",
        crate::printable(&name),
        tally.handed_over,
        tally.known
    );
    if options.wait {
        return Ok(waiting::for_job(&fleet, &name).await);
    }
    if tally.unreadable > 0 {
        say(&format!(
            "files that could not be read: {}; see `pinscribe failures`",
            tally.unreadable
        ));
    }
    Ok(ExitCode::from(u8::from(tally.unreadable > 0)))
}
