//! Log mass on log size, where each taxon's line departs from the common one only as far as its
//! own data bear out: a linear mixed model with random intercepts and slopes.

use std::collections::BTreeMap;

use nalgebra::{Matrix2, Matrix3, Matrix3x2, Vector2, Vector3};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// How far taxa may differ, in variances of the residuals. The likeliest pair is taken.
const INTERCEPT_SPREADS: [f64; 7] = [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0];
const SLOPE_SPREADS: [f64; 5] = [0.003, 0.01, 0.03, 0.1, 0.3];
/// A taxon's scatter is judged from its own residuals and this many of the common kind.
const BORROWED: f64 = 10.0;
/// Keeps the slope of a size that never varies at zero.
const RIDGE: f64 = 1e-6;

/// All three are logarithms. The speed is 0 throughout where it is not used.
#[derive(Clone, Copy)]
pub struct Point<'a> {
    pub taxon: &'a str,
    pub sizes: [f64; 2],
    pub mass: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Group {
    pub specimens: usize,
    /// Added to the common intercept and slope of area.
    departure: [f64; 2],
    /// The covariance of that, and how it moves with the common line, in residual variances.
    covariance: [[f64; 2]; 2],
    coupling: [[f64; 3]; 2],
    variance: f64,
    /// Duan's factor, by which the mean mass exceeds the exponential of the mean logarithm.
    smearing: f64,
    /// The least and the most of each size.
    ranges: [[f64; 2]; 2],
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Regression {
    centre: [f64; 2],
    /// The intercept at the centre, and the slopes of area and speed.
    common: [f64; 3],
    covariance: [[f64; 3]; 3],
    variance: f64,
    /// For a taxon without data of its own.
    other: Group,
    pub taxa: BTreeMap<String, Group>,
}

pub struct Prediction {
    pub mean: f64,
    /// Holds nine masses in ten.
    pub interval: [f64; 2],
    pub is_extrapolated: bool,
}

fn terms(sizes: [f64; 2], centre: [f64; 2]) -> Vector3<f64> {
    Vector3::new(1.0, sizes[0] - centre[0], sizes[1] - centre[1])
}

/// The sums of squares and products of one taxon.
#[derive(Default)]
struct Sums {
    normal: Matrix3<f64>,
    products: Vector3<f64>,
    squares: f64,
}

impl Sums {
    /// The covariance of the taxon's departure given the common line, and their coupling.
    fn given(&self, prior: Matrix2<f64>) -> (Matrix2<f64>, Matrix3x2<f64>) {
        let precision =
            self.normal.fixed_view::<2, 2>(0, 0) + prior.try_inverse().unwrap_or_default();
        let covariance = precision.try_inverse().unwrap_or_default();
        (covariance, self.normal.fixed_columns::<2>(0) * covariance)
    }
}

/// The common line for one guess at how far taxa differ.
struct Solution {
    prior: Matrix2<f64>,
    common: Vector3<f64>,
    covariance: Matrix3<f64>,
    variance: f64,
    /// Minus twice the restricted log likelihood, but for a constant.
    deviance: f64,
}

fn solve(all: &BTreeMap<&str, Sums>, prior: Matrix2<f64>, freedom: f64) -> Solution {
    let mut rest = Sums { normal: Matrix3::identity() * RIDGE, ..Sums::default() };
    let mut deviance = 0.0;
    for own in all.values() {
        let ((covariance, coupling), products) = (own.given(prior), own.products.xy());
        rest.normal += own.normal - coupling * own.normal.fixed_rows::<2>(0);
        rest.products += own.products - coupling * products;
        rest.squares += own.squares - products.dot(&(covariance * products));
        deviance += (prior.determinant() / covariance.determinant()).ln();
    }
    let covariance = rest.normal.try_inverse().unwrap_or_default();
    let common = covariance * rest.products;
    let variance = ((rest.squares - common.dot(&rest.products)) / freedom).max(1e-9);
    deviance += rest.normal.determinant().ln() + freedom * variance.ln();
    Solution { prior, common, covariance, variance, deviance }
}

fn ranges<'a>(points: impl Iterator<Item = &'a Point<'a>> + Clone) -> [[f64; 2]; 2] {
    [0, 1].map(|size| {
        let all = points.clone().map(|point| point.sizes[size]);
        [all.clone().fold(f64::MAX, f64::min), all.fold(f64::MIN, f64::max)]
    })
}

