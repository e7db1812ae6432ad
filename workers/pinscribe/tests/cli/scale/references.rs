//! Rulers that someone has annotated.

use base64::prelude::{BASE64_STANDARD, Engine};
use pinscribe_catalog::store::decode;
use pinscribe_imaging::codec::encode_jpeg;
use pinscribe_proto::Reference;
use pinscribe_synth::{Design, Graduation};
use serde_json::{Value, json};

use super::{MARKS, assert_scale, nameless_ruler, ruler, sheet};
use crate::support::{Desk, finish};

const VIEWS: [(f32, f32); 4] = [(28.0, 181.0), (47.0, 92.0), (83.0, 33.0), (140.0, -2.0)];

fn desk() -> Desk {
    let (desk, ruler) = (Desk::new(), &nameless_ruler());
    desk.put("marked/sheet.jpg", encode_jpeg(&sheet(ruler, 60.0, 0.0).image, 90));
    for (number, (px_per_cm, degrees)) in VIEWS.into_iter().enumerate() {
        desk.put_image(&format!("{number}.jpg"), &sheet(ruler, px_per_cm, degrees).image);
    }
    desk
}

impl Desk {
    fn add(&self, name: &str, marks: &[&str], status: i32) -> String {
        let start = ["scale", "add", "marked/sheet.jpg", "--rulers", "rulers", "--name", name];
        finish(&mut self.command(&[&start, marks].concat()), status)
    }
}

fn assert_all_by_reference(rows: &[Value]) {
    rows.iter()
        .zip(VIEWS)
        .for_each(|(row, (px_per_cm, _))| assert_scale(row, px_per_cm, "reference"));
}

#[test]
fn one_reference_serves_its_design_at_any_size_and_no_other() {
    let desk = desk();
    let inches = Design::Blocks(Graduation { word: "inches", ..Graduation::INCHES });
    desk.put_image("inches.jpg", &sheet(&ruler(inches, 203.2, 4), 50.0, 0.0).image);
    assert!(desk.measure(&[])[..4].iter().all(|row| row["px_per_cm"].is_null()));
    assert!(desk.add("../North", &MARKS, 0).contains("added ../North, at 60.0 pixels"));
    let rows = desk.measure(&["--rulers", "rulers"]);
    assert_all_by_reference(&rows);
    assert_eq!(rows[0]["scale_reference"], "../North");
    assert!(
        rows[4]["px_per_cm"].as_f64().is_none_or(|found| (found - 50.0).abs() < 0.5),
        "{}",
        rows[4]
    );
}

#[test]
fn a_result_folder_remembers_its_references_and_measures_again_when_they_change() {
    let desk = desk();
    desk.run(&[]);
    let labels = desk.text("out/labels.jsonl");
    desk.add("North", &[&MARKS[..7], &["20"]].concat(), 0);
    assert!(desk.add("north", &MARKS, 0).contains("replaced"));
    desk.run(&["--rulers", "rulers"]);
    assert!(desk.run(&[]).contains("0 read"));
    assert_all_by_reference(&desk.rows("images"));
    assert_eq!(desk.text("out/labels.jsonl"), labels);

    let scale = |arguments: &[&str], status| {
        finish(&mut desk.command(&[&["scale"], arguments].concat()), status)
    };
    assert_eq!(scale(&["list", "out"], 0), "north: 10 cm, from --rulers\n");
    scale(&["remove", "North", "out"], 0);
    assert!(scale(&["remove", "North", "out"], 2).contains("no reference named"));
    desk.run(&[]);
    assert_eq!(desk.column("images", "px_per_cm"), ["null"; 4]);
}

#[test]
fn marks_that_cannot_be_right_are_refused() {
    let desk = desk();
    let with = |at: usize, value| {
        let mut marks = MARKS;
        marks[at] = value;
        desk.add("a", &marks, 2)
    };
    assert!(with(7, "0").contains("length") && with(7, "NaN").contains("length"));
    assert!(with(5, "1900,395").contains("1200 × 1100") && with(5, "310,395").contains("apart"));
    assert!(with(1, "0,0,100,100").contains("box") && with(3, "300").contains("2 numbers"));
    assert!(
        desk.add("a", &["--from", "50,20", "--to", "400,20", "--cm", "20"], 2)
            .contains("too little")
    );
    assert!(!desk.path("rulers").exists());
    desk.put("rulers/a.ruler", "cut short");
    assert!(finish(&mut desk.run_command(&["--rulers", "rulers"]), 2).contains("a.ruler"));
}

#[test]
fn labelme_files_give_references_however_they_were_saved() {
    let desk = desk();
    let document = |outline: Value, label: &str, ticks: &[u32], data: Value| {
        let ticks = Vec::from_iter(ticks.iter().map(|cm| [300 + 60 * cm, 395]));
        let shapes = json!([{"label": label, "points": ticks}, {"label": "leaf", "points": [[1, 1]]}, outline]);
        json!({"shapes": shapes, "imagePath": "..\\marked\\sheet.jpg", "imageData": data, "imageWidth": 1200, "imageHeight": 1100})
    };
    let polygon = || json!({"label": "ruler_north", "points": [[276, 387], [924, 387], [924, 513], [276, 513]]});
    let rectangle = json!({"label": "Ruler_North", "points": [[924, 513], [276, 387]]});
    let embedded = BASE64_STANDARD.encode(std::fs::read(desk.path("marked/sheet.jpg")).unwrap());
    desk.put(
        "json/a.json",
        document(polygon(), "ticks_1cm", &[0, 1, 2, 3, 4, 5, 6], Value::Null).to_string(),
    );
    desk.put(
        "b.json",
        format!(
            "\u{feff}{:#}",
            document(rectangle, "Ticks_20 mm", &[10, 8, 6, 4, 2], embedded.into())
        ),
    );
    desk.put(
        "json/gap.json",
        document(polygon(), "ticks_1cm", &[0, 1, 2, 4, 5], Value::Null).to_string(),
    );
    desk.put("json/unit.json", document(polygon(), "ticks", &[0, 1, 2], Value::Null).to_string());
    let import = |file, status| {
        finish(&mut desk.command(&["scale", "import", file, "--rulers", "rulers"]), status)
    };
    for file in ["json/a.json", "b.json"] {
        import(file, 0);
        assert_all_by_reference(&desk.measure(&["--rulers", "rulers"]));
    }
    assert!(import("json/gap.json", 1).contains("is a tick left out?"));
    assert!(import("json/unit.json", 1).contains("does not give a step"));
}

#[test]
fn a_reference_of_format_1_still_finds_its_ruler() {
    let (desk, file) = (Desk::new(), include_bytes!("../../format-1/north.ruler"));
    let reference: Reference = decode(file.to_vec().into(), "north").unwrap();
    desk.put("rulers/north.ruler", file);
    desk.put("photos/its own picture.jpg", &reference.strip);
    let px_per_cm = (reference.to.unwrap().x - reference.from.unwrap().x) / reference.cm;
    assert_scale(&desk.measure(&["--rulers", "rulers"])[0], px_per_cm, "reference");
}
