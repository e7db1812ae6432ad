//! What is in `deploy/` and `helm/`, with the real tools and without a container engine.
//!
//! `cargo test --release --test deploy` runs these. `KEDA_CRDS` may name a folder of KEDA's
//! definitions, which are otherwise downloaded.

mod backup;
mod chart;
mod cluster;
mod compose;
mod kubernetes;
mod monitoring;
mod release;

use std::path::{Path, PathBuf};
use std::process::Command;

use pinscribe_rig::Rig;
use serde_json::Value;

const PROGRAM: &str = env!("CARGO_BIN_EXE_pinscribe");

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path).canonicalize().unwrap()
}

/// With generated photos in `photos/<folder>`.
fn rig_with_photos(nats_config: &str, folder: &str, count: usize) -> Rig {
    let rig = Rig::new(PROGRAM, nats_config);
    rig.run(&["sample", &format!("photos/{folder}"), "--count", &count.to_string()]);
    rig
}

/// Loopback addresses that no other test uses, so that fixed ports are free there.
fn loopback_addresses() -> impl Iterator<Item = String> {
    let (second, third) = (fastrand::u8(1..), fastrand::u8(..));
    (1..255).map(move |last| format!("127.{second}.{third}.{last}"))
}

fn json_from(command: &mut Command) -> Value {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}
