//! Reads one label: runs the finders in turn, and lets its role limit what they may fill.

use crate::calendar::Sense;
use crate::catalog_numbers::CatalogPattern;
use crate::dates::{self, Date};
use crate::gazetteer::GAZETTEER;
use crate::lists::{Checklist, PeopleList};
use crate::people::{self, People};
use crate::places::{self, Mention};
use crate::reading::{Dated, Determination, Found, Occasion, Quote, Reading, Role};
use crate::record::Cause;
use crate::scan::{Claim, Scan, Span};
use crate::terms::Term;
use crate::vocabulary::Cue;
use crate::{coordinates, elevation, locality, numbers, traits};

/// What the museum has said of its own labels.
#[derive(Default)]
pub struct Parser {
    pub catalog_pattern: Option<CatalogPattern>,
    pub people: Option<PeopleList>,
    pub checklist: Option<Checklist>,
}

/// One statement. A label is mostly one; a citation of labels has many, set off by semicolons.
#[derive(Clone, Default)]
pub struct Part {
    /// It has coordinates, an elevation, a distance, a method or a collector.
    pub has_event_sign: bool,
    /// It has a date with a month.
    pub is_dated: bool,
    pub has_determiner: bool,
    pub has_owner: bool,
    pub has_voucher: bool,
    /// Its places and dates may be an institution's.
    pub has_address: bool,
    pub determination: Determination,
}

/// A label that is being read.
pub struct Label<'a> {
    pub parser: &'a Parser,
    pub scan: Scan<'a>,
    pub reading: Reading,
    pub parts: Vec<Part>,
    /// Those whose occasion is not yet known.
    pub dates: Vec<Date>,
    /// What a person said.
    pub role: Option<Role>,
}

impl Parser {
    /// `role` is given where a person has chosen it.
    pub fn read(&self, text: &str, role: Option<Role>) -> Reading {
        let scan = Scan::new(text);
        let parts = vec![Part::default(); scan.all().last().map_or(0, |last| scan[last].part) + 1];
        let mut label =
            Label { parser: self, scan, reading: Reading::default(), parts, dates: vec![], role };
        let accessions = label.find_figures();
        label.find_types();
        label.find_determiners_and_collectors(&accessions);
        label.set_owners_aside();
        label.find_names();
        label.find_event();
        label.finish()
    }
}

