//! Finds the days that a text's date may mean.

use std::ops::Range;

use crate::key::{DASH, Key};
use crate::roles::{Role, is_year, month, value};

/// Day, month and year. Capitals end a range, whose ends share what only one of them states.
const FORMS: [&str; 16] = [
    "dmyDMY", "mdyMDY", "ymdYMD", "dmDMy", "mdMDy", "ymdMD", "dDmy", "mdDy", "ymdD", "dmy", "mdy",
    "ymd", "mMy", "my", "ym", "y",
];
const ROMAN_MONTHS: [&str; 12] =
    ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"];

/// Year, month and day. A year under 100 is of an open century.
type Day = (u32, u32, u32);

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    first: Day,
    last: Day,
    pub tokens: Range<usize>,
}

impl Span {
    pub fn overlaps(&self, other: &Self) -> bool {
        let cycle = if self.first.0.min(other.first.0) < 100 { 100 } else { u32::MAX };
        let plain = |(year, month, day): Day| (year % cycle, month, day);
        plain(self.first) <= plain(other.last) && plain(other.first) <= plain(self.last)
    }

    pub fn has_day(&self) -> bool {
        self.first.2 > 0
    }
}

/// The span, and how much of a date it has, if the tokens from `start` on have this form.
fn read(key: &Key, start: usize, form: &str) -> Option<(usize, Span)> {
    let (mut parts, mut fullness) = ([[None; 3]; 2], 2 * form.len());
    for (token, letter) in key.tokens.get(start..start + form.len())?.iter().zip(form.chars()) {
        let marks = key.marks_of(token);
        let number = value(marks).filter(|_| matches!(token.role, Role::DatePart | Role::Year));
        let small = number.filter(|_| marks.len() <= 2);
        let (part, value) = match (letter.to_ascii_lowercase(), token.role) {
            ('y', _) if is_year(marks) => (0, number.inspect(|_| fullness += 1)),
            ('y', _) => {
                (0, small.filter(|_| marks.len() == 2 && form.len() > 2 && !form.starts_with('y')))
            }
            ('m', Role::Month) => (1, month(marks).map(u32::from)),
            ('m', Role::Roman) => (
                1,
                (1..)
                    .zip(ROMAN_MONTHS)
                    .find(|(_, m)| m.chars().eq(marks.iter().copied()))
                    .map(|m| m.0),
            ),
            // `3/5/1912` is a day, not March to May.
            ('m', _) => (1, small.filter(|month| (1..=12).contains(month) && form != "mMy")),
            _ => (2, small.filter(|day| (1..=31).contains(day))),
        };
        if letter == 'D' && form.contains("dD") && key.marks[token.range().start - 1] != DASH {
            return None;
        }
        parts[usize::from(letter.is_uppercase())][part] = Some(value?);
    }
    let [from, to] = parts;
    let mut first = (from[0]?, from[1].unwrap_or(0), from[2].unwrap_or(0));
    let last =
        (to[0].or(from[0])?, to[1].or(from[1]).unwrap_or(12), to[2].or(from[2]).unwrap_or(31));
    // `28 Dec. - 3 Jan. 2006` began in the year before.
    if first.1 > last.1 && to[0].is_none() && !form.starts_with('y') {
        first.0 = first.0.saturating_sub(1);
    }
    (first <= last).then_some((fullness, Span { first, last, tokens: start..start + form.len() }))
}

/// Every reading of the fullest date in the text: `3.5.1912` has two.
pub fn spans(key: &Key) -> Vec<Span> {
    let starts = 0..key.tokens.len();
    let all = Vec::from_iter(
        starts.flat_map(|start| FORMS.iter().filter_map(move |f| read(key, start, f))),
    );
    let fullest = all.iter().map(|(fullness, _)| *fullness).max();
    all.into_iter()
        .filter(|(fullness, _)| Some(*fullness) == fullest)
        .map(|(_, span)| span)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn overlap(a: &str, b: &str) -> bool {
        let [a, b] = [a, b].map(|text| spans(&Key::new(text, &[])));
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
