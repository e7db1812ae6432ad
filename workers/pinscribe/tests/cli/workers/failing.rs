use object_store::ObjectStoreExt;
use pinscribe_rig::{Rig, STAGES, finish, until};

use super::{block_on, exported, put, rig, sample, total, upload};

#[test]
fn failures_are_listed_with_their_causes_and_can_be_retried_or_dismissed() {
    let mut rig = rig();
    let whole = sample(1);
    upload(&rig, "in/cut.jpg", whole[..whole.len() / 2].to_vec());
    upload(&rig, "in/cut again.jpg", whole[..whole.len() / 2].to_vec());
    upload(&rig, "in/good.jpg", whole);
    upload(&rig, "in/moved.jpg", sample(2));
    rig.run(&["submit", "s3://museum/in"]);
    block_on(rig.bucket().delete(&"in/moved.jpg".into())).unwrap();
    let setup = rig.run(&["setup"]);
    let subject = setup.split_whitespace().nth(2).unwrap().replace("-live", ".live.ocr");
    block_on(async {
        let nats = async_nats::connect(&rig.env["PINSCRIBE_NATS_URL"]).await.unwrap();
        nats.request(subject, "no protobuf".into()).await.unwrap();
    });

    rig.start(&STAGES);
    finish(&mut rig.pinscribe(&["submit", "s3://museum/in", "--wait"]), 1);
    until("the stray message is recorded", || total(&rig, "stages", "failed") == 4);
    let listed = rig.run(&["failures"]);
    for line in [
        "cut.jpg: in detect: corrupt or truncated",
        "cut again.jpg: in detect: corrupt or truncated",
        "moved.jpg: in ingest: cannot read the file: it is gone",
        "-live: in ocr: the message is no task",
    ] {
        assert!(listed.contains(line), "{listed}");
    }

    upload(&rig, "in/moved.jpg", sample(2));
    let printed = finish(&mut rig.pinscribe(&["retry", "--wait"]), 1);
    assert!(printed.contains("2 done, 2 failed"), "{printed}");
    assert_eq!(rig.run(&["failures", "--dismiss", "--json"]).lines().count(), 3);
    assert_eq!(exported(&rig, "images", "status"), ["done"; 2]);
}

fn start_detect_with_little_memory(rig: &mut Rig) {
    let mut limited = rig.within("sh");
    limited.args(["-c", "ulimit -c 0 && ulimit -d 400000 && exec \"$0\""]);
    limited.arg(rig.command("detect").get_program());
    rig.spawn("detect", limited);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux limits a process's heap")]
fn a_photo_that_crashes_its_worker_fails_alone() {
    let mut rig = rig();
    (1..=4).for_each(|number| put(&rig, &format!("photos/{number}.jpg"), sample(number)));
    image::RgbImage::new(12_000, 12_000).save(rig.path("photos/huge.png")).unwrap();
    rig.start(&["ingest", "classify", "orient", "ocr", "parse", "scale", "reduce"]);
    start_detect_with_little_memory(&mut rig);
    rig.spawn("submit", rig.pinscribe(&["submit", "photos", "--wait"]));
    let mut crashes = 0;
    until("the batch is through", || {
        if rig.ended("detect").is_some() {
            crashes += 1;
            start_detect_with_little_memory(&mut rig);
        }
        rig.ended("submit").is_some()
    });
    let printed = rig.log("submit");
    assert!(printed.contains("huge.png: in detect: its worker crashed"), "{printed}");
    assert!(
        printed.contains("4 done, 1 failed") && (3..=4).contains(&crashes),
        "{crashes} {printed}"
    );

    rig.kill("detect");
    rig.start(&["detect"]);
    assert!(rig.run(&["retry", "--wait"]).contains("5 done, 0 failed"));
}
