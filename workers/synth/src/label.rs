//! Designs one label: its wording, how that is set, and the code or side text beside it.

use std::f32::consts::FRAC_PI_2;

use fastrand::Rng;
use pinscribe_imaging::geometry::{Point, Rect};
use rxing::{BarcodeFormat, EncodeHints, MultiFormatWriter, Writer};

use crate::Generator;
use crate::card::{Card, Code};
use crate::chance::Chance;
use crate::fonts::Family;
use crate::shapes::Shapes;
use crate::stock::{self, Design};
use crate::typeset::{Block, Run, Style};

impl Generator {
    /// Any label that a collection might hold, in any condition.
    pub fn label(&self, rng: &mut Rng) -> Card {
        let identifier = rng.chance(0.17);
        let blank = !identifier && rng.chance(0.015);
        let long = !identifier && rng.chance(0.03);
        let rule = match (identifier, long) {
            (true, _) => "{identifier}",
            (_, true) => "{ownership}|{determination}|{event}|{ecology}",
            _ => "{label}",
        };
        let wording = self.grammar.expand(rule, rng);
        let family = match rng.f32() {
            roll if roll < 0.17 && !identifier => Family::Hand,
            roll if roll < 0.42 => Family::Typewriter,
            _ => Family::Print,
        };
        let mut design = Design { modern: identifier, ..Design::default() };
        design.text = self.compose(&wording, family, &mut design.rules, rng);
        let extent = design.extent();
        if identifier && rng.chance(0.7) {
            let square = [BarcodeFormat::QR_CODE, BarcodeFormat::DATA_MATRIX];
            let format = if rng.chance(0.2) { BarcodeFormat::CODE_128 } else { *rng.pick(&square) };
            let content = wording.chars().filter(|c| c.is_ascii_graphic() && *c != '|').take(40);
            add_code(&mut design, content.collect(), format, rng);
        } else if rng.chance(0.05) {
            self.add_side_text(&mut design, extent, rng);
        } else if blank {
            design.text = Block::default();
            design.also_covers = Some(extent);
        }
        stock::any(design, rng)
    }

    /// A cleanly printed label that says exactly `text`, with a code if one is given.
    pub fn plain_label(
        &self,
        text: &str,
        code: Option<(&str, BarcodeFormat)>,
        rng: &mut Rng,
    ) -> Card {
        let style = Style::plain(&self.fonts, Family::Print, rng);
        let mut design = Design::default();
        for (index, row) in text.lines().enumerate() {
            let baseline = Point::new(0.0, index as f32 * 1.7);
            design.text.add(&Block::text(row, style, rng), baseline, 0.0);
        }
        if text.is_empty() {
            design.also_covers = Some(Rect::new(0.0, 0.0, 10.0, 4.0));
        }
        if let Some((content, format)) = code {
            add_code(&mut design, content.into(), format, rng);
        }
        stock::clean(design, rng)
    }

    fn compose(&self, wording: &str, family: Family, rules: &mut Shapes, rng: &mut Rng) -> Block {
        let mut style = Style::varied(&self.fonts, family, rng);
        let form = family != Family::Hand && rng.chance(0.35);
        let hand = Style::varied(&self.fonts, Family::Hand, rng);
        let (tight, restyled, underlined) = (rng.chance(0.3), rng.chance(0.25), rng.chance(0.12));
        let mut filling_in = false;
        let mut rows = vec![];
        for mut text in wrap(wording, rng) {
            if tight {
                text = text.replace(". ", ".").replace(", ", ",").replace(": ", ":");
            }
            if restyled && family != Family::Hand && rng.chance(0.5) {
                let family = *rng.pick(&[Family::Print, Family::Print, Family::Typewriter]);
                style = Style::varied(&self.fonts, family, rng);
                style.size = rng.between(0.7, 1.45);
            }
            let mut runs = vec![];
            for (index, part) in text.split(['«', '»']).enumerate() {
                filling_in ^= index > 0;
                let mut run = Run { text: part.into(), style, gap_before: 0.0, rise: 0.0 };
                if filling_in && form && rng.chance(0.8) {
                    run.style = hand;
                    let short = part.chars().count() < 4;
                    run.style.size = rng.between(0.9, if short { 1.9 } else { 1.5 });
                    run.rise =
                        rng.jitter(if short { 0.25 } else { 0.12 }) - 0.4 * (run.style.size - 1.0);
                }
                if filling_in && index > 0 && part.chars().count() < 6 && rng.chance(0.4) {
                    run.gap_before = rng.scale_between(0.5, 6.0) - 0.8;
                }
                runs.push(run);
            }
            let row = Block::row(&runs, rng);
            rows.extend(row.extent().map(|extent| (row, extent)));
        }

        let widest = rows.iter().map(|(_, extent)| extent.x1).fold(0.0, f32::max);
        let alignment = *rng.pick(&[0.0, 0.0, 0.0, 0.5, 0.5]);
        let ragged = family == Family::Hand || rng.chance(0.15);
        let leading = match family {
            Family::Hand => rng.between(0.35, 1.1),
            _ if rng.chance(0.1) => rng.between(0.9, 2.2),
            _ => rng.scale_between(0.2, 0.95),
        };
        let (mut block, mut top) = (Block::default(), 0.0);
        for (row, extent) in rows {
            let share = if ragged { rng.f32() } else { alignment };
            // The longest piece sets the row's place, and a note beside it may reach into other rows.
            let longest = row.lines.iter().max_by(|a, b| a.place.width.total_cmp(&b.place.width));
            let rise = longest.map_or(0.0, |line| line.place.bounds().y0);
            let at = Point::new((widest - extent.x1) * share, top - rise);
            let tilt = if family == Family::Hand { rng.jitter(0.02) } else { 0.0 };
            block.add(&row, at, tilt);
            if (underlined || form) && rng.chance(if underlined { 0.6 } else { 0.25 }) {
                let (from, to) = if form { (0.0, widest) } else { (at.x, at.x + extent.x1) };
                let y = at.y + rng.between(0.08, 0.3);
                stock::rule(rules, Point::new(from, y), Point::new(to, y), form && rng.bool(), rng);
            }
            top = at.y + leading * rng.between(0.9, 1.1);
        }
        block
    }

