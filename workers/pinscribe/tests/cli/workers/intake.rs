use pinscribe_rig::{ALL_BUT_REDUCE, STAGES, finish, until};

use super::{exported, generate, put, rig, sample, total, upload};

#[test]
fn the_same_photo_is_processed_once_however_it_comes() {
    let mut rig = rig();
    rig.start(&STAGES);
    put(&rig, "photos/a.jpg", sample(1));
    put(&rig, "photos/copy of a.jpg", sample(1));
    assert!(rig.run(&["submit", "photos", "--wait"]).contains("2 done"));
    assert!(
        rig.run(&["submit", "photos", "--wait"]).contains("0 handed over, 2 handed over before")
    );
    upload(&rig, "day 1/a.jpg", sample(1));
    assert!(rig.run(&["submit", "s3://museum", "--wait"]).contains("1 handed over,"));

    assert_eq!(rig.metric("detect", "pinscribe_tasks_total"), 1.0);
    let ids = exported(&rig, "labels", "id");
    assert_eq!(ids, [&ids[..3]; 3].concat());
}

#[test]
fn run_reads_a_prefix() {
    let rig = rig();
    for (key, number) in [("day 1/a.jpg", 1), ("day 1/._a.jpg", 2), ("day 10/b.jpg", 3)] {
        upload(&rig, key, sample(number));
    }
    let run = |input| rig.run(&["run", input, "--out", "out"]);
    assert!(run("s3://museum/day 1").contains("1 read, 0 already done"));
    assert!(run("s3://museum").contains("1 read, 1 already done"));
    assert!(run("s3://museum/day 10/b.jpg").contains("0 read, 1 already done"));
}

#[test]
fn a_manifest_names_files_and_objects_and_their_specimens() {
    let mut rig = rig();
    rig.start(&STAGES);
    put(&rig, "box/a.jpg", sample(1));
    upload(&rig, "b.jpg", sample(2));
    put(&rig, "box/bad.csv", "image,specimen,order\na.jpg,1,1\nb.jpg,1,second\n");
    assert!(finish(&mut rig.pinscribe(&["submit", "box/bad.csv"]), 2).contains("line 3"));

    put(
        &rig,
        "box/list.csv",
        "Box 1\nFile;Specimen;Order\na.jpg;Z1;2\ns3://museum/b.jpg;Z1;1\nlost.jpg;;\n",
    );
    let printed = finish(&mut rig.pinscribe(&["submit", "box/list.csv", "--wait"]), 1);
    assert!(printed.contains("2 done, 1 failed") && printed.contains("lost.jpg"), "{printed}");
    assert_eq!(exported(&rig, "specimens", "images"), [r#"["s3://museum/b.jpg","a.jpg"]"#]);

    put(&rig, "box/lost.jpg", sample(3));
    assert!(rig.run(&["submit", "box/list.csv", "--wait"]).contains("3 done, 0 failed"));
}

#[test]
fn submit_holds_back_and_resumes() {
    let mut rig = rig();
    generate(&rig, 11);
    rig.env.insert("PINSCRIBE_MAX_BACKLOG", "4".into());
    rig.spawn("submit", rig.pinscribe(&["submit", "photos"]));
    rig.start(&["reduce"]);
    until("the rest is counted", || total(&rig, "batches", "unsent") > 0);
    assert!((4..8).contains(&total(&rig, "stages", "backfill")));
    rig.kill("submit");

    rig.start(ALL_BUT_REDUCE);
    let printed = rig.run(&["submit", "photos", "--wait"]);
    assert!(printed.contains("11 done") && !printed.contains(" 0 handed over before"), "{printed}");
    assert_eq!(rig.metric("detect", "pinscribe_tasks_total"), 11.0);
    assert_eq!(total(&rig, "batches", "unsent"), 0);
}

#[test]
fn live_work_overtakes_backfill_at_every_stage() {
    let mut rig = rig();
    generate(&rig, 14);
    put(&rig, "live/now.jpg", sample(99));
    rig.env.extend([("PINSCRIBE_LOG_LEVEL", "debug".into()), ("PINSCRIBE_THREADS", "1".into())]);
    rig.run(&["submit", "photos"]);
    rig.run(&["submit", "live", "--live"]);
    for stage in STAGES {
        rig.start(&[stage]);
        until("the stage is through", || rig.events(stage, "done").len() >= 15);
        let place =
            rig.events(stage, "done").iter().position(|done| done["image"] == "live/now.jpg");
        // It shares its fetch with two others, which may finish sooner and make room for more.
        assert!(place.unwrap() < 10, "{stage}: {place:?}");
    }
}
