//! Settles country, state, county and island from the names on a label.

use pinscribe_text::distance;

use crate::elevation::is_compass;
use crate::gazetteer::{GAZETTEER, Level, Place, Strength};
use crate::reading::{Doubt, Reading};
use crate::record::Cause;
use crate::scan::{Claim, Kind, Scan, Span, before};
use crate::terms::Term;
use crate::vocabulary::Cue;

/// What a mention says for a place. From `SURE` on, it can name a country by itself.
const SUPPORT: u32 = 1;
const SURE: u32 = 2;
/// Towns are often named after states and countries, but are never abbreviated like them.
const ABBREVIATED: u32 = 3;
const HEADING: u32 = 5;
const BEFORE_COUNTRIES: &str = "republic rep kingdom north south east west central";
const LONGEST_COUNTY: usize = 8;

pub struct Mention {
    /// With the `Prov.` or `Co.` beside it.
    pub tokens: Span,
    meanings: Vec<(Place, u32)>,
    is_titled: bool,
    /// The name before a `Co.`, whether the gazetteer has it or not.
    county: Option<Span>,
}

impl Mention {
    pub fn is_sure(&self) -> bool {
        self.county.is_some() || self.meanings.iter().any(|&(_, weight)| weight >= SURE)
    }

    fn within(&self, country: &str, level: Level) -> impl Iterator<Item = (Place, u32)> {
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
pub fn mentions(scan: &Scan) -> Vec<Mention> {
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

/// The countries that the mentions speak for most.
fn likeliest_countries(mentions: &[Mention]) -> Vec<&'static str> {
    let has_county = |state: &Place| {
        mentions
            .iter()
            .flat_map(|mention| &mention.meanings)
            .any(|(county, _)| county.country == "US" && county.state == state.name)
    };
    let sure = mentions.iter().flat_map(|mention| &mention.meanings).filter(|(place, weight)| {
        *weight >= SURE
            || (place.level == Level::State && place.country == "US" && has_county(place))
    });
    let mut codes = Vec::from_iter(sure.map(|(place, _)| place.country));
    codes.sort_unstable();
    codes.dedup();
    let votes = |code: &str| -> u32 {
        let vote = |mention: &Mention| {
            mention
                .meanings
                .iter()
                .filter(|(place, _)| place.country == code)
                .map(|&(_, weight)| weight)
                .max()
        };
        mentions.iter().filter_map(vote).sum()
    };
    let most = codes.iter().map(|code| votes(code)).max();
    codes.retain(|code| Some(votes(code)) == most);
    codes
}

/// Whether each word of `short` is that of `name` with letters left out, as in `San Dgo`.
fn abbreviates(short: &str, name: &str) -> bool {
    let is_short_for = |(short, word): (&str, &str)| {
        let mut letters = word.chars();
        short.chars().next() == word.chars().next()
            && short.chars().all(|wanted| letters.any(|letter| letter == wanted))
    };
    short.split(' ').count() == name.split(' ').count()
        && short.split(' ').zip(name.split(' ')).all(is_short_for)
}

/// The counties of a state that a name which the gazetteer lacks may stand for.
fn counties_like(key: &str, state: &str) -> Vec<Place> {
    let is_like = |name: &str| {
        abbreviates(key, name)
            || (name.len() >= 6 && distance(&key.replace(' ', ""), &name.replace(' ', "")) <= 1)
    };
    let of_state = GAZETTEER.counties.iter().filter(|(_, place)| place.state == state);
    of_state.filter(|(name, _)| is_like(name)).map(|(_, place)| *place).collect()
}

struct Settler<'s, 'a> {
    scan: &'s mut Scan<'a>,
    reading: &'s mut Reading,
    mentions: Vec<Mention>,
}

impl Settler<'_, '_> {
    /// Uses a mention up, and returns its bytes.
    fn take(&mut self, mention: usize) -> Span {
        let tokens = self.mentions.remove(mention).tokens;
        self.scan.claim(tokens.clone(), Claim::Place);
        self.scan.bytes(tokens)
    }

    fn country(&mut self, code: &'static str) {
        let weight = |at: usize| {
            self.mentions[at].within(code, Level::Country).map(|(_, weight)| weight).max()
        };
        let named = (0..self.mentions.len())
            .rev()
            .filter(|&at| weight(at).is_some())
            .max_by_key(|&at| weight(at));
        let implying = self
            .mentions
            .iter()
            .find(|mention| mention.meanings.iter().any(|(place, _)| place.country == code));
        let implied =
            implying.map(|mention| self.scan.bytes(mention.tokens.clone())).unwrap_or_default();
        let bytes = named.map_or(implied, |mention| self.take(mention));
        self.reading.add(Term::Country, GAZETTEER.country_name(code).into(), bytes.clone());
        self.reading.add(Term::CountryCode, code.into(), bytes);
        // The country's name again is not the state of that name, nor part of the locality.
        while let Some(again) = self.mentions.iter().position(|mention| {
            !mention.is_titled && mention.within(code, Level::Country).next().is_some()
        }) {
            self.take(again);
        }
    }

    fn state(&mut self, code: &'static str) -> Option<&'static str> {
        let counties = Vec::from_iter(self.mentions.iter().flat_map(|mention| {
            mention.within(code, Level::County).map(move |(county, _)| (county.state, mention))
        }));
        let mut ranked = vec![];
        for (at, mention) in self.mentions.iter().enumerate() {
            for (state, weight) in mention.within(code, Level::State) {
                let has_county = counties
                    .iter()
                    .any(|(name, county)| *name == state.name && county.tokens != mention.tokens);
                ranked.push(((has_county, mention.is_titled, weight), at, state.name));
            }
        }
        let Some(best) = ranked.iter().map(|(rank, ..)| *rank).max() else {
            let &(state, county) =
                counties.first().filter(|first| counties.iter().all(|other| other.0 == first.0))?;
            self.reading.add(
                Term::StateProvince,
                state.into(),
                self.scan.bytes(county.tokens.clone()),
            );
            return Some(state);
        };
        ranked.retain(|(rank, ..)| *rank == best);
        let mut names = Vec::from_iter(ranked.iter().map(|(.., name)| name.to_string()));
        names.dedup();
        // After a country, the larger place comes first.
        let follows_country = (0..self.mentions[ranked[0].1].tokens.start)
            .any(|at| self.scan[at].claim == Claim::Place);
        if names.len() > 1 && (!follows_country || ranked[0].1 == ranked[1].1) {
            self.reading.doubts.push(Doubt {
                cause: None,
                term: Term::StateProvince,
                candidates: names,
            });
            return None;
        }
        let (_, at, name) = if follows_country { ranked[0] } else { ranked[ranked.len() - 1] };
        let bytes = self.take(at);
        self.reading.add(Term::StateProvince, name.into(), bytes);
        Some(name)
    }

    fn county(&mut self, code: &str, state: Option<&str>) {
        let in_state = |mention: &Mention| {
            mention
                .within(code, Level::County)
                .map(|(county, _)| county)
                .find(|county| state.is_none_or(|state| county.state == state))
        };
        let Some(at) = self
            .mentions
            .iter()
            .position(|mention| mention.county.is_some() || in_state(mention).is_some())
        else {
            return;
        };
        let (listed, written) = (in_state(&self.mentions[at]), self.mentions[at].county.clone());
        let name = match (listed, written, state) {
            (Some(county), ..) => county.name.into(),
            (None, Some(tokens), Some(state)) if code == "US" => {
                match counties_like(self.scan.words(tokens.clone()), state)[..] {
                    [county] => county.name.into(),
                    ref several => {
                        let names = several
                            .iter()
                            .map(|county| county.name.into())
                            .chain([self.scan.written(tokens)]);
                        return self.reading.doubt(
                            Cause::UnknownCounty,
                            Term::County,
                            names.collect(),
                        );
                    }
                }
            }
            (None, tokens, _) => tokens.map(|tokens| self.scan.written(tokens)).unwrap_or_default(),
        };
        let bytes = self.take(at);
        self.reading.add(Term::County, name, bytes);
    }

    fn island(&mut self, countries: &[&str]) {
        let island = |mention: &Mention| {
            countries.iter().find_map(|code| mention.within(code, Level::Island).next())
        };
        if let Some((at, (place, _))) =
            self.mentions.iter().enumerate().find_map(|(at, mention)| Some((at, island(mention)?)))
        {
            let bytes = self.take(at);
            self.reading.add(Term::Island, place.name.into(), bytes);
        }
    }
}

pub fn settle(scan: &mut Scan, reading: &mut Reading, mentions: Vec<Mention>) {
    let countries = likeliest_countries(&mentions);
    let is_one_name = mentions.iter().any(|mention| {
        countries
            .iter()
            .all(|code| mention.meanings.iter().any(|(place, _)| place.country == *code))
    });
    let mut settler = Settler { scan, reading, mentions };
    match countries[..] {
        [code] => {
            settler.country(code);
            let state = settler.state(code);
            settler.county(code, state);
        }
        [] => settler.county("", None),
        _ => {
            let candidates =
                countries.iter().map(|code| GAZETTEER.country_name(code).into()).collect();
            let cause = (!is_one_name).then_some(Cause::Contradiction);
            settler.reading.doubts.push(Doubt { cause, term: Term::Country, candidates });
        }
    }
    settler.island(&countries);
}
