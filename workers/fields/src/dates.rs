//! Finds dates and ranges of dates, with every way to read each.

use std::cmp::Reverse;

use pinscribe_text::month;

use crate::calendar::{Conventions, DateOrder, Interval, Meanings, Sense};
use crate::scan::{Gap, Kind, Scan, Span, before};

/// Day, month and year. Capitals end a range, whose ends share what only one of them states.
const FORMS: [&str; 20] = [
    "dmyDMY", "mdyMDY", "ymdYMD", "dmDMy", "mdMDy", "ymdMD", "dDmy", "mdDy", "ymdD", "myMY", "dmy",
    "mdy", "ymd", "mMy", "my", "ym", "yY", "dm", "md", "y",
];
const ROMAN_MONTHS: [&str; 12] =
    ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"];
const FILLERS: &str = "de del of th st nd rd er 年 月 日";
const RANGE_WORDS: &str = "to bis au al a till until thru and et und y";
const YEARS: std::ops::Range<u32> = 1700..2100;
const LONGEST_RANGE_IN_YEARS: u32 = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Date {
    pub tokens: Span,
    /// Empty for a day and month without a year.
    pub senses: Vec<Sense>,
}

impl Date {
    pub fn has_month(&self) -> bool {
        self.senses.iter().all(|sense| sense.ends[0].0 > 0)
    }

    pub fn has_day(&self) -> bool {
        self.senses.iter().all(|sense| sense.ends[0].1 > 0)
    }
}

/// A number or a month, with what joins it to the one before.
#[derive(Clone, Copy)]
struct Atom {
    value: u32,
    /// 0 for a month's name or numeral.
    digits: usize,
    start: usize,
    end: usize,
    /// The strongest of the marks before it, a space, or `~` for a word such as "to".
    joint: char,
    gap: Gap,
    has_apostrophe: bool,
    /// Too long to be an initial.
    is_spelt: bool,
}

impl Atom {
    fn is_full_year(&self) -> bool {
        self.digits == 4 && YEARS.contains(&self.value)
    }
}

fn roman(word: &str) -> Option<u32> {
    (1..).zip(ROMAN_MONTHS).find(|(_, numeral)| *numeral == word).map(|(number, _)| number)
}

pub fn is_year(scan: &Scan, at: usize) -> bool {
    scan.word(at).len() == 4 && scan.number(at).is_some_and(|year| YEARS.contains(&year))
}

pub fn month_at(scan: &Scan, at: usize) -> Option<u32> {
    let word = scan.word(at);
    roman(word).or_else(|| month(word).map(u32::from))
}

/// `V111` and `Xl`, as typewriters and readers give them, where a mark and a number follow.
fn typed_roman(scan: &Scan, at: usize) -> Option<(u32, usize)> {
    let is_piece = |at: usize| {
        !scan[at].is_mark() && scan.word(at).bytes().all(|byte| b"ivxl1".contains(&byte))
    };
    let end = (at + 1..at + 5).find(|&next| !scan[next].is_glued() || !is_piece(next))?;
    let is_joint = |at: usize| scan[at].is(".-/") && scan[at].is_glued();
    let follows_day = is_joint(before(at)) && scan[before(before(at))].is_number();
    let leads = scan[at].is_word() && is_joint(end + 2) && scan[end + 3].is_number();
    let is_in_date = is_joint(end) && scan[end + 1].is_number() && (follows_day || leads);
    if !is_in_date || !is_piece(at) || !scan.words(at..end).contains(['v', 'x']) {
        return None;
    }
    Some((roman(&scan.words(at..end).replace(' ', "").replace(['1', 'l'], "i"))?, end))
}

fn atom(scan: &Scan, start: usize) -> Option<Atom> {
    if !scan[start].is_free() || scan[start].is_mark() {
        return None;
    }
    let (value, digits, end) = match typed_roman(scan, start) {
        Some((month, end)) => (month, 0, end),
        None if scan[start].is_word() => (month_at(scan, start)?, 0, start + 1),
        None => (scan.number(start)?, scan.word(start).len(), start + 1),
    };
    let has_apostrophe = scan[before(start)].is("'");
    let (joint, gap, is_spelt) = (' ', Gap::None, digits == 0 && scan.word(start).len() > 2);
    let atom = Atom { value, digits, start, end, joint, gap, has_apostrophe, is_spelt };
    [0, 1, 2, 4].contains(&digits).then_some(atom)
}

