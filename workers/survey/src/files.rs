//! The tables of specimens, frames and samples that people read.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use pinscribe_catalog::export::spreadsheet::Sheet;
use pinscribe_catalog::export::{Draft, surveys};
use pinscribe_catalog::{Journal, Ledger};
use pinscribe_invertebrates::biomass::Estimate;
use pinscribe_proto::{Animal, Frame, Omission, Shape, plain_name};
use serde::Serialize;

use crate::{Outcome, REQUESTS_AT_ONCE, Rules, Shelf, Status, samples, shelf};

const SPECIMEN_COLUMNS: [&str; 26] = [
    "id",
    "specimen",
    "sample",
    "status",
    "taxon",
    "rank",
    "confidence",
    "needs_review",
    "flags",
    "reviewed_by",
    "container",
    "filed_as",
    "camera_setting",
    "frames",
    "frames_kept",
    "area_px",
    "perimeter_px",
    "feret_px",
    "sinking_speed_px",
    "px_per_mm",
    "length_mm",
    "estimated_mass_mg",
    "mass_low_mg",
    "mass_high_mg",
    "mass_flags",
    "error",
];
const FRAME_COLUMNS: [&str; 10] = [
    "id",
    "specimen",
    "image",
    "camera",
    "area_px",
    "perimeter_px",
    "feret_px",
    "left_out",
    "embedded",
    "error",
];

#[derive(Default)]
pub struct Totals {
    pub specimens: usize,
    pub samples: usize,
    pub to_review: usize,
    pub failed: usize,
    /// There is a fit of biomass, but these have no scale for it.
    pub unweighed: usize,
}

#[derive(Serialize)]
struct Sizes {
    area_px: Option<f32>,
    perimeter_px: Option<f32>,
    feret_px: Option<f32>,
}

impl Sizes {
    fn of(shape: Option<Shape>) -> Self {
        let rounded = |of: fn(Shape) -> f32| shape.map(|shape| (of(shape) * 10.0).round() / 10.0);
        Self {
            area_px: rounded(|shape| shape.area),
            perimeter_px: rounded(|shape| shape.perimeter),
            feret_px: rounded(|shape| shape.feret),
        }
    }
}

#[derive(Serialize)]
pub struct Mass {
    estimated_mass_mg: Option<f32>,
    mass_low_mg: Option<f32>,
    mass_high_mg: Option<f32>,
    mass_flags: Vec<&'static str>,
}

/// To four figures, which is more than any estimate deserves.
pub(crate) fn milligrams(mass: f64) -> f32 {
    format!("{mass:.3e}").parse().unwrap_or_default()
}

impl Mass {
    pub fn of(estimate: Option<Estimate>) -> Self {
        let flags = estimate.iter().flat_map(|found| {
            [("extrapolated", found.is_extrapolated), ("pooled", found.is_pooled)]
        });
        Self {
            estimated_mass_mg: estimate.map(|found| milligrams(found.mass)),
            mass_low_mg: estimate.map(|found| milligrams(found.interval[0])),
            mass_high_mg: estimate.map(|found| milligrams(found.interval[1])),
            mass_flags: flags.filter_map(|(name, is_set)| is_set.then_some(name)).collect(),
        }
    }
}

#[derive(Serialize)]
pub struct SpecimenRow<'a> {
    id: &'a str,
    specimen: &'a str,
    sample: &'a str,
    status: Status,
    taxon: Option<&'a str>,
    rank: Option<&'a str>,
    confidence: Option<f32>,
    needs_review: bool,
    flags: Vec<String>,
    reviewed_by: Option<&'a str>,
    container: Option<&'a str>,
    candidates: Vec<(&'a str, f32)>,
    model: Option<&'a str>,
    filed_as: Option<&'a str>,
    camera_setting: Option<&'a str>,
    frames: usize,
    frames_kept: usize,
    #[serde(flatten)]
    sizes: Sizes,
    sinking_speed_px: Option<f32>,
    px_per_mm: Option<f32>,
    length_mm: Option<f32>,
    #[serde(flatten)]
    mass: Mass,
    fields: &'a BTreeMap<String, String>,
    error: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<&'a str>,
}

