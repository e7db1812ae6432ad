//! The cue words of `data/vocabulary.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::scan::Scan;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cue {
    /// Names a collector.
    Leg,
    Legs,
    /// Names a collector, or the owner of a collection.
    Coll,
    Det,
    Designated,
    Herbarium,
    /// Names a host if a known genus follows.
    Host,
    SureHost,
    Reared,
    Owner,
    /// An owner with an address.
    Museum,
    /// An owner, or a place where one can collect.
    Institution,
    Voucher,
    Type(&'static str),
    NoType,
    Sex(&'static str),
    Caste(&'static str),
    Stage(&'static str),
    Specimens,
    Method,
    Habitat,
    /// Part of a place's name.
    Feature,
    County,
    Division,
    Altitude,
    Number,
    FieldNumber,
    Filler,
}

fn named(name: &'static str) -> Cue {
    match name.split_once(' ').unwrap_or((name, "")) {
        ("Leg", _) => Cue::Leg,
        ("Legs", _) => Cue::Legs,
        ("Coll", _) => Cue::Coll,
        ("Det", _) => Cue::Det,
        ("Designated", _) => Cue::Designated,
        ("Herbarium", _) => Cue::Herbarium,
        ("Host", _) => Cue::Host,
        ("SureHost", _) => Cue::SureHost,
        ("Reared", _) => Cue::Reared,
        ("Owner", _) => Cue::Owner,
        ("Museum", _) => Cue::Museum,
        ("Institution", _) => Cue::Institution,
        ("Voucher", _) => Cue::Voucher,
        ("Type", value) => Cue::Type(value),
        ("NoType", _) => Cue::NoType,
        ("Sex", value) => Cue::Sex(value),
        ("Caste", value) => Cue::Caste(value),
        ("Stage", value) => Cue::Stage(value),
        ("Specimens", _) => Cue::Specimens,
        ("Method", _) => Cue::Method,
        ("Habitat", _) => Cue::Habitat,
        ("Feature", _) => Cue::Feature,
        ("County", _) => Cue::County,
        ("Division", _) => Cue::Division,
        ("Altitude", _) => Cue::Altitude,
        ("Number", _) => Cue::Number,
        ("FieldNumber", _) => Cue::FieldNumber,
        ("Filler", _) => Cue::Filler,
        _ => panic!("vocabulary.txt has an unknown cue: {name}"),
    }
}

/// The lines of a data file that have the form `name = one, another`.
pub fn entries(
    file: &'static str,
) -> impl Iterator<Item = (&'static str, impl Iterator<Item = &'static str>)> {
    let lines = file.lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(" = ")).map(|(name, list)| (name, list.split(", ")))
}

static CUES: LazyLock<FxHashMap<String, Cue>> = LazyLock::new(|| {
    entries(include_str!("../data/vocabulary.txt"))
        .flat_map(|(name, phrases)| phrases.map(move |phrase| (phrase.into(), named(name))))
        .collect()
});

pub fn mark_cues(scan: &mut Scan) {
    let mut at = 0;
    while at < scan.all().end {
        let Some((&cue, end)) = scan.phrase(at, &CUES) else {
            at += 1;
            continue;
        };
        // In `B. M. Smith` and `E. L. Smith` they are initials.
        let next = scan.past(end, ".");
        let are_initials = scan.words(at..end).split(' ').all(|word| word.len() == 1)
            && scan[at].is_capitalised()
            && scan[next].is_capitalised()
            && !scan[next].starts_line()
            && crate::dates::month_at(scan, next).is_none()
            && scan.phrase(next, &CUES).is_none_or(|(cue, _)| !matches!(cue, Cue::Type(_)));
        // `Slide Mtn.` and `Soldier Creek` are places.
        let is_place = scan[at].is_capitalised()
            && !matches!(
                cue,
                Cue::Leg
                    | Cue::Det
                    | Cue::Coll
                    | Cue::Feature
                    | Cue::County
                    | Cue::Division
                    | Cue::Host
                    | Cue::Filler
            )
            && !scan[end].starts_line()
            && scan[end].is_capitalised()
            && matches!(scan.phrase(end, &CUES), Some((Cue::Feature, _)));
        // `des` is French, and `herb` English.
        let is_plain_word = scan.is_among(at, "des herb mus design conf")
            && end == at + 1
            && !scan[end].is(".")
            && !scan[at].is_capitalised();
        if !are_initials && !is_place && !is_plain_word {
            scan.set_cue(at..end, cue);
        }
        at = end;
    }
}
