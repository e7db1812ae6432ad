//! `pinscribe taxa identify` and `pinscribe taxa measure`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anstream::println;
use anyhow::Result;
use clap::Args;
use futures_util::{StreamExt, TryStreamExt, stream};
use pinscribe_catalog::ResultFolder;
use pinscribe_proto::Animal;
use pinscribe_runtime::Progress;
use pinscribe_runtime::options::{ModelOptions, cores};
use pinscribe_survey::{Examiner, Method, Model, Shelf, from_locations, shelf};

use super::{Inputs, RuleOptions, Using, complain, write_files};
use crate::progress::Bar;
use crate::run::{MOST_DEFAULT_THREADS, load_models};
use crate::say;

#[derive(Args)]
struct Job {
    #[command(flatten)]
    inputs: Inputs,
    /// The result folder; a second run into it does only what is new
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    rules: RuleOptions,
}

#[derive(Args)]
#[command(mut_arg("no_second_reader", |option| option.hide(true)))]
pub struct Options {
    #[command(flatten)]
    using: Using,
    #[command(flatten)]
    job: Job,
    #[command(flatten, next_help_heading = "Models")]
    models: ModelOptions,
}

#[derive(Args)]
pub struct MeasureOptions {
    #[command(flatten)]
    job: Job,
    /// Each specimen is of the taxon whose folder it is in
    #[arg(long)]
    as_filed: bool,
}

pub async fn run(Options { using, job, models }: Options) -> Result<ExitCode> {
    let method = || {
        load_models(&models, false)?;
        Ok(Method::Identify(
            using.open(Model::parse)?.into(),
            using.frames.unwrap_or(0),
            using.rule(),
        ))
    };
    job.run(method, models.threads(MOST_DEFAULT_THREADS)).await
}

pub async fn measure(MeasureOptions { job, as_filed }: MeasureOptions) -> Result<ExitCode> {
    job.run(|| Ok(if as_filed { Method::AsFiled } else { Method::Measure }), cores()).await
}

/// `found` are the locations of this run's specimens.
fn tell_of_vanished(shelf: &Shelf, found: &HashSet<String>) {
    let (specimens, newest) = (shelf.specimens(), shelf.by_location());
    let is_gone = |animal: &Animal| match found.contains(&animal.location) {
        true => newest[animal.location.as_str()].animal.id != animal.id,
        false => {
            !pinscribe_runtime::sources::is_in_bucket(&animal.location)
                && !std::path::Path::new(&animal.location).exists()
        }
    };
    let gone = Vec::from_iter(
        specimens.iter().map(|one| &one.entry.animal).filter(|animal| is_gone(animal)),
    );
    if let Some(first) = gone.first() {
        say(&format!(
            "specimens whose frames are gone, and that keep their results: {}, such as {}",
            gone.len(),
            first.name
        ));
    }
}

impl Job {
    async fn run(
        self,
        method: impl FnOnce() -> Result<Method>,
        threads: usize,
    ) -> Result<ExitCode> {
        let (started, rules, mut animals) =
            (Instant::now(), self.rules.read()?, self.inputs.find().await?);
        let (method, examiner) = (&tokio::task::block_in_place(method)?, &Examiner::new(threads)?);
        let folder = ResultFolder::open_survey(&self.out).await?;
        let (store, now) = (&folder.ledger.store, chrono::Utc::now().timestamp_micros());
        rules.note(&folder.ledger).await?;

        let (mut shelf, found) = (
            Shelf::of(store).await?,
            HashSet::from_iter(animals.iter().map(|one| one.location.clone())),
        );
        animals
            .iter_mut()
            .for_each(|animal| (animal.inputs, animal.examined) = (method.inputs(animal), now));
        shelf.drop_done(&mut animals);
        let (bar, new, read) = (Bar::new(), animals.len(), &from_locations());
        bar.start("specimens", new);
        let examine = async |animal| {
            let (animal, portraits) = examiner.fetch(animal, read).await.examine(method).await;
            shelf::put(store, &animal, portraits.as_ref()).await?;
            bar.advance();
            anyhow::Ok(complain(&animal, |fault| bar.say(fault)))
        };
        let faults: Vec<bool> = stream::iter(animals)
            .map(examine)
            .buffer_unordered(examiner.queue_length())
            .try_collect()
            .await?;
        drop(bar);

        shelf.catch_up(store).await?;
        tell_of_vanished(&shelf, &found);
        let seconds = started.elapsed().as_secs_f32();
        println!("specimens: {new} read, {} already done, in {seconds:.1} s", found.len() - new);
        write_files(&self.out, &folder.ledger, &shelf).await?;
        Ok(ExitCode::from(u8::from(faults.contains(&true))))
    }
}
