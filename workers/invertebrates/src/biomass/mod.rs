//! Dry mass from area, by taxon, and from sinking speed where that helps.

mod regression;
pub mod table;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::numbers::median;
use crate::{Error, Result, taxon_key};
use regression::{Point, Regression};

const FORMAT: u32 = 1;
const FEWEST_SPECIMENS: usize = 8;
const FEWEST_WITH_SPEED: usize = 20;
/// Of more specimens than this, groups are left out together when the fit is checked.
const MOST_FOLDS: usize = 300;

/// In pixels.
#[derive(Clone, Copy)]
pub struct Body {
    pub area: f64,
    pub speed: Option<f64>,
    pub px_per_mm: Option<f64>,
}

pub struct Weighed {
    pub taxon: String,
    pub body: Body,
    /// In milligrams.
    pub mass: f64,
}

/// In milligrams.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// The mean for its size, so that estimates can be added up.
    pub mass: f64,
    /// Holds nine masses in ten.
    pub interval: [f64; 2],
    /// Nothing so small or so large was weighed.
    pub is_extrapolated: bool,
    /// Nothing of its taxon was weighed.
    pub is_pooled: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Weigher {
    pinscribe_biomass_format: u32,
    /// Otherwise it is in pixels, and holds for one magnification.
    pub is_in_mm: bool,
    by_area: Regression,
    with_speed: Option<Regression>,
}

/// How the fit does on specimens that it was not given. These are shares.
#[derive(Serialize)]
pub struct Check {
    pub median_error: f32,
    pub covered: f32,
    /// The sum of the estimates over that of the masses.
    pub total: f32,
    /// That of one least-squares line through all logarithms.
    pub plain_median_error: f32,
    pub uses_speed: bool,
}

/// Each point's prediction by a fit to the others.
fn left_out<T: Send>(
    points: &[Point],
    predict: impl Fn(&[Point], &[Point]) -> Vec<T> + Sync,
) -> Vec<T> {
    let size = points.len().div_ceil(MOST_FOLDS);
    let fold = |start: usize| {
        let end = (start + size).min(points.len());
        predict(&[&points[..start], &points[end..]].concat(), &points[start..end])
    };
    (0..points.len()).into_par_iter().step_by(size).flat_map(fold).collect()
}

fn predictions(points: &[Point]) -> Vec<regression::Prediction> {
    left_out(points, |others, own| {
        let fit = Regression::of(others);
        own.iter().map(|point| fit.predict(point.taxon, point.sizes)).collect()
    })
}

fn median_error(points: &[Point], estimates: impl Iterator<Item = f64>) -> f32 {
    median(
        points
            .iter()
            .zip(estimates)
            .map(|(point, estimate)| (estimate / point.mass.exp() - 1.0).abs() as f32),
    )
}

fn plain_line(points: &[Point], own: &[Point]) -> Vec<f64> {
    let mean =
        |of: &dyn Fn(&Point) -> f64| points.iter().map(of).sum::<f64>() / points.len() as f64;
    let (area, mass) = (mean(&|point| point.sizes[0]), mean(&|point| point.mass));
    let slope =
        mean(&|p| (p.sizes[0] - area) * (p.mass - mass)) / mean(&|p| (p.sizes[0] - area).powi(2));
    own.iter().map(|point| (mass + slope * (point.sizes[0] - area)).exp()).collect()
}

impl Body {
    /// The logarithms of the area and the speed.
    fn sizes(self, in_mm: bool) -> Option<(f64, Option<f64>)> {
        let scale = if in_mm { self.px_per_mm? } else { 1.0 };
        Some(((self.area / (scale * scale)).ln(), self.speed.map(|speed| (speed / scale).ln())))
    }
}

