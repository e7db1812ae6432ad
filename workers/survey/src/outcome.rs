//! What a specimen comes to, by its result, the store's settings and what people have said.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use pinscribe_catalog::Journal;
use pinscribe_invertebrates::biomass::{Body, Estimate, Weigher};
use pinscribe_invertebrates::containers::Containers;
use pinscribe_invertebrates::taxon_key;
use pinscribe_invertebrates::taxonomy::Taxonomy;
use pinscribe_proto::{Animal, Candidate, Qualm, plain_name};
use serde::Serialize;

use crate::Shelf;
use crate::shelf::{Entry, Specimen};

/// It takes more to vouch for a higher rank, since doubt between taxa is what sent it there.
const SURE_OF_RANK: f32 = 0.95;

#[derive(Default)]
pub struct Rules {
    pub taxonomy: Taxonomy,
    weigher: Option<Weigher>,
    containers: Containers,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// By the model.
    Identified,
    /// By its folder.
    Filed,
    /// By a person, in review.
    Confirmed,
    Doubtful,
    /// A person found it to be no animal.
    Debris,
    Failed,
}

pub struct Outcome<'a> {
    pub entry: &'a Entry,
    pub status: Status,
    /// While it is doubtful, this is only the likeliest.
    pub taxon: Option<&'a str>,
    pub rank: Option<&'static str>,
    pub confidence: Option<f32>,
    pub reviewed_by: Option<&'a str>,
    /// The request of the latest determination, even if that took one back.
    pub determination: &'a str,
    pub mass: Option<Estimate>,
    pub container: Option<&'a str>,
}

impl Outcome<'_> {
    pub fn animal(&self) -> &Animal {
        &self.entry.animal
    }

    pub fn needs_review(&self) -> bool {
        self.status == Status::Doubtful
    }

    pub fn settled_taxon(&self) -> Option<&str> {
        self.taxon.filter(|_| !self.needs_review())
    }

    /// Why it needs review, or did.
    pub fn flags(&self) -> Vec<String> {
        self.animal().qualms().map(|qualm| plain_name(qualm.as_str_name())).collect()
    }

    pub fn candidates(&self) -> &[Candidate] {
        candidates(self.animal())
    }

    pub fn length_mm(&self) -> Option<f32> {
        Some(self.animal().shape?.feret / self.animal().px_per_mm?)
    }

    pub fn body(&self) -> Option<Body> {
        let Animal { shape, sinking_speed, px_per_mm, .. } = *self.animal();
        Some(Body {
            area: shape?.area.into(),
            speed: sinking_speed.map(f64::from),
            px_per_mm: px_per_mm.map(f64::from),
        })
    }
}

fn candidates(animal: &Animal) -> &[Candidate] {
    animal.guess.as_ref().map_or(&[], |guess| &guess.candidates)
}

impl Rules {
    /// The settings are named like the options that set them.
    pub fn of(settings: &BTreeMap<String, Vec<u8>>) -> Result<Self> {
        fn parsed<T>(
            (name, settings): (&str, &BTreeMap<String, Vec<u8>>),
            parse: fn(&[u8]) -> pinscribe_invertebrates::Result<T>,
        ) -> Result<Option<T>> {
            settings
                .get(name)
                .map(|file| parse(file))
                .transpose()
                .with_context(|| format!("cannot use --{name}"))
        }
        Ok(Self {
            taxonomy: parsed(("taxonomy", settings), Taxonomy::parse)?.unwrap_or_default(),
            weigher: parsed(("biomass", settings), Weigher::parse)?,
            containers: parsed(("containers", settings), Containers::parse)?.unwrap_or_default(),
        })
    }

    pub fn weighs(&self) -> bool {
        self.weigher.is_some()
    }