fn unless_empty(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

impl<'a> SpecimenRow<'a> {
    pub fn of(outcome: &'a Outcome, frames: &'a [Frame]) -> Self {
        let (animal, rounded) = (outcome.animal(), |value: f32| (value * 1000.0).round() / 1000.0);
        let candidates =
            outcome.candidates().iter().map(|one| (one.taxon.as_str(), rounded(one.probability)));
        Self {
            id: &animal.id,
            specimen: &animal.name,
            sample: &animal.sample,
            status: outcome.status,
            taxon: outcome.taxon,
            rank: outcome.rank,
            confidence: outcome.confidence.map(rounded),
            needs_review: outcome.needs_review() || outcome.status == Status::Failed,
            flags: outcome.flags(),
            reviewed_by: outcome.reviewed_by,
            container: outcome.container,
            candidates: candidates.collect(),
            model: animal.guess.as_ref().and_then(|guess| unless_empty(&guess.model)),
            filed_as: unless_empty(&animal.filed_as),
            camera_setting: unless_empty(&animal.camera_setting),
            frames: outcome.entry.frames,
            frames_kept: outcome.entry.frames_kept,
            sizes: Sizes::of(animal.shape),
            sinking_speed_px: animal.sinking_speed.map(rounded),
            px_per_mm: animal.px_per_mm,
            length_mm: outcome.length_mm().map(rounded),
            mass: Mass::of(outcome.mass),
            fields: &animal.fields,
            error: unless_empty(&animal.error),
            images: frames.iter().map(|frame| frame.path.as_str()).collect(),
        }
    }
}

#[derive(Serialize)]
struct FrameRow<'a> {
    id: &'a str,
    specimen: &'a str,
    image: &'a str,
    camera: Option<u32>,
    #[serde(flatten)]
    sizes: Sizes,
    left_out: Option<String>,
    embedded: bool,
    error: &'a str,
}

impl<'a> FrameRow<'a> {
    fn of(animal: &'a Animal, frame: &'a Frame) -> Self {
        Self {
            id: &animal.id,
            specimen: &animal.name,
            image: &frame.path,
            camera: Some(frame.camera).filter(|&camera| camera > 0),
            sizes: Sizes::of(frame.shape),
            left_out: (frame.left_out() != Omission::None)
                .then(|| plain_name(frame.left_out().as_str_name())),
            embedded: frame.is_embedded,
            error: &frame.error,
        }
    }
}

/// Writes all of a store's specimens afresh.
pub async fn write(folder: &Path, ledger: &Ledger, shelf: &Shelf) -> Result<Totals> {
    surveys::claim(folder)?;
    let journal = Journal::of(&ledger.catalogue)?;
    let rules = Rules::of(&journal.settings)?;
    let outcomes = rules.outcomes(shelf, &journal);
    let [lines, specimens, frames, samples] =
        surveys::NAMES.map(|name| Draft::create(folder.join(name)));
    let (mut lines, mut specimens) = (lines?, Sheet::new(specimens?, &SPECIMEN_COLUMNS)?);
    let (mut frames, mut samples) =
        (Sheet::new(frames?, &FRAME_COLUMNS)?, Sheet::new(samples?, &samples::COLUMNS)?);

    let read =
        async |outcome: &Outcome| ledger.store.get::<Animal>(&shelf::key(outcome.animal())).await;
    let mut wholes = stream::iter(&outcomes).map(read).buffered(REQUESTS_AT_ONCE);
    for outcome in &outcomes {
        let whole = wholes.try_next().await?.unwrap_or_default();
        let row = SpecimenRow::of(outcome, &whole.frames);
        lines.json_line(&row)?;
        specimens.add(&row)?;
        whole.frames.iter().try_for_each(|frame| frames.add(&FrameRow::of(&whole, frame)))?;
    }
    let all = samples::of(&outcomes);
    all.iter().flat_map(samples::Sample::rows).try_for_each(|row| samples.add(&row))?;
    [lines, specimens.into_draft(), frames.into_draft(), samples.into_draft()]
        .into_iter()
        .try_for_each(Draft::publish)?;

    let count =
        |test: &dyn Fn(&Outcome) -> bool| outcomes.iter().filter(|outcome| test(outcome)).count();
    Ok(Totals {
        specimens: count(&|outcome| ![Status::Failed, Status::Debris].contains(&outcome.status)),
        samples: all.len(),
        to_review: count(&|outcome| outcome.needs_review()),
        failed: count(&|outcome| outcome.status == Status::Failed),
        unweighed: count(&|outcome| {
            rules.weighs() && outcome.settled_taxon().is_some() && outcome.mass.is_none()
        }),
    })
}
