//! `pinscribe taxa submit`.

use std::collections::HashSet;
use std::process::ExitCode;
use std::time::Duration;

use anstream::println;
use anyhow::Result;
use clap::Args;
use pinscribe_catalog::ids;
use pinscribe_fleet::Fleet;
use pinscribe_fleet::intake::Identification;
use pinscribe_fleet::settings::Connection;
use pinscribe_invertebrates::classifier::Rule;
use pinscribe_proto::Lane;
use pinscribe_runtime::Progress;
use pinscribe_survey::{Method, Model, Shelf};

use super::{Inputs, RuleOptions, Using};
use crate::progress::Bar;
use crate::say;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    using: Using,
    /// Return only when every specimen is done or has failed
    #[arg(long)]
    wait: bool,
    /// Overtake backfill
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    connection: Connection,
}

async fn wait_for(fleet: &Fleet, tasks: &HashSet<String>, bar: &Bar) {
    bar.start("specimens", tasks.len());
    while let left @ 1.. = fleet.storage.animal_tasks().await.intersection(tasks).count() {
        bar.advance_to((tasks.len() - left) as u64);
        tokio::time::sleep(Duration::from_millis((10 * left as u64).clamp(100, 5000))).await;
    }
}

pub async fn run(
    Options { inputs, using, wait, live, rules, connection }: Options,
) -> Result<ExitCode> {
    let (model, rules) =
        (using.open(|file| Model::check(file.clone()).map(|_| file))?, rules.read()?);
    let (hash, frames, mut animals) =
        (ids::sha256(&model), using.frames.unwrap_or(0), inputs.find().await?);
    let fleet = Fleet::connect(&connection).await?;
    if !rules.is_empty() {
        rules.note(&fleet.storage.follow().await?.ledger).await?;
    }
    let (mut shelf, found) = (Shelf::of(&fleet.storage.store).await?, animals.len());
    animals
        .iter_mut()
        .for_each(|one| one.inputs = Method::inputs_with_model(one, &hash, frames, using.rule()));
    shelf.drop_done(&mut animals);
    let locations = Vec::from_iter(animals.iter().map(|animal| animal.location.clone()));

    let (bar, lane) = (Bar::new(), if live { Lane::Live } else { Lane::Backfill });
    let how = Identification { model, frames, by_majority: using.rule() == Rule::Majority, lane };
    let tasks = fleet.submit_animals(animals, &how, &bar).await;
    if wait {
        wait_for(&fleet, &tasks, &bar).await;
    }
    drop(bar);
    println!("specimens: {} handed over, {} already done", tasks.len(), found - tasks.len());
    if !wait {
        return Ok(ExitCode::SUCCESS);
    }
    shelf.catch_up(&fleet.storage.store).await?;
    let (newest, mut has_faults) = (shelf.by_location(), false);
    for entry in locations.iter().filter_map(|location| newest.get(location.as_str())) {
        has_faults |= super::complain(&entry.animal, say) || entry.has_unreadable_frames;
        if entry.has_unreadable_frames && entry.animal.error.is_empty() {
            say(&format!(
                "some frames of {} cannot be read; frames.csv has the causes",
                entry.animal.name
            ));
        }
    }
    Ok(ExitCode::from(u8::from(has_faults)))
}
