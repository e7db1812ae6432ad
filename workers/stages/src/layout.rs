//! Finds a label's lines and takes a first reading of them, once, for whichever stage asks first.

use image::RgbImage;
use pinscribe_imaging::geometry::TurnedRect;
use pinscribe_imaging::resample::quantiles;
use pinscribe_proto::{Label, Layout, Line};
use pinscribe_vision::Character;

use crate::{Crop, Result, Tools, shapes};

pub fn of<'a>(tools: &mut Tools, label: &'a mut Label, crop: &Crop) -> Result<&'a Layout> {
    match &mut label.layout {
        Some(layout) => Ok(layout),
        missing => Ok(missing.insert(survey(tools, crop)?)),
    }
}

pub fn places(layout: &Layout) -> Vec<TurnedRect> {
    layout.lines.iter().map(|line| shapes::turned(line.place)).collect()
}

/// Hundredths, so that the last bits of a processor's arithmetic seldom show.
pub fn rounded(probability: f32) -> f32 {
    (probability * 100.0).round() / 100.0
}

pub fn text_and_confidences(characters: &[Character]) -> (String, Vec<f32>) {
    characters.iter().map(|character| (character.value, rounded(character.confidence))).unzip()
}

fn survey(tools: &mut Tools, crop: &Crop) -> Result<Layout> {
    let mut found = tools.line_finder(|finder| finder.find(&crop.colour))?;
    if found.lines.is_empty() && found.codes.is_empty() {
        found = tools.line_finder(|finder| finder.find_closely(&deepened(crop)))?;
    }
    let read = tools.line_reader(|reader| reader.read_upright(crop.grey(), found.lines))?;
    let (places, readings): (Vec<_>, _) = read.into_iter().unzip();
    let readings = crop.readings.get_or_init(|| readings);
    let lines = places.into_iter().zip(readings).map(|(place, reading)| {
        let (text, confidences) = text_and_confidences(&reading.characters);
        let handwriting = reading.handwriting.iter().copied().map(rounded).collect();
        Line { place: Some(shapes::turned_message(place)), text, confidences, handwriting }
    });
    Ok(Layout {
        lines: lines.collect(),
        codes: found.codes.into_iter().map(shapes::turned_message).collect(),
        paper: Some(shapes::turned_message(found.paper)),
    })
}

/// Brings out pencil and faded ink, before a label is called empty.
fn deepened(crop: &Crop) -> RgbImage {
    let [paper] = quantiles(crop.grey(), [0.6]).map(f32::from);
    let mut image = crop.colour.clone();
    for (pixel, grey) in image.as_chunks_mut::<3>().0.iter_mut().zip(crop.grey().iter()) {
        pixel.fill((215.0 + (f32::from(*grey) - paper) * 4.0) as u8);
    }
    image
}
