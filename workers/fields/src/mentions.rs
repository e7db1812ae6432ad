//! Finds the names of places on a label, each with all that it may mean.

use crate::elevation::is_compass;
use crate::gazetteer::{GAZETTEER, Level, Place, Strength};
use crate::scan::{Kind, Scan, Span, before};
use crate::vocabulary::Cue;

/// What a mention says for a place. From `SURE` on, it can name a country by itself.
const SUPPORT: u32 = 1;
pub const SURE: u32 = 2;
/// Towns are often named after states and countries, but are never abbreviated like them.
const ABBREVIATED: u32 = 3;
const HEADING: u32 = 5;
const BEFORE_COUNTRIES: &str = "republic rep kingdom north south east west central";
const LONGEST_COUNTY: usize = 8;

pub struct Mention {
    /// With the `Prov.` or `Co.` beside it.
    pub tokens: Span,
    pub meanings: Vec<(Place, u32)>,
    pub is_titled: bool,
    /// The name before a `Co.`, whether the gazetteer has it or not.
    pub county: Option<Span>,
}

impl Mention {
    pub fn is_sure(&self) -> bool {
        self.county.is_some() || self.meanings.iter().any(|&(_, weight)| weight >= SURE)
    }

    pub fn within(&self, country: &str, level: Level) -> impl Iterator<Item = (Place, u32)> {
        self.meanings
            .iter()
            .copied()
            .filter(move |(place, _)| place.country == country && place.level == level)
    }
}

fn county_mention(scan: &Scan, cue: usize) -> Option<Mention> {
    let last = scan.back(cue, ".,");
    let is_word = |at: usize| {
        scan[at].is_free() && (scan[at].is_capitalised() || scan.is_among(at, "de la du of s"))
    };
    let is_piece = |&at: &usize| is_word(at) || (scan[at].is(".'-") && scan[at].is_free());
    if !scan[last].is_capitalised() || !is_word(last) || scan[last].part != scan[cue].part {
        return None;
    }
    let reach = (0..=last)
        .rev()
        .take(LONGEST_COUNTY)
        .take_while(is_piece)
        .filter(|&at| scan[at].is_capitalised());
    let starts = Vec::from_iter(reach);
    let tokens = |start: usize| start..scan.with_dot(cue + 1);
    let listed = starts.iter().rev().find_map(|&start| {
        let key = scan.words(start..last + 1);
        let places =
            GAZETTEER.counties.iter().filter(|(name, _)| name == key).map(|(_, place)| *place);
        let places = Vec::from_iter(places);
        let is_foreign_too = GAZETTEER.names.contains_key(key);
        let weight = if places.len() == 1 && !is_foreign_too { SURE } else { SUPPORT };
        (!places.is_empty())
            .then(|| (start, places.into_iter().map(|place| (place, weight)).collect()))
    });
    let own_line = starts.iter().copied().filter(|&start| start >= scan.line_start(last));
    let after_state =
        own_line.take_while(|&start| start == last || !GAZETTEER.has(scan, start)).last()?;
    // `S. Diego` is no Diego County, and `San Dgo` is none at all.
    let (start, meanings) = listed.unwrap_or((after_state, vec![]));
    Some(Mention {
        tokens: tokens(start),
        meanings,
        is_titled: true,
        county: Some(start..last + 1),
    })
}

