//! Every metric, named and described in one place.

use std::time::Duration;

use anyhow::Result;
use metrics::{counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use pinscribe_proto::{Collection, Lane, Stage};

const TASKS: &str = "pinscribe_tasks_total";
const TASK_SECONDS: &str = "pinscribe_task_seconds";
const IN_HAND: &str = "pinscribe_tasks_in_hand";
const REDELIVERED: &str = "pinscribe_redelivered_total";
const FAULTS: &str = "pinscribe_faults_total";
const HANDED_OVER: &str = "pinscribe_handed_over_total";
const LEADING: &str = "pinscribe_reducer_leading";
const BACKLOG: &str = "pinscribe_backlog";
const OLDEST: &str = "pinscribe_oldest_unfinished_seconds";
const FAILED: &str = "pinscribe_failed_photos";
const REPUBLISHED: &str = "pinscribe_republished_total";
const COLLECTION: &str = "pinscribe_collection";

const BUCKETS: [f64; 12] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0, 300.0];

pub fn install(stage: Stage) -> Result<PrometheusHandle> {
    let handle = PrometheusBuilder::new().set_buckets(&BUCKETS)?.install_recorder()?;
    describe_counter!(TASKS, "Tasks that this worker finished");
    describe_histogram!(TASK_SECONDS, "From fetching a task to passing it on");
    describe_gauge!(IN_HAND, "Tasks fetched and not yet acknowledged");
    describe_counter!(REDELIVERED, "Tasks that had been delivered before");
    describe_counter!(FAULTS, "Calls to NATS or the store that failed and will be tried again");
    describe_counter!(HANDED_OVER, "Files that this watcher handed over");
    describe_gauge!(LEADING, "1 for the reducer that leads, 0 for a standby");
    describe_gauge!(BACKLOG, "Tasks waiting for a stage or in its hands");
    describe_gauge!(OLDEST, "Age of the oldest task without an outcome");
    describe_gauge!(FAILED, "Failures that have been neither retried nor dismissed");
    describe_counter!(REPUBLISHED, "Tasks published again from a manifest");
    describe_gauge!(COLLECTION, "Labels and clusters, and the specimens of the last global pass");
    // A rate needs a series that began at zero.
    for lane in Lane::ALL {
        [false, true].into_iter().for_each(|failed| tasks(stage, lane, failed).increment(0));
    }
    for system in ["nats", "store"] {
        counter!(FAULTS, "system" => system).increment(0);
    }
    counter!(REDELIVERED, "stage" => stage.name()).increment(0);
    republished(0);
    in_hand(stage, 0);
    Ok(handle)
}

fn tasks(stage: Stage, lane: Lane, failed: bool) -> metrics::Counter {
    let outcome = if failed { "failed" } else { "done" };
    counter!(TASKS, "stage" => stage.name(), "lane" => lane.name(), "outcome" => outcome)
}

pub fn finished(stage: Stage, lane: Lane, failed: bool, took: Duration) {
    tasks(stage, lane, failed).increment(1);
    histogram!(TASK_SECONDS, "stage" => stage.name()).record(took);
}

pub fn in_hand(stage: Stage, count: usize) {
    gauge!(IN_HAND, "stage" => stage.name()).set(count as f64);
}

pub fn redelivered(stage: Stage) {
    counter!(REDELIVERED, "stage" => stage.name()).increment(1);
}

pub fn fault(system: &'static str) {
    counter!(FAULTS, "system" => system).increment(1);
}

pub fn handed_over(count: usize) {
    counter!(HANDED_OVER).increment(count as u64);
}

pub fn republished(count: usize) {
    counter!(REPUBLISHED).increment(count as u64);
}

/// A standby reports zeros, so that the greatest of each gauge is the leader's.
pub fn leading(leads: bool) {
    gauge!(LEADING).set(u8::from(leads));
    if !leads {
        for lane in Lane::ALL {
            Stage::workers().for_each(|stage| backlog(stage, lane, 0));
            oldest(lane, Duration::ZERO);
        }
        Stage::ALL.into_iter().for_each(|stage| failed(stage, 0));
        collection(Collection::default());
    }
}

pub fn backlog(stage: Stage, lane: Lane, count: u64) {
    gauge!(BACKLOG, "stage" => stage.name(), "lane" => lane.name()).set(count as f64);
}

pub fn oldest(lane: Lane, age: Duration) {
    gauge!(OLDEST, "lane" => lane.name()).set(age);
}

pub fn failed(stage: Stage, count: u64) {
    gauge!(FAILED, "stage" => stage.name()).set(count as f64);
}

pub fn collection(Collection { specimens, labels, clusters, .. }: Collection) {
    for (of, count) in [("specimens", specimens), ("labels", labels), ("clusters", clusters)] {
        gauge!(COLLECTION, "of" => of).set(count as f64);
    }
}
