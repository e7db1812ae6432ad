//! The pixels of one thing, and their geometry.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_8};

use pinscribe_imaging::geometry::{Point, Rect};
use pinscribe_imaging::regions::connected;
use pinscribe_proto::Shape;

pub struct Mask {
    pub bounds: Rect,
    /// The rows of `bounds`, with an empty pixel all round.
    cells: Vec<bool>,
    columns: usize,
}

impl Mask {
    /// `region` indexes a frame that is `width` wide.
    pub fn of(region: &[usize], width: usize) -> Self {
        let point = |cell: &usize| Point::new((cell % width) as f32, (cell / width) as f32);
        let corners = Rect::around(region.iter().map(point)).unwrap_or_default();
        let bounds = Rect { x1: corners.x1 + 1.0, y1: corners.y1 + 1.0, ..corners };
        let columns = bounds.width() as usize + 2;
        let mut cells = vec![false; columns * (bounds.height() as usize + 2)];
        for at in region.iter().map(|cell| point(cell) - bounds.origin()) {
            cells[(at.y as usize + 1) * columns + at.x as usize + 1] = true;
        }
        Self { bounds, cells, columns }
    }

    fn centre_of(&self, cell: usize) -> Point {
        let (column, row) = (cell % self.columns, cell / self.columns);
        self.bounds.origin() + Point::new(column as f32 - 0.5, row as f32 - 0.5)
    }

    /// The centres of its pixels.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        (0..self.cells.len()).filter(|&cell| self.cells[cell]).map(|cell| self.centre_of(cell))
    }

    /// Its shape, and the area of its holes.
    pub fn measure(&self) -> (Shape, f32) {
        let bare = Vec::from_iter((0..self.cells.len()).filter(|&cell| !self.cells[cell]));
        let (mut filled, mut holes) = (self.cells.clone(), 0);
        // The first region begins in the margin, and so is the outside.
        for &cell in connected(&bare, self.columns, |_, _| true).iter().skip(1).flatten() {
            (filled[cell], holes) = (true, holes + 1);
        }
        // Crofton's formula: a curve is as long as it is often crossed by lines of all directions.
        let crossings =
            |step: usize| filled.iter().zip(&filled[step..]).filter(|(a, b)| a != b).count();
        let [across, down, left, right] = [1, self.columns, self.columns - 1, self.columns + 1]
            .map(|step| crossings(step) as f32);
        let perimeter = FRAC_PI_8 * (across + down + (left + right) * FRAC_1_SQRT_2);
        let area = (self.cells.len() - bare.len()) as f32;
        (Shape { area, perimeter, feret: self.feret() }, holes as f32)
    }

    fn feret(&self) -> f32 {
        let mut sides = [vec![], vec![]];
        for (row, start) in self.cells.chunks(self.columns).zip((0..).step_by(self.columns)) {
            let ends = [row.iter().position(|&set| set), row.iter().rposition(|&set| set)];
            for ((side, end), turn) in sides.iter_mut().zip(ends).zip([1.0, -1.0]) {
                if let Some(end) = end {
                    extend_hull(side, self.centre_of(start + end), turn);
                }
            }
        }
        let hull = sides.concat();
        let distances = hull.iter().flat_map(|&a| hull.iter().map(move |&b| (a - b).length()));
        // From centre to centre leaves out half a pixel at each end.
        distances.fold(0.0, f32::max) + 1.0
    }
}

/// Adds a point below the others to one side of a convex hull.
fn extend_hull(side: &mut Vec<Point>, point: Point, turn: f32) {
    while let [.., a, b] = side[..]
        && turn * (b - a).normal().dot(point - b) >= 0.0
    {
        side.pop();
    }
    side.push(point);
}

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;

    use super::*;

    const WIDTH: usize = 240;

    fn mask(holds: impl Fn(Point) -> bool) -> Mask {
        let point =
            |cell: usize| Point::new((cell % WIDTH) as f32 - 120.0, (cell / WIDTH) as f32 - 120.0);
        Mask::of(&Vec::from_iter((0..WIDTH * WIDTH).filter(|&cell| holds(point(cell)))), WIDTH)
    }

    #[test]
    fn any_ellipse_measures_as_its_formulas_say() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for _ in 0..40 {
            let (along, a) = (Point::towards(rng.f32() * PI), 40.0 + 70.0 * rng.f32());
            let b = a * (0.3 + 0.7 * rng.f32());
            let depth = |p: Point| Point::new(p.dot(along) / a, p.dot(along.normal()) / b).length();
            let (shape, holes) = mask(|p| (0.5..=1.0).contains(&depth(p))).measure();
            let rim = PI * (3.0 * (a + b) - ((3.0 * a + b) * (a + 3.0 * b)).sqrt());
            let expected = [0.75 * PI * a * b, 0.25 * PI * a * b, rim, 2.0 * a];
            for (found, expected) in
                [shape.area, holes, shape.perimeter, shape.feret].into_iter().zip(expected)
            {
                assert!((found / expected - 1.0).abs() < 0.035, "{found} for {expected}");
            }
        }
    }

    #[test]
    fn the_feret_diameter_is_the_longest_of_all_distances() {
        let rng = &mut fastrand::Rng::with_seed(2);
        for _ in 0..200 {
            let mut cells = Vec::from_iter((0..rng.usize(1..30)).map(|_| rng.usize(..WIDTH * 40)));
            cells.dedup();
            let mask = Mask::of(&cells, WIDTH);
            let all = mask.points().flat_map(|a| mask.points().map(move |b| (a - b).length()));
            assert_eq!(mask.feret(), all.fold(0.0, f32::max) + 1.0);
        }
    }
}
