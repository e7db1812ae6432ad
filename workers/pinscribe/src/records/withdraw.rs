//! `pinscribe withdraw` and `pinscribe supersede`.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anstream::println;
use anyhow::{Result, bail, ensure};
use clap::Args;
use pinscribe_catalog::{Holdings, manifest};
use pinscribe_fields::Term;
use pinscribe_proto::act::Deed;
use pinscribe_proto::{Scope, Sighting, Withdrawal};
use pinscribe_runtime::sources::location_of;

use crate::place::{Place, PlaceOptions};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    choice: Choice,
    /// Let them count again
    #[arg(long)]
    undo: bool,
    #[command(flatten)]
    place: PlaceOptions,
}

#[derive(Args)]
#[group(required = true)]
struct Choice {
    /// A photo's path, or the end of it. May be repeated
    #[arg(long, value_name = "PATH")]
    photo: Vec<String>,
    /// A batch, or a folder of photos. May be repeated
    #[arg(long, value_name = "NAME")]
    batch: Vec<String>,
    /// A specimen's id, name or catalogue number. May be repeated
    #[arg(long, value_name = "ID")]
    specimen: Vec<String>,
}

#[derive(Args)]
pub struct SupersedeOptions {
    /// The photo that gives way
    #[arg(long, value_name = "PATH")]
    old: String,
    /// The photo that takes its place in its specimen. It must have been read
    #[arg(long, value_name = "PATH")]
    new: String,
    #[command(flatten)]
    place: PlaceOptions,
}

/// Whether one of a thing's names is `wanted`, which may also be a path from here.
fn is_named(scope: Scope, wanted: &str) -> impl Fn(&str) -> bool {
    let whole = location_of(Path::new(wanted)).ok().filter(|_| scope != Scope::Specimen);
    let keys = Vec::from_iter(
        [wanted].into_iter().chain(whole.as_deref()).map(|key| manifest::comparable(scope, key)),
    );
    move |name| keys.contains(&manifest::comparable(scope, name))
}

fn one_photo<'a>(among: &[&'a Sighting], wanted: &str) -> Result<&'a Sighting> {
    let is_wanted = is_named(Scope::Image, wanted);
    let whole = location_of(Path::new(wanted)).unwrap_or_default();
    let mut found =
        Vec::from_iter(among.iter().filter(|seen| seen.path == wanted || seen.location == whole));
    if found.is_empty() {
        found.extend(among.iter().filter(|seen| manifest::names_of(seen).any(&is_wanted)));
    }
    match found[..] {
        [one] => Ok(one),
        [] => bail!("no photo is named {wanted}"),
        [one, other, ..] => bail!(
            "{wanted} fits both {} and {}; give more of its path",
            one.location,
            other.location
        ),
    }
}

pub fn of_batch<'a>(
    among: impl IntoIterator<Item = &'a Sighting>,
    wanted: &str,
) -> Result<Vec<&'a Sighting>> {
    let is_wanted = is_named(Scope::Batch, wanted);
    let found = Vec::from_iter(
        among.into_iter().filter(|seen| manifest::batches_of(seen).into_iter().any(&is_wanted)),
    );
    ensure!(!found.is_empty(), "no batch or folder is named {wanted}");
    Ok(found)
}

/// An image is withdrawn under any name if none of its copies is to stay.
fn withdrawals(holdings: &Holdings, chosen: &[&Sighting]) -> Vec<Withdrawal> {
    let locations: HashSet<&String> = chosen.iter().map(|seen| &seen.location).collect();
    let staying: HashSet<&String> = holdings
        .sightings()
        .filter(|seen| !locations.contains(&seen.location))
        .map(|seen| &seen.image_id)
        .collect();
    let distinct: HashMap<&String, &&Sighting> =
        chosen.iter().map(|seen| (&seen.location, seen)).collect();
    let withdrawal = |seen: &&Sighting| Withdrawal {
        location: seen.location.clone(),
        image_id: seen.image_id.clone(),
        every_copy: !staying.contains(&seen.image_id),
        ..Withdrawal::default()
    };
    distinct.into_values().map(withdrawal).collect()
}

