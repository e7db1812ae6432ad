//! Other engines: Tesseract itself, and stand-ins for the services.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use pinscribe_proto::{Flag, Script};
use serde_json::{Value, json};

use crate::records::{KENYA, PERU};
use crate::review::doubt;
use crate::support::{Desk, finish, unspaced};

const KEY: &str = "s3cret-key";

struct Call {
    path: String,
    headers: HeaderMap,
    body: Value,
    time: Instant,
}

struct StandIn {
    url: String,
    calls: Arc<Mutex<Vec<Call>>>,
    _runtime: tokio::runtime::Runtime,
}

impl StandIn {
    /// `answer` is told how many calls came before.
    fn new(answer: fn(usize) -> Response) -> Self {
        let (runtime, calls) =
            (tokio::runtime::Runtime::new().unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, noted) = (format!("http://{}", listener.local_addr().unwrap()), calls.clone());
        let app =
            Router::new().fallback(move |uri: Uri, headers: HeaderMap, body: String| async move {
                let (body, mut calls) =
                    (serde_json::from_str(&body).unwrap(), noted.lock().unwrap());
                calls.push(Call { path: uri.to_string(), headers, body, time: Instant::now() });
                answer(calls.len() - 1)
            });
        runtime.spawn(async { axum::serve(listener, app).await });
        Self { url, calls, _runtime: runtime }
    }

    fn count(&self) -> usize {
        self.calls.lock().unwrap().len()
    }

    fn consult(&self, desk: &Desk, options: &str, status: i32) -> String {
        let words = format!("consult out --at-once 1 --url {} --engine {options}", self.url);
        let mut command = desk.command(&Vec::from_iter(words.split(' ')));
        let printed = finish(command.env("ENGINE_KEY", KEY), status);
        assert!(!printed.contains(KEY), "{printed}");
        printed
    }
}

fn chat(text: &str) -> Response {
    let choice =
        json!({"finish_reason": "stop", "message": {"role": "assistant", "content": text}});
    json!({"choices": [choice]}).to_string().into_response()
}

fn refusal(status: u16, error: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), json!({"error": error}).to_string()).into_response()
}

/// The first two specimens have a misread copy of one label, and the third a label that is right,
/// but in doubt. Their labels are the rows 0, 3 and 6.
fn desk() -> Desk {
    let desk = Desk::with_specimens();
    desk.run(&[]);
    desk.misread(|file, labels| {
        for label in labels.iter_mut() {
            (label.confidences, label.flags) = (vec![1.0; label.text.chars().count()], vec![]);
        }
        match file {
            "1.jpg" | "2.jpg" => doubt(&mut labels[0], &KENYA.replace("Kaimosi", "Kaimasi")),
            "3.jpg" => doubt(&mut labels[0], PERU),
            _ => labels[0].text = labels[0].text.replace("1984", "1921"),
        }
    });
    desk
}

#[test]
fn a_model_sees_each_doubted_cluster_once_and_only_agreement_vouches() {
    let (desk, model) = (desk(), StandIn::new(|number| chat([KENYA, PERU][number])));
    let openai = "openai --model seer --request {\"temperature\":0}";
    assert!(model.consult(&desk, &format!("{openai} --dry-run"), 0).contains("127.0.0.1: 2"));
    assert_eq!(model.count(), 0);
    assert!(model.consult(&desk, openai, 0).contains("2 answered, 0 failed, 0 left, in 2 calls"));
    {
        let Call { path, headers, body, .. } = &model.calls.lock().unwrap()[0];
        assert_eq!(
            (&**path, headers["authorization"].to_str().unwrap()),
            ("/chat/completions", "Bearer s3cret-key")
        );
        assert_eq!((&body["model"], &body["temperature"]), (&json!("seer"), &json!(0)));
        let picture = body["messages"][0]["content"][0]["image_url"]["url"].as_str().unwrap();
        let sent = BASE64_STANDARD.decode(picture.strip_prefix("data:image/jpeg;base64,").unwrap());
        let crop = desk.path("out").join(&desk.column("labels", "crop")[0]);
        assert!(
            sent.unwrap() == std::fs::read(crop).unwrap() && !body.to_string().contains("Kaim")
        );
    }
    let rows = desk.rows("labels");
    assert_eq!([0, 3, 6].map(|row| rows[row]["needs_review"] == true), [true, true, false]);
    assert_eq!(
        rows[3]["opinions"],
        json!([{"engine": "openai:seer", "label": rows[0]["id"], "text": KENYA, "words": []}])
    );
    assert!(rows[3]["consensus"].as_str().unwrap().contains("Kaimasi"));
    assert_eq!(desk.review(&[]).next("cFirst")["opinions"][0]["text"], KENYA);

    model.consult(&desk, &format!("{openai} --prefer"), 0);
    let row = &desk.rows("labels")[3];
    assert_eq!(
        (model.count(), &row["consensus"], &row["fields"]["locality"]),
        (2, &json!(KENYA), &json!("Kaimosi"))
    );
    assert!(row["text"].as_str().unwrap().contains("Kaimasi") && row["needs_review"] == true);
    assert_eq!(desk.export("symbiota", "a", "--trial").len(), 2, "an engine's text is held back");
    model.consult(&desk, &format!("{openai} --prefer=false"), 0);
    assert_ne!(desk.rows("labels")[3]["consensus"], KENYA);
}

