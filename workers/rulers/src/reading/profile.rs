//! The grey values along a row of ticks, and what one tick looks like in them.

use image::GrayImage;
use pinscribe_imaging::geometry::Point;

use super::lattice::Ink;
use crate::finding::Comb;
use crate::fit::{Line, correlation, mean, median, peak_offset};

/// The grey values along a band, summed from the left so that any stretch has a quick mean.
pub struct Profile {
    sums: Vec<f64>,
    pub axis: Line,
}

impl Profile {
    pub fn along(strip: &GrayImage, axis: Line, half_height: f32) -> Self {
        let last = strip.height() as f32 - 1.0;
        let column = |x: u32| {
            let middle = axis.at(x as f32 + 0.5);
            let [top, bottom] =
                [middle - half_height, middle + half_height].map(|y| y.clamp(0.0, last) as u32);
            f64::from(mean((top..=bottom).map(|y| strip.get_pixel(x, y).0[0].into())))
        };
        let sums = (0..strip.width()).scan(0.0, |sum, x| {
            *sum += column(x);
            Some(*sum)
        });
        Self { sums: [0.0].into_iter().chain(sums).collect(), axis }
    }

    pub fn width(&self) -> f32 {
        (self.sums.len() - 1) as f32
    }

    pub fn mean(&self, from: f32, to: f32) -> f32 {
        let sum = |x: f32| {
            let pixel = (x.max(0.0) as usize).min(self.sums.len() - 2);
            self.sums[pixel]
                + (self.sums[pixel + 1] - self.sums[pixel]) * f64::from(x - pixel as f32)
        };
        (sum(to) - sum(from)) as f32 / (to - from)
    }

    pub fn has_tenths(&self, from: f32, to: f32) -> bool {
        let step = (to - from) / 10.0;
        let at = |sample: u8| {
            let (steps, half) = (f32::from(sample) / 8.0, step / 2.0);
            let x = from + steps * step;
            (
                self.mean(x - 0.5, x + 0.5) - self.mean(x - half, x + half),
                (steps * std::f32::consts::TAU).cos(),
            )
        };
        step >= 3.0 && correlation((8..72).map(at)).abs() > 0.7
    }

    /// What lies between one tooth and the next, as most of them have it.
    fn typical_cell(&self, teeth: &[Point], spacing: f32) -> Vec<f32> {
        let samples = ((2.0 * spacing) as usize).clamp(20, 400).next_multiple_of(20);
        let step = spacing / samples as f32;
        let some = teeth.iter().step_by(teeth.len().div_ceil(24));
        let value = |sample: usize| {
            let offset = sample as f32 * step;
            median(
                some.clone().map(|tooth| self.mean(tooth.x + offset - 0.5, tooth.x + offset + 0.5)),
            )
        };
        (0..samples).map(value).collect()
    }
}

/// What a tick looks like.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub spacing: f32,
    pub stroke: Option<f32>,
    pub ink: Ink,
    /// From a tooth to the tick that it belongs to.
    pub offset: f32,
}

impl Pattern {
    pub fn of(comb: &Comb, profile: &Profile, lies_on_dark: impl Fn(f32) -> bool) -> Option<Self> {
        let mut spacing = comb.spacing * comb.span().x / comb.span().length();
        let mut cell = profile.typical_cell(&comb.teeth, spacing);
        // The comb may have caught only every second, fifth or tenth tick.
        let repeats = |parts: &usize| {
            let shifted = cell.iter().cycle().skip(cell.len() / parts);
            let level = mean(cell.iter().copied());
            let turns = cell.windows(2).filter(|two| (two[0] < level) != (two[1] < level)).count();
            turns + 1 >= 2 * parts && correlation(cell.iter().copied().zip(shifted.copied())) > 0.6
        };
        if let Some(parts) =
            [10, 5, 4, 2].into_iter().filter(|&n| spacing >= 2.8 * n as f32).find(repeats)
        {
            spacing /= parts as f32;
            cell = profile.typical_cell(&comb.teeth, spacing);
        }
        let (low, high) = cell.iter().fold((f32::MAX, f32::MIN), |(l, h), &v| (l.min(v), h.max(v)));
        let middle = (low + high) / 2.0;
        let dark = cell.iter().filter(|&&value| value < middle).count() as f32 / cell.len() as f32;
        let is_even = (0.4..0.6).contains(&dark);
        if is_even && comb.height < 0.75 * spacing {
            let ink = if lies_on_dark(middle) { Ink::Light } else { Ink::Dark };
            return Some(Self { spacing: spacing / 2.0, stroke: None, ink, offset: 0.0 });
        }
        let is_light = if (0.35..0.65).contains(&dark) { lies_on_dark(middle) } else { dark > 0.5 };
        let (ink, share, sign) =
            if is_light { (Ink::Light, 1.0 - dark, 1.0) } else { (Ink::Dark, dark, -1.0) };
        let turn = std::f32::consts::TAU / cell.len() as f32;
        let weighted = cell.iter().zip(0..).map(|(value, at)| {
            Point::towards(at as f32 * turn) * (sign * (value - middle)).max(0.0)
        });
        let phase = weighted.fold(Point::default(), |sum, part| sum + part).angle();
        let offset = phase / std::f32::consts::TAU * spacing;
        (high - low >= 6.0).then_some(Self {
            spacing,
            stroke: Some((share * spacing).max(1.0)),
            ink,
            offset,
        })
    }

    /// How much like a tick the profile is at `x`, in grey levels.
    fn response(self, profile: &Profile, x: f32) -> f32 {
        let Some(stroke) = self.stroke else {
            let side = (0.1 * self.spacing).max(1.5);
            return (profile.mean(x - side, x) - profile.mean(x, x + side)).abs();
        };
        let (half, side) = (stroke / 2.0, stroke.min(self.spacing - stroke).max(1.0));
        let flanks =
            profile.mean(x - half - side, x - half) + profile.mean(x + half, x + half + side);
        let lighter = profile.mean(x - half, x + half) - flanks / 2.0;
        if self.ink == Ink::Light { lighter } else { -lighter }
    }

    /// The place and strength of the best tick within `reach` of `x`.
    pub fn locate(self, profile: &Profile, x: f32, reach: f32) -> Option<(f32, f32)> {
        let steps = (2.0 * reach).ceil().clamp(3.0, 24.0) as i32;
        let step = reach / steps as f32;
        let at = |number: i32| self.response(profile, x + number as f32 * step);
        let (best, strength) =
            (-steps..=steps).map(|n| (n, at(n))).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let offset = peak_offset([at(best - 1), strength, at(best + 1)]);
        (best.abs() < steps).then_some((x + (best as f32 + offset) * step, strength))
    }
}
