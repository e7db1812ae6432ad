//! Decodes the QR, Data Matrix or 1-D code at a known place.

use image::{GrayImage, imageops};
use pinscribe_imaging::geometry::TurnedRect;
use pinscribe_imaging::resample::{cut, quantiles};
use rxing::{BarcodeFormat, DecodeHints};

const SQUARE: [BarcodeFormat; 2] = [BarcodeFormat::QR_CODE, BarcodeFormat::DATA_MATRIX];
const BARS: [BarcodeFormat; 7] = [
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
    let place = match place.height > place.width {
        true => TurnedRect {
            width: place.height,
            height: place.width,
            angle: place.angle + std::f32::consts::FRAC_PI_2,
            ..place
        },
        false => place,
    };
    let square = place.width < 1.5 * place.height;
    let (formats, widths) = if square {
        (&SQUARE[..], [200.0, 140.0, 300.0])
    } else {
        (&BARS[..], [700.0, 1100.0, 450.0])
    };
    let mut hints = DecodeHints {
        PossibleFormats: Some(formats.iter().copied().collect()),
        // Trying harder scans every row for bars, twice over, and the patch is already cut to fit.
        TryHarder: Some(square),
        ..DecodeHints::default()
    };
    let mut seen_once = None;
    for (width, room) in widths.into_iter().zip([0.08, 0.05, 0.14]) {
        let frame = place.grown(room * place.width, room * place.height);
        let size = (width as u32, ((width * frame.height / frame.width) as u32).max(8));
        let patch = cut(crop, frame, size);
        let [ink, paper] = quantiles(&patch, [0.05, 0.9]).map(f32::from);
        for level in LEVELS {
            let image = black_and_white(&patch, (ink + (paper - ink) * level) as u8);
            let (width, height) = image.dimensions();
            let Ok(found) = rxing::helpers::detect_in_luma_slice_with_hints(
                &image, width, height, None, &mut hints,
            ) else {
                continue;
            };
            let code =
                Code { format: found.getBarcodeFormat().to_string(), text: found.getText().into() };
            // Bars have weak check digits or none, so they must read the same twice.
            if SQUARE.contains(found.getBarcodeFormat()) || seen_once.as_ref() == Some(&code) {
                return Some(code).filter(|code| !code.text.is_empty());
            }
            seen_once = Some(code);
        }
    }
    None
}

fn black_and_white(patch: &GrayImage, level: u8) -> GrayImage {
    let (width, height) = (patch.width() + 2 * QUIET_ZONE, patch.height() + 2 * QUIET_ZONE);
    let mut image = GrayImage::from_pixel(width, height, [255].into());
    imageops::replace(&mut image, patch, QUIET_ZONE.into(), QUIET_ZONE.into());
    image.iter_mut().for_each(|value| *value = if *value > level { 255 } else { 0 });
    image
}
