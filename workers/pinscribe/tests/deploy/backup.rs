use pinscribe_rig::tools::from_conda;
use pinscribe_rig::{Rig, S3_SECRET, STAGES, finish, until};

use crate::{in_project, rig_with_photos};

fn copy(rig: &Rig, from: &str, to: &str, status: i32) -> String {
    let mut script = rig.within(in_project("deploy/backup.sh"));
    script.env("PATH", from_conda("rclone", "rclone").with_file_name(""));
    let endpoint = rig.env["AWS_ENDPOINT_URL"].as_str();
    let remote = [("TYPE", "s3"), ("PROVIDER", "Other"), ("ENDPOINT", endpoint)];
    let keys = [("ACCESS_KEY_ID", "curator"), ("SECRET_ACCESS_KEY", S3_SECRET)];
    for (name, value) in remote.into_iter().chain(keys) {
        script.env(format!("RCLONE_CONFIG_S3_{name}"), value);
    }
    finish(script.args([from, to]), status)
}

#[test]
fn a_backup_made_during_a_backfill_is_restored_and_the_rest_is_finished() {
    let mut rig = rig_with_photos("", "archive", 60);
    rig.run(&["run", "photos", "--out", "reference"]);
    rig.env.insert("PINSCRIBE_TAKEOVER_SECONDS", "3".into());
    rig.start(&STAGES);
    rig.run(&["submit", "photos"]);
    until("some are done", || rig.metric("reduce", "pinscribe_tasks_total") > 0.0);
    // The others go on, so the store changes under the copy and some photos stay unfinished.
    rig.kill("ocr");
    copy(&rig, "s3:museum/results", "backup", 0);
    std::fs::create_dir(rig.path("backup/rulers")).unwrap();
    std::fs::write(rig.path("backup/rulers/gone.ruler"), "no longer in the store").unwrap();
    copy(&rig, "s3:museum/results", "backup", 0);
    assert!(rig.path("backup/removed/rulers/gone.ruler").exists());
    assert!(copy(&rig, "s3:museum/typo", "backup", 2).contains("no store of pinscribe"));

    STAGES.into_iter().filter(|&stage| stage != "ocr").for_each(|stage| rig.kill(stage));
    std::fs::remove_dir_all(rig.path("photos")).unwrap();
    copy(&rig, "backup", "s3:museum/restored", 0);
    rig.env.insert("PINSCRIBE_STORE", "s3://museum/restored".into());
    rig.start(&STAGES);
    until("all are done", || rig.status()["batches"][0]["done"] == 60);
    assert!(rig.metric("reduce", "pinscribe_republished_total") > 0.0);
    rig.assert_same_as("reference");
}
