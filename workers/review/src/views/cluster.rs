//! A group of labels that say the same, and a series of them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use pinscribe_catalog::decisions::{Amendments, Precedent};
use pinscribe_catalog::export::fields::LabelFields;
use pinscribe_catalog::manifest::NONE;
use pinscribe_fields::{Conventions, Evidence, Role, Term};
use pinscribe_text::{distances_from, most_distant};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{decision, edges, questions};
use crate::board::{Board, Group, Key, LabelState, Member, SERIES_PAGE, batch_of, file_name};
use crate::deciding::{checked, tidied};
use crate::refusal::{Answer, Refusal};

const MEMBERS_A_PAGE: usize = 24;

pub fn member(board: &Board, member: Member, label: &LabelState) -> Value {
    let seen = board.sighting(member, label);
    json!({
        "id": label.id,
        "image": seen.image_id,
        "file": file_name(seen),
        "specimen": board.collection.holdings.specimens[member.0 as usize].id,
        "title": board.specimens[member.0 as usize].title,
        "read": label.read,
        "box": edges(label.bounds),
        "review": label.review,
    })
}

/// The two most distant readings, and then those that are furthest from the group's text.
fn in_order(board: &Board, group: &Group) -> Vec<Member> {
    let labels = Vec::from_iter(board.labels(&group.members));
    let mut firsts: HashMap<&str, usize> = HashMap::new();
    labels
        .iter()
        .enumerate()
        .for_each(|(at, (_, label))| _ = firsts.entry(&label.read).or_insert(at));
    let mut distinct = Vec::from_iter(firsts.values().copied());
    distinct.sort_unstable();
    let (ends, _) = most_distant(distinct, |at| &labels[at].1.read, &group.text);
    let from_text = distances_from(&group.text);
    let apart: HashMap<&str, usize> = firsts.keys().map(|&read| (read, from_text(read))).collect();
    let mut order = Vec::from_iter(0..labels.len());
    order.sort_by_cached_key(|&at| {
        let (label, is_end) = (labels[at].1, ends.contains(&at));
        let distance = apart[&*label.read] as isize;
        (!is_end, Reverse(if is_end { -distance } else { distance }), label.task.is_none())
    });
    order.into_iter().map(|at| labels[at].0).collect()
}

fn page(board: &Board, members: &[Member]) -> Vec<Value> {
    board
        .labels(members)
        .take(MEMBERS_A_PAGE)
        .map(|(place, label)| member(board, place, label))
        .collect()
}

pub fn members(board: &Board, key: Key, from: usize) -> Answer<Value> {
    let order = in_order(board, board.groups.get(&key).ok_or_else(Refusal::gone)?);
    Ok(page(board, order.get(from..).unwrap_or_default()).into())
}

fn fields(
    board: &Board,
    text: &str,
    said: &Amendments,
    codes: &[String],
    conventions: Conventions,
) -> Value {
    let reading = board.collection.parse(text, said);
    let record =
        board.collection.profile.parser.fields(Evidence { reading: &reading, codes }, conventions);
    json!({"text": text, "found": LabelFields::new(&record, reading.role, text), "questions": questions(&record), "said": Vec::from_iter(said.values.keys())})
}

/// The member whose specimen's conventions and flags the view goes by.
fn spokesman(board: &Board, members: &[Member]) -> Member {
    board
        .labels(members)
        .find(|(_, label)| label.task.is_some())
        .map_or(members[0], |(member, _)| member)
}

/// What a text would give, while it is being typed.
#[derive(Deserialize)]
pub struct Draft {
    key: Key,
    text: String,
    role: String,
    fields: BTreeMap<String, String>,
}

