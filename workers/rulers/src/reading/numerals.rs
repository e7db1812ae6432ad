//! Rows of numerals that count evenly along a ruler.

use pinscribe_imaging::geometry::Point;

use super::lettering::Word;
use crate::fit::{Line, median};

#[derive(Clone, Debug)]
pub struct Numerals {
    /// Each value with its place, in rising order.
    pub all: Vec<(f32, Point)>,
    /// The pixels from one whole number to the next, printed or not.
    pub pitch: f32,
    pub height: f32,
}

impl Numerals {
    /// By what share the pitch may be off, since numerals stand beside their ticks as they fit.
    pub fn slack(&self) -> f32 {
        (0.004 + 0.5 * self.height / self.span()).min(0.08)
    }

    pub fn span(&self) -> f32 {
        self.pitch * (self.highest() - self.all[0].0)
    }

    pub fn highest(&self) -> f32 {
        self.all[self.all.len() - 1].0
    }

    pub fn middle(&self) -> Point {
        self.all[self.all.len() / 2].1
    }

    pub fn count_in(&self, steps: f32) -> bool {
        self.all.iter().all(|(value, _)| value % steps == 0.0)
    }
}

fn size(word: &Word) -> f32 {
    if word.turns.is_multiple_of(2) { word.place.height() } else { word.place.width() }
}

/// The longest first.
pub fn rows_among(words: &[Word]) -> Vec<Numerals> {
    let whole = |word: &Word| Some((word.meaning.number.filter(|n| n.fract() == 0.0)?, *word));
    let mut left = Vec::from_iter(words.iter().filter_map(whole));
    left.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut rows = vec![];
    while let Some(row) = longest_row(&left) {
        let line = Line::through(row.iter().map(|(value, word)| (*value, word.place.centre().x)));
        let height = median(row.iter().map(|(_, word)| size(word)));
        // What else was read in this line is these numerals misread, or upside down.
        let axis = Line::through(
            row.iter().map(|(_, word)| (word.place.centre().x, word.place.centre().y)),
        );
        left.retain(|(_, word)| {
            (word.place.centre().y - axis.at(word.place.centre().x)).abs() > 0.6 * height
        });
        left.retain(|(_, word)| row.iter().all(|(_, used)| used.place != word.place));
        let all = row.iter().map(|(value, word)| (*value, word.place.centre())).collect();
        rows.push(Numerals { all, pitch: line.slope.abs(), height });
    }
    rows
}

fn longest_row(numerals: &[(f32, Word)]) -> Option<Vec<(f32, Word)>> {
    let through = |(&(low, first), &(high, second)): (&(f32, Word), &(f32, Word))| {
        let (from, height) = (first.place.centre(), size(&first));
        let step = (second.place.centre() - from) * (1.0 / (high - low));
        let fits = |(value, word): &&(f32, Word)| {
            let off = word.place.centre() - (from + step * (value - low));
            word.turns == first.turns
                && (0.75..1.33).contains(&(size(word) / height))
                && off.x.abs() < 0.7 * height
                && off.y.abs() < 0.5 * height
        };
        let is_level =
            step.y.abs() * (high - low) < 0.3 * height + 0.04 * step.x.abs() * (high - low);
        let is_spaced = step.x.abs() * (high - low) > 1.2 * height;
        let mut row =
            Vec::from_iter(numerals.iter().filter(|_| is_level && is_spaced).filter(fits).copied());
        row.dedup_by_key(|(value, _)| *value);
        row
    };
    let pairs = numerals.iter().flat_map(|a| {
        numerals.iter().filter(move |b| b.0 > a.0 && b.1.turns == a.1.turns).map(move |b| (a, b))
    });
    let worth =
        |row: &Vec<(f32, Word)>| row.iter().map(|(_, word)| 2.0 + word.confidence).sum::<f32>();
    // Any two numbers lie in a row, so two count only as neighbours.
    let is_telling = |row: &Vec<(f32, Word)>| match row[..] {
        [] | [_] => false,
        [(low, _), (high, _)] => high - low == 1.0 || (high - low == 10.0 && low % 10.0 == 0.0),
        _ => true,
    };
    pairs.map(through).filter(is_telling).max_by(|a, b| worth(a).total_cmp(&worth(b)))
}
