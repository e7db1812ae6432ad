//! Finds a photo's labels and rulers, and cuts the bundle that later stages read.

use image::RgbImage;

use pinscribe_imaging::codec::{Encoded, encode_jpeg};
use pinscribe_imaging::geometry::Rect;
use pinscribe_imaging::inputs::CROP_MARGIN;
use pinscribe_imaging::resample::{resize, scaled_size};
use pinscribe_proto::{Bundle, Flag, Label, Photo, Stage};
use pinscribe_vision::{Findings, Found, top_to_bottom};

use crate::layout::rounded;
use crate::{Result, Tools, shapes};

/// A photo is first decoded at this many pixels or more, which is enough for most labels.
const WORKING_AREA: f32 = 1_500_000.0;
/// A label that is a smaller share of its photo than this may have lost detail by that.
const SMALL_SHARE: f32 = 0.03;
const CROP_AREA: f32 = 200_000.0;
/// Small labels in large frames are mostly those of herbarium sheets, with many lines.
const SMALL_LABEL_CROP_AREA: f32 = 500_000.0;
const LONGEST_CROP: f32 = 4096.0;
const THUMBNAIL_SIDE: f32 = 512.0;

pub fn run(tools: &mut Tools, photo: &mut Photo, file: &[u8]) -> Result<Bundle> {
    let encoded = Encoded::open(file)?;
    let frame = Rect::of_size(encoded.size);
    let runs = |stage| photo.recipe.as_ref().is_none_or(|recipe| recipe.runs(stage));
    let searches = runs(Stage::Detect);
    let checked = [Stage::Classify, Stage::Ocr, Stage::Parse].into_iter().all(runs);
    let mut image =
        encoded.decode((if searches { WORKING_AREA } else { CROP_AREA } / frame.area()).sqrt())?;
    let scale_of =
        |image: &RgbImage| image.width().max(image.height()) as f32 / frame.x1.max(frame.y1);
    let thumbnail = jpeg_of(
        &image,
        Rect::of_size(image.dimensions()),
        (THUMBNAIL_SIDE / image.width().max(image.height()) as f32).min(1.0),
        70,
    );

    let found = match searches {
        true => tools.label_finder(|finder| finder.find(&image))?,
        false => Findings {
            labels: vec![Found { rect: Rect::of_size(image.dimensions()), agreement: 1.0 }],
            rulers: vec![],
        },
    };
    let in_photo = |found: &Found| found.rect.scaled(1.0 / scale_of(&image)).intersection(frame);
    photo.rulers = found.rulers.iter().map(in_photo).map(shapes::rect_message).collect();
    let boxes: Vec<Rect> = found.labels.iter().map(in_photo).collect();

    let is_small = |rect: &Rect| rect.area() < SMALL_SHARE * frame.area();
    let wanted_scale = |rect: &Rect| {
        (if is_small(rect) { SMALL_LABEL_CROP_AREA } else { CROP_AREA } / rect.area()).sqrt()
    };
    if scale_of(&image) < 1.0
        && boxes.iter().filter(|rect| is_small(rect)).count() * 2 > boxes.len()
    {
        let needed = boxes.iter().map(wanted_scale).fold(0.0, f32::max).min(1.0);
        if needed > 1.3 * scale_of(&image) {
            drop(std::mem::take(&mut image));
            image = encoded.decode(needed)?;
        }
    }

    let (scale, mut crops) = (scale_of(&image), vec![]);
    for index in top_to_bottom(&boxes).concat() {
        let bounds = boxes[index];
        let with_margin = bounds.grown(CROP_MARGIN * bounds.width().min(bounds.height()));
        let region =
            with_margin.scaled(scale).rounded_out().intersection(Rect::of_size(image.dimensions()));
        let shrink = (wanted_scale(&with_margin) / scale)
            .min(LONGEST_CROP / region.width().max(region.height()))
            .min(1.0);
        crops.push(jpeg_of(&image, region, shrink, 92));
        photo.labels.push(Label {
            bounds: Some(shapes::rect_message(bounds)),
            box_agreement: rounded(found.labels[index].agreement),
            crop: Some(shapes::rect_message(region.scaled(1.0 / scale).intersection(frame))),
            crop_scale: scale * shrink,
            flags: Vec::from_iter((!checked).then_some(Flag::Unchecked.into())),
            ..Label::default()
        });
    }

    Ok(Bundle { crops, thumbnail })
}

fn jpeg_of(image: &RgbImage, region: Rect, scale: f32, quality: u8) -> Vec<u8> {
    encode_jpeg(&resize(image, region, scaled_size(region, scale)), quality)
}
