//! Checks each reading and flags what a person should see. It drops and rewrites nothing.

use pinscribe_imaging::geometry::{Rect, TurnedRect};
use pinscribe_proto::{Flag, Kind, Label, Photo};
use pinscribe_text::wording::{VOUCHED, compose_accents, is_plausible};

use crate::{layout, shapes};

const SURE_BOX: f32 = 0.86;

pub fn run(photo: &mut Photo) {
    let frame = Rect::of_size((photo.width, photo.height));
    let lines = Vec::from_iter(photo.labels.iter().map(lines_in_photo));
    let labels = photo.labels.iter_mut().enumerate();
    for (at, label) in labels.filter(|(_, label)| label.kind() != Kind::Empty) {
        (label.text, label.confidences) =
            compose_accents(label.text.chars().zip(label.confidences.iter().copied()));
        if label.confidence() < VOUCHED {
            label.flag(Flag::Doubtful);
        }
        if !label.text.is_empty() && !is_plausible(&label.text) {
            label.flag(Flag::Implausible);
        }
        if label.box_agreement < SURE_BOX || shares_a_line(at, &lines) {
            label.flag(Flag::DoubtfulBox);
        }
        if runs_off(&lines[at], shapes::rect(label.crop), frame) {
            label.flag(Flag::CutOff);
        }
    }
}

fn lines_in_photo(label: &Label) -> Vec<TurnedRect> {
    let in_photo = |point| shapes::rect(label.crop).origin() + point * (1.0 / label.crop_scale);
    label.layout.iter().flat_map(layout::places).map(|line| line.mapped(in_photo)).collect()
}

/// Where two labels have read the same line, the box of one reaches into the other.
fn shares_a_line(own: usize, lines: &[Vec<TurnedRect>]) -> bool {
    let holds = |line: &TurnedRect, other: &TurnedRect| {
        let offset = line.offset_of(other.centre);
        offset.x.abs() < line.width / 2.0 && offset.y.abs() < line.height / 2.0
    };
    let mut others =
        lines.iter().enumerate().filter(|(at, _)| *at != own).flat_map(|(_, lines)| lines);
    others.any(|other| lines[own].iter().any(|line| holds(line, other) || holds(other, line)))
}

/// Whether text comes so near the edge of the photo or the crop that more may lie beyond.
fn runs_off(lines: &[TurnedRect], crop: Rect, frame: Rect) -> bool {
    lines.iter().any(|line| {
        let leaves = |area: Rect, reach: f32| {
            let grown = line.grown(reach * line.height, (reach - 0.1) * line.height);
            !grown.corners().into_iter().all(|corner| area.contains(corner))
        };
        leaves(frame, 0.15) || leaves(crop, 0.0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_labels_that_read_the_same_line_share_one() {
        let line = |top: f32, width: f32| TurnedRect::from(Rect::new(0.0, top, width, top + 10.0));
        let lines = [
            vec![line(0.0, 90.0), line(31.0, 40.0)],
            vec![line(30.0, 100.0)],
            vec![line(42.0, 100.0)],
        ];
        assert_eq!([0, 1, 2].map(|own| shares_a_line(own, &lines)), [true, true, false]);
    }
}
