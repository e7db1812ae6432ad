//! The files that people and programs read. They are written afresh from the catalogue each time.

mod clusters;
mod destination;
mod report;
mod rows;
pub mod spreadsheet;
pub mod transcripts;

use std::collections::HashMap;
use std::io::Write;

use pinscribe_proto::Sighting;
use pinscribe_text::cluster::Clustering;
use serde::Serialize;

use crate::specimens::Specimen;
use crate::{Ledger, Result};
use clusters::ClusterFiles;
pub use destination::{Destination, Draft};
use report::Report;
pub use rows::transcript;
use rows::{ImageRow, LabelRow, SpecimenRow};
use spreadsheet::Sheet;

/// All that an export puts into a result folder.
pub const NAMES: [&str; 10] = [
    "labels.jsonl",
    "images.jsonl",
    "specimens.jsonl",
    "clusters.jsonl",
    "clusters.csv",
    "clusters.tsv",
    "labels.csv",
    "images.csv",
    "report.html",
    "crops",
];

#[derive(Clone, Copy, Default, Serialize)]
pub struct Totals {
    pub images: usize,
    pub failed: usize,
    pub specimens: usize,
    pub labels: usize,
    pub clusters: usize,
    pub to_review: usize,
}

/// Where a label's upright crop is, from the result folder.
pub fn crop_path(label_id: &str) -> String {
    format!("crops/{}/{label_id}.jpg", &label_id[1..3])
}

/// Writes every file but the crops, which must be there already.
pub async fn write(
    folder: &Destination,
    ledger: &Ledger,
    sightings: &[Sighting],
    specimens: &[Specimen<'_>],
    clustering: &Clustering,
) -> Result<Totals> {
    let create = |name: &str| Draft::create(folder.path.join(name));
    let mut specimen_lines = create("specimens.jsonl")?;
    let mut specimen_of = HashMap::new();
    for specimen in specimens {
        specimen_lines.json_line(&SpecimenRow::new(specimen))?;
        specimen_of
            .extend(specimen.images.iter().map(|image| (&image.location, specimen.id.as_str())));
    }

    let (mut image_lines, mut label_lines) = (create("images.jsonl")?, create("labels.jsonl")?);
    let mut image_sheet = Sheet::new(create("images.csv")?, &spreadsheet::IMAGE_COLUMNS)?;
    let mut label_sheet = Sheet::new(create("labels.csv")?, &spreadsheet::LABEL_COLUMNS)?;
    let mut totals = Totals {
        images: sightings.len(),
        specimens: specimens.len(),
        clusters: clustering.clusters.len(),
        ..Totals::default()
    };
    let mut cluster_files = ClusterFiles::new(&folder.path, clustering)?;
    let mut report = Report::new(sightings.len(), clustering);
    // A specimen's images stay together and in pin order.
    let unplaced = sightings.iter().filter(|sighting| sighting.placement.is_none());
    for sighting in
        specimens.iter().flat_map(|specimen| specimen.images.iter().copied()).chain(unplaced)
    {
        let photo =
            sighting.error.is_empty().then(|| ledger.catalogue.photo_of(sighting)).transpose()?;
        let image =
            ImageRow::new(sighting, photo.as_ref(), specimen_of.get(&sighting.location).copied());
        let labels = photo.iter().flat_map(|photo| &photo.labels);
        let labels: Vec<LabelRow> =
            labels.map(|label| LabelRow::new(label, &image, clustering)).collect();
        image_lines.json_line(&image)?;
        image_sheet.add(&image)?;
        for label in &labels {
            label_lines.json_line(label)?;
            label_sheet.add(label)?;
            cluster_files.add(label.id, &label.standing)?;
        }
        totals.failed += usize::from(photo.is_none());
        totals.labels += labels.len();
        totals.to_review += labels.iter().filter(|label| label.standing.needs_review).count();
        report.consider(folder, &ledger.store, photo.as_ref(), &image, &labels).await?;
    }
    let mut page = create("report.html")?;
    let html = report.render(totals)?;
    page.write(|file| file.write_all(html.as_bytes()))?;
    let drafts = [
        specimen_lines,
        image_lines,
        label_lines,
        page,
        image_sheet.into_draft(),
        label_sheet.into_draft(),
    ];
    drafts.into_iter().chain(cluster_files.finish()?).try_for_each(Draft::publish)?;
    Ok(totals)
}
