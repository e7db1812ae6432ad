use std::fs;
use std::path::Path;

use pinscribe_rig::{STAGES, until};

use super::{exported, generate, rig, rig_with};

#[test]
fn the_workers_give_what_run_gives() {
    let mut rig = rig();
    let real = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/real/photos");
    let photos = if real.exists() { real.to_str().unwrap() } else { "photos" };
    if !real.exists() {
        generate(&rig, 40);
    }
    rig.run(&["run", photos, "--out", "reference"]);
    rig.start(&[&STAGES[..], &["classify-2", "ingest-2"]].concat());
    assert!(rig.run(&["submit", photos, "--wait"]).contains(" done, 0 failed"));
    rig.assert_same_as("reference");
    for crop in exported(&rig, "labels", "crop") {
        let [ours, theirs] = ["exported", "reference"].map(|at| fs::read(rig.path(at).join(&crop)));
        assert!(ours.unwrap() == theirs.unwrap(), "{crop}");
    }
}

#[test]
fn options_reach_the_workers_and_a_photo_too_large_for_a_message_goes_by_the_store() {
    let mut rig = rig_with("max_payload: 2048");
    generate(&rig, 4);
    rig.start(&STAGES);
    for options in [&["--skip", "orient", "--code-pattern", "."][..], &["--single-labels"]] {
        rig.run(&[&["run", "photos", "--out", "reference"], options].concat());
        rig.run(&[&["submit", "photos", "--wait"], options].concat());
        rig.assert_same_as("reference");
    }
    assert!(rig.path("s3/museum/results/drafts").exists());
}

#[test]
fn reprocessing_brings_in_a_new_model_and_keeps_the_ids() {
    let mut rig = rig();
    generate(&rig, 5);
    rig.run(&["run", "photos", "--out", "reference"]);
    rig.env.insert("PINSCRIBE_NO_SECOND_READER", "true".into());
    rig.start(&STAGES);
    rig.run(&["submit", "photos", "--wait"]);
    assert!(!exported(&rig, "labels", "models")[0].contains("second_reader"));

    rig.env.remove("PINSCRIBE_NO_SECOND_READER");
    rig.signal("ocr", "TERM");
    assert!(rig.await_end("ocr").success());
    rig.start(&["ocr"]);
    let again = |from| rig.run(&["reprocess", "--from", from, "--name", from, "--wait"]);
    assert!(again("ocr").contains("5 done"));
    rig.assert_same_as("reference");
    assert_eq!(rig.metric("detect", "pinscribe_tasks_total"), 5.0);
    assert!(again("ocr").contains("0 photos from ocr"), "a name resumes");
    for from in ["scale", "parse", "orient", "classify", "detect"] {
        again(from);
        rig.assert_same_as("reference");
    }
    assert_eq!(rig.metric("detect", "pinscribe_tasks_total"), 10.0);
}

#[test]
fn a_new_label_is_placed_before_the_next_pass_and_keeps_that_cluster() {
    let mut rig = rig();
    generate(&rig, 2);
    rig.env.insert("PINSCRIBE_LOG_LEVEL", "debug".into());
    rig.start(&STAGES);
    rig.run(&["submit", "photos/sample-00001.jpg", "--wait"]);
    rig.run(&["submit", "photos/sample-00002.jpg"]);
    until("its labels are counted", || rig.status()["collection"]["labels"] == 6);
    let placed = rig.events("reduce", "placed");
    let clusters = exported(&rig, "labels", "cluster");
    for (label, cluster) in exported(&rig, "labels", "id").iter().zip(&clusters).skip(3) {
        assert!(
            placed.iter().any(|event| event["label"] == **label && event["cluster"] == **cluster)
        );
    }
    assert_eq!(clusters[..2], clusters[3..5]);
}
