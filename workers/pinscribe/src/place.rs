//! A result folder or the workers' store, for the commands that work on either.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anstream::println;
use anyhow::{Result, ensure};
use clap::Args;
use pinscribe_catalog::{Collection, Holdings, Journal, Ledger, ResultFolder};
use pinscribe_fleet::settings::Connection;
use pinscribe_fleet::{Follower, Nats, Storage};
use pinscribe_runtime::Compute;
use pinscribe_runtime::options::cores;
use pinscribe_runtime::results::{self, Reduction};
use pinscribe_stages::Models;

use crate::progress::Bar;
use crate::run::print_totals;
use crate::say;

#[derive(Args)]
pub struct PlaceOptions {
    /// A result folder of `pinscribe run` [default: the workers' store]
    pub dir: Option<PathBuf>,
    #[command(flatten)]
    pub connection: Connection,
}

pub enum Place {
    Folder(PathBuf, ResultFolder),
    Workers(Box<Connection>, Storage, Follower),
}

impl Place {
    pub async fn open(PlaceOptions { dir, connection }: PlaceOptions) -> Result<Self> {
        let Some(dir) = dir else {
            let storage = Storage::open(&connection)?;
            storage.check_format().await?;
            let follower = storage.follow().await?;
            return Ok(Self::Workers(connection.into(), storage, follower));
        };
        ensure!(ResultFolder::exists(&dir), "{} is no result folder", dir.display());
        let folder = ResultFolder::open(&dir).await?;
        ensure!(
            folder.ledger.catalogue.has_photos()?,
            "{} holds no photos' results",
            dir.display()
        );
        Ok(Self::Folder(dir, folder))
    }

    pub fn ledger(&self) -> &Arc<Ledger> {
        match self {
            Self::Folder(_, folder) => &folder.ledger,
            Self::Workers(.., follower) => &follower.ledger,
        }
    }

    pub fn holdings(&self) -> Result<(Journal, Holdings)> {
        let catalogue = &self.ledger().catalogue;
        let journal = Journal::of(catalogue)?;
        let holdings = Holdings::of(catalogue, &journal, catalogue.sightings()?)?;
        Ok((journal, holdings))
    }

    /// After a global pass over all that is there.
    pub async fn collection(&self) -> Result<Collection> {
        let ledger = self.ledger();
        let Self::Workers(connection, storage, _) = self else {
            return Reduction::recorded(ledger, true).await?.into_collection(ledger).await;
        };
        let reduced =
            async { anyhow::Ok(Nats::connect(connection, storage).await?.reduce_now("").await?) };
        match reduced
            .await
            .map(|status| status.jobs.iter().map(|job| job.queued + job.unsent).sum())
        {
            Ok(0u64) => {}
            Ok(left) => say(&format!("photos that are not finished, and so are left out: {left}")),
            Err(cause) => say(&format!("going by what the store holds so far: {cause:#}")),
        }
        ledger.catch_up().await?;
        let catalogue = &ledger.catalogue;
        Reduction::of(catalogue, catalogue.sightings()?, true)?.into_collection(ledger).await
    }

    pub async fn write_results(&self, out: &Path) -> Result<()> {
        let (collection, compute) =
            (self.collection().await?, Compute::new(Models::built_in(), cores())?);
        let totals = results::write(self.ledger(), &collection, out, &compute, &Bar::new()).await?;
        println!("photos: {} done, {} failed", totals.images - totals.failed, totals.failed);
        print_totals(totals, out);
        Ok(())
    }

    /// Brings a result folder's files up to date with its journal.
    pub async fn refresh(&self) -> Result<()> {
        match self {
            Self::Folder(dir, _) => self.write_results(dir).await,
            Self::Workers(..) => Ok(()),
        }
    }
}
