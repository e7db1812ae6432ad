//! Finds the lines, codes and paper of the label that fills a crop.

use std::f32::consts::FRAC_PI_2;

use image::RgbImage;
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};
use pinscribe_imaging::inputs::{LINE_FINDER_AREA, LINE_FINDER_STRIDE, View};
use pinscribe_imaging::regions::connected;
use pinscribe_imaging::resample::cut;

use crate::network::{ModelError, Network, UNIT_RANGE, sigmoid};
use crate::order::main_direction;

const CORE: usize = 0;
const CODE: usize = 1;
const PAPER: usize = 2;
const HEIGHT: usize = 3;
const DIRECTION: usize = 4;
const AXIS: usize = 6;
const MAPS: usize = 8;
const CELL: f32 = LINE_FINDER_STRIDE as f32;
/// Capitals lower than this in the view run together, and earn a closer look.
const SMALLEST_CAPITAL: f32 = 9.5;
/// In radians from the nearest axis.
const STEEPEST_SLANT: f32 = 0.3;

/// In the crop's pixels.
pub struct Layout {
    pub lines: Vec<TurnedRect>,
    pub codes: Vec<TurnedRect>,
    pub paper: TurnedRect,
}

impl Layout {
    fn mapped(self, map: impl Fn(Point) -> Point) -> Self {
        let all = |places: Vec<TurnedRect>| places.iter().map(|place| place.mapped(&map)).collect();
        Self { lines: all(self.lines), codes: all(self.codes), paper: self.paper.mapped(&map) }
    }
}

pub struct LineFinder(Network);

impl LineFinder {
    pub fn new(weights: &[u8]) -> Result<Self, ModelError> {
        Network::new(weights).map(Self)
    }

    pub fn find(&mut self, crop: &RgbImage) -> Result<Layout, ModelError> {
        let first = self.find_as_it_lies(crop)?;
        if (2.0 * first.paper.angle).sin().abs() < (2.0 * STEEPEST_SLANT).sin() {
            return Ok(first);
        }
        // A slanting label fills little of its crop, so it is cut out and looked at again.
        let margin = 0.12 * first.paper.height.min(first.paper.width);
        let frame = first.paper.grown(margin, margin);
        let size = (frame.width.ceil() as u32, frame.height.ceil() as u32);
        let level = self.find_as_it_lies(&cut(crop, frame, size))?;
        let middle = Point::new(size.0 as f32, size.1 as f32) * 0.5;
        let is_as_full = level.lines.len() + level.codes.len() >= first.lines.len().min(2);
        Ok(if is_as_full { level.mapped(|point| frame.at(point - middle)) } else { first })
    }

    fn find_as_it_lies(&mut self, crop: &RgbImage) -> Result<Layout, ModelError> {
        let layout = self.look(crop, LINE_FINDER_AREA)?;
        let to_view = (LINE_FINDER_AREA / Rect::of_size(crop.dimensions()).area()).sqrt();
        let length: f32 = layout.lines.iter().map(|line| line.width).sum();
        let capital =
            layout.lines.iter().map(|l| l.height * l.width).sum::<f32>() / length * to_view;
        if capital < SMALLEST_CAPITAL {
            return self.look(crop, LINE_FINDER_AREA * (13.0 / capital).powi(2).min(9.0));
        }
        Ok(layout)
    }

    /// For a crop in which [`Self::find`] saw nothing: small print on a large slip.
    pub fn find_closely(&mut self, crop: &RgbImage) -> Result<Layout, ModelError> {
        self.look(crop, LINE_FINDER_AREA * 3.0)
    }

    fn look(&mut self, crop: &RgbImage, area: f32) -> Result<Layout, ModelError> {
        let frame = Rect::of_size(crop.dimensions());
        let view = View::lengthwise(crop, frame, area, 16);
        let output = self.0.run(&view.pixels, UNIT_RANGE)?;
        let (rows, columns) = output.grid(4 * MAPS)?;
        let maps = Maps { values: output.values, rows: rows * 2, columns: columns * 2 };

        let mut lines = vec![];
        maps.trace_lines(&maps.above(CORE, view.filled), 0.0, &mut lines);
        let lines = joined(squared(lines));
        let angle = main_direction(&lines);
        let codes = connected(&maps.above(CODE, view.filled), maps.columns, |_, _| true);
        let codes = codes.iter().filter(|cells| cells.len() >= 60);
        let codes = codes.filter_map(|cells| {
            maps.enclose(cells, angle.unwrap_or_else(|| maps.long_axis(cells)))
        });
        let papers = connected(&maps.above(PAPER, view.filled), maps.columns, |_, _| true);
        let paper = papers.iter().max_by_key(|cells| cells.len());
        let paper = paper.and_then(|cells| maps.enclose(cells, angle?));

        let in_crop = |place: TurnedRect| place.mapped(|point| view.to_image(point));
        Ok(Layout {
            codes: codes.map(in_crop).collect(),
            lines: lines.into_iter().map(in_crop).collect(),
            paper: paper.map_or(frame.into(), in_crop),
        })
    }
}

/// The model's maps. It packs the cells two by two into channels.
struct Maps {
    values: Vec<f32>,
    rows: usize,
    columns: usize,
}

impl Maps {
    fn at(&self, map: usize, x: usize, y: usize) -> f32 {
        let channel = map * 4 + y % 2 * 2 + x % 2;
        self.values[(channel * self.rows / 2 + y / 2) * (self.columns / 2) + x / 2]
    }

    fn value(&self, map: usize, cell: usize) -> f32 {
        self.at(map, cell % self.columns, cell / self.columns)
    }

