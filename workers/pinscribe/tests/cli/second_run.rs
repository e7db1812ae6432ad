use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use crate::support::{Desk, finish};

#[test]
fn only_new_work_is_done_and_ids_stay() {
    let desk = Desk::new();
    desk.put_sample("a.jpg", 1);
    desk.run(&[]);
    let first = desk.text("out/labels.jsonl");
    assert!(desk.run(&[]).contains("0 read, 1 already done"));
    assert_eq!(desk.text("out/labels.jsonl"), first);

    let ids = desk.column("labels", "id");
    desk.put_sample("b.jpg", 2);
    fs::rename(desk.path("photos/a.jpg"), desk.path("photos/a renamed.jpg")).unwrap();
    assert!(desk.run(&[]).contains("1 read, 1 already done"));
    assert_eq!(desk.rows("images").len(), 2);
    assert_eq!(desk.column("labels", "id")[..3], ids);

    fs::remove_file(desk.path("photos/b.jpg")).unwrap();
    desk.run(&[]);
    assert_eq!(desk.rows("images").len(), 2, "a photo that was taken away keeps its results");
}

#[test]
fn results_depend_on_neither_threads_nor_a_kill() {
    let desk = Desk::new();
    finish(&mut desk.command(&["sample", "photos", "--count", "90"]), 0);
    let mut victim = desk.run_command(&["--threads", "1"]).stdout(Stdio::null()).spawn().unwrap();
    while !desk.path("out/store/log/000000000001.pb").exists()
        && victim.try_wait().unwrap().is_none()
    {
        std::thread::sleep(Duration::from_millis(5));
    }
    victim.kill().unwrap();
    victim.wait().unwrap();
    assert!(!desk.run(&["--threads", "1"]).contains(" 0 already done"));
    finish(&mut desk.command(&["run", "photos", "--out", "fresh", "--threads", "4"]), 0);
    for file in ["labels.jsonl", "specimens.jsonl", "images.jsonl"] {
        assert!(desk.text(&format!("out/{file}")) == desk.text(&format!("fresh/{file}")), "{file}");
    }
}

#[test]
fn everything_is_rebuilt_from_the_store() {
    let desk = Desk::new();
    desk.put_sample("a.jpg", 1);
    desk.run(&[]);
    let report = desk.text("out/report.html");
    desk.put("out/store/catalogue.sqlite", "no longer a database");
    fs::remove_dir_all(desk.path("out/crops")).unwrap();
    assert!(desk.run(&[]).contains("0 read"));
    assert!(desk.text("out/report.html") == report);
}

#[test]
fn results_inside_the_photo_folder_are_not_read_as_photos() {
    let desk = Desk::new();
    desk.put_sample("a.jpg", 1);
    for out in ["photos/results", "photos", "photos"] {
        let printed = finish(&mut desk.command(&["run", "photos", "--out", out]), 0);
        assert!(printed.contains("specimens: 1, labels: 3,"), "{printed}");
    }
}

#[test]
fn a_folder_in_use_or_from_the_future_is_left_alone() {
    let desk = Desk::new();
    desk.put_sample("a.jpg", 1);
    desk.put("out/store/pinscribe-format", "99\n");
    assert!(finish(&mut desk.run_command(&[]), 2).contains("needs a newer pinscribe"));
    let held = fs::File::open(desk.path("out/store/pinscribe-format")).unwrap();
    held.lock().unwrap();
    assert!(finish(&mut desk.run_command(&[]), 2).contains("another pinscribe is using"));
}

#[test]
fn a_store_of_format_1_opens_whole() {
    let (desk, stored) =
        (Desk::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1"));
    for entry in walkdir::WalkDir::new(stored.join("store"))
        .into_iter()
        .map(Result::unwrap)
        .filter(|e| e.path().is_file())
    {
        let name = entry.path().strip_prefix(&stored).unwrap().to_str().unwrap();
        desk.put(&format!("out/{name}"), fs::read(entry.path()).unwrap());
    }
    desk.put_sample("new.jpg", 40);
    desk.run(&[]);
    let labels = desk.rows("labels");
    for line in fs::read_to_string(stored.join("labels.jsonl")).unwrap().lines() {
        let old: serde_json::Value = serde_json::from_str(line).unwrap();
        let now = labels.iter().find(|label| label["id"] == old["id"]).unwrap();
        for key in [
            "specimen",
            "image",
            "box",
            "kind",
            "script",
            "rotate_cw",
            "code",
            "text",
            "character_confidences",
        ] {
            assert_eq!(now[key], old[key]);
        }
        assert!(desk.path("out").join(now["crop"].as_str().unwrap()).exists());
    }

    // Its journal has a setting, a manifest, three decisions of which one was undone, a withdrawal
    // that was undone, and an export.
    let records = desk.export("csv", "all", "");
    let record = records.iter().find(|row| row["catalogNumber"] == "DEMO000001").unwrap();
    for (column, value) in [
        ("occurrenceID", "78acfd8b-a178-8762-b17e-89b728d37b9a"),
        ("institutionCode", "DEMO"),
        ("drawer", "D7"),
        ("locality", "Ega"),
        ("specificEpithet", "wacotrhus"),
        ("sex", "female"),
    ] {
        assert_eq!(record[column], value);
    }
    let changes = desk.export("symbiota", "changes", "--changes");
    assert!(changes.iter().all(|row| row["catalogNumber"] != "DEMO000001"));
    assert!(desk.on_results("history", 0).contains("s.csv to symbiota: 1 new"));
}
