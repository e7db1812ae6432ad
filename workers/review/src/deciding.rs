//! Turns what a page asks for into decisions, if it has seen things as they now stand.

use std::collections::{BTreeMap, HashSet};

use pinscribe_catalog::{Collection, manifest, specimens};
use pinscribe_fields::{Role, Term};
use pinscribe_proto::act::Deed;
use pinscribe_proto::{Covered, Decision, Judgement, Move, Rect, Scope, Verdict};
use pinscribe_text::labels::LONGEST_TEXT;
use serde::Deserialize;

use crate::access::Person;
use crate::board::{Board, Key, LabelState};
use crate::refusal::{Answer, Refusal};
use crate::views::specimen;

const LONGEST_ID: usize = 64;
/// In the photo's pixels.
const SMALLEST_BOX: f32 = 8.0;

#[derive(Deserialize)]
pub struct Target {
    key: Key,
    version: Key,
    #[serde(default)]
    text: String,
    /// The labels meant, if not the whole group.
    #[serde(default)]
    only: Vec<String>,
    /// And those that read exactly as they do.
    #[serde(default)]
    alike: bool,
}

#[derive(Deserialize)]
pub struct Subject {
    id: String,
    version: Key,
}

#[derive(Deserialize)]
pub struct Moving {
    image: String,
    /// Empty makes it a specimen of its own.
    to: String,
}

