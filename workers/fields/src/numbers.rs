//! Finds links, serial numbers and accession numbers, so that none is taken for a date.

use crate::catalog_numbers::CatalogPattern;
use crate::dates::{is_year, month_at};
use crate::gazetteer::GAZETTEER;
use crate::reading::{Number, Quote, Reading};
use crate::scan::{Claim, Gap, Kind, Scan, Span, before};
use crate::terms::Term;
use crate::vocabulary::Cue;

/// In tokens.
const LONGEST_CODE: usize = 32;
const FEWEST_DIGITS: usize = 4;
const FEWEST_CATALOG_DIGITS: usize = 5;

/// Where the run of letters, digits and joining marks that begins at `at` ends.
fn code_end(scan: &Scan, at: usize) -> usize {
    let goes_on = |&next: &usize| {
        let is_joint = scan[next].is("-_/.()")
            || (scan[next].is(",")
                && scan.word(next + 1).len() == 3
                && scan[next + 1].is_number()
                && scan[next + 1].is_glued());
        let is_broken = scan[next].starts_line() && scan[next - 1].is("-_");
        (scan[next].is_glued() || is_broken)
            && scan[next].is_free()
            && (is_joint || !scan[next].is_mark())
    };
    let end = at + 1 + (at + 1..at + LONGEST_CODE).take_while(goes_on).count();
    let is_closed = scan[end - 1].is(")") && (at..end).any(|at| scan[at].is("("));
    if is_closed { end } else { scan.back(end, "-_/.(),").max(at) + 1 }
}

fn digits(scan: &Scan, tokens: Span) -> usize {
    tokens.filter(|&at| scan[at].is_number()).map(|at| scan.word(at).len()).sum()
}

fn link(scan: &Scan, at: usize) -> Option<Span> {
    if !scan.is_among(at, "http https www") || !scan[at + 1].is(":.") {
        return None;
    }
    let goes_on = |&next: &usize| match scan[next].gap {
        _ if scan[next].part != scan[at].part => false,
        Gap::None => true,
        Gap::Space => false,
        Gap::Line => scan[next - 1].is("-/.:=_") || scan[next].is("/.-"),
    };
    Some(at..at + 1 + (at + 1..).take_while(goes_on).count())
}

/// `B.M. 1939-1`, `Coll. 1905-313` or `RMNH'02`: the tokens, and those of its year.
fn accession(scan: &Scan, at: usize) -> Option<Span> {
    if scan[at].kind == Kind::Upper && scan.word(at).len() >= 4 && month_at(scan, at).is_none() {
        let is_year =
            scan[at + 1].is("'") && scan[at + 1].is_glued() && scan.word(at + 2).len() == 2;
        return (is_year && scan[at + 2].is_number()).then_some(at..at + 3);
    }
    let (year, serial) = (scan.number(at)?, scan.number(at + 2)?);
    let is_whole = code_end(scan, at) == at + 3
        && !(scan[at].is_glued() && scan[before(before(at))].is_number());
    if !scan[at + 1].is("-.:") || !is_whole || month_at(scan, scan.back(at, ".-/ ")).is_some() {
        return None;
    }
    let owner = scan.back(at, ".,:()");
    let owner = if scan.word(owner) == "e" { scan.back(owner, "(") } else { owner };
    let is_owned = scan[owner].kind == Kind::Upper
        && scan.word(owner).len() > 3
        && !scan[at].starts_line()
        && !GAZETTEER.has(scan, owner)
        || matches!(scan.cue_ending(owner), Some((Cue::Museum | Cue::Owner | Cue::Coll, _)));
    let is_date_like = scan.word(at + 2).len() == 2
        && (serial <= 12 || serial.wrapping_sub(year % 100) <= 5)
        || is_year(scan, at + 2);
    let is_accession = match is_year(scan, at) {
        true => is_owned || (!is_date_like && scan[at + 1].is("-")),
        false => is_owned && scan.word(at).len() == 2 && !is_year(scan, at + 2),
    };
    is_accession.then_some(at..at + 3)
}

