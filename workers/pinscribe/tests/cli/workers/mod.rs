//! The workers, against real NATS and S3 servers.

mod failing;
mod import;
mod intake;
mod observing;
mod records;
mod results;
mod scale;
mod settings;
mod surviving;
mod taxa;
#[cfg(target_os = "linux")]
mod up;
mod watching;

use std::fs;

use object_store::ObjectStoreExt;
use pinscribe_imaging::codec::encode_jpeg;
use pinscribe_rig::Rig;
use serde_json::Value;

use crate::support::GENERATOR;

fn rig() -> Rig {
    rig_with("")
}

fn rig_with(nats_config: &str) -> Rig {
    let mut rig = Rig::new(env!("CARGO_BIN_EXE_pinscribe"), nats_config);
    rig.env.insert("PINSCRIBE_TAKEOVER_SECONDS", "3".into());
    rig
}

fn sample(number: u64) -> Vec<u8> {
    encode_jpeg(&GENERATOR.sample(1, number).image, 90)
}

fn put(rig: &Rig, name: &str, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(rig.path(name).parent().unwrap()).unwrap();
    fs::write(rig.path(name), bytes).unwrap();
}

fn generate(rig: &Rig, count: usize) {
    rig.run(&["sample", "photos", "--count", &count.to_string()]);
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Runtime::new().unwrap().block_on(work)
}

fn upload(rig: &Rig, key: &str, bytes: Vec<u8>) {
    block_on(rig.bucket().put(&key.into(), bytes.into())).unwrap();
}

/// One key of each row of a fresh export, with strings unquoted.
fn exported(rig: &Rig, file: &str, key: &str) -> Vec<String> {
    rig.run(&["export", "--out", "exported"]);
    let text = fs::read_to_string(rig.path(&format!("exported/{file}.jsonl"))).unwrap();
    let cell = |row: Value| row[key].as_str().map_or(row[key].to_string(), String::from);
    text.lines().map(|line| cell(serde_json::from_str(line).unwrap())).collect()
}

/// The sum of a column of `pinscribe status`.
fn total(rig: &Rig, table: &str, column: &str) -> u64 {
    rig.status()[table].as_array().unwrap().iter().filter_map(|row| row[column].as_u64()).sum()
}