#[derive(Clone, Deserialize)]
pub struct Boxing {
    pub image: String,
    #[serde(rename = "box")]
    bounds: [f32; 4],
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Request {
    pub id: String,
    verdict: String,
    targets: Vec<Target>,
    specimen: Option<Subject>,
    role: String,
    fields: BTreeMap<String, String>,
    note: String,
    is_audit: bool,
    #[serde(rename = "move")]
    moving: Option<Moving>,
    pub add: Option<Boxing>,
}

/// As a reader would give it: no blank lines or spaces at the ends of lines.
pub fn tidied(text: &str) -> Answer<String> {
    if text.chars().count() > LONGEST_TEXT {
        return Err(Refusal::invalid(format!("A text may have {LONGEST_TEXT} characters.")));
    }
    let lines = text.lines().map(|line| line.replace(char::is_control, " ").trim().to_owned());
    Ok(Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n"))
}

/// The values as they are stored.
pub fn checked(fields: &BTreeMap<String, String>) -> Answer<BTreeMap<String, String>> {
    let cell = |(name, value): (&String, &String)| {
        let term =
            Term::named(name).ok_or_else(|| Refusal::invalid(format!("{name} is no term.")))?;
        Ok((term.name().to_owned(), tidied(value)?))
    };
    let cells = fields.iter().map(cell).collect::<Answer<_>>()?;
    Ok(manifest::filing(Scope::Specimen, String::new(), cells).map_err(Refusal::invalid)?.cells)
}

impl Boxing {
    /// The new label, with the width of its photo.
    pub fn label(&self, board: &Board, decision: &str) -> Answer<(Covered, u32)> {
        let photo = board
            .collection
            .catalogue
            .photo_of(board.image(&self.image).ok_or_else(Refusal::gone)?)?;
        let [x0, y0, x1, y1] = self.bounds;
        let bounds = Rect {
            x0: x0.max(0.0),
            y0: y0.max(0.0),
            x1: x1.min(photo.width as f32),
            y1: y1.min(photo.height as f32),
        };
        if (bounds.x1 - bounds.x0).min(bounds.y1 - bounds.y0) < SMALLEST_BOX {
            return Err(Refusal::invalid("That box is too small."));
        }
        let label = format!(
            "L{}-p{}",
            &self.image[..16],
            &pinscribe_catalog::ids::sha256(decision.as_bytes())[..8]
        );
        Ok((
            Covered {
                label,
                image_id: self.image.clone(),
                bounds: Some(bounds),
                ..Covered::default()
            },
            photo.width,
        ))
    }
}

impl Moving {
    fn destination(&self, board: &Board, decision: &str) -> Answer<Move> {
        let image_id = board.image(&self.image).ok_or_else(Refusal::gone)?.image_id.clone();
        if self.to.is_empty() {
            return Ok(Move { image_id, key: format!("alone:{decision}"), name: String::new() });
        }
        let specimen = &board.collection.holdings.specimens
            [board.specimen(&self.to).ok_or_else(Refusal::gone)?];
        let placement = specimens::placement(&specimen.images[0]);
        Ok(Move { image_id, key: placement.key.clone(), name: placement.name.clone() })
    }
}

impl Request {
    fn covered(&self, board: &Board, verdict: Verdict) -> Answer<Vec<Covered>> {
        let (mut all, mut seen) = (vec![], HashSet::new());
        for target in &self.targets {
            let group = board
                .groups
                .get(&target.key)
                .filter(|group| board.version(group) == target.version)
                .ok_or_else(Refusal::changed)?;
            let text = if verdict == Verdict::Text { tidied(&target.text)? } else { String::new() };
            let named = board
                .labels(&group.members)
                .filter(|(_, label)| target.only.iter().any(|id| **id == *label.id));
            let (ids, readings): (HashSet<&str>, HashSet<&str>) =
                named.map(|(_, label)| (&*label.id, &*label.read)).unzip();
            let is_meant = |label: &LabelState| {
                target.only.is_empty()
                    || ids.contains(&*label.id)
                    || (target.alike && readings.contains(&*label.read))
            };
            for (member, label) in board.labels(&group.members).filter(|(_, label)| is_meant(label))
            {
                if self.is_audit && !label.is_vouched() {
                    return Err(Refusal::changed());
                }
                all.extend(seen.insert(&label.id).then(|| Covered {
                    label: label.id.to_string(),
                    image_id: board.sighting(member, label).image_id.clone(),
                    bounds: label.bounds,
                    read: label.read.to_string(),
                    shown: group.text.to_string(),
                    text: text.clone(),
                }));
            }
        }
        Ok(all)
    }

    /// None if it has been stored already.
    pub fn deed(
        &self,
        board: &Board,
        person: &Person,
        large_cluster: usize,
    ) -> Answer<Option<Deed>> {
        if board.collection.journal.decisions.get(&self.id).is_some() {
            return Ok(None);
        }
        let verdict = Verdict::from_str_name(&format!("VERDICT_{}", self.verdict.to_uppercase()));
        let is_sound = (1..=LONGEST_ID).contains(&self.id.len())
            && (self.role.is_empty() || Role::named(&self.role).is_some());
        let verdict =
            verdict.filter(|_| is_sound).ok_or_else(|| Refusal::invalid("That is no decision."))?;
        let mut decision = Decision {
            id: self.id.clone(),
            verdict: verdict.into(),
            labels: self.covered(board, verdict)?,
            is_whole: self.targets.iter().all(|target| target.only.is_empty()),
            role: self.role.clone(),
            fields: checked(&self.fields)?,
            note: tidied(&self.note)?,
            is_audit: self.is_audit,
            r#move: self
                .moving
                .as_ref()
                .map(|moving| moving.destination(board, &self.id))
                .transpose()?,
            ..Decision::default()
        };
        if let Some(boxing) = &self.add {
            decision.labels.push(boxing.label(board, &self.id)?.0);
        }
        if let Some(Subject { id, version }) = &self.specimen {
            let dossier =
                board.collection.dossier(board.specimen(id).ok_or_else(Refusal::changed)?)?;
            if specimen::version(&board.collection, &dossier) != *version {
                return Err(Refusal::changed());
            }
            decision.specimen.clone_from(&dossier.specimen.id);
        }
        if decision.labels.is_empty() && decision.specimen.is_empty() {
            return Err(Refusal::invalid("That decides nothing."));
        }
        let settles = matches!(
            verdict,
            Verdict::Text | Verdict::Illegible | Verdict::Removed | Verdict::Split
        );
        decision.waits = settles && !person.is_curator && decision.labels.len() > large_cluster;
        Ok(Some(Deed::Decision(decision)))
    }
}

/// To take back or approve some decisions, or to take back all of one person's.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Judging {
    pub decisions: Vec<String>,
    person: Option<String>,
    approves: bool,
}

impl Judging {
    pub fn deed(&self, collection: &Collection, person: &Person) -> Answer<Option<Deed>> {
        let decisions = &collection.journal.decisions;
        let named = self
            .decisions
            .iter()
            .map(|id| decisions.get(id).ok_or_else(Refusal::gone))
            .collect::<Answer<Vec<_>>>()?;
        let theirs = decisions.all.iter().filter(|made| self.person.as_ref() == Some(&made.person));
        let judged = Vec::from_iter(
            named
                .into_iter()
                .chain(theirs)
                .filter(|made| !made.is_undone && (made.is_waiting || !self.approves)),
        );
        if self.approves
            || self.person.is_some()
            || judged.iter().any(|made| made.person != person.name)
        {
            person.must_be_curator()?;
        }
        let ids = Vec::from_iter(judged.iter().map(|made| made.decision.id.clone()));
        Ok((!ids.is_empty())
            .then_some(Deed::Judgement(Judgement { decisions: ids, approves: self.approves })))
    }
}
