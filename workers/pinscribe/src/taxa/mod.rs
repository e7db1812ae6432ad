//! `pinscribe taxa`.

mod crop;
mod export;
mod identify;
mod references;
mod report;
mod submit;
mod train;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::println;
use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand, ValueEnum, value_parser};
use pinscribe_catalog::export::{Draft, surveys};
use pinscribe_catalog::{Ledger, ResultFolder};
use pinscribe_invertebrates::classifier::Rule;
use pinscribe_proto::Animal;
use pinscribe_survey::{Layout, Rules, Shelf, files};

use crate::records::describe::{Description, read_file};
use crate::{printable, say};

const MOST_FRAMES: i64 = 500;

#[derive(Subcommand)]
pub enum Command {
    /// Learn taxa from reference specimens, each in a folder within its taxon's
    Train(train::Options),
    /// Measure, identify, weigh and sort specimens, and count them by sample
    Identify(identify::Options),
    /// The same without a model of taxa
    Measure(identify::MeasureOptions),
    /// Cut the frames that show the animal, as the machine does
    Crop(crop::Options),
    /// Hand specimens to the workers
    Submit(submit::Options),
    /// Write the tables of a result folder or of the workers' store, or a Darwin Core Archive
    Export(export::Options),
    /// Test how well taxa and dry mass can be told, and write a report with plots
    Report(report::Options),
}

pub async fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Train(options) => train::run(options).await,
        Command::Identify(options) => identify::run(options).await,
        Command::Measure(options) => identify::measure(options).await,
        Command::Crop(options) => crop::run(options).await,
        Command::Submit(options) => submit::run(options).await,
        Command::Export(options) => export::run(options).await.map(|()| ExitCode::SUCCESS),
        Command::Report(options) => report::run(options).await,
    }
}

#[derive(Args)]
struct Inputs {
    /// Folders or s3://bucket/prefix, in which each specimen has a folder of frames
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Each image is a specimen of its own
    #[arg(long)]
    one_frame_each: bool,
    /// The frames' scale, for lengths and masses [default: that in the machine's tables]
    #[arg(long, value_name = "N", value_parser = scale)]
    px_per_mm: Option<f32>,
}

fn scale(text: &str) -> Result<f32> {
    text.parse()
        .ok()
        .filter(|scale: &f32| scale.is_normal() && *scale > 0.0)
        .context("it must be a number above 0")
}

impl Inputs {
    async fn find(&self) -> Result<Vec<Animal>> {
        let layout = Layout { is_one_frame_each: self.one_frame_each, px_per_mm: self.px_per_mm };
        pinscribe_survey::find(&self.inputs, layout, say).await
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Combine {
    /// A clear frame outweighs a vague one
    WeightedSum,
    /// Each frame has one vote
    Majority,
}

#[derive(Args)]
struct Using {
    /// A model from `pinscribe taxa train`
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// The most frames of a specimen to identify it by [default: as in training]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MOST_FRAMES))]
    frames: Option<u32>,
    #[arg(long, value_name = "RULE", default_value = "weighted-sum")]
    combine: Combine,
}

impl Using {
    fn open<T>(&self, parse: impl FnOnce(bytes::Bytes) -> Result<T>) -> Result<T> {
        let model =
            std::fs::read(&self.model).map_err(Into::into).and_then(|file| parse(file.into()));
        model.with_context(|| format!("cannot use {}", self.model.display()))
    }

    fn rule(&self) -> Rule {
        if self.combine == Combine::Majority { Rule::Majority } else { Rule::WeightedSum }
    }
}

/// All of these are kept in the store. An empty value takes one back.
#[derive(Args)]
struct RuleOptions {
    /// A table of each taxon's genus, family, order and so on
    #[arg(long, value_name = "FILE")]
    taxonomy: Option<String>,
    /// A model from `pinscribe biomass fit`
    #[arg(long, value_name = "FILE")]
    biomass: Option<String>,
    /// A table of rules that give each specimen its sorting container
    #[arg(long, value_name = "FILE")]
    containers: Option<String>,
}

impl RuleOptions {
    fn read(&self) -> Result<Description> {
        let description = Description::of([
            ("taxonomy", &self.taxonomy),
            ("biomass", &self.biomass),
            ("containers", &self.containers),
        ])?;
        Rules::of(&description.values())?;
        Ok(description)
    }
}

pub async fn open_folder(dir: &Path) -> Result<ResultFolder> {
    ensure!(
        surveys::exists(dir) && ResultFolder::exists(dir),
        "{} is no result folder of `pinscribe taxa`",
        dir.display()
    );
    Ok(ResultFolder::open_survey(dir).await?)
}

pub async fn write_files(out: &Path, ledger: &Ledger, shelf: &Shelf) -> Result<()> {
    let totals = files::write(out, ledger, shelf).await?;
    if totals.unweighed > 0 {
        say(&format!("specimens without a mass, for want of --px-per-mm: {}", totals.unweighed));
    }
    println!(
        "in all: {} specimens in {} samples, {} to review, {} failed",
        totals.specimens, totals.samples, totals.to_review, totals.failed
    );
    println!("tables: {}", printable(&out.join("samples.csv").display().to_string()));
    Ok(())
}

/// Says what is wrong with an animal's files, and whether anything is.
fn complain(animal: &Animal, say: impl Fn(&str)) -> bool {
    if !animal.error.is_empty() {
        say(&format!("failed: {}: {}", animal.name, animal.error));
        return true;
    }
    let unreadable = animal.frames.iter().filter(|frame| !frame.error.is_empty());
    unreadable.map(|frame| say(&format!("left out: {}: {}", frame.path, frame.error))).count() > 0
}

/// A file to be written, which takes the place only of one of its own kind.
pub struct Output<'a>(&'a Path);

impl<'a> Output<'a> {
    pub fn at(path: &'a Path, is_own: impl Fn(Vec<u8>) -> bool) -> Result<Self> {
        let cause = "is something else and would be overwritten; choose another name";
        ensure!(
            !path.exists() || read_file(path, u64::MAX).is_ok_and(is_own),
            "{} {cause}",
            path.display()
        );
        Ok(Self(path))
    }

    pub fn draft(&self) -> Result<Draft> {
        std::fs::create_dir_all(self.0.parent().unwrap_or(self.0))?;
        Ok(Draft::create(self.0.into())?)
    }

    pub fn write(self, content: &[u8]) -> Result<()> {
        let mut draft = self.draft()?;
        draft.write(|file| std::io::Write::write_all(file, content))?;
        Ok(draft.publish()?)
    }
}
