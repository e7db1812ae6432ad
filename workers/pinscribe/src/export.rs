//! `pinscribe export`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::println;
use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use pinscribe_catalog::{Ledger, ResultFolder};
use pinscribe_fleet::settings::Connection;
use pinscribe_fleet::{Nats, Storage};
use pinscribe_runtime::Compute;
use pinscribe_runtime::options::cores;
use pinscribe_runtime::results::{self, Reduction};
use pinscribe_stages::Models;

use crate::progress::Bar;
use crate::run::print_totals;
use crate::say;

#[derive(Args)]
pub struct Options {
    /// A result folder of `pinscribe run` [default: the workers' store]
    dir: Option<PathBuf>,
    #[arg(long, default_value = "jsonl")]
    format: Format,
    /// Where to write; exporting there again brings it up to date
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A folder like that of `pinscribe run`, with every record
    Jsonl,
}

pub async fn run(
    Options { dir, format: Format::Jsonl, out, connection }: Options,
) -> Result<ExitCode> {
    if let Some(dir) = dir {
        ensure!(ResultFolder::exists(&dir), "{} is no result folder", dir.display());
        let folder = ResultFolder::open(&dir).await?;
        ensure!(
            folder.ledger.catalogue.has_photos()?,
            "{} holds no photos' results",
            dir.display()
        );
        return write(&folder.ledger, Reduction::recorded(&folder.ledger, true).await?, &out).await;
    }
    let storage = Storage::open(&connection)?;
    storage.check_format().await?;
    let reduced =
        async { anyhow::Ok(Nats::connect(&connection, &storage).await?.reduce_now("").await?) };
    match reduced.await.map(|status| status.jobs.iter().map(|job| job.queued + job.unsent).sum()) {
        Ok(0u64) => {}
        Ok(left) => {
            say(&format!("photos that are not finished, and so not in this export: {left}"))
        }
        Err(cause) => say(&format!("exporting what the store holds so far: {cause:#}")),
    }
    let follower = storage.follow().await?;
    let catalogue = &follower.ledger.catalogue;
    write(&follower.ledger, Reduction::of(catalogue, catalogue.sightings()?, true)?, &out).await
}

async fn write(ledger: &Ledger, reduction: Reduction, out: &Path) -> Result<ExitCode> {
    let compute = Compute::new(Models::built_in(), cores())?;
    let totals = results::write(ledger, reduction, out, &compute, &Bar::new()).await?;
    println!("photos: {} done, {} failed", totals.images - totals.failed, totals.failed);
    print_totals(totals, out);
    Ok(ExitCode::SUCCESS)
}
