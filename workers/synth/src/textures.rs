//! The planes that the generator paints with.

use fastrand::Rng;
use pinscribe_imaging::geometry::Point;
use pinscribe_imaging::plane::Plane;
use tiny_skia::{FillRule, Mask, Transform};

use crate::shapes::Shapes;

/// How much of each pixel the shapes cover once `map` has placed them.
pub fn coverage(size: (usize, usize), shapes: &Shapes, map: impl Fn(Point) -> Point) -> Plane {
    let mut mask = Mask::new(size.0 as u32, size.1 as u32).expect("planes are not empty");
    if let Some(path) = Shapes::default().add(shapes, map).path() {
        mask.fill_path(&path, FillRule::Winding, true, Transform::identity());
    }
    let values = mask.data().iter().map(|&value| f32::from(value) / 255.0).collect();
    Plane { width: size.0, height: size.1, values }
}

/// Smooth noise between -1 and 1, with features `grain` pixels across.
pub fn noise((width, height): (usize, usize), grain: f32, rng: &mut Rng) -> Plane {
    let mut random = || (rng.u16(..) as i16) as f32 / 32768.0;
    if grain <= 1.0 {
        return Plane { width, height, values: (0..width * height).map(|_| random()).collect() };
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
    Plane { width, height, values }
}
