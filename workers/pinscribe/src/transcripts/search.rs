//! `pinscribe search`.

use std::path::PathBuf;

use anstream::println;
use anyhow::{Result, ensure};
use clap::Args;
use pinscribe_text::search::{Index, words};
use serde_json::json;

use super::ids_and_texts;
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
    let wanted = words(&options.words.join(" "));
    ensure!(!wanted.is_empty(), "give a word, a number or a sign to search for");
    let labels = ids_and_texts(&options.file)?;
    let index = Index::new(&labels, |(_, text)| words(text));
    let found = index.find(&index.query(wanted), 1.0);
    for &(label, score) in found.iter().take(options.limit) {
        let (id, text) = &labels[label];
        if options.json {
            let score = (f64::from(score) * 1000.0).round() / 1000.0;
            println!("{}", json!({"id": id, "text": text, "score": score}));
        } else {
            println!("{}\t{}", printable(id), printable(&text.replace('\n', " / ")));
        }
    }
    say(&format!("found: {}, shown: {}", found.len(), found.len().min(options.limit)));
    Ok(())
}
