//! What is left of an event's label once all else is claimed: its habitat and its locality.

use crate::elevation::is_compass;
use crate::reading::Reading;
use crate::scan::{Claim, Kind, Scan, Span, before};
use crate::terms::Term;
use crate::vocabulary::Cue;

/// The tokens without the marks at their ends, but for an abbreviation's dot or a closing bracket.
fn trimmed(scan: &Scan, mut tokens: Span) -> Option<Span> {
    // A number in brackets after the country is a sample's.
    let is_sample =
        |at: usize| scan[at].is_number() && scan[before(at)].is("(") && scan[at + 1].is(")");
    let start = tokens.clone().find(|&at| !scan[at].is_mark() && !is_sample(at))?;
    let last = tokens.rfind(|&at| !scan[at].is_mark())?;
    let is_open = |open, close| {
        let count = |mark| (start..last).filter(|&at| scan[at].is(mark)).count();
        count(open) > count(close)
    };
    let end = scan.with_dot(last + 1);
    let is_closed =
        (scan[end].is(")") && is_open("(", ")")) || (scan[end].is("]") && is_open("[", "]"));
    let is_opened = scan[before(start)].is("([")
        && (start..=last).any(|at| scan[at].is(")]"))
        && !is_open("([", ")]");
    Some(
        start - usize::from(is_opened)..if is_closed {
            end + 1
        } else if scan.word(last).len() <= 4 {
            end
        } else {
            last + 1
        },
    )
}

/// The longest runs of tokens that pass the test and that `starts_anew` does not part.
fn runs(
    scan: &Scan,
    passes: impl Fn(usize) -> bool,
    starts_anew: impl Fn(usize) -> bool,
) -> Vec<Span> {
    let mut runs: Vec<Span> = vec![];
    for at in scan.all().filter(|&at| passes(at) && !scan[at].is(";")) {
        match runs.last_mut() {
            Some(run) if run.end == at && !starts_anew(at) => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs.into_iter().filter_map(|run| trimmed(scan, run)).collect()
}

/// Clauses in lower case that have a word for a habitat. `Black Forest` is a place.
pub fn find_habitats(scan: &mut Scan, reading: &mut Reading) {
    let starts_anew = |at: usize| {
        scan[before(at)].is(",:")
            || (scan[at].starts_line()
                && (scan[at].is_capitalised()
                    || scan[scan.line_start(at - 1)].is_capitalised()
                        && scan[at - 1].kind != Kind::Lower))
    };
    for run in runs(scan, |at| scan[at].is_free(), starts_anew) {
        let is_habitat = |at: usize| {
            scan[at].cue() == Some(Cue::Habitat) && (scan[at].kind == Kind::Lower || run.len() == 1)
        };
        let is_on_something = scan.word(run.start) == "on" && run.len() > 1;
        let has_names =
            (run.start + 1..run.end).any(|at| scan[at].is_capitalised() || scan[at].is_number());
        if !has_names && (is_on_something || run.clone().any(is_habitat)) {
            reading.quote(scan, Term::Habitat, run.clone());
            scan.claim(run, Claim::Other);
        }
    }
}

fn add_joined(scan: &Scan, reading: &mut Reading, term: Term, runs: &[Span]) {
    let (Some(first), Some(last)) = (runs.first(), runs.last()) else { return };
    let mut text = String::new();
    for run in runs {
        let mut start = run.start;
        while start < run.end {
            let end = scan.line_end(start).min(run.end);
            let goes_on = start > run.start
                && (scan[start - 1].is_mark()
                    || scan[start].kind == Kind::Lower
                    || scan[start - 1].kind == Kind::Lower
                    || scan[start - 1].is_number()
                    || is_compass(scan, start - 1)
                    || (scan[start].cue() == Some(Cue::Feature) && scan.closes_clause(start + 1)));
            let is_broken = start > run.start && scan[start - 1].is("-");
            if is_broken && scan[start].kind == Kind::Lower && term == Term::Locality {
                text.pop();
            }
            let is_after_dot = start > run.start
                && scan[start - 1].is(".")
                && scan[start].is_capitalised()
                && scan.word(start - 2).len() > 3;
            text += match () {
                () if text.is_empty() || is_broken => "",
                () if (goes_on && !is_after_dot)
                    || (term == Term::VerbatimLocality && start > run.start) =>
                {
                    " "
                }
                () => ", ",
            };
            text += &scan.written(start..end);
            start = end;
        }
    }
    reading.add(term, text, scan.bytes(first.start..last.end));
}

pub fn find(scan: &Scan, reading: &mut Reading) {
    let is_left = |at: usize| matches!(scan[at].claim, Claim::Free | Claim::Distance);
    let names_a_place = |run: &Span| {
        let is_name = |at: usize| scan[at].is_capitalised() && scan.word(at).len() > 1;
        // An acronym set off by itself is a collection's.
        let is_acronym = scan[run.start].kind == Kind::Upper
            && run.len() <= 2
            && scan[before(run.start)].is(";")
            && run.start > 0
            && scan[run.start].is_free();
        !is_acronym && run.clone().any(|at| is_name(at) || scan[at].claim == Claim::Distance)
    };
    let mut all = runs(scan, |at| is_left(at) || scan[at].claim == Claim::Place, |_| false);
    all.retain(names_a_place);
    let mut own = runs(scan, is_left, |_| false);
    own.retain(names_a_place);
    // What follows both the locality and the date or the collector is a remark.
    if let Some(first) = own.first().map(|run| run.start) {
        let end = (first..scan.all().end)
            .find(|&at| matches!(scan[at].claim, Claim::Date | Claim::People));
        let is_before = |run: &Span| {
            end.is_none_or(|end| run.start < end)
                || run.clone().any(|at| {
                    scan[at].claim != Claim::Free
                        || (scan[at].cue() == Some(Cue::Feature) && scan[at].is_capitalised())
                })
        };
        own.retain(is_before);
        all.retain(is_before);
    }
    add_joined(scan, reading, Term::Locality, &own);
    add_joined(scan, reading, Term::VerbatimLocality, &all);
}
