//! A row of ticks, placed to a fraction of a pixel on the grey values themselves.

use image::GrayImage;
use pinscribe_imaging::geometry::Point;

use super::profile::{Pattern, Profile};
use crate::finding::{Comb, combs_in};
use crate::fit::{Line, is_near, median};

const FEWEST_TICKS: usize = 6;
/// In pixels. No length is known better, since a photo that was shrunk has its ticks shifted in step.
const FINEST: f32 = 0.3;
/// The share of their spacing by which many ticks may stray.
const LOOSEST: f32 = 0.14;
const MOST_LATTICES: usize = 6;
/// After a gap, so many ticks in a row must be where they should.
const TO_RESUME: usize = 4;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Ink {
    Dark,
    Light,
}

#[derive(Clone, Copy, Debug)]
pub struct Tick {
    pub number: i32,
    pub at: Point,
}

#[derive(Clone, Debug)]
pub struct Lattice {
    /// From left to right. Some numbers may be missing.
    pub ticks: Vec<Tick>,
    /// At its middle.
    pub spacing: f32,
    /// The standard error of `spacing`, as a share of it.
    pub error: f32,
    /// By what share the spacing changes from one end to the other.
    pub drift: f32,
    /// The length of its shorter ticks.
    pub height: f32,
    /// The width of a tick. Blocks have none: their borders are the ticks.
    pub stroke: Option<f32>,
    pub ink: Ink,
    /// An interval at one end is divided into ten, if only too finely to make a lattice.
    pub has_tenths: bool,
}

impl Lattice {
    pub fn ends(&self) -> [Tick; 2] {
        [self.ticks[0], self.ticks[self.ticks.len() - 1]]
    }

    pub fn length(&self) -> f32 {
        (self.ends()[1].at - self.ends()[0].at).length()
    }

    pub fn intervals(&self) -> i32 {
        self.ends()[1].number - self.ends()[0].number
    }

    pub fn is_whole(&self) -> bool {
        self.ticks.len() as i32 == self.intervals() + 1
    }

    /// How far below its axis a point lies.
    pub fn offset_of(&self, point: Point) -> f32 {
        let [first, last] = self.ends().map(|tick| tick.at);
        (point - first).dot((last - first).normal()) / self.length()
    }

    /// Lines, which cannot be stripes of which dark and light each count.
    pub fn has_thin_ticks(&self) -> bool {
        self.stroke.is_some_and(|stroke| stroke < 0.4 * self.spacing)
    }

    /// As millimetres are, and centimetres are not.
    pub fn is_fine(&self) -> bool {
        self.height > self.spacing
    }

    /// How far to either side its numerals and words may stand.
    pub fn reach(&self) -> f32 {
        (2.0 * self.spacing).max((6.0 * self.height).min(16.0 * self.spacing))
    }

    /// Whether a point lies among its ticks.
    pub fn covers(&self, point: Point) -> bool {
        let [first, last] = self.ends().map(|tick| tick.at.x);
        self.offset_of(point).abs() < 0.5 * self.height && (first..last).contains(&point.x)
    }

    /// Whether another runs along the same edge of the same ruler.
    pub fn lies_along(&self, other: &Self) -> bool {
        let ([first, last], middle) =
            (self.ends().map(|tick| tick.at.x), other.ticks[other.ticks.len() / 2].at);
        self.offset_of(middle).abs() < 1.5 * self.height.max(other.height)
            && (first - self.spacing..last + self.spacing).contains(&middle.x)
    }

    /// Whether a comb is only some of its ticks, or their shadows.
    fn explains(&self, comb: &Comb) -> bool {
        let along = comb.teeth.iter().filter(|&&tooth| self.covers(tooth)).count();
        comb.spacing > 0.45 * self.spacing && 4 * along >= 3 * comb.teeth.len()
    }
}

