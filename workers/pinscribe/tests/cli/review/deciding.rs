use pinscribe_proto::{Flag, Label};
use pinscribe_rig::until;
use serde_json::{Value, json};

use super::doubt;
use crate::records::{BEE, KENYA, cells, specimen};
use crate::support::Desk;

fn misread_kenya(_: &str, labels: &mut [Label]) {
    if labels[0].text.starts_with("KENYA") {
        doubt(&mut labels[0], &KENYA.replace("Kaimosi", "Kaimasi"));
    }
}

/// The first two of its four specimens have a doubtful label.
fn desk() -> Desk {
    let desk = Desk::with_specimens();
    desk.run(&[]);
    desk.misread(misread_kenya);
    desk
}

fn localities(desk: &Desk) -> Vec<String> {
    desk.export("symbiota", "a", "--trial").into_iter().map(|row| row["locality"].clone()).collect()
}

#[test]
fn two_people_never_overwrite_each_other_even_through_two_servers() {
    let desk = desk();
    let (app, other) = (desk.review(&[]), desk.review(&[]));
    let cluster = app.next("cFirst");
    assert_eq!((&cluster["size"], app.next("cSecond")), (&json!(2), Value::Null));
    assert_eq!(app.give_text("cFirst", &cluster, KENYA)["open_tasks"], 0);
    for app in [&other, &app] {
        assert_eq!(app.give_text("cSecond", &cluster, "something else")["status"], 409);
    }
    assert_eq!(localities(&desk)[..2], ["Kaimosi"; 2]);
}

#[test]
fn a_volunteers_large_decision_waits_and_a_curator_can_revert_their_work() {
    let desk = desk();
    let app = desk.review(&["--large-cluster", "1"]);
    assert_eq!(app.give_text("vSecond", &app.next("vSecond"), KENYA)["is_waiting"], true);
    assert_eq!((localities(&desk).len(), app.next("vSecond")), (2, Value::Null));
    let approval = json!({"decisions": [app.next("cFirst")["pending"]["id"]], "approves": true});
    assert_eq!(app.ask("vSecond", "judge", approval.clone())["status"], 403);
    app.ask("cFirst", "judge", approval.clone());
    assert_eq!(localities(&desk).len(), 4);
    assert_eq!(
        app.ask("vThird", "judge", json!({"decisions": approval["decisions"]}))["status"],
        403
    );
    app.ask("cFirst", "judge", json!({"person": "Second"}));
    assert_eq!((localities(&desk).len(), &app.next("cFirst")["size"]), (2, &json!(2)));
}

#[test]
fn decisions_outlast_a_new_model_and_later_copies_inherit_them() {
    let desk = desk();
    let app = desk.review(&[]);
    app.give_text("cFirst", &app.next("cFirst"), &KENYA.replace("Weber", "Wéber"));
    for number in [5, 6] {
        desk.put_image(&format!("week2/{number}.jpg"), &specimen(number, [KENYA, BEE], 0));
    }
    desk.run(&["--skip", "orient"]);
    desk.misread(|file, labels| {
        if file == "5.jpg" || file == "6.jpg" {
            misread_kenya(file, labels);
        }
        if file == "6.jpg" {
            labels[0].flag(Flag::CutOff);
        }
    });
    desk.on_results("export --out out", 0);
    let labels = Vec::from_iter(
        desk.rows("labels")
            .into_iter()
            .filter(|label| label["text"].as_str().unwrap().starts_with("KENYA")),
    );
    assert_eq!(
        Vec::from_iter(labels.iter().map(|label| label["review"].as_str())),
        [Some("confirmed"), Some("confirmed"), Some("inherited"), None]
    );
    assert!(labels[..3].iter().all(|label| label["fields"]["recordedBy"] == "Wéber"
        && label["needs_review"] == false
        && label["cluster"] == labels[0]["cluster"]));
    until("the app has the new photos", || {
        app.ask("cFirst", "overview", None)["batches"].as_array().unwrap().len() == 2
    });
    let batch = |name: &str| {
        app.ask("cFirst", "next", json!({"tab": "cFirst", "batch": desk.path("photos").canonicalize().unwrap().join(name)}))["item"].take()
    };
    until("it has the flag", || {
        batch("week2")["elsewhere"].as_str().is_some_and(|text| text.contains("Wéber"))
    });
}

