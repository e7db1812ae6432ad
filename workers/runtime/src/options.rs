//! The options that both drivers take.

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
use pinscribe_fields::{Conventions, DateOrder, Years};
use pinscribe_proto::{Dating, Stage};
use pinscribe_stages::grouping::Grouping;
use regex::Regex;

use crate::assets::Assets;

/// How photos are to be read and grouped.
#[derive(Args, Clone)]
pub struct ReadingOptions {
    /// Each image is one label, already cropped
    #[arg(long, value_parser = BoolishValueParser::new())]
    single_labels: bool,
    /// Steps to switch off, separated by commas
    #[arg(long, value_delimiter = ',', value_name = "STEP")]
    skip: Vec<Step>,
    /// A regular expression for file names, with (?<specimen>…) and optionally (?<order>…) and (?<side>…)
    #[arg(long, value_name = "REGEX", value_parser = name_pattern)]
    name_pattern: Option<Regex>,
    /// Images with the same barcode show one specimen; REGEX says which codes are specimens' own
    #[arg(long, value_name = "REGEX")]
    code_pattern: Option<Regex>,
    #[command(flatten)]
    pub dates: DateOptions,
}

#[derive(Args, Clone)]
pub struct DateOptions {
    /// Where years of two digits fall, as in 1900-1999. Without it they get no century
    #[arg(long, value_name = "FROM-TO")]
    years: Option<Years>,
    /// dmy or mdy, for dates such as 3.5.1912 that could be either
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
}

impl DateOptions {
    pub fn conventions(&self) -> Conventions {
        Conventions { years: self.years, date_order: self.date_order }
    }

    /// As the log keeps them.
    pub fn dating(&self) -> Option<Dating> {
        let years = self.years.map(|years| years.to_string()).unwrap_or_default();
        let date_order = self.date_order.map(|order| order.to_string()).unwrap_or_default();
        Some(Dating { years, date_order }).filter(|dating| *dating != Dating::default())
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Step {
    Detect,
    Classify,
    Orient,
    Ocr,
    Parse,
    Scale,
    Cluster,
    Group,
}

fn name_pattern(source: &str) -> Result<Regex> {
    let pattern = Regex::new(source)?;
    ensure!(
        pattern.capture_names().any(|name| name == Some("specimen")),
        "it has no group (?<specimen>…)"
    );
    Ok(pattern)
}

impl ReadingOptions {
    pub fn runs(&self, step: Step) -> bool {
        !(self.skip.contains(&step) || (step == Step::Detect && self.single_labels))
    }

    pub fn skipped_stages(&self) -> Vec<Stage> {
        let stages = [
            (Step::Detect, Stage::Detect),
            (Step::Classify, Stage::Classify),
            (Step::Orient, Stage::Orient),
            (Step::Ocr, Stage::Ocr),
            (Step::Parse, Stage::Parse),
            (Step::Scale, Stage::Scale),
        ];
        stages.into_iter().filter(|(step, _)| !self.runs(*step)).map(|(_, stage)| stage).collect()
    }

    pub fn grouping(&self) -> Grouping {
        if !self.runs(Step::Group) {
            return Grouping::default();
        }
        Grouping {
            mapping: None,
            name_pattern: self.name_pattern.clone(),
            conveyor_names: true,
            code_pattern: self.code_pattern.clone(),
        }
    }
}

#[derive(Args)]
pub struct ModelOptions {
    /// The folder of downloaded models [default: pinscribe in the user's cache]
    #[arg(long, env = "PINSCRIBE_MODELS", value_name = "DIR")]
    pub models: Option<PathBuf>,
    /// Read with the built-in models alone
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub no_second_reader: bool,
    /// Take several times as long over handwriting and doubtful lines
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub thorough: bool,
    /// Download nothing
    #[arg(long, env = "PINSCRIBE_OFFLINE", value_parser = BoolishValueParser::new())]
    offline: bool,
    /// Run the models on an NVIDIA GPU, and stop if there is none
    #[arg(long, value_parser = BoolishValueParser::new())]
    gpu: bool,
    /// Threads that read photos [default: one a core, up to 6 in `run` and 2 in a worker]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
}

impl ModelOptions {
    pub fn assets<'a>(&self, say: &'a dyn Fn(&str)) -> Assets<'a> {
        Assets::new(self.models.clone(), self.offline, say)
    }

    pub fn load_runtime(&self, assets: &Assets) -> Result<()> {
        ensure!(!(self.thorough && self.no_second_reader), "--thorough needs the second reader");
        assets.load_runtime()?;
        if self.gpu {
            pinscribe_vision::use_gpu()?;
        }
        Ok(())
    }

    pub fn threads(&self, most_by_default: usize) -> usize {
        self.threads.map_or(cores().min(most_by_default), NonZero::get)
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}