pub fn draft(board: &Board, draft: &Draft) -> Answer<Value> {
    let group = board.groups.get(&draft.key).ok_or_else(Refusal::gone)?;
    let (first, text) = (spokesman(board, &group.members), tidied(&draft.text)?);
    let (dossier, id) = (
        board.collection.dossier(first.0 as usize)?,
        &board.label(first).ok_or_else(Refusal::gone)?.id,
    );
    let read = dossier.labels.iter().find(|read| *read.id == **id);
    let standing = read.map(|read| board.collection.standing(dossier.label(read)));
    let decided = standing.and_then(|standing| standing.decided_label);
    let mut said = decided
        .map(|label| board.collection.journal.decisions.amendments(label, &text))
        .unwrap_or_default();
    said.role = Role::named(&draft.role).or(said.role);
    for (name, value) in checked(&draft.fields)? {
        let Some(term) = Term::named(&name) else { continue };
        match value.as_str() {
            "" => said.values.remove(&term),
            NONE => said.values.insert(term, String::new()),
            _ => said.values.insert(term, value),
        };
    }
    let mut view =
        fields(board, &text, &said, read.map_or(&[], |read| &read.codes), dossier.conventions);
    view["suggestions"] = board.suggestions(&text).into();
    Ok(view)
}

/// With `audited`, only that member is shown.
pub fn cluster(board: &Board, key: Key, audited: Option<Member>) -> Answer<Value> {
    let (collection, group) =
        (&board.collection, board.groups.get(&key).ok_or_else(Refusal::gone)?);
    let order = audited.map_or_else(|| in_order(board, group), |member| vec![member]);
    let first = spokesman(board, &order);
    let (dossier, state) =
        (collection.dossier(first.0 as usize)?, board.label(first).ok_or_else(Refusal::gone)?);
    let photo = dossier.photos[state.image as usize].as_ref();
    let label = photo
        .and_then(|photo| photo.labels.iter().find(|label| *label.id == *state.id))
        .ok_or_else(Refusal::gone)?;
    let (standing, decisions) = (collection.standing(label), &collection.journal.decisions);
    let said = standing
        .decided_label
        .map(|label| decisions.amendments(label, &group.text))
        .unwrap_or_default();
    let codes = Vec::from_iter(label.codes.iter().map(|code| code.text.clone()));
    let elsewhere = [standing.consensus, &label.text].into_iter().find_map(|text| match decisions
        .precedent(text)?
    {
        Precedent::Warn(text) => Some(text),
        Precedent::Inherit(_, covered) => Some(&covered.text),
    });
    let task = board.tasks.get(&key).filter(|_| audited.is_none());
    Ok(json!({
        "kind": "cluster",
        "key": key,
        "task": if audited.is_some() { Key::of(&state.id) } else { key },
        "version": board.version(group),
        "is_audit": audited.is_some(),
        "need": task.map(|task| task.need).or(state.task.filter(|_| audited.is_none()).map(|(_, need)| need)),
        "text": group.text,
        "confidences": (label.text == *group.text && standing.review.is_none() && audited.is_none()).then_some(&label.confidences),
        "size": order.len(),
        "specimens": audited.map_or_else(|| group.members.chunk_by(|a, b| a.0 == b.0).count(), |_| 1),
        "flags": standing.flags,
        "review": standing.review,
        "reviewed_by": standing.reviewed_by,
        "codes": codes,
        "photo_size": photo.map(|photo| [photo.width, photo.height]),
        "pending": decisions.ruling(&label.id).pending.map(decision),
        "last": decisions.ruling(&label.id).settled.map(|(made, _)| decision(made)),
        "elsewhere": elsewhere.filter(|text| **text != *group.text),
        "opinions": Vec::from_iter(standing.opinions.iter().map(|opinion| json!({"engine": opinion.engine, "text": opinion.text}))),
        "members": page(board, &order),
        "fields": fields(board, &group.text, &said, &codes, dossier.conventions),
    }))
}

pub fn series(board: &Board, key: Key, batch: &str) -> Answer<Value> {
    let members = &board.tasks.get(&key).ok_or_else(Refusal::gone)?.members;
    let is_wanted = |&(place, label): &(Member, &LabelState)| {
        batch.is_empty() || batch_of(board.sighting(place, label)) == batch
    };
    let (mut rows, mut groups) = (vec![], vec![]);
    for (place, label) in board.labels(members).filter(is_wanted) {
        let Some(group) = board.groups.get(&label.group).filter(|_| !groups.contains(&label.group))
        else {
            continue;
        };
        groups.push(label.group);
        rows.push(json!({"key": label.group, "version": board.version(group), "text": group.text, "size": group.members.len(), "first": member(board, place, label)}));
        if rows.len() == SERIES_PAGE {
            break;
        }
    }
    Ok(json!({"kind": "series", "task": key, "size": members.len(), "rows": rows}))
}
