//! Reviewers' decisions, as they now stand.

mod precedents;

use std::collections::BTreeMap;

use pinscribe_fields::{Role, Term};
use pinscribe_imaging::geometry::Rect;
use pinscribe_proto::{Covered, Decision, Judgement, Label, Move, Photo, Verdict};
use rustc_hash::FxHashMap;

use crate::manifest::NONE;
use precedents::Precedents;
pub use precedents::{Precedent, text_key};

/// Two outlines that overlap this much are one label's.
pub const SAME_LABEL: f32 = 0.5;

#[derive(Clone)]
pub struct Made {
    pub decision: Decision,
    pub person: String,
    /// Microseconds since 1970.
    pub time: i64,
    pub is_undone: bool,
    pub is_waiting: bool,
}

impl Made {
    pub fn counts(&self) -> bool {
        !self.is_undone && !self.is_waiting
    }
}

/// A decision's place among all, and a label's among those that it covers.
type Mention = (u32, u32);

#[derive(Clone, Default)]
pub struct Decisions {
    /// The oldest first.
    pub all: Vec<Made>,
    by_id: FxHashMap<String, usize>,
    by_label: FxHashMap<String, Vec<Mention>>,
    /// The labels of each image that any decision has covered.
    labels_of: FxHashMap<String, Vec<String>>,
    /// By a specimen's id, or by that of an image that was moved.
    by_subject: FxHashMap<String, Vec<usize>>,
    precedents: Precedents,
}

/// What people have decided of one label.
#[derive(Clone, Copy, Default)]
pub struct Ruling<'a> {
    /// The last decision that gave it a text, found it illegible, or removed it.
    pub settled: Option<(&'a Made, &'a Covered)>,
    /// A later one that asks for something, or that waits for a curator.
    pub pending: Option<&'a Made>,
    pub is_split: bool,
    /// Changes with every decision on it.
    pub stamp: usize,
}

/// What a person has said of the fields on a label.
#[derive(Default)]
pub struct Amendments {
    pub role: Option<Role>,
    /// Empty for no value.
    pub values: BTreeMap<Term, String>,
}

fn add_fields(values: &mut BTreeMap<Term, String>, decision: &Decision) {
    for (term, value) in
        decision.fields.iter().filter_map(|(name, value)| Some((Term::named(name)?, value)))
    {
        match value.as_str() {
            "" => values.remove(&term),
            NONE => values.insert(term, String::new()),
            _ => values.insert(term, value.clone()),
        };
    }
}

fn outline(bounds: Option<pinscribe_proto::Rect>) -> Rect {
    let bounds = bounds.unwrap_or_default();
    Rect::new(bounds.x0, bounds.y0, bounds.x1, bounds.y1)
}

pub fn is_same_label(
    one: Option<pinscribe_proto::Rect>,
    other: Option<pinscribe_proto::Rect>,
) -> bool {
    outline(one).iou(outline(other)) >= SAME_LABEL
}

impl Decisions {
    pub(crate) fn add(&mut self, decision: Decision, person: String, time: i64) {
        let at = self.all.len();
        if *self.by_id.entry(decision.id.clone()).or_insert(at) != at {
            return;
        }
        for (place, covered) in (0..).zip(&decision.labels) {
            let mentions = self.by_label.entry(covered.label.clone()).or_default();
            if mentions.is_empty() {
                self.labels_of
                    .entry(covered.image_id.clone())
                    .or_default()
                    .push(covered.label.clone());
            }
            mentions.push((at as u32, place));
        }
        let subject = decision.r#move.as_ref().map_or(&decision.specimen, |moved| &moved.image_id);
        if !subject.is_empty() {
            self.by_subject.entry(subject.clone()).or_default().push(at);
        }
        self.precedents.add(at as u32, &decision);
        self.all.push(Made {
            is_waiting: decision.waits,
            is_undone: false,
            decision,
            person,
            time,
        });
    }

    pub(crate) fn judge(&mut self, judgement: &Judgement) {
        for at in judgement.decisions.iter().filter_map(|id| self.by_id.get(id)) {
            self.all[*at].is_waiting = false;
            self.all[*at].is_undone |= !judgement.approves;
        }
    }

    pub fn get(&self, id: &str) -> Option<&Made> {
        self.by_id.get(id).map(|&at| &self.all[at])
    }

    fn mentioned(&self, (decision, place): Mention) -> (&Made, &Covered) {
        let made = &self.all[decision as usize];
        (made, &made.decision.labels[place as usize])
    }

    /// The decisions that cover a label, the oldest first.
    pub fn on(&self, label: &str) -> impl DoubleEndedIterator<Item = (&Made, &Covered)> {
        self.by_label.get(label).into_iter().flatten().map(|&mention| self.mentioned(mention))
    }

