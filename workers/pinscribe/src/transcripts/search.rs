//! `pinscribe search`.

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use pinscribe_text::search::{Index, words};
use serde_json::json;

use super::Input;
use crate::{printable, say};

#[derive(Args)]
pub struct Options {
    /// A result folder, or transcripts as for `cluster`
    file: PathBuf,
    /// All must occur. Long words may be misspelt; numbers, months and signs are exact
    #[arg(required = true)]
    words: Vec<String>,
    /// How many labels to print, the best first
    #[arg(long, default_value_t = 20)]
    limit: usize,
    /// Print JSON Lines with id, text and score
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let (wanted, mut labels) = (words(&options.words.join(" ")), vec![]);
    ensure!(!wanted.is_empty(), "give a word, a number or a sign to search for");
    Input::open(&options.file)?.each_label(|label| {
        labels.push((label.id, label.text));
        Ok(())
    })?;
    let index = Index::new(&labels, |(_, text)| words(text));
    let found = index.find(&index.query(wanted), 1.0);
    let mut out = io::stdout().lock();
    let printed = found.iter().take(options.limit).try_for_each(|&(label, score)| {
        let (id, text) = &labels[label];
        if options.json {
            let score = (f64::from(score) * 1000.0).round() / 1000.0;
            return writeln!(out, "{}", json!({"id": id, "text": text, "score": score}));
        }
        writeln!(out, "{}\t{}", printable(id), printable(&text.replace('\n', " / ")))
    });
    printed
        .or_else(|fault| if fault.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(fault) })?;
    say(&format!("found: {}, shown: {}", found.len(), found.len().min(options.limit)));
    Ok(())
}
