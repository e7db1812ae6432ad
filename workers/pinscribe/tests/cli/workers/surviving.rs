use std::fs;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::StreamExt;
use pinscribe_rig::flaky::{self, Faults};
use pinscribe_rig::{ALL_BUT_REDUCE, Rig, STAGES, kills, until};

use super::{block_on, generate, put, rig, sample, total};

#[test]
fn sigkill_at_random_moments_loses_and_doubles_nothing() {
    let mut rig = rig();
    generate(&rig, 60);
    assert!(kills::survive(&mut rig, "photos", 24, 1, |_| ()) > 0);
}

#[test]
fn an_outage_fails_no_photo_and_no_liveness_probe() {
    let mut rig = rig();
    generate(&rig, 12);
    rig.run(&["run", "photos", "--out", "reference"]);
    rig.start(&["detect"]);
    until("it is ready", || rig.page("detect", "/readyz").0 == 200);
    rig.signal("detect", "STOP");
    rig.start(&["ingest"]);
    rig.run(&["submit", "photos"]);
    until("all wait for detect", || rig.status()["stages"][1]["backfill"] == 12);
    rig.kill("s3");
    rig.signal("detect", "CONT");
    until("faults pile up", || rig.metric("detect", "pinscribe_faults_total") > 20.0);
    assert_eq!(rig.page("detect", "/readyz"), (503, "the store does not answer\n".into()));
    assert!(rig.metric("detect", "pinscribe_tasks_in_hand") <= 6.0);
    rig.kill("nats");
    until("it misses NATS", || rig.page("detect", "/readyz").1 == "NATS does not answer\n");
    assert_eq!(rig.page("detect", "/healthz").0, 200);

    rig.start(&[&STAGES[2..], &["nats", "s3"]].concat());
    rig.await_servers();
    assert!(rig.run(&["submit", "photos", "--wait"]).contains("12 done, 0 failed"));
    rig.assert_same_as("reference");
}

#[test]
fn the_store_alone_brings_everything_back() {
    let mut rig = rig();
    generate(&rig, 8);
    rig.run(&["run", "photos", "--out", "reference"]);
    rig.env.insert("PINSCRIBE_TAKEOVER_SECONDS", "600".into());
    rig.start(&STAGES);
    rig.run(&["submit", "photos/sample-00001.jpg", "--wait"]);
    rig.kill("ocr");
    rig.run(&["submit", "photos"]);
    until("the rest wait for ocr", || total(&rig, "batches", "queued") == 7);
    for (process, disk) in [("nats", "nats"), ("reduce", "state")] {
        rig.kill(process);
        fs::remove_dir_all(rig.path(disk)).unwrap();
    }
    fs::remove_dir_all(rig.path("photos")).unwrap();

    rig.start(&["nats", "ocr", "reduce"]);
    rig.await_servers();
    assert!(rig.run(&["recover"]).contains("queued again: 7"));
    until("all are done", || total(&rig, "batches", "done") == 8);
    rig.assert_same_as("reference");
}

#[test]
fn a_standby_takes_over_and_the_frozen_leader_does_no_harm() {
    let mut rig = rig();
    generate(&rig, 10);
    rig.run(&["run", "photos", "--out", "reference"]);
    rig.start(&STAGES);
    rig.await_event("reduce", "leading");
    rig.start(&["reduce-2"]);
    rig.run(&["submit", "photos/sample-00001.jpg", "--wait"]);
    assert!(rig.events("reduce-2", "leading").is_empty());

    rig.signal("reduce", "STOP");
    rig.run(&["submit", "photos"]);
    until("the standby has written", || rig.metric("reduce-2", "pinscribe_tasks_total") > 0.0);
    rig.signal("reduce", "CONT");
    until("the old leader stands by", || rig.events("reduce", "standing by").len() > 1);
    rig.run(&["submit", "photos", "--wait"]);
    rig.assert_same_as("reference");
}

