//! Carries a reference's ticks over to a strip, and refines them on the strip's own.

use image::GrayImage;
use pinscribe_imaging::geometry::{Point, Rect};
use pinscribe_imaging::resample::{pixel_at, resize, scaled_size};

use super::homography::{Fit, Pair, fit};
use super::keypoints::{Keypoint, keypoints};
use super::{FEWEST_DISTINCTIVE, Library, Reference};
use crate::fit::{correlation, is_near, mean, median};
use crate::reading::Lattice;
use crate::{Measure, Method};

const MOST_PIXELS: f32 = 160_000.0;
const MOST_KEYPOINTS: usize = 600;
const CANDIDATES: usize = 3;
const FEWEST_PAIRS: usize = 10;
const FARTHEST: u32 = 76;
/// What a tick can stand for, in centimetres.
const METRIC: [f32; 10] = [0.001, 0.01, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0];
const PARTS_OF_AN_INCH: [f32; 7] = [1.0, 2.0, 4.0, 8.0, 10.0, 16.0, 32.0];

pub struct Match {
    pub measure: Measure,
    /// It is all but the very ruler that was annotated.
    pub is_twin: bool,
}

pub fn best(strip: &GrayImage, lattices: &[Lattice], library: &Library) -> Option<Match> {
    let band = band_around(lattices, Rect::of_size(strip.dimensions()));
    let turnings = keypoints((strip, band), lattices, MOST_PIXELS, MOST_KEYPOINTS);
    let mut fits = vec![];
    for reference in library.retrieve(&turnings, CANDIDATES) {
        let both = turnings
            .iter()
            .zip([false, true])
            .filter_map(|(own, is_turned)| fit(&pairs(reference, own), is_turned));
        let best = both
            .filter(|fit| fit.pairs.len() >= FEWEST_PAIRS)
            .max_by(|a, b| a.weight.total_cmp(&b.weight));
        fits.extend(best.map(|fit| (reference, fit)));
    }
    fits.sort_by(|a, b| b.1.weight.total_cmp(&a.1.weight));
    fits.iter().find_map(|(reference, fit)| carry_over(reference, fit, strip, lattices))
}

fn band_around(lattices: &[Lattice], frame: Rect) -> Rect {
    let bands = lattices.iter().map(|lattice| {
        let line = Rect::around(lattice.ends().map(|tick| tick.at)).expect("a lattice has ends");
        Rect { x0: 0.0, x1: frame.x1, ..line.grown(1.3 * lattice.reach()) }
            .rounded_out()
            .intersection(frame)
    });
    bands.reduce(Rect::union).filter(|band| band.height() > 8.0).unwrap_or(frame)
}

/// Ticks and digits repeat, so each keypoint keeps two partners, and geometry chooses.
fn pairs(reference: &Reference, own: &[Keypoint]) -> Vec<Pair> {
    let mut pairs = vec![];
    for theirs in &reference.keypoints {
        let mut nearest = [(FARTHEST, None); 2];
        for keypoint in own {
            let distance = theirs.descriptor.distance(&keypoint.descriptor);
            if distance < nearest[1].0 {
                nearest[1] = (distance, Some(keypoint));
                nearest.sort_by_key(|partner| partner.0);
            }
        }
        pairs.extend(nearest.iter().filter_map(|&(distance, keypoint)| {
            let (Keypoint { at, size, .. }, weight) =
                (*keypoint?, 1.0 - distance as f32 / FARTHEST as f32);
            Some(Pair {
                from: theirs.at,
                to: at,
                growth: size / theirs.size,
                reach: 2.0 + 0.5 * size,
                weight,
            })
        }));
    }
    pairs.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    pairs
}

