//! Clusters the labels of every photo that counts.

use std::collections::HashMap;

use pinscribe_catalog::decisions::Decisions;
use pinscribe_catalog::standing::reviewed_transcript;
use pinscribe_catalog::{Catalogue, Holdings, Result};
use pinscribe_proto::entry::Event;
use pinscribe_proto::{Entry, Naming, Photo};
use pinscribe_text::cluster::Clusterer;
pub use pinscribe_text::cluster::Clustering;

/// `replacements` stand in for the catalogue's photos of their images.
pub fn run(
    catalogue: &Catalogue,
    holdings: &Holdings,
    decisions: &Decisions,
    replacements: &HashMap<String, Photo>,
) -> Result<Clustering> {
    let mut clusterer = Clusterer::default();
    for sighting in holdings.distinct_images() {
        let replaced = replacements.get(&sighting.image_id).cloned();
        let mut photo = replaced.map_or_else(|| catalogue.photo_of(sighting), Ok)?;
        decisions.amend(&mut photo);
        let transcripts =
            photo.labels.iter().filter_map(|label| reviewed_transcript(decisions, label));
        transcripts.for_each(|label| clusterer.add(label));
    }
    Ok(clusterer.finish(&catalogue.cluster_names()?))
}

/// What the log needs for the next pass to keep these clusters' ids.
pub fn naming(clustering: &Clustering) -> Option<Entry> {
    let (variants, clusters) = clustering.new_names.iter().copied().unzip();
    (!clustering.new_names.is_empty()).then(|| Event::Naming(Naming { variants, clusters }).into())
}
