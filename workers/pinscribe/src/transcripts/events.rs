//! `pinscribe match`.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

use anstream::println;
use anyhow::{Result, ensure};
use clap::Args;
use pinscribe_catalog::export::spreadsheet::tab_separated;
use pinscribe_fields::events::{self, Event, Matcher, Matches};
use rayon::prelude::*;

use super::{Input, draft_over_own, ids_and_texts, share};

/// ELIE's columns, and one more.
const HEADER: &str =
    "label.ID\tlabel.text\tCE.ID\tCE.location\tCE.date\tCE.collector\tCE.text\tscore\tcandidates\n";

#[derive(Args)]
pub struct Options {
    /// Transcripts, as for `cluster`
    file: PathBuf,
    /// A JSON list or a table with ID, and any of location, date, collector and text
    #[arg(long, value_name = "FILE")]
    events: PathBuf,
    /// The table to write, separated by tabs
    #[arg(long, value_name = "TSV")]
    out: PathBuf,
    /// The least similarity of a label to its event, from 0 to 1
    #[arg(long, value_name = "T", default_value_t = 0.5, value_parser = share)]
    threshold: f32,
}

pub fn run(options: &Options) -> Result<()> {
    let events = Input::open(&options.events)?.parse(|bytes| Ok(events::read(bytes)?))?;
    ensure!(!events.is_empty(), "{} lists no events", options.events.display());
    let (matcher, labels) = (Matcher::new(&events), ids_and_texts(&options.file)?);
    let mut found: HashMap<&str, Matches> =
        labels.iter().map(|(_, text)| (text.as_str(), Matches::default())).collect();
    found.par_iter_mut().for_each(|(text, found)| *found = matcher.find(text, options.threshold));

    let mut table = draft_over_own(&options.out, HEADER)?;
    table.write(|file| {
        file.write_all(HEADER.as_bytes())?;
        let mut lines = labels.iter().map(|(id, text)| line(id, text, &found[&**text], &events));
        lines.try_for_each(|line| file.write_all(line.as_bytes()))
    })?;
    table.publish()?;
    let count =
        |test: fn(&Matches) -> bool| labels.iter().filter(|(_, t)| test(&found[&**t])).count();
    println!(
        "labels: {}, matched: {}, with candidates to review: {}",
        labels.len(),
        count(|matches| matches.is_settled),
        count(|matches| !matches.is_settled && !matches.candidates.is_empty())
    );
    Ok(())
}

fn line(label: &str, read: &str, matches: &Matches, events: &[Event]) -> String {
    if let Some(&(event, similarity)) = matches.candidates.first().filter(|_| matches.is_settled) {
        let (Event { id, location, date, collector, text }, score) =
            (&events[event], format!("{similarity:.2}"));
        return tab_separated([label, read, id, location, date, collector, text, &score, ""]);
    }
    let candidates = matches.candidates.iter().map(|&(event, _)| events[event].id.as_str());
    tab_separated([label, read, "", "", "", "", "", "", &Vec::from_iter(candidates).join(" | ")])
}
