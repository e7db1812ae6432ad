//! The rows of the JSON Lines files, which the spreadsheets and the report are made from too.

use std::collections::{BTreeMap, BTreeSet};

use pinscribe_proto::{Label, Opinion, Photo, Rect, Script, Side, Sighting, plain_name};
use serde::Serialize;

use super::crop_path;
use super::fields::{LabelFields, SpecimenFields};
use super::scales::ScaleRow;
use crate::collection::Dossier;
use crate::specimens::placement;
use crate::standing::Standing;
use crate::{Collection, Holdings};

fn whole_pixels(rect: &Rect) -> [u32; 4] {
    [rect.x0, rect.y0, rect.x1, rect.y1].map(|edge| edge.round() as u32)
}

pub(super) fn unless_empty(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

#[derive(Serialize)]
pub struct SpecimenRow<'a> {
    specimen: &'a str,
    name: Option<&'a str>,
    former_ids: &'a BTreeSet<String>,
    images: Vec<&'a str>,
    drawer: Option<&'a str>,
    needs_review: bool,
    #[serde(flatten)]
    fields: SpecimenFields<'a>,
}

impl<'a> SpecimenRow<'a> {
    pub fn new(dossier: &'a Dossier) -> Self {
        let specimen = dossier.specimen;
        Self {
            specimen: &specimen.id,
            name: unless_empty(&placement(&specimen.images[0]).name),
            former_ids: &specimen.former_ids,
            images: specimen.images.iter().map(|image| image.path.as_str()).collect(),
            drawer: unless_empty(&dossier.drawer),
            needs_review: !dossier.record.problems.is_empty(),
            fields: SpecimenFields::new(dossier),
        }
    }
}

#[derive(Serialize)]
struct Superseded<'a> {
    image: &'a str,
    image_id: &'a str,
}

#[derive(Serialize)]
pub struct ImageRow<'a> {
    pub image: &'a str,
    status: &'static str,
    error: Option<&'a str>,
    image_id: Option<&'a str>,
    supersedes: Vec<Superseded<'a>>,
    vanished: bool,
    batch: Option<&'a str>,
    specimen: Option<&'a str>,
    specimen_name: Option<&'a str>,
    pin_order: Option<u32>,
    side: Option<String>,
    width: Option<u32>,
    height: Option<u32>,
    pub labels: usize,
    rulers: Vec<[u32; 4]>,
    #[serde(flatten)]
    scale: ScaleRow<'a>,
    models: Option<&'a BTreeMap<String, String>>,
}

impl<'a> ImageRow<'a> {
    pub fn new(
        sighting: &'a Sighting,
        photo: Option<&'a Photo>,
        specimen: Option<&'a str>,
        holdings: &'a Holdings,
    ) -> Self {
        let earlier = holdings.superseded.get(&sighting.image_id).into_iter().flatten();
        let placement = placement(sighting);
        Self {
            image: &sighting.path,
            status: if photo.is_some() { "done" } else { "failed" },
            error: unless_empty(&sighting.error),
            image_id: unless_empty(&sighting.image_id),
            supersedes: earlier
                .map(|old| Superseded { image: &old.path, image_id: &old.image_id })
                .collect(),
            vanished: sighting.vanished,
            batch: unless_empty(&sighting.batch),
            specimen,
            specimen_name: unless_empty(&placement.name),
            pin_order: placement.pin_order,
            side: (placement.side() != Side::Unknown)
                .then(|| plain_name(placement.side().as_str_name())),
            width: photo.map(|photo| photo.width),
            height: photo.map(|photo| photo.height),
            labels: 0,
            rulers: photo.iter().flat_map(|photo| &photo.rulers).map(whole_pixels).collect(),
            scale: ScaleRow::of(photo),
            models: photo.and_then(|photo| Some(&photo.recipe.as_ref()?.models)),
        }
    }
}

#[derive(Serialize)]
struct CodeRow<'a> {
    format: &'a str,
    text: &'a str,
}

#[derive(Serialize)]
struct WordRow<'a> {
    text: &'a str,
    #[serde(rename = "box")]
    bounds: [u32; 4],
}

#[derive(Serialize)]
struct OpinionRow<'a> {
    engine: &'a str,
    label: &'a str,
    text: &'a str,
    words: Vec<WordRow<'a>>,
}

impl<'a> OpinionRow<'a> {
    fn new(opinion: &'a Opinion) -> Self {
        let Opinion { engine, label, text, words, .. } = opinion;
        let words = words.iter().map(|word| WordRow {
            text: &word.text,
            bounds: whole_pixels(&word.bounds.unwrap_or_default()),
        });
        Self { engine, label, text, words: words.collect() }
    }
}

#[derive(Serialize)]
pub struct LabelRow<'a> {
    pub id: &'a str,
    specimen: Option<&'a str>,
    image: &'a str,
    pin_order: Option<u32>,
    side: Option<&'a str>,
    #[serde(rename = "box")]
    bounds: [u32; 4],
    kind: String,
    script: Option<String>,
    rotate_cw: f32,
    code: Option<&'a str>,
    codes: Vec<CodeRow<'a>>,
    text: &'a str,
    confidence: f32,
    character_confidences: &'a [f32],
    #[serde(flatten)]
    pub standing: Standing<'a>,
    #[serde(flatten)]
    fields: LabelFields<'a>,
    opinions: Vec<OpinionRow<'a>>,
    pub crop: String,
    lines_reread: u32,
    models: Option<&'a BTreeMap<String, String>>,
}

impl<'a> LabelRow<'a> {
    pub fn new(
        label: &'a Label,
        image: &'a ImageRow,
        collection: &'a Collection,
        fields: LabelFields<'a>,
    ) -> Self {
        let standing = collection.standing(label);
        Self {
            id: &label.id,
            specimen: image.specimen,
            image: image.image,
            pin_order: image.pin_order,
            side: image.side.as_deref(),
            bounds: whole_pixels(&label.bounds.unwrap_or_default()),
            kind: plain_name(label.kind().as_str_name()),
            script: (label.script() != Script::Unknown)
                .then(|| plain_name(label.script().as_str_name())),
            rotate_cw: label.rotate_cw,
            code: label.codes.first().map(|code| code.text.as_str()),
            codes: label
                .codes
                .iter()
                .map(|code| CodeRow { format: &code.format, text: &code.text })
                .collect(),
            text: &label.text,
            confidence: label.confidence(),
            character_confidences: &label.confidences,
            opinions: standing.opinions.iter().copied().map(OpinionRow::new).collect(),
            standing,
            fields,
            crop: crop_path(&label.id),
            lines_reread: label.lines_reread,
            models: image.models,
        }
    }
}
