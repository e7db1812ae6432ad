//! Finds the collectors, and sets aside the owners and vouchers that could pass for them or for
//! a locality.

use crate::label::Label;
use crate::people;
use crate::scan::{Claim, Span, before};
use crate::vocabulary::Cue;

impl Label<'_> {
    /// The collectors whom a cue announces.
    pub fn find_collectors(&mut self, accessions: &[Span]) {
        let cues = self.scan.cues();
        let has_leg = cues.iter().any(|(cue, _)| matches!(cue, Cue::Leg | Cue::Legs));
        for (cue, tokens) in cues {
            let (scan, part) = (&self.scan, self.scan[tokens.start].part);
            let collectors = match cue {
                Cue::Leg | Cue::Legs => people::beside(scan, &tokens, cue == Cue::Legs),
                // `Coll.` is also a collection, which is known by a surname, or stands before it.
                Cue::Coll if !has_leg => {
                    let next = scan.past(tokens.end, ".,");
                    let is_acquired = accessions.iter().any(|number| number.start == next)
                        || scan[next].cue() == Some(Cue::Museum) && !self.parts[part].is_dated;
                    let is_collecting =
                        self.parts[part].is_dated || self.parts[part].has_event_sign;
                    let follows = |people: &people::People| people.tokens.start < tokens.start;
                    people::beside(scan, &tokens, false).filter(|people| {
                        people.has_initials() && !is_acquired && (follows(people) || is_collecting)
                    })
                }
                _ => continue,
            };
            if let Some(collectors) = collectors {
                self.add_collectors(&collectors, cue == Cue::Coll);
                self.scan.claim(tokens, Claim::People);
                self.parts[part].has_event_sign = true;
            } else if cue != Cue::Coll {
                self.scan.claim(tokens, Claim::Other);
            }
        }
    }

    /// Claims each line, or the rest of it, that names an owner or a voucher.
    pub fn set_owners_aside(&mut self) {
        let is_event = self.parts.iter().any(|part| part.is_dated || part.has_event_sign);
        for (cue, tokens) in self.scan.cues() {
            let scan = &self.scan;
            let part = &mut self.parts[scan[tokens.start].part];
            match cue {
                Cue::Coll
                    if scan.word(tokens.start) == "col"
                        && !scan[scan.with_dot(tokens.end)].is_capitalised() =>
                {
                    continue;
                }
                Cue::Coll if scan.word(tokens.start) == "col" && !scan[tokens.end].is(".") => {
                    continue;
                }
                // `coll. 3.v.1950` is "collected".
                Cue::Coll
                    if scan[scan.past(tokens.end, ".:")].claim == Claim::Date
                        && scan.opens_clause(tokens.start) =>
                {
                    self.scan.claim(tokens, Claim::Other);
                    continue;
                }
                Cue::Owner | Cue::Coll => part.has_owner = true,
                Cue::Institution if is_event => continue,
                Cue::Museum | Cue::Institution => (part.has_owner, part.has_address) = (true, true),
                Cue::Voucher => (part.has_voucher, part.has_address) = (true, true),
                _ => continue,
            }
            let belongs = |at: usize| scan[at].is_free() || scan[at].claim == Claim::Date;
            let line = scan.line_start(tokens.start);
            let start = (line..=tokens.start)
                .rfind(|&at| at == line || !scan[before(at)].is_free() || scan[before(at)].is(","))
                .unwrap_or(line);
            let rest = |from: usize| {
                (from..scan.line_end(from)).find(|&at| !belongs(at)).unwrap_or(scan.line_end(from))
            };
            let mut end = rest(tokens.end - 1);
            // The name, or the town, may be on the next line.
            let ends_with_cue = scan.past(tokens.end, ".,:") >= end
                && scan[end].starts_line()
                && scan[end].part == scan[start].part;
            let is_words =
                (end..scan.line_end(end)).all(|at| scan[at].is_free() && !scan[at].is_number());
            let is_date = scan[end].claim == Claim::Date && cue != Cue::Coll && cue != Cue::Museum;
            if ends_with_cue
                && (is_date
                    || scan.is_among(tokens.end - 1, "by from")
                    || (is_words && (start == tokens.start || cue == Cue::Museum)))
            {
                end = rest(end);
            }
            self.scan.claim(start..end, Claim::Other);
        }
    }
}
