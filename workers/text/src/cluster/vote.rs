//! Lets copies correct each other, by aligning each with the best and voting on every place.

use std::collections::BTreeMap;

use super::weight::{UNRATED, VOUCHED};
use crate::align::align;

const MOST_EDITS: usize = 100;
/// Copies share a printer's block and a reader, so all of them count for no more than this many.
const MOST_INDEPENDENT: f32 = 1.5;
/// A letter or digit is in dispute unless it has this many times the votes of its rival.
const CLEAR_LEAD: u64 = 3;

pub struct Voter<'a> {
    pub text: &'a str,
    /// One for each character, or none.
    pub weights: Vec<u8>,
    pub copies: u32,
}

pub struct Consensus {
    pub text: String,
    /// Empty unless a voter had any.
    pub weights: Vec<u8>,
    /// How many copies agree where the fewest do.
    pub support: u32,
    pub is_vouched: bool,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    votes: u64,
    copies: u32,
}

impl Tally {
    fn add(&mut self, weight: u8, copies: u32) {
        self.votes += u64::from(weight) * u64::from(copies);
        self.copies += copies;
    }

    fn mean(self) -> u8 {
        (self.votes / u64::from(self.copies.max(1))) as u8
    }
}

/// Even slots lie between the first voter's characters, and odd slots are those characters.
struct Ballot {
    first: Vec<char>,
    agreeing: Vec<Tally>,
    dissenting: BTreeMap<(usize, Vec<char>), Tally>,
    /// Other case or spacing goes by heads alone, so that it is the same throughout a word.
    restyled: BTreeMap<(usize, char), u32>,
}

fn differ_in_style(a: char, b: char) -> bool {
    (a.is_whitespace() && b.is_whitespace()) || a.to_lowercase().eq(b.to_lowercase())
}

fn matters(text: &[char]) -> bool {
    text.iter().any(|&character| character.is_alphanumeric() || "♂♀☿".contains(character))
}

impl Ballot {
    fn count(&mut self, voter: &Voter) {
        let text: Vec<char> = voter.text.chars().collect();
        let Some(places) = align(&self.first, &text, MOST_EDITS, differ_in_style) else { return };
        let mut cast = |slot: usize, start: usize, end: usize| {
            // A vote for nothing is as sure as what stands around it.
            let around = if start == end { start.saturating_sub(1)..end + 1 } else { start..end };
            let weight = around.filter_map(|place| voter.weights.get(place)).min();
            let tally = match (&self.first[slot / 2..slot.div_ceil(2)], &text[start..end]) {
                (ours, theirs) if ours == theirs => &mut self.agreeing[slot],
                (&[ours], &[theirs]) if differ_in_style(ours, theirs) => {
                    *self.restyled.entry((slot, theirs)).or_default() += voter.copies;
                    &mut self.agreeing[slot]
                }
                (_, theirs) => self.dissenting.entry((slot, theirs.into())).or_default(),
            };
            tally.add(weight.copied().unwrap_or(UNRATED), voter.copies);
        };
        let mut next = 0;
        for (index, &(place, paired)) in places.iter().enumerate() {
            cast(2 * index, next, place);
            next = place + usize::from(paired);
            cast(2 * index + 1, place, next);
        }
        cast(2 * places.len(), next, text.len());
    }
}

/// A tie goes to the first voter.
pub fn hold(voters: &[Voter]) -> Consensus {
    let first: Vec<char> = voters[0].text.chars().collect();
    let agreeing = vec![Tally::default(); 2 * first.len() + 1];
    let mut ballot = Ballot { first, agreeing, dissenting: [].into(), restyled: [].into() };
    voters.iter().for_each(|voter| ballot.count(voter));

    let copies = voters.iter().map(|voter| voter.copies).sum();
    let mut consensus =
        Consensus { text: String::new(), weights: vec![], support: copies, is_vouched: true };
    let mut dissent = ballot.dissenting.iter().peekable();
    for (slot, &agreeing) in ballot.agreeing.iter().enumerate() {
        let mut winner = (&ballot.first[slot / 2..slot.div_ceil(2)], agreeing);
        if !ballot.restyled.is_empty() {
            let mut styles = ballot.restyled.range((slot, '\0')..=(slot, char::MAX));
            let usual = styles.find(|&(_, copies)| copies * 2 > agreeing.copies);
            winner.0 = usual.map_or(winner.0, |((_, style), _)| std::slice::from_ref(style));
        }
        let mut rival = 0;
        while let Some(((_, text), &tally)) = dissent.next_if(|((at, _), _)| *at == slot) {
            let mut loser = (&text[..], tally);
            if loser.1.votes > winner.1.votes {
                std::mem::swap(&mut loser, &mut winner);
            }
            if matters(loser.0) || matters(winner.0) {
                rival = rival.max(loser.1.votes);
            }
        }
        let (text, tally) = winner;
        if rival > 0 {
            consensus.support = consensus.support.min(tally.copies);
        }
        let sureness = f32::from(tally.mean()) * (tally.copies as f32).sqrt().min(MOST_INDEPENDENT);
        consensus.is_vouched &=
            tally.votes >= CLEAR_LEAD * rival && (sureness >= f32::from(VOUCHED) || !matters(text));
        consensus.text.extend(text);
        consensus.weights.extend(text.iter().map(|_| tally.mean()));
    }
    if voters.iter().all(|voter| voter.weights.is_empty()) {
        consensus.weights = vec![];
    }
    consensus
}