fn next_atom(scan: &Scan, from: usize) -> Option<Atom> {
    let strength = |joint| " ,.:/-~".find(joint);
    let (mut joint, mut gap) = (' ', Gap::None);
    for at in from..from + 5 {
        gap = if scan[at].gap > gap { scan[at].gap } else { gap };
        if let Some(atom) = atom(scan, at) {
            return Some(Atom { joint, gap, ..atom });
        }
        let new = match scan[at].kind {
            _ if !scan[at].is_free() => return None,
            Kind::Mark('&' | '+' | '~') => '~',
            Kind::Mark('\'') => ' ',
            Kind::Mark(mark) => mark,
            _ if scan.is_among(at, FILLERS) => ['.', ' '][usize::from(scan.word(at).is_ascii())],
            Kind::Lower if scan.is_among(at, RANGE_WORDS) => '~',
            _ => return None,
        };
        joint = if strength(new)? > strength(joint)? { new } else { joint };
    }
    None
}

/// Whether the atoms are of the kinds, and are joined in the ways, that the form allows.
fn fits(form: &str, atoms: &[Atom]) -> bool {
    let is_named = atoms.iter().any(|atom| atom.digits == 0);
    let has_full_year = atoms.iter().any(Atom::is_full_year);
    let turn = form.find(char::is_uppercase);
    let is_kind = |(place, (letter, atom)): (usize, (char, &Atom))| match letter {
        'd' | 'D' => (1..=2).contains(&atom.digits) && !atom.has_apostrophe,
        'm' | 'M' if is_named => atom.digits == 0,
        'm' | 'M' => atom.digits == 2 || (atom.digits == 1 && form != "ym"),
        _ if atom.digits != 2 => atom.is_full_year(),
        _ if place == 0 => is_named && form == "ymd" && atom.value > 31,
        _ if form == "yY" => atom.value.wrapping_sub(atoms[0].value % 100).wrapping_sub(1) < 5,
        _ => form.contains('d') || (is_named && (atom.value > 31 || atom.has_apostrophe)),
    };
    let is_joined = |(place, (letter, atom)): (usize, (char, &Atom))| match atom.joint {
        _ if place == 0 => true,
        _ if Some(place) == turn => "-/~".contains(atom.joint),
        '~' => false,
        ',' => is_named && "yY".contains(letter) && atom.gap != Gap::Line,
        ' ' if atom.gap == Gap::Line => is_named && atom.is_full_year(),
        ' ' => is_named || (has_full_year && form.len() == 3),
        _ => true,
    };
    let letters = || form.chars().zip(atoms).enumerate();
    let inner = (1..atoms.len()).filter(|&place| Some(place) != turn).map(|at| atoms[at].joint);
    let is_even = inner.clone().min() == inner.clone().max();
    letters().all(is_kind)
        && letters().all(is_joined)
        && match form {
            "dm" | "md" => {
                let is_plain = atoms[1].joint != ' ' || atoms.iter().any(|atom| atom.is_spelt);
                is_named && is_plain && atoms[1].gap != Gap::Line
            }
            "mMy" => is_named,
            "ym" if !is_named => atoms[1].gap == Gap::None,
            _ => is_named || is_even || (has_full_year && form.len() == 3),
        }
}

/// The sense, if the form has a year, and whether its parts are within their bounds.
fn read(form: &str, atoms: &[Atom]) -> (Option<Sense>, bool) {
    let part = |letter: char| form.find(letter).map(|place| atoms[place].value);
    let ends = |letter: char| {
        let first = part(letter).unwrap_or(0);
        [first, part(letter.to_ascii_uppercase()).unwrap_or(first)]
    };
    let ([month, last_month], [day, last_day], [first, last]) = (ends('m'), ends('d'), ends('y'));
    let within = |letter, values: [u32; 2], most| {
        part(letter).is_none() || values.iter().all(|value| (1..=most).contains(value))
    };
    let is_bounded = within('m', [month, last_month], 12) && within('d', [day, last_day], 31);
    // `28 Dec. - 3 Jan. 2006` began in the year before.
    let wraps = u32::from(part('Y').is_none() && month > last_month);
    let years_before =
        if first.min(last) < 100 { (last + 2200 - first) % 100 } else { last.wrapping_sub(first) };
    let years_before = years_before + wraps;
    let is_stated_last = last >= 100 && (part('Y').is_some() || !form.starts_with('y'));
    let year = if is_stated_last || first < 100 { last } else { first.wrapping_add(years_before) };
    let is_numeric = atoms.iter().all(|atom| atom.digits > 0) && form.contains('d');
    let order = match form.as_bytes()[0] {
        b'd' if is_numeric => Some(DateOrder::DayFirst),
        b'm' if is_numeric => Some(DateOrder::MonthFirst),
        _ => None,
    };
    let sense = Sense { year, years_before, ends: [(month, day), (last_month, last_day)], order };
    (part('y').map(|_| sense), is_bounded && years_before <= LONGEST_RANGE_IN_YEARS)
}

