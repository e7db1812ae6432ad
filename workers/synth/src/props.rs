//! What lies beside labels and is not one: rulers, colour charts, captions, insects and plants.

use fastrand::Rng;
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};

use crate::Generator;
use crate::canvas::{Canvas, Colour, tinted};
use crate::card::{Card, Class};
use crate::chance::Chance;
use crate::fonts::Family;
use crate::shapes::Shapes;
use crate::typeset::{Block, Style};

impl Generator {
    /// A numbered ruler, or a small scale card. One unit is a millimetre or so.
    pub fn ruler(&self, small: bool, rng: &mut Rng) -> Card {
        let ticks = if small { *rng.pick(&[5, 10, 10, 10, 20]) } else { rng.u32(25..110) };
        let height = if small { rng.between(5.0, 10.0) } else { rng.between(7.0, 18.0) };
        let margin = if small { rng.between(0.6, 2.5) } else { rng.between(0.0, 3.0) };
        let extent = Rect::new(-margin, 0.0, ticks as f32 + margin, height);
        let (stock, ink) = match rng.u8(..10) {
            0 => ([0.08; 3], [0.9; 3]),
            1 if !small => ([0.8, 0.68, 0.42], [0.1; 3]),
            2 if !small => (tinted([0.8; 3], 0.07, rng), tinted([0.45; 3], 0.3, rng)),
            _ => ([rng.between(0.7, 0.97); 3], [rng.between(0.03, 0.25); 3]),
        };
        let mut card = Card::blank(Class::Ruler, extent, tinted(stock, 0.015, rng));
        let mut style = Style::varied(&self.fonts, Family::Print, rng);
        style.size = height * rng.between(0.15, 0.3);
        let (short, weight) = (height * rng.between(0.15, 0.38), rng.between(0.06, 0.17));
        let top = if small || rng.chance(0.3) { rng.between(0.0, 1.2) } else { 0.0 };
        let (chequered, both_edges) = (rng.chance(0.12), !small && rng.chance(0.3));
        let (first, aside) = (rng.u32(0..15), *rng.pick(&[0.5, 0.5, 1.3]));
        let (long, mut marks, mut text) =
            (rng.between(1.4, 2.2), Shapes::default(), Block::default());
        for tick in 0..=ticks {
            let x = tick as f32;
            let length = short
                * if tick % 10 == 0 {
                    long
                } else if tick % 5 == 0 {
                    1.3
                } else {
                    1.0
                };
            if !chequered {
                marks.rect(Rect::new(x - weight, top, x + weight, top + length));
            } else if tick % 10 == 0 {
                marks.rect(Rect::new(x, top, (x + 5.0).min(ticks as f32), top + short));
            }
            if both_edges {
                marks.rect(Rect::new(
                    x * 1.59 - weight,
                    height - length * 0.5,
                    x * 1.59 + weight,
                    height,
                ));
            }
            if tick % 10 == 0 && (!small || rng.chance(0.15)) {
                let numeral = Block::text(&(first + tick / 10).to_string(), style, rng);
                let width = numeral.extent().map_or(0.0, Rect::width);
                text.add(
                    &numeral,
                    Point::new(
                        x - width * aside,
                        (short * 1.7 + style.size * 1.2).min(height * 0.93),
                    ),
                    0.0,
                );
            }
        }
        if small || rng.chance(0.3) {
            let unit = Block::text(
                rng.pick::<&str>(&["mm", "mm", "cm", "1 cm", "5 mm", "10mm"]),
                style,
                rng,
            );
            text.add(&unit, Point::new(ticks as f32 * rng.between(0.1, 0.65), height * 0.9), 0.0);
        }
        if rng.chance(0.3) {
            marks.rect(Rect::new(0.0, top + short - weight, ticks as f32, top + short + weight));
        }
        card.print(marks, ink);
        card.print(text.printed, ink);
        card
    }

