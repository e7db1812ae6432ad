//! Plots, with their places as shares of the frame, for the page to draw.

use serde::Serialize;

const MOST_TICKS: f64 = 7.0;

#[derive(Serialize)]
pub struct Series {
    /// A class of the page's style sheet.
    style: &'static str,
    points: Vec<[f64; 2]>,
}

#[derive(Serialize)]
pub struct Plot {
    title: String,
    axes: [&'static str; 2],
    /// Across and up, each with its place and its number.
    ticks: [Vec<(f64, String)>; 2],
    series: Vec<Series>,
}

impl Series {
    pub fn new(style: &'static str, points: Vec<[f64; 2]>) -> Self {
        Self { style, points }
    }
}

/// Ones, twos and fives.
fn round_numbers() -> impl Iterator<Item = f64> + Clone {
    (-9..12).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)))
}

fn even_ticks(least: f64, most: f64) -> Vec<f64> {
    let step = round_numbers()
        .find(|step| *step >= 1.0 && (most - least) / step <= MOST_TICKS)
        .unwrap_or(1.0);
    ((least / step).floor() as i64..=(most / step).ceil() as i64)
        .map(|count| count as f64 * step)
        .collect()
}

fn logarithmic_ticks(least: f64, most: f64) -> Vec<f64> {
    let all = round_numbers().step_by(if most / least > 50.0 { 3 } else { 1 });
    let (first, last) =
        (all.clone().filter(|&tick| tick <= least).last(), all.clone().find(|&tick| tick >= most));
    all.filter(|tick| (first.unwrap_or(least)..=last.unwrap_or(most)).contains(tick)).collect()
}

impl Plot {
    pub fn even(title: String, axes: [&'static str; 2], series: Vec<Series>) -> Self {
        Self::new(title, axes, series, even_ticks, |value| value)
    }

    pub fn logarithmic(title: String, axes: [&'static str; 2], series: Vec<Series>) -> Self {
        Self::new(title, axes, series, logarithmic_ticks, f64::ln)
    }

    fn new(
        title: String,
        axes: [&'static str; 2],
        mut series: Vec<Series>,
        ticks: fn(f64, f64) -> Vec<f64>,
        scaled: fn(f64) -> f64,
    ) -> Self {
        let ticks = [0, 1].map(|axis| {
            let values = || series.iter().flat_map(|one| &one.points).map(|point| point[axis]);
            let (least, most) = (
                values().reduce(f64::min).unwrap_or(1.0),
                values().reduce(f64::max).unwrap_or(1.0),
            );
            let ticks = ticks(least, most);
            let (start, end) =
                (scaled(*ticks.first().unwrap_or(&least)), scaled(*ticks.last().unwrap_or(&most)));
            let place = |value: f64| {
                if end > start {
                    ((scaled(value) - start) / (end - start) * 1000.0).round() / 1000.0
                } else {
                    0.5
                }
            };
            series
                .iter_mut()
                .flat_map(|one| &mut one.points)
                .for_each(|point| point[axis] = place(point[axis]));
            ticks.into_iter().map(|tick| (place(tick), (tick as f32).to_string())).collect()
        });
        Self { title, axes, ticks, series }
    }
}
