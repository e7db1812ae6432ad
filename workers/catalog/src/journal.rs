//! What people have said and done, as it now stands.

use std::collections::{BTreeMap, HashMap};

use pinscribe_proto::act::Deed;
use pinscribe_proto::{Act, Determination, Export, Filing, Scope, Sighting, Withdrawal};

use crate::decisions::Decisions;
use crate::opinions::Opinions;
use crate::{Catalogue, Error, Result, manifest};

pub type Cells = BTreeMap<String, String>;

#[derive(Clone, Default)]
pub struct Journal {
    acts: usize,
    pub settings: BTreeMap<String, Vec<u8>>,
    filings: HashMap<(Scope, String), Cells>,
    /// By image id, or for a file that failed by its location, or by specimen id.
    withdrawals: HashMap<String, Vec<Withdrawal>>,
    /// With their times. The first has the number 1.
    pub exports: Vec<(i64, Export)>,
    pub decisions: Decisions,
    pub opinions: Opinions,
    /// The latest for each invertebrate, by its id.
    pub determinations: HashMap<String, Determined>,
}

#[derive(Clone)]
pub struct Determined {
    pub what: Determination,
    pub person: String,
    /// Its place in the journal.
    pub act: usize,
}

impl Journal {
    pub fn of(catalogue: &Catalogue) -> Result<Self> {
        let mut journal = Self::default();
        catalogue.acts_after(0)?.into_iter().try_for_each(|act| journal.apply(act))?;
        Ok(journal)
    }

    /// Returns what was new.
    pub fn catch_up(&mut self, catalogue: &Catalogue) -> Result<Vec<Act>> {
        let acts = catalogue.acts_after(self.acts)?;
        acts.iter().try_for_each(|act| self.apply(act.clone()))?;
        Ok(acts)
    }

    pub(crate) fn apply(&mut self, act: Act) -> Result<()> {
        let unknown = || Error::NewerFormat("the journal".into(), "above this one".into());
        match act.deed.ok_or_else(unknown)? {
            Deed::Setting(setting) if setting.value.is_empty() => {
                drop(self.settings.remove(&setting.name))
            }
            Deed::Setting(setting) => drop(self.settings.insert(setting.name, setting.value)),
            Deed::Filing(filing) => {
                let cells = self
                    .filings
                    .entry((filing.scope(), manifest::comparable(filing.scope(), &filing.key)))
                    .or_default();
                cells.extend(filing.cells);
                cells.retain(|_, cell| !cell.is_empty());
            }
            Deed::Withdrawal(new) => {
                let key = [&new.specimen, &new.image_id].into_iter().find(|key| !key.is_empty());
                let all = self.withdrawals.entry(key.unwrap_or(&new.location).clone()).or_default();
                all.retain(|old| old.location != new.location && !(new.undone && new.every_copy));
                all.extend((!new.undone).then_some(new));
            }
            Deed::Decision(decision) => self.decisions.add(decision, act.person, act.time),
            Deed::Judgement(judgement) => self.decisions.judge(&judgement),
            Deed::Opinion(opinion) => self.opinions.add(opinion),
            Deed::Export(export) => self.exports.push((act.time, export)),
            Deed::Determination(what) => {
                let determined = Determined { what, person: act.person, act: self.acts };
                self.determinations.insert(determined.what.animal.clone(), determined);
            }
        }
        self.acts += 1;
        Ok(())
    }

    pub fn has_filings(&self) -> bool {
        !self.filings.is_empty()
    }

    pub fn filed(&self, scope: Scope, key: &str) -> Option<&Cells> {
        self.filings.get(&(scope, manifest::comparable(scope, key)))
    }

    /// Whether a manifest's row would change anything.
    pub fn is_news(&self, filing: &Filing) -> bool {
        let filed = self.filed(filing.scope(), &filing.key);
        let said = |name| filed.and_then(|cells| cells.get(name)).map_or("", String::as_str);
        filing.cells.iter().any(|(name, cell)| said(name) != cell)
    }

    pub fn withdrawal(&self, seen: &Sighting) -> Option<&Withdrawal> {
        let key = if seen.image_id.is_empty() { &seen.location } else { &seen.image_id };
        let mut all = self.withdrawals.get(key)?.iter();
        all.find(|withdrawal| withdrawal.every_copy || withdrawal.location == seen.location)
    }

    pub fn has_withdrawn(&self, specimen: &str) -> bool {
        self.withdrawals.get(specimen).is_some_and(|all| !all.is_empty())
    }
}
