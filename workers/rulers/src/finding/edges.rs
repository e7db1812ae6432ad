//! The short straight edges of an image that run down it rather than across.

use std::ops::Range;

use image::GrayImage;
use pinscribe_imaging::geometry::Point;

use crate::fit::peak_offset;

/// The Sobel response to a sharp step of ten grey levels.
const FAINTEST: i16 = 40;
const SHORTEST: u32 = 4;
/// The cosine of the most that an edge may bend, or differ from its neighbour in a row of ticks.
const PARALLEL: f32 = 0.94;

#[derive(Clone, Copy)]
pub struct Edge {
    pub top: Point,
    pub bottom: Point,
    pub length: f32,
    /// The unit vector across it, towards the right.
    pub normal: Point,
    /// Whether it is lighter on its right.
    pub rises: bool,
    /// In grey levels, were it sharp.
    pub contrast: f32,
}

impl Edge {
    pub fn middle(&self) -> Point {
        (self.top + self.bottom) * 0.5
    }
}

/// An edge that may yet go on.
struct Run {
    top: Point,
    bottom: Point,
    /// The sum of its gradients, which point from dark to light.
    gradient: Point,
    rows: u32,
}

impl From<&Run> for Edge {
    fn from(&Run { top, bottom, gradient, rows }: &Run) -> Self {
        let strength = gradient.length();
        let (normal, length) =
            (gradient * (gradient.x.signum() / strength), (bottom - top).length() + 1.0);
        Self {
            top,
            bottom,
            length,
            normal,
            rises: gradient.x > 0.0,
            contrast: strength / (4 * rows) as f32,
        }
    }
}

/// Where an edge passes through a row of pixels.
#[derive(Clone, Copy)]
struct Crossing {
    x: f32,
    edge: u32,
}

/// An edge that was met, and where.
#[derive(Clone, Copy)]
pub struct Hit {
    pub edge: usize,
    pub at: Point,
}

pub struct Edges {
    pub all: Vec<Edge>,
    crossings: Vec<Crossing>,
    /// Where each row's crossings begin, and then where the last row's end.
    starts: Vec<usize>,
}

#[derive(Default)]
struct Tracer {
    runs: Vec<Run>,
    crossings: Vec<Crossing>,
    starts: Vec<usize>,
}

impl Tracer {
    fn trace(&mut self, image: &GrayImage) {
        let (width, height) = (image.width() as usize, image.height() as usize);
        let (mut sums, mut slopes, mut falls) =
            (vec![0i16; width], vec![0i16; width], vec![0i16; width]);
        let mut peaks = vec![0u8; width.next_multiple_of(8)];
        self.starts = vec![0, 0];
        for y in 1..height - 1 {
            let [above, row, below] =
                [y - 1, y, y + 1].map(|y| &image.as_raw()[y * width..][..width]);
            for ((sum, fall), ((&a, &b), &c)) in
                sums.iter_mut().zip(&mut falls).zip(above.iter().zip(row).zip(below))
            {
                (*sum, *fall) =
                    (i16::from(a) + 2 * i16::from(b) + i16::from(c), i16::from(c) - i16::from(a));
            }
            for (slope, (left, right)) in slopes[1..].iter_mut().zip(sums.iter().zip(&sums[2..])) {
                *slope = right - left;
            }
            let inner = &mut peaks[2..width - 2];
            let (across, down) = (&slopes[1..inner.len() + 3], &falls[1..inner.len() + 3]);
            for at in 0..inner.len() {
                let (left, own, right) = (across[at], across[at + 1], across[at + 2]);
                let is_top = (own >= FAINTEST) & (own > left) & (own >= right);
                let is_foot = (own <= -FAINTEST) & (own < left) & (own <= right);
                // A little more than half of all angles, so that a diagonal edge stays whole.
                let is_steep =
                    10 * own.abs() > 7 * (down[at] + 2 * down[at + 1] + down[at + 2]).abs();
                inner[at] = u8::from((is_top | is_foot) & is_steep);
            }
            let mut earlier = self.starts[y - 1]..self.starts[y];
            for (eight, start) in peaks.as_chunks::<8>().0.iter().zip((0..).step_by(8)) {
                let mut flags = u64::from_le_bytes(*eight);
                while flags != 0 {
                    let x = start + flags.trailing_zeros() as usize / 8;
                    let gradient = Point::new(
                        slopes[x].into(),
                        (falls[x - 1] + 2 * falls[x] + falls[x + 1]).into(),
                    );
                    let offset =
                        peak_offset([slopes[x - 1].into(), gradient.x, slopes[x + 1].into()]);
                    self.add(
                        Point::new(x as f32 + 0.5 + offset, y as f32 + 0.5),
                        gradient,
                        &mut earlier,
                    );
                    flags &= flags - 1;
                }
            }
            self.starts.push(self.crossings.len());
        }
    }

