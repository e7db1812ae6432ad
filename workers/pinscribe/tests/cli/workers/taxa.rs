use std::fs;

use pinscribe_rig::{Rig, finish, until};

use super::{put, rig};
use crate::taxa::{MODEL, put_samples};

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
    rig.run(&["taxa", "export", "--out", "exported"]);
    assert_eq!(specimens(&rig, "exported"), specimens(&rig, "local"));
}
