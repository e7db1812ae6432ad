//! How each built-in model sees an image. The generator and the reader both frame pixels here,
//! so that training and use cannot drift apart.

use image::{GrayImage, RgbImage, imageops};

use crate::geometry::{Point, Rect, TurnedRect};
use crate::resample::{cut, quantiles, resize, scaled_size};

/// The characters of the built-in reader, in the order of its outputs after the CTC blank.
pub const ALPHABET: &str = concat!(
    " 0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
    ".,:;-/()[]'\"&#+=?!*%_@<>~°′″±×½♂♀☿",
    "ÄÖÜÅÆØÉÈÁÍÓÚÑÇČŠŽŁäöüßåæøéèêëáàâãíìîïóòôõúùûñçýčšžřěłőńśćąę",
);

/// Input pixels to one output cell of the label finder, the line finder and the reader.
pub const LABEL_FINDER_STRIDE: u32 = 4;
pub const LINE_FINDER_STRIDE: u32 = 2;
pub const READER_STRIDE: u32 = 4;

pub const READER_HEIGHT: u32 = 32;
/// The pixels in which the line finder usually sees a label.
pub const LINE_FINDER_AREA: f32 = 36_000.0;
/// The context around a label's box that its crop keeps, as a share of the shorter side.
pub const CROP_MARGIN: f32 = 0.06;

const LONGEST_VIEW: f32 = 2048.0;
const LONGEST_STRIP: f32 = 4096.0;

/// Part of an image, scaled for a finder and padded to what its strides need.
pub struct View {
    pub pixels: RgbImage,
    /// The part of `pixels` that is not padding.
    pub filled: Rect,
    region: Rect,
    turned: bool,
}

impl View {
    /// Shows `region` in about `area` pixels, padded to a multiple of `multiple` each way.
    pub fn new(image: &RgbImage, region: Rect, area: f32, multiple: u32) -> Self {
        Self::framed(image, region, area, multiple, false)
    }

    /// The same, with a tall region laid on its side, where its text most likely runs.
    pub fn lengthwise(image: &RgbImage, region: Rect, area: f32, multiple: u32) -> Self {
        Self::framed(image, region, area, multiple, region.height() > region.width())
    }

    fn framed(image: &RgbImage, region: Rect, area: f32, multiple: u32, turned: bool) -> Self {
        let longest = region.width().max(region.height());
        let scale = (area / region.area()).sqrt().min(LONGEST_VIEW / longest);
        let scaled = resize(image, region, scaled_size(region, scale));
        let scaled = if turned { imageops::rotate270(&scaled) } else { scaled };
        let (width, height) = scaled.dimensions();
        let mut pixels =
            RgbImage::new(width.next_multiple_of(multiple), height.next_multiple_of(multiple));
        let rows = pixels.width() as usize * 3;
        for (to, from) in pixels.chunks_exact_mut(rows).zip(scaled.chunks_exact(width as usize * 3))
        {
            to[..from.len()].copy_from_slice(from);
        }
        Self { pixels, filled: Rect::of_size((width, height)), region, turned }
    }

    pub fn to_image(&self, point: Point) -> Point {
        let (u, v) = (point.x / self.filled.x1, point.y / self.filled.y1);
        let (u, v) = if self.turned { (1.0 - v, u) } else { (u, v) };
        self.region.origin() + Point::new(u * self.region.width(), v * self.region.height())
    }

    pub fn to_view(&self, point: Point) -> Point {
        let offset = point - self.region.origin();
        let (u, v) = (offset.x / self.region.width(), offset.y / self.region.height());
        let (u, v) = if self.turned { (v, 1.0 - u) } else { (u, v) };
        Point::new(u * self.filled.x1, v * self.filled.y1)
    }
}

/// The box that the reader sees of a line: room for accents, descenders and a loose fit.
pub fn reader_frame(line: TurnedRect) -> TurnedRect {
    // A last full stop or hyphen has so little ink that the line is often found without it.
    let last_mark = 0.2 * line.height;
    let line = TurnedRect { centre: line.at(Point::new(last_mark, 0.0)), ..line };
    line.grown(0.5 * line.height + last_mark, 0.38 * line.height)
}

/// The size at which `frame` is `height` pixels high and widened by `stretch`.
pub fn strip_size(frame: TurnedRect, height: u32, stretch: f32) -> (u32, u32) {
    let width = (frame.width / frame.height * height as f32 * stretch).min(LONGEST_STRIP);
    ((width as u32).max(height / 2).next_multiple_of(8), height)
}

/// A line as the reader takes it: paper at 0 and ink at 255, whatever their colours were.
pub fn reader_strip(image: &GrayImage, line: TurnedRect) -> GrayImage {
    let frame = reader_frame(line);
    // Widening leaves condensed type an output step for each character and each blank.
    let mut strip = cut(image, frame, strip_size(frame, READER_HEIGHT, 1.1));
    let [ink, paper] = quantiles(&strip, [0.015, 0.9]).map(f32::from);
    let gain = 230.0 / (paper - ink).max(16.0);
    strip.iter_mut().for_each(|value| *value = ((paper - f32::from(*value)) * gain) as u8);
    strip
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_shows_each_point_where_it_says_it_does() {
        let rng = &mut fastrand::Rng::with_seed(8);
        for _ in 0..50 {
            let (width, height) = (rng.u32(40..200), rng.u32(40..200));
            let spot = Point::new(rng.u32(8..width - 8) as f32, rng.u32(8..height - 8) as f32);
            let lit = |x, y| (Point::new(x as f32, y as f32) - spot).length() < 6.0;
            let image =
                RgbImage::from_fn(width, height, |x, y| [u8::from(lit(x, y)) * 255; 3].into());
            let view = View::lengthwise(&image, Rect::of_size((width, height)), 9000.0, 16);
            let seen = view.to_view(spot);
            assert_eq!(view.pixels.get_pixel(seen.x as u32, seen.y as u32).0, [255; 3]);
            assert!((view.to_image(seen) - spot).length() < 0.01);
        }
    }
}
