//! Shorthands for the random choices that every part of the generator makes.

use fastrand::Rng;

pub trait Chance {
    fn between(&mut self, low: f32, high: f32) -> f32;

    fn chance(&mut self, probability: f32) -> bool {
        self.between(0.0, 1.0) < probability
    }

    /// Each doubling is equally likely.
    fn scale_between(&mut self, low: f32, high: f32) -> f32 {
        self.between(low.ln(), high.ln()).exp()
    }

    /// Bell-shaped around zero, with standard deviation `spread`.
    fn jitter(&mut self, spread: f32) -> f32 {
        (0..3).map(|_| self.between(-spread, spread)).sum()
    }

    fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[(self.between(0.0, choices.len() as f32) as usize).min(choices.len() - 1)]
    }
}

impl Chance for Rng {
    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.f32()
    }
}
