//! Gives labels their ids, as a photo is recorded.

use pinscribe_catalog::decisions::SAME_LABEL;
use pinscribe_catalog::ids;
use pinscribe_proto::Photo;

use crate::shapes;

/// `earlier` is what the log has for the same image. A label keeps the id of the earlier one that
/// it overlaps most, and no id is used twice.
pub fn give_ids(photo: &mut Photo, earlier: Option<&Photo>) {
    photo.labels.iter_mut().for_each(|label| label.id.clear());
    photo.labels_minted = earlier.map_or(0, |earlier| earlier.labels_minted);
    let mut pairs = vec![];
    for old in earlier.iter().flat_map(|earlier| &earlier.labels) {
        let overlaps =
            photo.labels.iter().map(|new| shapes::rect(new.bounds).iou(shapes::rect(old.bounds)));
        pairs.extend(
            overlaps
                .enumerate()
                .filter(|(_, iou)| *iou >= SAME_LABEL)
                .map(|(index, iou)| (iou, index, &old.id)),
        );
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, index, id) in pairs {
        if photo.labels[index].id.is_empty() && photo.labels.iter().all(|label| label.id != *id) {
            photo.labels[index].id.clone_from(id);
        }
    }
    for label in photo.labels.iter_mut().filter(|label| label.id.is_empty()) {
        photo.labels_minted += 1;
        label.id = ids::label(&photo.image_id, photo.labels_minted);
    }
}

#[cfg(test)]
mod tests {
    use pinscribe_imaging::geometry::Rect;
    use pinscribe_proto::Label;

    use super::*;

    fn detected(tops: &[f32], earlier: Option<&Photo>) -> Photo {
        let label = |&top: &f32| Label {
            bounds: Some(shapes::rect_message(Rect::new(0.0, top, 90.0, top + 50.0))),
            ..Label::default()
        };
        let mut photo = Photo {
            image_id: "0".repeat(32),
            labels: tops.iter().map(label).collect(),
            ..Photo::default()
        };
        give_ids(&mut photo, earlier);
        photo
    }

    #[test]
    fn ids_follow_overlap_and_retired_ones_never_return() {
        let first = detected(&[100.0, 200.0], None);
        let second = detected(&[0.0, 104.0], Some(&first));
        let third = detected(&[104.0, 200.0], Some(&second));
        let serials = |photo: &Photo| {
            photo.labels.iter().map(|label| label.id[18..].to_owned()).collect::<Vec<_>>()
        };
        assert_eq!([&first, &second, &third].map(serials), [["1", "2"], ["3", "1"], ["1", "4"]]);
    }
}