fn mention(scan: &Scan, start: usize) -> Option<Mention> {
    let (meanings, end) =
        scan.phrase(start, &GAZETTEER.names).filter(|_| scan[start].is_capitalised())?;
    let (last, next) = (scan.back(start, "."), scan.past(end, "."));
    let last = if scan.is_among(last, "of de del") { scan.back(last, ".") } else { last };
    let beside = |at: usize, edge: usize| {
        scan[at].cue().filter(|_| scan[at].is_free() && !scan[edge].starts_line())
    };
    let (lead, tail) = (beside(last, start), beside(next, next));
    let is_division = |cue| matches!(cue, Some(Cue::Division | Cue::County));
    let is_titled = is_division(tail) || (is_division(lead) && scan.opens_clause(last));
    let follows_initial = scan[last].kind == Kind::Upper
        && scan.word(last).len() == 1
        && scan[last].is_free()
        && !scan[start].starts_line()
        && !is_compass(scan, last);
    let is_namesake = [lead, tail].iter().any(|cue| matches!(cue, Some(Cue::Institution)))
        || (lead == Some(Cue::Feature) && !scan[before(start)].is(".")
            || scan.is_among(last, "mt ft sta") && lead.is_some() && !scan[before(last)].is_word())
        || (tail == Some(Cue::Feature)
            && next == end
            && !scan.is_among(next, "near nr bei env mt rio san santa is isl island islands"));
    if !is_titled && (follows_initial || is_namesake) {
        return None;
    }
    let mut tokens = start..scan.with_dot(end);
    if is_division(tail) {
        tokens.end = scan.with_dot(next + 1);
    } else if is_titled
        || (scan.is_among(last, BEFORE_COUNTRIES)
            && scan[last].is_capitalised()
            && scan[last].is_free()
            && scan.opens_clause(last)
            && meanings[0].0.level == Level::Country)
    {
        tokens.start = last;
    }
    let is_upper = (start..end).all(|at| scan[at].kind == Kind::Upper || scan[at].is_mark());
    let has_colon = scan[next].is(":");
    let is_closed = scan.closes_clause(end) || scan[next].is_number() || GAZETTEER.has(scan, next);
    let is_whole =
        is_titled || (is_closed && (scan.opens_clause(start) || scan[before(start)].is(".")));
    let weight = |&(place, strength): &(Place, Strength)| match strength {
        Strength::Name | Strength::Abbreviation
            if place.level == Level::Country && (is_upper || has_colon) =>
        {
            Some(HEADING)
        }
        Strength::Name => Some(SURE),
        Strength::Abbreviation => Some(ABBREVIATED),
        Strength::WeakAbbreviation
            if is_closed
                && (scan[end].is(".") || has_colon)
                && place.country == "US"
                && (start > 0 || has_colon) =>
        {
            Some(SURE)
        }
        Strength::WeakAbbreviation => is_closed.then_some(SUPPORT),
        Strength::Code
            if is_upper && has_colon && scan[start].starts_line() && place.country == "US" =>
        {
            Some(SURE)
        }
        Strength::Code => is_upper.then_some(SUPPORT),
        Strength::Weak if place.level == Level::Country && is_whole && (is_upper || has_colon) => {
            Some(HEADING)
        }
        Strength::Weak
            if is_titled
                && place.level == Level::State
                && meanings.len() == 1
                && scan.words(start..end).len() > 4
                && tail != Some(Cue::County) =>
        {
            Some(SURE)
        }
        Strength::Weak => is_whole.then_some(SUPPORT),
    };
    let meanings =
        Vec::from_iter(meanings.iter().filter_map(|meaning| Some((meaning.0, weight(meaning)?))));
    (!meanings.is_empty()).then_some(Mention { tokens, meanings, is_titled, county: None })
}

/// The names of places among the free tokens, in order.
pub fn find(scan: &Scan) -> Vec<Mention> {
    let is_county = |&at: &usize| {
        scan[at].cue() == Some(Cue::County) && scan[at].is_free() && scan.raw(at) != "CO"
            || scan.raw(at) == "CO"
                && scan[at].is_free()
                && scan[scan.back(at, ".")].kind == Kind::Upper
    };
    let mut found =
        Vec::from_iter(scan.all().filter(is_county).filter_map(|cue| county_mention(scan, cue)));
    let mut at = 0;
    while at < scan.all().end {
        let counties = found.iter().take_while(|mention| mention.county.is_some());
        let is_taken = |new: &Mention| {
            counties.clone().any(|county| {
                county.tokens.contains(&at)
                    || (at < county.tokens.start && county.tokens.start < new.tokens.end)
            })
        };
        match mention(scan, at).filter(|new| !is_taken(new)) {
            Some(new) => {
                at = new.tokens.end;
                found.push(new);
            }
            None => at += 1,
        }
    }
    found.sort_by_key(|mention| mention.tokens.start);
    found
}
