//! Takes a finished photo back to an earlier stage, so that it can be processed again from there.

use pinscribe_proto::{Flag, Kind, Label, Photo, Stage};

use crate::Models;

fn flagged_by(flag: Flag, label: &Label) -> Stage {
    match flag {
        Flag::Unspecified | Flag::Unchecked => Stage::Detect,
        Flag::Handwriting | Flag::CodeUnread => Stage::Classify,
        Flag::MarksUnread if label.kind() == Kind::Empty => Stage::Classify,
        Flag::MarksUnread => Stage::Ocr,
        Flag::Doubtful | Flag::Implausible | Flag::CutOff | Flag::DoubtfulBox => Stage::Parse,
    }
}

/// Removes all that `stage` and the stages after it added.
pub fn rewind(photo: &mut Photo, stage: Stage) {
    let models = &mut photo.recipe.get_or_insert_default().models;
    if stage <= Stage::Detect {
        models.clear();
        photo.labels.clear();
        (photo.strips, photo.scale) = Default::default();
    }
    if stage <= Stage::Ocr {
        for role in Models::OPTIONAL_ROLES.into_iter().chain([Models::WORDS_ROLE]) {
            models.remove(role);
        }
    }
    for label in &mut photo.labels {
        let kept = label.flags().filter(|&flag| flagged_by(flag, label) < stage);
        label.flags = kept.map(i32::from).collect();
        if stage <= Stage::Classify {
            (label.kind, label.script, label.codes, label.layout) = Default::default();
        }
        if stage <= Stage::Orient {
            (label.rotate_cw, label.upright) = Default::default();
        }
        if stage <= Stage::Ocr {
            (label.text, label.confidences, label.lines_reread) = Default::default();
        }
    }
}
