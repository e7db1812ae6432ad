//! Matches labels to a list of known collecting events.

use pinscribe_text::records::{self, Record, RecordError};
use pinscribe_text::search::{Index, words};
use pinscribe_text::table::Column;

use crate::calendar::{Conventions, Interval, Meanings};
use crate::reading::Reading;
use crate::scan::Scan;
use crate::{dates, elevation};

/// The best event is the match only if it leads the next by this much.
const CLEAR_LEAD: f32 = 0.05;
const MOST_CANDIDATES: usize = 5;

pub struct Event {
    pub id: String,
    pub location: String,
    pub date: String,
    pub collector: String,
    pub text: String,
}

const COLUMNS: [Column; 5] = [
    Column::required(&["id", "ceid", "eventid"]),
    Column::optional(&["location", "celocation", "locality", "verbatimlocality"]),
    Column::optional(&["date", "cedate", "eventdate", "verbatimeventdate"]),
    Column::optional(&["collector", "cecollector", "collectors", "recordedby"]),
    Column::optional(&["text", "cetext", "verbatimlabel"]),
];

pub fn read(file: &[u8]) -> Result<Vec<Event>, RecordError> {
    let mut events = vec![];
    records::read(file, &COLUMNS, |mut record: Record<5>| {
        let [id, location, date, collector, text] = std::array::from_fn(|at| record.take_text(at));
        if [&location, &collector, &text].iter().all(|cell| cell.is_empty()) {
            return Err(record.invalid("the event has no location, collector or text"));
        }
        if date.contains(char::is_numeric) && words_and_dates(&date).1.is_empty() {
            return Err(record.invalid(format!("\"{date}\" is no date; write it like 1912-05-03")));
        }
        events.push(Event { id, location, date, collector, text });
        Ok(())
    })?;
    Ok(events)
}

#[derive(Default)]
pub struct Matches {
    /// Events that the label's date allows, with their similarity, the best first.
    pub candidates: Vec<(usize, f32)>,
    /// Whether the first is the label's event.
    pub is_settled: bool,
}

pub struct Matcher {
    /// Two documents an event: its text, and its location with its collector.
    index: Index,
    dates: Vec<Vec<Interval>>,
}

/// The words, and all that the fullest date may mean. Dates are compared by their days, so they
/// are not among the words.
fn words_and_dates(text: &str) -> (Vec<String>, Vec<Interval>) {
    let mut scan = Scan::new(text);
    elevation::find(&mut scan, &mut Reading::default());
    let dates = dates::find(&scan);
    let with_year = dates.iter().rev().filter(|date| !date.senses.is_empty());
    let Some(date) = with_year.max_by_key(|date| (date.has_day(), date.has_month())) else {
        return (words(text), vec![]);
    };
    let bytes = scan.bytes(date.tokens.clone());
    let rest = [&text[..bytes.start], &text[bytes.end..]].join(" ");
    (words(&rest), Meanings::of(&date.senses, Conventions::default()).intervals)
}

fn has_day(date: &Interval) -> bool {
    date.first.2 > 0
}

impl Matcher {
    pub fn new(events: &[Event]) -> Self {
        let wordings = |event: &Event| {
            [event.text.clone(), format!("{}\n{}", event.location, event.collector)]
        };
        let index = Index::new(&Vec::from_iter(events.iter().flat_map(wordings)), |text| {
            words_and_dates(text).0
        });
        let dates = |event: &Event| {
            let is_stated = event.date.contains(char::is_numeric);
            words_and_dates(if is_stated { &event.date } else { &event.text }).1
        };
        Self { index, dates: events.iter().map(dates).collect() }
    }

    pub fn find(&self, text: &str, least_similarity: f32) -> Matches {
        let (words, own) = words_and_dates(text);
        let agrees = |dates: &[Interval]| own.iter().any(|a| dates.iter().any(|b| a.overlaps(b)));
        let mut candidates: Vec<(usize, f32)> = vec![];
        for (document, similarity) in self.index.find(&self.index.query(words), least_similarity) {
            let (event, dates) = (document / 2, &self.dates[document / 2]);
            if similarity < least_similarity || candidates.len() == MOST_CANDIDATES {
                break;
            }
            let is_possible = own.is_empty() || dates.is_empty() || agrees(dates);
            if is_possible && candidates.iter().all(|&(listed, _)| listed != event) {
                candidates.push((event, similarity));
            }
        }
        // An event must not lend a label a date, or a day, that the label does not give.
        let is_as_dated = |dates: &[Interval]| {
            own.is_empty() == dates.is_empty()
                && (own.iter().any(has_day) || !dates.iter().any(has_day))
        };
        let is_settled = candidates.first().is_some_and(|&(best, similarity)| {
            is_as_dated(&self.dates[best])
                && candidates.get(1).is_none_or(|next| similarity - next.1 >= CLEAR_LEAD)
        });
        Matches { candidates, is_settled }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn overlap(a: &str, b: &str) -> bool {
        let [a, b] = [a, b].map(|text| words_and_dates(text).1);
        a.iter().any(|one| b.iter().any(|other| one.overlaps(other)))
    }

    #[test]
    fn a_day_is_the_same_however_it_is_spelt() {
        let spellings = [
            "1912-05-03",
            "3.V.1912",
            "trap 7, 03/05/1912",
            "5/3/1912",
            "May 3, 1912",
            "3 Mai '12",
            "1.-4.5.12",
            "V-2-9-12",
            "28 Dec. 1911 – 3 May 1912",
            "1912-04-30/1912-05-03",
            "IV-V.1912",
            "1200 m, 1912",
        ];
        for spelling in spellings {
            assert!(overlap(spelling, "3 May 1912"), "{spelling}");
            assert!(!overlap(spelling, "3 May 1913"), "{spelling}");
        }
        assert!(spellings[..10].iter().all(|spelling| !overlap(spelling, "13.V.1912")));
    }
}
