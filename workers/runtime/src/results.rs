//! Reduces all that a ledger holds, and writes the files that people read.

use std::path::Path;

use anyhow::Result;
use futures_util::{TryStreamExt, stream};
use pinscribe_catalog::export::{self, Destination, Totals};
use pinscribe_catalog::{Catalogue, Ledger, specimens};
use pinscribe_proto::entry::Event;
use pinscribe_proto::{Bundle, Entry, Sighting};
use pinscribe_stages::Crop;
use pinscribe_stages::reduce::{self, Clustering};

use crate::{Compute, Progress};

/// How many specimens there are, and the entries that fix the ids of new or regrouped ones.
pub fn new_memberships(
    catalogue: &Catalogue,
    sightings: &[Sighting],
) -> Result<(usize, Vec<Entry>)> {
    let (specimens, new) = specimens::gather(sightings, &catalogue.memberships()?);
    Ok((specimens.len(), new.into_iter().map(|new| Event::Membership(new).into()).collect()))
}

/// For the log's one writer, before an export.
pub async fn record_specimens(ledger: &Ledger) -> Result<()> {
    let (_, entries) = new_memberships(&ledger.catalogue, &ledger.catalogue.sightings()?)?;
    Ok(ledger.record(entries).await?)
}

pub async fn write(
    ledger: &Ledger,
    out: &Path,
    compute: &Compute,
    clusters: bool,
    progress: &dyn Progress,
) -> Result<Totals> {
    let out = &Destination::open(out, ledger).await?;
    let sightings = ledger.catalogue.sightings()?;
    let images: Vec<&Sighting> = reduce::distinct_images(&sightings).collect();
    progress.start("crops", images.len());
    let each_image = |sighting| async move {
        update_crops(ledger, out, compute, sighting).await?;
        progress.advance();
        anyhow::Ok(())
    };
    stream::iter(images.into_iter().map(Ok))
        .try_for_each_concurrent(compute.queue_length(), each_image)
        .await?;
    out.crops_are_current(ledger)?;

    let clustering =
        if clusters { reduce::run(&ledger.catalogue, &sightings)? } else { Clustering::default() };
    let (specimens, _) = specimens::gather(&sightings, &ledger.catalogue.memberships()?);
    Ok(export::write(out, ledger, &sightings, &specimens, &clustering).await?)
}

async fn update_crops(
    ledger: &Ledger,
    out: &Destination,
    compute: &Compute,
    sighting: &Sighting,
) -> Result<()> {
    let photo = ledger.catalogue.photo_of(sighting)?;
    if !ledger.catalogue.changed_since(&photo.image_id, out.crops_as_of)?
        && photo.labels.iter().all(|label| out.has_crop(&label.id))
    {
        return Ok(());
    }
    let (bundle, out) = (ledger.store.get::<Bundle>(&photo.bundle).await?, out.clone());
    let write = move |_: &mut _| {
        for (label, jpeg) in photo.labels.iter().zip(&bundle.crops) {
            out.put_crop(&label.id, &Crop::decode(jpeg)?.upright(label))?;
        }
        Ok(())
    };
    compute.run(write).await?
}
