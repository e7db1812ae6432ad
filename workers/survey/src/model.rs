//! A model of taxa, and how it is to be used.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use pinscribe_catalog::store::{decode, encode};
use pinscribe_catalog::{Error, ids};
use pinscribe_invertebrates::Embedder;
use pinscribe_invertebrates::classifier::{self, Rule};
use pinscribe_invertebrates::frames::Measured;
use pinscribe_proto::{Animal, Candidate, Classifier, Guess, Qualm, TaxaModel};

/// Goes up when the same frames would be measured otherwise.
const REVISION: u32 = 1;
const NO_MODEL: &str = "it is no model of `pinscribe taxa train`, or is cut short";

pub struct Model {
    /// The SHA-256 of its file.
    pub hash: String,
    embedder: Embedder,
    classifier: Classifier,
    frames: u32,
}

impl Model {
    /// Without running its network.
    pub fn check(file: Bytes) -> Result<TaxaModel> {
        match decode::<TaxaModel>(file, "it") {
            Err(newer @ Error::NewerFormat(..)) => Err(newer.into()),
            model => model
                .ok()
                .filter(|model| model.network.is_some() && model.frames > 0)
                .context(NO_MODEL),
        }
    }

    pub fn parse(file: Bytes) -> Result<Self> {
        let (hash, TaxaModel { network, classifier, frames }) =
            (ids::sha256(&file), Self::check(file)?);
        let (embedder, length) = Embedder::new(network.unwrap_or_default())?;
        let classifier = classifier.unwrap_or_default();
        ensure!(classifier::fits(&classifier, length), NO_MODEL);
        Ok(Self { hash, embedder, classifier, frames })
    }
}

#[derive(Clone)]
pub enum Method {
    Measure,
    /// Each specimen is of the taxon whose folder it is in.
    AsFiled,
    /// With 0 frames for the model's own number.
    Identify(Arc<Model>, u32, Rule),
}

impl Method {
    /// Begins every `Animal::inputs`. The animal must be as it was found.
    fn of_files(animal: &Animal) -> String {
        let mut bare = Animal { name: String::new(), ..animal.clone() };
        bare.frames.iter_mut().chain(&mut bare.calibrations).for_each(|frame| frame.path.clear());
        format!("{REVISION} {}", &ids::sha256(&encode(&bare))[..32])
    }

    pub fn inputs_with_model(animal: &Animal, hash: &str, frames: u32, rule: Rule) -> String {
        format!("{} {} {frames} {}.", Self::of_files(animal), &hash[..16], rule as u8)
    }

    /// A result will do if its own inputs begin with these, so measuring undoes no identification.
    pub fn inputs(&self, animal: &Animal) -> String {
        match self {
            Self::Measure => Self::of_files(animal),
            Self::AsFiled => Self::of_files(animal) + " filed.",
            Self::Identify(model, frames, rule) => {
                Self::inputs_with_model(animal, &model.hash, *frames, *rule)
            }
        }
    }

    pub(crate) fn guess(&self, animal: &mut Animal, measured: &Measured) -> Result<()> {
        match self {
            _ if animal.shape.is_none() => {}
            Self::AsFiled if !animal.filed_as.is_empty() => {
                let candidates =
                    vec![Candidate { taxon: animal.filed_as.clone(), probability: 1.0 }];
                animal.guess = Some(Guess { model: String::new(), candidates });
            }
            Self::Measure | Self::AsFiled => animal.push_qualms(Qualm::NotIdentified),
            Self::Identify(model, frames, rule) => {
                let shots =
                    measured.shots(if *frames == 0 { model.frames } else { *frames } as usize);
                let verdict =
                    classifier::judge(&model.classifier, &model.embedder.views(&shots)?, *rule);
                shots.iter().for_each(|shot| animal.frames[shot.place].is_embedded = true);
                animal.qualms.extend(verdict.qualm.map(i32::from));
                let candidates = verdict.candidates(&model.classifier.taxa);
                animal.guess = Some(Guess { model: model.hash[..16].into(), candidates });
            }
        }
        Ok(())
    }
}
