//! Finds scientific names.

use std::cmp::Ordering;

use crate::dates::is_year;
use crate::people;
use crate::reading::{Name, Quote};
use crate::scan::{Kind, Scan, Span, before};
use crate::vocabulary::Cue;

const QUALIFIERS: &str = "cf aff nr near prob";
const RANKS: &str = "ssp subsp var f forma ab morph race r v";
const UNNAMED: &str = "sp spp spec indet";
const NO_EPITHETS: &str = "and the del della des der die das von van for near area pres bei between \
                           above below under over this les los las dos sur sous";
const LATIN_ENDINGS: [&str; 17] = [
    "a", "us", "um", "is", "i", "ae", "es", "x", "or", "er", "ns", "ps", "o", "e", "on", "as", "os",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kingdom {
    Plant,
    Animal,
    /// In neither list, or in both.
    Unknown,
}

/// Bisects a file of sorted lines where it lies.
fn is_line_of(mut lines: &[u8], word: &[u8]) -> bool {
    while !lines.is_empty() {
        let is_break = |byte: &u8| *byte == b'\n';
        let start = lines[..lines.len() / 2].iter().rposition(is_break).map_or(0, |at| at + 1);
        let end = start + lines[start..].iter().position(is_break).unwrap_or(lines.len() - start);
        match lines[start..end].cmp(word) {
            Ordering::Equal => return true,
            Ordering::Less => lines = lines.get(end + 1..).unwrap_or_default(),
            Ordering::Greater => lines = &lines[..start],
        }
    }
    false
}

/// None for a genus that neither list has.
fn kingdom(genus: &str) -> Option<Kingdom> {
    let lists = [
        &include_bytes!("../data/plant-genera.txt")[..],
        include_bytes!("../data/animal-genera.txt"),
    ];
    match lists.map(|list| is_line_of(list, genus.as_bytes())) {
        [true, false] => Some(Kingdom::Plant),
        [false, true] => Some(Kingdom::Animal),
        [true, true] => Some(Kingdom::Unknown),
        [false, false] => None,
    }
}

/// The word is in lower case.
pub fn is_genus(word: &str) -> bool {
    kingdom(word).is_some()
}

/// What may be a scientific name. Its context decides.
pub struct Candidate {
    pub name: Name,
    pub tokens: Span,
    pub kingdom: Option<Kingdom>,
    /// It has an epithet, or `sp.`.
    pub is_binomial: bool,
    pub looks_latin: bool,
}

fn epithet(scan: &Scan, at: usize) -> Option<usize> {
    let is_epithet = scan[at].kind == Kind::Lower
        && scan[at].is_free()
        && scan[at].cue.is_none()
        && scan.word(at).len() >= 3
        && scan.raw(at).is_ascii()
        && ![NO_EPITHETS, QUALIFIERS, RANKS, UNNAMED].iter().any(|list| scan.is_among(at, list));
    is_epithet.then_some(at + 1)
}

/// An epithet after a person or a place once had a capital, as in `Carabus Schoenherrii`.
fn old_epithet(scan: &Scan, genus: usize, at: usize) -> Option<usize> {
    let is_derived =
        ["ii", "ae", "iana", "ianus", "ensis"].iter().any(|end| scan.word(at).ends_with(end));
    let is_epithet = scan[at].kind == Kind::Title
        && scan[at].is_free()
        && is_derived
        && !scan.word(at).ends_with("idae")
        && !scan.word(at).ends_with("inae");
    (is_epithet && kingdom(scan.word(genus)).is_some()).then_some(at + 1)
}

fn looks_latin(word: &str) -> bool {
    LATIN_ENDINGS.iter().any(|ending| word.ends_with(ending))
}

/// `(Blume) Hook.` or `Smith & Jones, 1912`, on the name's line or at the start of the next.
fn author(scan: &Scan, start: usize) -> Option<Span> {
    let is_bracketed = scan[start].is("(");
    let first = start + usize::from(is_bracketed);
    let is_linnaeus = scan[first].kind == Kind::Upper
        && scan.is_among(first, "l f")
        && scan[first + 1].is(".")
        && scan[first].is_free();
    let people = people::list(scan, first, false);
    let is_collector =
        people.as_ref().is_some_and(|people| people.has_initials() && scan[start].starts_line());
    let named = people.map(|people| people.tokens.end).or(is_linnaeus.then_some(first + 1));
    let mut end = scan.with_dot(named.filter(|_| !is_collector)?);
    let year = scan.past(end, ",");
    if is_year(scan, year) && !scan[year].starts_line() {
        end = year + 1;
    }
    if is_bracketed {
        end = scan[end].is(")").then_some(end + 1)?;
    }
    (scan[start].part == scan[before(start)].part).then_some(start..end)
}

/// The name that begins at `start`, if one may. `is_event` says that places may follow it.
pub fn candidate(scan: &Scan, start: usize, is_event: bool) -> Option<Candidate> {
    let token = &scan[start];
    let is_abbreviated =
        token.kind == Kind::Upper && scan.word(start).len() == 1 && scan[start + 1].is(".");
    let is_genus =
        token.kind == Kind::Title && scan.word(start).len() >= 3 && scan.raw(start).is_ascii();
    if !token.is_free() || token.cue.is_some() || !(is_genus || is_abbreviated) {
        return None;
    }
    let mut end = start + 1 + usize::from(is_abbreviated);
    let mut name = Name { canonical: scan.written(start..end), ..Name::default() };
    if scan[end].is("(") && scan[end + 1].kind == Kind::Title && scan[end + 2].is(")") {
        end += 3;
    }
    // A sex sign, or whatever it was misread as, often stands at the end of the genus's line.
    let mut at = scan.past(end, "♂♀☿");
    let line_end = scan.line_end(start);
    if (at..line_end).all(|at| scan.raw(at).chars().count() <= 2)
        && line_end <= at + 3
        && epithet(scan, line_end).is_some()
    {
        at = line_end;
    }
    if scan.is_among(at, QUALIFIERS) && epithet(scan, scan.with_dot(at + 1)).is_some() {
        let after = scan.with_dot(at + 1);
        name.qualifier = Some(Quote::of(scan, at..after + 1));
        at = after;
    }
    let (mut is_binomial, mut is_latin) = (false, true);
    if scan[at].part != token.part {
    } else if scan.is_among(at, UNNAMED) && scan[at].kind == Kind::Lower {
        (is_binomial, end) = (true, scan.with_dot(at + 1));
    } else if let Some(after) = epithet(scan, at).or_else(|| old_epithet(scan, start, at)) {
        (is_binomial, is_latin, end) = (true, looks_latin(scan.word(at)), after);
        name.canonical = format!("{} {}", name.canonical, scan.word(at));
        let is_ranked = scan.is_among(end, RANKS) && scan[end].kind == Kind::Lower;
        let third = if is_ranked { scan.with_dot(end + 1) } else { end };
        let is_third =
            scan[third].part == token.part && (is_ranked || looks_latin(scan.word(third)));
        if let Some(after) = epithet(scan, third).filter(|_| is_third) {
            let rank = if is_ranked && !scan.is_among(end, "ssp subsp") {
                format!("{}. ", scan.word(end))
            } else {
                String::new()
            };
            (name.canonical, end) =
                (format!("{} {rank}{}", name.canonical, scan.raw(third)), after);
        }
    }
    if is_abbreviated && !is_binomial {
        return None;
    }
    let may_be_place = |tokens: &Span| {
        is_event && scan[tokens.start].starts_line() && scan[tokens.start].is_word()
    };
    let author = author(scan, scan.past(end, "♂♀☿")).filter(|tokens| !may_be_place(tokens));
    if let Some(tokens) = author.filter(|_| name.canonical.contains(' ')) {
        (end, name.author) = (tokens.end, Some(Quote::of(scan, tokens)));
    }
    if name.qualifier.is_none() && scan[end].is("?") && !scan[end].starts_line() {
        (name.qualifier, end) = (Some(Quote::of(scan, end..end + 1)), end + 1);
    }
    (name.verbatim, name.bytes) = (scan.written(start..end), scan.bytes(start..end));
    let is_family = scan.word(start).ends_with("idae") || scan.word(start).ends_with("aceae");
    let kingdom = match scan.word(start) {
        family if is_family => {
            Some(if family.ends_with("aceae") { Kingdom::Plant } else { Kingdom::Animal })
        }
        genus => kingdom(genus),
    };
    name.family = is_family.then(|| scan.raw(start).into());
    Some(Candidate { name, tokens: start..end, kingdom, is_binomial, looks_latin: is_latin })
}

/// The cue that makes the name at `start` a host's, and where that cue begins.
pub fn host_cue(scan: &Scan, start: usize) -> Option<(Cue, usize)> {
    let mut at = start;
    for _ in 0..5 {
        at = scan.back(at, ".:");
        match scan.cue_ending(at) {
            Some((cue @ (Cue::Host | Cue::SureHost), from)) if scan[from].is_free() => {
                return Some((cue, from));
            }
            _ if scan[at].kind == Kind::Lower && scan[at].is_free() => {}
            _ => return None,
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bisecting_finds_every_genus_and_nothing_between_them() {
        let list = include_str!("../data/plant-genera.txt");
        for genus in list.lines() {
            assert!(is_line_of(list.as_bytes(), genus.as_bytes()), "{genus}");
            assert!(!is_line_of(list.as_bytes(), format!("{genus}0").as_bytes()));
        }
    }
}
