//! Small statistics, and numbers as people write them.

/// The value that this share of them lie below, or 0 if there are none.
pub fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> f32 {
    let mut values = Vec::from_iter(values);
    if values.is_empty() {
        return 0.0;
    }
    let at = ((values.len() as f32 * share) as usize).min(values.len() - 1);
    *values.select_nth_unstable_by(at, f32::total_cmp).1
}

pub fn median(values: impl IntoIterator<Item = f32>) -> f32 {
    quantile(values, 0.5)
}

pub fn mean(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, n), v| (sum + f64::from(v), n + 1.0));
    (count > 0.0).then_some((sum / count) as f32)
}

pub fn place_of_greatest(values: &[f32]) -> usize {
    (0..values.len()).min_by(|&a, &b| values[b].total_cmp(&values[a])).unwrap_or_default()
}

/// With a decimal point or a decimal comma.
pub fn decimal(cell: &str) -> Option<f64> {
    cell.replace(',', ".").replace('−', "-").parse().ok().filter(|value: &f64| value.is_finite())
}

/// What spreadsheets and R write where there is no value.
pub fn is_blank(cell: &str) -> bool {
    ["", "na", "n/a", "nan", "null", "-"].iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}

/// A cell that is blank, or a number above zero.
pub fn positive(cell: &str, what: &str) -> Result<Option<f64>, String> {
    match decimal(cell) {
        _ if is_blank(cell) => Ok(None),
        Some(value) if value > 0.0 => Ok(Some(value)),
        _ => Err(format!("the {what} \"{cell}\" is no number above zero")),
    }
}

/// Like [`positive`], for what is often in the thousands, so that `1,250` could be either.
pub fn count_of_pixels(cell: &str, what: &str) -> Result<Option<f64>, String> {
    match cell.split_once([',', '.']) {
        Some((before, after)) if before.len() <= 3 && after.len() == 3 => Err(format!(
            "the {what} \"{cell}\" may have thousands or a fraction; write it without a separator"
        )),
        _ => positive(cell, what),
    }
}
