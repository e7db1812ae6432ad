//! Sets rows of printed, typed and handwritten characters as outlines.

use std::f32::consts::TAU;

use fastrand::Rng;
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};

use crate::card::Line;
use crate::chance::Chance;
use crate::fonts::{Family, Font, Fonts, Glyph};
use crate::shapes::Shapes;

/// A gap wider than this, in capital heights, starts a new [`Line`].
const WIDE_GAP: f32 = 2.2;

/// One press, typewriter or writer.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    fonts: &'a Fonts,
    font: &'a Font,
    /// A writer's letters are no one font's, so some come from here.
    borrowed: Option<(&'a Font, u64)>,
    pub by_hand: bool,
    pub size: f32,
    stretch: f32,
    slant: f32,
    tracking: f32,
    word_space: f32,
    /// How far each character strays from its place and shape.
    unsteadiness: f32,
    small_capitals: bool,
    /// Many typewriters had no figure one, and their users typed a small L.
    l_for_one: bool,
    /// Very small type has its descenders cut short, to set lines close.
    descent: f32,
}

impl<'a> Style<'a> {
    pub fn plain(fonts: &'a Fonts, family: Family, rng: &mut Rng) -> Self {
        Self {
            fonts,
            font: fonts.choose(family, rng),
            borrowed: None,
            by_hand: family == Family::Hand,
            size: 1.0,
            stretch: 1.0,
            slant: 0.0,
            tracking: 0.0,
            word_space: 1.0,
            unsteadiness: 0.0,
            small_capitals: false,
            l_for_one: false,
            descent: 1.0,
        }
    }

    pub fn varied(fonts: &'a Fonts, family: Family, rng: &mut Rng) -> Self {
        let mut style = Self::plain(fonts, family, rng);
        style.stretch = rng.jitter(0.11).exp();
        style.tracking =
            if rng.chance(0.12) { rng.between(0.05, 0.3) } else { rng.between(-0.07, 0.06) };
        style.word_space = rng.between(0.8, 1.5);
        match family {
            Family::Print => {
                style.unsteadiness = rng.f32().powi(3) * 0.03;
                style.small_capitals = rng.chance(0.03);
                if rng.chance(0.25) {
                    style.descent = rng.between(0.55, 1.0);
                    style.stretch *= rng.between(1.0, 1.25);
                }
            }
            Family::Typewriter => {
                style.unsteadiness = rng.f32() * 0.04;
                style.word_space = 1.0;
                style.l_for_one = rng.chance(0.2);
                style.tracking = rng.between(-0.1, 0.05);
            }
            Family::Hand => {
                style.unsteadiness = rng.between(0.03, 0.11);
                style.slant = rng.between(-0.15, 0.45);
                style.borrowed = rng.bool().then(|| (fonts.choose(family, rng), rng.u64(..)));
                style.stretch *= 1.1;
            }
        }
        style
    }

    fn glyph(&self, character: char, rng: &mut Rng) -> Option<Glyph> {
        if "♂♀☿".contains(character) && (self.by_hand || rng.chance(0.75)) {
            return Some(sex_sign(character, rng));
        }
        let drawn_as = if character == '1' && self.l_for_one { 'l' } else { character };
        let borrowed = self.borrowed.filter(|(_, which)| which >> (character as u32 % 64) & 1 == 1);
        self.fonts.glyph(borrowed.map_or(self.font, |(font, _)| font), drawn_as).cloned()
    }
}

/// Text set so far, with the lines that a reader should find in it.
#[derive(Default)]
pub struct Block {
    pub printed: Shapes,
    pub written: Shapes,
    pub lines: Vec<Line>,
}

/// Characters in one style within a row.
pub struct Run<'a> {
    pub text: String,
    pub style: Style<'a>,
    pub gap_before: f32,
    pub rise: f32,
}

impl Block {
    /// One row, starting at the origin on a baseline at zero.
    pub fn row(runs: &[Run], rng: &mut Rng) -> Self {
        let mut block = Self::default();
        let mut pieces: Vec<(Line, Rect, bool)> = vec![];
        let mut pen = 0.0;
        for run in runs {
            pen += run.gap_before;
            let Some((text, extent)) = block.set(run, &mut pen, rng) else { continue };
            let by_hand = run.style.by_hand;
            let spans = Vec::from_iter(by_hand.then_some((extent.x0, extent.x1)));
            match pieces.last_mut() {
                Some((line, so_far, all_by_hand)) if extent.x0 - so_far.x1 < WIDE_GAP => {
                    if extent.x0 - so_far.x1 > 0.4 && !text.starts_with(' ') {
                        line.text = format!("{} ", line.text.trim_end());
                    }
                    line.text += &text;
                    line.by_hand.extend(spans);
                    // Print sets the height of a line that was filled in by hand.
                    let level = if *all_by_hand && !by_hand { extent } else { *so_far };
                    *so_far = Rect::new(so_far.x0, level.y0, extent.x1.max(so_far.x1), level.y1);
                    *all_by_hand &= by_hand;
                }
                _ => pieces.push((
                    Line { text, place: extent.into(), by_hand: spans },
                    extent,
                    by_hand,
                )),
            }
        }
        for (line, extent, _) in pieces {
            let share = |x: f32| (x - extent.x0) / extent.width();
            block.lines.push(Line {
                text: line.text.split_whitespace().collect::<Vec<_>>().join(" "),
                place: extent.into(),
                by_hand: line.by_hand.iter().map(|&(from, to)| (share(from), share(to))).collect(),
            });
        }
        block
    }

