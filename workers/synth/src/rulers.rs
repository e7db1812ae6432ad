//! Rulers whose scale is known, and the sheets that they lie on. One unit is a millimetre.

use fastrand::Rng;
use pinscribe_imaging::geometry::{Point, Rect};

use crate::canvas::{Canvas, tinted};
use crate::card::{Card, Class, Pose};
use crate::chance::Chance;
use crate::fonts::Family;
use crate::scene::{Photo, Scene};
use crate::shapes::Shapes;
use crate::typeset::{Block, Style};
use crate::{Generator, props};

/// The ticks along one edge.
#[derive(Clone, Copy)]
pub struct Graduation {
    /// The millimetres from one longest tick to the next.
    pub unit: f32,
    /// Into how many parts that is divided, then each of those, and so on.
    pub parts: &'static [u32],
    /// By how much the numerals rise, or 0 for none.
    pub step: u32,
    pub word: &'static str,
}

impl Graduation {
    pub const CENTIMETRES: Self = Self { unit: 10.0, parts: &[2, 5], step: 1, word: "" };
    pub const INCHES: Self = Self { unit: 25.4, parts: &[2, 2, 2, 2], step: 1, word: "" };
}

#[derive(Clone, Copy)]
pub enum Design {
    Edge(Graduation),
    BothEdges(Graduation, Graduation),
    /// Blocks of one `unit`, dark and light in turn, of which the first has `parts`.
    Blocks(Graduation),
    /// Ten millimetres with longer ticks at the ends, and these words.
    Card(&'static str),
    /// A plain line, and these words.
    Bar(&'static str),
}

/// A ruler on a sheet.
pub struct Laid<'a> {
    pub ruler: &'a Card,
    pub centre: Point,
    pub angle: f32,
    pub px_per_cm: f32,
}

struct Drawing<'a> {
    style: Style<'a>,
    marks: Shapes,
    text: Block,
    stroke: f32,
}

impl Drawing<'_> {
    fn tick(&mut self, x: f32, from: f32, to: f32) {
        self.marks.rect(Rect::new(
            x - self.stroke / 2.0,
            from.min(to),
            x + self.stroke / 2.0,
            from.max(to),
        ));
    }

    /// Centred on `x`.
    fn write(&mut self, words: &str, x: f32, baseline: f32, rng: &mut Rng) {
        let block = Block::text(words, self.style, rng);
        self.text.add(
            &block,
            Point::new(x - block.extent().map_or(0.0, |extent| extent.centre().x), baseline),
            0.0,
        );
    }

    fn number(&mut self, graduation: Graduation, length: f32, baseline: f32, rng: &mut Rng) {
        for count in (1..=(length / graduation.unit) as u32).filter(|_| graduation.step > 0) {
            self.write(
                &(count * graduation.step).to_string(),
                count as f32 * graduation.unit,
                baseline,
                rng,
            );
        }
    }

    /// `way` is 1 from the upper edge, and -1 from the lower.
    fn edge(
        &mut self,
        graduation: Graduation,
        length: f32,
        (edge, way): (f32, f32),
        rng: &mut Rng,
    ) {
        let (divisions, short) = (graduation.parts.iter().product::<u32>(), rng.between(2.0, 3.2));
        let spacing = graduation.unit / divisions as f32;
        let rise = rng.between(2.0, 3.0) / graduation.parts.len().max(1) as f32;
        for tick in 0..=(length / spacing) as u32 {
            let strides = graduation.parts.iter().rev().scan(1, |stride, parts| {
                *stride *= parts;
                Some(*stride)
            });
            let level = strides.filter(|stride| tick % stride == 0).count();
            self.tick(tick as f32 * spacing, edge, edge + way * (short + rise * level as f32));
        }
        let middle = edge
            + way * (short + rise * graduation.parts.len() as f32 + 0.9 + self.style.size / 2.0);
        self.number(graduation, length, middle + self.style.size / 2.0, rng);
        self.style.size *= 0.75;
        self.write(graduation.word, 0.38 * graduation.unit, middle + self.style.size / 2.0, rng);
        self.style.size /= 0.75;
    }

    fn blocks(&mut self, graduation: Graduation, length: f32, rng: &mut Rng) {
        let (unit, divisions) = (graduation.unit, graduation.parts.iter().product::<u32>());
        let (top, foot, count) =
            (rng.between(3.0, 6.0), rng.between(7.5, 9.0), (length / unit) as u32);
        (0..divisions).for_each(|tick| self.tick(tick as f32 * unit / divisions as f32, 0.0, top));
        for block in 0..=count {
            let x = block as f32 * unit;
            self.tick(x, 0.0, foot);
            if block % 2 == 1 && block < count {
                self.marks.rect(Rect::new(x, top, x + unit, foot));
            }
        }
        for y in [top, foot] {
            self.marks.rect(Rect::new(
                0.0,
                y - self.stroke / 2.0,
                count as f32 * unit,
                y + self.stroke / 2.0,
            ));
        }
        let baseline = foot + 1.5 + self.style.size;
        self.number(graduation, length, baseline, rng);
        self.write(graduation.word, 2.0, baseline + 1.8 * self.style.size, rng);
    }
}

