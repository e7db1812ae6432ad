//! `pinscribe parse`.

use std::path::PathBuf;

use anstream::println;
use anyhow::Result;
use clap::Args;
use pinscribe_catalog::export::parsed::ParsedFiles;
use pinscribe_runtime::options::DateOptions;

use super::{Input, folder_without_photos};
use crate::records::describe::ParserOptions;
use crate::runtime;

const LABELS_AT_A_TIME: usize = 8192;

#[derive(Args)]
pub struct Options {
    /// A JSON list of {"ID", "text"}, JSON Lines, a table, or a result folder
    file: PathBuf,
    /// Where to write labels.jsonl and labels.csv
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    dates: DateOptions,
    #[command(flatten)]
    parser: ParserOptions,
}

pub fn run(options: &Options) -> Result<()> {
    let (input, profile) = (Input::open(&options.file)?, options.parser.profile()?);
    let _folder = folder_without_photos(&runtime()?, &options.out)?;
    let mut files = ParsedFiles::new(&options.out, &profile.parser, options.dates.conventions())?;
    let mut waiting = Vec::with_capacity(LABELS_AT_A_TIME);
    input.each_label(|label| {
        waiting.push(label);
        if waiting.len() == LABELS_AT_A_TIME {
            files.add(&waiting)?;
            waiting.clear();
        }
        Ok(())
    })?;
    files.add(&waiting)?;
    let (labels, with_problems) = (files.labels, files.with_problems);
    files.publish()?;
    println!("labels: {labels}, with fields to review: {with_problems}");
    Ok(())
}
