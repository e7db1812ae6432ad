//! One channel of floats, and the few filters that the generator paints with.

use fastrand::Rng;
use pinscribe_imaging::geometry::Point;
use tiny_skia::{FillRule, Mask, Transform};

use crate::shapes::Shapes;

#[derive(Clone)]
pub struct Plane {
    pub width: usize,
    pub height: usize,
    pub values: Vec<f32>,
}

impl Plane {
    pub fn filled((width, height): (usize, usize), value: f32) -> Self {
        Self { width, height, values: vec![value; width * height] }
    }

    pub fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    /// How much of each pixel the shapes cover once `map` has placed them.
    pub fn coverage(size: (usize, usize), shapes: &Shapes, map: impl Fn(Point) -> Point) -> Self {
        let mut mask = Mask::new(size.0 as u32, size.1 as u32).expect("planes are not empty");
        if let Some(path) = Shapes::default().add(shapes, map).path() {
            mask.fill_path(&path, FillRule::Winding, true, Transform::identity());
        }
        let values = mask.data().iter().map(|&value| f32::from(value) / 255.0).collect();
        Self { width: size.0, height: size.1, values }
    }

    /// Smooth noise between -1 and 1, with features `grain` pixels across.
    pub fn noise((width, height): (usize, usize), grain: f32, rng: &mut Rng) -> Self {
        let mut random = || (rng.u16(..) as i16) as f32 / 32768.0;
        if grain <= 1.0 {
            return Self { width, height, values: (0..width * height).map(|_| random()).collect() };
        }
        let mut steps = |length: usize| -> Vec<(usize, f32)> {
            let phase = random().abs().min(0.99);
            let eased = |at: f32| (at as usize, at.fract().powi(2) * (3.0 - 2.0 * at.fract()));
            (0..length).map(|i| eased(i as f32 / grain + phase)).collect()
        };
        let (across, down) = (steps(width), steps(height));
        let rows: Vec<Vec<f32>> = (0..down[height - 1].0 + 2)
            .map(|_| {
                let knots: Vec<f32> = (0..across[width - 1].0 + 2).map(|_| random()).collect();
                across.iter().map(|&(i, t)| knots[i] + (knots[i + 1] - knots[i]) * t).collect()
            })
            .collect();
        let mut values = Vec::with_capacity(width * height);
        for (i, t) in down {
            values.extend(rows[i].iter().zip(&rows[i + 1]).map(|(a, b)| a + (b - a) * t));
        }
        Self { width, height, values }
    }

    pub fn blurred(self, sigma: f32) -> Self {
        if sigma < 0.3 {
            return self;
        }
        let reach = (sigma * 2.2).ceil() as usize;
        let bell = |i: usize| (-0.5 * ((i as f32 - reach as f32) / sigma).powi(2)).exp();
        let total: f32 = (0..=2 * reach).map(bell).sum();
        let weights: Vec<f32> = (0..=2 * reach).map(|i| bell(i) / total).collect();
        let (width, height) = self.size();
        let mut blurred = Self::filled(self.size(), 0.0);
        let mut padded = vec![0.0; width + 2 * reach];
        for (y, row) in blurred.values.chunks_exact_mut(width).enumerate() {
            padded.fill(0.0);
            for (i, weight) in weights.iter().enumerate() {
                let from = &self.values[(y + i).saturating_sub(reach).min(height - 1) * width..];
                padded[reach..]
                    .iter_mut()
                    .zip(&from[..width])
                    .for_each(|(to, v)| *to += weight * v);
            }
            let (left, right) = (padded[reach], padded[reach + width - 1]);
            padded[..reach].fill(left);
            padded[reach + width..].fill(right);
            for (i, weight) in weights.iter().enumerate() {
                row.iter_mut().zip(&padded[i..]).for_each(|(to, v)| *to += weight * v);
            }
        }
        blurred
    }

    pub fn map(mut self, change: impl Fn(f32) -> f32) -> Self {
        self.values.iter_mut().for_each(|value| *value = change(*value));
        self
    }

    pub fn with(mut self, other: &Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        self.values.iter_mut().zip(&other.values).for_each(|(a, b)| *a = combine(*a, *b));
        self
    }
}
