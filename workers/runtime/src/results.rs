//! Reduces all that a ledger holds, and writes the files that people read.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use futures_util::{TryStreamExt, stream};
use pinscribe_catalog::export::{self, Destination, Totals};
use pinscribe_catalog::{Catalogue, Collection, Holdings, Journal, Ledger};
use pinscribe_proto::entry::Event;
use pinscribe_proto::{Entry, Photo, Sighting};
use pinscribe_stages::reduce::{self, Clustering};

use crate::crops::Crops;
use crate::{Compute, Progress};

/// The outcome of a global pass.
pub struct Reduction {
    pub journal: Journal,
    pub holdings: Holdings,
    pub clustering: Clustering,
    /// What the log's writer must record, so that the ids of specimens and clusters stay put.
    pub entries: Vec<Entry>,
}

impl Reduction {
    pub fn of(catalogue: &Catalogue, sightings: Vec<Sighting>, clusters: bool) -> Result<Self> {
        let journal = Journal::of(catalogue)?;
        let mut holdings = Holdings::of(catalogue, &journal, sightings)?;
        let cluster = || reduce::run(catalogue, &holdings, &journal.decisions, &HashMap::new());
        let clustering = if clusters { cluster()? } else { Clustering::default() };
        let memberships = std::mem::take(&mut holdings.new_memberships).into_iter();
        let memberships = memberships.map(|new| Event::Membership(new).into());
        let entries = memberships.chain(reduce::naming(&clustering)).collect();
        Ok(Self { journal, holdings, clustering, entries })
    }

    /// For the log's one writer.
    pub async fn recorded(ledger: &Ledger, clusters: bool) -> Result<Self> {
        let mut reduction = Self::of(&ledger.catalogue, ledger.catalogue.sightings()?, clusters)?;
        ledger.record(std::mem::take(&mut reduction.entries)).await?;
        Ok(reduction)
    }

    pub async fn into_collection(self, ledger: &Ledger) -> Result<Collection> {
        Ok(Collection::new(ledger, self.journal, self.holdings, self.clustering).await?)
    }
}

pub async fn write(
    ledger: &Ledger,
    collection: &Collection,
    out: &Path,
    compute: &Compute,
    progress: &dyn Progress,
) -> Result<Totals> {
    let out = &Destination::open(out, ledger).await?;
    let images: Vec<&Sighting> = collection.holdings.distinct_images().collect();
    progress.start("crops", images.len());
    let each_image = |sighting| async move {
        if let Some(photo) = collection.photo_of(sighting)? {
            update_crops(ledger, out, compute, photo).await?;
        }
        progress.advance();
        anyhow::Ok(())
    };
    stream::iter(images.into_iter().map(Ok))
        .try_for_each_concurrent(compute.queue_length(), each_image)
        .await?;
    out.crops_are_current(ledger)?;
    Ok(export::write(out, ledger, collection).await?)
}

async fn update_crops(
    ledger: &Ledger,
    out: &Destination,
    compute: &Compute,
    photo: Photo,
) -> Result<()> {
    if !ledger.catalogue.changed_since(&photo.image_id, out.crops_as_of)?
        && photo.labels.iter().all(|label| out.has_crop(&label.id))
    {
        return Ok(());
    }
    let (crops, out) = (Crops::of(&ledger.store, photo).await?, out.clone());
    let write = move |_: &mut _| {
        for (at, label) in crops.photo.labels.iter().enumerate() {
            out.put_crop(&label.id, &crops.upright(at)?)?;
        }
        Ok(())
    };
    compute.run(write).await?
}
