//! Lists how a reading differs from a seed, unless a difference is of a kind that never merges.

use std::ops::Range;

use super::confusions::{CONFUSED, DROPPED, Misreading, shape};
use crate::align::align;
use crate::key::{DASH, Key, is_gap, is_roman};
use crate::roles::{Role, UNITS, is_among, is_year, month, value};

/// How likely a misreading must be before it is believed, by what it would change. Each is about
/// the chance that another label differs in just that way, with a margin.
mod bar {
    pub const WORD: f32 = 0.0001;
    pub const NAME: f32 = 0.0015;
    pub const LETTER: f32 = 0.01;
    /// A day 85, a year 212, or numbers run together.
    pub const MALFORMED: f32 = 0.001;
    pub const COORDINATE: f32 = 0.005;
    pub const NUMBER: f32 = 0.02;
    /// Another year in the decade, or another round elevation.
    pub const NEIGHBOUR: f32 = 0.1;
}
/// With fewer marks than this, little else vouches that two labels are one.
const SHORT_LABEL: usize = 20;
const SHORT_LABEL_CAUTION: f32 = 4.0;
const MOST_EDITS: usize = 40;
const LONGEST_TOKEN: usize = 64;

pub struct Difference {
    pub role: Role,
    pub misreading: Misreading,
    pub bar: f32,
    /// The token in the seed's marks, and what stands for it in the reading's.
    pub meant: Range<usize>,
    pub read: Range<usize>,
}

#[derive(Default)]
pub struct Slips {
    pub differences: Vec<Difference>,
    /// Tokens that differ only as `l912` does from `1912`.
    pub harmless: usize,
}

pub fn between(seed: &Key, reading: &Key) -> Option<Slips> {
    let most = (2 + seed.marks.len() / 5).min(MOST_EDITS);
    let places = align(&seed.marks, &reading.marks, most, |a, b| shape(a) == shape(b))?;
    let stretches = stretches(seed, &reading.marks, &places)?;
    let caution = if seed.marks.len() < SHORT_LABEL { SHORT_LABEL_CAUTION } else { 1.0 };
    let mut slips = Slips::default();
    for (index, (token, stretch)) in seed.tokens.iter().zip(&stretches).enumerate() {
        let (role, meant, read) =
            (token.role, seed.marks_of(token), &reading.marks[stretch.clone()]);
        let mut add = |(misreading, bar): (Misreading, f32), meant, read| match misreading.edits {
            0 => slips.harmless += 1,
            _ => slips.differences.push(Difference {
                role,
                misreading,
                bar: bar * caution,
                meant,
                read,
            }),
        };
        let touches_next = stretches.get(index + 1).is_some_and(|next| next.start == stretch.end);
        if role == Role::Coordinate
            && (touches_next || meant.len() > 2)
            && has_degree_as_zero(meant, read)
        {
            add((Misreading::of(CONFUSED), bar::MALFORMED), token.range(), stretch.clone());
            continue;
        }
        if meant != read {
            let change = match role {
                // `Jul 9` is not `Ju 19`.
                _ if !role.is_number() && cuts_a_number(&reading.marks, stretch) => None,
                _ if meant.len().max(read.len()) > LONGEST_TOKEN => None,
                _ if role.is_number() => of_number(role, meant, read, seed),
                _ => of_word(role, meant, read),
            };
            add(change?, token.range(), stretch.clone());
        }
        if let Some(next) = seed.tokens.get(index + 1).filter(|next| role.runs_into(next.role)) {
            let (gap, both) = (token.range().end, stretch.start..stretches[index + 1].end);
            let (edge, read_gap) =
                (stretch.end.saturating_sub(1), stretch.end..stretches[index + 1].start);
            if read_gap.is_empty() {
                // `1-2` is not `12`, `I-II` not `III`, and `1,5 km` not `15 km`.
                let is_date = role == Role::DatePart || next.role == Role::DatePart;
                let is_malformed =
                    role == Role::Coordinate || both.len() > if is_date { 2 } else { 4 };
                (is_malformed && role != Role::Roman).then_some(())?;
                add((Misreading::of(DROPPED), bar::MALFORMED), gap..gap + 1, edge..edge + 1);
            } else if reading.marks[read_gap.start] != seed.marks[gap] {
                add((Misreading::of(CONFUSED), bar::MALFORMED), gap..gap + 1, read_gap);
            }
        }
    }
    Some(slips)
}

/// What stands in the reading for each of the seed's tokens. None if it has a token of its own.
fn stretches(seed: &Key, read: &[char], places: &[(usize, bool)]) -> Option<Vec<Range<usize>>> {
    let is_mark = |place: &usize| !is_gap(read[*place]);
    let mut stretches: Vec<Range<usize>> = Vec::with_capacity(seed.tokens.len());
    let mut claimed = 0;
    for (index, token) in seed.tokens.iter().enumerate() {
        let (last, paired) = places[token.range().end - 1];
        let (mut start, end) = (places[token.range().start].0, last + usize::from(paired));
        // What was added between two tokens belongs to the one that it touches, or is more like.
        if let Some(previous) = stretches.last_mut() {
            let after_number = seed.tokens[index - 1].role.is_number();
            let is_contested =
                after_number != token.role.is_number() && (claimed..start).all(|p| is_mark(&p));
            let fits = |place: &usize| !is_contested || read[*place].is_numeric() == after_number;
            claimed += (claimed..start).take_while(|place| is_mark(place) && fits(place)).count();
            previous.end = claimed;
        }
        start -= (claimed..start).rev().take_while(is_mark).count();
        (!(claimed..start).any(|place| is_mark(&place))).then_some(())?;
        stretches.push(start..end);
        claimed = end;
    }
    (claimed..read.len()).all(|place| is_mark(&place)).then_some(())?;
    stretches.last_mut()?.end = read.len();
    for stretch in &mut stretches {
        stretch.start = stretch.clone().find(is_mark).unwrap_or(stretch.end);
        stretch.end = stretch.clone().rfind(is_mark).map_or(stretch.start, |last| last + 1);
    }
    Some(stretches)
}