#[test]
fn labels_fields_and_images_can_be_put_right() {
    let desk = desk();
    let app = desk.review(&[]);
    let rule = |verdict: &str, group: &Value| {
        app.decide("vSecond", json!({"verdict": verdict, "targets": [{"key": group["key"], "version": group["version"]}]}))
    };
    rule("ask_curator", &app.next("vSecond"));
    assert_eq!(
        (app.next("vSecond"), &app.next("cFirst")["need"]),
        (Value::Null, &json!("curator"))
    );
    rule("reshoot", &app.next("cFirst"));
    assert_eq!(
        (
            app.next("cFirst"),
            app.ask("cFirst", "overview", None)["reshoots"].as_array().unwrap().len()
        ),
        (Value::Null, 2)
    );
    rule("illegible", &app.find("Kaimasi")[0]);
    let beetles = app.find("auratus").into_iter().find(|hit| hit["size"] == 2).unwrap();
    let target =
        json!({"key": beetles["key"], "version": beetles["version"], "text": beetles["text"]});
    app.decide("cFirst", json!({"verdict": "text", "role": "host", "targets": [target]}));

    let page = |number: &str| {
        let hit = app.find(number).into_iter().find(|hit| hit["specimen"].is_string()).unwrap();
        app.ask("cFirst", &format!("specimen/{}", hit["specimen"].as_str().unwrap()), None)
    };
    let subject = |page: &Value| json!({"id": page["id"], "version": page["version"]});
    let correct = |value: &str| {
        app.decide("cFirst", json!({"verdict": "none", "specimen": subject(&page("ZMX100002")), "fields": {"eventDate": value}}))
    };
    assert_eq!(correct("3.5.1912")["status"], 400);
    correct("3 May 1912");
    let rows = desk.export("symbiota", "a", "--trial");
    assert_eq!(
        [&rows[1]["eventDate"], &rows[1]["associatedTaxa"], &rows[1]["scientificName"]],
        ["1912-05-03", "Carabus auratus", ""]
    );
    assert!(rows[0]["verbatimLabel"].starts_with("[illegible]\n\nBombus"));

    let (third, fourth) = (page("ZMX100003"), page("ZMX100004"));
    rule("removed", &fourth["labels"][2]);
    let moved = json!({"image": fourth["images"][0]["id"], "to": third["id"]});
    app.decide(
        "cFirst",
        json!({"verdict": "none", "specimen": subject(&page("4.jpg")), "move": moved}),
    );
    until("it is moved", || page("ZMX100003")["images"].as_array().unwrap().len() == 2);
    assert_eq!(cells(&desk.export("mapping", "m", ""), "catalogNumber")[2..], ["ZMX100003"; 2]);
}

#[test]
fn an_audit_measures_what_was_vouched_for_and_warns_of_its_copies() {
    let desk = Desk::with_specimens();
    desk.run(&[]);
    let app = desk.review(&[]);
    let draw = || app.ask("cFirst", "next", json!({"is_audit": true}))["item"].take();
    let drawn = std::iter::repeat_with(draw)
        .find(|item| item["text"].as_str().unwrap().starts_with("PERU"))
        .unwrap();
    let target = json!({"key": drawn["key"], "version": drawn["version"], "text": "PERU 25 June 1984", "only": [drawn["members"][0]["id"]]});
    app.decide("cFirst", json!({"verdict": "text", "is_audit": true, "targets": [target]}));
    let audit = app.ask("cFirst", "overview", None)["audit"].take();
    assert_eq!([&audit["checked"], &audit["wrong"]], [1, 1]);
    assert_eq!(app.next("cFirst")["flags"], json!(["corrected_elsewhere"]));
}

#[test]
fn confirmed_lines_and_mended_boxes_become_examples_to_train_on() {
    let desk = desk();
    assert!(desk.on_results("examples --out own", 2).contains("nobody has confirmed"));
    let app = desk.review(&[]);
    app.give_text("cFirst", &app.next("cFirst"), KENYA);
    let stray =
        app.ask("cFirst", "open", json!({"tab": "a", "key": app.find("Tarapoto")[0]["key"]}));
    let target = json!({"key": stray["key"], "version": stray["version"], "only": [stray["members"][0]["id"]]});
    app.decide("cFirst", json!({"verdict": "removed", "targets": [target]}));
    drop(app);

    let printed = desk.on_results("examples --out own", 0);
    assert!(printed.contains("confirmed lines: 6, photos with mended boxes: 1"), "{printed}");
    let lines = desk.text(&format!("own/lines/{}.json", desk.column("labels", "id")[0]));
    let lines: Vec<Value> = serde_json::from_str(&lines).unwrap();
    assert!(lines.iter().map(|line| &line["text"]).eq(KENYA.lines()));
    let boxes =
        desk.text(&format!("own/boxes/{}.xml", stray["members"][0]["image"].as_str().unwrap()));
    assert_eq!(boxes.matches("<name>label</name>").count(), 2);
    assert!(desk.on_results("examples --out own", 2).contains("is in use"));
}
