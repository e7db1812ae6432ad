use std::fs;

use pinscribe_imaging::codec::encode_jpeg;
use pinscribe_rig::{STAGES, until};

use super::{put, rig};
use crate::records::{BEE, cells, csv_rows, specimen};
use crate::review::App;

#[test]
fn the_workers_store_takes_manifests_decisions_withdrawals_and_recorded_exports() {
    let mut rig = rig();
    let photo =
        |number, shot| encode_jpeg(&specimen(number, ["KENYA, Kaimosi\n13 May 72", BEE], shot), 90);
    (1..=3).for_each(|number| put(&rig, &format!("photos/{number}.jpg"), photo(number, 0)));
    put(&rig, "m.csv", "batch,collection\nfirst,Bees");
    rig.start(&STAGES);
    let submit = [
        "submit",
        "photos",
        "--wait",
        "--batch",
        "first",
        "--years",
        "1900-1999",
        "--manifest",
        "m.csv",
    ];
    rig.run(&submit);
    let export = |name: &str, changes: &[&str]| {
        rig.run(&[&["export", "--format", "symbiota", "--out", name], changes].concat());
        csv_rows(&fs::read_to_string(rig.path(name)).unwrap())
    };
    let first = export("1.csv", &["--changes"]);
    assert_eq!(
        (cells(&first, "eventDate"), cells(&first, "collectionCode")),
        (vec!["1972-05-13"; 3], vec!["Bees"; 3])
    );

    let app = App::start(rig.pinscribe(&["review"]));
    let bees = app.find("Baker").into_iter().find(|hit| hit["size"] == 3).unwrap();
    app.give_text("cFirst", &bees, &BEE.replace("Baker", "Báker"));
    assert_eq!(cells(&export("reviewed.csv", &["--changes"]), "identifiedBy"), ["Báker"; 3]);

    put(&rig, "photos/1.jpg", photo(1, 1));
    rig.run(&submit);
    rig.run(&["withdraw", "--photo", "3.jpg"]);
    assert_eq!(cells(&export("2.csv", &[]), "occurrenceID"), cells(&first[..2], "occurrenceID"));
    assert!(
        fs::read_to_string(rig.path("2.withdrawn.csv"))
            .unwrap()
            .contains(&first[2]["occurrenceID"])
    );
    assert!(rig.run(&["preview", "--out", "p.csv"]).contains("2 of 2 read again; 0 differences"));
    assert!(!rig.run(&["history", "--check-originals"]).contains("vanished"));
    fs::remove_dir_all(rig.path("s3/museum/results/originals")).unwrap();
    until("the originals are missed", || {
        rig.run(&["history", "--check-originals"]).contains("vanished: photos/2.jpg")
    });
    assert!(rig.events("reduce", "another reducer has added to the log").is_empty());
}