    fn vector(&self, map: usize, cell: usize) -> Point {
        Point::new(self.value(map, cell), self.value(map + 1, cell))
    }

    fn centre(&self, cell: usize) -> Point {
        Point::new((cell % self.columns) as f32 + 0.5, (cell / self.columns) as f32 + 0.5) * CELL
    }

    fn above(&self, map: usize, within: Rect) -> Vec<usize> {
        let (rows, columns) = ((within.y1 / CELL) as usize, (within.x1 / CELL) as usize);
        let cells = (0..rows).flat_map(|y| (0..columns).map(move |x| (x, y)));
        cells
            .filter(|&(x, y)| self.at(map, x, y) > -0.2)
            .map(|(x, y)| y * self.columns + x)
            .collect()
    }

    fn enclose(&self, cells: &[usize], angle: f32) -> Option<TurnedRect> {
        let rect = TurnedRect::around(cells.iter().map(|&cell| self.centre(cell)), angle)?;
        Some(rect.grown(CELL / 2.0, CELL / 2.0))
    }

    fn mean(&self, cells: &[usize], of: impl Fn(usize) -> Point) -> Point {
        cells.iter().fold(Point::default(), |sum, &cell| sum + of(cell))
            * (1.0 / cells.len() as f32)
    }

    fn long_axis(&self, cells: &[usize]) -> f32 {
        let middle = self.mean(cells, |cell| self.centre(cell));
        let doubled = |p: Point| Point::new(p.x * p.x - p.y * p.y, 2.0 * p.x * p.y);
        self.mean(cells, |cell| doubled(self.centre(cell) - middle)).angle() / 2.0
    }

    /// Fits a line to each region. One too thick to be a single line is cut at a higher level.
    fn trace_lines(&self, cells: &[usize], level: f32, lines: &mut Vec<TurnedRect>) {
        let same_axis = |a, b| self.vector(AXIS, a).dot(self.vector(AXIS, b)) > 0.0;
        for region in connected(cells, self.columns, same_axis) {
            let (line, thickness) = self.fit_line(&region);
            let peak =
                region.iter().map(|&cell| sigmoid(self.value(CORE, cell))).fold(0.0, f32::max);
            if thickness > 1.5 * line.height && level < 2.5 {
                let surer: Vec<_> =
                    region.into_iter().filter(|&c| self.value(CORE, c) > level + 0.7).collect();
                self.trace_lines(&surer, level + 0.7, lines);
            } else if peak > 0.7 && region.len() as f32 * CELL * CELL > 0.12 * line.height.powi(2) {
                lines.push(line);
            }
        }
    }

    fn fit_line(&self, cells: &[usize]) -> (TurnedRect, f32) {
        let height = 16.0
            * self.mean(cells, |cell| Point::new(self.value(HEIGHT, cell), 0.0)).x.min(4.0).exp();
        let predicted = self.mean(cells, |cell| self.vector(AXIS, cell)).angle() / 2.0;
        let length = self.enclose(cells, predicted).map_or(0.0, |rect| rect.width);
        let axis = if length > 2.5 * height { self.long_axis(cells) } else { predicted };
        let core = self.enclose(cells, axis).expect("regions are not empty");
        let across = core.offset_of(self.mean(cells, |cell| self.centre(cell))).y;
        let line = TurnedRect { centre: core.at(Point::new(0.0, across)), height, ..core };
        let forwards =
            self.mean(cells, |cell| self.vector(DIRECTION, cell)).dot(Point::towards(axis)) >= 0.0;
        (if forwards { line } else { line.half_turned() }, core.height)
    }
}

/// Short lines say little about their own angle, so they take it from the long ones.
fn squared(mut lines: Vec<TurnedRect>) -> Vec<TurnedRect> {
    let Some(main) = main_direction(&lines) else { return lines };
    for line in lines.iter_mut().filter(|line| line.width < 3.0 * line.height) {
        let quarter_turns = if line.width < 1.5 * line.height {
            0.0
        } else {
            ((line.angle - main) / FRAC_PI_2).round()
        };
        line.angle = main + quarter_turns * FRAC_PI_2;
    }
    lines
}

/// Joins the pieces of a line that broke at a space.
fn joined(mut pieces: Vec<TurnedRect>) -> Vec<TurnedRect> {
    pieces.sort_by(|a, b| b.width.total_cmp(&a.width));
    let mut lines = vec![];
    while !pieces.is_empty() {
        let mut line = pieces.remove(0);
        while let Some(index) = pieces.iter().position(|piece| continues(line, *piece)) {
            let piece = pieces.remove(index);
            let share = piece.width / (piece.width + line.width);
            let both =
                TurnedRect::around(line.corners().into_iter().chain(piece.corners()), line.angle);
            let both = both.expect("lines have corners");
            let shift =
                Point::new(line.offset_of(both.centre).x, line.offset_of(piece.centre).y * share);
            let height = line.height + (piece.height - line.height) * share;
            line = TurnedRect { centre: line.at(shift), height, ..both };
        }
        lines.push(line);
    }
    lines
}

fn continues(line: TurnedRect, piece: TurnedRect) -> bool {
    let offset = line.offset_of(piece.centre);
    let gap = offset.x.abs() - (line.width + piece.width) / 2.0;
    let parallel = (line.angle - piece.angle).sin().abs() < 0.25;
    let alike = (line.height / piece.height).ln().abs() < 0.45;
    parallel && alike && gap < 1.3 * line.height && offset.y.abs() < 0.4 * line.height
}
