//! Settles country, state, county and island from the names on a label.

use pinscribe_text::distance;

use crate::gazetteer::{GAZETTEER, Level, Place};
use crate::mentions::{Mention, SURE};
use crate::reading::{Doubt, Reading};
use crate::record::Cause;
use crate::scan::{Claim, Scan, Span};
use crate::terms::Term;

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