    fn add_side_text(&self, design: &mut Design, beside: Rect, rng: &mut Rng) {
        let mut style = Style::varied(&self.fonts, Family::Print, rng);
        style.size = rng.between(0.6, 1.0);
        let wording = self.grammar.expand(
            rng.pick::<&str>(&["{acronym}", "{year}", "{status}", "{acronym}|{word}"]),
            rng,
        );
        let (side, turn) = (*rng.pick(&[-1.0, 1.0]), *rng.pick(&[-1.0, -1.0, 1.0]));
        let mut x = beside.centre().x + side * (beside.width() / 2.0 + rng.between(0.4, 1.0));
        if rng.chance(0.6) {
            let ends = [beside.y0 - 0.5, beside.y1 + 0.5].map(|y| Point::new(x, y));
            stock::rule(&mut design.rules, ends[0], ends[1], false, rng);
        }
        x += side * 0.9;
        for text in wording.replace(['«', '»'], "").split('|').take(2) {
            let row = Block::text(text, style, rng);
            let Some(extent) = row.extent() else { continue };
            let start =
                Point::new(x - turn * style.size / 2.0, beside.centre().y - turn * extent.x1 / 2.0);
            design.text.add(&row, start, turn * FRAC_PI_2);
            x += side * style.size * 1.5;
        }
    }
}

/// Breaks the wording into rows, at its own marks or wherever the label's width runs out.
fn wrap(wording: &str, rng: &mut Rng) -> Vec<String> {
    let flowing = rng.chance(0.25);
    let width = if flowing { rng.usize(13..30) } else { rng.usize(20..32) };
    let wording = if flowing { wording.replace('|', " ") } else { wording.into() };
    let mut rows = vec![];
    for phrase in wording.split('|') {
        let mut row = String::new();
        for word in phrase.split(' ') {
            if !row.is_empty() && row.chars().count() + word.chars().count() >= width {
                rows.push(std::mem::take(&mut row));
            }
            row = if row.is_empty() { word.into() } else { format!("{row} {word}") };
        }
        rows.push(row);
    }
    rows
}

fn add_code(design: &mut Design, text: String, format: BarcodeFormat, rng: &mut Rng) {
    let hints = EncodeHints { Margin: Some("0".into()), ..EncodeHints::default() };
    let Ok(matrix) = MultiFormatWriter.encode_with_hints(&text, &format, 0, 0, &hints) else {
        return;
    };
    let (columns, rows) = (matrix.getWidth() as f32, matrix.getHeight() as f32);
    let (beside, gap) = (design.extent(), rng.between(0.6, 1.8));
    let place = if rows == 1.0 {
        let (width, height) = (beside.width().max(columns * 0.13), rng.between(2.0, 4.0));
        let top = if rng.bool() { beside.y1 + 0.5 } else { beside.y0 - 0.5 - height };
        Rect::new(0.0, top, width, top + height)
            .shifted(Point::new(beside.centre().x - width / 2.0, 0.0))
    } else {
        let height = (beside.height() * rng.between(0.9, 1.4)).max(rng.between(4.0, 7.5));
        let width = height * columns / rows;
        let level = beside.centre().y - height / 2.0;
        let corner = match rng.u8(..5) {
            0..3 => Point::new(beside.x0 - gap - width, level),
            3 => Point::new(beside.x1 + gap, level),
            _ => Point::new(beside.x1 - width * rng.between(1.0, 1.5), beside.y0 - 0.6 - height),
        };
        Rect::new(0.0, 0.0, width, height).shifted(corner)
    };
    let module = Point::new(place.width() / columns, place.height() / rows);
    for y in 0..matrix.getHeight() {
        for x in (0..matrix.getWidth()).filter(|&x| matrix.get(x, y)) {
            let corner = place.origin() + Point::new(x as f32 * module.x, y as f32 * module.y);
            design.modules.rect(Rect::new(0.0, 0.0, module.x, module.y).shifted(corner));
        }
    }
    design.also_covers = Some(if rows == 1.0 {
        place.grown(0.3).union(Rect { x0: place.x0 - 1.2, x1: place.x1 + 1.2, ..place })
    } else {
        place
    });
    design.code = Some(Code { text, place: place.into() });
}
