use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use pinscribe_rig::tools::NATS;
use pinscribe_rig::{Rig, finish, get, until};

use super::{generate, put, rig, sample};

fn up(rig: &Rig) -> Command {
    let mut up = rig.pinscribe(&["up", "my museum", "--watch", ".", "--replicas", "ocr=2"]);
    up.args(["--", "--listen", "127.0.0.1:0"]).env("PATH", NATS.with_file_name(""));
    up
}

fn start(rig: &mut Rig, name: &str) {
    rig.spawn(name, up(rig));
    until("all is up", || rig.log(name).contains("all is up"));
}

/// The ids of the processes whose command lines have this, and the rig's folder.
fn processes(rig: &Rig, part: &str) -> Vec<String> {
    let has = |id: &String| {
        let line = fs::read_to_string(format!("/proc/{id}/cmdline")).unwrap_or_default();
        line.contains(part) && line.contains(rig.path("my museum").to_str().unwrap())
    };
    let ids = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name());
    ids.flat_map(|id| id.into_string()).filter(has).collect()
}

#[test]
fn one_command_starts_everything_restarts_what_dies_and_leaves_nothing_behind() {
    let mut rig = rig();
    assert!(finish(&mut up(&rig), 2).contains("PINSCRIBE_STORE is set"));
    rig.env.retain(|name, _| {
        !["STORE", "NATS", "AWS", "STATE"].iter().any(|part| name.contains(part))
    });
    assert!(finish(up(&rig).env("PATH", ""), 2).contains("this needs NATS"));
    let without_reader = finish(up(&rig).env("PINSCRIBE_MODELS", "nowhere"), 2);
    assert!(
        without_reader.contains("could not start")
            && without_reader.contains("nowhere does not exist")
    );
    assert_eq!(processes(&rig, ""), [""; 0]);
    let mode = fs::metadata(rig.path("my museum/pinscribe.toml")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);

    generate(&rig, 3);
    start(&mut rig, "up");
    assert_eq!((processes(&rig, "").len(), processes(&rig, "pinscribe-ocr").len()), (12, 2));
    let review =
        rig.log("up").split("review at ").nth(1).unwrap().lines().next().unwrap().to_owned();
    assert_eq!(get(&review).unwrap().0, 200);
    finish(
        Command::new("sh").args(["-c", "kill -9 $0", &processes(&rig, "pinscribe-detect")[0]]),
        0,
    );
    rig.env.insert("PINSCRIBE_CONFIG", "my museum/pinscribe.toml".into());
    until("the photos are done", || rig.status()["batches"][0]["done"] == 3);
    rig.signal("up", "INT");
    assert!(rig.await_end("up").success());
    assert_eq!((processes(&rig, "").len(), rig.log("up").matches("INFO stopped").count()), (0, 10));

    // The watched folder holds the store, whose copies of the photos are no new ones.
    put(&rig, "photos/new.jpg", sample(9));
    start(&mut rig, "again");
    until("the new photo is done", || rig.status()["batches"][0]["done"] == 4);
    assert!(rig.run(&["export", "--out", "exported"]).contains("photos: 4 done, 0 failed"));
    rig.kill("again");
    until("the others have ended too", || processes(&rig, "").is_empty());
}