fn carry_over(
    reference: &Reference,
    fit: &Fit,
    strip: &GrayImage,
    lattices: &[Lattice],
) -> Option<Match> {
    let ([from, to], map) = (reference.ends, |point| fit.homography.map(point));
    let is_paired = |keypoint: &&Keypoint| fit.pairs.iter().any(|pair| pair.from == keypoint.at);
    let distinctive = reference
        .keypoints
        .iter()
        .filter(is_paired)
        .filter(|keypoint| reference.is_distinctive(keypoint))
        .count();
    if distinctive < FEWEST_DISTINCTIVE {
        return None;
    }
    let seen = Rect::around(fit.pairs.iter().map(|pair| pair.from))?;
    let ends = [seen.x0, seen.x1].map(|x| map(Point::new(x, from.y)));
    let growth = (ends[1] - ends[0]).length() / seen.width();
    let px_per_cm = growth * (to - from).length() / reference.cm;
    let likeness = likeness(reference, fit, strip, growth)?;
    let method = Method::Reference(reference.name.clone());
    let (is_close, is_twin) = (
        likeness >= if fit.pairs.len() >= 20 { 0.7 } else { 0.85 },
        likeness >= 0.9 && fit.pairs.len() >= 40,
    );

    let frame = Rect::of_size(reference.strip.dimensions());
    let middle = map(seen.centre());
    let is_on_it = |lattice: &&Lattice| {
        let [first, last] = lattice.ends().map(|tick| tick.at.x);
        lattice.offset_of(middle).abs() < growth * frame.y1
            && first < ends[0].x.max(ends[1].x)
            && last > ends[0].x.min(ends[1].x)
    };
    let explained = |lattice: &'_ Lattice| {
        let steps = METRIC
            .into_iter()
            .map(|cm| (cm, 1.3))
            .chain(PARTS_OF_AN_INCH.map(|parts| (2.54 / parts, 1.0)));
        let slack = 0.025 + lattice.drift.abs().min(0.1) / 2.0;
        steps.into_iter().find(|(cm, _)| is_near(lattice.spacing / cm, px_per_cm, slack))
    };
    let candidates =
        lattices.iter().filter(is_on_it).filter_map(|lattice| Some((lattice, explained(lattice)?)));
    let worth = |(lattice, (_, liking)): &(&Lattice, (f32, f32))| lattice.length() * liking;
    let measure = match candidates.max_by(|a, b| worth(a).total_cmp(&worth(b))) {
        Some((lattice, (cm, _)))
            if likeness >= 0.4 && lattice.length() > 0.3 * growth * seen.width() =>
        {
            Measure::on(lattice, cm, map(from), method)
        }
        _ if is_close => {
            let scatter = mean(fit.pairs.iter().map(|pair| (map(pair.from) - pair.to).length()));
            let placing = 7.0 * scatter / (growth * seen.width() * (fit.pairs.len() as f32).sqrt());
            // The reference's two clicks are good to about a pixel.
            let uncertainty = placing.hypot(2.0 / (to - from).length()).hypot(0.003);
            Measure { px_per_cm, uncertainty, method, zero: map(from), ends }
        }
        _ => return None,
    };
    Some(Match { measure, is_twin })
}

/// The share of the reference's length that looks the same in the strip, of what is in view.
/// Only changes along the ruler count, since its rails and edges would fit at any scale.
fn likeness(reference: &Reference, fit: &Fit, strip: &GrayImage, growth: f32) -> Option<f32> {
    let (theirs, own) =
        (Rect::of_size(reference.strip.dimensions()), Rect::of_size(strip.dimensions()));
    let shrink = (8000.0 / theirs.area()).sqrt().min(growth).min(1.0);
    let (small, shown) = (
        resize(&reference.strip, theirs, scaled_size(theirs, shrink)),
        resize(strip, own, scaled_size(own, shrink / growth)),
    );
    let rescaled = |point: Point, from: Rect, to: &GrayImage| {
        Point::new(point.x * to.width() as f32 / from.x1, point.y * to.height() as f32 / from.y1)
    };
    let tile = small.height().clamp(small.width() / 24, small.width() / 8).max(4);
    let compare = |left: u32| {
        let places = (left..left + tile).flat_map(|x| {
            (0..small.height()).map(move |y| Point::new(x as f32 + 0.5, y as f32 + 0.5))
        });
        let slopes = places.map(|at| {
            let beside = [-1.0, 1.0].map(|by| at + Point::new(by, 0.0));
            let carried = beside.map(|at| {
                fit.homography.map(rescaled(
                    at,
                    Rect::of_size(small.dimensions()),
                    &reference.strip,
                ))
            });
            let [left, right] = carried.map(|at| pixel_at(&shown, rescaled(at, own, &shown)));
            own.contains(carried[0])
                .then(|| (pixel_at(&small, beside[1]) - pixel_at(&small, beside[0]), right - left))
        });
        let slopes = Vec::from_iter(slopes.flatten());
        let busy = mean(slopes.iter().map(|pair| pair.0.abs()));
        (2 * slopes.len() as u32 > tile * small.height())
            .then(|| (busy, correlation(slopes.iter().copied())))
    };
    let tiles =
        Vec::from_iter((0..small.width() / tile).filter_map(|number| compare(number * tile)));
    let usual = median(tiles.iter().map(|tile| tile.0));
    let telling = tiles.iter().filter(|tile| tile.0 > 0.3 * usual);
    let alike = telling.clone().filter(|tile| tile.1 > 0.5).count();
    (alike >= 3).then(|| alike as f32 / telling.count() as f32)
}