impl Generator {
    /// `length` is that of its graduation, from x = 0. The owner's name tells it from others.
    pub fn graduated(&self, design: Design, length: f32, owner: &str, rng: &mut Rng) -> Card {
        let mut style = Style::plain(&self.fonts, Family::Print, rng);
        style.size = rng.between(2.0, 2.9);
        let mut drawing = Drawing {
            style,
            marks: Shapes::default(),
            text: Block::default(),
            stroke: rng.between(0.16, 0.26),
        };
        let (height, owner_at) = match design {
            Design::Edge(graduation) => {
                drawing.edge(graduation, length, (0.0, 1.0), rng);
                (19.0, 16.5)
            }
            Design::BothEdges(upper, lower) => {
                drawing.edge(upper, length, (0.0, 1.0), rng);
                drawing.edge(lower, length, (28.0, -1.0), rng);
                (28.0, 15.3)
            }
            Design::Blocks(graduation) => {
                drawing.blocks(graduation, length, rng);
                (21.0, 18.5)
            }
            Design::Card(words) => {
                (0..=10).for_each(|tick| {
                    drawing.tick(
                        tick as f32 * length / 10.0,
                        0.8,
                        if tick % 10 == 0 { 5.8 } else { 2.8 },
                    )
                });
                drawing.style.size = 1.4;
                drawing.write(words, length * 0.55, 5.6, rng);
                (7.0, 0.0)
            }
            Design::Bar(words) => {
                drawing.style.size = length * rng.between(0.07, 0.11);
                drawing.marks.rect(Rect::new(
                    0.0,
                    0.25 * length,
                    length,
                    length * rng.between(0.27, 0.29),
                ));
                drawing.write(words, length / 2.0, 0.2 * length, rng);
                (0.4 * length, 0.0)
            }
        };
        drawing.write(owner, length * rng.between(0.45, 0.65), owner_at, rng);
        let (paper, ink) =
            if rng.chance(0.3) { (0.08, 0.9) } else { (rng.between(0.65, 0.95), 0.1) };
        let margin = (0.15 * length).min(4.0);
        let mut card = Card::blank(
            Class::Ruler,
            Rect::new(-margin, 0.0, length + margin, height),
            tinted([paper; 3], 0.015, rng),
        );
        card.print(drawing.marks, [ink; 3]);
        card.print(drawing.text.printed, [ink; 3]);
        card
    }

    /// A pressed plant with a label and a colour chart, under these rulers.
    pub fn sheet(&self, size: (usize, usize), rulers: &[Laid], rng: &mut Rng) -> Photo {
        let mut canvas = Canvas::filled(size, tinted([0.88, 0.86, 0.8], 0.03, rng));
        let (frame, side) = (canvas.bounds(), size.0.min(size.1) as f32);
        canvas.mottle(5.0, 0.02, rng);
        props::plant(&mut canvas, frame.centre(), 0.4 * side, rng);
        let mut scene = Scene::on(canvas, rng);
        for (card, at) in [(self.label(rng), 0.8), (props::colour_chart(rng), 0.2)] {
            let (centre, scale) = (
                Point::new(at * frame.x1, 0.88 * frame.y1),
                0.27 * side / card.extent.width().max(card.extent.height()),
            );
            scene.place(&card, Pose { centre, angle: rng.jitter(0.02), scale }, rng);
        }
        for &Laid { ruler, centre, angle, px_per_cm } in rulers {
            scene.place(ruler, Pose { centre, angle, scale: px_per_cm / 10.0 }, rng);
        }
        scene.photograph(rng.between(0.4, 0.8), rng)
    }
}
