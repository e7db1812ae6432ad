//! The map from a reference to a photo, fitted to pairs of which most may be wrong.

use fastrand::Rng;
use nalgebra::{Matrix3, SMatrix, SVector, Vector3};
use pinscribe_imaging::geometry::Point;

const DRAWS: usize = 4000;
const MOST_TRIED: usize = 300;
/// Both lie lengthwise already. In radians.
const MOST_TURNED: f32 = 0.1;
/// A ruler is too thin to tell all eight terms, so those that it cannot tell are held near zero.
const STIFFNESS: f32 = 0.03;

#[derive(Clone, Copy)]
pub struct Pair {
    pub from: Point,
    pub to: Point,
    /// How many times larger the keypoint is at `to`.
    pub growth: f32,
    /// How far from `to` the map may land.
    pub reach: f32,
    pub weight: f32,
}

#[derive(Clone, Copy)]
pub struct Homography(Matrix3<f32>);

impl Homography {
    pub fn map(&self, point: Point) -> Point {
        let mapped = self.0 * Vector3::new(point.x, point.y, 1.0);
        Point::new(mapped.x / mapped.z, mapped.y / mapped.z)
    }

    /// Takes the origin to `origin`, and one step to the right to `origin + step`.
    fn similarity(origin: Point, step: Point) -> Self {
        Self(Matrix3::new(step.x, -step.y, origin.x, step.y, step.x, origin.y, 0.0, 0.0, 1.0))
    }
}

pub struct Fit {
    pub homography: Homography,
    pub pairs: Vec<Pair>,
    pub weight: f32,
}

fn agreeing(pairs: &[Pair], homography: Homography, growth: f32) -> impl Iterator<Item = &Pair> {
    pairs.iter().filter(move |pair| {
        (0.7 * growth..1.43 * growth).contains(&pair.growth) && {
            let off = homography.map(pair.from) - pair.to;
            off.dot(off) < pair.reach * pair.reach
        }
    })
}

/// `pairs` has the likeliest first. Two pairs give a similarity, and the one that most agree with
/// is then bent into a homography.
pub fn fit(pairs: &[Pair], is_turned: bool) -> Option<Fit> {
    let rng = &mut Rng::with_seed(1);
    let mut draw = || pairs.get((rng.f32().powi(2) * pairs.len() as f32) as usize);
    let guess = |(a, b): (&Pair, &Pair)| {
        let (from, to) = (b.from - a.from, b.to - a.to);
        let step = Point::new(to.dot(from), to.dot(from.normal())) * (1.0 / from.dot(from));
        let is_likely = (step.x < 0.0) == is_turned
            && step.y.abs() < MOST_TURNED * step.x.abs()
            && to.length() > 8.0 * a.reach
            && [a, b].iter().all(|pair| (0.75..1.33).contains(&(pair.growth / step.x.abs())));
        is_likely.then(|| {
            (
                Homography::similarity(a.to - step * a.from.x - step.normal() * a.from.y, step),
                step.length(),
            )
        })
    };
    let guesses = (0..DRAWS).filter_map(|_| draw().zip(draw())).filter_map(guess).take(MOST_TRIED);
    let weight = |homography, growth| {
        agreeing(pairs, homography, growth).map(|pair| pair.weight).sum::<f32>()
    };
    let weighed = guesses.map(|(guess, growth)| (guess, growth, weight(guess, growth)));
    let (similarity, growth, _) = weighed.max_by(|a, b| a.2.total_cmp(&b.2))?;
    let mut homography = similarity;
    for _ in 0..4 {
        homography =
            bent(similarity, &Vec::from_iter(agreeing(pairs, homography, growth).copied()))?;
    }
    let pairs = agreeing(pairs, homography, growth).copied().collect();
    Some(Fit { homography, pairs, weight: weight(homography, growth) })
}

/// The homography near `start` that fits the pairs best.
fn bent(start: Homography, pairs: &[Pair]) -> Option<Homography> {
    let bounds = pinscribe_imaging::geometry::Rect::around(pairs.iter().map(|pair| pair.from))?;
    let frame =
        Homography::similarity(bounds.centre(), Point::new((bounds.width() / 2.0).max(1.0), 0.0)).0;
    let (from_reference, from_photo) =
        (Homography(frame.try_inverse()?), Homography((start.0 * frame).try_inverse()?));
    let (mut normal, mut right) =
        (SMatrix::<f32, 8, 8>::identity() * STIFFNESS, SVector::<f32, 8>::zeros());
    for pair in pairs {
        let (Point { x, y }, to) = (from_reference.map(pair.from), from_photo.map(pair.to));
        let across = ([x, y, 1.0, 0.0, 0.0, 0.0, -x * to.x, -y * to.x], to.x - x);
        let down = ([0.0, 0.0, 0.0, x, y, 1.0, -x * to.y, -y * to.y], to.y - y);
        for (terms, gap) in [across, down] {
            let terms = SVector::from(terms);
            normal += terms * terms.transpose();
            right += terms * gap;
        }
    }
    let change = normal.cholesky()?.solve(&right);
    let bend =
        Matrix3::identity() + Matrix3::from_row_iterator(change.iter().copied().chain([0.0]));
    Some(Homography(start.0 * frame * bend * from_reference.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slanted_ruler_is_recovered_from_pairs_of_which_most_are_wrong() {
        let rng = &mut Rng::with_seed(3);
        for _ in 0..40 {
            let (growth, is_turned) = (0.5 + 1.5 * rng.f32(), rng.bool());
            let step =
                Point::towards(0.1 * rng.f32() - 0.05) * if is_turned { -growth } else { growth };
            let mut truth = Homography::similarity(Point::new(900.0, 80.0), step);
            truth.0 *=
                Matrix3::new(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 4e-5 * (rng.f32() - 0.5), 0.0, 1.0);
            let mut anywhere = || Point::new(600.0 * rng.f32(), 80.0 * rng.f32());
            let pair = |number: u32| {
                let (from, other) = (anywhere(), anywhere());
                let to = truth.map(if number.is_multiple_of(4) { from } else { other })
                    + anywhere() * 0.001;
                Pair { from, to, growth, reach: 3.0, weight: 1.0 }
            };
            let found = fit(&Vec::from_iter((0..240).map(pair)), is_turned).unwrap();
            assert!(found.pairs.len() >= 55);
            for end in [Point::new(0.0, 20.0), Point::new(600.0, 20.0)] {
                assert!((found.homography.map(end) - truth.map(end)).length() < 1.5);
            }
        }
    }
}
