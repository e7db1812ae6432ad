//! `pinscribe reprocess`.

use std::collections::HashSet;
use std::process::ExitCode;

use anstream::println;
use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};
use pinscribe_catalog::Catalogue;
use pinscribe_fleet::Fleet;
use pinscribe_fleet::intake::reprocessing;
use pinscribe_fleet::settings::Connection;
use pinscribe_proto::Stage;
use pinscribe_runtime::{Progress, references};

use super::waiting;
use crate::printable;
use crate::progress::Bar;
use crate::scale::RulerOptions;

#[derive(Args)]
pub struct Options {
    /// The first stage to run again; all after it run too
    #[arg(long, value_name = "STAGE")]
    from: From,
    /// Only the photos of this batch
    #[arg(long, value_name = "NAME")]
    batch: Option<String>,
    /// Its name in the status. Give the same again to resume [default: the stage and the time]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Return only when every photo is done or has failed
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    rulers: RulerOptions,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, ValueEnum)]
enum From {
    Detect,
    Classify,
    Orient,
    Ocr,
    Parse,
    Scale,
}

impl From {
    fn stage(self) -> Stage {
        match self {
            Self::Detect => Stage::Detect,
            Self::Classify => Stage::Classify,
            Self::Orient => Stage::Orient,
            Self::Ocr => Stage::Ocr,
            Self::Parse => Stage::Parse,
            Self::Scale => Stage::Scale,
        }
    }
}

/// One location for each image that the job has not yet done.
fn locations(catalogue: &Catalogue, batch: Option<&str>, job: &str) -> Result<Vec<String>> {
    let (mut images, mut done, mut found) = (HashSet::new(), HashSet::new(), vec![]);
    let mut page = catalogue.sightings_after("")?;
    while let Some(after) = page.last().map(|last| last.location.clone()) {
        for seen in page.into_iter().filter(|seen| seen.error.is_empty()) {
            ensure!(seen.batch != job, "a batch is already named {job}");
            if seen.ticket().job == job {
                done.insert(seen.image_id.clone());
            }
            if batch.is_none_or(|batch| batch == seen.batch) && images.insert(seen.image_id.clone())
            {
                found.push((seen.image_id, seen.location));
            }
        }
        page = catalogue.sightings_after(&after)?;
    }
    ensure!(!found.is_empty(), "found no finished photos to process again");
    Ok(found.into_iter().filter(|(image, _)| !done.contains(image)).map(|(_, at)| at).collect())
}

pub async fn run(options: Options) -> Result<ExitCode> {
    let (fleet, from) = (Fleet::connect(&options.connection).await?, options.from.stage());
    if let Some(files) = options.rulers.read()? {
        references::mirror(&fleet.storage.store, &files).await?;
    }
    let time = chrono::Utc::now().format("%FT%T%.3fZ");
    let job = options.name.unwrap_or_else(|| format!("{}-again-{time}", from.name()));
    let follower = fleet.storage.follow().await?;
    let catalogue = &follower.ledger.catalogue;
    let locations = locations(catalogue, options.batch.as_deref(), &job)?;
    println!("{}: {} photos from {}", printable(&job), locations.len(), from.name());

    let (bar, mut sent) = (Bar::new(), 0);
    bar.start("handing over", locations.len());
    for chunk in locations.chunks(fleet.manifest_size()) {
        let mut tasks = vec![];
        for location in chunk {
            if let Some(sighting) = catalogue.sighting(location)? {
                let photo = catalogue.photo_of(&sighting)?;
                tasks.push(reprocessing(sighting, photo, from, &job));
            }
        }
        fleet.enqueue(tasks).await;
        sent += chunk.len();
        fleet.note_unsent(&job, (locations.len() - sent) as u64).await;
        bar.advance_to(sent as u64);
    }
    drop(bar);
    Ok(if options.wait { waiting::for_job(&fleet, &job).await } else { ExitCode::SUCCESS })
}
