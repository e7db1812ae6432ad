//! Compose reads its file, and this runs each service as a process at its own loopback address.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use pinscribe_rig::tools::{NATS, from_conda};
use pinscribe_rig::{Rig, STAGES, finish, get, until};
use serde_json::Value;

use crate::{in_project, json_from, list, loopback_addresses, release, rig_with_photos, text};

struct Project {
    services: Value,
    addresses: BTreeMap<String, String>,
    volumes: PathBuf,
}

impl Project {
    fn of(rig: &Rig) -> Self {
        let compose = rig.path("deploy/compose");
        finish(Command::new("cp").arg("-R").arg(in_project("deploy")).arg(rig.path("")), 0);
        let config = || {
            let mut command = rig.within(from_conda("docker-compose", "docker-compose"));
            command.current_dir(&compose).env("PHOTOS", rig.path("photos"));
            command.args(["--profile", "*", "config", "--format", "json"]);
            command
        };
        drop(fs::remove_file(compose.join(".env")));
        assert!(finish(&mut config(), 1).contains("run init.sh"), "there is a default secret");
        finish(&mut rig.within(compose.join("init.sh")), 0);
        let services = json_from(&mut config())["services"].take();
        let addresses =
            services.as_object().unwrap().keys().cloned().zip(loopback_addresses()).collect();
        Self { services, addresses, volumes: rig.path("volumes") }
    }

    /// Puts this machine's addresses and paths in place of the container's.
    fn translate(&self, name: &str, word: &Value) -> String {
        let service = &self.services[name];
        let host = service["network_mode"].as_str().map_or(name, |mode| &mode["service:".len()..]);
        let own = &self.addresses[host];
        let mut word = text(word).replace("127.0.0.1", "0.0.0.0").replace("0.0.0.0", own);
        for (other, address) in &self.addresses {
            word = word.replace(&format!("//{other}:"), &format!("//{address}:"));
        }
        for volume in list(&service["volumes"]) {
            // The source of a bind mount is a full path, which stays as it is.
            let source = self.volumes.join(text(&volume["source"]));
            if volume["type"] == "volume" {
                fs::create_dir_all(&source).unwrap();
            }
            if word.contains(text(&volume["target"])) {
                return word.replacen(text(&volume["target"]), source.to_str().unwrap(), 1);
            }
        }
        word
    }

    fn process(&self, name: &str, arguments: Option<&[&str]>) -> Command {
        let service = &self.services[name];
        let given = arguments.map(|arguments| Value::from(arguments.to_vec()));
        let words = [&service["entrypoint"], given.as_ref().unwrap_or(&service["command"])];
        let mut words = words.into_iter().flat_map(list).map(|word| self.translate(name, word));
        let folders =
            [NATS.clone(), from_conda("weed", "seaweedfs")].map(|path| path.with_file_name(""));
        let folders =
            folders.into_iter().chain([release::folder(), "/usr/bin".into(), "/bin".into()]);
        let mut process = Command::new(words.next().unwrap());
        process.args(words).env_clear().env("PATH", std::env::join_paths(folders).unwrap());
        process.current_dir(self.volumes.with_file_name("")).env("PINSCRIBE_STATE_DIR", "state");
        for (variable, value) in service["environment"].as_object().into_iter().flatten() {
            process.env(variable, self.translate(name, value));
        }
        process
    }
}

#[test]
fn the_services_read_a_conveyor_and_a_backfill_on_seaweedfs() {
    let mut rig = rig_with_photos("", "archive", 6);
    ["nats", "s3"].into_iter().for_each(|unused| rig.kill(unused));
    fs::create_dir(rig.path("photos/conveyor")).unwrap();
    let project = Project::of(&rig);
    for server in ["nats", "s3"] {
        rig.spawn(server, project.process(server, None));
    }
    for step in ["bucket", "setup"] {
        finish(&mut project.process(step, None), 0);
    }
    for service in STAGES.into_iter().chain(["review"]) {
        rig.spawn(service, project.process(service, None));
    }

    let run = |arguments: &[&str]| finish(&mut project.process("pinscribe", Some(arguments)), 0);
    fs::rename(rig.path("photos/archive/sample-00002.jpg"), rig.path("photos/conveyor/2.jpg"))
        .unwrap();
    assert!(run(&["submit", "/photos/archive", "--wait"]).contains("5 done, 0 failed"));
    until("the live photo is done", || run(&["status"]).contains("18 labels"));
    assert!(run(&["export", "--out", "exported"]).contains("specimens: 6, labels: 18"));
    let status = |service: &str, rest: &str| {
        get(&format!("http://{}:{rest}", project.addresses[service])).map(|(status, _)| status)
    };
    assert_eq!(status("ocr", "9471/metrics"), Some(200));
    assert_eq!(status("review", "9470/api/search?words=DEMO"), Some(401));
    assert_eq!(status("s3", "8333/pinscribe/results/pinscribe-format"), Some(403));
}
