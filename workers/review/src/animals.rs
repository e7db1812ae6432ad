//! Invertebrates that wait for a person to name them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pinscribe_invertebrates::taxon_key;
use pinscribe_proto::act::Deed;
use pinscribe_proto::{Determination, Portraits};
use pinscribe_survey::files::SpecimenRow;
use pinscribe_survey::{Outcome, Rules, Shelf, Status, shelf};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::desk::Desk;
use crate::refusal::{Answer, Refusal};

const PAGE: usize = 48;
const LONGEST_NAME: usize = 200;
/// Looking for new results takes no more than a tenth of the time.
const REST: u32 = 10;

#[derive(Default)]
pub struct Held {
    shelf: Shelf,
    fresh_until: Option<Instant>,
}

pub type Animals = Arc<Mutex<Held>>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Choice {
    /// Without one, those that need review.
    taxon: String,
    debris: bool,
    from: usize,
}

#[derive(Deserialize)]
pub struct Naming {
    id: String,
    animal: String,
    /// The determination that the page showed.
    seen: String,
    #[serde(default)]
    taxon: String,
    #[serde(default)]
    is_debris: bool,
}

impl Choice {
    fn takes(&self, outcome: &Outcome) -> bool {
        match outcome.settled_taxon() {
            _ if self.debris => outcome.status == Status::Debris,
            Some(taxon) => taxon_key(taxon) == taxon_key(&self.taxon),
            None => self.taxon.is_empty() && outcome.needs_review(),
        }
    }
}

impl Desk {
    async fn shelf(&self) -> Answer<OwnedMutexGuard<Held>> {
        let (mut held, started) = (self.animals.clone().lock_owned().await, Instant::now());
        if held.fresh_until.is_none_or(|until| until <= started) {
            held.shelf.catch_up(&self.ledger.store).await?;
            held.fresh_until =
                Some(Instant::now() + (REST * started.elapsed()).min(Duration::from_secs(60)));
        }
        Ok(held)
    }

    pub(crate) async fn list_animals(&self, choice: Choice) -> Answer<Value> {
        let held = self.shelf().await?;
        self.read(|board| {
            let journal = &board.collection.journal;
            let rules = Rules::of(&journal.settings)?;
            let outcomes = rules.outcomes(&held.shelf, journal);
            let chosen = Vec::from_iter(outcomes.iter().filter(|outcome| choice.takes(outcome)));
            let view = |outcome: &&Outcome| {
                let mut view = json!(SpecimenRow::of(outcome, &[]));
                view["seen"] = outcome.determination.into();
                view
            };
            Ok(json!({
                "animals": Vec::from_iter(chosen.iter().skip(choice.from).take(PAGE).map(view)),
                "count": chosen.len(),
                "doubtful": outcomes.iter().filter(|outcome| outcome.needs_review()).count(),
                "names": Rules::names(&outcomes),
            }))
        })
    }

    pub(crate) async fn determine(self: &Arc<Self>, person: &str, naming: Naming) -> Answer<()> {
        let taxon = Vec::from_iter(naming.taxon.split_whitespace()).join(" ");
        if taxon.chars().count() > LONGEST_NAME
            || taxon.contains(char::is_control)
            || !(1..=LONGEST_NAME).contains(&naming.id.len())
        {
            return Err(Refusal::invalid("That is no name of a taxon."));
        }
        let held = self.shelf().await?;
        self.decide(person, move |board| {
            let (rules, Naming { id, animal, seen, is_debris, .. }) = (Rules::default(), &naming);
            let outcomes = rules.outcomes(&held.shelf, &board.collection.journal);
            let outcome = outcomes
                .iter()
                .find(|one| one.animal().id == *animal && one.status != Status::Failed);
            match outcome.ok_or_else(Refusal::gone)?.determination {
                latest if latest == id => Ok(None),
                latest if latest != seen => Err(Refusal::changed()),
                _ => {
                    // One taxon keeps one spelling.
                    let known = Rules::names(&outcomes)
                        .into_iter()
                        .find(|name| taxon_key(name) == taxon_key(&taxon));
                    let (animal, taxon) = (
                        animal.clone(),
                        if *is_debris { "" } else { known.unwrap_or(&taxon) }.into(),
                    );
                    Ok(Some(Deed::Determination(Determination {
                        animal,
                        taxon,
                        is_debris: *is_debris,
                        request: id.clone(),
                    })))
                }
            }
        })
        .await
    }

    pub(crate) async fn portrait(&self, id: &str, number: usize) -> Answer<Vec<u8>> {
        if !id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Err(Refusal::gone());
        }
        let portraits: Option<Portraits> =
            self.ledger.store.find(&shelf::portraits_key(id)).await?;
        let jpeg = portraits.and_then(|all| all.jpegs.into_iter().nth(number));
        jpeg.ok_or_else(Refusal::gone)
    }
}
