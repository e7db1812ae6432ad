//! Finds a photo's labels and rulers, and cuts the bundle that later stages read.

use image::RgbImage;
use pinscribe_catalog::ids;
use pinscribe_imaging::codec::{Encoded, encode_jpeg};
use pinscribe_imaging::geometry::Rect;
use pinscribe_imaging::inputs::CROP_MARGIN;
use pinscribe_imaging::resample::{resize, scaled_size};
use pinscribe_proto::{Bundle, Label, Photo, Stage};
use pinscribe_vision::{Findings, top_to_bottom};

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

/// `earlier` is what another recipe made of the same image. Its label ids are handed on.
pub fn run(
    tools: &mut Tools,
    photo: &mut Photo,
    file: &[u8],
    earlier: Option<&Photo>,
) -> Result<Bundle> {
    let encoded = Encoded::open(file)?;
    let frame = Rect::of_size(encoded.size);
    let searches = photo.recipe.as_ref().is_none_or(|recipe| recipe.runs(Stage::Detect));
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
        false => Findings { labels: vec![Rect::of_size(image.dimensions())], rulers: vec![] },
    };
    let in_photo = |rect: &Rect| rect.scaled(1.0 / scale_of(&image)).intersection(frame);
    photo.rulers = found.rulers.iter().map(in_photo).map(shapes::rect_message).collect();
    let boxes: Vec<Rect> = top_to_bottom(&found.labels)
        .concat()
        .into_iter()
        .map(|i| in_photo(&found.labels[i]))
        .collect();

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
    for bounds in &boxes {
        let with_margin = bounds.grown(CROP_MARGIN * bounds.width().min(bounds.height()));
        let region =
            with_margin.scaled(scale).rounded_out().intersection(Rect::of_size(image.dimensions()));
        let shrink = (wanted_scale(&with_margin) / scale)
            .min(LONGEST_CROP / region.width().max(region.height()))
            .min(1.0);
        crops.push(jpeg_of(&image, region, shrink, 92));
        photo.labels.push(Label {
            bounds: Some(shapes::rect_message(*bounds)),
            crop: Some(shapes::rect_message(region.scaled(1.0 / scale).intersection(frame))),
            crop_scale: scale * shrink,
            ..Label::default()
        });
    }
    give_ids(photo, earlier);
    Ok(Bundle { crops, thumbnail })
}

fn jpeg_of(image: &RgbImage, region: Rect, scale: f32, quality: u8) -> Vec<u8> {
    encode_jpeg(&resize(image, region, scaled_size(region, scale)), quality)
}

/// A label keeps the id of the earlier one that it overlaps most. No id is used twice.
fn give_ids(photo: &mut Photo, earlier: Option<&Photo>) {
    photo.labels_minted = earlier.map_or(0, |earlier| earlier.labels_minted);
    let mut pairs = vec![];
    for old in earlier.iter().flat_map(|earlier| &earlier.labels) {
        let overlaps =
            photo.labels.iter().map(|new| shapes::rect(new.bounds).iou(shapes::rect(old.bounds)));
        pairs.extend(
            overlaps
                .enumerate()
                .filter(|(_, iou)| *iou >= 0.5)
                .map(|(index, iou)| (iou, index, &old.id)),
        );
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, index, id) in pairs {
        if photo.labels[index].id.is_empty() && photo.labels.iter().all(|label| label.id != *id) {
            photo.labels[index].id.clone_from(id);
        }
    }
    for label in photo.labels.iter_mut().filter(|label| label.id.is_empty()) {
        photo.labels_minted += 1;
        label.id = ids::label(&photo.image_id, photo.labels_minted);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detected(tops: &[f32], earlier: Option<&Photo>) -> Photo {
        let label = |&top: &f32| Label {
            bounds: Some(shapes::rect_message(Rect::new(0.0, top, 90.0, top + 50.0))),
            ..Label::default()
        };
        let mut photo = Photo {
            image_id: "0".repeat(32),
            labels: tops.iter().map(label).collect(),
            ..Photo::default()
        };
        give_ids(&mut photo, earlier);
        photo
    }

    #[test]
    fn ids_follow_overlap_and_retired_ones_never_return() {
        let first = detected(&[100.0, 200.0], None);
        let second = detected(&[0.0, 104.0], Some(&first));
        let third = detected(&[104.0, 200.0], Some(&second));
        let serials = |photo: &Photo| {
            photo.labels.iter().map(|label| label.id[18..].to_owned()).collect::<Vec<_>>()
        };
        assert_eq!([&first, &second, &third].map(serials), [["1", "2"], ["3", "1"], ["1", "4"]]);
    }
}
