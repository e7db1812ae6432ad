use std::fs;

use pinscribe_rig::{Rig, finish, until};
use serde_json::json;

use super::{put, rig, upload};
use crate::review::App;
use crate::taxa::{MODEL, STRANGER, put_larva, put_samples};

fn specimens(rig: &Rig, folder: &str) -> String {
    fs::read_to_string(rig.path(&format!("{folder}/specimens.jsonl"))).unwrap()
}

#[test]
fn the_worker_identifies_as_a_run_does_though_nats_loses_its_disk() {
    let mut rig = rig();
    put_samples(&rig.path("samples"));
    put(&rig, "samples/brook/b9/1.jpg", "no image");
    let submit = ["taxa", "submit", "samples", "--model", &MODEL];
    assert!(rig.run(&submit).contains("8 handed over"));
    assert_eq!(rig.status()["invertebrates_waiting"], 8);
    rig.kill("nats");
    fs::remove_dir_all(rig.path("nats")).unwrap();
    rig.start(&["nats"]);
    rig.await_servers();
    rig.start(&["taxa", "reduce"]);
    until("all are done", || rig.status()["invertebrates_waiting"] == 0);

    let said = finish(rig.pinscribe(&submit).arg("--wait"), 1);
    assert!(
        said.contains("1 handed over, 7 already done") && said.contains("failed: brook/b9"),
        "{said}"
    );
    rig.run(&["taxa", "export", "--out", "exported"]);
    finish(
        &mut rig.pinscribe(&["taxa", "identify", "samples", "--model", &MODEL, "--out", "local"]),
        1,
    );
    assert_eq!(specimens(&rig, "exported"), specimens(&rig, "local"));
    assert_eq!(rig.run(&["failures"]), "");
}

#[test]
fn a_folder_of_invertebrates_is_imported() {
    let mut rig = rig();
    put_samples(&rig.path("samples"));
    put(&rig, "jars.csv", "container,taxon\ntray,review\n");
    rig.run(&["taxa", "measure", "samples", "--out", "local", "--containers", "jars.csv"]);
    rig.start(&["reduce"]);
    rig.run(&["import", "local"]);
    rig.run(&["taxa", "measure", "samples", "--out", "local", "--as-filed"]);
    rig.run(&["import", "local"]);
    rig.run(&["taxa", "export", "--out", "exported"]);
    assert_eq!(specimens(&rig, "exported"), specimens(&rig, "local"));
}

#[test]
fn frames_in_a_bucket_or_copied_to_the_store_are_confirmed_and_trained_on() {
    let mut rig = rig();
    for number in 0..3 {
        put_larva(&rig.path(&format!("here/h{number}")), STRANGER, number);
        put_larva(&rig.path("staged"), STRANGER, 10 + number);
        for frame in ["1.jpg", "2.jpg"] {
            upload(
                &rig,
                &format!("frames/pond/t{number}/{frame}"),
                fs::read(rig.path("staged").join(frame)).unwrap(),
            );
        }
    }
    rig.start(&["taxa"]);
    rig.run(&["taxa", "submit", "here", "s3://museum/frames", "--model", &MODEL, "--wait"]);
    fs::remove_dir_all(rig.path("here")).unwrap();

    let app = App::start(rig.pinscribe(&["review"]));
    for animal in app.ask("cAny", "animals", None)["animals"].as_array().unwrap() {
        let naming = json!({"id": animal["id"], "animal": animal["id"], "seen": "", "taxon": animal["sample"]});
        assert_eq!(app.ask("cAny", "determine", naming), json!({}));
    }
    assert!(
        rig.run(&["taxa", "train", "--confirmed-in-store", "--model", "new"])
            .contains("2 taxa from 6 specimens")
    );
}
