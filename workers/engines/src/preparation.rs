//! ELIE's way of making a label black and white for Tesseract.

use image::GrayImage;
use pinscribe_imaging::plane::Plane;

/// That of OpenCV's 5 × 5 Gaussian.
const BLUR: f32 = 1.1;
const TILES: usize = 8;
/// No grey may be more than this many times as common as the average in a tile.
const CLIP: f32 = 2.0;
/// How much darker than its surroundings ink is, at least.
const INK_DEPTH: f32 = 10.0;

#[derive(Clone, Copy, Default, clap::Args)]
pub struct Preparation {
    /// Raise the contrast tile by tile first (CLAHE)
    #[arg(long)]
    clahe: bool,
    /// Even out the lighting first
    #[arg(long)]
    even_light: bool,
    /// Part ink from paper by its surroundings, in place of Otsu's one threshold
    #[arg(long)]
    adaptive: bool,
}

impl Preparation {
    pub fn apply(self, image: &GrayImage) -> GrayImage {
        let mut plane = if self.clahe { equalised(image) } else { Plane::of(image) };
        let surroundings = |plane: &Plane, share: f32| {
            plane.clone().blurred((plane.width.min(plane.height) as f32 * share).min(60.0))
        };
        if self.even_light {
            let light = surroundings(&plane, 0.15);
            plane = plane.with(&light, |grey, light| (200.0 * grey / light.max(1.0)).min(255.0));
        }
        let plane = plane.blurred(BLUR);
        let levels = match self.adaptive {
            true => surroundings(&plane, 0.05).map(|mean| mean - INK_DEPTH),
            false => Plane::filled(plane.size(), otsu_level(&plane.values)),
        };
        let is_paper = plane.values.iter().zip(levels.values).map(|(&grey, level)| grey >= level);
        let pixels = is_paper.map(|is_paper| u8::from(is_paper) * 255).collect();
        GrayImage::from_raw(image.width(), image.height(), pixels).expect("a byte a pixel")
    }
}

fn histogram(greys: impl Iterator<Item = u8>) -> [f32; 256] {
    let mut counts = [0.0; 256];
    greys.for_each(|grey| counts[usize::from(grey)] += 1.0);
    counts
}

/// The level that leaves the most variance between what is below it and what is not.
fn otsu_level(greys: &[f32]) -> f32 {
    let counts = histogram(greys.iter().map(|&grey| grey as u8));
    let mass = |range: std::ops::Range<usize>| {
        range.fold((0.0, 0.0), |(count, sum), grey| {
            (count + counts[grey], sum + counts[grey] * grey as f32)
        })
    };
    let between = |level: usize| {
        let ((dark, dark_sum), (light, light_sum)) = (mass(0..level), mass(level..256));
        dark * light * (dark_sum / dark.max(1.0) - light_sum / light.max(1.0)).powi(2)
    };
    // An even grey is all paper.
    (0..256)
        .rev()
        .map(|level| (level, between(level)))
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(0.0, |(level, _)| level as f32)
}

/// Contrast-limited adaptive histogram equalisation.
fn equalised(image: &GrayImage) -> Plane {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let span = |tile: usize, side: usize| tile * side / TILES..((tile + 1) * side).div_ceil(TILES);
    let curve = |tile: usize| {
        let row = |y: usize| &image.as_raw()[y * width..][span(tile % TILES, width)];
        let counts = histogram(span(tile / TILES, height).flat_map(row).copied());
        let total: f32 = counts.iter().sum();
        let clipped = counts.map(|count| count.min(CLIP * total / 256.0));
        let (spread, mut below) = ((total - clipped.iter().sum::<f32>()) / 256.0, 0.0);
        clipped.map(|count| {
            below += count + spread;
            255.0 * below / total
        })
    };
    let curves = Vec::from_iter((0..TILES * TILES).map(curve));
    let nearest = |at: usize, side: usize| {
        let tile =
            ((at as f32 + 0.5) * TILES as f32 / side as f32 - 0.5).clamp(0.0, TILES as f32 - 1.0);
        [(tile as usize, 1.0 - tile.fract()), (tile.ceil() as usize, tile.fract())]
    };
    let mixed = |(at, &grey): (usize, &u8)| {
        let in_row = |(row, weight): (usize, f32)| {
            let parts = nearest(at % width, width)
                .map(|(column, share)| share * curves[row * TILES + column][usize::from(grey)]);
            weight * (parts[0] + parts[1])
        };
        nearest(at / width, height).map(in_row).iter().sum::<f32>()
    };
    Plane { width, height, values: image.iter().enumerate().map(mixed).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_stroke(x: u32) -> bool {
        (12..18).contains(&(x % 30))
    }

    /// The share of the pixels away from edges that come out as what they are.
    fn right(preparation: Preparation, light: impl Fn(u32) -> f32) -> f32 {
        let grey = |x, _| [(light(x) * if is_stroke(x) { 0.5 } else { 1.0 }) as u8].into();
        let made = preparation.apply(&GrayImage::from_fn(300, 160, grey));
        let sure = Vec::from_iter((0..300).filter(|x| [2, 6, 14, 15, 24].contains(&(x % 30))));
        let is_right = |&&x: &&u32| (made.get_pixel(x, 80).0[0] == 0) == is_stroke(x);
        sure.iter().filter(is_right).count() as f32 / sure.len() as f32
    }

    #[test]
    fn one_threshold_does_for_even_light_and_the_options_for_a_shadow() {
        let (plain, shadow) = (Preparation::default(), |x| 60.0 + 0.6 * x as f32);
        assert_eq!(right(plain, |_| 200.0), 1.0);
        assert_eq!(right(Preparation { clahe: true, ..plain }, |_| 200.0), 1.0);
        assert!(right(plain, shadow) < 0.9);
        assert_eq!(right(Preparation { even_light: true, ..plain }, shadow), 1.0);
        assert_eq!(right(Preparation { adaptive: true, ..plain }, shadow), 1.0);
    }

    #[test]
    fn equalising_deepens_faint_ink_in_an_image_of_any_size() {
        let faint = GrayImage::from_fn(240, 160, |x, y| [150 + ((x + y) % 30) as u8].into());
        let deepened = equalised(&faint).values;
        assert!(deepened[29] - deepened[30] > 60.0);
        let rng = &mut fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let image =
                GrayImage::from_fn(rng.u32(1..20), rng.u32(1..20), |_, _| [rng.u8(..)].into());
            assert!(equalised(&image).values.iter().all(|grey| (0.0..255.5).contains(grey)));
        }
    }
}
