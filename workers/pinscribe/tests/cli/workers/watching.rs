use std::fs::File;
use std::io::Write;

use pinscribe_rig::{STAGES, until};

use super::{exported, put, rig, sample, total, upload};

fn side(name: &str) -> String {
    format!("belt/0b7c1f52-9e1d-4c55-8a3e-5d2f6a7b8c90_label_{name}_label.jpg")
}

#[test]
fn a_conveyors_folder_is_read_whole_once_and_after_downtime() {
    let mut rig = rig();
    let (slow, done) = (sample(1), |rig: &_| total(rig, "batches", "done"));
    put(&rig, &side("front_0001"), &slow[..slow.len() / 2]);
    put(&rig, "belt/other.jpg.part", sample(9));
    put(&rig, &side("back_0002"), sample(2));
    rig.env.extend([("PINSCRIBE_WATCH", "belt".into()), ("PINSCRIBE_SETTLE_SECONDS", "1".into())]);
    rig.start(&[&STAGES[..], &["ingest-2"]].concat());
    until("the whole file is done", || done(&rig) == 1);
    assert_eq!(exported(&rig, "images", "status"), ["done"], "the stalled file is left alone");
    let specimen = exported(&rig, "specimens", "specimen");

    let file = File::options().append(true).open(rig.path(&side("front_0001")));
    file.unwrap().write_all(&slow[slow.len() / 2..]).unwrap();
    until("the finished file is done", || done(&rig) == 2);
    rig.kill("ingest");
    rig.kill("ingest-2");
    put(&rig, &side("front_0002"), sample(3));
    rig.start(&["ingest"]);
    until("the late side is done", || done(&rig) == 3);

    assert_eq!(rig.metric("ingest", "pinscribe_handed_over_total"), 1.0);
    assert_eq!(exported(&rig, "specimens", "specimen"), specimen);
    assert_eq!(
        exported(&rig, "images", "image"),
        ["front_0001", "front_0002", "back_0002"].map(side)
    );
}

#[test]
fn a_watched_prefix_may_start_empty_and_an_overwritten_object_is_read_again() {
    let mut rig = rig();
    rig.env.insert("PINSCRIBE_WATCH", "s3://museum/belt".into());
    rig.start(&STAGES);
    rig.await_event("ingest", "watching");
    upload(&rig, "belt/a.jpg", sample(1));
    until("it is done", || total(&rig, "batches", "done") == 1);
    let first = exported(&rig, "images", "image_id");
    upload(&rig, "belt/a.jpg", sample(2));
    until("it is replaced", || exported(&rig, "images", "image_id") != first);
    assert_eq!(exported(&rig, "images", "status"), ["done"]);
}