    pub fn ruling(&self, label: &str) -> Ruling<'_> {
        let mut ruling = Ruling::default();
        for (made, covered) in self.on(label) {
            ruling.stamp += 1
                + usize::from(made.is_waiting != made.decision.waits)
                + 2 * usize::from(made.is_undone);
            match made.decision.verdict() {
                _ if made.is_undone => {}
                _ if made.is_waiting => ruling.pending = Some(made),
                Verdict::AskCurator | Verdict::Reshoot => ruling.pending = Some(made),
                Verdict::Split => {
                    ruling = Ruling { is_split: true, stamp: ruling.stamp, ..Ruling::default() }
                }
                Verdict::Text | Verdict::Illegible | Verdict::Removed => {
                    ruling = Ruling {
                        settled: Some((made, covered)),
                        stamp: ruling.stamp,
                        ..Ruling::default()
                    };
                }
                Verdict::Added | Verdict::None => {}
            }
        }
        ruling
    }

    /// They lapse when the label is given a text that says something else.
    pub fn amendments(&self, label: &str, text: &str) -> Amendments {
        let mut amendments = Amendments::default();
        let amends = |made: &Made| {
            made.counts() && !(made.decision.role.is_empty() && made.decision.fields.is_empty())
        };
        for (made, _) in self
            .on(label)
            .filter(|(made, covered)| amends(made) && text_key(&covered.text) == text_key(text))
        {
            amendments.role = Role::named(&made.decision.role).or(amendments.role);
            add_fields(&mut amendments.values, &made.decision);
        }
        amendments
    }

    /// The decisions that count on a specimen as a whole, or on the place of an image.
    pub fn about(&self, id: &str) -> impl DoubleEndedIterator<Item = &Made> {
        self.by_subject
            .get(id)
            .into_iter()
            .flatten()
            .map(|&at| &self.all[at])
            .filter(|made| made.counts())
    }

    /// The values that reviewers gave a specimen under any of its ids.
    pub fn values_of<'a>(&self, ids: impl Iterator<Item = &'a String>) -> BTreeMap<Term, String> {
        let mut values = BTreeMap::new();
        ids.flat_map(|id| self.about(id)).for_each(|made| add_fields(&mut values, &made.decision));
        values
    }

    pub fn destination(&self, image_id: &str) -> Option<&Move> {
        self.about(image_id).rev().find_map(|made| made.decision.r#move.as_ref())
    }

    /// Gives a photo the labels that people have boxed or read and that its finder lacks. A label
    /// that lost its id to a new model gets it back by its outline.
    pub fn amend(&self, photo: &mut Photo) {
        for id in self.labels_of.get(&photo.image_id).into_iter().flatten() {
            let mut counting = self.on(id).filter(|(made, _)| made.counts());
            let Some((first, covered)) =
                counting.next().filter(|_| photo.labels.iter().all(|label| label.id != *id))
            else {
                continue;
            };
            let is_heir = |label: &&mut Label| {
                is_same_label(label.bounds, covered.bounds)
                    && self.on(&label.id).all(|(made, _)| made.is_undone)
            };
            let is_read = self
                .ruling(id)
                .settled
                .is_some_and(|(made, _)| made.decision.verdict() != Verdict::Removed);
            match photo.labels.iter_mut().find(is_heir) {
                Some(heir) => heir.id.clone_from(id),
                None if is_read || first.decision.verdict() == Verdict::Added => {
                    let flags = vec![pinscribe_proto::Flag::MarksUnread.into()];
                    photo.labels.push(Label {
                        id: id.clone(),
                        bounds: covered.bounds,
                        flags,
                        ..Label::default()
                    });
                }
                None => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(top: f32) -> Option<pinscribe_proto::Rect> {
        Some(pinscribe_proto::Rect { x0: 0.0, y0: top, x1: 90.0, y1: top + 50.0 })
    }

    pub fn text(id: &str, labels: &[(&str, &str)], text: &str) -> Decision {
        let covered = |&(label, read): &(&str, &str)| Covered {
            label: label.into(),
            image_id: "i".into(),
            bounds: at(100.0 * label.len() as f32),
            read: read.into(),
            text: text.into(),
            ..Covered::default()
        };
        let labels = labels.iter().map(covered).collect();
        Decision {
            id: id.into(),
            verdict: Verdict::Text.into(),
            labels,
            is_whole: true,
            ..Decision::default()
        }
    }

    #[test]
    fn a_new_finder_loses_no_decision() {
        let mut decisions = Decisions::default();
        decisions.add(text("1", &[("a", "x"), ("bb", "y")], "z"), String::new(), 0);
        let found = Label { id: "new".into(), bounds: at(104.0), ..Label::default() };
        let mut photo = Photo { image_id: "i".into(), labels: vec![found], ..Photo::default() };
        decisions.amend(&mut photo);
        let labels =
            Vec::from_iter(photo.labels.iter().map(|label| (label.id.as_str(), label.bounds)));
        assert_eq!(labels, [("a", at(104.0)), ("bb", at(200.0))]);
    }

    #[test]
    fn the_last_decision_that_counts_rules() {
        let (rng, mut decisions, mut standing) =
            (&mut fastrand::Rng::with_seed(1), Decisions::default(), vec![]);
        for number in 0..300 {
            let (id, before) = (number.to_string(), decisions.ruling("a").stamp);
            if standing.is_empty() || rng.bool() {
                decisions.add(text(&id, &[("a", "x")], &id), String::new(), 0);
                standing.push(id);
            } else {
                let undone = standing.remove(rng.usize(..standing.len()));
                decisions.judge(&Judgement { decisions: vec![undone], approves: false });
            }
            let ruling = decisions.ruling("a");
            assert_eq!(ruling.settled.map(|(_, covered)| &covered.text), standing.last());
            assert!(ruling.stamp > before);
        }
    }
}
