//! One channel of floats.

use image::GrayImage;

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

    pub fn of(image: &GrayImage) -> Self {
        let values = image.iter().map(|&value| value.into()).collect();
        Self { width: image.width() as usize, height: image.height() as usize, values }
    }

    /// Each pixel is the mean of four.
    pub fn halved(&self) -> Self {
        let values = crate::resample::in_fours(&self.values, self.width, |four| {
            four.iter().sum::<f32>() / 4.0
        });
        Self { width: self.width / 2, height: self.height / 2, values }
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
