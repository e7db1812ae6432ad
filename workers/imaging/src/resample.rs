//! Cutting boxes out of images at a chosen size.

use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};
use image::{GrayImage, ImageBuffer, Pixel, RgbImage};

use crate::geometry::{Point, Rect, TurnedRect};

/// An image of bytes, grey or RGB.
pub type Raster<P> = ImageBuffer<P, Vec<u8>>;

/// Scales `region`, which must lie inside the image, to `width` × `height`.
pub fn resize<P: Pixel<Subpixel = u8>>(
    image: &Raster<P>,
    region: Rect,
    (width, height): (u32, u32),
) -> Raster<P> {
    let pixels = if P::CHANNEL_COUNT == 1 { PixelType::U8 } else { PixelType::U8x3 };
    let source = ImageRef::new(image.width(), image.height(), image.as_raw(), pixels)
        .expect("a raster's buffer has its size");
    let mut target = Image::new(width, height, pixels);
    let [x0, y0, x1, y1] = [region.x0, region.y0, region.x1, region.y1].map(f64::from);
    let options = ResizeOptions::new()
        .resize_alg(ResizeAlg::Convolution(FilterType::Bilinear))
        .crop(x0, y0, x1 - x0, y1 - y0);
    Resizer::new().resize(&source, &mut target, &options).expect("the region is inside the image");
    Raster::from_raw(width, height, target.into_vec()).expect("the buffer has the target's size")
}

/// The size of `region` times `scale`, at least a pixel each way.
pub fn scaled_size(region: Rect, scale: f32) -> (u32, u32) {
    let side = |length: f32| ((length * scale).round() as u32).max(1);
    (side(region.width()), side(region.height()))
}

/// Cuts `region` out upright at `width` × `height`. Beyond the image its edge is repeated.
pub fn cut<P: Pixel<Subpixel = u8>>(
    image: &Raster<P>,
    region: TurnedRect,
    (width, height): (u32, u32),
) -> Raster<P> {
    // Sampling sparsely would let thin strokes fall between the samples.
    if region.height > 1.3 * height as f32 {
        let whole = scaled_size(
            Rect::new(0.0, 0.0, region.width, region.height),
            (4.0 * height as f32 / region.height).min(1.0),
        );
        let large = sample(image, region, whole);
        return resize(&large, Rect::of_size(whole), (width, height));
    }
    sample(image, region, (width, height))
}

fn sample<P: Pixel<Subpixel = u8>>(
    image: &Raster<P>,
    region: TurnedRect,
    (width, height): (u32, u32),
) -> Raster<P> {
    let channels = usize::from(P::CHANNEL_COUNT);
    let along = Point::towards(region.angle);
    let step_x = along * (region.width / width as f32);
    let step_y = along.normal() * (region.height / height as f32);
    let first = region.corners()[0] + (step_x + step_y) * 0.5 - Point::new(0.5, 0.5);
    // Positions count 65,536ths of a pixel.
    let fixed = |point: Point| [point.x, point.y].map(|value| (value * 65536.0).round() as i64);
    let [last_x, last_y] = [image.width(), image.height()].map(|side| i64::from(side - 1) << 16);
    let ([dx, dy], stride) = (fixed(step_x), image.width() as usize * channels);

    let mut target = Raster::<P>::new(width, height);
    for (row, pixels) in target.chunks_exact_mut(width as usize * channels).enumerate() {
        let [mut x, mut y] = fixed(first + step_y * row as f32);
        for pixel in pixels.chunks_exact_mut(channels) {
            let (at_x, at_y) = (x.clamp(0, last_x), y.clamp(0, last_y));
            let top_left = (at_y >> 16) as usize * stride + (at_x >> 16) as usize * channels;
            let right = if at_x < last_x { channels } else { 0 };
            let below = if at_y < last_y { stride } else { 0 };
            let (fx, fy) = ((at_x >> 8) as u64 & 255, (at_y >> 8) as u64 & 255);
            let lanes = |start: usize| spread(&image.as_raw()[start..start + channels]);
            let upper = blend(lanes(top_left), lanes(top_left + right), fx);
            let lower = blend(lanes(top_left + below), lanes(top_left + below + right), fx);
            let mixed = blend(upper, lower, fy);
            pixel
                .iter_mut()
                .enumerate()
                .for_each(|(lane, value)| *value = (mixed >> (16 * lane)) as u8);
            (x, y) = (x + dx, y + dy);
        }
    }
    target
}

