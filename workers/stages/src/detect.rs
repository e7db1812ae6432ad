//! Finds a photo's labels and rulers, and cuts the bundle that later stages read.

use image::RgbImage;

use pinscribe_imaging::codec::{Encoded, encode_jpeg};
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};
use pinscribe_imaging::inputs::CROP_MARGIN;
use pinscribe_imaging::resample::{grey, resize, scaled_size};
use pinscribe_proto::{Bundle, Flag, Label, Photo, Stage};
use pinscribe_vision::{Character, Findings, Found, Reading, read_code, top_to_bottom};

use crate::layout::rounded;
use crate::{Result, Tools, scale, shapes};

/// A photo is first decoded at this many pixels or more, which is enough for most labels.
const WORKING_AREA: f32 = 1_500_000.0;
/// A label that is a smaller share of its photo than this may have lost detail by that.
const SMALL_SHARE: f32 = 0.03;
const CROP_AREA: f32 = 200_000.0;
/// Small labels in large frames are mostly those of herbarium sheets, with many lines.
const SMALL_LABEL_CROP_AREA: f32 = 500_000.0;
const LONGEST_CROP: f32 = 4096.0;
const THUMBNAIL_SIDE: f32 = 512.0;

/// The file at the size at which labels and rulers are looked for.
pub fn working_image(encoded: &Encoded) -> Result<RgbImage> {
    Ok(encoded.decode((WORKING_AREA / Rect::of_size(encoded.size).area()).sqrt())?)
}

pub fn run(tools: &mut Tools, photo: &mut Photo, file: &[u8]) -> Result<Bundle> {
    let encoded = Encoded::open(file)?;
    let frame = Rect::of_size(encoded.size);
    let runs = |stage| photo.recipe.as_ref().is_none_or(|recipe| recipe.runs(stage));
    let searches = runs(Stage::Detect);
    let checked = [Stage::Classify, Stage::Ocr, Stage::Parse].into_iter().all(runs);
    let measures = searches && runs(Stage::Scale);
    let mut image = match searches {
        true => working_image(&encoded)?,
        false => encoded.decode((CROP_AREA / frame.area()).sqrt())?,
    };
    let scale_of =
        |image: &RgbImage| image.width().max(image.height()) as f32 / frame.x1.max(frame.y1);
    let thumbnail = jpeg_of(
        &image,
        Rect::of_size(image.dimensions()),
        (THUMBNAIL_SIDE / image.width().max(image.height()) as f32).min(1.0),
        70,
    );

    let mut found = match searches {
        true => tools.label_finder(|finder| finder.find(&image))?,
        false => Findings {
            labels: vec![Found { rect: Rect::of_size(image.dimensions()), agreement: 1.0 }],
            rulers: vec![],
        },
    };
    let all = Vec::from_iter(found.labels.iter().map(|label| label.rect));
    let known = if found.rulers.is_empty() { &all[..] } else { &[] };
    let strips = if measures { scale::cut_strips(photo, &encoded, &image, known)? } else { vec![] };
    for (index, &rect) in all.iter().enumerate().rev() {
        if is_between(rect, &all) && !has_writing(tools, &image, rect)? {
            found.labels.remove(index);
        }
    }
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

    Ok(Bundle { crops, thumbnail, strips })
}

/// Whether a box is a strip with a thicker box right against each of its long sides.
fn is_between(strip: Rect, all: &[Rect]) -> bool {
    let thickness = strip.width().min(strip.height());
    let lies_flat = strip.width() > strip.height();
    let across = if lies_flat { Point::new(0.0, thickness) } else { Point::new(thickness, 0.0) };
    let is_thick =
        |other: &&Rect| (if lies_flat { other.height() } else { other.width() }) > 1.1 * thickness;
    let is_covered = |side: f32| {
        all.iter().filter(is_thick).any(|other| other.contains(strip.centre() + across * side))
    };
    strip.area() > 3.0 * thickness * thickness && is_covered(-1.0) && is_covered(1.0)
}

/// Speckled ground between two labels can pass for a third. A true strip has a line that fills
/// it, as handwriting does, or one that can be read.
fn has_writing(tools: &mut Tools, image: &RgbImage, strip: Rect) -> Result<bool> {
    let pixels = resize(image, strip, scaled_size(strip, 1.0));
    let found = tools.line_finder(|finder| finder.find(&pixels))?;
    let (thickness, length) =
        (strip.width().min(strip.height()), strip.width().max(strip.height()));
    let grey = grey(&pixels);
    let fills = |line: &TurnedRect| line.height > 0.33 * thickness && line.width > 0.45 * length;
    if found.lines.iter().any(fills)
        || found.codes.iter().any(|&code| read_code(&grey, code).is_some())
    {
        return Ok(true);
    }
    let read = tools.line_reader(|reader| reader.read_upright(&grey, found.lines))?;
    let is_sure = |character: &&Character| character.value != ' ' && character.confidence > 0.9;
    let is_legible = |(place, line): &(TurnedRect, Reading)| {
        let sure = line.characters.iter().filter(is_sure).count();
        sure >= 4 || (sure > 0 && sure == line.characters.len() && place.height > 0.33 * thickness)
    };
    Ok(read.iter().any(is_legible))
}

fn jpeg_of(image: &RgbImage, region: Rect, scale: f32, quality: u8) -> Vec<u8> {
    encode_jpeg(&resize(image, region, scaled_size(region, scale)), quality)
}
