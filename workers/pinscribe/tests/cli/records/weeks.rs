use std::fs;

use super::{BEE, BEETLE, KENYA, PERU, cells, specimen};
use crate::support::{Desk, finish};

#[test]
fn two_weeks_give_no_duplicate_and_no_changed_id() {
    let desk = Desk::with_specimens();
    desk.run(&[]);
    let first = desk.export("symbiota", "week1", "--changes");
    assert_eq!(
        cells(&first, "catalogNumber"),
        ["ZMX100001", "ZMX100002", "ZMX100003", "ZMX100004"]
    );
    let events = cells(&first, "eventID");
    assert!(events[0] == events[1] && events[2] == events[3] && events[0] != events[2]);
    assert!(desk.export("symbiota", "again", "--changes").is_empty());

    desk.put_image("week2/5.jpg", &specimen(5, [KENYA, BEE], 0));
    desk.put_image("week2/6.jpg", &specimen(6, [PERU, BEETLE], 0));
    desk.put_image("week1/1.jpg", &specimen(1, [KENYA, BEE], 1));
    desk.put_image("week2/2 again.jpg", &specimen(2, [KENYA, BEETLE], 1));
    fs::remove_file(desk.path("photos/week1/3.jpg")).unwrap();
    assert!(desk.run(&[]).contains("vanished: photos/week1/3.jpg"));
    finish(&mut desk.command(&["supersede", "out", "--old", "2.jpg", "--new", "2 again.jpg"]), 0);
    desk.on_results("withdraw --specimen ZMX100004", 0);
    fs::remove_file(desk.path("out/store/catalogue.sqlite")).unwrap();

    let second = desk.export("symbiota", "week2", "--changes");
    let is_new =
        |row: &&super::Row| first.iter().all(|old| old["occurrenceID"] != row["occurrenceID"]);
    assert_eq!(
        Vec::from_iter(second.iter().filter(is_new).map(|row| &row["catalogNumber"])),
        ["ZMX100005", "ZMX100006"]
    );
    assert_eq!(cells(&desk.table("week2.withdrawn"), "occurrenceID"), [&first[3]["occurrenceID"]]);
    let mut whole = desk.export("symbiota", "whole", "");
    whole.sort_by_key(|row| row["catalogNumber"].clone());
    assert_eq!(
        cells(&whole, "catalogNumber"),
        ["ZMX100001", "ZMX100002", "ZMX100003", "ZMX100005", "ZMX100006"]
    );
    assert_eq!(cells(&whole, "occurrenceID")[..3], cells(&first, "occurrenceID")[..3]);
    assert_eq!(cells(&whole, "eventID"), [0, 0, 2, 0, 2].map(|at| events[at]));

    let history = desk.on_results("history", 0);
    for line in [
        "export 3:",
        "withdrawn: photos/week1/4.jpg",
        "superseded: photos/week1/1.jpg",
        "superseded: photos/week1/2.jpg",
        "vanished: photos/week1/3.jpg",
    ] {
        assert!(history.contains(line), "{history}");
    }
    assert_eq!(desk.export("symbiota", "lost", "--changes --since 1 --trial"), second);
    desk.on_results("withdraw --undo --photo 4.jpg", 0);
    assert_eq!(desk.export("symbiota", "week3", "--changes"), first[3..]);
}

