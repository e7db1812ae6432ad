use pinscribe_synth::BarcodeFormat;

use crate::support::{Desk, Slip, finish, slip, tray, unspaced};

#[test]
fn the_demo_reads_its_own_photos() {
    let desk = Desk::new();
    finish(&mut desk.command(&["demo"]), 0);
    std::fs::rename(desk.path("demo/results"), desk.path("out")).unwrap();
    let answers = desk.text("demo/photos/truth.jsonl");
    let answers =
        answers.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let truth: Vec<_> =
        answers.flat_map(|photo| photo["labels"].as_array().unwrap().clone()).collect();
    let labels = desk.rows("labels");
    assert_eq!(labels.len(), truth.len());
    let text = |label: &serde_json::Value| unspaced(label["text"].as_str().unwrap());
    let exact =
        labels.iter().zip(&truth).filter(|(label, truth)| text(label) == text(truth)).count();
    assert!(exact * 10 >= truth.len() * 9, "{exact} of {}", truth.len());
    assert!(labels.iter().zip(&truth).all(|(label, truth)| label["code"] == truth["code"]));
}

#[test]
fn what_labels_and_names_say_stays_text() {
    let desk = Desk::new();
    let code = "=1+1<script>alert(1)</script>";
    let slips =
        [Slip { code: Some((code, BarcodeFormat::QR_CODE)), ..slip("Tübingen\n3.V.1912") }];
    desk.put_image("a & b', c.jpg", &tray(&slips, 1).image);
    desk.run(&[]);
    assert_eq!(desk.column("labels", "code"), [code]);

    let report = desk.text("out/report.html");
    assert!(
        !report.contains("<script")
            && report.contains("&lt;script&gt;")
            && report.contains("a &amp; b")
    );
    assert_eq!(report.matches("src=\"").count(), report.matches("src=\"data:").count());

    let sheet = desk.text("out/labels.csv");
    assert!(sheet.starts_with('\u{feff}'));
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_reader(sheet.as_bytes()).deserialize().map(Result::unwrap).collect();
    assert_eq!(rows[0]["code"], format!("'{code}"));
    assert_eq!(rows[0]["text"], desk.column("labels", "text")[0]);
    assert_eq!(rows[0]["image"], desk.column("labels", "image")[0]);
}