    pub fn outcomes<'a>(&'a self, shelf: &'a Shelf, journal: &'a Journal) -> Vec<Outcome<'a>> {
        shelf.specimens().iter().map(|specimen| self.outcome(specimen, journal)).collect()
    }

    fn guessed<'a>(&'a self, animal: &'a Animal) -> (Status, Option<&'a str>, Option<f32>) {
        let Some(first) = candidates(animal).first() else { return (Status::Doubtful, None, None) };
        let own = (first.taxon.as_str(), first.probability);
        let above = self.taxonomy.covering(candidates(animal), SURE_OF_RANK);
        let above = above.map(|(ranked, probability)| (ranked.name.as_str(), probability));
        let is_filed = animal.guess.as_ref().is_some_and(|guess| guess.model.is_empty());
        let (status, (taxon, confidence)) = match (&Vec::from_iter(animal.qualms())[..], above) {
            ([], _) if is_filed => (Status::Filed, own),
            ([], _) => (Status::Identified, own),
            ([Qualm::Unsure], Some(above)) => (Status::Identified, above),
            // It may be of quite another family, so the rank is a hint and no more.
            ([Qualm::Unfamiliar], above) => (Status::Doubtful, above.unwrap_or(own)),
            _ => (Status::Doubtful, own),
        };
        let is_known = !is_filed
            && !animal
                .qualms()
                .any(|qualm| [Qualm::Unfamiliar, Qualm::Uncalibrated].contains(&qualm));
        (status, Some(taxon), is_known.then_some(confidence))
    }

    fn outcome<'a>(
        &'a self,
        Specimen { entry, ids }: &Specimen<'a>,
        journal: &'a Journal,
    ) -> Outcome<'a> {
        let latest =
            ids.iter().filter_map(|id| journal.determinations.get(*id)).max_by_key(|said| said.act);
        let said = latest.filter(|said| said.what.is_debris || !said.what.taxon.is_empty());
        let (status, taxon, confidence) = match said {
            _ if !entry.animal.error.is_empty() => (Status::Failed, None, None),
            Some(said) if said.what.is_debris => (Status::Debris, None, None),
            Some(said) => (Status::Confirmed, Some(said.what.taxon.as_str()), None),
            None => self.guessed(&entry.animal),
        };
        let mut outcome = Outcome {
            rank: taxon.and_then(|taxon| self.taxonomy.rank(taxon)),
            reviewed_by: said.map(|said| said.person.as_str()),
            determination: latest.map_or("", |said| &said.what.request),
            mass: None,
            container: None,
            entry,
            status,
            taxon,
            confidence,
        };
        if ![Status::Failed, Status::Debris].contains(&status) {
            let keys = outcome.settled_taxon().map(|taxon| self.taxonomy.keys(taxon));
            let weigh = |(weigher, body): (&Weigher, _)| {
                weigher.estimate(keys.as_deref().unwrap_or_default(), body)
            };
            outcome.mass = self.weigher.as_ref().zip(outcome.body()).and_then(weigh);
            let sizes = [
                outcome.length_mm(),
                entry.animal.shape.map(|shape| shape.area),
                outcome.mass.map(|found| found.mass as f32),
            ];
            outcome.container = self.containers.choose(keys.as_deref(), sizes);
        }
        outcome
    }

    /// Every name that a specimen is known by, in its first spelling.
    pub fn names<'a>(outcomes: &'a [Outcome]) -> Vec<&'a str> {
        let mut names = BTreeMap::new();
        let guessed = outcomes.iter().flat_map(Outcome::candidates).map(|one| one.taxon.as_str());
        for name in guessed.chain(outcomes.iter().filter_map(|outcome| outcome.taxon)) {
            names.entry(taxon_key(name)).or_insert(name);
        }
        names.into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use pinscribe_proto::Guess;

    use super::*;

    #[test]
    fn doubt_between_relatives_is_settled_above_them_and_a_stranger_never_is() {
        let taxonomy =
            b"taxon,genus\nBaetis niger,Baetis\nBaetis rhodani,Baetis\nElmis aenea,Elmis\n";
        let rules = Rules::of(&[("taxonomy".into(), taxonomy.into())].into()).unwrap();
        let animal = |other: &str, qualm: Qualm| {
            let candidates = [("Baetis niger", 0.5), (other, 0.5)]
                .map(|(taxon, probability)| Candidate { taxon: taxon.into(), probability });
            let guess = Some(Guess { model: "a".into(), candidates: candidates.into() });
            Animal { guess, qualms: vec![qualm.into()], ..Animal::default() }
        };
        assert_eq!(
            rules.guessed(&animal("Baetis rhodani", Qualm::Unsure)),
            (Status::Identified, Some("Baetis"), Some(1.0))
        );
        assert_eq!(
            rules.guessed(&animal("Baetis rhodani", Qualm::Unfamiliar)),
            (Status::Doubtful, Some("Baetis"), None)
        );
        assert_eq!(
            rules.guessed(&animal("Elmis aenea", Qualm::Unsure)),
            (Status::Doubtful, Some("Baetis niger"), Some(0.5))
        );
    }
}
