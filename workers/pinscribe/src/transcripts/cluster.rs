//! `pinscribe cluster`.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use anstream::println;
use anyhow::Result;
use clap::{Args, ValueEnum};
use pinscribe_catalog::export::transcripts::TranscriptFiles;
use pinscribe_stages::reduce;
use pinscribe_text::cluster::Clusterer;
use pinscribe_text::groups::{Method, Refinement};

use super::{Input, folder_without_photos, share};
use crate::runtime;

#[derive(Args)]
pub struct Options {
    /// A JSON list of {"ID", "text"}, JSON Lines, a table, or a result folder
    file: PathBuf,
    /// Where to write; clustering into it again keeps the clusters' ids
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Also gather labels that are merely this similar, from 0 to 1; 0.3 gives broad kinds
    #[arg(long, value_name = "T", value_parser = share)]
    threshold: Option<f32>,
    /// Split those groups at the elbow of their error curve
    #[arg(long, requires = "threshold", value_name = "METHOD")]
    refine: Option<Refine>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Refine {
    KMedoids,
    NeighbourJoining,
}

pub fn run(options: &Options) -> Result<()> {
    let (input, mut clusterer) = (Input::open(&options.file)?, Clusterer::default());
    let (mut seen, hasher) = (HashSet::new(), RandomState::new());
    input.each_label(|label| {
        // A row that is given twice is no second copy, and must not vouch for the first.
        let is_new =
            seen.insert(hasher.hash_one((&label.id, &label.text, &label.code, &label.flags)));
        label.transcript().into_iter().filter(|_| is_new).for_each(|new| clusterer.add(new));
        Ok(())
    })?;

    let (runtime, out) = (runtime()?, &options.out);
    let folder = folder_without_photos(&runtime, out)?;
    let catalogue = &folder.ledger.catalogue;
    let mut clustering = clusterer.finish(&catalogue.cluster_names()?);
    runtime.block_on(folder.ledger.record(Vec::from_iter(reduce::naming(&clustering))))?;
    if let Some(threshold) = options.threshold {
        let refinement = options.refine.map(|refine| match refine {
            Refine::KMedoids => Refinement::KMedoids,
            Refine::NeighbourJoining => Refinement::NeighbourJoining,
        });
        clustering.broaden(Method { threshold, refinement });
    }

    let mut files = TranscriptFiles::new(out, &clustering)?;
    input.each_label(|label| Ok(files.add(&label)?))?;
    let totals = files.publish()?;
    println!(
        "labels: {}, clusters: {}, labels to review: {}",
        totals.labels, totals.clusters, totals.to_review
    );
    Ok(())
}