pub async fn run(Options { choice, undo, place }: Options) -> Result<()> {
    let place = Place::open(place).await?;
    let (journal, holdings) = place.holdings()?;
    let among: Vec<&Sighting> = match undo {
        true => holdings.withdrawn.iter().map(|(seen, _)| seen).collect(),
        false => holdings.sightings().collect(),
    };
    let mut chosen =
        choice.photo.iter().map(|wanted| one_photo(&among, wanted)).collect::<Result<Vec<_>>>()?;
    for wanted in &choice.batch {
        chosen.extend(of_batch(among.iter().copied(), wanted)?);
    }
    let mut unseen = vec![];
    let collection =
        if choice.specimen.is_empty() { None } else { Some(place.collection().await?) };
    for (wanted, collection) in choice.specimen.iter().zip(collection.iter().cycle()) {
        let is_wanted = is_named(Scope::Specimen, wanted);
        let orphans = collection
            .orphans()
            .iter()
            .filter(|row| is_wanted(&row.specimen) || is_wanted(&row.catalog_number));
        let mut ids = Vec::from_iter(
            orphans.map(|row| row.specimen.clone()).filter(|id| journal.has_withdrawn(id) == undo),
        );
        let before = (chosen.len(), unseen.len());
        unseen.append(&mut ids);
        if undo {
            let is_theirs = |id: &String| {
                is_wanted(id)
                    || collection
                        .orphans()
                        .iter()
                        .any(|row| row.specimen == *id && is_wanted(&row.catalog_number))
            };
            chosen.extend(
                holdings
                    .withdrawn
                    .iter()
                    .filter(|(_, id)| id.as_ref().is_some_and(is_theirs))
                    .map(|(seen, _)| seen),
            );
        } else {
            let mut found = vec![];
            for places in collection.chunks() {
                let specimens = collection.map(&places, |dossier| {
                    let mut names = manifest::ids_of(dossier.specimen)
                        .chain(dossier.record.get(Term::CatalogNumber));
                    Ok(names.any(&is_wanted).then_some(dossier.specimen))
                });
                found.extend(specimens?.into_iter().flatten());
            }
            ensure!(
                found.len() < 2,
                "{wanted} fits {} specimens; give a photo or the specimen's id",
                found.len()
            );
            chosen.extend(found.into_iter().flat_map(|specimen| &specimen.images));
        }
        ensure!(before != (chosen.len(), unseen.len()), "no specimen is named {wanted}");
    }
    let mut all = withdrawals(&holdings, &chosen);
    println!("photos {}: {}", if undo { "restored" } else { "withdrawn" }, all.len());
    all.extend(unseen.into_iter().map(|specimen| Withdrawal { specimen, ..Withdrawal::default() }));
    place
        .ledger()
        .note(
            all.into_iter()
                .map(|one| Deed::Withdrawal(Withdrawal { undone: undo, ..one }))
                .collect(),
        )
        .await?;
    place.refresh().await
}

pub async fn supersede(options: SupersedeOptions) -> Result<()> {
    let place = Place::open(options.place).await?;
    let (_, holdings) = place.holdings()?;
    let current = Vec::from_iter(holdings.sightings());
    let all = Vec::from_iter(
        current.iter().copied().chain(holdings.withdrawn.iter().map(|(seen, _)| seen)),
    );
    let (old, new) = (one_photo(&all, &options.old)?, one_photo(&current, &options.new)?);
    ensure!(new.error.is_empty(), "{} failed: {}", new.path, new.error);
    ensure!(old.image_id != new.image_id, "the two are the same image");
    let withdrawal = Withdrawal {
        location: old.location.clone(),
        image_id: old.image_id.clone(),
        every_copy: true,
        successor: new.image_id.clone(),
        ..Withdrawal::default()
    };
    place.ledger().note(vec![Deed::Withdrawal(withdrawal)]).await?;
    place.refresh().await
}
