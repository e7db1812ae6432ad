//! Kernel ridge regression on the taxa. It needs no tuning, works with a handful of specimens in a
//! taxon, and says in closed form what it would make of each specimen without it.

use std::collections::HashMap;

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::{DenseSolveCore, Solve};
use faer::{Accum, Mat, MatRef, Par, Side};
use pinscribe_proto::Kernel;
use rayon::prelude::*;

use super::Reference;
use super::calibration::Trial;
use crate::{Error, Result, View};

/// Memory grows with the square of this, and time with its cube.
const MOST_FRAMES: usize = 10_000;
/// A feature is kept as a byte, with so many levels to its standard deviation.
const LEVELS: f32 = 24.0;
/// Two frames that differ by a deviation in each feature are `exp(-FALL)` alike.
const FALL: f32 = 0.25;
const RIDGE: f32 = 0.005;

/// Each frame with the place of its reference. Past the limit, specimens lose their later frames,
/// and then the commonest taxa their last specimens.
fn chosen<'a>(references: &[&'a Reference]) -> Vec<(usize, &'a View)> {
    let (mut all, mut specimens) = (vec![], HashMap::new());
    for (at, one) in references.iter().enumerate() {
        let (rank, mut turns) = (
            *specimens.entry(one.taxon).and_modify(|rank| *rank += 1).or_insert(0),
            HashMap::new(),
        );
        all.extend(one.views.iter().map(|view| {
            ((*turns.entry(view.camera).and_modify(|turn| *turn += 1).or_insert(0), rank), at, view)
        }));
    }
    all.sort_by_key(|(order, ..)| *order);
    all.truncate(MOST_FRAMES);
    all.sort_by_key(|&(_, at, _)| (references[at].specimen, at));
    all.into_iter().map(|(_, at, view)| (at, view)).collect()
}

fn levels(kernel: &Kernel, views: &[&View]) -> Vec<u8> {
    let of_view = |view: &&View| {
        let scaled = view.features.iter().zip(&kernel.centre).zip(&kernel.gains);
        Vec::from_iter(scaled.map(|((value, centre), gain)| {
            (((value - centre) * gain).round() as i8).cast_unsigned()
        }))
    };
    Vec::from_par_iter(views.par_iter().map(of_view)).concat()
}

/// Frames as the columns of a matrix.
struct Frames {
    values: Vec<f32>,
    /// The square of each one's length.
    squares: Vec<f32>,
}

impl Frames {
    fn of(levels: &[u8], length: usize) -> Self {
        let square = |frame: &[u8]| {
            frame
                .iter()
                .map(|level| {
                    i32::from(i16::from(level.cast_signed()) * i16::from(level.cast_signed()))
                })
                .sum::<i32>() as f32
        };
        let values = levels.iter().map(|level| level.cast_signed().into()).collect();
        Self { values, squares: levels.chunks_exact(length).map(square).collect() }
    }

    fn matrix(&self) -> MatRef<'_, f32> {
        MatRef::from_column_major_slice(
            &self.values,
            self.values.len() / self.squares.len(),
            self.squares.len(),
        )
    }

    /// A row for each of these, and a column for each of the others.
    fn likeness(&self, others: &Self, threads: Par) -> Mat<f32> {
        let mut all = Mat::zeros(self.squares.len(), others.squares.len());
        matmul(&mut all, Accum::Replace, self.matrix().transpose(), others.matrix(), 1.0, threads);
        let fall = FALL / (LEVELS * LEVELS * self.matrix().nrows() as f32);
        for (column, other) in others.squares.iter().enumerate() {
            for (product, own) in all.col_as_slice_mut(column).iter_mut().zip(&self.squares) {
                *product = (fall * (2.0 * *product - own - other)).exp();
            }
        }
        all
    }
}

fn scaling(views: &[&View]) -> Kernel {
    let mean = |of: &dyn Fn(usize, f32) -> f32| {
        let mut sums = vec![0.0; views[0].features.len()];
        for view in views {
            sums.iter_mut()
                .zip(&view.features)
                .enumerate()
                .for_each(|(at, (sum, &value))| *sum += f64::from(of(at, value)));
        }
        Vec::from_iter(sums.into_iter().map(|sum| (sum / views.len() as f64) as f32))
    };
    let centre = mean(&|_, value| value);
    let variances = mean(&|at, value| (value - centre[at]).powi(2));
    let gains = variances
        .iter()
        .map(|&variance| if variance > 1e-12 { LEVELS / variance.sqrt() } else { 0.0 });
    Kernel { gains: gains.collect(), centre, ..Kernel::default() }
}

