//! Sums up the tokens of a close cut as one vector.

use pinscribe_imaging::geometry::Rect;
use pinscribe_vision::Output;

use crate::frames::Sight;

/// Vectors for each layer.
const PARTS: usize = 5;
const MEASURES: usize = 7;
/// The measures come so many times, or they would be lost among the rest.
const REPEATS: usize = 16;

pub fn length(layers: usize, hidden: usize) -> usize {
    layers * PARTS * hidden + MEASURES * REPEATS
}

fn weighted_mean(patches: &[f32], weights: &[f32], of: impl Fn(f32) -> f32) -> Vec<f32> {
    let (mut mean, total) = (vec![0.0; patches.len() / weights.len()], weights.iter().sum::<f32>());
    for (patch, weight) in patches.chunks_exact(mean.len()).zip(weights) {
        mean.iter_mut().zip(patch).for_each(|(sum, &value)| *sum += weight / total * of(value));
    }
    mean
}

/// For each layer: the class token, the mean and the deviation of all patches, and the means of the
/// animal's upper and lower part, since a taxon has its own way of sinking. Then the size and
/// colour, which a close cut hides.
pub fn pooled(tokens: &Output, sight: &Sight, region: Rect) -> Vec<f32> {
    let (count, hidden) = (tokens.shape[1], tokens.shape[2]);
    let grid = (count - 1).isqrt();
    let (even, mut upper, mut lower) =
        (vec![1.0; count - 1], vec![0.0; count - 1], vec![0.0; count - 1]);
    for point in sight.mask.points() {
        let at = (point - region.origin()) * (grid as f32 / region.width());
        let [row, column] = [at.y, at.x].map(|place| (place as usize).min(grid - 1));
        let depth = (row as f32 + 0.5) / grid as f32;
        upper[row * grid + column] += (1.0 - depth).powi(2);
        lower[row * grid + column] += depth.powi(2);
    }
    let mut features = vec![];
    for layer in tokens.values.chunks_exact(count * hidden) {
        let (class, patches) = layer.split_at(hidden);
        let means =
            [&even, &upper, &lower].map(|weights| weighted_mean(patches, weights, |value| value));
        let squares = weighted_mean(patches, &even, |value| value * value);
        features.extend(class.iter().chain(means.iter().flatten()));
        features.extend(
            squares
                .iter()
                .zip(&means[0])
                .map(|(square, mean)| (square - mean * mean).max(0.0).sqrt()),
        );
    }
    let Sight { shape, mask, colour, .. } = sight;
    let sizes = [shape.area, shape.perimeter, shape.feret, mask.bounds.height()].map(f32::ln);
    features.extend([&sizes[..], colour].concat().repeat(REPEATS));
    features
}
