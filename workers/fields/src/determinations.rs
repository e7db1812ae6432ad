//! Finds determinations, and tells the specimen's name from its host's.

use crate::dates::{Date, short_year};
use crate::gazetteer::GAZETTEER;
use crate::label::Label;
use crate::people::{self, People};
use crate::reading::{Dated, Determination, Occasion, Quote, Role};
use crate::scan::{Claim, Scan, Span};
use crate::taxa::{self, Candidate, Kingdom};
use crate::terms::Term;
use crate::vocabulary::Cue;

/// Whose name a name is.
enum Bearer {
    Specimen,
    Unclear,
    /// With where its cue begins.
    Host(usize),
}

/// On printed forms, an author or a year often comes between the cue and the determiner.
fn determiner(scan: &Scan, cue: &Span) -> Option<People> {
    let nearest = people::beside(scan, cue, false);
    if nearest.as_ref().is_some_and(People::has_initials) {
        return nearest;
    }
    let next_line = scan.line_end(cue.end - 1);
    let lines = [next_line, scan.line_end(next_line)].into_iter();
    let lower = lines
        .filter(|&at| scan[at].part == scan[cue.start].part)
        .filter_map(|at| people::list(scan, at, false))
        .find(People::has_initials);
    let is_anothers = |people: &People| {
        matches!(
            scan[scan.past(people.tokens.end, ".,")].cue(),
            Some(Cue::Leg | Cue::Legs | Cue::Coll)
        )
    };
    lower.filter(|people| !is_anothers(people)).or(nearest)
}

