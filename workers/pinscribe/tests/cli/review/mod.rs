//! The review app, in a browser and over HTTP.

mod access;
mod deciding;
mod scale;
mod taxa;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use pinscribe_catalog::ResultFolder;
use pinscribe_proto::entry::Event;
use pinscribe_proto::{Flag, Label, Script};
use reqwest::blocking::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::records::{BEE, KENYA, PERU, cells, specimen};
use crate::support::{Desk, finish};

/// `pinscribe review`, for as long as this lives.
pub struct App {
    process: Child,
    pub address: String,
}

impl Drop for App {
    fn drop(&mut self) {
        drop(self.process.kill());
        drop(self.process.wait());
    }
}

impl App {
    pub fn start(mut command: Command) -> Self {
        let mut process = command
            .args(["--listen", "127.0.0.1:0"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, address: line.split(' ').next_back().unwrap().into() }
    }

    /// A GET, or with a body a POST as the page sends it.
    fn request(&self, path: &str, body: Option<Value>) -> RequestBuilder {
        let (client, address) =
            (Client::builder().no_proxy().build().unwrap(), format!("{}{path}", self.address));
        let post = |body: Value| {
            client
                .post(&address)
                .header("x-pinscribe", "1")
                .header("content-type", "application/json")
                .body(body.to_string())
        };
        body.map_or_else(|| client.get(&address), post)
    }

    /// `person` is a role's letter and a name. A refusal has its `status`.
    pub fn ask(&self, person: &str, path: &str, body: impl Into<Option<Value>>) -> Value {
        let response =
            self.request(&format!("api/{path}"), body.into()).bearer_auth(person).send().unwrap();
        let status = response.status();
        if status.is_success() {
            serde_json::from_str(&response.text().unwrap()).unwrap()
        } else {
            json!({"status": status.as_u16()})
        }
    }

    pub fn next(&self, person: &str) -> Value {
        self.ask(person, "next", json!({"tab": person}))["item"].take()
    }

    pub fn decide(&self, person: &str, mut decision: Value) -> Value {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        decision["id"] = format!("d{}", MADE.fetch_add(1, Ordering::Relaxed)).into();
        self.ask(person, "decide", decision)
    }

    pub fn give_text(&self, person: &str, group: &Value, text: &str) -> Value {
        let target = json!({"key": group["key"], "version": group["version"], "text": text});
        self.decide(person, json!({"verdict": "text", "targets": [target]}))
    }

    pub fn find(&self, words: &str) -> Vec<Value> {
        self.ask("cAny", &format!("search?words={words}"), None)["hits"].as_array().unwrap().clone()
    }
}

pub fn doubt(label: &mut Label, text: &str) {
    (label.text, label.confidences) = (text.into(), vec![0.5; text.chars().count()]);
    label.flag(Flag::Doubtful);
}

impl Desk {
    pub fn review(&self, options: &[&str]) -> App {
        App::start(self.command(&[&["review", "out"], options].concat()))
    }

    /// Changes what the reader made of each photo's labels, as a poorer reader might have.
    pub fn misread(&self, change: impl Fn(&str, &mut [Label])) {
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let folder = ResultFolder::open(&self.path("out")).await.unwrap();
            let catalogue = &folder.ledger.catalogue;
            let changed = catalogue.sightings().unwrap().into_iter().map(|seen| {
                let mut photo = catalogue.photo_of(&seen).unwrap();
                change(seen.path.rsplit('/').next().unwrap(), &mut photo.labels);
                Event::Photo(photo).into()
            });
            folder.ledger.record(changed.collect()).await.unwrap();
        });
    }
}

#[test]
fn two_people_review_by_keyboard_through_a_restart_and_the_export_has_their_work() {
    let desk = Desk::new();
    for (number, event) in (1..).zip([KENYA, KENYA, KENYA, KENYA, PERU, PERU, "Tring\n13 May 72"]) {
        let name = if number == 4 {
            "4 <img src=x onerror=alert(1)>.jpg".into()
        } else {
            format!("{number}.jpg")
        };
        desk.put_image(&name, &specimen(number, [event, BEE], 0));
    }
    desk.run(&[]);
    desk.misread(|file, labels| {
        labels[2].codes.clear();
        doubt(&mut labels[2], &format!("ZMX10000{}", &file[..1]));
        match &file[..1] {
            "1" | "2" | "3" => doubt(&mut labels[0], &KENYA.replace("Kaimosi", "Kaimasi")),
            "4" => doubt(&mut labels[0], &KENYA.replace("Kaimosi", "Kaimosl")),
            "5" => doubt(&mut labels[0], PERU),
            "6" => {
                doubt(&mut labels[0], &PERU.replace("Tarapoto", "Tarapolo"));
                labels[0].set_script(Script::Handwritten);
            }
            _ => {
                (labels[0].confidences, labels[0].flags) = (vec![1.0; labels[0].text.len()], vec![])
            }
        }
    });
    let mut python = pinscribe_rig::python_with_browser(env!("CARGO_BIN_EXE_pinscribe"));
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/review/by_keyboard.py"));
    finish(python.current_dir(desk.path("")), 0);

    let rows = desk.export("symbiota", "a", "");
    assert_eq!(
        cells(&rows, "catalogNumber"),
        Vec::from_iter((1..8).map(|number| format!("ZMX10000{number}")))
    );
    assert_eq!(cells(&rows, "locality")[..3], ["Kaimosi"; 3]);
    assert_eq!(cells(&rows, "locality")[4..], ["Tarapoto", "Tarapoto", "Tring"]);
    assert_eq!([&rows[6]["eventDate"], &rows[3]["associatedTaxa"]], ["1972-05-13", "Salix"]);
    assert!(
        rows[3]["verbatimLabel"].ends_with("on Salix ♀")
            && rows[0]["dynamicProperties"].contains("\"locality\"")
    );
    desk.run(&[]);
    let (clusters, by) = (desk.column("labels", "cluster"), desk.column("labels", "reviewed_by"));
    assert!(
        clusters[0] == clusters[3] && clusters[0] != clusters[9] && clusters[13] == clusters[16]
    );
    assert_eq!([&by[0], &by[9]], ["Second", "First"]);
    assert!(desk.column("labels", "crop").iter().all(|crop| desk.path("out").join(crop).exists()));
}