pub fn lattices_in(strip: &GrayImage) -> Vec<Lattice> {
    let mut found: Vec<Lattice> = vec![];
    for comb in combs_in(strip).iter().take(8 * MOST_LATTICES) {
        if found.len() < MOST_LATTICES && !found.iter().any(|lattice| lattice.explains(comb)) {
            let is_new = |new: &Lattice| {
                let is_same =
                    |old: &Lattice| is_near(old.spacing, new.spacing, 0.01) && old.lies_along(new);
                !found.iter().any(|old| is_same(old) && old.length() > 0.8 * new.length())
            };
            found.extend(fit(strip, comb).filter(is_new));
        }
    }
    // The legs of "mm" are six even ticks too.
    let longest = found.iter().map(Lattice::length).fold(0.0, f32::max);
    found.retain(|lattice| lattice.ticks.len() >= 9 || lattice.length() > 0.6 * longest);
    found
}

/// Follows the ticks from the last of `ticks` to the end of the strip, across what covers them.
fn follow(
    ticks: &mut Vec<(i32, f32)>,
    way: i32,
    pattern: Pattern,
    profile: &Profile,
    (faintest, least_reach): (f32, f32),
) {
    let (mut number, mut pending) = (ticks[ticks.len() - 1].0, vec![]);
    loop {
        number += way;
        let (recent, (last, last_x)) =
            (&ticks[ticks.len().saturating_sub(30)..], ticks[ticks.len() - 1]);
        let line = Line::through(recent.iter().map(|&(n, x)| (n as f32, x)));
        let (x, reach) = match recent.len() {
            0..3 => {
                (last_x + (number - last) as f32 * pattern.spacing, 0.8 + 0.06 * pattern.spacing)
            }
            3..30 => (last_x + (number - last) as f32 * line.slope, 0.8 + 0.04 * pattern.spacing),
            _ => (line.at(number as f32), 0.8 + 0.1 * pattern.spacing),
        };
        if !(1.0..profile.width() - 1.0).contains(&x)
            || (number - last).abs() > 5 + ticks.len() as i32
        {
            return;
        }
        let found = pattern.locate(profile, x, reach.max(least_reach).min(0.4 * pattern.spacing));
        match found.filter(|&(_, strength)| strength >= faintest) {
            Some((x, _)) => pending.push((number, x)),
            None => pending.clear(),
        }
        let gap = pending.first().map_or(i32::MAX, |first| (first.0 - last).abs() - 1);
        if gap == 0 || (gap == 1 && pending.len() >= 2) || pending.len() >= TO_RESUME {
            ticks.append(&mut pending);
        }
    }
}