    /// Text that software wrote into the picture, on a bar or straight on the ground.
    pub fn caption(&self, canvas: &mut Canvas, rng: &mut Rng) {
        let frame = canvas.bounds();
        let size = frame.height() * rng.between(0.01, 0.028);
        let wording = self
            .grammar
            .expand(rng.pick::<&str>(&["{genus} {species}", "{1-5} mm", "{acronym} {year}"]), rng);
        let text = Block::text(&wording, Style::plain(&self.fonts, Family::Print, rng), rng);
        let left = if rng.chance(0.6) { 0.0 } else { frame.x1 * rng.between(0.0, 0.7) };
        let top = if rng.chance(0.8) { frame.y1 - size * 1.8 } else { 0.0 };
        let shade = *rng.pick(&[1.0, 1.0, 0.0]);
        if rng.chance(0.7) {
            let width = (frame.x1 * rng.between(0.2, 0.9))
                .max(text.extent().map_or(0.0, Rect::width) * size);
            canvas.fill(
                Shapes::default().rect(Rect::new(left, top, left + width, top + size * 1.8)),
                [shade; 3],
                1.0,
                0.0,
            );
        }
        let origin = Point::new(left + size * 0.2, top + size * 1.3);
        canvas.fill(
            Shapes::default().add(&text.printed, |p| origin + p * size),
            [1.0 - shade; 3],
            1.0,
            0.0,
        );
    }
}

pub fn colour_chart(rng: &mut Rng) -> Card {
    let (columns, rows) = *rng.pick(&[(6, 4), (6, 4), (9, 2), (12, 1), (6, 5), (8, 1)]);
    let (side, gap) = (4.0, rng.between(0.0, 0.5));
    let extent =
        Rect::new(0.0, 0.0, columns as f32 * side, rows as f32 * side).grown(rng.between(0.3, 2.5));
    let mut card = Card::blank(Class::Other, extent, [*rng.pick(&[0.06, 0.06, 0.5, 0.9]); 3]);
    for cell in 0..columns * rows {
        let corner = Point::new((cell % columns) as f32, (cell / columns) as f32) * side;
        let grey = cell / columns == rows - 1 && (rows > 1 || columns == 12);
        let colour = if grey {
            [(cell % columns) as f32 / columns as f32; 3]
        } else {
            [0; 3].map(|_| rng.f32())
        };
        card.print(
            Shapes::default()
                .rect(Rect::new(0.0, 0.0, side, side).grown(-gap).shifted(corner))
                .clone(),
            colour,
        );
    }
    card
}

