//! Finds people's names.

use crate::elevation::is_compass;
use crate::gazetteer::GAZETTEER;
use crate::scan::{Claim, Kind, Scan, Span, before};
use crate::vocabulary::Cue;

const TITLES: &str = "dr prof mr mrs ms mme rev revd capt maj lt sir fr";
const PARTICLES: &str =
    "de van von der den da do dos das du la le del della di al el ter ten zur v d";
const CONJUNCTIONS: &str = "and et und y e";
/// Initials that more often begin a place: Rio, Lake, Isla, Cape, Parque Nacional and the like.
const PLACE_INITIALS: [&str; 12] =
    ["r", "l", "i", "c", "p", "v", "p n", "n p", "u s", "r n", "b c", "mt"];
const SHORT_WORDS: &str = "st pt lk mi km so va pa mo md me la ga ky vt sp gr kl bg";
const MOST_NAMES: usize = 3;
/// How far before its cue a list of people may begin, in tokens.
const LONGEST_LIST: usize = 60;

#[derive(Clone)]
pub struct Person {
    pub tokens: Span,
    /// Where the initials that come before the surname end.
    initials_end: usize,
    has_initials: bool,
}

#[derive(Clone)]
pub struct People {
    pub each: Vec<Person>,
    pub tokens: Span,
    pub has_others: bool,
    has_conjunction: bool,
}

impl People {
    pub fn has_initials(&self) -> bool {
        self.each[0].has_initials
    }
}

/// Where an initial that begins at `at` ends.
fn initial(scan: &Scan, at: usize) -> Option<usize> {
    let (token, next, letters) = (&scan[at], &scan[at + 1], scan.raw(at).chars().count());
    let has_dot = next.is(".") && next.is_glued();
    // Readers take `W.J.` for `W,J.`.
    let has_comma = next.is(",") && scan[at + 2].is_glued() && scan.word(at + 2).len() == 1;
    let is_initial = match token.kind {
        Kind::Upper if letters == 1 => !next.is("'"),
        Kind::Upper => letters == 2 && (has_dot || next.kind == Kind::Title) && token.cue.is_none(),
        Kind::Title if letters == 2 => {
            has_dot && token.cue.is_none() && !scan.is_among(at, SHORT_WORDS)
        }
        Kind::Title => has_dot && scan.is_among(at, "chr chas geo jas thos"),
        _ => false,
    };
    let end = at + 1 + usize::from(has_dot || has_comma);
    let is_hyphenated =
        scan[end].is("-") && scan.word(end + 1).len() == 1 && scan[end + 1].is_word();
    (is_initial && token.is_free()).then_some(end + usize::from(is_hyphenated))
}

/// Where a name that begins at `at` ends, with its particles and hyphens.
fn name(scan: &Scan, mut at: usize, may_be_common: bool) -> Option<usize> {
    while scan[at].kind == Kind::Lower
        && scan.is_among(at, PARTICLES)
        && !scan[at + 1].starts_line()
    {
        at = scan.past(at + 1, ".'-");
    }
    let is_name = match scan[at].cue() {
        None | Some(Cue::Altitude | Cue::Filler) => true,
        Some(Cue::Feature | Cue::Habitat | Cue::Method | Cue::Caste(_) | Cue::Host) => {
            may_be_common
        }
        Some(_) => false,
    };
    let is_whole = scan.word(at).len() > 1 || scan[at + 1].is("'");
    if !scan[at].is_capitalised() || !scan[at].is_free() || !is_name || !is_whole {
        return None;
    }
    let is_joined = |at: usize| {
        scan[at].is("-'")
            && scan[at].is_glued()
            && scan[at + 1].is_word()
            && scan[at + 1].is_free()
            && scan[at + 1].is_glued()
    };
    (at + 1..).step_by(2).find(|&end| !is_joined(end))
}

