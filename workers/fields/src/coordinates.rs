//! Finds latitude and longitude.

use crate::elevation::has_unit;
use crate::reading::Reading;
use crate::record::Cause;
use crate::scan::{Claim, Kind, Scan, before};
use crate::terms::Term;

const BETWEEN: &str = "lat long lon lng x and";
const DATUMS: [(&str, &str); 5] = [
    ("wgs 84", "WGS84"),
    ("wgs 1984", "WGS84"),
    ("nad 27", "NAD27"),
    ("nad 83", "NAD83"),
    ("gda 94", "GDA94"),
];

struct Angle {
    /// Degrees, minutes and seconds.
    parts: [f64; 3],
    /// The decimal places of the degrees.
    places: usize,
    has_degree_sign: bool,
    is_negative: bool,
    hemisphere: Option<char>,
    end: usize,
}

impl Angle {
    fn signed(&self, degrees: f64) -> f64 {
        let is_negative = self.is_negative || matches!(self.hemisphere, Some('s' | 'w'));
        ((if is_negative { -degrees } else { degrees }) * 1e6).round() / 1e6 + 0.0
    }

    /// None if it cannot be.
    fn value(&self, most: f64) -> Option<f64> {
        let [degrees, minutes, seconds] = self.parts;
        let sum = degrees + minutes / 60.0 + seconds / 3600.0;
        let is_mixed = self.places > 0 && minutes + seconds > 0.0;
        let contradicts = self.is_negative && matches!(self.hemisphere, Some('n' | 'e'));
        (minutes <= 60.0 && seconds <= 60.0 && sum <= most && !is_mixed && !contradicts)
            .then(|| self.signed(sum))
    }

    /// What `24.10 S` means if its point parts degrees from minutes, as it often does.
    fn as_minutes(&self) -> Option<f64> {
        let minutes = (self.parts[0].fract() * 100.0).round();
        (self.places == 2 && !self.has_degree_sign && minutes < 60.0)
            .then(|| self.signed(self.parts[0].trunc() + minutes / 60.0))
    }
}

fn hemisphere(scan: &Scan, at: usize) -> Option<char> {
    let is_letter = scan[at].kind == Kind::Upper && scan.is_among(at, "n s e w o");
    (scan[at].is_free() && (is_letter || scan.is_among(at, "north south east west")))
        .then(|| scan.word(at).chars().next())?
}

fn angle(scan: &Scan, start: usize) -> Option<Angle> {
    let lead = hemisphere(scan, start);
    let mut at = if lead.is_some() { scan.past(start + 1, ".:") } else { start };
    let is_negative = scan[at].is("-") && scan[at + 1].is_glued();
    at += usize::from(is_negative || scan[at].is("+"));
    let (degrees, places, mut end) = scan.decimal(at, ".,").filter(|_| scan.word(at).len() <= 3)?;
    let is_letter_sign = scan[end].kind == Kind::Lower && scan.is_among(end, "o d");
    let has_degree_sign = scan[end].is("°")
        || scan.is_among(end, "deg degrees")
        || (is_letter_sign && scan[end].is_glued());
    if has_degree_sign {
        end = scan.with_dot(end + 1);
    }
    let mut parts = [degrees, 0.0, 0.0];
    for part in &mut parts[1..] {
        let at = end + usize::from(scan[end].is(":"));
        let Some((value, _, after)) = scan.decimal(at, ".,") else { break };
        let is_marked = scan[after].is("'\"") || scan.is_among(after, "min sec");
        let is_next_angle = scan[after].is("°") && hemisphere(scan, after + 1).is_none();
        let goes_on = has_degree_sign || places == 0;
        if scan[at].starts_line()
            || is_next_angle
            || !goes_on
            || (!is_marked && scan.word(at).len() > 2)
        {
            break;
        }
        (*part, end) = (value, scan.past(after + usize::from(is_marked), "'\"°"));
    }
    let letter = scan.past(end, ".");
    let hemisphere = lead.or_else(|| hemisphere(scan, letter).inspect(|_| end = letter + 1));
    Some(Angle { parts, places, has_degree_sign, is_negative, hemisphere, end })
}

