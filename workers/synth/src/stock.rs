//! Puts a design on paper: the cut, the colour, the border, the inks and the pin holes.

use fastrand::Rng;
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};

use crate::canvas::{Colour, tinted};
use crate::card::{Card, Class, Code, Ink};
use crate::chance::Chance;
use crate::shapes::Shapes;
use crate::typeset::Block;

const WHITE: Colour = [0.93, 0.93, 0.92];
const BLACK: Colour = [0.07, 0.07, 0.07];
const AGED: [Colour; 5] =
    [WHITE, [0.9, 0.88, 0.8], [0.85, 0.83, 0.74], [0.9, 0.8, 0.62], [0.7, 0.69, 0.65]];
const COLOURED: [Colour; 9] = [
    [0.8, 0.15, 0.17],
    [0.93, 0.45, 0.28],
    [0.85, 0.68, 0.1],
    [0.95, 0.9, 0.4],
    [0.5, 0.78, 0.62],
    [0.15, 0.5, 0.8],
    [0.55, 0.72, 0.85],
    [0.9, 0.65, 0.7],
    [0.62, 0.47, 0.28],
];
const PENS: [Colour; 6] =
    [BLACK, BLACK, [0.22, 0.13, 0.07], [0.42, 0.3, 0.17], [0.15, 0.2, 0.5], [0.48, 0.48, 0.48]];

#[derive(Default)]
pub struct Design {
    pub text: Block,
    pub rules: Shapes,
    pub modules: Shapes,
    pub code: Option<Code>,
    /// What the paper must hold besides the text.
    pub also_covers: Option<Rect>,
    pub modern: bool,
}

impl Design {
    pub fn extent(&self) -> Rect {
        let parts = self.text.extent().into_iter().chain(self.also_covers);
        parts.reduce(Rect::union).unwrap_or(Rect::new(0.0, 0.0, 6.0, 2.0))
    }
}

pub fn clean(design: Design, rng: &mut Rng) -> Card {
    let paper = tinted(*rng.pick(&AGED[..4]), 0.01, rng);
    let mut card = Card::blank(Class::Label, design.extent().grown(0.9), paper);
    card.print(design.text.printed, BLACK);
    card.print(design.modules, BLACK);
    Card { lines: design.text.lines, code: design.code, ..card }
}

pub fn any(mut design: Design, rng: &mut Rng) -> Card {
    let coloured = rng.chance(0.2);
    let paper = match coloured {
        true => tinted(*rng.pick(&COLOURED), 0.05, rng),
        false if design.modern => tinted(WHITE, 0.012, rng),
        false => tinted(*rng.pick(&AGED), 0.015, rng),
    };
    let content = design.extent();
    let round =
        content.width() < 2.2 * content.height() && content.width() < 8.0 && rng.chance(0.35);
    let mut card = if round { disc(content, paper, rng) } else { slip(&mut design, paper, rng) };
    card.age = if design.modern { rng.f32() * 0.25 } else { rng.f32() };

    let press = match rng.f32() {
        roll if roll < 0.05 && !coloured => {
            *rng.pick(&[[0.8, 0.2, 0.15], [0.15, 0.2, 0.55], [0.35, 0.2, 0.5]])
        }
        roll if roll < 0.25 && !coloured => tinted([rng.between(0.15, 0.42); 3], 0.02, rng),
        _ => tinted(BLACK, 0.03, rng),
    };
    let wear = if design.modern || rng.chance(0.2) {
        rng.between(0.01, 0.5)
    } else {
        rng.between(0.35, 1.25)
    };
    if !design.modern && rng.chance(0.04) {
        // The type bounced, or the sheet slipped.
        let (slip, mut ghost) =
            (Point::towards(rng.between(-3.2, 3.2)) * rng.between(0.04, 0.14), Shapes::default());
        ghost.add(&design.text.printed, |point| point + slip);
        let colour = [0, 1, 2].map(|channel| (press[channel] + paper[channel]) / 2.0);
        card.inks.push(Ink { shapes: ghost, colour, wear: 1.2 });
    }
    card.inks.push(Ink { shapes: design.text.printed, colour: press, wear });
    card.print(design.rules, press);
    card.print(design.modules, press);
    if design.text.written.bounds().is_some() {
        let pen = tinted(if coloured { BLACK } else { *rng.pick(&PENS) }, 0.025, rng);
        // Most script fonts are finer than a nib is on a label this small.
        let (nib, mut shapes) =
            (Point::towards(rng.between(0.0, 3.1)), design.text.written.clone());
        shapes.add(&design.text.written, {
            let width = rng.between(0.0, 0.07);
            move |point| point + nib * width
        });
        card.inks.push(Ink { shapes, colour: pen, wear: rng.between(0.1, 0.7) });
    }
    card.inks.retain(|ink| ink.shapes.bounds().is_some());
    for _ in 0..*rng.pick(&[0, 1, 1, 1, 2, 2, 3, 4, 6]) {
        let reach = Point::new(
            card.extent.width() * rng.between(-0.42, 0.42),
            card.extent.height() * rng.jitter(0.16),
        );
        card.pin_holes.push((card.extent.centre() + reach, rng.scale_between(0.09, 0.29)));
    }
    let mut card = Card { lines: design.text.lines, code: design.code, ..card };
    if card.code.is_none() && rng.chance(0.12) {
        card.bow(rng.between(-0.35, 0.35));
    }
    card
}