#[test]
fn sigterm_drains_so_that_nothing_is_done_twice() {
    let mut rig = rig();
    generate(&rig, 24);
    rig.env.insert("PINSCRIBE_TAKEOVER_SECONDS", "600".into());
    rig.start(&STAGES);
    rig.run(&["submit", "photos"]);
    for stage in STAGES {
        until("it is at work", || rig.metric(stage, "pinscribe_tasks_total") > 0.0);
        rig.signal(stage, "TERM");
        assert!(rig.await_end(stage).success());
        rig.start(&[stage]);
    }
    assert!(rig.run(&["submit", "photos", "--wait"]).contains("24 done"));
    STAGES
        .iter()
        .for_each(|stage| assert_eq!(rig.metric(stage, "pinscribe_redelivered_total"), 0.0));
}

#[test]
fn a_consumer_that_nats_restores_to_an_older_state_is_mended() {
    let mut rig = rig();
    generate(&rig, 9);
    let stream =
        rig.run(&["setup"]).split_whitespace().nth(2).unwrap().replace("-live", "-backfill");
    block_on(async {
        let nats = async_nats::connect(&rig.env["PINSCRIBE_NATS_URL"]).await.unwrap();
        // NATS itself forgets what lies before a stream's first message, so one must stay.
        let unclaimed = stream.replace("-backfill", ".backfill.unclaimed");
        nats.request(unclaimed, "".into()).await.unwrap();
        rig.run(&["submit", "photos"]);
        let take = format!("$JS.API.CONSUMER.MSG.NEXT.{stream}.ingest");
        for _ in 0..9 {
            let (inbox, subject) = (nats.new_inbox(), take.clone());
            let mut answers = nats.subscribe(inbox.clone()).await.unwrap();
            nats.publish_with_reply(subject, inbox, "1".into()).await.unwrap();
            answers.next().await.unwrap();
        }
    });
    let state = rig.path(&format!("nats/jetstream/$G/streams/{stream}/obs/ingest/o.dat"));
    let while_nats_is_down = |rig: &mut Rig, act: &mut dyn FnMut()| {
        rig.signal("nats", "TERM");
        rig.await_end("nats");
        act();
        rig.start(&["nats"]);
        rig.await_servers();
    };
    let mut unacknowledged = vec![];
    while_nats_is_down(&mut rig, &mut || unacknowledged = fs::read(&state).unwrap());
    rig.start(&STAGES);
    rig.run(&["submit", "photos", "--wait"]);
    while_nats_is_down(&mut rig, &mut || fs::write(&state, &unacknowledged).unwrap());

    rig.await_event("reduce", "making a consumer afresh");
    put(&rig, "photos/new.jpg", sample(99));
    assert!(rig.run(&["submit", "photos", "--wait"]).contains("10 done"));
    until("nothing is left", || total(&rig, "stages", "backfill") == 0);
}

#[test]
fn a_nats_cluster_may_lose_its_leader() {
    let mut rig = Rig::clustered(env!("CARGO_BIN_EXE_pinscribe"));
    generate(&rig, 30);
    rig.run(&["run", "photos", "--out", "reference"]);
    rig.start(&STAGES);
    rig.spawn("submit", rig.pinscribe(&["submit", "photos", "--wait"]));
    until("it is at work", || rig.metric("detect", "pinscribe_tasks_total") > 0.0);
    rig.kill(rig.leader_of("-backfill"));
    assert!(rig.await_end("submit").success());
    rig.assert_same_as("reference");
}

#[test]
fn a_store_that_errs_and_hangs_fails_no_photo() {
    let mut rig = rig();
    generate(&rig, 12);
    rig.run(&["run", "photos", "--out", "reference"]);
    let direct = rig.env["AWS_ENDPOINT_URL"].clone();
    rig.start(&["reduce"]);
    rig.run(&["submit", "photos"]);
    let faults = Faults { delay: Duration::from_millis(20), errors: 0.05, hangs: 0.02 };
    let (proxy, _serving) = flaky::interpose(&mut rig, faults, 1);
    rig.start(ALL_BUT_REDUCE);
    rig.env.insert("AWS_ENDPOINT_URL", direct);
    until("all are done", || total(&rig, "batches", "done") == 12);
    assert!(proxy.spoiled.load(Relaxed) > 0);
    rig.assert_same_as("reference");
}
