//! Learns taxa from the views of reference specimens, and says which a new one is, and how surely.

mod calibration;
mod kernel;

use std::collections::BTreeMap;

use pinscribe_proto::{Candidate, Classifier, Qualm};

use crate::numbers::place_of_greatest;
use crate::{Error, Result, View, taxon_key};
use calibration::Trial;

/// Below this probability a person should look.
pub const SURE: f32 = 0.9;
/// With fewer specimens than this, nothing says how a taxon varies.
pub const FEWEST_SPECIMENS: usize = 3;
pub const MOST_TAXA: usize = 2000;
const VIEWS_AT_ONCE: usize = 1024;
const MOST_CANDIDATES: usize = 8;

#[derive(Clone)]
pub struct Reference {
    /// Its place among the taxa.
    pub taxon: usize,
    /// The same for one animal under several camera settings.
    pub specimen: usize,
    pub setting: String,
    pub views: Vec<View>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rule {
    /// The frames' scores are added, so that a clear frame outweighs a vague one.
    #[default]
    WeightedSum,
    Majority,
}

pub struct Verdict {
    pub taxon: usize,
    /// Of each taxon, if it is one of them.
    pub probabilities: Vec<f32>,
    pub qualm: Option<Qualm>,
}

/// The distinct taxa among names in their order, each in its first spelling, and each name's place.
pub fn taxa_of<'a>(names: impl Iterator<Item = &'a str> + Clone) -> (Vec<String>, Vec<usize>) {
    let mut spellings = BTreeMap::new();
    for name in names.clone() {
        spellings.entry(taxon_key(name)).or_insert(name);
    }
    let keys = Vec::from_iter(spellings.keys().cloned());
    let places = names.map(|name| keys.binary_search(&taxon_key(name)).unwrap_or_default());
    (spellings.into_values().map(String::from).collect(), places.collect())
}

/// With each reference's verdict by a fit without it, if it was learnt from.
pub fn train(
    taxa: Vec<String>,
    references: &[&Reference],
) -> Result<(Classifier, Vec<Option<Verdict>>)> {
    if taxa.len() > MOST_TAXA {
        return Err(Error::Refused(format!("a model has at most {MOST_TAXA} taxa")));
    }
    let (kernel, trials) = kernel::fit(references, taxa.len(), true)?;
    Ok(calibrated(Classifier { taxa, kernel: Some(kernel), ..Classifier::default() }, &trials))
}

/// It takes less time, and vouches for nothing.
pub(crate) fn uncalibrated(taxa: Vec<String>, references: &[&Reference]) -> Result<Classifier> {
    let (kernel, _) = kernel::fit(references, taxa.len(), false)?;
    Ok(Classifier { taxa, kernel: Some(kernel), ..Classifier::default() })
}

/// For a network whose outputs are the taxa. It must not have been trained on the references.
pub fn adopt(taxa: Vec<String>, references: &[&Reference]) -> (Classifier, Vec<Option<Verdict>>) {
    let classifier = Classifier { taxa, ..Classifier::default() };
    let trials = scores(&classifier, references.iter().map(|one| &one.views[..]))
        .into_iter()
        .zip(references);
    calibrated(
        classifier,
        &Vec::from_iter(trials.map(|(frames, one)| Trial { taxon: one.taxon, frames })),
    )
}

fn calibrated(mut classifier: Classifier, trials: &[Trial]) -> (Classifier, Vec<Option<Verdict>>) {
    let tried = trials.iter().filter(|one| !one.frames.is_empty());
    if tried.clone().count() >= calibration::FEWEST_TRIALS {
        let single = tried.clone().flat_map(|one| {
            one.frames.chunks(1).map(|frame| (one.taxon, calibration::mean_of(frame)))
        });
        classifier.of_one = calibration::fit(&Vec::from_iter(single), classifier.taxa.len());
        let several = tried.map(|one| (one.taxon, calibration::mean_of(&one.frames)));
        classifier.of_several = calibration::fit(&Vec::from_iter(several), classifier.taxa.len());
    }
    let judge = |one: &Trial| {
        (!one.frames.is_empty()).then(|| verdict(&classifier, &one.frames, Rule::default()))
    };
    let verdicts = trials.iter().map(judge).collect();
    (classifier, verdicts)
}

/// Whether a stored classifier fits vectors of this length.
pub fn fits(classifier: &Classifier, length: usize) -> bool {
    let taxa = classifier.taxa.len();
    let mut calibrations = classifier.of_one.iter().chain(&classifier.of_several);
    taxa > 1
        && classifier
            .kernel
            .as_ref()
            .map_or(taxa == length, |kernel| kernel::fits(kernel, length, taxa))
        && calibrations.all(|one| calibration::fits(one, taxa))
}

