//! Redraws a square code whose modules were printed unevenly, as office printers do at this size.
//! Decoders expect an even grid, so the grid lines are found one by one from the code's own edges.

use std::ops::Range;

use image::GrayImage;

/// The modules to a side of the QR and Data Matrix codes that fit on a label.
pub const SIDES: [usize; 14] = [29, 25, 33, 21, 37, 14, 16, 18, 12, 20, 22, 24, 26, 10];
const MODULE_PIXELS: u32 = 4;

/// An upright patch with a code in its middle.
pub struct Grid<'a> {
    patch: &'a GrayImage,
    level: u8,
    axes: [Axis; 2],
}

struct Axis {
    span: Range<usize>,
    /// How many edges between ink and paper lie before each pixel.
    edges: Vec<f32>,
}

impl Axis {
    fn new(length: usize, across: usize, is_ink: impl Fn(usize, usize) -> bool) -> Self {
        let middle = across / 5..across * 4 / 5;
        let is_blank = |&at: &usize| {
            middle.clone().filter(|&other| is_ink(at, other)).count() * 25 < middle.len()
        };
        let start = (0..length / 4).rev().find(is_blank).map_or(0, |blank| blank + 1);
        let end = (length * 3 / 4..length).find(is_blank).unwrap_or(length);
        let changes = |at: usize| {
            (0..across).filter(|&other| is_ink(at, other) != is_ink(at - 1, other)).count() as f32
        };
        let raw: Vec<f32> =
            [0.0; 2].into_iter().chain((1..length).map(changes)).chain([0.0; 2]).collect();
        Self {
            span: start..end,
            edges: raw.windows(3).map(|near| near[1] + 0.6 * (near[0] + near[2])).collect(),
        }
    }

    /// The grid lines, a module apart give or take a half, that lie on the most edges.
    fn lines(&self, modules: usize) -> Vec<usize> {
        let (length, edges) = (self.span.len(), &self.edges[self.span.start..]);
        let pitch = length as f32 / modules as f32;
        let stiffness = edges.iter().sum::<f32>() / length as f32 * 4.0;
        let steps = (pitch * 0.55) as usize..=(pitch * 1.45).ceil() as usize;
        // For each line and position, the best score and the position of the line before.
        let mut best = vec![vec![(f32::MIN, 0); length + 1]; modules + 1];
        best[0][0].0 = 0.0;
        for line in 1..=modules {
            for at in 0..=length {
                let strain = |step: usize| {
                    (step as f32 / pitch - 1.0).powi(2)
                        + 0.3 * (at as f32 / pitch - line as f32).powi(2)
                };
                let from = steps.clone().filter(|&step| step <= at).map(|step| {
                    (best[line - 1][at - step].0 + edges[at] - stiffness * strain(step), at - step)
                });
                best[line][at] = from.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f32::MIN, 0));
            }
        }
        let mut lines = vec![length; modules + 1];
        (1..=modules).rev().for_each(|line| lines[line - 1] = best[line][lines[line]].1);
        lines.into_iter().map(|at| at + self.span.start).collect()
    }
}

impl<'a> Grid<'a> {
    /// Pixels up to `level` are ink.
    pub fn new(patch: &'a GrayImage, level: u8) -> Self {
        let (width, height) = (patch.width() as usize, patch.height() as usize);
        let is_ink = |x: usize, y: usize| patch.as_raw()[y * width + x] <= level;
        let axes =
            [Axis::new(width, height, is_ink), Axis::new(height, width, |y, x| is_ink(x, y))];
        Self { patch, level, axes }
    }

    /// Highest when the patch is square to the code.
    pub fn sharpness(&self) -> f32 {
        self.axes.iter().flat_map(|axis| &axis.edges).map(|edges| edges * edges).sum()
    }

    pub fn redrawn(&self, side: usize) -> GrayImage {
        let middles = |axis: &Axis| -> Vec<u32> {
            let lines = axis.lines(side);
            lines
                .windows(2)
                .map(|pair| ((pair[0] + pair[1]) / 2).min(axis.span.end - 1) as u32)
                .collect()
        };
        let [columns, rows] = self.axes.each_ref().map(middles);
        let size = side as u32 * MODULE_PIXELS;
        GrayImage::from_fn(size, size, |x, y| {
            let (x, y) =
                (columns[(x / MODULE_PIXELS) as usize], rows[(y / MODULE_PIXELS) as usize]);
            [if self.patch.get_pixel(x, y)[0] <= self.level { 0 } else { 255 }].into()
        })
    }
}
