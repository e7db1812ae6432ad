//! Reduces all that a result folder holds, and writes the files that people read.

use anyhow::Result;
use futures_util::{TryStreamExt, stream};
use pinscribe_catalog::export::{self, Totals, crop_path};
use pinscribe_catalog::{ResultFolder, specimens};
use pinscribe_proto::Sighting;
use pinscribe_proto::entry::Event;
use pinscribe_stages::Crop;
use pinscribe_stages::reduce::{self, Clustering};

use crate::{Compute, Progress};

pub async fn write(
    folder: &ResultFolder,
    compute: &Compute,
    clusters: bool,
    progress: &dyn Progress,
) -> Result<Totals> {
    let sightings = folder.catalogue().sightings()?;
    let images: Vec<&Sighting> = reduce::distinct_images(&sightings).collect();
    progress.start("crops", images.len());
    let each_image = |sighting| async move {
        write_missing_crops(folder, compute, sighting).await?;
        progress.advance();
        anyhow::Ok(())
    };
    stream::iter(images.into_iter().map(Ok))
        .try_for_each_concurrent(compute.queue_length(), each_image)
        .await?;

    let clustering = if clusters {
        reduce::run(&folder.catalogue(), &sightings)?
    } else {
        Clustering::default()
    };
    let earlier = folder.catalogue().memberships()?;
    let (specimens, new) = specimens::gather(&sightings, &earlier);
    folder.record(new.into_iter().map(|member| Event::Membership(member).into()).collect()).await?;
    Ok(export::write(folder, &sightings, &specimens, &clustering).await?)
}

async fn write_missing_crops(
    folder: &ResultFolder,
    compute: &Compute,
    sighting: &Sighting,
) -> Result<()> {
    let photo = folder.catalogue().photo_of(sighting)?;
    if photo.labels.iter().all(|label| folder.path.join(crop_path(&label.id)).exists()) {
        return Ok(());
    }
    let (bundle, path) = (folder.store.bundle(&photo.bundle).await?, folder.path.clone());
    let write = move |_: &mut _| {
        for (label, jpeg) in photo.labels.iter().zip(&bundle.crops) {
            export::write_crop(&path, &label.id, &Crop::decode(jpeg)?.upright(label))?;
        }
        Ok(())
    };
    compute.run(write).await?
}