/// Many networks end in a softmax, which this undoes.
fn logits(view: &View) -> Vec<f32> {
    let outputs = view.features.iter().copied();
    let are_shares = outputs.clone().all(|value| value >= 0.0)
        && (outputs.clone().sum::<f32>() - 1.0).abs() < 0.001;
    outputs.map(|value| if are_shares { value.max(1e-12).ln() } else { value }).collect()
}

/// For each specimen and each of its views, every taxon's score.
pub(crate) fn scores<'a>(
    classifier: &Classifier,
    specimens: impl Iterator<Item = &'a [View]> + Clone,
) -> Vec<Vec<Vec<f32>>> {
    let views = Vec::from_iter(specimens.clone().flatten());
    let mut all = views.chunks(VIEWS_AT_ONCE).flat_map(|views| match &classifier.kernel {
        Some(kernel) => kernel::scores(kernel, classifier.taxa.len(), views),
        None => views.iter().copied().map(logits).collect(),
    });
    specimens.map(|views| all.by_ref().take(views.len()).collect()).collect()
}

/// There must be a view.
pub fn judge(classifier: &Classifier, views: &[View], rule: Rule) -> Verdict {
    verdict(classifier, &scores(classifier, std::iter::once(views))[0], rule)
}

pub(crate) fn verdict(classifier: &Classifier, frames: &[Vec<f32>], rule: Rule) -> Verdict {
    let mean = calibration::mean_of(frames);
    let calibration = if frames.len() == 1 { &classifier.of_one } else { &classifier.of_several };
    let probabilities =
        calibration::probabilities(&mean, calibration.as_ref().map_or(1.0, |one| one.sharpness));
    // A probability is less than a vote, and so only breaks ties.
    let mut votes = probabilities.clone();
    for frame in frames.iter().filter(|_| rule == Rule::Majority) {
        votes[place_of_greatest(frame)] += 2.0;
    }
    let taxon = place_of_greatest(&votes);
    let qualm = match calibration {
        None => Some(Qualm::Uncalibrated),
        Some(calibration) if calibration::is_unfamiliar(calibration, &mean) => {
            Some(Qualm::Unfamiliar)
        }
        Some(_) => (probabilities[taxon] < SURE).then_some(Qualm::Unsure),
    };
    Verdict { taxon, probabilities, qualm }
}

impl Verdict {
    /// The chosen taxon, and then the likeliest others.
    pub fn candidates(&self, taxa: &[String]) -> Vec<Candidate> {
        let mut order = Vec::from_iter((0..taxa.len()).filter(|&at| at != self.taxon));
        order.sort_by(|&a, &b| self.probabilities[b].total_cmp(&self.probabilities[a]));
        let candidate =
            |at: usize| Candidate { taxon: taxa[at].clone(), probability: self.probabilities[at] };
        [self.taxon].into_iter().chain(order).take(MOST_CANDIDATES).map(candidate).collect()
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use fastrand::Rng;

    use super::*;

    /// Each has two views of 40 features.
    pub fn references(taxa: usize, each: usize, rng: &mut Rng) -> Vec<Reference> {
        let reference = |specimen: usize| {
            let taxon = specimen % taxa;
            let view = |camera| {
                let mut kind = Rng::with_seed(77 * taxon as u64);
                View { camera, features: (0..40).map(|_| kind.f32() + 2.5 * rng.f32()).collect() }
            };
            Reference { taxon, specimen, setting: String::new(), views: [1, 2].map(view).into() }
        };
        (0..taxa * each).map(reference).collect()
    }

    #[test]
    fn confidence_is_as_high_as_the_share_that_is_right() {
        let rng = &mut Rng::with_seed(2);
        let (names, known) =
            (Vec::from_iter((0..8).map(|at| at.to_string())), references(8, 80, rng));
        let (classifier, _) = train(names, &Vec::from_iter(&known)).unwrap();
        let (mut right, mut claimed) = (0.0, 0.0);
        for one in references(8, 100, rng) {
            let verdict = judge(&classifier, &one.views, Rule::default());
            (right, claimed) = (
                right + f32::from(verdict.taxon == one.taxon),
                claimed + verdict.probabilities[verdict.taxon],
            );
            assert!(verdict.qualm.is_some() || verdict.probabilities[verdict.taxon] >= SURE);
        }
        assert!(
            (400.0..780.0).contains(&right) && (claimed - right).abs() < 35.0,
            "{claimed} {right}"
        );
    }

    #[test]
    fn a_majority_outvotes_one_clear_frame_and_the_sum_does_not() {
        let (classifier, _) = adopt(vec!["a".into(), "b".into()], &[]);
        let views = [[0.6, 0.4], [0.6, 0.4], [0.01, 0.99]]
            .map(|shares| View { camera: 0, features: shares.into() });
        assert_eq!(
            [Rule::Majority, Rule::WeightedSum].map(|rule| judge(&classifier, &views, rule).taxon),
            [0, 1]
        );
    }
}