fn person(scan: &Scan, start: usize) -> Option<Person> {
    let on_line = |at: usize| at == start || !scan[at].starts_line();
    let initials = |mut at: usize| {
        while let Some(end) = initial(scan, at).filter(|_| on_line(at)) {
            at = end;
        }
        at
    };
    let is_titled =
        scan[start].kind == Kind::Title && scan.is_among(start, TITLES) && scan[start].is_free();
    let first = if is_titled { scan.with_dot(start + 1) } else { start };
    let initials_end = initials(first);
    let mut has_initials = initials_end > start;
    let mut end = name(scan, initials_end, true).filter(|_| on_line(initials_end))?;
    for _ in 1..MOST_NAMES {
        // After `J. Smith`, initials begin the next person; in `Terry L. Erwin` they do not.
        let next = if has_initials { end } else { initials(end) };
        let is_acronym = scan[next].kind == Kind::Upper && scan[initials_end].kind != Kind::Upper;
        match name(scan, next, next > end).filter(|_| on_line(end) && on_line(next) && !is_acronym)
        {
            Some(after) => (has_initials, end) = (has_initials || next > end, after),
            None => break,
        }
    }
    let comma = end + usize::from(scan[end].is(","));
    let trailing = initials(comma);
    if !has_initials
        && trailing > comma
        && (!on_line(trailing) || name(scan, trailing, true).is_none())
    {
        (has_initials, end) = (true, trailing);
    } else if scan.is_among(comma, "jr sr") && on_line(comma) {
        end = scan.with_dot(comma + 1);
    }
    Some(Person { tokens: start..end, initials_end, has_initials })
}

/// The list of people that begins at `start`. With `by_lines`, a line's end parts two of them.
pub fn list(scan: &Scan, start: usize, by_lines: bool) -> Option<People> {
    let mut each = vec![person(scan, start).or_else(|| sharing(scan, start))?];
    let (mut end, mut has_others, mut has_conjunction) = (each[0].tokens.end, false, false);
    loop {
        let joint = scan.past(end, ",");
        if scan.word(joint) == "et" && scan.is_among(joint + 1, "al alii") {
            (end, has_others) = (scan.with_dot(joint + 2), true);
            break;
        }
        let is_conjunction = scan[joint].is("&+/")
            || (scan[joint].kind == Kind::Lower
                && scan.is_among(joint, CONJUNCTIONS)
                && !scan[joint + 1].is("."));
        let at = joint + usize::from(is_conjunction);
        let Some(next) = person(scan, at).filter(|_| scan[at].part == scan[start].part) else {
            break;
        };
        let is_alike = next.has_initials == each[0].has_initials;
        let belongs = match () {
            () if is_conjunction => true,
            () if joint > end => {
                is_alike
                    && (next.has_initials
                        || (!scan[at].starts_line() && scan[at].kind == scan[start].kind))
            }
            () => by_lines && scan[at].starts_line() && is_alike && next.has_initials,
        };
        if !belongs {
            break;
        }
        (end, has_conjunction) = (next.tokens.end, has_conjunction || is_conjunction);
        each.push(next);
    }
    Some(People { each, tokens: start..end, has_others, has_conjunction })
}

/// `J. & M. Smith`, kept as it is written.
fn sharing(scan: &Scan, start: usize) -> Option<Person> {
    let joint = std::iter::successors(initial(scan, start), |&at| initial(scan, at)).last()?;
    let is_joint = scan[joint].is("&+") || scan.is_among(joint, "and et und");
    let second = person(scan, joint + 1).filter(|second| is_joint && second.has_initials)?;
    (scan.line_end(start) >= second.tokens.end)
        .then_some(Person { tokens: start..second.tokens.end, ..second })
}

/// The people that follow a cue, on its line or the next.
pub fn after(scan: &Scan, cue: &Span, by_lines: bool) -> Option<People> {
    let start = scan.past(cue.end, ".:");
    let start = if scan.word(start) == "by" { scan.past(start + 1, ".:") } else { start };
    list(scan, start, by_lines).filter(|_| scan[start].part == scan[cue.start].part)
}

