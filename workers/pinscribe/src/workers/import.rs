//! `pinscribe import`.

use std::path::PathBuf;

use anstream::println;
use anyhow::{Result, bail, ensure};
use clap::Args;
use pinscribe_catalog::ResultFolder;
use pinscribe_catalog::export::surveys;
use pinscribe_catalog::merge::Merge;
use pinscribe_fleet::Fleet;
use pinscribe_fleet::intake::Import;
use pinscribe_fleet::settings::Connection;
use pinscribe_proto::act::Deed;
use pinscribe_runtime::results::Reduction;

use super::waiting;
use crate::progress::Bar;
use crate::say;

const MOST_CONFLICTS_SHOWN: usize = 20;

#[derive(Args)]
pub struct Options {
    /// A result folder of `pinscribe run` or `pinscribe taxa`
    dir: PathBuf,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(Options { dir, connection }: Options) -> Result<()> {
    ensure!(ResultFolder::exists(&dir), "{} is no result folder", dir.display());
    let is_survey = surveys::exists(&dir);
    let folder = if is_survey {
        ResultFolder::open_survey(&dir).await?
    } else {
        ResultFolder::open(&dir).await?
    };
    let fleet = Fleet::connect(&connection).await?;
    // Ids are fixed by a global pass, so each side has one before they are compared.
    Reduction::recorded(&folder.ledger, false).await?;
    waiting::for_reducer(|| fleet.nats.reduce_now("")).await;
    let follower = fleet.storage.follow().await?;
    let (from, into) = (&*folder.ledger, &*follower.ledger);

    let merge = Merge::of(from, into).await?;
    if !merge.conflicts.is_empty() {
        merge.conflicts.iter().take(MOST_CONFLICTS_SHOWN).for_each(|conflict| say(conflict));
        bail!("nothing was copied; conflicts with the store: {}", merge.conflicts.len());
    }
    let (files, mut decisions, mut exports) = (merge.locations.len(), 0, 0);
    for deed in merge.acts.iter().filter_map(|act| act.deed.as_ref()) {
        match deed {
            Deed::Setting(setting) => say(&format!("--{} now holds for the store", setting.name)),
            Deed::Decision(_) | Deed::Determination(_) => decisions += 1,
            Deed::Export(_) => exports += 1,
            _ => {}
        }
    }
    let import = Import { fleet: &fleet, from, into, progress: &Bar::new() };
    let missing = import.add_originals().await?;
    import.add(merge).await?;
    waiting::for_reducer(|| fleet.nats.reduce_now("")).await;
    if missing > 0 {
        say(&format!(
            "photos that are not where they were read, and came with their crops alone: {missing}; \
             put them back and import again"
        ));
    }
    match is_survey {
        true => println!("the store has the folder's invertebrates, and {decisions} new decisions"),
        false => {
            println!("new in the store: {files} photos, {decisions} decisions, {exports} exports")
        }
    }
    Ok(())
}