impl Weigher {
    pub fn fit(weighed: &[Weighed]) -> Result<(Self, Check)> {
        let is_in_mm = weighed.iter().any(|one| one.body.px_per_mm.is_some());
        let sizes = weighed.iter().map(|one| one.body.sizes(is_in_mm)).collect::<Option<Vec<_>>>();
        let sizes = sizes
            .ok_or_else(|| Error::Refused("some specimens have a scale and others none".into()))?;
        if weighed.len() < FEWEST_SPECIMENS || sizes.iter().all(|size| size.0 == sizes[0].0) {
            let cause = format!(
                "a fit needs {FEWEST_SPECIMENS} specimens with a dry mass and different areas"
            );
            return Err(Error::Refused(cause));
        }
        let keys = Vec::from_iter(weighed.iter().map(|one| taxon_key(&one.taxon)));
        let point = |at: usize, speed| Point {
            taxon: &keys[at],
            sizes: [sizes[at].0, speed],
            mass: weighed[at].mass.ln(),
        };
        let all = Vec::from_iter((0..weighed.len()).map(|at| point(at, 0.0)));
        let timed = Vec::from_iter((0..weighed.len()).filter(|&at| sizes[at].1.is_some()));
        let fast =
            Vec::from_iter(timed.iter().map(|&at| point(at, sizes[at].1.unwrap_or_default())));

        let mut checked = predictions(&all);
        let misfit = |predictions: &mut dyn Iterator<Item = &regression::Prediction>| {
            predictions
                .zip(&fast)
                .map(|(found, point)| (found.mean.ln() - point.mass).powi(2))
                .sum::<f64>()
        };
        let with_speed = (fast.len() >= FEWEST_WITH_SPEED).then(|| predictions(&fast));
        let with_speed = with_speed.filter(|own| {
            misfit(&mut own.iter()) < misfit(&mut timed.iter().map(|&at| &checked[at]))
        });
        let uses_speed = with_speed.is_some();
        for (prediction, &at) in with_speed.into_iter().flatten().zip(&timed) {
            checked[at] = prediction;
        }
        let is_covered = |(one, found): &(&Weighed, &regression::Prediction)| {
            (found.interval[0]..=found.interval[1]).contains(&one.mass)
        };
        let check = Check {
            median_error: median_error(&all, checked.iter().map(|found| found.mean)),
            covered: weighed.iter().zip(&checked).filter(is_covered).count() as f32
                / all.len() as f32,
            total: (checked.iter().map(|found| found.mean).sum::<f64>()
                / weighed.iter().map(|one| one.mass).sum::<f64>()) as f32,
            plain_median_error: median_error(&all, left_out(&all, plain_line).into_iter()),
            uses_speed,
        };
        let (by_area, with_speed) =
            (Regression::of(&all), uses_speed.then(|| Regression::of(&fast)));
        Ok((Self { pinscribe_biomass_format: FORMAT, is_in_mm, by_area, with_speed }, check))
    }

