//! The commands that work on label texts alone.

mod cluster;
mod events;
mod parse;
mod search;

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use pinscribe_catalog::ResultFolder;
use pinscribe_catalog::export::Draft;
use pinscribe_text::labels::{self, Label};
use pinscribe_text::records::RecordError;
use tokio::runtime::Runtime;

const LARGEST_FILE: u64 = 8 << 30;

#[derive(Subcommand)]
pub enum Command {
    /// Cluster transcripts, such as ELIE's
    Cluster(cluster::Options),
    /// Find the Darwin Core terms in transcripts
    Parse(parse::Options),
    /// Match transcripts to known collecting events
    Match(events::Options),
    /// Find labels by their words
    Search(search::Options),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Cluster(options) => cluster::run(&options),
        Command::Parse(options) => parse::run(&options),
        Command::Match(options) => events::run(&options),
        Command::Search(options) => search::run(&options),
    }
}

fn share(text: &str) -> Result<f32, &'static str> {
    let share = text.parse().ok().filter(|&share| share > 0.0 && share <= 1.0);
    share.ok_or("it must be above 0 and at most 1")
}

fn folder_without_photos(runtime: &Runtime, out: &Path) -> Result<ResultFolder> {
    let folder = runtime.block_on(ResultFolder::open(out))?;
    let has_photos = folder.ledger.catalogue.has_photos()?;
    ensure!(!has_photos, "{} holds photos' results; choose another folder", out.display());
    Ok(folder)
}

/// A file of records. A result folder stands for its labels.
pub struct Input {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { path.join("labels.jsonl") } else { path.into() };
        let read = || {
            ensure!(fs::metadata(&path)?.len() <= LARGEST_FILE, "it is larger than 8 GiB");
            Ok(fs::read(&path)?)
        };
        Ok(Self { bytes: read().with_context(|| format!("cannot read {}", path.display()))?, path })
    }

    pub fn parse<T>(&self, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        parse(&self.bytes).map_err(|fault| match fault.is::<RecordError>() {
            true => fault.context(format!("cannot use {}", self.path.display())),
            false => fault,
        })
    }

    fn each_label(&self, each: impl FnMut(Label) -> Result<()>) -> Result<()> {
        self.parse(|bytes| labels::read(bytes, each))
    }
}

fn ids_and_texts(path: &Path) -> Result<Vec<(String, String)>> {
    let mut labels = vec![];
    Input::open(path)?.each_label(|label| {
        labels.push((label.id, label.text));
        Ok(())
    })?;
    Ok(labels)
}

/// A draft that will take the place only of a file that begins as it does itself.
pub fn draft_over_own(path: &Path, beginning: &str) -> Result<Draft> {
    let mut found = vec![];
    match File::open(path).and_then(|old| old.take(beginning.len() as u64).read_to_end(&mut found))
    {
        Err(fault) if fault.kind() == ErrorKind::NotFound => {}
        other => _ = other.with_context(|| format!("cannot write {}", path.display()))?,
    }
    let is_own = found.is_empty() || found == beginning.as_bytes();
    ensure!(is_own, "{} holds something else; choose another name", path.display());
    Ok(Draft::create(path.into())?)
}
