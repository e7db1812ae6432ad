//! Splits the specimens again and again, trains on most and tests on the rest.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde::Serialize;

use super::Score;
use super::plots::{Plot, Series};
use crate::classifier::{self, Reference, Rule, Verdict, scores, verdict};
use crate::numbers::mean;
use crate::{Result, View};
use pinscribe_proto::Classifier;

/// One specimen in so many is tested on.
const PARTS: usize = 5;
const MOST_LEFT_OUT: usize = 30;
const FRAME_COUNTS: [usize; 12] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 50, 100];
const RULES: [Rule; 2] = [Rule::WeightedSum, Rule::Majority];
const RELIABILITY_STEPS: [f32; 6] = [0.0, 0.5, 0.7, 0.9, 0.99, 1.01];

/// Something that is measured in each split.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Figure {
    Right,
    Vouched,
    VouchedButWrong,
    /// By the place of the rule.
    Frames(usize, usize),
    Cameras(String),
    Setting(String),
    LeftOut(usize),
}

#[derive(Default)]
struct Split {
    figures: Vec<(Figure, f32)>,
    /// The true taxon, the chosen one and its probability.
    answers: Vec<(usize, usize, f32)>,
}

/// Shares, over the splits.
#[derive(Serialize)]
struct Spread {
    name: String,
    mean: f32,
    deviation: f32,
    values: Vec<f32>,
}

#[derive(Serialize)]
pub struct Trials {
    taxa: Vec<String>,
    specimens: usize,
    splits: usize,
    overall: Vec<Spread>,
    /// The true taxon down.
    confusion: Vec<Vec<usize>>,
    /// The least and most probability, the number of answers and the share that is right.
    reliability: Vec<(f32, f32, usize, f32)>,
    frames: Plot,
    cameras: Vec<Spread>,
    settings: Vec<Spread>,
    left_out: Vec<Spread>,
}

/// Each taxon gives a fifth of its specimens, with all their frames under all settings.
fn divide<'a>(
    references: &'a [Reference],
    rng: &mut Rng,
) -> (Vec<&'a Reference>, Vec<&'a Reference>) {
    let mut specimens =
        Vec::from_iter(BTreeSet::from_iter(references.iter().map(|one| (one.taxon, one.specimen))));
    let mut tested = BTreeSet::new();
    for own in specimens.chunk_by_mut(|a, b| a.0 == b.0) {
        rng.shuffle(own);
        tested.extend(own.iter().take((own.len() / PARTS).max(1)).map(|one| one.1));
    }
    references.iter().partition(|one| !tested.contains(&one.specimen))
}

/// At random, but from the cameras in turn.
fn shuffled(views: &[View], rng: &mut Rng) -> Vec<View> {
    let (mut views, mut turns) = (views.to_vec(), BTreeMap::new());
    rng.shuffle(&mut views);
    views.sort_by_cached_key(|view| {
        *turns.entry(view.camera).and_modify(|turn| *turn += 1).or_insert(0)
    });
    views
}

fn share(marks: impl IntoIterator<Item = bool>) -> Option<f32> {
    mean(marks.into_iter().map(f32::from))
}

fn verdicts(classifier: &Classifier, test: &[&Reference]) -> Vec<Verdict> {
    let all = scores(classifier, test.iter().map(|one| &one.views[..]));
    all.iter().map(|frames| verdict(classifier, frames, Rule::default())).collect()
}

/// Trains and tests on what `keep` leaves of each specimen.
fn accuracy(
    taxa: &[String],
    sides: [&[&Reference]; 2],
    keep: impl Fn(&Reference) -> Vec<View>,
) -> Option<f32> {
    let [training, test] = sides.map(|side| {
        let cut =
            side.iter().map(|one| Reference { views: keep(one), setting: String::new(), ..**one });
        Vec::from_iter(cut.filter(|one| !one.views.is_empty()))
    });
    let classifier = classifier::uncalibrated(taxa.into(), &Vec::from_iter(&training)).ok()?;
    share(
        verdicts(&classifier, &Vec::from_iter(&test))
            .iter()
            .zip(&test)
            .map(|(found, one)| found.taxon == one.taxon),
    )
}

impl Split {
    fn add(&mut self, figure: Figure, value: Option<f32>) {
        self.figures.extend(value.map(|value| (figure, value)));
    }

