//! Collects outlines that are filled together.

use pinscribe_imaging::geometry::{Point, Rect};
use tiny_skia::{LineCap, Path, PathBuilder, PathSegment, Stroke};

#[derive(Clone, Default)]
pub struct Shapes(PathBuilder);

impl Shapes {
    pub fn rect(&mut self, rect: Rect) -> &mut Self {
        if let Some(rect) = tiny_skia::Rect::from_ltrb(rect.x0, rect.y0, rect.x1, rect.y1) {
            self.0.push_rect(rect);
        }
        self
    }

    pub fn oval(&mut self, rect: Rect) -> &mut Self {
        if let Some(rect) = tiny_skia::Rect::from_ltrb(rect.x0, rect.y0, rect.x1, rect.y1) {
            self.0.push_oval(rect);
        }
        self
    }

    pub fn dot(&mut self, centre: Point, radius: f32) -> &mut Self {
        self.0.push_circle(centre.x, centre.y, radius);
        self
    }

    /// An open run of straight lines; filling closes it.
    pub fn polyline(&mut self, points: &[Point]) -> &mut Self {
        self.0.move_to(points[0].x, points[0].y);
        points[1..].iter().for_each(|point| self.0.line_to(point.x, point.y));
        self
    }

    /// The mark that a round pen of `width` leaves along these shapes.
    pub fn stroked(&self, width: f32) -> Self {
        let pen = Stroke { width, line_cap: LineCap::Round, ..Stroke::default() };
        let mut marks = Self::default();
        if let Some(mark) = self.path().and_then(|path| path.stroke(&pen, 8.0)) {
            marks.0.push_path(&mark);
        }
        marks
    }

    pub fn add(&mut self, other: &Self, map: impl Fn(Point) -> Point) -> &mut Self {
        other.path().inspect(|path| self.add_path(path, map));
        self
    }

    /// Adds `path` with its points moved by `map`, which may bend it.
    pub fn add_path(&mut self, path: &Path, map: impl Fn(Point) -> Point) {
        let map = |point: tiny_skia::Point| map(Point::new(point.x, point.y));
        for segment in path.segments() {
            match segment {
                PathSegment::MoveTo(to) => {
                    let to = map(to);
                    self.0.move_to(to.x, to.y);
                }
                PathSegment::LineTo(to) => {
                    let to = map(to);
                    self.0.line_to(to.x, to.y);
                }
                PathSegment::QuadTo(via, to) => {
                    let [via, to] = [via, to].map(map);
                    self.0.quad_to(via.x, via.y, to.x, to.y);
                }
                PathSegment::CubicTo(first, second, to) => {
                    let [first, second, to] = [first, second, to].map(map);
                    self.0.cubic_to(first.x, first.y, second.x, second.y, to.x, to.y);
                }
                PathSegment::Close => self.0.close(),
            }
        }
    }

    pub fn path(&self) -> Option<Path> {
        self.0.clone().finish()
    }

    pub fn bounds(&self) -> Option<Rect> {
        let bounds = self.path()?.bounds();
        Some(Rect::new(bounds.left(), bounds.top(), bounds.right(), bounds.bottom()))
    }
}
