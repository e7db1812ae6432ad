//! Load tests of parsing, exporting and reviewing. `docs/measurements.md` has the commands. Needs GNU time.

mod collection;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::{Parser, ValueEnum};
use pinscribe_rig::{finish, python_with_browser};
use pinscribe_synth::{Generator, Rng};
use serde_json::json;

#[derive(Parser)]
struct Options {
    #[arg(default_value = "parse")]
    scenario: Scenario,
    /// Labels to parse, or specimens of three labels each
    #[arg(long, default_value_t = 650_000)]
    count: u64,
    /// Work in this folder and keep it
    #[arg(long)]
    keep: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Scenario {
    /// `pinscribe parse` on labels that are all different
    Parse,
    /// `pinscribe export` in each format, with its global pass
    Export,
    /// `pinscribe review` in Chromium: from a key to the next cluster, and search
    Review,
}

fn time(folder: &Path, words: &str) {
    let mut time = Command::new("time");
    time.args(["--format", "%e s, %M kB at most", env!("CARGO_BIN_EXE_pinscribe")]);
    print!("{words}\n{}", finish(time.args(words.split(' ')).current_dir(folder), 0));
}

fn main() {
    let (options, scratch) = (Options::parse(), tempfile::tempdir().unwrap());
    let folder = options.keep.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(folder).unwrap();
    match options.scenario {
        Scenario::Parse => {
            let (generator, rng) = (Generator::default(), &mut Rng::with_seed(1));
            let lines = (0..options.count)
                .map(|id| format!("{}\n", json!({"id": id, "text": generator.wording(rng)})));
            fs::write(folder.join("in.jsonl"), String::from_iter(lines)).unwrap();
            time(folder, "parse in.jsonl --out parsed --years 1900-1999");
        }
        Scenario::Review => {
            if !folder.join("results").exists() {
                collection::write(&folder.join("results"), options.count, true);
            }
            let mut python = python_with_browser(env!("CARGO_BIN_EXE_pinscribe"));
            python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../../loadtest/review.py"));
            print!("{}", finish(python.current_dir(folder), 0));
        }
        Scenario::Export => {
            collection::write(&folder.join("results"), options.count, false);
            for format in [
                "dwca --out a.zip",
                "specify --out sp.csv",
                "xlsx --out a.xlsx",
                "specify --changes --out next.csv",
            ] {
                time(folder, &format!("export results --format {format}"));
            }
        }
    }
}
