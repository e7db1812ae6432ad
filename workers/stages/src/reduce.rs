//! Clusters the labels of every photo in the catalogue.

use std::collections::HashSet;

use pinscribe_catalog::export::transcript;
use pinscribe_catalog::{Catalogue, Result};
use pinscribe_proto::entry::Event;
use pinscribe_proto::{Entry, Naming, Sighting};
use pinscribe_text::cluster::Clusterer;
pub use pinscribe_text::cluster::Clustering;

/// Copies of a file count once, or they would outvote other labels.
pub fn distinct_images(sightings: &[Sighting]) -> impl Iterator<Item = &Sighting> {
    let mut seen = HashSet::new();
    sightings
        .iter()
        .filter(move |sighting| sighting.error.is_empty() && seen.insert(&sighting.image_id))
}

pub fn run(catalogue: &Catalogue, sightings: &[Sighting]) -> Result<Clustering> {
    let mut clusterer = Clusterer::default();
    for sighting in distinct_images(sightings) {
        catalogue
            .photo_of(sighting)?
            .labels
            .iter()
            .filter_map(transcript)
            .for_each(|label| clusterer.add(label));
    }
    Ok(clusterer.finish(&catalogue.cluster_names()?))
}

/// What the log needs for the next pass to keep these clusters' ids.
pub fn naming(clustering: &Clustering) -> Option<Entry> {
    let (variants, clusters) = clustering.new_names.iter().copied().unzip();
    (!clustering.new_names.is_empty()).then(|| Event::Naming(Naming { variants, clusters }).into())
}
