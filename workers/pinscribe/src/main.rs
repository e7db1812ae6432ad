//! The command line.

mod progress;
mod run;
mod sample;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand};
use pinscribe_runtime::assets::Assets;

/// Turns photos of specimen labels into text, grouped with their duplicates.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 all done, 1 some inputs failed, 2 could not run.")]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find, turn, read and cluster the labels in photos
    Run(Box<run::Options>),
    /// Generate sample photos into DIR/photos and read them into DIR/results
    Demo {
        #[arg(default_value = "demo")]
        dir: PathBuf,
    },
    /// Generate sample photos, with their answers in truth.jsonl
    Sample(sample::Options),
    /// Download ONNX Runtime and the second reader now, for use without a network later
    Fetch(ModelFolder),
}

#[derive(Args)]
struct ModelFolder {
    /// The folder of downloaded models [default: pinscribe in the user's cache]
    #[arg(long, env = "PINSCRIBE_MODELS", value_name = "DIR")]
    models: Option<PathBuf>,
}

fn say(message: &str) {
    eprintln!("{message}");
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
        Command::Sample(options) => sample::write(&options)?,
        Command::Fetch(folder) => {
            let assets = Assets::new(folder.models, false, &say);
            assets.fetch_runtime()?;
            assets
                .second_reader()
                .context("ONNX Runtime is in place, but the second reader is not")?;
            say(&format!("all is in {}", assets.folder().display()));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    // Microsoft's builds of ONNX Runtime call home as they start, before their API can stop them.
    // SAFETY: no other thread exists yet.
    #[expect(unsafe_code)]
    unsafe {
        std::env::set_var("ORT_DISABLE_TELEMETRY", "1");
    }
    execute(CommandLine::parse().command).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}
