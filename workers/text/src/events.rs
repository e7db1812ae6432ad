//! Matches labels to a list of known collecting events.

use crate::dates::{Span, spans};
use crate::key::Key;
use crate::records::{self, Record, RecordError};
use crate::search::Index;
use crate::table::Column;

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
    dates: Vec<Vec<Span>>,
}

/// Dates are compared by their days, so their tokens are not among the words.
fn words_and_dates(text: &str) -> (Vec<String>, Vec<Span>) {
    let key = Key::new(text, &[]);
    let dates = spans(&key);
    let in_date = |token| dates.iter().any(|date: &Span| date.tokens.contains(&token));
    let tokens = key.tokens.iter().enumerate().filter(|&(token, _)| !in_date(token));
    (tokens.map(|(_, token)| String::from_iter(key.marks_of(token))).collect(), dates)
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
        let agrees = |dates: &[Span]| own.iter().any(|a| dates.iter().any(|b| a.overlaps(b)));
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
        let is_as_dated = |dates: &[Span]| {
            own.is_empty() == dates.is_empty()
                && (own.iter().any(Span::has_day) || !dates.iter().any(Span::has_day))
        };
        let is_settled = candidates.first().is_some_and(|&(best, similarity)| {
            is_as_dated(&self.dates[best])
                && candidates.get(1).is_none_or(|next| similarity - next.1 >= CLEAR_LEAD)
        });
        Matches { candidates, is_settled }
    }
}
