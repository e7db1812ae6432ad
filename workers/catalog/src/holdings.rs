//! The photos that count, as specimens, after withdrawals and re-shoots.

use std::collections::{HashMap, HashSet};

use pinscribe_proto::{Kind, Membership, Photo, Sighting};
use pinscribe_text::essence;

use crate::specimens::{self, Specimen, placement};
use crate::{Catalogue, Journal, Result};

#[derive(Clone, Default)]
pub struct Holdings {
    pub specimens: Vec<Specimen>,
    /// Files that failed, and whose names do not say which specimen they show.
    pub unplaced: Vec<Sighting>,
    /// By people, with the specimen that each last belonged to.
    pub withdrawn: Vec<(Sighting, Option<String>)>,
    /// By image id, the photos whose place it took, the latest first.
    pub superseded: HashMap<String, Vec<Sighting>>,
    /// What the log's writer must record, so that the specimens' ids stay put.
    pub new_memberships: Vec<Membership>,
}

/// Cameras use a file's name again for another specimen. That shows in its codes or numbers.
fn may_be_one_specimen(old: &Photo, new: &Photo) -> bool {
    let codes = |photo: &Photo| {
        HashSet::<String>::from_iter(
            photo.labels.iter().flat_map(|label| &label.codes).map(|code| code.text.clone()),
        )
    };
    let numbers = |photo: &Photo| {
        let sure = photo
            .labels
            .iter()
            .filter(|label| label.kind() == Kind::Identifier && label.flags.is_empty());
        HashSet::<String>::from_iter(sure.map(|label| essence(&label.text)))
    };
    let mut marks = [(codes(old), codes(new)), (numbers(old), numbers(new))].into_iter();
    marks
        .find(|(old, new)| !old.is_empty() && !new.is_empty())
        .is_none_or(|(old, new)| !old.is_disjoint(&new))
}

impl Holdings {
    pub fn of(catalogue: &Catalogue, journal: &Journal, sightings: Vec<Sighting>) -> Result<Self> {
        let (memberships, mut inherited) = (catalogue.memberships()?, vec![]);
        let (withdrawn, mut current): (Vec<_>, Vec<_>) =
            sightings.into_iter().partition(|seen| journal.withdrawal(seen).is_some());
        let overwritten = catalogue.overwritten()?;
        let mut holdings = Self::default();
        if !withdrawn.is_empty() || !overwritten.is_empty() {
            let said = withdrawn
                .iter()
                .filter_map(|old| Some((old.clone(), journal.withdrawal(old)?.successor.clone())));
            let said = Vec::from_iter(said.filter(|(_, successor)| !successor.is_empty()));
            let last: HashMap<&String, &Membership> =
                memberships.iter().map(|member| (&member.image_id, member)).collect();
            let specimen = |old: &Sighting| {
                last.get(&old.image_id)
                    .filter(|_| old.error.is_empty())
                    .map(|member| member.specimen.clone())
            };
            holdings.withdrawn = withdrawn
                .into_iter()
                .map(|old| (specimen(&old), old))
                .map(|(specimen, old)| (old, specimen))
                .collect();
            inherited = holdings.hand_on(catalogue, &mut current, [overwritten, said], &last)?;
        }
        for seen in current.iter_mut().filter(|_| !journal.decisions.all.is_empty()) {
            let earlier = holdings.superseded.get(&seen.image_id).into_iter().flatten();
            let destination = |one: &Sighting| journal.decisions.destination(&one.image_id);
            if let Some(to) = destination(seen).or_else(|| earlier.filter_map(destination).next()) {
                let placement = seen.placement.get_or_insert_default();
                (placement.key, placement.name) = (to.key.clone(), to.name.clone());
            }
        }
        let placed;
        (placed, holdings.unplaced) =
            current.into_iter().partition(|seen| seen.placement.is_some());
        (holdings.specimens, holdings.new_memberships) =
            specimens::gather(placed, &memberships, &inherited);
        Ok(holdings)
    }

    /// Gives each re-shot photo the place of the one before it, and returns the memberships that
    /// it inherits. `pairs` are the overwritten files and then those that a person superseded.
    fn hand_on(
        &mut self,
        catalogue: &Catalogue,
        current: &mut [Sighting],
        pairs: [Vec<(Sighting, String)>; 2],
        last: &HashMap<&String, &Membership>,
    ) -> Result<Vec<Membership>> {
        let present: HashSet<String> = current.iter().map(|seen| seen.image_id.clone()).collect();
        let mut before: HashMap<&str, Vec<(&Sighting, bool)>> = HashMap::new();
        for (pairs, is_said) in pairs.iter().zip([false, true]) {
            for (old, successor) in pairs.iter().filter(|(old, _)| !present.contains(&old.image_id))
            {
                before.entry(successor).or_default().push((old, is_said));
            }
        }
        let mut inherited = vec![];
        for seen in current.iter_mut().filter(|seen| before.contains_key(seen.image_id.as_str())) {
            let (mut chain, mut next) = (Vec::<(&Sighting, bool)>::new(), 0);
            let mut image_id = seen.image_id.as_str();
            loop {
                for &link in before.get(image_id).into_iter().flatten().rev() {
                    chain.extend((!chain.iter().any(|(old, _)| old == &link.0)).then_some(link));
                }
                let Some((old, _)) = chain.get(next) else { break };
                (image_id, next) = (&old.image_id, next + 1);
            }
            self.superseded.insert(
                seen.image_id.clone(),
                chain.iter().map(|(old, _)| (*old).clone()).collect(),
            );
            for (old, is_said) in chain {
                let (own, theirs) = (placement(seen), placement(old));
                let is_another =
                    !own.name.is_empty() && !theirs.name.is_empty() && own.key != theirs.key;
                let is_same = || {
                    Ok::<_, crate::Error>(may_be_one_specimen(
                        &catalogue.photo_of(old)?,
                        &catalogue.photo_of(seen)?,
                    ))
                };
                let has_own_id =
                    last.get(&seen.image_id).is_some_and(|member| member.key == own.key);
                if !is_said && (is_another || has_own_id || !is_same()?) {
                    break;
                }
                let member = last.get(&old.image_id).filter(|_| old.error.is_empty());
                inherited.extend(member.map(|&member| Membership {
                    image_id: seen.image_id.clone(),
                    ..member.clone()
                }));
                if old.placement.is_some() && (is_said || own.name.is_empty()) {
                    seen.placement.clone_from(&old.placement);
                }
            }
        }
        Ok(inherited)
    }

    /// A specimen's images stay together and in pin order.
    pub fn sightings(&self) -> impl Iterator<Item = &Sighting> {
        self.specimens.iter().flat_map(|specimen| &specimen.images).chain(&self.unplaced)
    }

    /// Copies of a file count once, or they would outvote other labels.
    pub fn distinct_images(&self) -> impl Iterator<Item = &Sighting> {
        let mut seen = HashSet::new();
        self.sightings()
            .filter(move |sighting| sighting.error.is_empty() && seen.insert(&sighting.image_id))
    }
}