/// The latitude and the longitude, and where they end.
fn pair(scan: &Scan, start: usize) -> Option<(Angle, Angle, usize)> {
    let first = angle(scan, start)?;
    let is_between = |&at: &usize| {
        scan[at].is(",;/.:")
            || scan.is_among(at, BETWEEN)
            || (scan[at].is("-") && first.hemisphere.is_some())
    };
    let second =
        angle(scan, first.end + (first.end..first.end + 5).take_while(is_between).count())?;
    let is_exact =
        |angle: &Angle| angle.has_degree_sign || angle.places > 0 || angle.parts[1] > 0.0;
    let (end, are_exact) = (second.end, is_exact(&first) && is_exact(&second));
    match (first.hemisphere, second.hemisphere) {
        (Some('n' | 's'), Some('e' | 'w' | 'o')) if are_exact => Some((first, second, end)),
        (Some('e' | 'w' | 'o'), Some('n' | 's')) if are_exact => Some((second, first, end)),
        (None, None) if first.places.min(second.places) >= 3 && !has_unit(scan, end) => {
            Some((first, second, end))
        }
        _ if first.has_degree_sign && second.has_degree_sign => Some((first, second, end)),
        _ => None,
    }
}

pub fn find(scan: &mut Scan, reading: &mut Reading) {
    for start in scan.all() {
        let is_within =
            scan[start].is_glued() && !scan[before(start)].is(",;:([/") && scan[start].is("-");
        let is_fraction = scan[before(start)].is(".")
            && scan[start].is_glued()
            && scan[before(before(start))].is_number();
        if !scan[start].is_free() || is_within || is_fraction {
            continue;
        }
        let Some((latitude, longitude, end)) = pair(scan, start) else { continue };
        // In `12 N 47°12'N 8°33'E` the first letter belongs to something else.
        if hemisphere(scan, start).is_some()
            && pair(scan, start + 1)
                .is_some_and(|p| p.2 >= end && p.0.hemisphere.is_some() && p.1.hemisphere.is_some())
        {
            continue;
        }
        let tokens = start..end;
        reading.quote(scan, Term::VerbatimCoordinates, tokens.clone());
        scan.claim(tokens.clone(), Claim::Other);
        accuracy(scan, reading, end);

        let is_signed = |angle: &Angle| angle.hemisphere.is_none() && angle.places > 0;
        let is_oriented = (is_signed(&latitude) && is_signed(&longitude))
            || (matches!(latitude.hemisphere, Some('n' | 's'))
                // `O` is west in Spanish and French, and east in German and Dutch.
                && matches!(longitude.hemisphere, Some('e' | 'w')));
        let bytes = scan.bytes(tokens);
        match (latitude.value(90.0), longitude.value(180.0)) {
            (Some(north), Some(east)) if is_oriented => {
                let other = latitude.as_minutes().zip(longitude.as_minutes());
                if let Some(other) = other.filter(|&other| other != (north, east)) {
                    let both = |one: f64, other: f64| vec![one.to_string(), other.to_string()];
                    reading.doubt(
                        Cause::UnclearCoordinates,
                        Term::DecimalLatitude,
                        both(north, other.0),
                    );
                    reading.doubt(
                        Cause::UnclearCoordinates,
                        Term::DecimalLongitude,
                        both(east, other.1),
                    );
                } else {
                    reading.add(Term::DecimalLatitude, north.to_string(), bytes.clone());
                    reading.add(Term::DecimalLongitude, east.to_string(), bytes);
                }
            }
            _ => reading.doubt(Cause::UnclearCoordinates, Term::DecimalLatitude, vec![]),
        }
    }
}

/// The datum and the `±75 m` that follow coordinates.
fn accuracy(scan: &mut Scan, reading: &mut Reading, mut end: usize) {
    for _ in 0..2 {
        let at = scan.past(end, ",([");
        let number = scan.past(at, "±+/-");
        let year = scan.past(at + 1, "-");
        let named =
            (scan[at].is_word() && scan[year].is_number()).then(|| scan.words(at..year + 1));
        if let Some((_, datum)) = DATUMS.iter().find(|(words, _)| Some(*words) == named) {
            reading.add(Term::GeodeticDatum, (*datum).into(), scan.bytes(at..year + 1));
            end = year + 1;
        } else if let Some((value, _, unit)) = scan.decimal(number, ".")
            && scan[at].is("±+")
            && scan.is_among(unit, "m km")
        {
            let metres = value * if scan.word(unit) == "km" { 1000.0 } else { 1.0 };
            if metres > 0.0 {
                reading.add(
                    Term::CoordinateUncertainty,
                    metres.to_string(),
                    scan.bytes(at..unit + 1),
                );
            }
            end = unit + 1;
        } else {
            return;
        }
        scan.claim(at..end, Claim::Other);
    }
}
