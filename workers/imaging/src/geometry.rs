//! Points and boxes in pixels. The y axis points down, so positive angles turn clockwise.

use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

impl Point {
    pub const fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }

    /// The unit vector at `angle` radians.
    pub fn towards(angle: f32) -> Self {
        Self::new(angle.cos(), angle.sin())
    }

    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y
    }

    #[inline]
    pub fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    pub fn angle(self) -> f32 {
        self.y.atan2(self.x)
    }

    /// A quarter turn clockwise: from the direction of reading to that of the next line.
    pub fn normal(self) -> Self {
        Self::new(-self.y, self.x)
    }
}

impl Add for Point {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f32> for Point {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub x0: f32,
    pub y0: f32,
    pub x1: f32,
    pub y1: f32,
}

impl Rect {
    pub const fn new(x0: f32, y0: f32, x1: f32, y1: f32) -> Self {
        Self { x0, y0, x1, y1 }
    }

    pub fn of_size((width, height): (u32, u32)) -> Self {
        Self::new(0.0, 0.0, width as f32, height as f32)
    }

    pub fn around(points: impl IntoIterator<Item = Point>) -> Option<Self> {
        points.into_iter().map(|p| Self::new(p.x, p.y, p.x, p.y)).reduce(Self::union)
    }

    pub fn width(self) -> f32 {
        (self.x1 - self.x0).max(0.0)
    }

    pub fn height(self) -> f32 {
        (self.y1 - self.y0).max(0.0)
    }

    pub fn area(self) -> f32 {
        self.width() * self.height()
    }

    pub fn centre(self) -> Point {
        Point::new(self.x0 + self.x1, self.y0 + self.y1) * 0.5
    }

    #[inline]
    pub fn contains(self, point: Point) -> bool {
        (self.x0..=self.x1).contains(&point.x) && (self.y0..=self.y1).contains(&point.y)
    }

    pub fn union(self, other: Self) -> Self {
        let (x0, y0) = (self.x0.min(other.x0), self.y0.min(other.y0));
        Self::new(x0, y0, self.x1.max(other.x1), self.y1.max(other.y1))
    }

    /// Has no area where the two do not meet.
    pub fn intersection(self, other: Self) -> Self {
        let (x0, y0) = (self.x0.max(other.x0), self.y0.max(other.y0));
        Self::new(x0, y0, self.x1.min(other.x1), self.y1.min(other.y1))
    }

    pub fn iou(self, other: Self) -> f32 {
        let both = self.intersection(other).area();
        if both > 0.0 { both / (self.area() + other.area() - both) } else { 0.0 }
    }

    pub fn grown(self, margin: f32) -> Self {
        Self::new(self.x0 - margin, self.y0 - margin, self.x1 + margin, self.y1 + margin)
    }

    pub fn scaled(self, factor: f32) -> Self {
        Self::new(self.x0 * factor, self.y0 * factor, self.x1 * factor, self.y1 * factor)
    }

    pub fn shifted(self, by: Point) -> Self {
        Self::new(self.x0 + by.x, self.y0 + by.y, self.x1 + by.x, self.y1 + by.y)
    }

    /// The smallest box of whole pixels that covers this one.
    pub fn rounded_out(self) -> Self {
        Self::new(self.x0.floor(), self.y0.floor(), self.x1.ceil(), self.y1.ceil())
    }

    pub fn origin(self) -> Point {
        Point::new(self.x0, self.y0)
    }
}

/// A box at any angle. For a line of text, `angle` is the direction of reading, in radians, and
/// `height` that of its capitals.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TurnedRect {
    pub centre: Point,
    pub width: f32,
    pub height: f32,
    pub angle: f32,
}

impl TurnedRect {
    /// The smallest box at `angle` that holds the points.
    pub fn around(points: impl IntoIterator<Item = Point>, angle: f32) -> Option<Self> {
        let along = Point::towards(angle);
        let turned = points.into_iter().map(|p| Point::new(p.dot(along), p.dot(along.normal())));
        let extent = Rect::around(turned)?;
        let centre = along * extent.centre().x + along.normal() * extent.centre().y;
        Some(Self { centre, width: extent.width(), height: extent.height(), angle })
    }

    /// The image point at an offset from the centre, measured along the box's own axes.
    pub fn at(self, offset: Point) -> Point {
        let along = Point::towards(self.angle);
        self.centre + along * offset.x + along.normal() * offset.y
    }

    /// The inverse of [`Self::at`].
    pub fn offset_of(self, point: Point) -> Point {
        let (along, from_centre) = (Point::towards(self.angle), point - self.centre);
        Point::new(from_centre.dot(along), from_centre.dot(along.normal()))
    }

    /// Clockwise from the top left.
    pub fn corners(self) -> [Point; 4] {
        [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]
            .map(|(x, y)| self.at(Point::new(x * self.width, y * self.height)))
    }

    pub fn bounds(self) -> Rect {
        Rect::around(self.corners()).expect("a box has corners")
    }

    pub fn grown(self, sides: f32, top_and_bottom: f32) -> Self {
        Self { width: self.width + 2.0 * sides, height: self.height + 2.0 * top_and_bottom, ..self }
    }

    pub fn half_turned(self) -> Self {
        Self { angle: (Point::towards(self.angle) * -1.0).angle(), ..self }
    }

    /// Carries the box through a map of points that keeps shapes.
    pub fn mapped(self, map: impl Fn(Point) -> Point) -> Self {
        let [top_left, top_right, _, bottom_left] = self.corners().map(&map);
        let (top, side) = (top_right - top_left, bottom_left - top_left);
        Self {
            centre: map(self.centre),
            width: top.length(),
            height: side.length(),
            angle: top.angle(),
        }
    }
}

impl From<Rect> for TurnedRect {
    fn from(rect: Rect) -> Self {
        Self { centre: rect.centre(), width: rect.width(), height: rect.height(), angle: 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turned_boxes_survive_their_own_corners_and_coordinates() {
        let rng = &mut fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let mut length = || 1.0 + rng.f32() * 300.0;
            let rect = TurnedRect {
                centre: Point::new(length(), length()),
                width: length(),
                height: length(),
                angle: length(),
            };
            let offset = Point::new(length(), -length());
            assert!((rect.offset_of(rect.at(offset)) - offset).length() < 0.01);
            for same in [
                TurnedRect::around(rect.corners(), rect.angle).unwrap(),
                rect.half_turned().half_turned(),
                rect.mapped(|point| point),
            ] {
                assert!(
                    same.corners()
                        .into_iter()
                        .zip(rect.corners())
                        .all(|(a, b)| (a - b).length() < 0.05)
                );
            }
            assert!(rect.corners().into_iter().all(|corner| rect.bounds().contains(corner)));
        }
    }

    #[test]
    fn overlap_is_a_share_of_the_union() {
        let square = Rect::new(0.0, 0.0, 2.0, 2.0);
        let overlaps = [0.0, 1.0, 5.0].map(|by| square.iou(square.shifted(Point::new(by, by))));
        assert_eq!(overlaps, [1.0, 1.0 / 7.0, 0.0]);
    }
}
