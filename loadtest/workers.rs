//! Load tests of the workers, on real servers on loopback. `docs/measurements.md` has the commands.

use std::path::PathBuf;
use std::time::Instant;

use clap::{Parser, ValueEnum};
use pinscribe_rig::{Rig, STAGES, kills};

#[derive(Parser)]
struct Options {
    #[arg(default_value = "rate")]
    scenario: Scenario,
    /// The absolute path of a folder of photos, or how many to generate
    #[arg(long, default_value = "500")]
    photos: PathBuf,
    #[arg(long, default_value_t = 200)]
    kills: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Scenario {
    /// One replica of each stage against `pinscribe run`, with each process's memory
    Rate,
    /// SIGKILL at random moments, after which the results must be those of `pinscribe run`
    Kill,
}

fn main() {
    let options = Options::parse();
    let mut rig = Rig::new(env!("CARGO_BIN_EXE_pinscribe"), "");
    let mut photos = options.photos.to_str().expect("the path is not Unicode");
    if photos.parse::<u64>().is_ok() {
        rig.run(&["sample", "photos", "--count", photos]);
        photos = "photos";
    }
    match options.scenario {
        Scenario::Rate => rate(&mut rig, photos),
        Scenario::Kill => {
            let timely = kills::survive(&mut rig, photos, options.kills, options.seed);
            println!("{} kills, {timely} with photos unfinished: the same results", options.kills);
        }
    }
}

fn rate(rig: &mut Rig, photos: &str) {
    let seconds = |rig: &Rig, arguments: &[&str]| {
        let started = Instant::now();
        rig.run(arguments);
        started.elapsed().as_secs_f64()
    };
    let alone = seconds(rig, &["run", photos, "--out", "reference"]);
    rig.start(&STAGES);
    STAGES.iter().for_each(|stage| rig.await_event(stage, "started"));
    let submit = seconds(rig, &["submit", photos, "--wait"]);
    let export = seconds(rig, &["export", "--out", "exported"]);
    rig.assert_same_as("reference");

    let count = rig.status()["batches"][0]["done"].as_f64().unwrap();
    for (name, megabytes, seconds) in rig.usage() {
        println!("{name:9} {megabytes:4} MB at most, {:5.1} ms a photo", seconds * 1000.0 / count);
    }
    for (what, seconds) in
        [("run", alone), ("submit --wait", submit), ("with export", submit + export)]
    {
        println!(
            "{what:13} {:5.1} photos a second, {:.2} of run",
            count / seconds,
            alone / seconds
        );
    }
}
