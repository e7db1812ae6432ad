//! `--wait`.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use pinscribe_fleet::{Fleet, ReducerAbsent};
use pinscribe_proto::question::Topic;
use pinscribe_proto::{Answer, StatusQuestion};
use pinscribe_runtime::Progress;
use tokio::time::sleep;

use super::failures;
use crate::progress::Bar;
use crate::say;

const MOST_FAILURES_SHOWN: usize = 20;

/// Asks until a reducer answers.
pub async fn for_reducer<F: Future<Output = Result<Answer, ReducerAbsent>>>(
    ask: impl Fn() -> F,
) -> Answer {
    let (started, mut told) = (Instant::now(), false);
    loop {
        match ask().await {
            Ok(answer) => return answer,
            Err(absent) if !told && started.elapsed() > Duration::from_secs(3) => {
                say(&format!("waiting: {absent}"));
                told = true;
            }
            Err(_) => sleep(Duration::from_millis(250)).await,
        }
    }
}

/// Waits until a job has no photo left, and a global pass has seen them all. Without a name it
/// waits for every job.
pub async fn for_job(fleet: &Fleet, job: &str) -> ExitCode {
    let question = StatusQuestion { job: job.into(), ..StatusQuestion::default() };
    let (bar, mut most) = (Bar::new(), None);
    loop {
        let status = for_reducer(|| fleet.nats.ask(Topic::Status(question.clone()))).await;
        let left: u64 = status.jobs.iter().map(|job| job.queued).sum();
        if left == 0 {
            break;
        }
        let most = *most.get_or_insert_with(|| {
            bar.start("photos", left as usize);
            left
        });
        bar.advance_to(most.saturating_sub(left));
        sleep(Duration::from_millis((10 * left).clamp(100, 2000))).await;
    }
    drop(bar);
    let jobs = for_reducer(|| fleet.nats.reduce_now(job)).await.jobs;
    let (done, failed) =
        jobs.iter().fold((0, 0), |sum, job| (sum.0 + job.done, sum.1 + job.failed));
    let page = for_reducer(|| fleet.nats.ask(failures::question(job, "", false))).await.failures;
    for sighting in page.iter().take(MOST_FAILURES_SHOWN) {
        say(&format!("failed: {}", failures::describe(sighting)));
    }
    if page.len() > MOST_FAILURES_SHOWN {
        say("`pinscribe failures` lists the rest");
    }
    println!("photos: {done} done, {failed} failed");
    ExitCode::from(u8::from(failed > 0))
}