fn cuts_a_number(marks: &[char], stretch: &Range<usize>) -> bool {
    let is_digit = |place: usize| marks.get(place).is_some_and(char::is_ascii_digit);
    let cuts = |edge: usize| is_digit(edge.wrapping_sub(1)) && is_digit(edge);
    !stretch.is_empty() && (cuts(stretch.start) || cuts(stretch.end))
}

fn without_gaps(marks: &[char]) -> Vec<char> {
    marks.iter().copied().filter(|&mark| !is_gap(mark)).collect()
}

fn of_word(role: Role, meant: &[char], spaced: &[char]) -> Option<(Misreading, f32)> {
    let read = &without_gaps(spaced)[..];
    let mut misreading = Misreading::between(meant, read, false);
    let names_a_month = month(read).is_some_and(|other| month(meant) != Some(other));
    let gains_a_number =
        [read.first(), read.last()].into_iter().flatten().any(char::is_ascii_digit)
            && misreading.is_unusual;
    let is_too_far = usize::from(misreading.edits) > 1 + (meant.len() + 1) / 4;
    let bar = match role {
        _ if is_among(meant, UNITS) && is_among(read, UNITS) && meant != read => return None,
        _ if role == Role::Sign || names_a_month || gains_a_number || is_too_far => return None,
        Role::Roman => {
            let upright: Vec<char> =
                read.iter().map(|&c| if shape(c) == '1' { 'i' } else { c }).collect();
            // `II` may be February and `11` November.
            let is_number = read.len() > 1 && value(read).is_some();
            if is_number || spaced.len() > read.len() || (upright != meant && is_roman(&upright)) {
                return None;
            }
            misreading = Misreading::between(meant, &upright, false);
            bar::LETTER
        }
        Role::Letter if read.is_empty() && meant.len() == 1 && meant[0].is_ascii() => {
            bar::NAME * 2.0
        }
        // `rn` for `m`.
        Role::Letter if read.len() > meant.len() && !misreading.is_unusual => bar::WORD,
        Role::Letter => bar::LETTER * if meant.len() > 1 { 10.0 } else { 1.0 },
        Role::Name | Role::Month => bar::NAME,
        // `Kandy` and `Sandy`.
        _ if misreading.is_unusual && meant.first() != read.first() => bar::NAME,
        _ => bar::WORD,
    };
    Some((misreading, if misreading.is_unusual && bar > bar::WORD { bar * 10.0 } else { bar }))
}

fn of_number(role: Role, meant: &[char], spaced: &[char], seed: &Key) -> Option<(Misreading, f32)> {
    let read = &without_gaps(spaced)[..];
    let misreading = Misreading::between(meant, read, role == Role::Serial);
    if read.len() > 1 && is_roman(read) {
        return None;
    }
    let digits: Vec<char> = read.iter().copied().map(shape).collect();
    let is_split = spaced.len() > read.len();
    let is_small = meant.len() <= 2 && role != Role::Coordinate;
    if misreading.edits == 0 {
        // A speck splits a day as well as a dash does, but only `1-2` is another date.
        let is_speck = role == Role::DatePart && !spaced.contains(&DASH) && value(read).is_some();
        let is_another = is_small && !is_speck;
        return match is_split {
            false => Some((misreading, 0.0)),
            true if is_another => None,
            true if role == Role::Measure => Some((misreading.and(DROPPED), bar::COORDINATE)),
            true => Some((misreading.and(DROPPED), bar::MALFORMED)),
        };
    }
    let has = |role| seed.tokens.iter().any(|token| token.role == role);
    let is_round = |number: &[char]| number.ends_with(&['0']) && number.len() == meant.len();
    let bar = match role {
        _ if misreading.edits > 2 => return None,
        Role::DatePart if is_impossible_day(meant, &digits, has(Role::Year)) && !is_split => {
            bar::MALFORMED * 10.0
        }
        _ if is_small => return None,
        Role::Year if digits.len() == 2 => return None,
        Role::Year if !is_year(&digits) => bar::MALFORMED,
        // Determinations of one year and the next differ in nothing else.
        Role::Year if !has(Role::DatePart) => return None,
        Role::Year if meant[..3] == digits[..3] => bar::NEIGHBOUR,
        Role::Year | Role::Coordinate => bar::COORDINATE,
        Role::Measure if is_round(meant) && is_round(&digits) && are_near(meant, &digits) => {
            bar::NEIGHBOUR
        }
        _ => bar::NUMBER,
    };
    Some((if is_split { misreading.and(DROPPED) } else { misreading }, bar))
}

/// Where the year is not written in full, `85` may be one.
fn is_impossible_day(meant: &[char], read: &[char], has_full_year: bool) -> bool {
    let is_no_day = match value(read) {
        Some(32..) => has_full_year || read.len() > 2,
        other => other == Some(0) || read.len() > 2,
    };
    matches!(value(meant), Some(1..=31)) && is_no_day
}

fn are_near(a: &[char], b: &[char]) -> bool {
    value(a).zip(value(b)).is_some_and(|(a, b)| a.abs_diff(b) <= 2000)
}

/// `75010′` for `75°10′`.
fn has_degree_as_zero(meant: &[char], read: &[char]) -> bool {
    matches!(read, [number @ .., '0' | 'o'] if number.iter().map(|&c| shape(c)).eq(meant.iter().copied()))
}
