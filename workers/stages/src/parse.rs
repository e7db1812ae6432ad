//! Checks each reading and flags what a person should see. It drops and rewrites nothing.

use pinscribe_imaging::geometry::Rect;
use pinscribe_proto::{Flag, Kind, Label, Photo};
use pinscribe_text::wording::{VOUCHED, compose_accents, is_plausible};

use crate::{layout, shapes};

const SURE_BOX: f32 = 0.86;

pub fn run(photo: &mut Photo) {
    let frame = Rect::of_size((photo.width, photo.height));
    for label in photo.labels.iter_mut().filter(|label| label.kind() != Kind::Empty) {
        (label.text, label.confidences) =
            compose_accents(label.text.chars().zip(label.confidences.iter().copied()));
        if label.confidence() < VOUCHED {
            label.flag(Flag::Doubtful);
        }
        if !label.text.is_empty() && !is_plausible(&label.text) {
            label.flag(Flag::Implausible);
        }
        if label.box_agreement < SURE_BOX {
            label.flag(Flag::DoubtfulBox);
        }
        if runs_off(label, frame) {
            label.flag(Flag::CutOff);
        }
    }
}

/// Whether text comes so near the edge of the photo or the crop that more may lie beyond.
fn runs_off(label: &Label, frame: Rect) -> bool {
    let Some(layout) = &label.layout else { return false };
    let crop = shapes::rect(label.crop);
    layout::places(layout).into_iter().any(|line| {
        let leaves = |area: Rect, reach: f32| {
            let grown = line.grown(reach * line.height, (reach - 0.1) * line.height);
            let corners =
                grown.corners().map(|corner| crop.origin() + corner * (1.0 / label.crop_scale));
            !corners.into_iter().all(|corner| area.contains(corner))
        };
        leaves(frame, 0.15) || leaves(crop, 0.0)
    })
}
