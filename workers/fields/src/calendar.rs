//! Days and spans of days, and what a written date may mean.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use chrono::{Datelike, NaiveDate, Utc};

const FIRST_YEAR: u32 = 1700;
/// Hardly any label from before this has a year of two digits.
const FIRST_CANDIDATE_YEAR: u32 = 1800;

static THIS_YEAR: LazyLock<u32> = LazyLock::new(|| Utc::now().year().cast_unsigned());

/// Where two-digit years fall.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Years(u32, u32);

impl FromStr for Years {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let year = |end: &str| end.trim().parse().ok().filter(|y| (FIRST_YEAR..2200).contains(y));
        let (first, last) = text.split_once(['-', '–', '/']).unwrap_or((text, text));
        let years = year(first).zip(year(last)).filter(|(first, last)| first <= last);
        years.map(|(first, last)| Self(first, last)).ok_or("write the years like 1900-1999")
    }
}

impl fmt::Display for Years {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}", self.0, self.1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut letters = Vec::from_iter(text.to_lowercase().chars().filter(|c| c.is_alphabetic()));
        letters.dedup();
        match letters[..] {
            ['d', 'm', 'y'] => Ok(Self::DayFirst),
            ['m', 'd', 'y'] => Ok(Self::MonthFirst),
            _ => Err("the date order is dmy or mdy"),
        }
    }
}

impl fmt::Display for DateOrder {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if *self == Self::DayFirst { "dmy" } else { "mdy" })
    }
}

/// What a person has said of a collection's dates.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conventions {
    pub years: Option<Years>,
    pub date_order: Option<DateOrder>,
}

/// Year, month and day. A month or day that is not stated is 0.
pub type Day = (u32, u32, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interval {
    pub first: Day,
    pub last: Day,
}

impl Interval {
    fn exists(&self) -> bool {
        let exists = |(year, month, day): Day| {
            NaiveDate::from_ymd_opt(year.cast_signed(), month.max(1), day.max(1)).is_some()
                && (month > 0 || day == 0)
        };
        exists(self.first) && exists(self.last) && self.first <= self.last
    }

    fn end(&self) -> Day {
        let or_last = |part, last| if part == 0 { last } else { part };
        (self.last.0, or_last(self.last.1, 12), or_last(self.last.2, 31))
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.first <= other.first && other.end() <= self.end()
    }

    pub fn is_after(&self, other: &Self) -> bool {
        self.first > other.end()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        !self.is_after(other) && !other.is_after(self)
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut write = |lead, (year, month, day): Day| {
            write!(formatter, "{lead}{year}")?;
            let mut stated = [month, day].into_iter().take_while(|&part| part > 0);
            stated.try_for_each(|part| write!(formatter, "-{part:02}"))
        };
        write("", self.first)?;
        if self.last == self.first { Ok(()) } else { write("/", self.last) }
    }
}

/// As it is displayed.
impl FromStr for Interval {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let day = |text: &str| {
            let parts: Result<Vec<u32>, _> = text.split('-').map(str::parse).collect();
            match parts.ok()?[..] {
                [year] => Some((year, 0, 0)),
                [year, month] => Some((year, month, 0)),
                [year, month, day] => Some((year, month, day)),
                _ => None,
            }
        };
        let (first, last) = text.split_once('/').unwrap_or((text, text));
        let interval = Self { first: day(first).ok_or(())?, last: day(last).ok_or(())? };
        (interval.exists() && interval.first.0 >= FIRST_YEAR && interval.last.0 <= *THIS_YEAR)
            .then_some(interval)
            .ok_or(())
    }
}

/// One way to read a written date.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sense {
    /// That of its end. Under 100, its century is open.
    pub year: u32,
    /// How many years earlier it begins.
    pub years_before: u32,
    /// The month and day of its beginning and its end.
    pub ends: [(u32, u32); 2],
    /// Set where the month is a number.
    pub order: Option<DateOrder>,
}

/// What a written date may mean under some conventions.
#[derive(Default)]
pub struct Meanings {
    /// In order. There is none for a date that cannot be.
    pub intervals: Vec<Interval>,
    /// The century is not written, and no convention gives one.
    pub is_century_open: bool,
    /// A convention chose the century or the order.
    pub is_assumed: bool,
}

impl Meanings {
    pub fn of(senses: &[Sense], conventions: Conventions) -> Self {
        let is_short = senses.iter().any(|sense| sense.year < 100);
        let within = |Years(from, to): Years| {
            let mut found = vec![];
            for sense in senses {
                let [start, end] = sense.ends;
                let centuries = if sense.year < 100 { FIRST_YEAR..2200 } else { 0..1 };
                for year in centuries.step_by(100).map(|century| century + sense.year) {
                    let first = (year.saturating_sub(sense.years_before), start.0, start.1);
                    let interval = Interval { first, last: (year, end.0, end.1) };
                    let fits = sense.year >= 100 || (from..=to).contains(&year);
                    if fits && year <= *THIS_YEAR && interval.exists() {
                        found.push((interval, sense.order));
                    }
                }
            }
            found
        };
        let mut found = conventions.years.map(within).unwrap_or_default();
        let is_century_open = is_short && found.is_empty();
        if found.is_empty() {
            found = within(Years(FIRST_CANDIDATE_YEAR, *THIS_YEAR));
        }
        let in_order = |&(_, order): &(_, Option<_>)| order == conventions.date_order;
        let has_choice = conventions.date_order.is_some()
            && found.iter().any(in_order)
            && found.iter().any(|other| other.0 != found[0].0);
        if has_choice {
            found.retain(in_order);
        }
        let mut intervals = Vec::from_iter(found.into_iter().map(|(interval, _)| interval));
        intervals.sort();
        intervals.dedup();
        Self { intervals, is_century_open, is_assumed: is_short || has_choice }
    }

    pub fn settled(&self) -> Option<Interval> {
        self.intervals
            .first()
            .copied()
            .filter(|_| self.intervals.len() == 1 && !self.is_century_open)
    }
}
