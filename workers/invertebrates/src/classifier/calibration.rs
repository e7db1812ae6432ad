//! Turns scores into probabilities, and tells an animal that is like none of the taxa.

use pinscribe_proto::Calibration;

use crate::numbers::{mean, place_of_greatest, quantile};

pub const FEWEST_TRIALS: usize = 20;
/// This share of the known specimens count as familiar. With more, fewer strangers are caught.
const FAMILIAR: f32 = 0.92;
/// A taxon's scatter is judged from its own specimens and this many of the common kind.
const BORROWED: f32 = 10.0;
/// In shares of a taxon's lead. Where specimens scatter less, less is still no sign of a stranger.
const LEAST_SCATTER: f32 = 0.3;
/// In variances.
const LEAST_LIMIT: f32 = 1.25;

/// The scores of a reference specimen's frames, by a classifier that was not given it.
pub struct Trial {
    pub taxon: usize,
    pub frames: Vec<Vec<f32>>,
}

/// Each taxon's mean score over the frames, less the mean of those.
pub fn mean_of(frames: &[Vec<f32>]) -> Vec<f32> {
    let means =
        (0..frames[0].len()).filter_map(|taxon| mean(frames.iter().map(|frame| frame[taxon])));
    let level = mean(means.clone()).unwrap_or_default();
    means.map(|score| score - level).collect()
}

pub fn probabilities(scores: &[f32], sharpness: f32) -> Vec<f32> {
    let best = scores[place_of_greatest(scores)];
    let odds = scores.iter().map(|score| ((score - best) * sharpness).exp());
    let total: f32 = odds.clone().sum();
    odds.map(|odds| odds / total).collect()
}

/// That which makes the true taxa likeliest. One answer in all is taken to be wrong, as Platt does,
/// since a faultless few would otherwise make it endless.
fn sharpness(trials: &[(usize, Vec<f32>)], lead: f32) -> f32 {
    let doubt = 1.0 / (trials.len() + 2) as f32;
    let slope = |sharpness: f32| {
        let of_trial = |(taxon, scores): &(usize, Vec<f32>)| {
            let expected: f32 =
                probabilities(scores, sharpness).iter().zip(scores).map(|(a, b)| a * b).sum();
            expected - (1.0 - doubt) * scores[*taxon]
        };
        trials.iter().map(of_trial).sum::<f32>()
    };
    let (mut low, mut high) = (0.01 / lead, 1000.0 / lead);
    for _ in 0..20 {
        let middle = (low * high).sqrt();
        *(if slope(middle) > 0.0 { &mut high } else { &mut low }) = middle;
    }
    low
}

/// A stranger may come out nearest to some taxon, but seldom resembles all the others as that
/// taxon's own specimens do. So each taxon has a profile of its usual scores.
pub fn fit(trials: &[(usize, Vec<f32>)], taxa: usize) -> Option<Calibration> {
    let lead =
        mean(trials.iter().map(|(taxon, scores)| scores[*taxon])).filter(|&lead| lead > 0.0)?;
    let (mut profiles, mut squares, mut counts) =
        (vec![0.0; taxa * taxa], vec![0.0; taxa * taxa], vec![0.0f32; taxa]);
    let cells = |(taxon, scores): &(usize, Vec<f32>)| {
        Vec::from_iter((taxon * taxa..).zip(scores.iter().copied()))
    };
    trials.iter().for_each(|(taxon, _)| counts[*taxon] += 1.0);
    trials
        .iter()
        .flat_map(cells)
        .for_each(|(cell, score)| profiles[cell] += score / counts[cell / taxa]);
    trials
        .iter()
        .flat_map(cells)
        .for_each(|(cell, score)| squares[cell] += (score - profiles[cell]).powi(2));
    let common = squares.iter().sum::<f32>() / (trials.len() * taxa) as f32;
    let variance = |squares: f32, count: f32| {
        ((squares + BORROWED * common) / (count + BORROWED))
            .max((LEAST_SCATTER * lead).powi(2) / taxa as f32)
    };

    // Each against the taxon that it is nearest to, without itself in that taxon's profile.
    let strangeness = trials.iter().filter_map(|(taxon, scores)| {
        let nearest = place_of_greatest(scores);
        let others = counts[nearest] - f32::from(nearest == *taxon);
        let gain = (others > 0.0).then(|| counts[nearest] / others)?;
        mean((nearest * taxa..).zip(scores).map(|(cell, score)| {
            let off = score - profiles[cell];
            let own = if nearest == *taxon { off * off * gain } else { 0.0 };
            (off * gain).powi(2) / variance(squares[cell] - own, others)
        }))
    });
    let limit = quantile(strangeness, FAMILIAR).max(LEAST_LIMIT);
    let variances = (0..taxa * taxa).map(|cell| {
        if counts[cell / taxa] > 1.0 { variance(squares[cell], counts[cell / taxa]) } else { 0.0 }
    });
    Some(Calibration {
        sharpness: sharpness(trials, lead),
        variances: variances.collect(),
        profiles,
        limit,
    })
}

pub fn fits(calibration: &Calibration, taxa: usize) -> bool {
    [&calibration.profiles, &calibration.variances].iter().all(|all| all.len() == taxa * taxa)
}

/// So is anything that is nearest to a taxon without a profile.
pub fn is_unfamiliar(calibration: &Calibration, scores: &[f32]) -> bool {
    let start = place_of_greatest(scores) * scores.len();
    let usual = calibration.profiles[start..].iter().zip(&calibration.variances[start..]);
    let strangeness = mean(
        scores
            .iter()
            .zip(usual)
            .map(|(score, (usual, variance))| (score - usual).powi(2) / variance),
    );
    !strangeness.is_some_and(|strangeness| strangeness <= calibration.limit)
}
