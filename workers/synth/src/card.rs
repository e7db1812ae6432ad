//! A piece of paper with ink on it, in units of its text's capital height, and how it is painted.

use fastrand::Rng;
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};
use pinscribe_imaging::plane::Plane;

use crate::canvas::{Canvas, Colour, Window};
use crate::chance::Chance;
use crate::shapes::Shapes;
use crate::textures;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Label,
    Ruler,
    /// Colour charts, mounts and captions, which the finder should pass over.
    Other,
}

/// A run of text with no wide gap in it.
#[derive(Clone, Debug)]
pub struct Line {
    pub text: String,
    pub place: TurnedRect,
    /// Where it is handwritten, as shares of its width.
    pub by_hand: Vec<(f32, f32)>,
}

#[derive(Clone, Debug)]
pub struct Code {
    pub text: String,
    pub place: TurnedRect,
}

#[derive(Clone)]
pub struct Ink {
    pub shapes: Shapes,
    pub colour: Colour,
    /// From 0, crisp, to 1, clogged or broken.
    pub wear: f32,
}

#[derive(Clone)]
pub struct Card {
    pub class: Class,
    pub extent: Rect,
    pub outline: Shapes,
    pub paper: Colour,
    /// From 0, fresh, to 1, stained and speckled.
    pub age: f32,
    pub inks: Vec<Ink>,
    pub pin_holes: Vec<(Point, f32)>,
    pub lines: Vec<Line>,
    pub code: Option<Code>,
}

/// Where a card's centre lies in the photo, how it is turned, and the pixels to its unit.
#[derive(Clone, Copy)]
pub struct Pose {
    pub centre: Point,
    pub angle: f32,
    pub scale: f32,
}

impl Card {
    pub fn blank(class: Class, extent: Rect, paper: Colour) -> Self {
        let mut outline = Shapes::default();
        outline.rect(extent);
        let (inks, pin_holes, lines) = (vec![], vec![], vec![]);
        Self { class, extent, outline, paper, age: 0.1, inks, pin_holes, lines, code: None }
    }

    pub fn print(&mut self, shapes: Shapes, colour: Colour) {
        self.inks.push(Ink { shapes, colour, wear: 0.0 });
    }

    /// Curls the card, so that its ends lie `depth` lower than its middle.
    pub fn bow(&mut self, depth: f32) {
        let (middle, half) = (self.extent.centre().x, self.extent.width() / 2.0);
        let sag = |x: f32| depth * (((x - middle) / half).powi(2) - 0.5);
        let bent = |point: Point| point + Point::new(0.0, sag(point.x));
        for shapes in self.inks.iter_mut().map(|ink| &mut ink.shapes).chain([&mut self.outline]) {
            *shapes = Shapes::default().add(shapes, bent).clone();
        }
        for TurnedRect { centre, width, angle, .. } in self.lines.iter_mut().map(|l| &mut l.place) {
            // A parabola has its mean at these two points.
            let [left, right] = [-0.29, 0.29].map(|at| sag(centre.x + at * *width * angle.cos()));
            centre.y += (left + right) / 2.0;
            *angle += (right - left) / (0.58 * *width);
        }
        self.extent = self.outline.bounds().unwrap_or(self.extent);
    }

    /// The map from the card's units to the photo's pixels.
    pub fn placed(&self, pose: Pose) -> impl Fn(Point) -> Point + Copy + use<> {
        let (middle, along) = (self.extent.centre(), Point::towards(pose.angle) * pose.scale);
        move |point| {
            pose.centre + along * (point.x - middle.x) + along.normal() * (point.y - middle.y)
        }
    }

    /// Paints the card and returns the pixels that it covers. `shadow` is in card units.
    pub fn paint(
        &self,
        canvas: &mut Canvas,
        pose: Pose,
        shadow: Point,
        rng: &mut Rng,
    ) -> Option<(Window, Plane)> {
        let (unit, place) = (pose.scale, self.placed(pose));
        let shadow = shadow * (unit * rng.between(0.3, 1.3));
        let softness = (unit * rng.scale_between(0.03, 0.25)).min(3.0);
        let bounds = TurnedRect::from(self.extent).mapped(place).bounds();
        let window = canvas.window(bounds.grown(2.0 + shadow.length() + 2.0 * softness))?;
        let local = |point| place(point) - window.origin();

        let darkness = rng.scale_between(0.08, 0.8);
        let cast = textures::coverage(window.size, &self.outline, |p| local(p) + shadow);
        canvas.paint(window, &cast.blurred(softness).map(|a| a * darkness), [0.04, 0.03, 0.02]);

        let mut face = Canvas::filled(window.size, self.paper);
        self.weather(&mut face, unit, rng);
        for ink in &self.inks {
            let cover = textures::coverage(window.size, &ink.shapes, local);
            face.paint(face.whole(), &worn(cover, ink.wear, unit, rng), ink.colour);
        }
        for &(centre, radius) in &self.pin_holes {
            pierce(&mut face, local(centre), radius * unit, self.paper, rng);
        }
        if self.class == Class::Label && self.age > 0.2 && rng.chance(0.1) {
            let centre = Point::new(rng.f32() * face.bounds().x1, rng.f32() * face.bounds().y1);
            let add = if rng.bool() { add_glare } else { add_pin };
            add(&mut face, centre, unit, rng);
        }
        if unit > 8.0 {
            face.mottle(
                unit * rng.between(0.04, 0.16),
                rng.between(0.0, 0.04 + 0.09 * self.age),
                rng,
            );
        }
        let cover = textures::coverage(window.size, &self.outline, local);
        canvas.lay(window, &cover, &face);
        Some((window, cover))
    }