    fn test_whole(
        &mut self,
        taxa: &[String],
        [training, test]: [&[&Reference]; 2],
        rng: &mut Rng,
    ) -> Result<()> {
        let (classifier, _) = classifier::train(taxa.into(), training)?;
        let views = Vec::from_iter(test.iter().map(|one| shuffled(&one.views, rng)));
        let scores = scores(&classifier, views.iter().map(Vec::as_slice));
        let verdicts = Vec::from_iter(
            scores.iter().map(|frames| verdict(&classifier, frames, Rule::default())),
        );
        let both = test.iter().copied().zip(&verdicts);
        self.answers = both
            .clone()
            .map(|(one, verdict)| (one.taxon, verdict.taxon, verdict.probabilities[verdict.taxon]))
            .collect();
        let score = Score::of(both);
        self.add(Figure::Right, score.map(|score| score.right));
        self.add(Figure::Vouched, score.map(|score| score.vouched));
        self.add(Figure::VouchedButWrong, score.map(|score| score.vouched_but_wrong));

        let most = views.iter().map(Vec::len).max().unwrap_or(0);
        for count in FRAME_COUNTS.into_iter().filter(|&count| count < most).chain([most]) {
            for (place, rule) in RULES.into_iter().enumerate() {
                let is_right = |(one, frames): (&&Reference, &Vec<Vec<f32>>)| {
                    verdict(&classifier, &frames[..count.min(frames.len())], rule).taxon
                        == one.taxon
                };
                self.add(
                    Figure::Frames(place, count),
                    share(test.iter().zip(&scores).map(is_right)),
                );
            }
        }
        Ok(())
    }

    fn compare_cameras(&mut self, taxa: &[String], sides: [&[&Reference]; 2], seed: u64) {
        let cameras_of =
            |one: &Reference| BTreeSet::from_iter(one.views.iter().map(|view| view.camera));
        // Only specimens that each camera saw, so that every row is about the same ones.
        let sides = sides.map(|side| {
            Vec::from_iter(side.iter().copied().filter(|one| cameras_of(one).len() > 1))
        });
        let sides = sides.each_ref().map(Vec::as_slice);
        for camera in BTreeSet::from_iter(sides[0].iter().flat_map(|one| cameras_of(one))) {
            let own = |one: &Reference| {
                one.views.iter().filter(|view| view.camera == camera).cloned().collect()
            };
            self.add(Figure::Cameras(format!("Camera {camera} alone")), accuracy(taxa, sides, own));
        }
        if sides[0].iter().any(|one| one.views.len() >= 4) {
            let half = |one: &Reference| {
                let views = shuffled(&one.views, &mut Rng::with_seed(seed + one.specimen as u64));
                views.into_iter().take(one.views.len().div_ceil(cameras_of(one).len())).collect()
            };
            self.add(
                Figure::Cameras("Together, with as many frames as one".into()),
                accuracy(taxa, sides, half),
            );
        }
        self.add(
            Figure::Cameras("Together, with all frames".into()),
            accuracy(taxa, sides, |one| one.views.clone()),
        );
    }

    fn compare_settings(&mut self, taxa: &[String], sides: [&[&Reference]; 2]) {
        let settings = BTreeSet::from_iter(
            sides[0].iter().map(|one| &one.setting).filter(|name| !name.is_empty()),
        );
        for &setting in settings.iter().filter(|_| settings.len() > 1) {
            let own =
                |one: &Reference| if one.setting == *setting { one.views.clone() } else { vec![] };
            self.add(Figure::Setting(setting.clone()), accuracy(taxa, sides, own));
        }
    }

    /// Trains without one taxon, and shows it all of that taxon's specimens.
    fn leave_out(&mut self, taxa: &[String], references: &[Reference], taxon: usize) -> Result<()> {
        let (strangers, others): (Vec<_>, Vec<_>) =
            references.iter().partition(|one| one.taxon == taxon);
        let (classifier, _) = classifier::train(taxa.into(), &others)?;
        self.add(
            Figure::LeftOut(taxon),
            share(verdicts(&classifier, &strangers).iter().map(|one| one.qualm.is_some())),
        );
        Ok(())
    }
}

impl Spread {
    fn of(name: &str, values: &[f32]) -> Self {
        let mean = mean(values.iter().copied()).unwrap_or_default();
        let squares: f32 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Self {
            name: name.into(),
            mean,
            deviation: (squares / (values.len().max(2) - 1) as f32).sqrt(),
            values: values.into(),
        }
    }
}

impl Trials {
    /// How often `run` calls `advance`.
    pub fn steps(taxa: usize, splits: usize) -> usize {
        splits + if taxa > 2 { taxa.min(MOST_LEFT_OUT) } else { 0 }
    }

