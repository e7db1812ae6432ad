//! `pinscribe failures` and `pinscribe retry`.

use std::collections::BTreeSet;
use std::io::{Write, stdout};
use std::process::ExitCode;

use anstream::println;
use anyhow::Result;
use clap::Args;
use pinscribe_fleet::Fleet;
use pinscribe_fleet::intake::retrying;
use pinscribe_fleet::settings::Connection;
use pinscribe_proto::question::Topic;
use pinscribe_proto::{FailuresQuestion, Sighting};
use serde_json::json;

use super::waiting;
use crate::{printable, say};

#[derive(Args)]
pub struct Which {
    /// Only those of this batch
    #[arg(long, value_name = "NAME")]
    batch: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Args)]
pub struct ListOptions {
    /// One JSON object a line
    #[arg(long)]
    json: bool,
    /// Also strike them from the status and the exports
    #[arg(long)]
    dismiss: bool,
    #[command(flatten)]
    which: Which,
}

#[derive(Args)]
pub struct RetryOptions {
    /// Return only when their batches have nothing left to do
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    which: Which,
}

pub fn question(job: &str, after: &str, dismiss: bool) -> Topic {
    Topic::Failures(FailuresQuestion { job: job.into(), after: after.into(), dismiss })
}

pub fn describe(sighting: &Sighting) -> String {
    let failure = sighting.ticket().failure.clone().unwrap_or_default();
    format!("{}: in {}: {}", sighting.path, failure.stage().name(), failure.cause)
}

impl Which {
    async fn each_page(
        &self,
        fleet: &Fleet,
        dismiss: bool,
        mut take: impl AsyncFnMut(Vec<Sighting>) -> Result<()>,
    ) -> Result<()> {
        let (job, mut after) = (self.batch.as_deref().unwrap_or_default(), String::new());
        loop {
            let page = fleet.nats.ask(question(job, &after, dismiss)).await?.failures;
            let Some(last) = page.last() else { return Ok(()) };
            after.clone_from(&last.location);
            take(page).await?;
        }
    }
}

pub async fn list(ListOptions { json, dismiss, which }: ListOptions) -> Result<()> {
    let fleet = Fleet::connect(&which.connection).await?;
    let line = |sighting: &Sighting| match sighting.ticket().failure.as_ref().filter(|_| json) {
        None => printable(&describe(sighting)),
        Some(failure) => json!({
            "image": sighting.path, "batch": sighting.ticket().job,
            "stage": failure.stage().name(), "error": failure.cause,
        })
        .to_string(),
    };
    let print = async |page: Vec<Sighting>| {
        Ok(page.iter().try_for_each(|sighting| writeln!(stdout(), "{}", line(sighting)))?)
    };
    which.each_page(&fleet, dismiss, print).await
}

pub async fn retry(RetryOptions { wait, which }: RetryOptions) -> Result<ExitCode> {
    let fleet = Fleet::connect(&which.connection).await?;
    let (mut failed, mut retried, mut jobs) = (0, 0, BTreeSet::new());
    let enqueue = async |page: Vec<Sighting>| {
        failed += page.len();
        jobs.extend(page.iter().map(|sighting| sighting.ticket().job.clone()));
        let tasks: Vec<_> = page.into_iter().filter_map(retrying).collect();
        retried += tasks.len();
        fleet.enqueue(tasks).await;
        Ok(())
    };
    which.each_page(&fleet, false, enqueue).await?;
    println!("photos queued again: {retried}");
    if failed > retried {
        say(&format!("files that never reached the store, to submit again: {}", failed - retried));
    }
    let mut status = ExitCode::from(u8::from(failed > retried));
    for job in jobs.iter().filter(|job| wait && !job.is_empty()) {
        if waiting::for_job(&fleet, job).await != ExitCode::SUCCESS {
            status = ExitCode::from(1);
        }
    }
    Ok(status)
}
