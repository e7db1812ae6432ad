//! Small sums that several steps share.

pub fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> f32 {
    let mut values = Vec::from_iter(values);
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((last as f32 * share).round() as usize, f32::total_cmp).1
}

pub fn median(values: impl IntoIterator<Item = f32>) -> f32 {
    quantile(values, 0.5)
}

pub fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let (sum, count) = values.into_iter().fold((0.0, 0), |(sum, count), v| (sum + v, count + 1));
    sum / count.max(1) as f32
}

/// Whether two lengths differ by less than a share of the second.
pub fn is_near(length: f32, other: f32, share: f32) -> bool {
    (length - other).abs() <= share * other.abs()
}

/// From -1 to 1, and 0 where either is flat.
pub fn correlation(pairs: impl Iterator<Item = (f32, f32)> + Clone) -> f32 {
    let (mean_a, mean_b) = (mean(pairs.clone().map(|p| p.0)), mean(pairs.clone().map(|p| p.1)));
    let [ab, aa, bb] = pairs
        .map(|(a, b)| (a - mean_a, b - mean_b))
        .fold([0.0f32; 3], |[ab, aa, bb], (a, b)| [ab + a * b, aa + a * a, bb + b * b]);
    ab / (aa * bb).sqrt().max(1e-6)
}

/// The least-squares line through some points.
#[derive(Clone, Copy)]
pub struct Line {
    centre: (f32, f32),
    pub slope: f32,
    /// The root mean square of the residuals.
    pub scatter: f32,
    pub slope_error: f32,
}

impl Line {
    pub fn through(points: impl Iterator<Item = (f32, f32)> + Clone) -> Self {
        let centre = (mean(points.clone().map(|p| p.0)), mean(points.clone().map(|p| p.1)));
        let centred = points.map(move |(x, y)| (x - centre.0, y - centre.1));
        let spread = centred.clone().map(|(x, _)| x * x).sum::<f32>().max(1e-9);
        let slope = centred.clone().map(|(x, y)| x * y).sum::<f32>() / spread;
        let freedom = centred.clone().count().saturating_sub(2).max(1) as f32;
        let scatter = (centred.map(|(x, y)| (y - slope * x).powi(2)).sum::<f32>() / freedom).sqrt();
        Self { centre, slope, scatter, slope_error: scatter / spread.sqrt() }
    }

    pub fn at(self, x: f32) -> f32 {
        self.centre.1 + self.slope * (x - self.centre.0)
    }
}

/// Where the parabola through three evenly spaced values peaks, in steps from the middle one.
pub fn peak_offset([before, middle, after]: [f32; 3]) -> f32 {
    let curve = before - 2.0 * middle + after;
    if curve == 0.0 { 0.0 } else { (0.5 * (before - after) / curve).clamp(-0.5, 0.5) }
}
