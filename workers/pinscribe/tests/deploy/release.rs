use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use pinscribe_rig::{MODELS, finish};

use crate::{PROGRAM, in_project};

static ARCHIVE: LazyLock<String> = LazyLock::new(|| {
    let mut package = Command::new("python3");
    package.arg(in_project("deploy/package.py")).arg("--models").arg(&*MODELS);
    package.arg("--programs").arg(Path::new(PROGRAM).parent().unwrap());
    let printed = finish(package.args(["--out", concat!(env!("CARGO_TARGET_TMPDIR"), "/dist")]), 0);
    printed.lines().next().unwrap().into()
});

/// The folder that went into the archive. The image has the same on its PATH.
pub fn folder() -> PathBuf {
    ARCHIVE.strip_suffix(".tar.gz").unwrap().into()
}

#[test]
fn the_archive_reads_photos_anywhere_with_both_readers_and_no_downloads() {
    let outside = tempfile::tempdir().unwrap();
    let [place, home] = ["my programs", "home"].map(|name| outside.path().join(name));
    [&place, &home].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
    finish(
        Command::new("tar").args(["--strip-components=1", "-xf", &ARCHIVE]).current_dir(&place),
        0,
    );
    std::os::unix::fs::symlink(place.join("pinscribe"), outside.path().join("link")).unwrap();
    // There is no pip on this PATH, and no hub at this address.
    let run = |program: PathBuf, arguments: &[&str]| {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", &home)
            .env("PATH", "")
            .env("HF_ENDPOINT", "http://127.0.0.1:1");
        finish(command.args(arguments).current_dir(&outside), 0)
    };

    let printed = run(outside.path().join("link"), &["demo"]);
    assert!(printed.starts_with("photos: 24 read") && printed.contains("labels: 72"), "{printed}");
    assert!(!printed.contains("fetching") && !printed.contains("built-in reader"), "{printed}");
    assert_eq!(home.read_dir().unwrap().count(), 0);
    assert!(run(place.join("pinscribe-ocr"), &["--help"]).contains("the stage ocr"));
    assert!(fs::read_to_string(place.join("NOTICE")).unwrap().contains("Apache License"));
}
