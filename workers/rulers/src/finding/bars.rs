//! Solid lines with free ends, which may be scale bars.

use image::GrayImage;
use pinscribe_imaging::geometry::{Point, TurnedRect};
use pinscribe_imaging::resample::pixel_at;

use super::edges::{Edge, Edges};

const SHORTEST: f32 = 36.0;
/// In lengths.
const THICKEST: f32 = 0.2;
const LEAST_CONTRAST: f32 = 70.0;

/// Each with its contrast.
pub fn among(edges: &Edges, image: &GrayImage) -> Vec<(TurnedRect, f32)> {
    let is_bold = |edge: &Edge| edge.length >= SHORTEST && edge.contrast > 0.5 * LEAST_CONTRAST;
    let bar = |(index, left): (usize, &Edge)| {
        let mut ahead = edges.along(left.middle(), left.normal, THICKEST * left.length);
        let right = &edges.all[ahead.find(|hit| hit.edge != index)?.edge];
        let along = left.bottom - left.top;
        let bar =
            TurnedRect::around([left.top, left.bottom, right.top, right.bottom], along.angle())?;
        let is_paired =
            right.rises != left.rises && left.length.min(right.length) > 0.95 * bar.width - 2.0;
        Some((bar, is_paired.then(|| contrast(bar, image))??))
    };
    edges.all.iter().enumerate().filter(|(_, edge)| is_bold(edge)).filter_map(bar).collect()
}

/// None for a line that fades, or that goes on round a corner as a label's frame does.
fn contrast(bar: TurnedRect, image: &GrayImage) -> Option<f32> {
    let at = |along: f32, across: f32| pixel_at(image, bar.at(Point::new(along, across)));
    let (half, clear) = (bar.width / 2.0, bar.height / 2.0 + 2.5);
    let ink = at(0.0, 0.0);
    let (mut contrast, mut hemmed_in) = (f32::MAX, 0);
    for along in [-0.8, -0.4, 0.0, 0.4, 0.8].map(|share| share * half) {
        let paper = [-clear, clear].map(|across| (at(along, across) - ink).abs());
        hemmed_in += usize::from(paper[0].min(paper[1]) < LEAST_CONTRAST);
        contrast = contrast.min(paper[0].max(paper[1]) - (at(along, 0.0) - ink).abs());
    }
    let is_ink = |along: f32, across: f32| (at(along, across) - ink).abs() < 0.5 * contrast;
    let far = clear + 0.12 * bar.width;
    let turns = |end: f32, side: f32| {
        let beyond = (0..(2.0 * clear + 2.0) as u32).map(|by| end * (half + by as f32));
        beyond.into_iter().any(|along| is_ink(along, side * far) && is_ink(along, side * 0.6 * far))
    };
    let is_free = [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)]
        .iter()
        .all(|&(end, side)| !turns(end, side));
    (contrast >= LEAST_CONTRAST && is_free && hemmed_in <= 2).then_some(contrast)
}
