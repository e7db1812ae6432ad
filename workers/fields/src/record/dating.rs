//! Settles the collecting date, and checks it against the specimen's other dates.

use super::{Cause, Evidence, Record, Source};
use crate::calendar::{Conventions, Interval, Meanings};
use crate::reading::{Dated, Occasion};
use crate::terms::Term;

fn spelt(intervals: &[Interval]) -> Vec<String> {
    intervals.iter().map(Interval::to_string).collect()
}

impl Record {
    pub(super) fn set_date(
        &mut self,
        term: Term,
        date: Interval,
        label: usize,
        dated: &Dated,
        is_assumed: bool,
    ) {
        let source = Source::Label(label, dated.quote.bytes.clone());
        self.values.insert(term, super::Value { text: date.to_string(), source, is_assumed });
    }

    pub(super) fn take_dates(&mut self, labels: &[Evidence], conventions: Conventions) {
        let on = |occasion| {
            let all = labels
                .iter()
                .enumerate()
                .flat_map(|(at, label)| label.reading.dates.iter().map(move |dated| (at, dated)));
            Vec::from_iter(all.filter(|(_, dated)| dated.occasion == occasion))
        };
        let (mut written, mut later) = (on(Occasion::Collected), on(Occasion::Later));
        let reared = on(Occasion::Reared);
        if let Some(&(label, dated)) = reared.first() {
            let remark = if written.is_empty() { "The date is that of rearing:" } else { "Reared" };
            self.set(
                Term::EventRemarks,
                format!("{remark} {}", dated.quote.text),
                Source::Label(label, dated.quote.bytes.clone()),
            );
        }
        if written.is_empty() { &mut written } else { &mut later }.extend(reared);
        if written.is_empty() {
            return;
        }
        self.merge(
            Term::VerbatimEventDate,
            &Vec::from_iter(written.iter().map(|&(at, dated)| (at, &dated.quote))),
        );
        written.retain(|(_, dated)| !dated.senses.is_empty());
        let meant = Vec::from_iter(
            written.iter().map(|(_, dated)| Meanings::of(&dated.senses, conventions)),
        );
        if let Some(at) = meant.iter().position(|meanings| meanings.intervals.is_empty()) {
            return self.report(
                Cause::ImpossibleDate,
                Some(Term::EventDate),
                vec![written[at].1.quote.text.clone()],
            );
        }

        let mut all =
            Vec::from_iter(meant.iter().flat_map(|meanings| meanings.intervals.iter().copied()));
        all.sort();
        all.dedup();
        let fits_all = |date: &Interval| {
            meant.iter().all(|meanings| meanings.intervals.iter().any(|other| other.contains(date)))
        };
        let agreed = Vec::from_iter(all.iter().copied().filter(fits_all));
        let stating = |date: &Interval| {
            let stating = (0..meant.len())
                .filter(|&at| !meant[at].is_century_open && meant[at].intervals.contains(date));
            stating.min_by_key(|&at| meant[at].is_assumed)
        };
        let determined = labels
            .iter()
            .flat_map(|label| &label.reading.determinations)
            .filter_map(|found| found.date.as_ref());
        let later = Vec::from_iter(
            later
                .into_iter()
                .map(|(_, dated)| dated)
                .chain(determined)
                .map(|dated| Meanings::of(&dated.senses, conventions)),
        );
        match (&agreed[..], agreed.first().and_then(stating)) {
            _ if meant.is_empty() => {}
            ([], _) => self.doubt(Cause::Contradiction, Term::EventDate, spelt(&all)),
            (&[date], Some(at)) => {
                self.set_date(
                    Term::EventDate,
                    date,
                    written[at].0,
                    written[at].1,
                    meant[at].is_assumed,
                );
                self.set_date_parts(Some(date));
                let open =
                    Meanings::of(&written[at].1.senses, Conventions { years: None, ..conventions });
                self.check_order(date, &open, &later);
            }
            _ => {
                let is_open = meant.iter().any(|meanings| meanings.is_century_open);
                let possible = Vec::from_iter(
                    agreed.iter().copied().filter(|date| !precedes_any(&later, date, false)),
                );
                let offered = if possible.is_empty() { &agreed } else { &possible };
                self.doubt(
                    if is_open { Cause::OpenCentury } else { Cause::OpenDate },
                    Term::EventDate,
                    spelt(offered),
                );
            }
        }
    }

    /// Of two dates out of order, the one whose century was assumed gives way. `open` is what the
    /// collecting date may mean without that assumption.
    fn check_order(&mut self, date: Interval, open: &Meanings, later: &[Meanings]) {
        if precedes_any(later, &date, false) {
            let mut candidates = open.intervals.clone();
            if open.is_century_open {
                self.values.remove(&Term::EventDate);
                self.set_date_parts(None);
                candidates.retain(|other| *other == date || !precedes_any(later, other, false));
            }
            self.doubt(Cause::DatesOutOfOrder, Term::EventDate, spelt(&candidates));
        } else if precedes_any(later, &date, true) {
            let identified =
                self.get(Term::DateIdentified).and_then(|text| text.parse::<Interval>().ok());
            match identified.filter(|identified| date.is_after(identified)) {
                Some(identified) => {
                    self.values.remove(&Term::DateIdentified);
                    self.identifications
                        .iter_mut()
                        .filter(|one| one.is_current)
                        .for_each(|one| one.date = None);
                    self.doubt(Cause::DatesOutOfOrder, Term::DateIdentified, spelt(&[identified]));
                }
                None => self.doubt(Cause::DatesOutOfOrder, Term::EventDate, spelt(&[date])),
            }
        }
    }
}

/// Whether one of the dates that must come later, assumed or not, is before `date` however it is
/// read.
fn precedes_any(later: &[Meanings], date: &Interval, assumed: bool) -> bool {
    later.iter().filter(|meanings| meanings.is_assumed == assumed && !meanings.is_century_open).any(
        |meanings| {
            !meanings.intervals.is_empty()
                && meanings.intervals.iter().all(|other| date.is_after(other))
        },
    )
}
