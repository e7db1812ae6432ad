//! A plain bar with its length written beside it.

use image::{GrayImage, imageops};
use pinscribe_imaging::geometry::{Point, Rect};
use pinscribe_imaging::regions::connected;
use pinscribe_imaging::resample::{pixel_at, quantiles};
use pinscribe_vision::{LineReader, ModelError};

use super::lattice::Ink;
use super::lettering::{Lettering, Word};
use super::marks::lifted;
use crate::{Measure, Method};

/// A misread digit has nothing to be checked against.
const LEAST_CONFIDENCE: f32 = 0.85;

struct Bar {
    ends: [Point; 2],
    /// With its serifs.
    bounds: Rect,
    /// The width of the strokes across its ends, or 0.
    serif: f32,
    ink: Ink,
    /// The grey between ink and paper.
    threshold: f32,
}

impl Bar {
    /// The one through the middle of the strip.
    fn of(strip: &GrayImage) -> Option<Self> {
        let (frame, width) = (Rect::of_size(strip.dimensions()), strip.width() as usize);
        // The bar may be on a card of its own, in the middle of the strip.
        let near = imageops::crop_imm(
            strip,
            strip.width() * 3 / 8,
            strip.height() * 3 / 8,
            strip.width() / 4,
            strip.height() / 4,
        );
        let (middle, [paper]) = (frame.centre(), quantiles(&near.to_image(), [0.5]).map(f32::from));
        let level = pixel_at(strip, middle);
        let threshold = (level + paper) / 2.0;
        let ink = if level < paper { Ink::Dark } else { Ink::Light };
        let is_ink = |value: f32| (value < threshold) == (ink == Ink::Dark);
        let border = |from: Point, way: Point| {
            let along = (1..).map(|step| from + way * (0.25 * step as f32));
            along
                .take_while(|&at| frame.contains(at))
                .find(|&at| !is_ink(pixel_at(strip, at)))
                .map(|at| at - way * 0.125)
        };
        let ends = [border(middle, Point::new(-1.0, 0.0))?, border(middle, Point::new(1.0, 0.0))?];
        let aside = ends[0] + (ends[1] - ends[0]) * 0.3;
        let thickness =
            border(aside, Point::new(0.0, 1.0))?.y - border(aside, Point::new(0.0, -1.0))?.y;

        let mask = Vec::from_iter((0..strip.len()).filter(|&at| is_ink(strip.as_raw()[at].into())));
        let own = middle.y as usize * width + middle.x as usize;
        let cells =
            connected(&mask, width, |_, _| true).into_iter().find(|cells| cells.contains(&own))?;
        let bounds = Rect::around(
            cells.iter().map(|cell| Point::new((cell % width) as f32, (cell / width) as f32)),
        )?;
        let beside = cells.len() as f32 - (bounds.width() + 1.0) * thickness;
        let serif = match bounds.height() + 1.0 - thickness {
            taller if taller > 3.0 => (beside / taller / 2.0).clamp(1.0, 3.0 * thickness.max(1.0)),
            _ => 0.0,
        };
        let length = ends[1].x - ends[0].x;
        // One block of a chequered bar hangs together with the rest.
        let is_all = bounds.width() < length + 2.5 && bounds.height() < 0.35 * length;
        ((level - paper).abs() > 40.0 && is_all).then_some(Self {
            ends,
            bounds,
            serif,
            ink,
            threshold,
        })
    }

    fn is_labelled_by(&self, text: Rect, strip: &GrayImage) -> bool {
        let (bar, height) = (self.bounds, text.height());
        let apart = (text.y0 - bar.y1).max(bar.y0 - text.y1);
        if (bar.x0..bar.x1).contains(&text.centre().x) {
            let is_underlined =
                (text.x0 - bar.x0).abs().max((text.x1 - bar.x1).abs()) < 0.4 * height;
            return apart < 2.0 * height && !is_underlined;
        }
        // Text in a gap of the line would have half of the bar on its other side.
        let (way, far) = if text.x0 > bar.x1 { (1.0, text.x1) } else { (-1.0, text.x0) };
        let beyond = (2..30)
            .map(|tenths| Point::new(far + way * 0.1 * tenths as f32 * height, self.ends[0].y));
        let is_clear = beyond
            .into_iter()
            .all(|at| (pixel_at(strip, at) < self.threshold) != (self.ink == Ink::Dark));
        apart < 0.0 && (text.x0 - bar.x1).max(bar.x0 - text.x1) < 2.0 * height && is_clear
    }
}

pub fn measure(strip: &GrayImage, reader: &mut LineReader) -> Result<Option<Measure>, ModelError> {
    let Some(bar) = Bar::of(strip) else { return Ok(None) };
    let highest = 0.5 * strip.height() as f32;
    let mut marks = lifted(strip, bar.ink, highest.min(0.9 * bar.bounds.width()));
    let own = bar.bounds.grown(1.5);
    marks
        .enumerate_pixels_mut()
        .filter(|(x, y, _)| own.contains(Point::new(*x as f32, *y as f32)))
        .for_each(|(_, _, mark)| mark.0 = [0]);
    let lettering =
        Lettering::find(&marks, (0.0, highest), |at| Some((at.y - bar.ends[0].y).abs()));
    let words = lettering.read_phrases(reader, |place| bar.is_labelled_by(place, strip))?;
    let length_in_cm = |word: &Word| Some(word.meaning.number? * word.meaning.unit?.in_cm());
    let labels = Vec::from_iter(
        words.iter().filter_map(|word| Some((length_in_cm(word)?, word.confidence))),
    );
    let [(cm, confidence)] = labels[..] else { return Ok(None) };
    // Some programs measure between the middles of the serifs, and some over all.
    let inset = bar.serif / 4.0;
    let ends = [bar.ends[0] + Point::new(inset, 0.0), bar.ends[1] - Point::new(inset, 0.0)];
    let length = ends[1].x - ends[0].x;
    Ok((confidence >= LEAST_CONFIDENCE && cm > 0.0).then(|| Measure {
        px_per_cm: length / cm,
        uncertainty: (1.0 + bar.serif / 2.0) / length,
        method: Method::Bar,
        zero: ends[0],
        ends,
    }))
}
