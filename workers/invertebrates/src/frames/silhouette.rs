//! Finds the animal in one frame.

use std::cmp::Reverse;

use image::RgbImage;
use pinscribe_imaging::geometry::Rect;
use pinscribe_imaging::regions::connected;
use pinscribe_proto::Shape;

use super::ground::{Colour, Ground};
use super::mask::Mask;

/// A share of the ground's light.
const LEAST_CONTRAST: f32 = 0.12;
/// Below this level the ground is no backlight, and an animal may be the brighter.
pub const DIM: f32 = 128.0;
const LEAST_AREA: usize = 12;
/// How many things are looked at for one that is no bubble.
const MOST_TRIED: usize = 4;

/// What one frame shows.
pub struct Sight {
    pub mask: Mask,
    pub shape: Shape,
    /// The ground behind it.
    pub ground: Colour,
    /// Its mean colour, as a share of that.
    pub colour: Colour,
    pub is_bubble: bool,
    /// It runs off the top or the bottom.
    pub is_cut_off: bool,
}

/// For each pixel, its contrast in 255ths.
fn contrasts(frame: &RgbImage, ground: &Ground, is_dim: bool) -> Vec<u8> {
    let width = frame.width() as usize;
    let (mut bare, mut most, mut all) = (vec![0.0; width], vec![0.0f32; width], vec![]);
    for (pixels, y) in frame.as_raw().chunks_exact(3 * width).zip(0..) {
        most.fill(0.0);
        for channel in 0..3 {
            ground.fill(&mut bare, y, channel);
            for ((most, bare), pixel) in most.iter_mut().zip(&bare).zip(pixels.as_chunks::<3>().0) {
                let lost = bare - f32::from(pixel[channel]);
                *most = most.max(if is_dim { lost.abs() / DIM } else { lost / bare.max(64.0) });
            }
        }
        all.extend(most.iter().map(|contrast| (contrast * 255.0) as u8));
    }
    all
}

/// The side of the cuvette is a narrow band down one edge.
fn is_wall(bounds: Rect, frame: Rect) -> bool {
    let is_aside = bounds.x1 < 0.15 * frame.x1 || bounds.x0 > 0.85 * frame.x1;
    is_aside && bounds.height() >= 0.95 * frame.y1
}

/// The most conspicuous thing, unless that is a bubble and something else is there.
pub fn find(frame: &RgbImage, calibration: Option<(&RgbImage, u32)>) -> Option<Sight> {
    let (ground, (width, height)) = (Ground::of(frame, calibration), frame.dimensions());
    let light = ground.at((width / 2, height / 2)).into_iter().fold(0.0, f32::max);
    let contrasts = contrasts(frame, &ground, light < DIM);
    let least = (LEAST_CONTRAST.max(3.0 * ground.noise / light.max(DIM)) * 255.0) as u8;
    let cells = Vec::from_iter((0..contrasts.len()).filter(|&cell| contrasts[cell] > least));
    let mut regions = connected(&cells, width as usize, |_, _| true);
    regions.retain(|region| region.len() >= LEAST_AREA);
    let weight =
        |region: &[usize]| region.iter().map(|&cell| u64::from(contrasts[cell])).sum::<u64>();
    regions.sort_by_cached_key(|region| Reverse(weight(region)));

    let whole = Rect::of_size((width, height));
    let masks = regions.iter().map(|region| (region, Mask::of(region, width as usize)));
    let mut sights =
        masks.filter(|(_, mask)| !is_wall(mask.bounds, whole)).map(|(region, mask)| {
            let (centre, (shape, holes)) = (mask.bounds.centre(), mask.measure());
            let ground = ground.at((centre.x as u32, centre.y as u32)).map(|level| level.max(1.0));
            let colour = std::array::from_fn(|channel| {
                let levels =
                    region.iter().map(|cell| u64::from(frame.as_raw()[3 * cell + channel]));
                levels.sum::<u64>() as f32 / shape.area / ground[channel].max(64.0)
            });
            let disc = std::f32::consts::FRAC_PI_4 * shape.feret * shape.feret;
            // Lit from behind, a bubble is a dark ring with a clear middle.
            let is_bubble = shape.area + holes > 0.8 * disc && holes > 0.08 * disc;
            let is_cut_off = mask.bounds.y0 == 0.0 || mask.bounds.y1 == whole.y1;
            Sight { mask, shape, ground, colour, is_bubble, is_cut_off }
        });
    let first = sights.next()?;
    let others = sights.take(if first.is_bubble { MOST_TRIED } else { 0 });
    let mut others =
        others.filter(|other| !other.is_bubble && other.shape.area > 0.1 * first.shape.area);
    Some(others.next().unwrap_or(first))
}
