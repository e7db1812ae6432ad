//! The commands that drive the workers.

mod failures;
mod import;
mod reprocess;
mod status;
mod submit;
mod waiting;

use std::process::ExitCode;

use anstream::println;
use anyhow::Result;
use clap::Subcommand;
use pinscribe_fleet::settings::Connection;
use pinscribe_fleet::{Fleet, patiently};
use pinscribe_proto::question::Topic;
use pinscribe_proto::{Lane, StatusQuestion};

#[derive(Subcommand)]
pub enum Command {
    /// Hand photos to the workers
    Submit(Box<submit::Options>),
    /// Show the workers' batches, backlogs, rates and failures
    Status(status::Options),
    /// List the photos that failed in the workers
    Failures(failures::ListOptions),
    /// Have the workers try failed photos again
    Retry(failures::RetryOptions),
    /// Have the workers process stored photos again from a stage, as after a change of model
    Reprocess(reprocess::Options),
    /// Copy a result folder into the workers' store, with its ids, decisions and exports
    Import(import::Options),
    /// Make the workers' streams and consumers, or give them the present settings
    Setup {
        /// Wait for servers that are away, as while they start
        #[arg(long)]
        wait: bool,
        #[command(flatten)]
        connection: Connection,
    },
    /// Queue every unfinished photo again, after NATS has lost its disk
    Recover(Connection),
}

pub async fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Submit(options) => return submit::run(*options).await,
        Command::Retry(options) => return failures::retry(options).await,
        Command::Reprocess(options) => return reprocess::run(options).await,
        Command::Status(options) => status::run(options).await?,
        Command::Failures(options) => failures::list(options).await?,
        Command::Import(options) => import::run(options).await?,
        Command::Setup { wait, connection } => {
            let set_up = || async {
                let fleet = Fleet::connect(&connection).await?;
                fleet.nats.apply_settings().await.map(|()| fleet)
            };
            let fleet = if wait { patiently(set_up).await } else { set_up().await }?;
            for lane in Lane::ALL {
                println!("{} stream: {}", lane.name(), fleet.nats.stream_name(lane));
            }
        }
        Command::Recover(connection) => {
            let fleet = Fleet::connect(&connection).await?;
            let question = StatusQuestion { republish: true, ..StatusQuestion::default() };
            let ask = || fleet.nats.ask(Topic::Status(question.clone()));
            println!("photos queued again: {}", waiting::for_reducer(ask).await.republished);
        }
    }
    Ok(ExitCode::SUCCESS)
}
