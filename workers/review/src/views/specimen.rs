//! A specimen: its photos, its labels in pin order, and its record.

use pinscribe_catalog::Collection;
use pinscribe_catalog::collection::Dossier;
use pinscribe_catalog::export::fields::SpecimenFields;
use pinscribe_catalog::export::scales::ScaleRow;
use serde_json::{Value, json};

use super::{cluster, decision, questions};
use crate::board::{Board, Key, title};
use crate::refusal::Answer;

/// Changes with the specimen's record, its images, and the decisions on it.
pub fn version(collection: &Collection, dossier: &Dossier) -> Key {
    let is_own = |term: &&pinscribe_fields::Term| **term != pinscribe_fields::Term::EventId;
    let values = Vec::from_iter(
        dossier
            .record
            .values
            .iter()
            .filter(|(term, _)| is_own(term))
            .map(|(term, value)| (term, &value.text)),
    );
    let images = Vec::from_iter(dossier.specimen.images.iter().map(|seen| &seen.image_id));
    Key::of((values, images, collection.journal.decisions.about(&dossier.specimen.id).count()))
}

pub fn specimen(board: &Board, at: usize) -> Answer<Value> {
    let (collection, state) = (&board.collection, &board.specimens[at]);
    let (dossier, decisions) = (collection.dossier(at)?, &collection.journal.decisions);
    let images = dossier.specimen.images.iter().zip(&dossier.photos).map(|(seen, photo)| {
        let earlier = collection.holdings.superseded.get(&seen.image_id).into_iter().flatten();
        json!({
            "id": seen.image_id, "path": seen.path, "error": seen.error, "vanished": seen.vanished,
            "size": photo.as_ref().map(|photo| [photo.width, photo.height]),
            "scale": ScaleRow::of(photo.as_ref()),
            "supersedes": Vec::from_iter(earlier.map(|old| &old.path)),
        })
    });
    let labels = (0..).zip(&state.labels).map(|(place, label)| {
        let (group, read) =
            (&board.groups[&label.group], dossier.labels.iter().find(|read| *read.id == *label.id));
        json!({
            "member": cluster::member(board, (at as u32, place), label),
            "key": label.group, "version": board.version(group), "size": group.members.len(),
            "text": read.map(|read| &read.text), "role": read.map(|read| read.reading.role),
            "need": label.task.map(|(_, need)| need),
        })
    });
    let on_labels =
        state.labels.iter().flat_map(|label| decisions.on(&label.id)).map(|(made, _)| made);
    let on_images = dossier.specimen.images.iter().flat_map(|seen| decisions.about(&seen.image_id));
    let mut history = Vec::from_iter(
        on_labels
            .chain(on_images)
            .chain(decisions.about(&dossier.specimen.id))
            .filter(|made| !made.is_undone),
    );
    history.sort_by_key(|made| std::cmp::Reverse(made.time));
    history.dedup_by_key(|made| &made.decision.id);
    Ok(json!({
        "kind": "specimen",
        "id": dossier.specimen.id,
        "task": Key::of_specimen(&dossier.specimen.id),
        "version": version(collection, &dossier),
        "need": state.task.map(|(_, need)| need),
        "title": title(&dossier),
        "drawer": dossier.drawer,
        "is_exported": dossier.exported.is_some(),
        "images": Vec::from_iter(images),
        "labels": Vec::from_iter(labels),
        "found": SpecimenFields::new(&dossier),
        "questions": questions(&dossier.record),
        "history": Vec::from_iter(history.into_iter().map(decision)),
    }))
}