    pub fn text(text: &str, style: Style, rng: &mut Rng) -> Self {
        Self::row(&[Run { text: text.into(), style, gap_before: 0.0, rise: 0.0 }], rng)
    }

    /// Returns the characters that could be drawn, and their extent at capital height.
    fn set(&mut self, run: &Run, pen: &mut f32, rng: &mut Rng) -> Option<(String, Rect)> {
        let style = run.style;
        let (mut text, mut extent) = (String::new(), None::<Rect>);
        for character in run.text.chars() {
            let small = style.small_capitals && character.is_ascii_lowercase();
            let character = if small { character.to_ascii_uppercase() } else { character };
            let Some(glyph) = style.glyph(character, rng) else { continue };
            text.push(character);
            let Some(outline) = glyph.outline else {
                *pen += (glyph.advance.max(0.35) * style.word_space + style.tracking) * style.size;
                continue;
            };
            let stray = style.unsteadiness;
            let bend = if style.by_hand { stray } else { 0.0 };
            let size = style.size * (1.0 + rng.jitter(bend * 1.2)) * if small { 0.78 } else { 1.0 };
            let slant = style.slant + rng.jitter(stray);
            let origin =
                Point::new(*pen + rng.jitter(stray * 0.5), rng.jitter(stray * 0.8) - run.rise);
            let (phase_x, phase_y) = (rng.between(0.0, TAU), rng.between(0.0, TAU));
            let place = |mut p: Point| {
                p.y = p.y.min(p.y * style.descent);
                if bend > 0.0 {
                    p = p + Point::new((p.y * 4.5 + phase_x).sin(), (p.x * 5.0 + phase_y).sin())
                        * (bend * 0.7);
                }
                origin + Point::new(p.x * style.stretch - p.y * slant, p.y) * size
            };
            let shapes = if style.by_hand { &mut self.written } else { &mut self.printed };
            shapes.add_path(&outline, place);
            let edge = |x: f32| place(Point::new(x, -0.4)).x;
            let (left, right) = (edge(outline.bounds().left()), edge(outline.bounds().right()));
            let own = Rect::new(left, -style.size - run.rise, right, -run.rise);
            extent = Some(extent.map_or(own, |so_far| so_far.union(own)));
            *pen += (glyph.advance * style.stretch + style.tracking) * size;
        }
        Some((text, extent?))
    }

    pub fn extent(&self) -> Option<Rect> {
        self.lines.iter().map(|line| line.place.bounds()).reduce(Rect::union)
    }

    /// Takes in `other`, turned by `angle` about its origin, which lands on `at`.
    pub fn add(&mut self, other: &Self, at: Point, angle: f32) {
        let frame = TurnedRect { centre: at, angle, ..TurnedRect::default() };
        let place = |point| frame.at(point);
        self.printed.add(&other.printed, place);
        self.written.add(&other.written, place);
        let moved = |line: &Line| Line { place: line.place.mapped(place), ..line.clone() };
        self.lines.extend(other.lines.iter().map(moved));
    }
}

/// Few fonts have these signs, and writers draw them in many ways.
fn sex_sign(sign: char, rng: &mut Rng) -> Glyph {
    let radius = rng.between(0.2, 0.33);
    let centre = Point::new(0.45, if sign == '♂' { -radius } else { rng.between(-0.75, -0.5) });
    let mut strokes = Shapes::default();
    strokes.dot(centre, radius);
    if sign == '♂' {
        let up = Point::towards(rng.between(-1.55, -0.7));
        let tip = centre + up * (radius + rng.between(0.35, 0.65));
        let (back, side) =
            (tip - up * rng.between(0.15, 0.3), up.normal() * rng.between(0.12, 0.24));
        strokes.polyline(&[centre + up * radius, tip]).polyline(&[back + side, tip, back - side]);
    } else {
        let at = |x: f32, y: f32| centre + Point::new(x, y);
        let (stem, arm) = (rng.between(0.4, 0.65), rng.between(0.18, 0.33));
        let bar = radius + stem * rng.between(0.4, 0.6);
        strokes.polyline(&[at(0.0, radius), at(rng.jitter(0.04), radius + stem)]);
        strokes.polyline(&[at(-arm, bar), at(arm, bar + rng.jitter(0.04))]);
        if sign == '☿' {
            strokes.polyline(&[
                at(-0.25, -radius - 0.25),
                at(0.0, -radius),
                at(0.25, -radius - 0.25),
            ]);
        }
    }
    Glyph { outline: strokes.stroked(rng.between(0.06, 0.13)).path(), advance: 1.05 }
}
