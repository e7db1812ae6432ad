//! Finds the rulers in a photo, and reads its scale from them.
//!
//! [`find`] gives the [`Candidate`]s of a photo, and each of those a strip of pixels. [`measure`]
//! matches a strip against the [`Library`] of [`Reference`]s, reads it for itself too, and answers
//! only if the two do not contradict each other. [`agreed`] does the same for a photo's strips.

mod finding;
mod fit;
mod reading;
mod references;

use image::GrayImage;
use pinscribe_imaging::geometry::Point;
use pinscribe_vision::{LineReader, ModelError};

pub use finding::{Candidate, find};
use fit::is_near;
use reading::{Lattice, Reading};
use references::matching::{self, Match};
pub use references::{Descriptor, Keypoint, Library, Reference};

/// A ruler on the table and one on a thick sheet may differ by this share.
const MOST_DISAGREEMENT: f32 = 0.04;
const MOST_UNCERTAINTY: f32 = 0.025;
/// How well rulers are printed.
const PRINTING: f32 = 0.002;

#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// With its name.
    Reference(String),
    Ticks,
    Bar,
}

/// Why there is no scale. A later one says more than an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    NoRuler,
    UnitUnknown,
    /// The ruler is too small, or seen at too much of a slant.
    Imprecise,
    Conflict,
}

#[derive(Clone, Debug)]
pub struct Measure {
    pub px_per_cm: f32,
    /// The share by which the scale along the ruler may differ, 19 times in 20.
    pub uncertainty: f32,
    pub method: Method,
    /// A tick from which to count centimetres.
    pub zero: Point,
    /// The stretch that was measured.
    pub ends: [Point; 2],
}

pub type Outcome = Result<Measure, Doubt>;

impl Measure {
    /// `zero` moves onto the lattice.
    fn on(lattice: &Lattice, cm_a_tick: f32, zero: Point, method: Method) -> Self {
        let ends = lattice.ends().map(|tick| tick.at);
        let step = (ends[1] - ends[0]) * (1.0 / lattice.intervals() as f32);
        let ticks_on = (zero - ends[0]).dot(step) / step.dot(step);
        let zero = ends[0] + step * if cm_a_tick <= 1.0 { ticks_on.round() } else { ticks_on };
        // The drift of a short lattice is mostly noise, which `error` has already.
        let slant = (lattice.drift.abs() - 8.0 * lattice.error).max(0.0) / 2.0;
        let uncertainty = (2.5 * lattice.error).hypot(slant).hypot(PRINTING);
        Self { px_per_cm: lattice.spacing / cm_a_tick, uncertainty, method, zero, ends }
    }

    /// In other pixels, such as the photo's for a strip's.
    pub fn mapped(self, map: impl Fn(Point) -> Point) -> Self {
        let ends = self.ends.map(&map);
        let factor = (ends[1] - ends[0]).length() / (self.ends[1] - self.ends[0]).length();
        Self { px_per_cm: self.px_per_cm * factor, zero: map(self.zero), ends, ..self }
    }
}

/// In the strip's pixels.
pub fn measure(
    strip: &GrayImage,
    is_bar: bool,
    library: &Library,
    reader: &mut LineReader,
) -> Result<Outcome, ModelError> {
    let outcome = if is_bar {
        reading::bar::measure(strip, reader)?.ok_or(Doubt::NoRuler)
    } else {
        let lattices = reading::lattices_in(strip);
        let may_match = !library.is_empty() && !lattices.is_empty();
        let matched = may_match.then(|| matching::best(strip, &lattices, library)).flatten();
        reconciled(matched, reading::read(strip, &lattices, reader)?)
    };
    let is_precise = |measure: &Measure| measure.uncertainty <= MOST_UNCERTAINTY;
    Ok(outcome.and_then(|measure| Some(measure).filter(is_precise).ok_or(Doubt::Imprecise)))
}

fn reconciled(matched: Option<Match>, reading: Result<Reading, Doubt>) -> Outcome {
    let Some(Match { measure: carried, is_twin }) = matched else {
        return reading.map(|reading| reading.measure);
    };
    match reading {
        Ok(Reading { measure: own, .. })
            if is_near(carried.px_per_cm, own.px_per_cm, MOST_DISAGREEMENT) =>
        {
            let is_finer = own.uncertainty < 0.7 * carried.uncertainty;
            Ok(if is_finer { Measure { method: carried.method, ..own } } else { carried })
        }
        // A person's word on this very ruler outweighs what rulers commonly are.
        Ok(Reading { is_by_custom: true, .. }) if is_twin => Ok(carried),
        Ok(_) | Err(Doubt::Conflict) => Err(Doubt::Conflict),
        Err(_) => Ok(carried),
    }
}

/// The scale of a photo from those of its strips, all in the photo's pixels.
pub fn agreed(outcomes: &[Outcome]) -> Outcome {
    let doubt = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).max().copied();
    let measures = outcomes.iter().flatten();
    let best = measures.clone().min_by(|a, b| a.uncertainty.total_cmp(&b.uncertainty));
    let best = best.ok_or(doubt.unwrap_or(Doubt::NoRuler))?;
    let spread =
        measures.map(|other| (other.px_per_cm / best.px_per_cm - 1.0).abs()).fold(0.0, f32::max);
    if spread > MOST_DISAGREEMENT || doubt == Some(Doubt::Conflict) {
        return Err(Doubt::Conflict);
    }
    Ok(Measure { uncertainty: best.uncertainty.max(spread), ..best.clone() })
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use pinscribe_imaging::geometry::Rect;

    use super::*;

    #[test]
    fn stripes_and_noise_of_any_shape_break_nothing() {
        let (rng, mut strips) = (&mut Rng::with_seed(9), 0);
        for _ in 0..150 {
            let [width, height] = [0; 2].map(|_| 1 + (400.0 * rng.f32().powi(2)) as u32);
            let (wave, noise) =
                (Point::towards(7.0 * rng.f32()) * (1.5 * rng.f32()), 255.0 * rng.f32().powi(3));
            let image = GrayImage::from_fn(width, height, |x, y| {
                [(128.0
                    + 100.0 * wave.dot(Point::new(x as f32, y as f32)).sin()
                    + noise * (rng.f32() - 0.5)) as u8]
                .into()
            });
            let ends = [Point::default(), Point::new(width as f32, 0.0)];
            let reference = Reference::cut(
                "a".into(),
                &image,
                Rect::of_size((width, height)).into(),
                ends,
                1.0,
            );
            let library = Library::new(vec![reference]);
            for strip in find(&image, &[]).iter().map(|candidate| candidate.strip(&image)) {
                let matched = matching::best(&strip, &reading::lattices_in(&strip), &library);
                assert!(matched.is_none_or(|matched| matched.measure.px_per_cm.is_finite()));
                strips += 1;
            }
        }
        assert!(strips > 20);
    }

    #[test]
    fn the_surest_of_rulers_that_agree_counts_and_any_conflict_stands() {
        let at = |px_per_cm, uncertainty| {
            Ok(Measure {
                px_per_cm,
                uncertainty,
                method: Method::Ticks,
                zero: Point::default(),
                ends: Default::default(),
            })
        };
        let both = agreed(&[at(51.0, 0.01), Err(Doubt::UnitUnknown), at(50.0, 0.002)]).unwrap();
        assert!(both.px_per_cm == 50.0 && is_near(both.uncertainty, 0.02, 0.01));
        for other in [at(127.0, 0.02), Err(Doubt::Conflict)] {
            assert_eq!(agreed(&[at(50.0, 0.002), other]).unwrap_err(), Doubt::Conflict);
        }
    }
}