/// With the scores that each reference would have if its specimen were left out, where
/// `with_trials`. A taxon without specimens always scores 0.
pub fn fit(
    references: &[&Reference],
    taxa: usize,
    with_trials: bool,
) -> Result<(Kernel, Vec<Trial>)> {
    let rows = chosen(references);
    let views = Vec::from_iter(rows.iter().map(|(_, view)| *view));
    if views.is_empty() {
        return Err(Error::Refused("there is no frame to learn from".into()));
    }
    let mut kernel = scaling(&views);
    kernel.examples = levels(&kernel, &views);
    let frames = Frames::of(&kernel.examples, kernel.centre.len());
    let mut likeness = frames.likeness(&frames, Par::rayon(0));
    drop(frames);
    (0..rows.len()).for_each(|row| likeness[(row, row)] += RIDGE);
    let factors = likeness
        .llt(Side::Lower)
        .map_err(|cause| Error::Refused(format!("the frames cannot be learnt from: {cause}")))?;
    drop(likeness);
    let truth = Mat::from_fn(rows.len(), taxa, |row, taxon| {
        f32::from(references[rows[row].0].taxon == taxon)
    });
    let weights = factors.solve(&truth);
    kernel.weights = weights.row_iter().flat_map(|row| row.iter().copied()).collect();
    if !with_trials {
        return Ok((kernel, vec![]));
    }

    let (inverse, mut start) = (factors.inverse(), 0);
    let mut trials =
        Vec::from_iter(references.iter().map(|one| Trial { taxon: one.taxon, frames: vec![] }));
    for own in rows.chunk_by(|a, b| references[a.0].specimen == references[b.0].specimen) {
        let block = inverse.submatrix(start, start, own.len(), own.len());
        let scores = truth.subrows(start, own.len())
            - block.partial_piv_lu().solve(weights.subrows(start, own.len()));
        own.iter()
            .zip(scores.row_iter())
            .for_each(|((at, _), row)| trials[*at].frames.push(row.iter().copied().collect()));
        start += own.len();
    }
    Ok((kernel, trials))
}

pub fn fits(kernel: &Kernel, length: usize, taxa: usize) -> bool {
    let examples = kernel.weights.len() / taxa;
    let lengths =
        [kernel.centre.len(), kernel.gains.len(), kernel.examples.len(), kernel.weights.len()];
    length * examples > 0 && lengths == [length, length, examples * length, examples * taxa]
}

/// Each taxon's score for each view.
pub fn scores(kernel: &Kernel, taxa: usize, views: &[&View]) -> Vec<Vec<f32>> {
    if views.is_empty() {
        return vec![];
    }
    let length = kernel.centre.len();
    let frames = Frames::of(&levels(kernel, views), length);
    // For a few views, the time goes into moving examples, so those must stay in the cache.
    let parts = kernel.examples.par_chunks(views.len().clamp(8, 128) * length);
    let parts =
        Vec::from_par_iter(parts.map(|part| frames.likeness(&Frames::of(part, length), Par::Seq)));
    let likeness = Vec::from_iter(
        parts.iter().flat_map(|part| part.col_iter().flat_map(|column| column.iter().copied())),
    );
    let (examples, mut scores) = (kernel.weights.len() / taxa, Mat::zeros(views.len(), taxa));
    let likeness = MatRef::from_column_major_slice(&likeness, views.len(), examples);
    matmul(
        &mut scores,
        Accum::Replace,
        likeness,
        MatRef::from_row_major_slice(&kernel.weights, examples, taxa),
        1.0,
        Par::Seq,
    );
    scores.row_iter().map(|row| row.iter().copied().collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::classifier::tests::references;

    #[test]
    fn a_trial_is_what_a_fit_without_the_specimen_says() {
        let all = references(4, 60, &mut fastrand::Rng::with_seed(1));
        let all = Vec::from_iter(&all);
        let (_, trials) = fit(&all, 4, true).unwrap();
        let (without, _) = fit(&all[1..], 4, false).unwrap();
        let found = scores(&without, 4, &Vec::from_iter(&all[0].views));
        assert!(fits(&without, 40, 4) && !fits(&without, 41, 4) && found.len() == 2);
        for (found, tried) in found.concat().iter().zip(trials[0].frames.concat()) {
            assert!((found - tried).abs() < 0.02, "{found} {tried}");
        }
    }

    #[test]
    fn past_the_limit_a_rare_taxon_keeps_its_specimens() {
        let views =
            |count| Vec::from_iter((0..count).map(|at| View { camera: at % 2, features: vec![] }));
        let reference = |specimen| Reference {
            taxon: usize::from(specimen >= 7000),
            specimen,
            setting: String::new(),
            views: views(4),
        };
        let all = Vec::from_iter((0..7010).map(reference));
        let rows = chosen(&Vec::from_iter(&all));
        assert_eq!(
            (rows.len(), rows.iter().filter(|(at, _)| *at >= 7000).count()),
            (MOST_FRAMES, 20)
        );
    }
}
