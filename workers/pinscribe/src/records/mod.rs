//! The commands that describe, change and export a collection's records.

pub mod describe;
mod examples;
mod export;
mod history;
mod preview;
mod withdraw;

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    /// Write records for a spreadsheet, Specify, Symbiota or GBIF, or all results
    Export(export::Options),
    /// Say what the labels do not: manifests, catalogue numbers, lists and metadata
    Describe(describe::Options),
    /// Take photos, a batch or a specimen out of clusters and exports
    Withdraw(withdraw::Options),
    /// Let a re-shot photo take the place of an old one under another name
    Supersede(withdraw::SupersedeOptions),
    /// List the exports, and the photos that were withdrawn, superseded or have vanished
    History(history::Options),
    /// Show how fields would change if the photos were read again with other models
    Preview(preview::Options),
    /// Write the lines and boxes that reviewers settled, to train the models on
    Examples(examples::Options),
}

pub async fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Export(options) => export::run(options).await?,
        Command::Describe(options) => describe::run(options).await?,
        Command::Withdraw(options) => withdraw::run(options).await?,
        Command::Supersede(options) => withdraw::supersede(options).await?,
        Command::Examples(options) => examples::run(options).await?,
        Command::History(options) => history::run(options).await?,
        Command::Preview(options) => return preview::run(options).await,
    }
    Ok(ExitCode::SUCCESS)
}
