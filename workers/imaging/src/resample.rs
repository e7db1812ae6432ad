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
    let channels = usize::from(P::CHANNEL_COUNT);
    // Several samples a pixel when shrinking, or thin strokes would fall between them.
    let samples = (region.height / height as f32 - 0.25).ceil().clamp(1.0, 4.0) as u32;
    let along = Point::towards(region.angle);
    let step_x = along * (region.width / (width * samples) as f32);
    let step_y = along.normal() * (region.height / (height * samples) as f32);
    let first = region.corners()[0] + (step_x + step_y) * 0.5 - Point::new(0.5, 0.5);
    let full_weight = (samples * samples) << 16;

    let mut pixels = Vec::with_capacity(width as usize * height as usize * channels);
    let mut sums = vec![0u32; width as usize * channels];
    for y in 0..height {
        sums.fill(full_weight / 2);
        for (sub_y, sub_x) in (0..samples).flat_map(|sy| (0..samples).map(move |sx| (sy, sx))) {
            let start = first + step_y * (y * samples + sub_y) as f32 + step_x * sub_x as f32;
            for (x, sum) in sums.chunks_exact_mut(channels).enumerate() {
                add_bilinear(image, start + step_x * (x as u32 * samples) as f32, sum);
            }
        }
        let scale = 1.0 / full_weight as f32;
        pixels.extend(sums.iter().map(|&sum| (sum as f32 * scale) as u8));
    }
    Raster::from_raw(width, height, pixels).expect("every row was filled")
}

/// Adds the pixel at `at`, times 2¹⁶, to `sum`.
#[inline(always)]
fn add_bilinear<P: Pixel<Subpixel = u8>>(image: &Raster<P>, at: Point, sum: &mut [u32]) {
    let channels = usize::from(P::CHANNEL_COUNT);
    let neighbours = |position: f32, size: u32| {
        let fixed = ((position * 256.0) as i32).clamp(0, (size as i32 - 1) << 8) as u32;
        ((fixed >> 8) as usize, ((fixed >> 8) + 1).min(size - 1) as usize, fixed & 255)
    };
    let (left, right, fx) = neighbours(at.x, image.width());
    let (top, bottom, fy) = neighbours(at.y, image.height());
    let (data, stride) = (image.as_raw(), image.width() as usize);
    for (channel, sum) in sum.iter_mut().enumerate().take(channels) {
        let value = |x: usize, y: usize| u32::from(data[(y * stride + x) * channels + channel]);
        let row = |y: usize| value(left, y) * (256 - fx) + value(right, y) * fx;
        *sum += row(top) * (256 - fy) + row(bottom) * fy;
    }
}

/// Grey with the channels weighted nearly alike, which keeps ink visible on red and blue stock.
pub fn grey(image: &RgbImage) -> GrayImage {
    let mix = |p: &[u8]| (u32::from(p[0]) * 96 + u32::from(p[1]) * 120 + u32::from(p[2]) * 40) >> 8;
    let pixels = image.as_raw().chunks_exact(3).map(|p| mix(p) as u8).collect();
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