fn fit(strip: &GrayImage, comb: &Comb) -> Option<Lattice> {
    let band = |shift: f32, half: f32| {
        let axis = Line::through(comb.ends().into_iter().map(|end| (end.x, end.y + shift)));
        Profile::along(strip, axis, half)
    };
    let (profile, [left, right]) = (band(0.0, 0.3 * comb.height), comb.ends().map(|end| end.x));
    let lies_on_dark = |level: f32| {
        let beside =
            [-1.5, 1.5].map(|side| band(side * comb.height, 0.3 * comb.height).mean(left, right));
        beside.iter().all(|&paper| paper < level)
    };
    let pattern = Pattern::of(comb, &profile, lies_on_dark)?;
    let reach = (1.0 + 0.04 * pattern.spacing + pattern.stroke.unwrap_or(0.0) / 2.0)
        .min(0.45 * pattern.spacing);
    let seen = Vec::from_iter(
        comb.teeth
            .iter()
            .filter_map(|tooth| pattern.locate(&profile, tooth.x + pattern.offset, reach)),
    );
    let strength = median(seen.iter().map(|tick| tick.1));
    let start =
        seen[seen.len() / 2..].iter().find(|tick| tick.1 >= 0.8 * strength && tick.1 > 2.0)?;
    let followed = |least_reach: f32| {
        let mut ticks = vec![(0, start.0)];
        for way in [1, -1] {
            follow(&mut ticks, way, pattern, &profile, (0.3 * strength, least_reach));
            ticks.reverse();
        }
        without_strays(ticks)
    };
    let (mut ticks, mut scatter) = followed(0.0);
    // Cheap rulers have their millimetres crowded towards each centimetre's end.
    if ticks.len() < 30 && comb.height > pattern.spacing {
        let (loose, its_scatter) = followed(pattern.spacing);
        let is_full = 10 * loose.len() as i32 > 6 * (loose[loose.len() - 1].0 - loose[0].0);
        if loose.len() >= 50 && is_full && its_scatter < LOOSEST * pattern.spacing {
            (ticks, scatter) = (loose, its_scatter);
        }
    }
    let numbered = ticks.iter().map(|&(number, x)| (number as f32, x));
    let (line, half) = (Line::through(numbered.clone()), ticks.len() / 2);
    let drift = 2.0
        * (Line::through(numbered.clone().skip(half)).slope
            - Line::through(numbered.take(half + 1)).slope)
        / line.slope;
    let ticks = Vec::from_iter(
        ticks.iter().map(|&(number, x)| Tick { number, at: Point::new(x, profile.axis.at(x)) }),
    );
    // Chance may line up a few ticks closely, but not many even loosely.
    let loosest = if ticks.len() >= 30 { LOOSEST } else { 0.035 };
    let is_even = scatter < 0.12 + loosest * line.slope.min(20.0) + 0.004 * line.slope;
    // The noughts of 10, 20 and 30 are even too.
    let is_plump =
        comb.height < line.slope && pattern.stroke.is_some_and(|stroke| stroke > 0.5 * comb.height);
    (ticks.len() >= FEWEST_TICKS && is_even && !is_plump).then(|| Lattice {
        spacing: line.slope * profile.axis.slope.hypot(1.0),
        error: (line.slope_error / line.slope)
            .max(FINEST / (ticks[ticks.len() - 1].at.x - ticks[0].at.x)),
        drift,
        height: comb.height,
        stroke: pattern.stroke,
        ink: pattern.ink,
        has_tenths: [&ticks[..2], &ticks[ticks.len() - 2..]]
            .iter()
            .any(|two| profile.has_tenths(two[0].at.x, two[1].at.x))
            && comb.height < line.slope,
        ticks,
    })
}

/// The ticks that lie where their neighbours say, and how far off those typically are.
fn without_strays(ticks: Vec<(i32, f32)>) -> (Vec<(i32, f32)>, f32) {
    let surprise = |at: usize| {
        let start = at.saturating_sub(4).min(ticks.len().saturating_sub(9));
        let others = ticks.iter().enumerate().skip(start).take(9).filter(|(index, _)| *index != at);
        let line = Line::through(others.map(|(_, &(number, x))| (number as f32, x)));
        (line.at(ticks[at].0 as f32) - ticks[at].1).abs()
    };
    let surprises = Vec::from_iter((0..ticks.len()).map(surprise));
    let typical = 1.5 * median(surprises.iter().copied());
    let kept = ticks.iter().zip(&surprises).filter(|(_, off)| **off <= 0.4 + 4.0 * typical);
    (kept.map(|(tick, _)| *tick).collect(), typical)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    #[test]
    fn noisy_ticks_give_their_spacing_across_a_gap() {
        let rng = &mut Rng::with_seed(5);
        for _ in 0..30 {
            let (spacing, phase, gap) =
                (6.0 + 30.0 * rng.f32(), 30.0 * rng.f32(), rng.u32(250..350));
            let (slope, is_light) = (0.03 * (rng.f32() - 0.5), rng.bool());
            let strip = GrayImage::from_fn(700, 90, |x, y| {
                let from_tick = ((x as f32 + phase) % spacing - spacing / 2.0).abs();
                let is_in_row = (y as f32 - 45.0 - slope * (x as f32 - 350.0)).abs() < 14.0;
                let ink = (1.4 - from_tick).clamp(0.0, 1.0)
                    * f32::from(is_in_row && !(gap..gap + 60).contains(&x));
                let grey = (200.0 - 150.0 * ink + 12.0 * rng.f32()) as u8;
                [if is_light { 255 - grey } else { grey }].into()
            });
            let found = &lattices_in(&strip)[0];
            assert!(
                is_near(found.spacing, spacing, 0.001) && found.length() > 600.0,
                "{spacing}: {found:?}"
            );
            assert_eq!(found.ink == Ink::Light, is_light);
        }
    }
}