fn disc(content: Rect, paper: Colour, rng: &mut Rng) -> Card {
    let inner =
        Point::new(content.width(), content.height()).length() / 2.0 + rng.between(0.0, 0.4);
    let (centre, ring) = (content.centre(), rng.between(0.3, 0.9));
    let extent = Rect::new(centre.x, centre.y, centre.x, centre.y).grown(inner + ring);
    let mut card = Card::blank(Class::Label, extent, paper);
    card.outline = Shapes::default();
    card.outline.oval(extent);
    if rng.chance(0.75) {
        let band = Shapes::default().dot(centre, inner + ring / 2.0).stroked(ring);
        card.print(band, tinted(*rng.pick(&COLOURED), 0.05, rng));
    }
    card
}

/// A rectangle cut by hand, close to the text or with room to spare, perhaps with a border.
fn slip(design: &mut Design, paper: Colour, rng: &mut Rng) -> Card {
    let content = design.extent();
    let room = rng.scale_between(0.12, 1.3);
    let mut margin = || {
        room * rng.between(0.1, 1.6) + if rng.chance(0.04) { rng.between(1.0, 6.0) } else { 0.0 }
    };
    let mut extent = Rect::new(
        content.x0 - margin(),
        content.y0 - margin(),
        content.x1 + margin(),
        content.y1 + margin(),
    );
    if rng.chance(0.24) {
        let border = extent.grown(0.15);
        extent = border.grown(rng.scale_between(0.08, 0.7));
        add_border(&mut design.rules, border, rng);
    } else if design.code.is_none() && design.text.printed.bounds().is_some() && rng.chance(0.22) {
        miscut(design, &mut extent, rng);
    }
    let crooked = rng.scale_between(0.02, 0.16);
    let corners = TurnedRect::from(extent)
        .corners()
        .map(|c| c + Point::new(rng.jitter(crooked), rng.jitter(crooked)));
    let roughness = rng.scale_between(0.005, 0.04);
    let mut edge = vec![];
    for (index, &from) in corners.iter().enumerate() {
        let side = corners[(index + 1) % 4] - from;
        for step in 0..8u8 {
            let nick = Point::new(rng.jitter(roughness), rng.jitter(roughness));
            edge.push(from + side * (f32::from(step) / 8.0) + nick);
        }
    }
    let mut card =
        Card::blank(Class::Label, Rect::around(edge.iter().copied()).unwrap_or(extent), paper);
    card.outline = Shapes::default();
    card.outline.polyline(&edge);
    card
}

/// Labels are cut from a sheet of copies. The scissors take the tops or tails of a line, or leave a
/// sliver of the next copy.
fn miscut(design: &mut Design, extent: &mut Rect, rng: &mut Rng) {
    let (content, side) = (design.extent(), *rng.pick(&[-1.0, 1.0]));
    let mut beyond = -rng.between(0.0, 0.25);
    if rng.chance(0.4) {
        let gap = rng.between(0.35, 0.9);
        let (copy, shift) = (design.text.printed.clone(), side * (content.height() + gap));
        design.text.printed.add(&copy, |point| point + Point::new(0.0, shift));
        beyond = gap + rng.between(0.05, 0.35);
    }
    if side < 0.0 {
        extent.y0 = content.y0 - beyond;
    } else {
        extent.y1 = content.y1 + beyond;
    }
}

fn add_border(rules: &mut Shapes, border: Rect, rng: &mut Rng) {
    if rng.chance(0.2) {
        let weight = rng.between(0.15, 0.5);
        rules.add(&Shapes::default().rect(border.grown(weight / 2.0)).stroked(weight), |p| p);
        return;
    }
    let (dashed, partial) = (rng.chance(0.25), rng.chance(0.3));
    let overshoot = if rng.chance(0.3) { 1.0 } else { 0.0 };
    for ring in 0..rng.u8(1..3) {
        let corners = TurnedRect::from(border.grown(f32::from(ring) * 0.22)).corners();
        for (index, &from) in corners.iter().enumerate() {
            let to = corners[(index + 1) % 4];
            let beyond = (to - from) * (overshoot / (to - from).length());
            if !partial || rng.bool() {
                rule(rules, from - beyond, to + beyond, dashed, rng);
            }
        }
    }
}

/// A thin horizontal or vertical line.
pub fn rule(rules: &mut Shapes, from: Point, to: Point, dashed: bool, rng: &mut Rng) {
    let (half_weight, length) = (rng.between(0.025, 0.06), (to - from).length());
    let dashes = if dashed { (length / rng.between(0.3, 0.7)).ceil() } else { 1.0 };
    let filled = if dashed { rng.between(0.05, 0.45) } else { 1.0 };
    for dash in 0..dashes as u32 {
        let ends = [0.0, filled].map(|end| from + (to - from) * ((dash as f32 + end) / dashes));
        rules.rect(Rect::around(ends).expect("a dash has ends").grown(half_weight));
    }
}
