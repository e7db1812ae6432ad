//! Countries, states, counties and islands by the names that labels give them.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::scan::Scan;
use crate::vocabulary::entries;

/// A state of these countries names its country too, where no other has one of that name.
const KNOWN_BY_THEIR_STATES: [&str; 12] =
    ["AT", "AU", "BR", "CA", "CN", "DE", "GB", "ID", "IN", "MX", "MY", "US"];
/// How far beyond its outermost towns a country may reach, in degrees.
const HINTERLAND: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Country,
    State,
    County,
    Island,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub country: &'static str,
    pub level: Level,
    pub name: &'static str,
    /// The state that a county is in.
    pub state: &'static str,
}

/// How surely a name means a place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strength {
    /// Only where the rest of the label names its country.
    Weak,
    /// Like `Wash.`, which could be a word.
    WeakAbbreviation,
    /// Like `CA`, which counts only in capitals.
    Code,
    Name,
    Abbreviation,
}

#[derive(Default)]
pub struct Gazetteer {
    pub names: FxHashMap<String, Vec<(Place, Strength)>>,
    /// By code: the name, and the south, north, west and east of its towns.
    countries: FxHashMap<&'static str, (&'static str, Vec<f64>)>,
    /// Those of the United States, with their names as keys.
    pub counties: Vec<(String, Place)>,
}

pub static GAZETTEER: LazyLock<Gazetteer> = LazyLock::new(|| {
    let mut gazetteer = Gazetteer::default();
    include_str!("../data/places.tsv").lines().for_each(|row| gazetteer.add_row(row));
    for meanings in gazetteer.names.values_mut() {
        let states = Vec::from_iter(
            meanings
                .iter()
                .filter(|(place, _)| place.level == Level::State)
                .map(|(place, _)| place.country),
        );
        for (place, strength) in
            meanings.iter_mut().filter(|(place, _)| place.level == Level::State)
        {
            let is_unique = states.iter().all(|country| *country == place.country);
            if place.country == "US"
                || (is_unique && KNOWN_BY_THEIR_STATES.contains(&place.country))
            {
                *strength = Strength::Name;
            }
        }
    }
    for (places, aliases) in entries(include_str!("../data/aliases.txt")) {
        let places = Vec::from_iter(places.split(" + ").flat_map(|place| gazetteer.places(place)));
        aliases.for_each(|alias| gazetteer.add_alias(&places, alias));
    }
    gazetteer
});

impl Gazetteer {
    fn add_row(&mut self, row: &'static str) {
        let cells = Vec::from_iter(row.split('\t'));
        let (country, state, name) = (cells[0], cells[2], cells[3]);
        let (level, strength) = match cells[1] {
            "country" => (Level::Country, Strength::Name),
            "state" => (Level::State, Strength::Weak),
            _ => (Level::County, Strength::Weak),
        };
        let place =
            Place { country, level, name, state: if level == Level::County { state } else { "" } };
        if level == Level::Country {
            self.countries.insert(country, (name, state.split(' ').flat_map(str::parse).collect()));
        }
        if level == Level::County && country == "US" {
            return self.counties.push((Scan::key(name), place));
        }
        for name in &cells[3..] {
            self.names.entry(Scan::key(name)).or_default().push((place, strength));
        }
    }

    fn places(&self, described: &'static str) -> Vec<Place> {
        let place = |country, level, name| Place { country, level, name, state: "" };
        match Vec::from_iter(described.split('/'))[..] {
            ["island", name, codes] => {
                codes.split(' ').map(|code| place(code, Level::Island, name)).collect()
            }
            [country, state, name] => vec![Place { country, level: Level::County, name, state }],
            [code, state] => vec![place(code, Level::State, state)],
            _ => vec![place(described, Level::Country, self.country_name(described))],
        }
    }

    fn add_alias(&mut self, places: &[Place], alias: &str) {
        let strength = match alias.strip_suffix('?') {
            Some(doubtful) if doubtful.ends_with('.') => Strength::WeakAbbreviation,
            Some(doubtful) if doubtful.bytes().all(|byte| byte.is_ascii_uppercase()) => {
                Strength::Code
            }
            Some(_) => Strength::Weak,
            None if alias.ends_with('.') => Strength::Abbreviation,
            None => Strength::Name,
        };
        let meanings = self.names.entry(Scan::key(alias)).or_default();
        let is_overruled = |(place, old): &(Place, Strength)| {
            places.contains(place) && matches!(old, Strength::Name | Strength::Weak)
        };
        meanings.retain(|meaning| !is_overruled(meaning));
        meanings.extend(places.iter().map(|&place| (place, strength)));
    }

    pub fn country_name(&self, code: &str) -> &'static str {
        self.countries[code].0
    }

    /// The code of the one country with this name.
    pub fn code_of(&self, name: &str) -> Option<&'static str> {
        let meanings = self.names.get(&Scan::key(name))?.iter();
        let mut codes = meanings
            .filter(|(place, _)| place.level == Level::Country)
            .map(|(place, _)| place.country);
        codes.next().filter(|first| codes.all(|code| code == *first))
    }

    /// Whether a name that surely is a place's begins at `at`.
    pub fn has(&self, scan: &Scan, at: usize) -> bool {
        let is_sure =
            |(_, strength): &(_, _)| matches!(strength, Strength::Name | Strength::Abbreviation);
        scan.phrase(at, &self.names).is_some_and(|(meanings, _)| meanings.iter().any(is_sure))
    }

    /// False only where the point is far outside the country, as after a wrong hemisphere.
    pub fn may_hold(&self, code: &str, latitude: f64, longitude: f64) -> bool {
        let near = |value: f64, low: f64, high: f64| {
            (low - HINTERLAND..=high + HINTERLAND).contains(&value)
        };
        match self.countries.get(code).map(|(_, extent)| &extent[..]) {
            Some(&[south, north, west, east]) => {
                near(latitude, south, north)
                    && [-360.0, 0.0, 360.0].iter().any(|turn| near(longitude + turn, west, east))
            }
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_alias_names_a_listed_state() {
        let listed = include_str!("../data/places.tsv");
        let states =
            GAZETTEER.names.values().flatten().filter(|(_, strength)| *strength != Strength::Weak);
        for (place, _) in states.filter(|(place, _)| place.level == Level::State) {
            let row = format!("{}\tstate\t\t{}", place.country, place.name);
            assert!(
                listed.contains(&format!("{row}\t")) || listed.contains(&format!("{row}\n")),
                "{place:?}"
            );
        }
    }
}
