//! `pinscribe history`.

use anstream::println;
use anyhow::Result;
use chrono::DateTime;
use clap::Args;
use futures_util::{StreamExt, TryStreamExt, stream};
use pinscribe_proto::{Export, Sighting};
use pinscribe_runtime::sources;

use crate::place::{Place, PlaceOptions};
use crate::printable;

const LOOKUPS_AT_ONCE: usize = 32;

#[derive(Args)]
pub struct Options {
    /// Look for every original now, rather than go by the last run
    #[arg(long)]
    check_originals: bool,
    #[command(flatten)]
    place: PlaceOptions,
}

async fn is_there(place: &Place, seen: &Sighting) -> Result<bool> {
    match place {
        Place::Folder(..) => Ok(sources::at(&seen.location).await?.fault().is_none()),
        Place::Workers(_, storage, _) => storage.has_original(seen).await,
    }
}

pub async fn run(options: Options) -> Result<()> {
    let place = &Place::open(options.place).await?;
    let (journal, holdings) = place.holdings()?;
    let print = |line: String| println!("{}", printable(&line));
    for (number, (time, export)) in (1..).zip(&journal.exports) {
        let Export { target, path, new, changed, withdrawn, held_back, .. } = export;
        let time = DateTime::from_timestamp_micros(*time).unwrap_or_default().format("%F %R UTC");
        print(format!(
            "export {number}: {time}, {path} to {target}: {new} new, {changed} changed, {withdrawn} withdrawn, {held_back} held back"
        ));
    }
    for (seen, _) in &holdings.withdrawn {
        if journal.withdrawal(seen).is_some_and(|withdrawal| withdrawal.successor.is_empty()) {
            print(format!("withdrawn: {}", seen.path));
        }
    }
    for seen in holdings.sightings() {
        for old in holdings.superseded.get(&seen.image_id).into_iter().flatten() {
            print(format!(
                "superseded: {} ({}) by {} ({})",
                old.path, old.image_id, seen.path, seen.image_id
            ));
        }
    }
    let look = |seen| async move {
        let seen: &Sighting = seen;
        anyhow::Ok((
            seen,
            if options.check_originals { !is_there(place, seen).await? } else { seen.vanished },
        ))
    };
    let read = holdings.sightings().filter(|seen| seen.error.is_empty());
    let mut looks = stream::iter(read).map(look).buffered(LOOKUPS_AT_ONCE);
    while let Some((seen, has_vanished)) = looks.try_next().await? {
        if has_vanished {
            print(format!("vanished: {}", seen.path));
        }
    }
    Ok(())
}