/// A pixel's channels in 16-bit lanes, so that one multiplication serves them all.
#[inline]
fn spread(pixel: &[u8]) -> u64 {
    pixel
        .iter()
        .enumerate()
        .fold(0, |lanes, (lane, &value)| lanes | u64::from(value) << (16 * lane))
}

/// From `a` towards `b` by `share` 256ths, in each lane.
#[inline]
fn blend(a: u64, b: u64, share: u64) -> u64 {
    ((a * (256 - share) + b * share + 0x0080_0080_0080) >> 8) & 0x00ff_00ff_00ff
}

/// The grey at a point. Beyond the image its edge is repeated.
#[inline]
pub fn pixel_at(image: &GrayImage, point: Point) -> f32 {
    let between = |at: f32, side: u32| {
        let at = (at - 0.5).clamp(0.0, (side - 1) as f32);
        (at as u32, (at as u32 + 1).min(side - 1), at - (at as u32) as f32)
    };
    let ((left, right, across), (top, bottom, down)) =
        (between(point.x, image.width()), between(point.y, image.height()));
    let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
    let row = |y| {
        mix(image.get_pixel(left, y).0[0].into(), image.get_pixel(right, y).0[0].into(), across)
    };
    mix(row(top), row(bottom), down)
}

/// A value for each square of four in rows that are `width` long.
pub(crate) fn in_fours<T: Copy>(values: &[T], width: usize, merge: impl Fn([T; 4]) -> T) -> Vec<T> {
    let mut merged = Vec::with_capacity(values.len() / 4);
    for (upper, lower) in values.chunks_exact(2 * width).map(|two| two.split_at(width)) {
        let pairs = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
        merged.extend(pairs.map(|(&[a, b], &[c, d])| merge([a, b, c, d])));
    }
    merged
}

pub fn halved(image: &GrayImage) -> GrayImage {
    let mean = |four: [u8; 4]| (four.iter().fold(2, |sum, &one| sum + u16::from(one)) / 4) as u8;
    let pixels = in_fours(image, image.width() as usize, mean);
    GrayImage::from_raw(image.width() / 2, image.height() / 2, pixels).expect("a byte a pixel")
}

/// With its rows as columns.
pub fn transposed(image: &GrayImage) -> GrayImage {
    let mut turned = GrayImage::new(image.height(), image.width());
    transpose::transpose(image, &mut turned, image.width() as usize, image.height() as usize);
    turned
}

/// Grey with the channels weighted nearly alike, which keeps ink visible on red and blue stock.
pub fn grey(image: &RgbImage) -> GrayImage {
    let mix = |&[r, g, b]: &[u8; 3]| u16::from(r) * 96 + u16::from(g) * 120 + u16::from(b) * 40;
    let pixels = image.as_raw().as_chunks().0.iter().map(|pixel| (mix(pixel) >> 8) as u8).collect();
    GrayImage::from_raw(image.width(), image.height(), pixels).expect("a byte a pixel")
}

/// The values below which the given shares of the bytes lie.
pub fn quantiles<const N: usize>(values: &[u8], shares: [f32; N]) -> [u8; N] {
    let mut counts = [0usize; 256];
    values.iter().for_each(|&value| counts[usize::from(value)] += 1);
    shares.map(|share| {
        let mut seen = 0;
        let wanted = (share * values.len() as f32) as usize;
        let reached = counts.iter().position(|count| {
            seen += count;
            seen > wanted
        });
        reached.unwrap_or(255) as u8
    })
}

#[cfg(test)]
mod tests {
    use std::f32::consts::FRAC_PI_2;

    use image::imageops;

    use super::*;

    #[test]
    fn a_quarter_turn_is_exact_and_any_cut_stays_in_bounds() {
        let rng = &mut fastrand::Rng::with_seed(6);
        for _ in 0..100 {
            let (width, height) = (rng.u32(1..40), rng.u32(1..40));
            let image = RgbImage::from_fn(width, height, |_, _| [0; 3].map(|_| rng.u8(..)).into());
            let whole = TurnedRect::from(Rect::of_size((width, height)));
            assert_eq!(cut(&image, whole, (width, height)), image);
            let turned =
                TurnedRect { width: whole.height, height: whole.width, angle: FRAC_PI_2, ..whole };
            assert_eq!(cut(&image, turned, (height, width)), imageops::rotate270(&image));

            let plain = RgbImage::from_pixel(width, height, [9, 255, 0].into());
            let astray = TurnedRect {
                angle: rng.f32() * 7.0,
                ..whole.grown(rng.f32() * 90.0, rng.f32() * 90.0)
            };
            assert!(cut(&plain, astray, (16, 8)).pixels().all(|pixel| pixel.0 == [9, 255, 0]));
        }
    }
}
