//! What the page is told, as JSON.

pub mod cluster;
pub mod overview;
pub mod specimen;

use chrono::DateTime;
use pinscribe_catalog::decisions::Made;
use pinscribe_fields::Record;
use pinscribe_proto::{Rect, plain_name};
use serde_json::{Value, json};

use crate::board::{Board, Hit, Key, Need};
use crate::refusal::{Answer, Refusal};

const MOST_HITS: usize = 40;

fn edges(bounds: Option<Rect>) -> [f32; 4] {
    let Rect { x0, y0, x1, y1 } = bounds.unwrap_or_default();
    [x0, y0, x1, y1]
}

/// Each problem, with the values that one key can choose between.
fn questions(record: &Record) -> Vec<Value> {
    let question = |problem: &pinscribe_fields::Problem| {
        let offered = problem.term.and_then(|term| record.candidates.get(&term));
        let choices = match problem.cause {
            pinscribe_fields::Cause::ChangedSinceExport => Some(&problem.details),
            _ => offered,
        };
        json!({"cause": problem.cause, "term": problem.term, "reason": problem.cause.explanation(), "details": problem.details, "choices": choices})
    };
    record.problems.iter().map(question).collect()
}

fn decision(made: &Made) -> Value {
    let Made { decision, person, time, is_undone, is_waiting } = made;
    json!({
        "id": decision.id,
        "person": person,
        "time": DateTime::from_timestamp_micros(*time).map(|time| time.format("%FT%TZ").to_string()),
        "verdict": if decision.r#move.is_some() { "moved".into() } else { plain_name(decision.verdict().as_str_name()) },
        "labels": decision.labels.len(),
        "text": decision.labels.first().map(|covered| if covered.text.is_empty() { &covered.shown } else { &covered.text }),
        "role": decision.role,
        "fields": decision.fields,
        "note": decision.note,
        "is_undone": is_undone,
        "is_waiting": is_waiting,
    })
}

/// A task, or else a group. `batch` narrows a series.
pub fn item(board: &Board, key: Key, batch: &str) -> Answer<Value> {
    let Some(task) = board.tasks.get(&key) else {
        return cluster::cluster(board, key, None);
    };
    match (task.need, board.label(task.members[0])) {
        (_, None) => specimen::specimen(board, task.members[0].0 as usize),
        (Need::Number, Some(only)) if task.members.len() == 1 => {
            let mut view = cluster::cluster(board, only.group, None)?;
            view["task"] = json!(key);
            Ok(view)
        }
        (Need::Number, _) => cluster::series(board, key, batch),
        _ => cluster::cluster(board, key, None),
    }
}

/// Where to go back to when a decision is undone.
pub fn place_of(board: &Board, id: &str) -> Answer<Value> {
    let decision = &board.collection.journal.decisions.get(id).ok_or_else(Refusal::gone)?.decision;
    let member =
        decision.labels.first().and_then(|covered| board.member(&covered.image_id, &covered.label));
    let label = member.and_then(|member| board.label(member));
    let key = label.map(|label| {
        label.task.filter(|_| decision.specimen.is_empty()).map_or(label.group, |(task, _)| task)
    });
    Ok(json!({"key": key, "specimen": decision.specimen}))
}

pub fn search(board: &Board, query: &str, share: f32) -> Value {
    let hit = |hit| match hit {
        Hit::Group(key) => {
            let group = &board.groups[&key];
            let first = board
                .labels(&group.members)
                .next()
                .map(|(member, label)| cluster::member(board, member, label));
            let need = board
                .labels(&group.members)
                .filter_map(|(_, label)| label.task)
                .map(|(_, need)| need)
                .next();
            json!({"key": key, "version": board.version(group), "text": group.text, "size": group.members.len(), "first": first, "need": need})
        }
        Hit::Specimen(at) => {
            let (state, specimen) =
                (&board.specimens[at], &board.collection.holdings.specimens[at]);
            let image = specimen
                .images
                .iter()
                .find(|seen| seen.error.is_empty())
                .map(|seen| &seen.image_id);
            json!({"specimen": specimen.id, "text": state.title, "path": specimen.images[0].path, "image": image, "is_complete": state.is_complete})
        }
    };
    let hits = Vec::from_iter(board.find(query, share).take(MOST_HITS + 1));
    json!({"has_more": hits.len() > MOST_HITS, "hits": Vec::from_iter(hits.into_iter().take(MOST_HITS).map(hit))})
}
