//! Finds what single words and signs say: sex, caste, stage, count and method.

use crate::reading::Reading;
use crate::scan::{Claim, Kind, Scan, Span, before};
use crate::terms::Term;
use crate::vocabulary::Cue;

fn sign(scan: &Scan, at: usize) -> Option<Cue> {
    match scan[at].kind {
        Kind::Mark('♂') => Some(Cue::Sex("male")),
        Kind::Mark('♀') => Some(Cue::Sex("female")),
        Kind::Mark('☿') => Some(Cue::Caste("worker")),
        _ => None,
    }
}

/// A word with a capital counts only by itself, since `Queen Charlotte` is no ant.
fn stands_alone(scan: &Scan, tokens: &Span) -> bool {
    let ends = scan.closes_clause(tokens.end) || scan[tokens.end].kind != Kind::Title;
    let begins = scan.opens_clause(tokens.start) || scan[before(tokens.start)].kind != Kind::Title;
    !scan[tokens.start].is_capitalised() || tokens.len() > 1 || (begins && ends)
}

pub fn find(scan: &mut Scan, reading: &mut Reading) {
    let signs = scan.all().filter_map(|at| Some((sign(scan, at)?, at..at + 1)));
    let mut cues = Vec::from_iter(signs.chain(scan.cues()));
    cues.retain(|(_, tokens)| stands_alone(scan, tokens));
    cues.sort_by_key(|(_, tokens)| tokens.start);
    let mut counted: Vec<(u32, Span)> = vec![];
    for (cue, mut tokens) in cues {
        let value = match cue {
            Cue::Sex(sex) => Some((Term::Sex, sex)),
            Cue::Caste(caste) => Some((Term::Caste, caste)),
            // What was bred from a larva is no longer one.
            Cue::Stage(_) if scan.is_among(before(tokens.start), "from ex aus") => {
                scan.claim(before(tokens.start)..tokens.end, Claim::Other);
                continue;
            }
            Cue::Stage(stage) => Some((Term::LifeStage, stage)),
            Cue::Specimens => None,
            Cue::Method => {
                let is_abbreviated = scan.is_among(tokens.end - 1, "tr");
                tokens.end = if is_abbreviated { scan.with_dot(tokens.end) } else { tokens.end };
                reading.quote(scan, Term::SamplingProtocol, tokens.clone());
                scan.claim(tokens, Claim::Other);
                continue;
            }
            _ => continue,
        };
        let number = before(tokens.start);
        let is_count = !scan[tokens.start].starts_line()
            && scan.word(number).len() <= 3
            && scan[number].is_number()
            && scan.opens_clause(number);
        let count = scan.number(number).filter(|&count| is_count && count > 0);
        if let Some(count) = count {
            tokens.start = number;
            counted.push((count, tokens.clone()));
        }
        if let Some((term, value)) = value {
            reading.add(term, value.into(), scan.bytes(tokens.clone()));
        }
        if value.is_some() || count.is_some() {
            scan.claim(tokens, Claim::Other);
        }
    }
    if let (Some(first), Some(last)) = (counted.first(), counted.last()) {
        let count: u32 = counted.iter().map(|(count, _)| count).sum();
        reading.add(
            Term::IndividualCount,
            count.to_string(),
            scan.bytes(first.1.start..last.1.end),
        );
    }
}