    pub fn parse(file: &[u8]) -> Result<Self> {
        let unfit =
            |cause| Error::Refused(format!("it is no model of `pinscribe biomass fit`: {cause}"));
        let value: serde_json::Value = serde_json::from_slice(file).map_err(unfit)?;
        match value["pinscribe_biomass_format"].as_u64() {
            Some(format) if format > FORMAT.into() => {
                Err(Error::Refused("it needs a newer pinscribe".into()))
            }
            _ => serde_json::from_value(value).map_err(unfit),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("it holds only numbers and names") + "\n"
    }

    /// Each weighed taxon's key, its number of specimens, and the power of the area in its mass.
    pub fn taxa(&self) -> impl Iterator<Item = (&str, usize, f64)> {
        self.by_area
            .taxa
            .iter()
            .map(|(key, group)| (key.as_str(), group.specimens, self.by_area.exponent(key)))
    }

    /// `taxa` are the keys of its taxon and those above it, of which the lowest that was weighed
    /// counts. There is no estimate without a scale, if the fit had one.
    pub fn estimate(&self, taxa: &[String], body: Body) -> Option<Estimate> {
        let (area, speed) = body.sizes(self.is_in_mm)?;
        let weighed =
            taxa.iter().find(|key| !key.is_empty() && self.by_area.taxa.contains_key(*key));
        // A fit to specimens without taxa has one group, which stands for all.
        let has_taxa = self.by_area.taxa.keys().any(|key| !key.is_empty());
        let key = weighed.map_or(if has_taxa { "\0" } else { "" }, String::as_str);
        let knows_taxon =
            |fit: &&Regression| fit.taxa.contains_key(key) == self.by_area.taxa.contains_key(key);
        let found = match self.with_speed.as_ref().filter(knows_taxon).zip(speed) {
            Some((fit, speed)) => fit.predict(key, [area, speed]),
            None => self.by_area.predict(key, [area, 0.0]),
        };
        let regression::Prediction { mean: mass, interval, is_extrapolated } = found;
        Some(Estimate { mass, interval, is_extrapolated, is_pooled: weighed.is_none() })
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn normal(rng: &mut Rng) -> f64 {
        (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0
    }

    /// Taxa differ in density, and a denser animal sinks faster.
    fn specimen(taxon: usize, rng: &mut Rng) -> Weighed {
        let (area, density) =
            (1000.0 * 30f64.powf(rng.f64()), 0.5 * taxon as f64 + 0.6 * normal(rng));
        let body = Body {
            area,
            speed: Some(10.0 * (density + 0.1 * normal(rng)).exp()),
            px_per_mm: Some(50.0),
        };
        Weighed {
            taxon: format!("Taxon {taxon}"),
            body,
            mass: 1e-6 * area.powf(1.4) * (density + 0.1 * normal(rng)).exp(),
        }
    }

    fn without_speed(one: Weighed) -> Weighed {
        Weighed { body: Body { speed: None, ..one.body }, ..one }
    }

    #[test]
    fn estimates_add_up_and_intervals_hold_nine_in_ten() {
        let rng = &mut Rng::with_seed(1);
        let (mut sums, mut covered) = ([0.0; 2], 0);
        for _ in 0..20 {
            let weighed =
                Vec::from_iter((0..45).map(|at| without_speed(specimen(at % 20 % 6, rng))));
            let (weigher, _) = Weigher::fit(&weighed).unwrap();
            for one in (0..200).map(|at| specimen(at % 6, rng)) {
                let found = weigher.estimate(&[taxon_key(&one.taxon)], one.body).unwrap();
                sums = [sums[0] + found.mass, sums[1] + one.mass];
                covered += usize::from((found.interval[0]..found.interval[1]).contains(&one.mass));
            }
        }
        assert!((3480..3760).contains(&covered), "{covered} of 4000");
        assert!((sums[0] / sums[1] - 1.0).abs() < 0.1, "{sums:?}");
    }

    #[test]
    fn speed_is_used_where_it_helps_and_the_unknown_is_flagged() {
        let rng = &mut Rng::with_seed(2);
        let weighed = Vec::from_iter((0..60).map(|at| specimen(at % 3, rng)));
        let (weigher, check) = Weigher::fit(&weighed).unwrap();
        assert!(check.uses_speed && check.median_error < 0.4 * check.plain_median_error);

        let weigher = Weigher::parse(weigher.to_json().as_bytes()).unwrap();
        let (body, keys) =
            (Body { speed: None, ..weighed[0].body }, ["apion".into(), "taxon 0".into()]);
        let [known, unknown] =
            [&keys[..], &keys[..1]].map(|keys| weigher.estimate(keys, body).unwrap());
        let width = |found: Estimate| found.interval[1] / found.interval[0];
        assert!(
            !known.is_pooled
                && !known.is_extrapolated
                && unknown.is_pooled
                && width(unknown) > width(known)
        );
        let closer = Body { area: 4.0 * body.area, px_per_mm: Some(100.0), ..body };
        assert!((weigher.estimate(&keys, closer).unwrap().mass / known.mass - 1.0).abs() < 1e-9);
        assert!(weigher.estimate(&keys, Body { area: 1e6, ..body }).unwrap().is_extrapolated);
        assert!(weigher.estimate(&keys, Body { px_per_mm: None, ..body }).is_none());
    }

    #[test]
    fn any_way_of_saving_a_table_says_the_same() {
        let said = |text: &str| {
            let entries = table::read(text.as_bytes()).map_err(|cause| cause.to_string())?;
            let values = |one: table::Entry| {
                (one.taxon, one.mass, one.body.map(|body| (body.area, body.px_per_mm)))
            };
            Ok::<_, String>(Vec::from_iter(entries.into_iter().map(values)))
        };
        let clean = said("taxon,dry_mass_mg,area_px,px_per_mm\nApion,0.5,3000,50\nApion,,,\n");
        let saved = "Weights\r\n\r\nOrder;Dry weight (g);area_px_cam1;area_px_cam2;DPI\r\nApion;0,0005;2000;4000;1270\r\n;;;;\r\nApion;NA;;;\r\nTotal:;0,0005;;;\r\n";
        assert_eq!(said(saved).unwrap(), clean.unwrap());
        assert!(said("mass_mg,area_px\n1,\"12,500\"\n").unwrap_err().contains("thousands"));
        assert!(said("mass_mg,area_px\n0,125\n").unwrap_err().starts_with("line 2: the mass"));
        assert!(said("weight,size\n1,2\n").unwrap_err().contains("dry_mass_mg"));
    }
}
