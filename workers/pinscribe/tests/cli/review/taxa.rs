use serde_json::json;

use crate::support::{Desk, finish};
use crate::taxa::{STRANGER, put_larva, put_samples};

#[test]
fn a_curator_names_doubtful_invertebrates_by_keyboard_and_they_are_trained_on() {
    let desk = Desk::new();
    put_samples(&desk.path("samples"));
    (6..9).for_each(|number| {
        put_larva(&desk.path(&format!("samples/brook/b{number}")), STRANGER, number)
    });
    desk.identify(&[]);
    let mut python = pinscribe_rig::python_with_browser(env!("CARGO_BIN_EXE_pinscribe"));
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/review/naming.py"));
    finish(python.current_dir(desk.path("")), 0);

    // A frame that is deleted later takes no decision with it.
    std::fs::remove_file(desk.path("samples/brook/b5/1.jpg")).unwrap();
    desk.identify(&[]);
    let named = "confirmed|<b>Sialis|First";
    assert_eq!(
        desk.cells("out/specimens.csv", "status taxon reviewed_by")[6..],
        [named, "debris||First", named, named]
    );
    assert_eq!(desk.cells("out/samples.csv", "taxon count")[1], "<b>Sialis|3");

    (0..3).for_each(|seed| put_larva(&desk.path(&format!("references/Leuctra/{seed}")), 3, seed));
    assert!(
        desk.says("taxa train references --confirmed out --model new", 0)
            .contains("2 taxa from 6 specimens")
    );
}

#[test]
fn no_determination_overwrites_another_unseen() {
    let desk = Desk::new();
    put_larva(&desk.path("in/a"), 0, 0);
    desk.says("taxa measure in --out out", 0);
    let (app, id) = (desk.review(&[]), desk.column("specimens", "id").remove(0));
    let name = |person, request, seen, taxon| {
        app.ask(
            person,
            "determine",
            json!({"id": request, "animal": id, "seen": seen, "taxon": taxon}),
        )["status"]
            .as_u64()
    };
    assert_eq!(name("vAny", "1", "", "Elmis"), Some(403));
    assert_eq!([name("cOne", "1", "", "Elmis"), name("cOne", "1", "", "Elmis")], [None; 2]);
    assert_eq!(name("cTwo", "2", "", "Baetis"), Some(409));
    assert_eq!(app.ask("vAny", "animals?taxon=elmis", None)["animals"][0]["reviewed_by"], "One");
    assert_eq!(name("cTwo", "2", "1", ""), None);
    assert_eq!(app.ask("vAny", "animals", None)["doubtful"], 1);
    assert_eq!(app.request(&format!("portrait/{id}/0"), None).send().unwrap().status(), 401);
}
