use std::fs;
use std::process::Command;

use pinscribe_rig::tools::promtool;
use pinscribe_rig::{STAGES, finish, until};
use regex::Regex;
use serde_json::{Value, json};

use crate::{in_project, list, rig_with_photos, text};

fn read(path: &str) -> String {
    fs::read_to_string(in_project(path)).unwrap()
}

#[test]
fn the_alerts_fire_when_they_should_and_prometheus_takes_every_query() {
    let check =
        |words: &str, file| finish(Command::new(promtool()).args(words.split(' ')).arg(file), 0);
    check("test rules", in_project("workers/pinscribe/tests/deploy/alerts.yml"));
    check("check config", in_project("deploy/compose/prometheus.yml"));

    let dashboard: Value = serde_json::from_str(&read("deploy/monitoring/dashboard.json")).unwrap();
    let targets = list(&dashboard["panels"]).iter().flat_map(|panel| list(&panel["targets"]));
    let rule = |(number, target): (usize, &Value)| json!({"record": format!("query{number}"), "expr": text(&target["expr"]).replace("$__rate_interval", "5m")});
    let rules = json!({"groups": [{"name": "panels", "rules": Vec::from_iter(targets.enumerate().map(rule))}]});
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, rules.to_string()).unwrap();
    assert!(check("check rules", file.path().into()).contains("16 rules found"));
}

#[test]
fn every_metric_and_label_that_they_name_is_served() {
    let mut rig = rig_with_photos("", "conveyor", 1);
    rig.env.insert("PINSCRIBE_WATCH", "photos/conveyor".into());
    rig.start(&STAGES);
    until("the photo is done", || rig.metric("reduce", "pinscribe_tasks_total") > 0.0);
    let served = STAGES.map(|stage| rig.page(stage, "/metrics").1).concat();

    let queries =
        ["alerts.yml", "dashboard.json"].map(|file| read(&format!("deploy/monitoring/{file}")));
    let queries = queries.concat().replace("\\\"", "\"");
    let selectors = Regex::new(r"(pinscribe_\w+)(\{[^}]*\})?").unwrap();
    let labels = Regex::new(r#"\w+="\w+""#).unwrap();
    let selectors = Vec::from_iter(selectors.captures_iter(&queries));
    assert!(selectors.len() > 20);
    for selector in selectors {
        let is_selected = |series: &str| {
            series.split(['{', ' ']).next() == Some(&selector[1])
                && labels.find_iter(&selector[0]).all(|label| series.contains(label.as_str()))
        };
        assert!(served.lines().any(is_selected), "{}", &selector[0]);
    }
}