    /// Continues an edge of the row above, whose crossings are used up from the left.
    fn add(&mut self, at: Point, gradient: Point, earlier: &mut Range<usize>) {
        let expected = at.x + gradient.y / gradient.x;
        while earlier.start < earlier.end && self.crossings[earlier.start].x < at.x - 2.7 {
            earlier.start += 1;
        }
        let near = self.crossings[earlier.clone()].iter().take_while(|c| c.x < expected + 1.2);
        let continued = near.filter(|c| c.x > expected - 1.2).map(|c| c.edge).find(|&index| {
            let run = &self.runs[index as usize];
            let agreement = run.gradient.dot(gradient);
            let most = run.gradient.dot(run.gradient) * gradient.dot(gradient);
            run.bottom.y < at.y && agreement > 0.0 && agreement * agreement > 0.85 * most
        });
        let index = continued.unwrap_or_else(|| {
            self.runs.push(Run { top: at, bottom: at, gradient: Point::default(), rows: 0 });
            self.runs.len() as u32 - 1
        });
        let run = &mut self.runs[index as usize];
        (run.bottom, run.gradient, run.rows) = (at, run.gradient + gradient, run.rows + 1);
        self.crossings.push(Crossing { x: at.x, edge: index });
    }
}

impl Edges {
    /// Those that are long enough to have a direction. The image is at least five pixels each way.
    pub fn of(image: &GrayImage) -> Self {
        let mut tracer = Tracer::default();
        tracer.trace(image);
        let mut edges = Self { all: vec![], crossings: vec![], starts: vec![0] };
        let keep = |run: &Run| {
            edges.all.extend((run.rows >= SHORTEST).then(|| Edge::from(run)));
            (run.rows >= SHORTEST).then(|| edges.all.len() as u32 - 1)
        };
        let numbers = Vec::from_iter(tracer.runs.iter().map(keep));
        for bounds in tracer.starts.windows(2) {
            let row = tracer.crossings[bounds[0]..bounds[1]].iter();
            edges.crossings.extend(
                row.filter_map(|c| Some(Crossing { edge: numbers[c.edge as usize]?, ..*c })),
            );
            edges.starts.push(edges.crossings.len());
        }
        edges
    }

    /// The edges across `direction` in a stretch of the row at `y`.
    fn within(
        &self,
        y: f32,
        (left, right): (f32, f32),
        direction: Point,
    ) -> impl Iterator<Item = Hit> {
        let bounds = (y >= 0.0).then(|| self.starts.get(y as usize..y as usize + 2)).flatten();
        let row = bounds.map_or(&[][..], |bounds| &self.crossings[bounds[0]..bounds[1]]);
        let stretch =
            row[row.partition_point(|c| c.x < left)..].iter().take_while(move |c| c.x < right);
        stretch
            .map(move |c| Hit { edge: c.edge as usize, at: Point::new(c.x, y.floor() + 0.5) })
            .filter(move |hit| self.all[hit.edge].normal.dot(direction) > PARALLEL)
    }

    /// The edges that a ray towards the right meets, in their order.
    pub fn along(&self, from: Point, direction: Point, reach: f32) -> impl Iterator<Item = Hit> {
        let steps = (reach * direction.y.abs()).ceil().max(1.0);
        let step = direction * (reach / steps);
        (0..steps as u32).flat_map(move |number| {
            let start = from + step * number as f32;
            let slack = direction.y.abs();
            self.within(
                start.y + step.y / 2.0,
                (start.x - slack, start.x + step.x + slack),
                direction,
            )
        })
    }

    /// The edge nearest to a point, if it is within `reach` along `direction`.
    pub fn nearest(&self, to: Point, direction: Point, reach: f32, rises: bool) -> Option<Hit> {
        let distance = |hit: &Hit| (hit.at - to).dot(direction).abs();
        let slack = (reach + direction.y.abs()) / direction.x;
        self.within(to.y, (to.x - slack, to.x + slack), direction)
            .filter(|hit| self.all[hit.edge].rises == rises && distance(hit) <= reach)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}
