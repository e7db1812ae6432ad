//! The parts of a frame that networks and people are shown.

use image::RgbImage;
use pinscribe_imaging::geometry::Rect;

use super::ground::Colour;
use super::silhouette::DIM;

/// The width of the machine's cuvette, in pixels.
const CUVETTE: f32 = 496.0;
const MARGIN: f32 = 1.15;
/// It has room for the legs and feelers that are too faint to count as the animal.
const CLOSE_MARGIN: f32 = 1.35;
/// Enlarging a speck further would show only blur.
const SMALLEST_CLOSE_CUT: f32 = 64.0;
const EVEN_GROUND: f32 = 0.88;
const GAMMA: f32 = 0.6;

/// A stretch of `length` around `centre`, moved into `0..side` as far as it fits.
fn stretch(centre: f32, length: f32, side: f32) -> (f32, f32) {
    let room = side - length;
    let start = if room < 0.0 { room / 2.0 } else { (centre - length / 2.0).clamp(0.0, room) };
    (start.floor(), start.floor() + length)
}

fn around(animal: Rect, (width, height): (f32, f32), frame: Rect) -> Rect {
    let (x0, x1) = stretch(animal.centre().x, width, frame.x1);
    let (y0, y1) = stretch(animal.centre().y, height, frame.y1);
    Rect::new(x0, y0, x1, y1)
}

/// A square just around the animal. It reaches past a frame that is narrower than the animal is long.
pub fn close(animal: Rect, frame: Rect) -> Rect {
    let side = (animal.width().max(animal.height()) * CLOSE_MARGIN).max(SMALLEST_CLOSE_CUT);
    let side = side.min(frame.x1.max(frame.y1)).round();
    around(animal, (side, side), frame)
}

/// As the machine cuts: as wide as the cuvette and as high, or higher for a long animal.
pub fn as_machine(animal: Rect, frame: Rect) -> Rect {
    let fitting = |length: f32, side: f32| (length * MARGIN).round().max(CUVETTE).min(side);
    around(animal, (fitting(animal.width(), frame.x1), fitting(animal.height(), frame.y1)), frame)
}

/// Makes a lit ground the same grey, whatever the colour of its lamps, and brightens what is dark.
pub fn even_out(picture: &mut RgbImage, ground: Colour) {
    let is_lit = ground.iter().any(|&level| level >= DIM);
    let tones = ground.map(|ground| {
        let gain = if is_lit { EVEN_GROUND / ground.max(DIM / 2.0) } else { 1.0 / 255.0 };
        std::array::from_fn::<_, 256, _>(|level| (255.0 * (level as f32 * gain).powf(GAMMA)) as u8)
    });
    for pixel in picture.pixels_mut() {
        pixel.0 = [0, 1, 2].map(|channel| tones[channel][usize::from(pixel[channel])]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cut_holds_its_animal() {
        let rng = &mut fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let size = (rng.u32(2..1500), rng.u32(2..1500));
            let [(x0, x1), (y0, y1)] = [size.0, size.1].map(|side| {
                let start = rng.u32(..side);
                (start as f32, rng.u32(start + 1..=side) as f32)
            });
            let (animal, frame) = (Rect::new(x0, y0, x1, y1), Rect::of_size(size));
            let (close, machine) = (close(animal, frame), as_machine(animal, frame));
            assert_eq!(close.union(animal), close);
            assert_eq!(close.width(), close.height());
            assert_eq!((machine.union(animal), machine.union(frame)), (machine, frame));
        }
        let cuvette = Rect::of_size((496, 1200));
        let cut = as_machine(Rect::new(10.0, 550.0, 90.0, 650.0), cuvette);
        assert_eq!(cut, Rect::new(0.0, 352.0, 496.0, 848.0));
    }
}
