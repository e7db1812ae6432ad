//! What one store lacks of another, and whether the two can be one without an id or a value
//! changing its meaning.

use std::collections::{BTreeSet, HashMap, HashSet};

use pinscribe_proto::act::Deed;
use pinscribe_proto::entry::Event;
use pinscribe_proto::{Act, Membership, Naming, Scope, Sighting};
use prost::Message;

use crate::decisions::is_same_label;
use crate::manifest::{batches_of, names_of};
use crate::publish::index_exports;
use crate::{Catalogue, Journal, Ledger, Result};

/// In the order in which it must be added, so that no photo counts before its ids are there.
#[derive(Default)]
pub struct Merge {
    /// Nothing may be added unless this is empty.
    pub conflicts: BTreeSet<String>,
    /// Those of specimens and clusters.
    pub ids: Vec<Event>,
    pub images: BTreeSet<String>,
    pub acts: Vec<Act>,
    /// For each location, what happened there. These events belong in one segment.
    pub locations: Vec<Vec<Event>>,
}

type Pairing = fn(&Membership) -> (&String, &String);

/// By location, each file that was overwritten there, with the id of the image that came next.
type Reshoots = HashMap<String, Vec<(Sighting, String)>>;

fn reshoots(catalogue: &Catalogue) -> Result<Reshoots> {
    let mut all = Reshoots::new();
    for (old, successor) in catalogue.overwritten()? {
        all.entry(old.location.clone()).or_default().push((old, successor));
    }
    Ok(all)
}

fn was_at(reshoots: &Reshoots, seen: &Sighting) -> bool {
    reshoots.get(&seen.location).into_iter().flatten().any(|(old, _)| old.image_id == seen.image_id)
}

impl Merge {
    pub async fn of(from: &Ledger, into: &Ledger) -> Result<Self> {
        let mut merge = Self::default();
        merge.add_ids(&from.catalogue, &into.catalogue)?;
        merge.add_files(&from.catalogue, &into.catalogue)?;
        let journals = [Journal::of(&from.catalogue)?, Journal::of(&into.catalogue)?];
        merge.add_acts(&from.catalogue, &into.catalogue, &journals)?;
        for (ledger, journal) in [from, into].into_iter().zip(&journals) {
            index_exports(ledger, journal).await?;
        }
        merge.compare_exports(&from.catalogue, &into.catalogue)?;
        Ok(merge)
    }

    fn add_ids(&mut self, from: &Catalogue, into: &Catalogue) -> Result<()> {
        let (theirs, ours) = (from.memberships()?, into.memberships()?);
        let known: HashSet<&Membership> = ours.iter().collect();
        let pairings: [Pairing; 3] =
            [|m| (&m.image_id, &m.specimen), |m| (&m.key, &m.specimen), |m| (&m.specimen, &m.key)];
        for pairing in pairings {
            let here: HashMap<_, _> = ours.iter().map(pairing).collect();
            let last: HashMap<_, _> = theirs.iter().map(|m| (pairing(m).0, m)).collect();
            for member in last.into_values().filter(|member| !known.contains(member)) {
                let (one, other) = pairing(member);
                if !one.is_empty() && here.get(one).is_some_and(|&here| here != other) {
                    self.conflicts.insert(format!(
                        "the store groups the images of specimen {} otherwise",
                        member.specimen
                    ));
                }
            }
        }
        let new = theirs.iter().filter(|member| !known.contains(member));
        self.ids.extend(new.cloned().map(Event::Membership));

        let named = into.cluster_names()?;
        let mut names = Vec::from_iter(from.cluster_names()?);
        names.retain(|(variant, _)| !named.contains_key(variant));
        self.ids.extend(names.chunks(1000).map(|names| {
            let (variants, clusters) = names.iter().copied().unzip();
            Event::Naming(Naming { variants, clusters })
        }));
        Ok(())
    }

    fn add_files(&mut self, from: &Catalogue, into: &Catalogue) -> Result<()> {
        let (mut earlier, earlier_here) = (reshoots(from)?, reshoots(into)?);
        let mut ends = vec![];
        for seen in from.sightings()? {
            let is_news = match into.sighting(&seen.location)? {
                None => true,
                Some(here) if here.image_id == seen.image_id || !seen.error.is_empty() => false,
                Some(_) if was_at(&earlier_here, &seen) => false,
                Some(here) if !here.error.is_empty() || was_at(&earlier, &here) => true,
                Some(_) => {
                    self.conflicts.insert(format!("the store has another photo as {}", seen.path));
                    false
                }
            };
            let past = earlier.remove(&seen.location).unwrap_or_default();
            ends.extend(is_news.then_some((past, Event::Sighting(seen))));
        }
        for (location, past) in earlier {
            if !earlier_here.contains_key(&location) && into.sighting(&location)?.is_none() {
                ends.push((past, Event::Forgotten(location)));
            }
        }
        for (past, end) in ends {
            let mut events = vec![];
            for (old, image_id) in past.into_iter().filter(|(old, _)| !was_at(&earlier_here, old)) {
                events.extend([old.clone(), Sighting { image_id, ..old }].map(Event::Sighting));
            }
            events.push(end);
            for event in &events {
                if let Event::Sighting(seen) = event
                    && seen.error.is_empty()
                    && into.photo(&seen.image_id)?.is_none()
                {
                    self.images.insert(seen.image_id.clone());
                }
            }
            self.locations.push(events);
        }
        Ok(())
    }