    pub fn run(
        taxa: &[String],
        references: &[Reference],
        splits: usize,
        advance: &(dyn Fn() + Sync),
    ) -> Result<Self> {
        let split = |number: usize| {
            let (rng, mut split) = (&mut Rng::with_seed(number as u64), Split::default());
            let (training, test) = divide(references, rng);
            split.test_whole(taxa, [&training, &test], rng)?;
            split.compare_cameras(taxa, [&training, &test], rng.u32(..).into());
            split.compare_settings(taxa, [&training, &test]);
            advance();
            Ok(split)
        };
        // Each has threads enough within it, and takes much memory.
        let mut all = (0..splits).map(split).collect::<Result<Vec<_>>>()?;
        let turns = Self::steps(taxa.len(), 0);
        for turn in 0..turns {
            all[0].leave_out(taxa, references, turn * taxa.len() / turns)?;
            advance();
        }
        Ok(Self::of(taxa, references, &all))
    }

    fn of(taxa: &[String], references: &[Reference], splits: &[Split]) -> Self {
        let mut figures = BTreeMap::<_, Vec<_>>::new();
        splits
            .iter()
            .flat_map(|split| &split.figures)
            .for_each(|(figure, value)| figures.entry(figure).or_default().push(*value));
        let [mut overall, mut cameras, mut settings, mut left_out] = [(); 4].map(|()| vec![]);
        let mut curves = [vec![], vec![]];
        for (figure, values) in &figures {
            match figure {
                Figure::Right => overall.push(Spread::of("are right", values)),
                Figure::Vouched => overall.push(Spread::of("need no review", values)),
                Figure::VouchedButWrong => overall.push(Spread::of("of those are wrong", values)),
                Figure::Frames(rule, count) => curves[*rule]
                    .push([*count as f64, 100.0 * f64::from(Spread::of("", values).mean)]),
                Figure::Cameras(name) => cameras.push(Spread::of(name, values)),
                Figure::Setting(name) => settings.push(Spread::of(name, values)),
                Figure::LeftOut(taxon) => left_out.push(Spread::of(&taxa[*taxon], values)),
            }
        }
        let (answers, mut confusion) =
            (splits.iter().flat_map(|split| &split.answers), vec![vec![0; taxa.len()]; taxa.len()]);
        answers.clone().for_each(|&(truth, chosen, _)| confusion[truth][chosen] += 1);
        let reliability = RELIABILITY_STEPS.windows(2).filter_map(|step| {
            let own = answers.clone().filter(|answer| (step[0]..step[1]).contains(&answer.2));
            Some((
                step[0],
                step[1].min(1.0),
                own.clone().count(),
                share(own.map(|answer| answer.0 == answer.1))?,
            ))
        });
        let [summed, voted] = curves;
        let series = vec![Series::new("second", voted), Series::new("first", summed)];
        Self {
            taxa: taxa.into(),
            specimens: BTreeSet::from_iter(references.iter().map(|one| one.specimen)).len(),
            splits: splits.len(),
            reliability: reliability.collect(),
            frames: Plot::even(
                "Accuracy by the number of frames".into(),
                ["Frames", "Right, in %"],
                series,
            ),
            overall,
            confusion,
            cameras,
            settings,
            left_out,
        }
    }

    pub fn summary(&self) -> Vec<String> {
        let overall = self.overall.iter().map(|one| {
            format!("{:.1}% ± {:.1} {}", 100.0 * one.mean, 100.0 * one.deviation, one.name)
        });
        let strangers = mean(self.left_out.iter().map(|one| one.mean));
        let strangers = strangers.map(|share| {
            format!("{:.1}% of a taxon that was left out go to review", 100.0 * share)
        });
        overall.chain(strangers).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_specimen_is_on_both_sides_and_every_taxon_is() {
        let rng = &mut Rng::with_seed(5);
        for _ in 0..50 {
            let each = rng.usize(3..12);
            let reference = |at| Reference {
                taxon: at / 2 / each,
                specimen: at / 2,
                setting: String::new(),
                views: vec![],
            };
            let references = Vec::from_iter((0..8 * each).map(reference));
            let (training, test) = divide(&references, rng);
            assert!(
                test.iter().all(|one| training.iter().all(|other| other.specimen != one.specimen))
            );
            for side in [training, test] {
                assert_eq!(BTreeSet::from_iter(side.iter().map(|one| one.taxon)).len(), 4);
            }
        }
    }
}
