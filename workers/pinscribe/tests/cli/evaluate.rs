use serde_json::{Value, json};

use crate::support::{Desk, finish};
use crate::transcripts::desk_with;

fn score(desk: &Desk, run: &str, reference: &str) -> Value {
    let mut command = desk.command(&["evaluate", "score", run, "--reference", reference]);
    let printed = finish(command.args(["--out", "report.html"]), 0);
    serde_json::Deserializer::from_str(&printed).into_iter().next().unwrap().unwrap()
}

#[test]
fn a_sample_is_filled_in_and_scored() {
    let (right, slipped) = ("Brasil, Santarem leg. Bates", "Brasil, Santarern leg. Bates");
    let desk = desk_with(&[right, right, slipped, right, "<b>Tefe</b> 1912"]);
    let sample = ["evaluate", "sample", "in.json", "--out", "sample.csv"];
    finish(&mut desk.command(&sample), 0);
    let table = desk.text("sample.csv");
    let ids = Vec::from_iter(table.lines().skip(1).map(|line| line.split(',').next().unwrap()));
    assert_eq!(ids, ["'1", "'3", "'5"]);
    assert!(finish(&mut desk.command(&sample), 2).contains("someone's typing"));
    let refusal = |reference| {
        let score = ["evaluate", "score", "in.json", "--out", "r.html", "--reference", reference];
        finish(&mut desk.command(&score), 2)
    };
    assert!(refusal("sample.csv").contains("none of its rows is filled in"));
    desk.put("other.csv", "id,text\n9,a\n");
    assert!(refusal("other.csv").contains("line 2: the run has no label \"9\""));

    desk.put("sample.csv", format!("id;text\n'1;{right}\n'3;{right}\n'5;<b>Tefé</b> 1912\n"));
    let figures = score(&desk, "in.json", "sample.csv");
    assert_eq!(figures["accuracy"]["cer"]["overall"], json!(0.0429), "3 errors in 70");
    assert_eq!(figures["accuracy"]["wer"]["overall"], json!(0.2));
    assert_eq!(figures["clusters"]["redundancy"], json!(0.6));
    assert_eq!(figures["clusters"]["as_run"]["pairs"]["true_merges"], 1);
    assert!(desk.text("report.html").contains("&lt;b&gt;Tefé"));
}

#[test]
fn a_run_is_scored_against_the_answers_of_generated_photos_or_elies_boxes() {
    let desk = Desk::new();
    finish(&mut desk.command(&["sample", "photos", "--count", "12"]), 0);
    desk.run(&[]);
    let figures = score(&desk, "out", "photos/truth.jsonl");
    assert_eq!([&figures["accuracy"]["labels"], &figures["accuracy"]["missed"]], [36, 0]);
    assert!(figures["accuracy"]["iou"]["mean"].as_f64().unwrap() > 0.85, "{figures}");
    assert_eq!(figures["clusters"]["thresholds"].as_array().unwrap().len(), 7);
    let report = desk.text("report.html");
    assert!(
        ["Rotation:", "Silhouette", "Map of the clusters"].iter().all(|part| report.contains(part))
    );

    let [x0, y0, x1, y1]: [u32; 4] =
        serde_json::from_value(desk.rows("labels")[0]["box"].clone()).unwrap();
    let rows = format!(
        "0,sample-00001.jpg,label,1,{x0},{y0},{x1},{y1}\n1,sample-00001.jpg,label,1,0,0,9,9"
    );
    desk.put("boxes.csv", format!(",filename,class,score,xmin,ymin,xmax,ymax\n{rows}"));
    let accuracy = &score(&desk, "out", "boxes.csv")["accuracy"];
    assert_eq!([&accuracy["missed"], &accuracy["spurious"]], [1, 2]);
    assert_eq!(accuracy["boxes_found"], json!(0.5));
}
