//! Lifts the ink off a ruler, and takes the ticks out of it so that the lettering stands alone.

use image::GrayImage;
use pinscribe_imaging::geometry::Point;
use pinscribe_imaging::resample::{pixel_at, transposed};

use super::lattice::{Ink, Lattice, Tick};

/// How much darker, or lighter, each pixel is than its row nearby. Whatever is wider than
/// `widest` counts as ground, which rids the strip of rails, blocks, glare and the ruler's edges.
pub fn lifted(strip: &GrayImage, ink: Ink, widest: f32) -> GrayImage {
    let mut marks = strip.clone();
    if ink == Ink::Dark {
        image::imageops::invert(&mut marks);
    }
    let reach = (widest / 2.0).ceil() as usize;
    let ground = spread(&spread(&marks, reach, u8::min), reach, u8::max);
    marks
        .iter_mut()
        .zip(ground.iter())
        .for_each(|(mark, ground)| *mark = mark.saturating_sub(*ground));
    marks
}

/// The pixels that are at least about half as strong as the strongest near them.
pub fn inked(marks: &GrayImage, reach: usize) -> Vec<usize> {
    let strongest =
        transposed(&spread(&transposed(&spread(marks, reach, u8::max)), reach / 2, u8::max));
    let is_ink = |(&mark, &most): (&u8, &u8)| mark >= 14 && mark > most / 2 - most / 16;
    marks
        .iter()
        .zip(strongest.iter())
        .enumerate()
        .filter(|(_, both)| is_ink(*both))
        .map(|(at, _)| at)
        .collect()
}

/// Each pixel becomes the `pick` of those within `reach` in its row.
fn spread(image: &GrayImage, reach: usize, pick: impl Fn(u8, u8) -> u8) -> GrayImage {
    let (mut result, width) = (image.clone(), image.width() as usize);
    let (mut row, mut next) = (vec![0; width + 2 * reach], vec![0; width + 2 * reach]);
    for pixels in result.chunks_exact_mut(width) {
        row[..reach].fill(pixels[0]);
        row[reach..][..width].copy_from_slice(pixels);
        row[reach + width..].fill(pixels[width - 1]);
        let mut covered = 1;
        while covered <= 2 * reach {
            let shift = covered.min(2 * reach + 1 - covered);
            for (to, (&a, &b)) in next.iter_mut().zip(row.iter().zip(&row[shift..])) {
                *to = pick(a, b);
            }
            std::mem::swap(&mut row, &mut next);
            covered += shift;
        }
        pixels.copy_from_slice(&row[..width]);
    }
    result
}

/// The middle of a tick in each row that it covers.
pub type Trace = Vec<Point>;

/// Follows each tick up and down, also where it leans.
pub fn traced(marks: &GrayImage, strip: &GrayImage, lattice: &Lattice) -> Vec<Trace> {
    let side = (lattice.stroke.unwrap_or(0.0) / 2.0).max(0.5);
    let trace = |&Tick { at: start, .. }: &Tick| {
        let start = Point::new(start.x, start.y.floor() + 0.5);
        let (strength, ink) = (pixel_at(marks, start).max(8.0), pixel_at(strip, start));
        let mut trace = vec![start];
        for way in [-1.0, 1.0] {
            let (mut at, mut pending, mut blank) = (start, vec![], 0);
            // A rail that crosses the tick was taken for ground, but is ink in the strip itself.
            while blank <= 2 && (pending.len() as f32) < 3.0 + 0.3 * lattice.height {
                at.y += way;
                if !(0.0..marks.height() as f32).contains(&at.y) {
                    break;
                }
                let [left, own, right] =
                    [-side, 0.0, side].map(|by| pixel_at(marks, at + Point::new(by, 0.0)));
                pending.push(at);
                if own >= 0.4 * strength {
                    at.x += (0.5 * (right - left) / strength).clamp(-0.15, 0.15);
                    trace.append(&mut pending);
                    blank = 0;
                } else {
                    blank += usize::from((pixel_at(strip, at) - ink).abs() > 0.6 * strength);
                }
            }
        }
        trace
    };
    lattice.ticks.iter().map(trace).collect()
}

pub fn erase(marks: &mut GrayImage, lattice: &Lattice, traces: &[Trace]) {
    let half = lattice.stroke.unwrap_or(0.0).min(lattice.spacing) * 0.65 + 0.6;
    let (width, height) = marks.dimensions();
    for at in traces.iter().flatten() {
        for y in (at.y - 1.0) as u32..(at.y as u32 + 2).min(height) {
            let columns = (at.x - half).round() as u32..((at.x + half).round() as u32).min(width);
            columns.for_each(|x| marks.put_pixel(x, y, [0].into()));
        }
    }
}