#[test]
fn no_engine_vouches_for_handwriting_or_sees_a_sensitive_taxon_unasked() {
    let (desk, model) = (desk(), StandIn::new(|_| chat(PERU)));
    desk.misread(|file, labels| {
        if file == "3.jpg" {
            labels[0].set_script(Script::Handwritten);
            labels[0].flag(Flag::Handwriting);
        }
    });
    desk.put("rare.txt", "Bombus magnus\nCarabus auratus\n");
    desk.on_results("describe --sensitive rare.txt", 0);
    assert!(model.consult(&desk, "openai --model seer", 0).contains("not sent: 3"));
    assert_eq!(model.count(), 0);
    model.consult(&desk, "openai --model seer --with-sensitive", 0);
    let row = &desk.rows("labels")[6];
    assert_eq!((&row["opinions"][0]["text"], &row["needs_review"]), (&json!(PERU), &json!(true)));
}

#[test]
fn google_is_paced_tried_again_and_capped_and_gives_word_boxes() {
    let google = StandIn::new(|number| match number {
        0 => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "2")], "busy").into_response(),
        1 => json!({"responses": [{"error": {"code": 14}}]}).to_string().into_response(),
        2 => {
            let corners = json!([{}, {"x": 90}, {"x": 90, "y": 20}, {"y": 20}]);
            let word = json!({"description": "KENYA", "boundingPoly": {"vertices": corners}});
            let annotations = json!([{"locale": "en", "description": "KENYA\n"}, word]);
            json!({"responses": [{"textAnnotations": annotations}]}).to_string().into_response()
        }
        _ => json!({"responses": [{}]}).to_string().into_response(),
    });
    let desk = desk();
    let printed = google.consult(&desk, "google --max-calls 3", 0);
    assert!(printed.contains("1 answered, 0 failed, 1 left, in 3 calls"), "{printed}");
    let opinion = &desk.rows("labels")[0]["opinions"][0];
    assert_eq!(opinion["words"], json!([{"text": "KENYA", "box": [0, 0, 90, 20]}]));
    assert!(google.consult(&desk, "google", 0).contains("1 answered"));
    assert!(google.consult(&desk, "google", 0).contains("in 0 calls"), "even a blank is kept");
    google.consult(&desk, "google --again --calls-a-minute 30", 0);

    let calls = google.calls.lock().unwrap();
    assert_eq!(
        (&*calls[0].path, calls[0].headers["x-goog-api-key"].to_str().unwrap()),
        ("/v1/images:annotate", KEY)
    );
    assert_eq!(calls[0].body["requests"][0]["features"], json!([{"type": "TEXT_DETECTION"}]));
    assert!([1, 5].into_iter().all(|at| (calls[at].time - calls[at - 1].time).as_secs() >= 1));
}

#[test]
fn a_refused_key_or_a_redirection_stops_at_once_and_loses_no_answer() {
    let desk = desk();
    let model = StandIn::new(|number| match number {
        0 => chat(KENYA),
        1 => refusal(401, json!({"message": format!("Incorrect API key: {KEY}")})),
        2 => refusal(429, json!({"message": "No credit", "code": "insufficient_quota"})),
        3 => (StatusCode::TEMPORARY_REDIRECT, [("location", "/elsewhere")]).into_response(),
        4 => "<html>".into_response(),
        _ => refusal(400, json!({"message": "Too small"})),
    });
    for (cause, status) in [
        ("Incorrect API key", 2),
        ("No credit", 2),
        ("307", 2),
        ("check --url", 2),
        ("Too small", 1),
    ] {
        let printed = model.consult(&desk, "openai --model seer", status);
        assert!(printed.contains(cause), "{printed}");
    }
    assert_eq!((model.count(), &desk.rows("labels")[0]["opinions"][0]["text"]), (6, &json!(KENYA)));
}

#[test]
fn tesseract_reads_every_label_when_asked_to() {
    let (desk, program) = (desk(), pinscribe_rig::tools::tesseract());
    let consult = |options: &[&str], status| {
        let mut command = desk.command(&["consult", "out", "--engine", "tesseract", "--program"]);
        finish(command.arg(&program).args(options), status)
    };
    assert!(consult(&["--languages", "eng+xyz"], 2).contains("lacks the language xyz"));
    assert!(consult(&["--all"], 0).contains("12 answered"));
    let rows = desk.rows("labels");
    let opinion = &rows[6]["opinions"][0];
    assert_eq!(unspaced(opinion["text"].as_str().unwrap()), unspaced(PERU));
    assert!(opinion["words"][0]["box"][2].as_u64() < opinion["words"][1]["box"][0].as_u64());
    assert_eq!([0, 6].map(|row| rows[row]["needs_review"] == true), [true, false]);
}