    fn add_acts(
        &mut self,
        from: &Catalogue,
        into: &Catalogue,
        [journal, whole]: &[Journal; 2],
    ) -> Result<()> {
        let (theirs, ours) = (from.acts_after(0)?, into.acts_after(0)?);
        let [in_theirs, in_ours] = [&theirs, &ours]
            .map(|acts| HashSet::<_>::from_iter(acts.iter().map(Act::encode_to_vec)));
        let mut own = Journal::default();
        for act in ours.into_iter().filter(|act| !in_theirs.contains(&act.encode_to_vec())) {
            own.apply(act)?;
        }

        let mut news = Journal::default();
        for act in theirs.into_iter().filter(|act| !in_ours.contains(&act.encode_to_vec())) {
            match &act.deed {
                Some(Deed::Setting(setting)) => {
                    let (name, value) = (&setting.name, Some(&setting.value));
                    if journal.settings.get(name) != value || whole.settings.get(name) == value {
                        continue;
                    }
                    if own.settings.contains_key(name) {
                        self.conflicts.insert(format!("the store has another --{name}"));
                    }
                }
                Some(Deed::Filing(filing)) => {
                    news.apply(act.clone())?;
                    let [said, here] =
                        [journal, &own].map(|j| j.filed(filing.scope(), &filing.key));
                    for name in filing.cells.keys() {
                        let here = here.and_then(|cells| cells.get(name));
                        if here.is_some() && here != said.and_then(|cells| cells.get(name)) {
                            let key = &filing.key;
                            self.conflicts
                                .insert(format!("the store has another {name} for {key}"));
                        }
                    }
                }
                Some(Deed::Decision(decision)) => {
                    for covered in &decision.labels {
                        let labels = into.photo(&covered.image_id)?.unwrap_or_default().labels;
                        let namesake = labels.iter().find(|label| label.id == covered.label);
                        if namesake
                            .is_some_and(|label| !is_same_label(label.bounds, covered.bounds))
                        {
                            let id = &covered.label;
                            self.conflicts.insert(format!("the store has another label as {id}"));
                        }
                    }
                }
                _ => {}
            }
            self.acts.push(act);
        }
        self.check_spread((&news, from), (whole, into))?;
        self.check_spread((&own, into), (journal, from))
    }

    /// Manifests name batches and images loosely, so what one side `said` of its photos could
    /// spread to those that only the `other` has, which go by `theirs`.
    fn check_spread(
        &mut self,
        (said, own): (&Journal, &Catalogue),
        (theirs, other): (&Journal, &Catalogue),
    ) -> Result<()> {
        if !said.has_filings() {
            return Ok(());
        }
        for seen in other.sightings()?.iter().filter(|seen| seen.error.is_empty()) {
            let batches = batches_of(seen).into_iter().map(|key| (Scope::Batch, key));
            for (scope, key) in batches.chain(names_of(seen).map(|key| (Scope::Image, key))) {
                let is_news = |(name, cell)| {
                    theirs.filed(scope, key).and_then(|cells| cells.get(name)) != Some(cell)
                };
                if said.filed(scope, key).into_iter().flatten().any(is_news)
                    && own.photo(&seen.image_id)?.is_none()
                {
                    self.conflicts
                        .insert(format!("a manifest's row for {key} would fit other photos"));
                }
            }
        }
        Ok(())
    }

    fn compare_exports(&mut self, from: &Catalogue, into: &Catalogue) -> Result<()> {
        let here = into.exported()?;
        let known = HashSet::<_>::from_iter(here.iter().map(|row| &row.occurrence_id));
        let specimens = HashSet::<_>::from_iter(here.iter().map(|row| &row.specimen));
        for row in from.exported()? {
            if specimens.contains(&row.specimen) && !known.contains(&row.occurrence_id) {
                self.conflicts.insert(format!(
                    "the store has exported specimen {} under another occurrenceID",
                    row.specimen
                ));
            }
        }
        Ok(())
    }
}
