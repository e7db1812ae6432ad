//! Decides whether a label tells of the collecting event, and reads that from it.

use crate::dates::Date;
use crate::gazetteer::GAZETTEER;
use crate::label::{Label, Part};
use crate::mentions::{self, Mention};
use crate::people::{self, People};
use crate::reading::{Dated, Occasion, Quote, Role};
use crate::record::Cause;
use crate::scan::{Claim, Span, before};
use crate::terms::Term;
use crate::vocabulary::Cue;
use crate::{locality, places};

const SEASONS: &str = "spring summer autumn fall winter fruhling fruhjahr sommer herbst \
    printemps ete automne hiver primavera verano otono invierno";

impl Label<'_> {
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
        let is_signature = self.is_signature();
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
                None => has_place[at] || !is_signature,
            }
        };
        self.parts.iter().enumerate().map(may_tell).collect()
    }

    /// A name with initials and a year, and no more, is as often an owner's as a collector's.
    fn is_signature(&self) -> bool {
        let scan = &self.scan;
        let [year] = &self.dates[..] else { return false };
        let is_alone = |people: People| {
            people.has_initials()
                && scan.past(people.tokens.end, ".,") == year.tokens.start
                && scan.past(year.tokens.end, ".") == scan.all().end
        };
        !year.has_month() && people::list(scan, scan.all().start, false).is_some_and(is_alone)
    }

    /// `Spring 1932` names no place, but `Warm Spring 1932` does.
    fn with_season(&self, date: &Date) -> Span {
        let (scan, word) = (&self.scan, before(date.tokens.start));
        let is_season = scan.is_among(word, SEASONS)
            && scan[word].is_free()
            && scan.opens_clause(word)
            && !scan[date.tokens.start].starts_line();
        if is_season && !date.has_month() { word..date.tokens.end } else { date.tokens.clone() }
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

    pub fn find_event(&mut self) {
        self.note_dates();
        let mut mentions = mentions::find(&self.scan);
        let may_tell = self.event_parts(&mentions);
        mentions.retain(|mention| may_tell[self.scan[mention.tokens.start].part]);
        let mut first_date = None;
        for date in std::mem::take(&mut self.dates) {
            let (start, tokens) = (&self.scan[date.tokens.start], self.with_season(&date));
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
}
