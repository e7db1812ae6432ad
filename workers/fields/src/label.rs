//! Reads one label: runs the finders in turn, and lets its role limit what they may fill.

use crate::calendar::Sense;
use crate::catalog_numbers::CatalogPattern;
use crate::dates::{self, Date};
use crate::lists::{Checklist, PeopleList};
use crate::people::People;
use crate::reading::{Dated, Determination, Found, Occasion, Quote, Reading, Role};
use crate::record::Cause;
use crate::scan::{Claim, Scan, Span};
use crate::terms::Term;
use crate::{coordinates, elevation, numbers, traits};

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

    pub fn note_dates(&mut self) {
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
