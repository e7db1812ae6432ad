//! The files that people and programs read. They are written afresh from the catalogue each time.

mod clusters;
mod destination;
pub mod fields;
pub mod parsed;
mod report;
mod rows;
pub mod scales;
pub mod spreadsheet;
pub mod surveys;
pub mod transcripts;

use std::io::Write;

use pinscribe_proto::{Photo, Sighting};
use serde::Serialize;

use crate::collection::Dossier;
use crate::{Collection, Ledger, Result};
use clusters::ClusterFiles;
pub use destination::{Destination, Draft};
use fields::LabelFields;
use report::Report;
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
    /// Specimens that an export would not hold back.
    pub ready: usize,
}

/// Where a label's upright crop is, from the result folder.
pub fn crop_path(label_id: &str) -> String {
    format!("crops/{}/{label_id}.jpg", &label_id[1..3])
}

struct Files<'a> {
    folder: &'a Destination,
    ledger: &'a Ledger,
    collection: &'a Collection,
    image_lines: Draft,
    label_lines: Draft,
    image_sheet: Sheet,
    label_sheet: Sheet,
    clusters: ClusterFiles<'a>,
    report: Report,
    totals: Totals,
}

impl Files<'_> {
    /// `fields` has an entry for each label that counts, with its place in the photo.
    async fn add_image(
        &mut self,
        (sighting, photo): (&Sighting, Option<&Photo>),
        specimen: Option<&str>,
        fields: Vec<(usize, LabelFields<'_>)>,
    ) -> Result<()> {
        let mut image = ImageRow::new(sighting, photo, specimen, &self.collection.holdings);
        image.labels = fields.len();
        let row = |(at, fields): (usize, _)| {
            Some(LabelRow::new(&photo?.labels[at], &image, self.collection, fields))
        };
        let labels = Vec::from_iter(fields.into_iter().filter_map(row));
        self.image_lines.json_line(&image)?;
        self.image_sheet.add(&image)?;
        for label in &labels {
            self.label_lines.json_line(label)?;
            self.label_sheet.add(label)?;
            self.clusters.add(label.id, &label.standing)?;
        }
        self.totals.failed += usize::from(photo.is_none());
        self.totals.labels += labels.len();
        self.totals.to_review += labels.iter().filter(|label| label.standing.needs_review).count();
        self.report.consider(self.folder, &self.ledger.store, photo, &image, &labels).await
    }
}

/// Writes every file but the crops, which must be there already.
pub async fn write(
    folder: &Destination,
    ledger: &Ledger,
    collection: &Collection,
) -> Result<Totals> {
    let Collection { holdings, clustering, profile, .. } = collection;
    let create = |name: &str| Draft::create(folder.path.join(name));
    let (images, specimens) = (holdings.sightings().count(), holdings.specimens.len());
    let mut files = Files {
        folder,
        ledger,
        collection,
        image_lines: create("images.jsonl")?,
        label_lines: create("labels.jsonl")?,
        image_sheet: Sheet::new(create("images.csv")?, &spreadsheet::IMAGE_COLUMNS)?,
        label_sheet: Sheet::new(create("labels.csv")?, &spreadsheet::LABEL_COLUMNS)?,
        clusters: ClusterFiles::new(&folder.path, clustering)?,
        report: Report::new(images, clustering),
        totals: Totals {
            images,
            specimens,
            clusters: clustering.clusters.len(),
            ..Totals::default()
        },
    };
    let mut specimen_lines = create("specimens.jsonl")?;
    for places in collection.chunks() {
        let with_fields = |dossier: &Dossier| {
            let own = dossier
                .labels
                .iter()
                .map(|read| profile.parser.fields(read.evidence(), dossier.conventions));
            Vec::from_iter(own)
        };
        for (records, dossier) in
            collection.map(&places, |dossier| Ok((with_fields(&dossier), dossier)))?
        {
            specimen_lines.json_line(&SpecimenRow::new(&dossier))?;
            files.totals.ready += usize::from(dossier.record.problems.is_empty());
            for (at, image) in dossier
                .specimen
                .images
                .iter()
                .zip(dossier.photos.iter().map(Option::as_ref))
                .enumerate()
            {
                let own =
                    dossier.labels.iter().zip(&records).filter(|(read, _)| read.place.0 == at);
                let fields = own.map(|(read, record)| {
                    (read.place.1, LabelFields::new(record, read.reading.role, &read.text))
                });
                files.add_image(image, Some(&dossier.specimen.id), fields.collect()).await?;
            }
        }
    }
    for sighting in &holdings.unplaced {
        files.add_image((sighting, None), None, vec![]).await?;
    }
    let Files {
        image_lines, label_lines, image_sheet, label_sheet, clusters, report, totals, ..
    } = files;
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
    drafts.into_iter().chain(clusters.finish()?).try_for_each(Draft::publish)?;
    Ok(totals)
}