    fn weather(&self, face: &mut Canvas, unit: f32, rng: &mut Rng) {
        face.mottle(unit * rng.between(2.0, 9.0), 0.02 + 0.1 * self.age * rng.f32(), rng);
        if !rng.chance(self.age) {
            return;
        }
        let stains = textures::noise(face.size(), unit * rng.scale_between(0.5, 4.0), rng);
        let depth = rng.between(0.1, 0.8);
        face.paint(face.whole(), &stains.map(|n| (n - 0.45).max(0.0) * depth), [0.5, 0.36, 0.18]);
        let mut specks = Shapes::default();
        for _ in 0..rng.u32(0..14) {
            let at = Point::new(rng.f32() * face.bounds().x1, rng.f32() * face.bounds().y1);
            specks.dot(at, unit * rng.scale_between(0.015, 0.07));
        }
        face.fill(&specks, [0.2, 0.13, 0.06], rng.between(0.3, 0.9), 0.0);
    }
}

fn add_glare(face: &mut Canvas, centre: Point, unit: f32, rng: &mut Rng) {
    let (mut spot, radius) = (Shapes::default(), unit * rng.between(1.0, 5.0));
    face.fill(spot.dot(centre, radius), [1.0; 3], rng.between(0.25, 0.7), (radius * 0.3).min(8.0));
}

/// One that was left in, seen from above and out of focus.
fn add_pin(face: &mut Canvas, foot: Point, unit: f32, rng: &mut Rng) {
    let top = foot + Point::towards(rng.between(-3.2, 3.2)) * (unit * rng.between(0.5, 5.0));
    let shaft = Shapes::default().polyline(&[foot, top]).stroked(unit * rng.between(0.1, 0.3));
    face.fill(&shaft, [rng.between(0.05, 0.6); 3], 0.9, (unit * 0.04).min(2.0));
}

/// Ink that has spread, clogged, broken up or faded.
fn worn(cover: Plane, wear: f32, unit: f32, rng: &mut Rng) -> Plane {
    if wear == 0.0 {
        return cover;
    }
    let size = cover.size();
    let pressure = textures::noise(size, unit * rng.scale_between(0.6, 3.0), rng);
    let fade = wear * rng.between(0.0, 1.0).powi(2) * 0.75;
    let faded = |ink: f32, pressure: f32| ink * (1.0 - fade * (0.5 - 0.5 * pressure));
    if unit < 11.0 {
        let weight = rng.between(0.85, 1.0 + wear);
        return cover.with(&pressure, |ink, pressure| faded((ink * weight).min(1.0), pressure));
    }
    let spread = cover.clone().blurred(unit * (0.02 + wear * rng.between(0.01, 0.05)));
    // Cutting at a share of the strokes' own depth keeps hairline faces from vanishing.
    let overlap: f32 = spread.values.iter().zip(&cover.values).map(|(a, b)| a * b).sum();
    let depth = overlap / cover.values.iter().sum::<f32>().max(1.0);
    let level = depth.max(0.1) * (0.62 + wear * rng.between(-0.35, 0.14));
    let (ragged, uneven) = (wear * rng.between(0.2, 1.0), wear * rng.between(0.0, 0.6));
    let grain = textures::noise(size, unit * rng.between(0.06, 0.18), rng);
    let edge = rng.between(0.8, 2.0) / level;
    // Metal type squeezes the ink from the middle of a stroke to its rims.
    let squeeze = if rng.chance(0.2) { wear * rng.between(0.2, 0.55) } else { 0.0 };
    spread.with(&grain, |ink, grain| ink * (1.0 + ragged * 0.75 * grain)).with(
        &pressure,
        |ink, pressure| {
            let depth = (ink * (1.0 + uneven * pressure) - level) * edge + 0.5;
            faded(depth.clamp(0.0, 1.0) - squeeze * (depth - 1.0).clamp(0.0, 1.0), pressure)
        },
    )
}

fn pierce(face: &mut Canvas, centre: Point, radius: f32, paper: Colour, rng: &mut Rng) {
    let mut blot = |at: Point, radius: f32, colour: Colour, opacity: f32, rng: &mut Rng| {
        let corner = |i: u8| Point::towards(f32::from(i) * std::f32::consts::TAU / 9.0);
        let rim: Vec<_> =
            (0..9).map(|i| at + corner(i) * (radius * rng.between(0.8, 1.15))).collect();
        face.fill(Shapes::default().polyline(&rim), colour, opacity, radius * 0.12);
    };
    if rng.chance(0.5) {
        let lit = Point::towards(rng.between(-3.2, 3.2)) * (radius * 0.4);
        blot(centre - lit, radius * 1.4, paper.map(|c| c * 0.6), rng.between(0.1, 0.6), rng);
        blot(centre + lit, radius * 1.3, paper.map(|c| c * 1.08), rng.between(0.3, 1.0), rng);
    }
    let inside =
        *rng.pick(&[[0.04; 3], [0.15, 0.12, 0.05], [0.3, 0.22, 0.08], [0.35; 3], [0.8; 3]]);
    blot(centre, radius, inside, rng.between(0.6, 1.0), rng);
}