#[test]
fn an_exported_value_changes_only_after_review_and_an_archive_keeps_the_old_one() {
    let desk = Desk::with_specimens();
    desk.run(&[]);
    desk.on_results("export --format dwca --out a.zip", 0);
    let (before, first) = (desk.read_back("a.zip"), desk.export("specify", "first", "--changes"));
    let corrected = KENYA.replace("13 May", "18 May");
    desk.put_image("week1/1.jpg", &specimen(1, [&corrected, BEE], 1));
    desk.put_image("week1/2.jpg", &specimen(2, [&corrected, BEETLE], 1));
    // The camera has used this name again, for another specimen.
    desk.put_image("week1/4.jpg", &specimen(7, [PERU, BEETLE], 0));
    desk.run(&[]);
    desk.on_results("export --format dwca --out a.zip", 0);
    let held = desk.table("a.zip.held-back");
    assert_eq!(cells(&held, "cause"), ["missing", "changed_since_export", "changed_since_export"]);
    assert_eq!(held[1]["details"], "1972-05-13 | 1972-05-18");
    let after = desk.read_back("a.zip");
    let after = after["rows"].as_array().unwrap();
    assert!(
        after.len() == 5
            && before["rows"].as_array().unwrap().iter().all(|old| after.contains(old))
    );

    assert_eq!(
        cells(&desk.export("specify", "second", "--changes --accept-changes"), "Catalog Number"),
        ["ZMX100007"]
    );
    let changed = desk.table("second.changed");
    assert_eq!(cells(&changed, "Start Date"), ["1972-05-18"; 2]);
    for id in ["GUID", "Collecting Event GUID"] {
        assert_eq!(cells(&changed, id), cells(&first[..2], id));
    }
    desk.on_results("withdraw --specimen ZMX100004", 0);
    assert!(
        desk.export("specify", "third", "--changes").is_empty()
            && desk.table("third.held-back").is_empty()
    );
    assert_eq!(cells(&desk.table("third.withdrawn"), "catalogNumber"), ["ZMX100004"]);
}

#[test]
fn re_shooting_changes_no_id_even_before_an_export() {
    let desk = Desk::new();
    let ids = |shot| {
        desk.put_image("1.jpg", &specimen(1, [KENYA, BEE], shot));
        desk.run(&[]);
        let row = desk.rows("specimens").remove(0);
        (row["specimen"].clone(), row["fields"]["occurrenceID"].clone())
    };
    assert_eq!([ids(0), ids(1)], [ids(2), ids(2)]);
    assert_eq!(desk.rows("images")[0]["supersedes"].as_array().unwrap().len(), 2);
}

#[test]
fn a_withdrawn_batch_leaves_its_clusters_and_spares_its_copies() {
    let desk = Desk::with_specimens();
    desk.put("photos/copy/1.jpg", fs::read(desk.path("photos/week1/1.jpg")).unwrap());
    desk.put_image("copy/5.jpg", &specimen(5, [KENYA, BEE], 0));
    desk.run(&[]);
    assert_eq!(desk.column("clusters", "size")[0], "3");
    desk.on_results("withdraw --batch copy", 0);
    fs::rename(desk.path("photos/copy/5.jpg"), desk.path("photos/5.jpg")).unwrap();
    desk.run(&[]);
    assert_eq!((desk.rows("images").len(), &*desk.column("clusters", "size")[0]), (4, "2"));
}

#[test]
fn a_preview_shows_what_other_models_would_change_and_stores_nothing() {
    let desk = Desk::with_specimens();
    desk.run(&[]);
    let log = || desk.path("out/store/log").read_dir().unwrap().count();
    let segments = log();
    assert!(
        desk.on_results("preview --out same.csv", 0).contains("4 of 4 read again; 0 differences")
    );

    // As a reader that knew no better might have left it.
    for entry in desk.path("out/store/log").read_dir().unwrap() {
        let (path, mut at) = (entry.unwrap().path(), 0);
        let mut bytes = fs::read(&path).unwrap();
        while let Some(found) = bytes[at..].windows(8).position(|word| word == b"Tarapoto") {
            at += found;
            bytes[at] = b'Y';
        }
        fs::write(path, bytes).unwrap();
    }
    fs::remove_file(desk.path("out/store/catalogue.sqlite")).unwrap();
    desk.export("symbiota", "a", "");
    let segments = segments.max(log());
    desk.on_results("preview --out new.csv", 0);
    let rows = desk.table("new");
    let locality = rows.iter().find(|row| row["term"] == "locality").unwrap();
    assert_eq!(
        [&locality["before"], &locality["after"], &locality["exported"]],
        ["Yarapoto", "Tarapoto", "yes"]
    );
    assert!(rows.iter().any(|row| row["after"].contains("differs from the one exported")));
    assert_eq!(log(), segments);
}
