//! `pinscribe scale`.

mod adding;
mod measure;

use std::path::PathBuf;
use std::process::ExitCode;

use anstream::println;
use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use pinscribe_runtime::references::{self, File};

use crate::place::{Place, PlaceOptions};
use crate::{printable, say};

#[derive(Args)]
pub struct RulerOptions {
    /// A folder of reference rulers, from `pinscribe scale add`
    #[arg(long, value_name = "DIR")]
    rulers: Option<PathBuf>,
}

impl RulerOptions {
    pub fn read(&self) -> Result<Option<Vec<File>>> {
        let Some(folder) = &self.rulers else { return Ok(None) };
        let files = references::read_folder(folder)?;
        if files.is_empty() {
            say(&format!("{} holds no reference rulers", folder.display()));
        }
        Ok(Some(files))
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Find the pixels to a centimetre in photos
    Measure(measure::Options),
    /// Make a reference of the ruler in a photo
    Add(adding::Add),
    /// Make references of the rulers in LabelMe files
    Import(adding::Import),
    /// List the references of a result folder or of the workers' store
    List(PlaceOptions),
    /// Take a reference out of a result folder or the workers' store
    Remove {
        name: String,
        #[command(flatten)]
        place: PlaceOptions,
    },
}

pub async fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Measure(options) => return measure::run(options).await,
        Command::Add(options) => adding::add(options).await?,
        Command::Import(options) => return Ok(adding::import(&options)),
        Command::List(place) => {
            let place = Place::open(place).await?;
            for (folder, origin) in
                [(references::GIVEN, "--rulers"), (references::MARKED, "review")]
            {
                for reference in references::list(&place.ledger().store, folder).await? {
                    println!("{}: {} cm, from {origin}", printable(&reference.name), reference.cm);
                }
            }
        }
        Command::Remove { name, place } => {
            let place = Place::open(place).await?;
            ensure!(
                references::remove(&place.ledger().store, &name).await?,
                "there is no reference named {name:?}"
            );
            println!("removed; scales change at the next `run`, or `reprocess --from scale`");
        }
    }
    Ok(ExitCode::SUCCESS)
}
