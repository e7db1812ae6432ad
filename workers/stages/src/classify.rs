//! Decodes a label's codes, and tells its kind and its script.

use pinscribe_imaging::geometry::{Rect, TurnedRect};
use pinscribe_imaging::resample::{cut, quantiles};
use pinscribe_proto::{Code, Flag, Kind, Label, Layout, Script};
use pinscribe_text::wording::is_identifier;
use pinscribe_vision::{read_code, rows};

use crate::{Crop, Result, Tools, layout, shapes};

pub fn run(tools: &mut Tools, label: &mut Label, crop: &Crop) -> Result<()> {
    let layout = layout::of(tools, label, crop)?;
    let decoded: Vec<_> = layout
        .codes
        .iter()
        .map(|place| read_code(crop.grey(), shapes::turned(Some(*place))))
        .collect();
    let row_text = |row: &Vec<usize>| {
        row.iter().map(|&i| layout.lines[i].text.as_str()).collect::<Vec<_>>().join(" ")
    };
    let text = rows(&layout::places(layout)).iter().map(row_text).collect::<Vec<_>>().join("\n");
    let script = script_of(layout);

    let kind = if decoded.iter().any(Option::is_some) || is_identifier(&text) {
        Kind::Identifier
    } else if layout.lines.is_empty() && decoded.is_empty() {
        Kind::Empty
    } else {
        Kind::Text
    };
    label.set_kind(kind);
    if kind != Kind::Empty {
        label.set_script(script);
    } else if has_marks(crop) {
        label.flag(Flag::MarksUnread);
    }
    if script != Script::Printed {
        label.flag(Flag::Handwriting);
    }
    if decoded.contains(&None) {
        label.flag(Flag::CodeUnread);
    }
    label.codes = decoded
        .into_iter()
        .flatten()
        .map(|code| Code { format: code.format, text: code.text })
        .collect();
    label.codes.dedup();
    Ok(())
}

fn script_of(layout: &Layout) -> Script {
    let characters = layout.lines.iter().flat_map(|line| line.text.chars().zip(&line.handwriting));
    let by_hand: Vec<f32> = characters
        .filter(|(c, _)| c.is_alphanumeric() || "♂♀☿".contains(*c))
        .map(|(_, p)| *p)
        .collect();
    let written = by_hand.iter().filter(|&&probability| probability > 0.5).count();
    if written * 10 > by_hand.len() * 8 {
        Script::Handwritten
    } else if written >= 2 || by_hand.iter().any(|&probability| probability > 0.8) {
        Script::Mixed
    } else {
        Script::Printed
    }
}

/// Whether there is more on the paper than a pin hole or two.
fn has_marks(crop: &Crop) -> bool {
    let mut middle = TurnedRect::from(Rect::of_size(crop.colour.dimensions()));
    (middle.width, middle.height) = (middle.width * 0.75, middle.height * 0.7);
    let [darkest, paper] = quantiles(&cut(crop.grey(), middle, (128, 64)), [0.015, 0.5]);
    paper - darkest > 15
}
