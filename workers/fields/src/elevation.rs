//! Finds elevations, and tells them from distances.

use crate::dates::{is_year, month_at};
use crate::reading::Reading;
use crate::scan::{Claim, Gap, Kind, Scan, before};
use crate::terms::Term;
use crate::vocabulary::Cue;

const METRES: &str = "m meter meters metre metres metros mts mtr mtrs msm msnm masl mnn msl";
const FEET: &str = "ft feet foot pies fuss";
const DISTANCES: &str = "km kms kilometers kilometres mi mile miles mls air airmi";
const COMPASS: &str = "n s e w o ne nw se sw nne ene ese sse ssw wsw wnw nnw so no north south east \
                       west nordl sudl ostl westl northeast northwest southeast southwest";
const NO_ELEVATION_AFTER: &str = "from of above up down high deep depth tall long wide off away \
                                  transect upstream downstream below inside";
/// With their spaces taken out.
const ABOVE_THE_SEA: [&str; 12] = [
    "abovesealevel",
    "altitude",
    "elevation",
    "amsl",
    "elev",
    "asl",
    "msl",
    "snm",
    "alt",
    "unn",
    "um",
    "nn",
];
const METRES_A_FOOT: f64 = 0.3048;
const HIGHEST: f64 = 8850.0;

pub fn is_compass(scan: &Scan, at: usize) -> bool {
    scan.is_among(at, COMPASS)
}

/// A whole number that may have its thousands marked, or a decimal.
fn amount(scan: &Scan, at: usize) -> Option<(f64, usize)> {
    match scan.decimal(at, ".,")? {
        (value, 3, end) if scan.word(at).len() <= 2 => Some(((value * 1000.0).round(), end)),
        // `1912,800 m` is a year and an elevation.
        (value, 3.., _) => Some((value.trunc(), at + 1)),
        (value, _, end) => Some((value, end)),
    }
}

/// Metres to the unit at `at`.
fn unit(scan: &Scan, at: usize) -> Option<f64> {
    let is_initial = scan[at].kind == Kind::Upper
        && !scan[at].is_glued()
        && scan[at + 1].is(".")
        && scan[at + 2].is_capitalised()
        && !scan[at + 2].starts_line();
    let is_foot_mark = scan[at].is("'")
        && scan[at].is_glued()
        && (scan.word(before(at)).len() >= 3 || scan[at + 1].gap != Gap::None)
        && !scan[before(before(at))].is("°'")
        && !(is_year(scan, before(at)) && month_at(scan, scan.back(before(at), ".,-")).is_some());
    match () {
        () if scan[at].starts_line() || is_initial => None,
        () if scan.is_among(at, METRES) => Some(1.0),
        () => (scan.is_among(at, FEET) || is_foot_mark).then_some(METRES_A_FOOT),
    }
}

pub fn has_unit(scan: &Scan, end: usize) -> bool {
    unit(scan, end).is_some() || scan.is_among(end, DISTANCES)
}

/// Where an `a.s.l.` that begins at `at` ends.
fn above_the_sea(scan: &Scan, at: usize) -> Option<usize> {
    let (mut letters, mut next, mut found) = (String::new(), scan.past(at, "."), None);
    while scan[next].is_word() && !scan[next].starts_line() && letters.len() < 13 {
        letters += scan.word(next);
        found =
            ABOVE_THE_SEA.contains(&letters.as_str()).then(|| scan.with_dot(next + 1)).or(found);
        next = scan.past(next + 1, ".");
    }
    found
}

pub fn find(scan: &mut Scan, reading: &mut Reading) {
    for at in scan.all() {
        if scan.word(at) == "km"
            && scan.number(scan.past(at + 1, ".")).is_some()
            && scan[at].is_free()
        {
            let number = scan.past(at + 1, ".");
            let end = scan.decimal(number, ".").map_or(number, |(_, _, end)| end);
            if !scan[number].starts_line() && !scan[end].is(".-/") {
                scan.claim(at..end, Claim::Distance);
            }
        }
        let Some((low, mut end)) = amount(scan, at) else { continue };
        if scan.is_among(end + usize::from(scan[end].is("½¼¾")), DISTANCES)
            && !scan[end].starts_line()
        {
            scan.claim(at..end + 1, Claim::Distance);
            continue;
        }
        let joint = end + usize::from(unit(scan, end).is_some());
        let is_range = (scan[joint].is("-/~") || scan.is_among(joint, "to bis a"))
            && !(scan[before(at)].is(".-/")
                && scan[at].is_glued()
                && scan[before(before(at))].is_number());
        let upper =
            amount(scan, joint + 1).filter(|&(_, end)| is_range && unit(scan, end).is_some());
        let high = upper.map_or(low, |(high, after)| {
            end = after;
            high
        });
        let near = scan.back(at, ".:~=");
        let lead =
            if scan.is_among(near, "ca c approx about") { scan.back(near, ".:") } else { near };
        let is_announced = scan[lead].cue() == Some(Cue::Altitude) && scan[lead].is_free();
        let start = if is_announced {
            lead
        } else if lead != near {
            near
        } else {
            at
        };
        let Some(metres) = unit(scan, end) else {
            if is_announced && scan.word(lead) != "el" {
                reading.quote(scan, Term::VerbatimElevation, start..end);
                scan.claim(start..end, Claim::Other);
            }
            continue;
        };
        let (sea, next) = (above_the_sea(scan, end + 1), scan.past(end + 1, "."));
        let is_bearing = is_compass(scan, next)
            && !(scan[next + 1].is(".")
                && scan[scan.past(next + 1, ".")].is_capitalised()
                && high >= 100.0);
        let is_distance = scan[before(at)].is("±x×")
            || scan.is_among(near, "depth deep height x")
            || (!scan[next].starts_line()
                && (is_bearing || scan.is_among(next, NO_ELEVATION_AFTER)));
        if !is_announced && sea.is_none() && (is_distance || high * metres > HIGHEST) {
            scan.claim(at..end + 1, Claim::Distance);
            continue;
        }
        let is_below_the_sea =
            scan[before(at)].is("-") && scan[at].is_glued() && scan[before(at)].gap != Gap::None;
        let tokens = start.min(at - usize::from(is_below_the_sea))..sea.unwrap_or(end + 1);
        reading.quote(scan, Term::VerbatimElevation, tokens.clone());
        scan.claim(tokens.clone(), Claim::Other);
        // `5-6000 ft` starts at 5000 and `12-1500 m` at 1200, unless they mean what they say.
        let is_clipped = [10.0, 100.0, 1000.0].iter().any(|scale| {
            low < 100.0 && high >= 1000.0 && (0.5 * high..high).contains(&(low * scale))
        });
        if !is_clipped && high * metres <= HIGHEST {
            let sign = if is_below_the_sea { -metres } else { metres };
            let (low, high) = (low * sign, high * sign);
            for (term, value) in
                [(Term::MinimumElevation, low.min(high)), (Term::MaximumElevation, low.max(high))]
            {
                reading.add(term, (value.round() + 0.0).to_string(), scan.bytes(tokens.clone()));
            }
        }
    }
}
