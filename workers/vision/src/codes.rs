//! Decodes the QR, Data Matrix or 1-D code at a known place.

use std::f32::consts::FRAC_PI_2;

use image::{GrayImage, imageops};
use pinscribe_imaging::geometry::TurnedRect;
use pinscribe_imaging::resample::{cut, quantiles};
use rxing::{BarcodeFormat, DecodeHints};

use crate::regrid::{Grid, SIDES};

const SQUARE: [BarcodeFormat; 2] = [BarcodeFormat::QR_CODE, BarcodeFormat::DATA_MATRIX];
const OBLONG: [BarcodeFormat; 7] = [
    BarcodeFormat::CODE_128,
    BarcodeFormat::CODE_39,
    BarcodeFormat::CODE_93,
    BarcodeFormat::CODABAR,
    BarcodeFormat::ITF,
    BarcodeFormat::EAN_13,
    BarcodeFormat::DATA_MATRIX,
];
/// Where between ink and paper to cut. Low levels thin ink that has bled.
const LEVELS: [f32; 5] = [0.4, 0.27, 0.55, 0.17, 0.7];
const QUIET_ZONE: u32 = 24;

#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    pub format: String,
    pub text: String,
}

pub fn read_code(crop: &GrayImage, place: TurnedRect) -> Option<Code> {
    let upended = TurnedRect {
        width: place.height,
        height: place.width,
        angle: place.angle + FRAC_PI_2,
        ..place
    };
    let place = if place.height > place.width { upended } else { place };
    if place.width < 1.5 * place.height {
        let whole = readings(crop, place, [(200, 0.08), (140, 0.05), (300, 0.14)], &SQUARE).next();
        return whole.or_else(|| read_regridded(crop, place));
    }
    // Bars have weak check digits or none, so they must read the same twice. They get room at
    // their ends, since some codes still decode with their last digits cut off.
    let mut seen_once = None;
    readings(crop, place, [(700, 0.12), (1100, 0.07), (450, 0.2)], &OBLONG)
        .find(|code| seen_once.replace(code.clone()).as_ref() == Some(code))
}

/// What each try gives. A view is a width in pixels, and the share of room around the code.
fn readings(
    crop: &GrayImage,
    place: TurnedRect,
    views: [(u32, f32); 3],
    formats: &[BarcodeFormat],
) -> impl Iterator<Item = Code> {
    views.into_iter().flat_map(move |(width, room)| {
        let patch = Patch::new(crop, place, width, room);
        LEVELS
            .into_iter()
            .filter_map(move |share| decode(&patch.pixels, patch.level(share), formats))
    })
}

fn read_regridded(crop: &GrayImage, place: TurnedRect) -> Option<Code> {
    let tilted = (-5..=5).map(|step| {
        Patch::new(
            crop,
            TurnedRect { angle: place.angle + step as f32 * 0.012, ..place },
            240,
            0.12,
        )
    });
    let scored =
        tilted.map(|patch| (Grid::new(&patch.pixels, patch.level(0.5)).sharpness(), patch));
    let (_, patch) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    [0.45, 0.25].into_iter().find_map(|share| {
        let grid = Grid::new(&patch.pixels, patch.level(share));
        SIDES.into_iter().find_map(|side| decode(&grid.redrawn(side), 127, &SQUARE))
    })
}

struct Patch {
    pixels: GrayImage,
    ink: f32,
    paper: f32,
}

impl Patch {
    fn new(crop: &GrayImage, place: TurnedRect, width: u32, room: f32) -> Self {
        let frame = place.grown(room * place.width, room * place.height);
        let pixels =
            cut(crop, frame, (width, ((width as f32 * frame.height / frame.width) as u32).max(8)));
        let [ink, paper] = quantiles(&pixels, [0.05, 0.9]).map(f32::from);
        Self { pixels, ink, paper }
    }

    fn level(&self, share: f32) -> u8 {
        (self.ink + (self.paper - self.ink) * share) as u8
    }
}

fn decode(patch: &GrayImage, level: u8, formats: &[BarcodeFormat]) -> Option<Code> {
    let (width, height) = (patch.width() + 2 * QUIET_ZONE, patch.height() + 2 * QUIET_ZONE);
    let mut image = GrayImage::from_pixel(width, height, [255].into());
    imageops::replace(&mut image, patch, QUIET_ZONE.into(), QUIET_ZONE.into());
    image.iter_mut().for_each(|value| *value = if *value > level { 255 } else { 0 });
    let mut hints = DecodeHints {
        PossibleFormats: Some(formats.iter().copied().collect()),
        // Trying harder scans every row for bars, twice over, and the patch is already cut to fit.
        TryHarder: Some(formats == SQUARE),
        ..DecodeHints::default()
    };
    let found =
        rxing::helpers::detect_in_luma_slice_with_hints(&image, width, height, None, &mut hints)
            .ok()?;
    let code = Code { format: found.getBarcodeFormat().to_string(), text: found.getText().into() };
    Some(code).filter(|code| !code.text.is_empty())
}

#[cfg(test)]
mod tests {
    use pinscribe_imaging::geometry::Rect;
    use rxing::{EncodeHints, MultiFormatWriter, Writer};

    use super::*;

    #[test]
    fn codes_with_uneven_modules_are_read() {
        let rng = &mut fastrand::Rng::with_seed(9);
        let hints = EncodeHints { Margin: Some("0".into()), ..EncodeHints::default() };
        for format in SQUARE.iter().cycle().take(10) {
            let text = format!("https://example.org/specimen/{}", rng.u32(..));
            let matrix = MultiFormatWriter.encode_with_hints(&text, format, 0, 0, &hints).unwrap();
            if matrix.getWidth() != matrix.getHeight() {
                continue;
            }
            // As on a printer that has two or three dots to spend on each module.
            let mut module_at_pixel = || -> Vec<u32> {
                let phase = rng.f32();
                (0..matrix.getWidth() * 7)
                    .map(|pixel| ((pixel / 3 * 3) as f32 / 7.0 + phase * 0.4) as u32)
                    .collect()
            };
            let (columns, rows) = (module_at_pixel(), module_at_pixel());
            let side = columns.len() as u32;
            let crop = GrayImage::from_fn(side + 80, side + 80, |x, y| {
                let module = columns
                    .get(x.wrapping_sub(40) as usize)
                    .zip(rows.get(y.wrapping_sub(40) as usize));
                [if module.is_some_and(|(&x, &y)| matrix.get(x, y)) { 30 } else { 220 }].into()
            });
            let place =
                TurnedRect { angle: 0.02, ..Rect::of_size(crop.dimensions()).grown(-41.0).into() };
            assert_eq!(read_regridded(&crop, place).map(|code| code.text), Some(text));
        }
    }
}