impl Label<'_> {
    pub fn find_types(&mut self) {
        for (cue, tokens) in self.scan.cues() {
            if let Cue::Type(status) = cue {
                let found = &mut self.parts[self.scan[tokens.start].part].determination.type_status;
                if found.as_ref().is_none_or(|earlier| earlier.text == "type") {
                    *found =
                        Some(Quote { text: status.into(), bytes: self.scan.bytes(tokens.clone()) });
                }
            }
            if matches!(cue, Cue::Type(_) | Cue::NoType) {
                self.scan.claim(tokens, Claim::Other);
            }
        }
    }

    /// The date that belongs to what these tokens say.
    fn date_beside(&mut self, cue: &Span, clause: &Span) -> Option<Date> {
        let scan = &self.scan;
        let is_event = self.parts[scan[cue.start].part].has_event_sign;
        let line_end = scan.line_end(clause.end - 1);
        let reach = if is_event { line_end } else { scan.line_end(line_end) };
        let is_near = |date: &Date| {
            let is_just_before = scan.past(date.tokens.end, ".,") == cue.start && !date.has_month();
            let is_after = (clause.start..reach).contains(&date.tokens.start);
            (is_just_before || is_after) && scan[date.tokens.start].part == scan[cue.start].part
        };
        if let Some(at) = self.dates.iter().position(is_near) {
            return Some(self.dates.remove(at));
        }
        let after_cue = scan.past(cue.end, ".:");
        let after_cue = after_cue + usize::from(scan.word(after_cue) == "by");
        [after_cue, clause.end].into_iter().find_map(|at| {
            let year = scan.past(at, ".,'");
            let is_whole = scan.closes_clause(year + 1) && !scan[year + 1].is("-/");
            short_year(scan, year).filter(|_| is_whole && (!scan[year].starts_line() || year == at))
        })
    }

    /// Who determined the specimen, or made it a type, and when.
    pub fn find_determiners(&mut self) {
        for (cue, tokens) in self.scan.cues() {
            if !matches!(cue, Cue::Det | Cue::Designated) || !self.scan.are_free(tokens.clone()) {
                continue;
            }
            let (people, part) = (determiner(&self.scan, &tokens), self.scan[tokens.start].part);
            let named = people.as_ref().map_or(tokens.clone(), |people| people.tokens.clone());
            self.scan.claim(named.clone(), Claim::Other);
            let date = self
                .date_beside(&tokens, &(tokens.start.min(named.start)..tokens.end.max(named.end)));
            self.scan.claim(tokens, Claim::Other);
            let date = date.map(|Date { tokens, senses }| {
                self.scan.claim(tokens.clone(), Claim::Other);
                Dated { occasion: Occasion::Later, quote: Quote::of(&self.scan, tokens), senses }
            });
            let is_signed = cue == Cue::Det || people.is_some() || date.is_some();
            let by = people
                .filter(|_| cue == Cue::Det)
                .map(|people| self.listed(&people, Term::IdentifiedBy));
            let part = &mut self.parts[part];
            part.has_determiner |= is_signed;
            if cue == Cue::Designated {
                self.reading.dates.extend(date);
            } else if part.determination.by.is_none() {
                (part.determination.by, part.determination.date) = (by, date);
            } else {
                let another = Determination { by, date, ..Default::default() };
                self.reading.determinations.push(another);
            }
        }
    }

    fn bearer(&self, found: &Candidate, is_herbarium: bool) -> Option<Bearer> {
        let (scan, tokens) = (&self.scan, &found.tokens);
        let part = &self.parts[scan[tokens.start].part];
        let is_abbreviated = scan.word(tokens.start).len() == 1;
        let is_latin = found.is_binomial && found.looks_latin;
        let is_known = found.kingdom.is_some() && (is_latin || !GAZETTEER.has(scan, tokens.start));
        if let Some((cue, start)) = taxa::host_cue(scan, tokens.start) {
            let is_loose = scan.is_among(start, "in at from en an off with");
            let is_host = cue == Cue::SureHost
                || (is_known && (is_latin || !is_loose))
                || (is_latin && !is_loose && !is_abbreviated);
            if is_host {
                return Some(Bearer::Host(start));
            }
        }
        let is_event = part.has_event_sign || part.is_dated;
        let is_announced = part.has_determiner || part.determination.type_status.is_some();
        let is_free_word =
            |at: usize| scan[at].is_free() && scan[at].is_word() && scan.word(at).len() > 2;
        let fills_label = !scan.all().any(|at| !tokens.contains(&at) && is_free_word(at))
            && !is_event
            && !part.has_owner;
        let is_checked =
            self.parser.checklist.as_ref().is_some_and(|list| list.has(&found.name.canonical))
                && (is_latin || fills_label || is_announced);
        let is_plant = found.kingdom == Some(Kingdom::Plant);
        let is_firm = found.name.author.is_some() || self.reading.has(Term::Sex);
        match self.role {
            Some(Role::Host) => {
                return (is_known || is_latin || fills_label).then_some(Bearer::Host(tokens.start));
            }
            Some(Role::Determination | Role::Type) => {
                return (is_known || found.is_binomial || fills_label).then_some(Bearer::Specimen);
            }
            _ => {}
        }
        match () {
            () if is_checked => Some(Bearer::Specimen),
            () if is_plant
                && !is_herbarium
                && (!is_announced || part.determination.name.is_some() || is_event) =>
            {
                (is_known && (is_latin || fills_label)).then_some(Bearer::Host(tokens.start))
            }
            () if is_known && is_latin && (is_announced || is_firm || is_plant) => {
                Some(Bearer::Specimen)
            }
            () if is_announced && !is_event && (is_known || found.is_binomial) => {
                Some(Bearer::Specimen)
            }
            () if is_announced
                && is_latin
                && scan.opens_clause(tokens.start)
                && !GAZETTEER.has(scan, tokens.start) =>
            {
                Some(Bearer::Specimen)
            }
            () if found.kingdom == Some(Kingdom::Animal) && is_latin && tokens.start == 0 => {
                Some(Bearer::Specimen)
            }
            () if is_known && is_latin => Some(Bearer::Unclear),
            () if is_event || part.has_owner || GAZETTEER.has(scan, tokens.start) => None,
            () if is_latin && is_firm && scan.opens_clause(tokens.start) => Some(Bearer::Specimen),
            () if fills_label && found.name.family.is_some() => Some(Bearer::Specimen),
            () => (fills_label && (is_latin || is_known)).then_some(Bearer::Unclear),
        }
    }

    pub fn find_names(&mut self) {
        let is_herbarium = self.scan.all().any(|at| {
            self.scan[at].cue() == Some(Cue::Herbarium) || self.scan.word(at) == "herbarium"
        });
        for start in self.scan.all() {
            let part = &self.parts[self.scan[start].part];
            let is_event = part.is_dated || part.has_event_sign;
            let Some(found) = taxa::candidate(&self.scan, start, is_event) else { continue };
            let Some(bearer) = self.bearer(&found, is_herbarium) else { continue };
            let Candidate { mut name, tokens, .. } = found;
            if let Bearer::Host(from) = bearer {
                self.reading.add(Term::AssociatedTaxa, name.canonical, name.bytes);
                self.scan.claim(from..tokens.end, Claim::Other);
                continue;
            }
            name.is_tentative = matches!(bearer, Bearer::Unclear);
            self.scan.claim(tokens.clone(), Claim::Other);
            let own = &mut self.parts[self.scan[start].part].determination.name;
            match own {
                // A family is often printed above the name.
                Some(family) if family.family.as_ref() == Some(&family.canonical) => {
                    name.family = family.family.take();
                    *own = Some(name);
                }
                Some(own) if name.family.is_some() => own.family = name.family,
                Some(_) if !name.canonical.contains(' ') => {}
                Some(_) => self
                    .reading
                    .determinations
                    .push(Determination { name: Some(name), ..Default::default() }),
                None => *own = Some(name),
            }
        }
    }
}
