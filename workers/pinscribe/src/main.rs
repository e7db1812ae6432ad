//! The command line.

mod biomass;
mod consult;
mod evaluate;
mod place;
mod progress;
mod records;
mod review;
mod run;
mod sample;
mod scale;
mod taxa;
mod transcripts;
mod up;
mod workers;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};
use pinscribe_fleet::{Observation, settings};
use pinscribe_runtime::assets::{Assets, USUAL_BACKBONE};

/// Records are many small strings, made on one thread and dropped on another, which is where the
/// system's allocator is slowest.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Turns photos of specimen labels into Darwin Core records.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 all done, 1 some inputs failed, 2 could not run.")]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find, turn, read, cluster and parse the labels in photos
    Run(Box<run::Options>),
    /// Review labels and records in a browser
    Review(Box<review::Options>),
    /// Ask Tesseract, Google Cloud Vision or a vision model about the labels in doubt
    Consult(Box<consult::Options>),
    /// Read the scale of photos from their rulers, and keep reference rulers
    #[command(subcommand)]
    Scale(Box<scale::Command>),
    /// Measure, identify and count invertebrates from their frames
    #[command(subcommand)]
    Taxa(Box<taxa::Command>),
    /// Fit and estimate the dry mass of invertebrates
    #[command(subcommand)]
    Biomass(biomass::Command),
    /// Generate sample photos into DIR/photos and read them into DIR/results
    Demo {
        #[arg(default_value = "demo")]
        dir: PathBuf,
    },
    /// Generate sample photos, with their answers in truth.jsonl
    Sample(sample::Options),
    /// Download ONNX Runtime and the second reader now, for use without a network later
    Fetch {
        /// The folder of downloaded models [default: pinscribe in the user's cache]
        #[arg(long, env = "PINSCRIBE_MODELS", value_name = "DIR")]
        models: Option<PathBuf>,
        /// Also the backbone of `pinscribe taxa train` (88 MB)
        #[arg(long)]
        taxa: bool,
    },
    #[command(flatten)]
    Transcripts(transcripts::Command),
    /// Pick labels to transcribe, or score a run against such a reference
    #[command(subcommand)]
    Evaluate(evaluate::Command),
    #[command(flatten)]
    Records(Box<records::Command>),
    /// Start NATS, the workers and the review app on this machine
    Up(up::Options),
    #[command(flatten)]
    Workers(Box<workers::Command>),
}

/// A file's name must not be able to steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

fn say(message: &str) {
    eprintln!("{}", printable(message));
}

fn runtime() -> Result<tokio::runtime::Runtime> {
    Ok(tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?)
}

fn execute(command: Command) -> Result<ExitCode> {
    match command {
        Command::Run(options) => return run::run(*options),
        Command::Demo { dir } => {
            let (photos, results) = (dir.join("photos"), dir.join("results"));
            sample::write(&sample::Options { dir: photos.clone(), count: 24, seed: 1 })?;
            let arguments =
                ["pinscribe".into(), "run".into(), "--out".into(), results, "--".into(), photos];
            return execute(CommandLine::parse_from::<_, PathBuf>(arguments).command);
        }
        Command::Review(options) => runtime()?.block_on(review::run(*options))?,
        Command::Consult(options) => return runtime()?.block_on(consult::run(*options)),
        Command::Scale(command) => return runtime()?.block_on(scale::run(*command)),
        Command::Taxa(command) => return runtime()?.block_on(taxa::run(*command)),
        Command::Biomass(command) => runtime()?.block_on(biomass::run(command))?,
        Command::Up(options) => runtime()?.block_on(up::run(options))?,
        Command::Sample(options) => sample::write(&options)?,
        Command::Transcripts(command) => transcripts::run(command)?,
        Command::Evaluate(command) => evaluate::run(command)?,
        Command::Records(command) => return runtime()?.block_on(records::run(*command)),
        Command::Workers(command) => {
            let _observation = Observation::of_command()?;
            return runtime()?.block_on(workers::run(*command));
        }
        Command::Fetch { models, taxa } => {
            let assets = Assets::new(models, false, &say);
            assets.fetch_runtime()?;
            if taxa {
                assets.fetch_backbone(USUAL_BACKBONE)?;
            }
            assets
                .second_reader(false)
                .context("ONNX Runtime is in place, but the second reader is not")?;
            say(&format!("all is in {}", assets.folder().display()));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    // SAFETY: no other thread exists yet.
    #[expect(unsafe_code)]
    unsafe {
        pinscribe_runtime::forbid_onnx_runtime_telemetry();
    }
    let given = settings::parse::<CommandLine>(CommandLine::command());
    given.and_then(|given| execute(given.command)).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}
