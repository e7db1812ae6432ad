//! Load tests of the workers, on real servers on loopback. Each scenario writes its section of a
//! report, and panics if a photo is lost, doubled or read otherwise than by `pinscribe run`.

mod ceiling;
mod days;
mod faults;
mod monitor;
mod photos;
mod report;
mod scaling;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use pinscribe_rig::{Rig, STAGES};

const PROGRAM: &str = env!("CARGO_BIN_EXE_pinscribe");

#[derive(Parser)]
pub struct Options {
    /// [default: all]
    scenarios: Vec<Scenario>,
    /// The absolute path of the report's folder. Other scenarios' sections in it are kept
    #[arg(long, default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/load-report"))]
    out: PathBuf,
    /// The absolute path of a folder of your own photos, to repeat in the backfills
    #[arg(long)]
    photos: Option<PathBuf>,
    /// The size of each scenario, in percent
    #[arg(long, default_value_t = 100)]
    size: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    fn sized(&self, count: usize) -> usize {
        (count * self.size).div_ceil(100)
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Scenario {
    /// A conveyor's day
    Conveyor,
    /// A backfill, with each stage's cost
    Backfill,
    /// Live photos during a backfill
    Both,
    /// Replicas that come and go by the backlog
    Scaling,
    /// SIGKILL at random moments
    Kills,
    /// A NATS cluster that loses its leader
    Leader,
    /// A slow and failing S3
    Store,
    /// Many replicas, with delays in place of the models
    Ceiling,
}

fn rig() -> Rig {
    Rig::new(PROGRAM, "")
}

fn start_workers(rig: &mut Rig) {
    rig.start(&STAGES);
    STAGES.iter().for_each(|stage| rig.await_event(stage, "started"));
    rig.await_event("reduce", "leading");
}

fn main() -> ExitCode {
    if let Some(status) = ceiling::serve_if_stand_in() {
        return status;
    }
    let options = &Options::parse();
    let all = Scenario::value_variants();
    for &scenario in if options.scenarios.is_empty() { all } else { &options.scenarios } {
        let section = match scenario {
            Scenario::Conveyor => days::conveyor(options),
            Scenario::Backfill => days::backfill(options),
            Scenario::Both => days::both(options),
            Scenario::Scaling => scaling::run(options),
            Scenario::Kills => faults::kills(options),
            Scenario::Leader => faults::leader(options),
            Scenario::Store => faults::store(options),
            Scenario::Ceiling => ceiling::run(options),
        };
        section.save(&options.out, scenario);
    }
    ExitCode::SUCCESS
}