/// A beetle, wasp or moth about `size` pixels long, pinned or glued to a mount.
pub fn insect(canvas: &mut Canvas, centre: Point, size: f32, rng: &mut Rng) {
    let angle = if rng.bool() { rng.jitter(0.1) } else { rng.between(-3.2, 3.2) };
    let frame = TurnedRect { centre, angle, ..TurnedRect::default() };
    let mut paired = |half: &Shapes, colour: Colour, opacity: f32, blur: f32| {
        let mut both = Shapes::default();
        for side in [-1.0, 1.0] {
            both.add(half, |p| frame.at(Point::new(p.x * side, p.y) * size));
            canvas.fill(&std::mem::take(&mut both), colour, opacity, blur);
        }
    };
    let oval = |x: f32, y0: f32, y1: f32| Shapes::default().oval(Rect::new(-x, y0, x, y1)).clone();
    paired(&oval(0.3, -0.2, 0.6), [0.15, 0.1, 0.05], rng.between(0.0, 0.25), (size * 0.1).min(4.0));
    if rng.chance(0.2) {
        let mount = Rect::new(0.0, -0.65, rng.between(0.08, 0.4), rng.between(0.6, 1.2));
        paired(Shapes::default().rect(mount), tinted([0.9, 0.88, 0.82], 0.02, rng), 1.0, 0.0);
    }
    let shell = tinted(
        *rng.pick(&[[0.08; 3], [0.3, 0.18, 0.08], [0.55, 0.4, 0.2], [0.1, 0.3, 0.2]]),
        0.04,
        rng,
    );
    let moth = rng.chance(0.4);
    if moth || rng.bool() {
        let scales = [[0.85, 0.8, 0.62], [0.55, 0.4, 0.25], [0.9; 3], [0.4; 3], [0.85, 0.5, 0.1]];
        let colour = tinted(*rng.pick(&scales), 0.05, rng);
        for sweep in [rng.between(0.3, 0.8), rng.between(-0.45, 0.1)] {
            let (length, breadth) =
                (rng.between(0.6, 1.1), if moth { rng.between(0.25, 0.5) } else { 0.14 });
            let at = |t: f32, spread: f32| {
                Point::new(0.0, -0.12) + Point::towards(sweep + spread * breadth) * (length * t)
            };
            let rim = [
                at(0.0, 0.0),
                at(0.6, -1.0),
                at(1.05, -0.9),
                at(1.0, -0.2),
                at(0.9, 0.5),
                at(0.72, 1.1),
            ];
            paired(Shapes::default().polyline(&rim), colour, if moth { 1.0 } else { 0.45 }, 0.0);
            let mut pattern = Shapes::default();
            for _ in 0..rng.u8(2..12) {
                let (t, spread) = (rng.between(0.25, 0.85), rng.between(-0.8, 0.8));
                match rng.u8(..3) {
                    0 => pattern.dot(at(t, spread), rng.between(0.005, 0.03)),
                    1 => pattern.polyline(&[at(0.1, spread), at(0.9, spread)]),
                    _ => {
                        pattern.polyline(&[at(t, -0.9), at(t + rng.jitter(0.05), 0.0), at(t, 0.8)])
                    }
                };
            }
            paired(&pattern.stroked(rng.between(0.008, 0.05)), shell, rng.between(0.15, 0.8), 0.0);
        }
    }
    let mut limbs = Shapes::default();
    for sweep in [-1.2, -0.6, 0.2, 0.9].into_iter().take(if moth { 1 } else { 4 }) {
        let knee = Point::new(0.0, -0.15) + Point::towards(sweep + rng.jitter(0.2)) * 0.33;
        limbs.polyline(&[
            Point::new(0.0, -0.15),
            knee,
            knee + Point::towards(sweep + rng.jitter(0.7)) * 0.28,
        ]);
    }
    paired(&limbs.stroked(rng.between(0.012, 0.035)), shell, 1.0, 0.0);
    let girth = if moth { 0.07 } else { rng.between(0.09, 0.24) };
    for part in
        [oval(girth * 0.6, -0.45, -0.28), oval(girth * 0.85, -0.3, 0.0), oval(girth, -0.05, 0.5)]
    {
        paired(&part, shell, 1.0, 0.0);
    }
    let mut bands = Shapes::default();
    for band in 0..rng.u8(0..5) {
        bands.rect(
            Rect::new(0.0, 0.0, girth * 0.8, 0.03)
                .shifted(Point::new(0.0, 0.05 + 0.09 * f32::from(band))),
        );
    }
    paired(&bands, tinted([0.75, 0.65, 0.3], 0.1, rng), 0.8, 0.0);
    let mut flecks = Shapes::default();
    for _ in 0..rng.u8(0..90) {
        let reach = if moth { 0.7 * rng.f32() } else { girth };
        flecks.dot(
            Point::new(reach * rng.f32(), rng.between(-0.4, 0.45)),
            rng.scale_between(0.004, 0.025),
        );
    }
    paired(&flecks, tinted([rng.f32() * 0.8; 3], 0.08, rng), rng.between(0.3, 0.9), 0.0);
    let pin = Shapes::default()
        .polyline(&[centre, centre + Point::towards(rng.between(-3.2, 3.2)) * (size * rng.f32())])
        .stroked(size * 0.025);
    canvas.fill(&pin, [rng.between(0.1, 0.7); 3], 1.0, 0.0);
}

/// A pressed stem with leaves, as on a herbarium sheet.
pub fn plant(canvas: &mut Canvas, centre: Point, size: f32, rng: &mut Rng) {
    let up = Point::towards(rng.between(-3.2, 3.2)) * size;
    let colour = tinted([0.33, 0.33, 0.17], 0.06, rng);
    let mut leaves = Shapes::default().polyline(&[centre - up, centre + up]).stroked(size * 0.02);
    for _ in 0..rng.u8(4..16) {
        let (base, blade) = (
            centre + up * rng.between(-0.8, 1.0),
            Point::towards(rng.between(-3.2, 3.2)) * (size * rng.between(0.2, 0.6)),
        );
        let (middle, side) = (base + blade * 0.45, blade.normal() * rng.between(0.08, 0.3));
        leaves.polyline(&[base, middle + side, base + blade, middle - side]);
    }
    canvas.fill(&leaves, colour, 1.0, 0.0);
}