/// Whether the numbers are a piece of a longer code.
fn is_in_code(scan: &Scan, tokens: &Span) -> bool {
    let is_link = |mark: usize, other: usize| {
        scan[mark].is(".-/")
            && scan[mark].is_glued()
            && scan[mark + 1].is_glued()
            && scan[other].is_number()
            && scan[other].is_free()
    };
    let (last, next) = (before(tokens.start), tokens.end);
    let is_glued_on = |word: usize, joint: usize| {
        scan[word].is_word() && scan[word].is_free() && scan[joint].is_glued() && tokens.len() == 1
    };
    scan[last].is("_")
        || is_link(last, before(last))
        || is_link(next, next + 1)
        || is_glued_on(last, tokens.start)
        || is_glued_on(next, next)
}

/// The fullest date that begins with the first atom.
fn fullest(scan: &Scan, atoms: &[Atom]) -> Option<(Date, usize)> {
    // In `J. May 1950` the month is a surname.
    let (first, initial) = (atoms[0].start, scan.back(atoms[0].start, "."));
    let is_surname = atoms[0].is_spelt
        && scan[first].kind == Kind::Title
        && !scan[first].starts_line()
        && !scan[first + 1].is(".")
        && scan[initial].kind == Kind::Upper
        && scan.word(initial).len() == 1;
    (if is_surname { 3 } else { 1 }..=atoms.len()).rev().find_map(|length| {
        let atoms = &atoms[..length];
        let tokens = atoms[0].start..atoms[length - 1].end;
        let is_named = atoms.iter().any(|atom| atom.digits == 0);
        let forms = FORMS.iter().filter(|form| form.len() == length && fits(form, atoms));
        let (sound, unsound): (Vec<_>, Vec<_>) =
            forms.map(|form| read(form, atoms)).partition(|(_, is_bounded)| *is_bounded);
        // `32.VI.1976` is a date that cannot be, and not June 1976.
        let is_plainly_a_date = length > 2
            && atoms.iter().all(|atom| atom.gap == Gap::None)
            && (is_named || atoms[length - 1].is_full_year());
        let readings = if sound.is_empty() && is_plainly_a_date { unsound } else { sound };
        if readings.is_empty() || (!is_named && is_in_code(scan, &tokens)) {
            return None;
        }
        let mut senses = Vec::from_iter(readings.into_iter().filter_map(|(sense, _)| sense));
        senses.dedup();
        let looseness: usize = atoms.iter().map(|atom| atom.gap as usize).sum();
        let has_year = usize::from(!senses.is_empty());
        let has_full_year = usize::from(atoms.iter().any(Atom::is_full_year));
        let fullness = 100 * length + 40 * has_year + 20 * has_full_year + 15 - looseness;
        Some((Date { tokens, senses }, fullness))
    })
}

/// The dates among the free tokens, in order. It claims nothing.
pub fn find(scan: &Scan) -> Vec<Date> {
    let mut candidates = vec![];
    let mut atoms = Vec::with_capacity(6);
    for first in scan.all().filter_map(|at| atom(scan, at)) {
        atoms.clear();
        atoms.extend(std::iter::successors(Some(first), |last| next_atom(scan, last.end)).take(6));
        candidates.extend(fullest(scan, &atoms));
    }
    candidates.sort_by_key(|(_, fullness)| Reverse(*fullness));
    let (mut dates, mut is_taken) = (Vec::<Date>::new(), vec![false; scan.all().end]);
    for (date, _) in candidates {
        let own = &mut is_taken[date.tokens.clone()];
        if !own.contains(&true) {
            own.fill(true);
            dates.push(date);
        }
    }
    dates.sort_by_key(|date| date.tokens.start);
    dates
}

/// A year of two digits at `at`, as determiners write it.
pub fn short_year(scan: &Scan, at: usize) -> Option<Date> {
    let year = scan.number(at).filter(|_| scan.word(at).len() == 2)?;
    let sense = Sense { year, years_before: 0, ends: [(0, 0); 2], order: None };
    Some(Date { tokens: at..at + 1, senses: vec![sense] })
}

/// The date that a table's cell holds. A spreadsheet may have added midnight to it.
pub fn whole_date(cell: &str, conventions: Conventions) -> Result<Interval, &'static str> {
    let midnight = ["00:00:00", "00:00", "T", " "];
    let cell = midnight.iter().fold(cell, |cell, end| cell.strip_suffix(end).unwrap_or(cell));
    cell.parse().or_else(|()| {
        let scan = Scan::new(cell);
        let [date] = &find(&scan)[..] else { return Err("is no date") };
        let meanings = Meanings::of(&date.senses, conventions);
        match meanings.settled() {
            _ if scan.all().any(|at| scan[at].is_number() && !date.tokens.contains(&at)) => {
                Err("is no date")
            }
            None if meanings.intervals.is_empty() => Err("is no date"),
            settled => settled.ok_or("can be read in more than one way"),
        }
    })
}