/// The people that come before a cue.
pub fn preceding(scan: &Scan, cue: &Span, by_lines: bool) -> Option<People> {
    let last = scan.back(cue.start, ",([");
    if scan[last].part != scan[cue.start].part {
        return None;
    }
    // Between a divider and the cue, capitalised words are one name whatever their form.
    let is_piece =
        |&at: &usize| scan[at].is_free() && (scan[at].is_capitalised() || scan[at].is(".-"));
    let start = last + 1 - (0..=last).rev().take(2 * MOST_NAMES).take_while(is_piece).count();
    if (1..=last).contains(&start)
        && scan[start - 1].is(";")
        && scan.line_end(start) > last
        && scan[start].is_word()
    {
        let only = Person { tokens: start..last + 1, initials_end: start, has_initials: true };
        let tokens = only.tokens.clone();
        return Some(People {
            each: vec![only],
            tokens,
            has_others: false,
            has_conjunction: false,
        });
    }
    let ends_at_cue = |people: &People| {
        people.tokens.end == last + 1 || scan.with_dot(people.tokens.end) == last + 1
    };
    (last.saturating_sub(LONGEST_LIST)..=last).find_map(|start| {
        let people = list(scan, start, by_lines).filter(ends_at_cue)?;
        // In `Berlin, Müller leg.` the first name is a place.
        let is_set_off = scan[before(start)].is(";") || scan[before(start)].claim == Claim::Date;
        let is_plain =
            people.each.len() == 1 || people.has_conjunction || (is_set_off && start > 0);
        (people.has_initials()
            || (scan.opens_clause(start) && is_plain && !GAZETTEER.has(scan, start)))
        .then_some(people)
    })
}

/// The people that a cue names, on whichever side they are.
pub fn beside(scan: &Scan, cue: &Span, by_lines: bool) -> Option<People> {
    let (earlier, later) = (preceding(scan, cue, by_lines), after(scan, cue, by_lines));
    let (Some(one), Some(other)) = (&earlier, &later) else { return earlier.or(later) };
    let is_anothers = matches!(scan[scan.past(other.tokens.end, ".,")].cue, Some((Cue::Det | Cue::Leg | Cue::Designated, end)) if after(scan, &(other.tokens.end..end), false).is_none());
    let ends_line = scan[other.tokens.start].starts_line();
    let is_alone = ends_line && scan[cue.start].starts_line();
    let looks_back = is_anothers
        || (ends_line && !is_alone && (one.has_initials() || !other.has_initials()))
        || (one.has_initials()
            && (is_alone || !other.has_initials() && !scan[cue.start].starts_line()));
    if looks_back { earlier } else { later }
}

/// Names with initials that no cue announces. `date` is where the collecting date is.
pub fn unannounced(scan: &Scan, date: Option<usize>) -> Vec<People> {
    let mut found: Vec<People> = vec![];
    for start in scan.all() {
        if found.last().is_some_and(|last| start < last.tokens.end)
            || initial(scan, start).is_none()
        {
            continue;
        }
        let Some(people) = list(scan, start, false) else { continue };
        let first = &people.each[0];
        let initials = start..first.initials_end.max(start + 1);
        let is_bearing = initials.len() <= 4
            && initials.clone().all(|at| scan[at].is_mark() || is_compass(scan, at));
        let may_be_place = is_bearing || PLACE_INITIALS.contains(&scan.words(initials));
        let follows_date = date.is_some_and(|date| date < start);
        let follows_distance = scan[scan.back(start, ".,")].claim == Claim::Distance;
        let has_feature = (first.initials_end + 1..=people.tokens.end).any(|at| {
            scan[at].is_free()
                && !scan[at].starts_line()
                && matches!(scan[at].cue(), Some(Cue::Feature | Cue::County | Cue::Division))
        });
        let is_set_off = scan.opens_clause(start) || scan[before(start)].is(".");
        let is_closed = scan.closes_clause(people.tokens.end)
            || scan[people.tokens.end].is(".")
            || scan[people.tokens.end].is_number();
        let has_dot = scan[start + 1].is(".,") || follows_date;
        if first.has_initials
            && is_set_off
            && is_closed
            && has_dot
            && !has_feature
            && !follows_distance
            && (follows_date || !may_be_place)
        {
            found.push(people);
        }
    }
    found
}
