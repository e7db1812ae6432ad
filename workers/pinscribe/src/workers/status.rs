//! `pinscribe status`.

use std::time::Duration;

use anstream::println;
use anyhow::Result;
use clap::Args;
use indicatif::HumanDuration;
use pinscribe_fleet::Fleet;
use pinscribe_fleet::settings::Connection;
use pinscribe_proto::question::Topic;
use pinscribe_proto::{Answer, Lane, StageStatus, StatusQuestion};
use serde_json::{Value, json};

use crate::{printable, say};

const MOST_BATCHES_SHOWN: usize = 20;
const BATCH_COLUMNS: [&str; 7] =
    ["batch", "done", "failed", "queued", "unsent", "per_second", "seconds_left"];
const STAGE_COLUMNS: [&str; 6] =
    ["stage", "live", "backfill", "failed", "per_second", "seconds_left"];

#[derive(Args)]
pub struct Options {
    /// Only this batch
    #[arg(long, value_name = "NAME")]
    batch: Option<String>,
    /// One JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(options: Options) -> Result<()> {
    let fleet = Fleet::connect(&options.connection).await?;
    let question = StatusQuestion { job: options.batch.unwrap_or_default(), ..Default::default() };
    let answer = fleet.nats.ask(Topic::Status(question)).await;
    let mut status = match &answer {
        Ok(answer) => describe(answer, true),
        Err(absent) => {
            say(&format!("{absent}, so only the backlogs are known"));
            describe(&backlogs(&fleet).await?, false)
        }
    };
    let animals = fleet.storage.animal_tasks().await.len();
    status["invertebrates_waiting"] = animals.into();
    if options.json {
        println!("{status}");
        return Ok(());
    }
    let rows = |key: &str| status[key].as_array().map_or(&[][..], Vec::as_slice);
    let (shown, rest) = rows("batches").split_at(rows("batches").len().min(MOST_BATCHES_SHOWN));
    if !shown.is_empty() {
        print_table(&BATCH_COLUMNS, shown);
        if !rest.is_empty() {
            println!("and {} more, which --json lists", rest.len());
        }
        println!();
    }
    print_table(&STAGE_COLUMNS, rows("stages"));
    if animals > 0 {
        println!("\ninvertebrates waiting: {animals}");
    }
    if let Some(all) = answer.ok().and_then(|answer| answer.collection) {
        println!(
            "\n{} labels with text in {} clusters; {} specimens at the last global pass",
            all.labels, all.clusters, all.specimens
        );
    }
    Ok(())
}

async fn backlogs(fleet: &Fleet) -> Result<Answer> {
    let live = fleet.nats.depths(Lane::Live).await?;
    let both = live.into_iter().zip(fleet.nats.depths(Lane::Backfill).await?);
    let stages = both.map(|(live, backfill)| StageStatus {
        stage: live.stage.into(),
        live: live.backlog,
        backfill: backfill.backlog,
        ..StageStatus::default()
    });
    Ok(Answer { stages: stages.collect(), ..Answer::default() })
}

/// None where there is work and no progress.
fn seconds_left(left: u64, per_second: f64) -> Option<u64> {
    let seconds = if left == 0 { 0.0 } else { (left as f64 / per_second).ceil() };
    seconds.is_finite().then_some(seconds as u64)
}

fn describe(answer: &Answer, by_reducer: bool) -> Value {
    let rounded = |rate: f64| by_reducer.then_some((rate * 100.0).round() / 100.0);
    let batches = answer.jobs.iter().map(|job| {
        json!({
            "batch": job.name, "done": job.done, "failed": job.failed, "queued": job.queued,
            "unsent": job.unsent, "per_second": rounded(job.per_second),
            "seconds_left": seconds_left(job.queued + job.unsent, job.per_second),
        })
    });
    // A stage has yet to do all that waits for it or for a stage before it.
    let mut left = 0;
    let stages = answer.stages.iter().map(|stage| {
        left += stage.live + stage.backfill;
        json!({
            "stage": stage.stage().name(), "live": stage.live, "backfill": stage.backfill,
            "failed": by_reducer.then_some(stage.failed), "per_second": rounded(stage.per_second),
            "seconds_left": seconds_left(left, stage.per_second),
        })
    });
    let collection = answer.collection.map(
        |all| json!({"specimens": all.specimens, "labels": all.labels, "clusters": all.clusters}),
    );
    json!({
        "reducer": by_reducer, "batches": Vec::from_iter(batches), "stages": Vec::from_iter(stages),
        "collection": collection,
    })
}

fn print_table(columns: &[&str], rows: &[Value]) {
    let heading = |column: &&str| column.replace("seconds_left", "time left").replace('_', " ");
    let cell = |row: &Value, column: &str| match &row[column] {
        Value::Null => "?".into(),
        Value::String(text) => printable(text),
        seconds if column == "seconds_left" => match seconds.as_u64().unwrap_or_default() {
            0 => "-".into(),
            seconds => HumanDuration(Duration::from_secs(seconds)).to_string(),
        },
        number => number.to_string(),
    };
    let mut table: Vec<Vec<String>> = vec![columns.iter().map(heading).collect()];
    table.extend(rows.iter().map(|row| columns.iter().map(|column| cell(row, column)).collect()));
    let width =
        |column: usize| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    for row in &table {
        let numbers = (1..row.len()).map(|column| format!("  {:>1$}", row[column], width(column)));
        println!("{:2$}{}", row[0], numbers.collect::<String>(), width(0));
    }
}