impl Regression {
    /// It takes more than three points.
    pub fn of(points: &[Point]) -> Self {
        let count = points.len() as f64;
        let centre =
            [0, 1].map(|size| points.iter().map(|point| point.sizes[size]).sum::<f64>() / count);
        let mut sums = BTreeMap::<&str, Sums>::new();
        for point in points {
            let (own, terms) = (sums.entry(point.taxon).or_default(), terms(point.sizes, centre));
            own.normal += terms * terms.transpose();
            own.products += terms * point.mass;
            own.squares += point.mass * point.mass;
        }
        let priors = INTERCEPT_SPREADS
            .iter()
            .flat_map(|&a| SLOPE_SPREADS.map(|b| Matrix2::new(a, 0.0, 0.0, b)));
        let solutions = priors.map(|prior| solve(&sums, prior, count - 3.0));
        let best =
            solutions.min_by(|a, b| a.deviance.total_cmp(&b.deviance)).expect("there are priors");
        // One taxon says nothing of how far others lie from it.
        let prior = if sums.len() < 3 {
            best.prior.sup(&Matrix2::new(1.0, 0.0, 0.0, 0.1))
        } else {
            best.prior
        };

        let departures = BTreeMap::from_iter(sums.iter().map(|(&taxon, own)| {
            (taxon, own.given(best.prior).0 * (own.products - own.normal * best.common).xy())
        }));
        let residual = |point: &Point| {
            let terms = terms(point.sizes, centre);
            point.mass - terms.dot(&best.common) - terms.xy().dot(&departures[point.taxon])
        };
        let smearing = points.iter().map(|point| residual(point).exp()).sum::<f64>() / count;
        let other = Group {
            specimens: points.len(),
            departure: [0.0; 2],
            covariance: prior.into(),
            coupling: [[0.0; 3]; 2],
            variance: best.variance,
            smearing: smearing * (best.variance * best.prior[0] / 2.0).exp(),
            ranges: ranges(points.iter()),
        };
        // Residuals are smaller than errors, since the lines were drawn to fit them.
        let squares: f64 = points.iter().map(|point| residual(point).powi(2)).sum();
        let inflation = best.variance * count / squares.max(1e-9);
        let group = |(&taxon, sums): (&&str, &Sums)| {
            let own = Vec::from_iter(points.iter().filter(|point| point.taxon == taxon));
            let pooled = |common: f64, value: &dyn Fn(f64) -> f64| {
                let sum: f64 = own.iter().map(|point| value(residual(point))).sum();
                (sum + BORROWED * common) / (own.len() as f64 + BORROWED)
            };
            let (covariance, coupling) = sums.given(best.prior);
            let group = Group {
                specimens: own.len(),
                departure: departures[taxon].into(),
                covariance: covariance.into(),
                coupling: coupling.into(),
                variance: pooled(best.variance, &|residual| inflation * residual * residual),
                smearing: pooled(smearing, &f64::exp),
                ranges: ranges(own.iter().copied()),
            };
            (taxon.into(), group)
        };
        let (common, covariance, variance) =
            (best.common.into(), best.covariance.into(), best.variance);
        Self { centre, common, covariance, variance, other, taxa: sums.iter().map(group).collect() }
    }

    fn group(&self, taxon: &str) -> &Group {
        self.taxa.get(taxon).unwrap_or(&self.other)
    }

    /// The power of the area to which a taxon's mass is proportional.
    pub fn exponent(&self, taxon: &str) -> f64 {
        self.common[1] + self.group(taxon).departure[1]
    }

    pub fn predict(&self, taxon: &str, sizes: [f64; 2]) -> Prediction {
        let (group, terms) = (self.group(taxon), terms(sizes, self.centre));
        let middle = terms.dot(&Vector3::from(self.common))
            + terms.xy().dot(&Vector2::from(group.departure));
        let free = terms - Matrix3x2::from(group.coupling) * terms.xy();
        let of_lines = free.dot(&(Matrix3::from(self.covariance) * free))
            + terms.xy().dot(&(Matrix2::from(group.covariance) * terms.xy()));
        let freedom = (self.other.specimens as f64 - 3.0).min(group.specimens as f64 + BORROWED);
        let student =
            StudentsT::new(0.0, 1.0, freedom).map_or(f64::INFINITY, |t| t.inverse_cdf(0.95));
        let reach = student * (group.variance + self.variance * of_lines).sqrt();
        let is_outside =
            |(size, [least, most]): (f64, [f64; 2])| !(least - 1e-6..=most + 1e-6).contains(&size);
        Prediction {
            mean: middle.exp() * group.smearing,
            interval: [middle - reach, middle + reach].map(f64::exp),
            is_extrapolated: sizes.into_iter().zip(group.ranges).any(is_outside),
        }
    }
}