/// An acronym and a number, as in `BMNH(E) 1851836`.
fn serial(scan: &Scan, at: usize) -> Option<Span> {
    let is_acronym = |at: usize| {
        scan[at].kind == Kind::Upper
            && scan[at].is_free()
            && scan.word(at).len() >= 2
            && matches!(scan[at].cue(), None | Some(Cue::Museum))
            && month_at(scan, at).is_none()
            && !GAZETTEER.has(scan, at)
    };
    if !is_acronym(at) {
        return None;
    }
    let mut end = code_end(scan, at);
    for _ in 0..3 {
        let next = scan.past(end, "#:.");
        let is_more = match () {
            () if digits(scan, at..end) > 0 || scan[next].part != scan[at].part => false,
            () if scan[next].is_number() => scan[next].is_free(),
            () => {
                !scan[next].starts_line()
                    && (is_acronym(next) || scan[next].is("(") || scan.word(next).len() == 1)
            }
        };
        if is_more {
            end = code_end(scan, next);
        }
    }
    let mut numbers = (at..end).filter(|&at| scan[at].is_number());
    let is_long = |at: usize| scan.word(at).len() >= 3 && !is_year(scan, at);
    let is_one_code = (at + 1..end).all(|at| scan[at].gap != Gap::Space) && scan[at + 1].is("-_");
    let is_dated = (at..end).any(|at| scan[at].is_word() && month_at(scan, at).is_some());
    let is_serial = (numbers.clone().any(is_long) && digits(scan, at..end) >= FEWEST_DIGITS)
        || (is_one_code
            && !is_dated
            && numbers.any(|at| !is_year(scan, at))
            && scan[at + 2].is_word());
    is_serial.then_some(at..end)
}

/// A number after `No.`, `#` or a cue for field numbers: the cue's start, and the number.
fn announced(scan: &Scan, at: usize) -> Option<Span> {
    let after = match scan[at].cue {
        Some((Cue::Number | Cue::FieldNumber, end)) => end,
        _ if scan[at].is("#№") || scan.word(at) == "nr" => at + 1,
        _ if scan.word(at) == "n" && scan[at + 1].is("°") => at + 2,
        _ => return None,
    };
    let start = scan.past(after, ".:#");
    let tokens = start..code_end(scan, start);
    let is_number =
        scan[start].is_free() && !scan[start].is_mark() && digits(scan, tokens.clone()) > 0;
    let is_dated = tokens.clone().any(|at| scan[at].is_word() && month_at(scan, at).is_some());
    let stays =
        !scan[start].starts_line() || scan.line_end(start) == tokens.end && tokens.len() == 1;
    (is_number && !is_dated && stays).then_some(tokens)
}

/// Claims what fits the museum's pattern, and links.
pub fn find_first(scan: &mut Scan, reading: &mut Reading, pattern: Option<&CatalogPattern>) {
    for (text, bytes) in pattern.map(|pattern| pattern.find(scan.text)).unwrap_or_default() {
        scan.claim(scan.tokens_in(&bytes), Claim::Other);
        reading.numbers.push(Number { quote: Quote { text, bytes }, is_own: true });
    }
    for at in scan.all() {
        if let Some(tokens) = link(scan, at).filter(|tokens| scan.are_free(tokens.clone())) {
            let mut quote = Quote::of(scan, tokens.clone());
            quote.text.retain(|character| character != ' ');
            let names_one = quote.text.rsplit_once('/').is_some_and(|(site, last)| {
                !site.ends_with('/') && last.contains(|character: char| character.is_ascii_digit())
            });
            reading
                .numbers
                .extend(names_one.then_some(Number { quote, is_own: pattern.is_none() }));
            scan.claim(tokens, Claim::Other);
        }
    }
}

/// Claims the other numbers, and returns the accession numbers among them.
pub fn find_rest(scan: &mut Scan, reading: &mut Reading, has_pattern: bool) -> Vec<Span> {
    let mut accessions = vec![];
    for at in scan.all() {
        if let Some(tokens) = accession(scan, at).filter(|tokens| scan.are_free(tokens.clone())) {
            scan.claim(tokens.clone(), Claim::Other);
            accessions.push(tokens);
        }
    }
    for at in scan.all() {
        if !scan[at].is_free() {
            continue;
        }
        let is_alone = scan[at].starts_line() && scan.line_end(at) <= scan.with_dot(at + 1);
        let is_fraction = scan[before(at)].is(".,")
            && scan[at].is_glued()
            && scan[before(before(at))].is_number();
        let is_plain = scan[at].is_number()
            && !is_fraction
            && !is_year(scan, at)
            && (scan.word(at).len() >= FEWEST_CATALOG_DIGITS
                || (is_alone && scan.word(at).len() >= 3));
        let (tokens, is_own) = if let Some(tokens) = announced(scan, at) {
            scan.claim(at..tokens.end, Claim::Other);
            if scan[at].cue() == Some(Cue::FieldNumber) {
                reading.quote(scan, Term::FieldNumber, tokens);
                continue;
            }
            (tokens, false)
        } else if let Some(tokens) = serial(scan, at) {
            let is_long = digits(scan, tokens.clone()) >= FEWEST_CATALOG_DIGITS;
            (tokens, is_long && !has_pattern)
        } else if is_plain {
            (at..at + 1, false)
        } else {
            continue;
        };
        reading.numbers.push(Number { quote: Quote::of(scan, tokens.clone()), is_own });
        scan.claim(tokens, Claim::Other);
    }
    accessions
}