impl Label<'_> {
    /// All that has digits, and single words. Returns the accession numbers.
    fn find_figures(&mut self) -> Vec<Span> {
        let (scan, reading, pattern) =
            (&mut self.scan, &mut self.reading, self.parser.catalog_pattern.as_ref());
        numbers::find_first(scan, reading, pattern);
        coordinates::find(scan, reading);
        elevation::find(scan, reading);
        let accessions = numbers::find_rest(scan, reading, pattern.is_some());
        for number in &accessions {
            self.parts[scan[number.start].part].has_owner = true;
            if let Ok(year @ 1700..) = scan.word(number.start).parse() {
                let senses = vec![Sense { year, years_before: 0, ends: [(0, 0); 2], order: None }];
                reading.dates.push(Dated {
                    occasion: Occasion::Later,
                    quote: Quote::of(scan, number.clone()),
                    senses,
                });
            }
        }
        self.dates = dates::find(scan);
        for date in self.dates.iter().filter(|date| date.has_month()) {
            scan.claim(date.tokens.clone(), Claim::Date);
        }
        traits::find(scan, reading);
        let signs = reading
            .found
            .iter()
            .filter(|found| found.term.is_of_event() && found.term != Term::FieldNumber);
        let signs = signs.map(|found| scan.tokens_in(&found.quote.bytes).start);
        for at in signs.chain(scan.all().filter(|&at| scan[at].claim == Claim::Distance)) {
            self.parts[scan[at].part].has_event_sign = true;
        }
        accessions
    }

    fn note_dates(&mut self) {
        self.parts.iter_mut().for_each(|part| part.is_dated = false);
        for date in
            self.dates.iter().filter(|date| self.scan[date.tokens.start].claim == Claim::Date)
        {
            self.parts[self.scan[date.tokens.start].part].is_dated = true;
        }
    }

    fn find_determiners_and_collectors(&mut self, accessions: &[Span]) {
        self.note_dates();
        self.find_collectors(accessions);
        self.find_determiners();
        self.note_dates();
    }

    /// The people as a list of Darwin Core, under their names in the museum's list if it has one.
    pub fn listed(&mut self, people: &People, term: Term) -> Quote {
        let mut names = Vec::from_iter(
            people.each.iter().map(|person| self.scan.written(person.tokens.clone())),
        );
        for (name, list) in names.iter_mut().zip(self.parser.people.iter().cycle()) {
            match list.find(name) {
                Ok(listed) => *name = listed.into(),
                Err(others) => {
                    let candidates = others.into_iter().map(String::from).chain([name.clone()]);
                    self.reading.doubt(Cause::UnlistedPerson, term, candidates.collect());
                }
            }
        }
        let text = names.join(" | ") + if people.has_others { " | et al." } else { "" };
        Quote { text, bytes: self.scan.bytes(people.tokens.clone()) }
    }

    pub fn add_collectors(&mut self, people: &People, is_weak: bool) {
        let quote = self.listed(people, Term::RecordedBy);
        self.reading.found.push(Found { term: Term::RecordedBy, quote, is_weak });
        self.scan.claim(people.tokens.clone(), Claim::People);
        if let Some(at) = self.reading.numbers.iter().position(|number| {
            let start = self.scan.tokens_in(&number.quote.bytes).start;
            self.scan.past(people.tokens.end, "#") == start && self.scan[start - 1].is("#")
        }) {
            let quote = self.reading.numbers.remove(at).quote;
            self.reading.add(Term::RecordNumber, quote.text, quote.bytes);
        }
    }

    /// Which parts may tell of the collecting event.
    fn event_parts(&self, mentions: &[Mention]) -> Vec<bool> {
        let scan = &self.scan;
        let (mut has_place, mut has_year) =
            (vec![false; self.parts.len()], vec![false; self.parts.len()]);
        for mention in mentions.iter().filter(|mention| mention.is_sure()) {
            has_place[scan[mention.tokens.start].part] = true;
        }
        for date in self.dates.iter().filter(|date| scan[date.tokens.start].claim != Claim::Other) {
            has_year[scan[date.tokens.start].part] = true;
        }
        let may_tell = |(at, part): (usize, &Part)| {
            let is_named =
                part.determination.name.is_some() || part.determination.type_status.is_some();
            match self.role {
                Some(role) => role == Role::Event,
                None if part.has_event_sign => true,
                None if part.has_voucher => part.is_dated && has_place[at],
                None if part.has_determiner => has_year[at] && has_place[at],
                None if part.has_address => part.is_dated,
                None if part.has_owner || is_named => part.is_dated || has_place[at],
                None => true,
            }
        };
        self.parts.iter().enumerate().map(may_tell).collect()
    }

    fn is_reared(&self, date: &Date) -> bool {
        let scan = &self.scan;
        let last = scan.back(date.tokens.start, ".:,-");
        let next = scan.past(date.tokens.end, ".,");
        let follows_cue = matches!(scan.cue_ending(last), Some((Cue::Reared, _)));
        let is_next_dates = |end: usize| scan[scan.past(end, ".:,-")].claim == Claim::Date;
        follows_cue
            || matches!(scan[next].cue, Some((Cue::Reared, end)) if !scan[next].starts_line() && !is_next_dates(end))
    }

    fn find_event(&mut self) {
        self.note_dates();
        let mut mentions = places::mentions(&self.scan);
        let may_tell = self.event_parts(&mentions);
        mentions.retain(|mention| may_tell[self.scan[mention.tokens.start].part]);
        let mut first_date = None;
        for date in std::mem::take(&mut self.dates) {
            let (start, tokens) = (&self.scan[date.tokens.start], date.tokens.clone());
            let is_in_name = start.claim == Claim::Other && !date.has_month();
            let occasion = match () {
                () if is_in_name => continue,
                () if self.role != Some(Role::Event)
                    && (start.claim == Claim::Other || !may_tell[start.part]) =>
                {
                    Occasion::Later
                }
                () if self.is_reared(&date) => Occasion::Reared,
                () => Occasion::Collected,
            };
            let dated = Dated {
                occasion,
                quote: Quote::of(&self.scan, tokens.clone()),
                senses: date.senses,
            };
            let own = &mut self.parts[start.part].determination;
            if occasion != Occasion::Later {
                first_date.get_or_insert(tokens.start);
                self.scan.claim(tokens, Claim::Date);
            } else if own.by.is_some() && own.date.is_none() {
                own.date = Some(dated);
                continue;
            }
            self.reading.dates.push(dated);
        }
        for at in self.scan.all().filter(|&at| !may_tell[self.scan[at].part]).collect::<Vec<_>>() {
            self.scan.claim(at..at + 1, Claim::Other);
        }
        let has_feature = self.scan.cues().iter().any(|(cue, tokens)| {
            *cue == Cue::Feature
                && self.scan[tokens.start].is_capitalised()
                && self.scan.all().len() > 2
        });
        locality::find_habitats(&mut self.scan, &mut self.reading);
        let is_event = self.role.map_or(
            first_date.is_some()
                || has_feature
                || self.reading.has(Term::Habitat)
                || mentions.iter().any(Mention::is_sure)
                || self.parts.iter().any(|part| part.has_event_sign),
            |role| role == Role::Event,
        );
        if !is_event {
            self.reading
                .found
                .retain(|found| !found.term.is_of_event() || found.term == Term::FieldNumber);
            self.reading.doubts.retain(|doubt| !doubt.term.is_of_event());
            return;
        }
        self.reading.role = Role::Event;
        places::settle(&mut self.scan, &mut self.reading, mentions);
        self.check_coordinates();
        for (cue, tokens) in self.scan.cues() {
            if matches!(cue, Cue::Filler | Cue::Reared | Cue::Herbarium) {
                self.scan.claim(tokens, Claim::Other);
            }
        }
        let is_announced =
            self.reading.found.iter().any(|found| found.term == Term::RecordedBy && !found.is_weak);
        for people in people::unannounced(&self.scan, first_date).iter().filter(|_| !is_announced) {
            self.add_collectors(people, true);
        }
        self.find_listed_collector();
        locality::find(&self.scan, &mut self.reading);
    }

    /// A bare surname at the end is a collector's only if the museum's list has it.
    fn find_listed_collector(&mut self) {
        let scan = &self.scan;
        let Some(list) =
            self.parser.people.as_ref().filter(|_| !self.reading.has(Term::RecordedBy))
        else {
            return;
        };
        let Some(date) = scan.all().rfind(|&at| scan[at].claim == Claim::Date) else { return };
        let is_listed = |people: &People| {
            people.each.iter().all(|person| list.find(&scan.written(person.tokens.clone())).is_ok())
        };
        let people = people::list(scan, scan.past(date + 1, ".,;"), false);
        if let Some(people) =
            people.filter(|people| scan.closes_clause(people.tokens.end) && is_listed(people))
        {
            self.add_collectors(&people, true);
        }
    }

    /// A missing minus sign puts a point on another continent.
    fn check_coordinates(&mut self) {
        let value = |term| {
            self.reading
                .found
                .iter()
                .find(|found| found.term == term)
                .map(|found| found.quote.text.as_str())
        };
        let number = |term| value(term)?.parse::<f64>().ok();
        let point = number(Term::DecimalLatitude).zip(number(Term::DecimalLongitude));
        let (Some(code), Some((north, east))) = (value(Term::CountryCode), point) else { return };
        if !GAZETTEER.may_hold(code, north, east) {
            for (term, value) in [(Term::DecimalLatitude, north), (Term::DecimalLongitude, east)] {
                self.reading.found.retain(|found| found.term != term);
                self.reading.doubt(
                    Cause::OutsideCountry,
                    term,
                    vec![value.to_string(), (-value).to_string()],
                );
            }
        }
    }

    fn finish(self) -> Reading {
        let Self { mut reading, parts, parser, role, scan, .. } = self;
        let any = |test: fn(&Part) -> bool| parts.iter().any(test);
        let has_voucher = any(|part| part.has_voucher);
        reading.role = match () {
            () if reading.role == Role::Event => Role::Event,
            () if any(|part| part.determination.type_status.is_some()) => Role::Type,
            () if any(|part| part.has_determiner || part.determination.name.is_some()) => {
                Role::Determination
            }
            () if reading.has(Term::AssociatedTaxa) => Role::Host,
            () if has_voucher => Role::Voucher,
            () if reading.numbers.iter().any(|number| number.is_own) => Role::Identifier,
            () if any(|part| part.has_owner) => Role::Accession,
            () if !reading.numbers.is_empty() => Role::Identifier,
            () => Role::Other,
        };
        reading.role = role.unwrap_or(reading.role);
        // Without a pattern, a number on a voucher's or a former owner's label is theirs.
        for number in reading.numbers.iter_mut().filter(|_| parser.catalog_pattern.is_none()) {
            let part = &parts[scan[scan.tokens_in(&number.quote.bytes).start].part];
            let is_theirs = part.has_voucher
                || part.has_event_sign
                || part.is_dated
                || (part.has_owner && !part.has_address);
            number.is_own &= !is_theirs;
        }
        let own = parts.into_iter().map(|part| part.determination);
        reading.determinations.splice(0..0, own.filter(|found| *found != Determination::default()));
        if matches!(reading.role, Role::Host | Role::Accession | Role::Voucher | Role::Other) {
            reading.determinations.clear();
        }
        // The sex on a host's label is the host's.
        if reading.role == Role::Host {
            reading.found.retain(|found| found.term == Term::AssociatedTaxa);
        }
        reading
    }
}
