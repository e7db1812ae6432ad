//! Reduces a text to what must agree for two labels to say the same.

use std::ops::Range;

use unicode_normalization::char::{decompose_canonical, is_combining_mark};

use crate::roles::{self, Role};
use crate::wording::narrow;

/// Stands for any spacing and punctuation.
pub const GAP: char = ' ';
/// A gap with a dash or a slash, between two numerals.
pub const DASH: char = '-';
const MINUS: char = '−';

/// A text in lower case, without accents, and with each gap as one mark.
#[derive(Clone, Default)]
pub struct Key {
    pub marks: Vec<char>,
    /// How sure the reader was of each mark. Empty if it did not say.
    pub weights: Vec<u8>,
    pub tokens: Vec<Token>,
}

#[derive(Clone, Copy)]
pub struct Token {
    start: u32,
    end: u32,
    pub role: Role,
}

impl Token {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Gap,
    Digits,
    Letters,
    Roman,
    Ideograph,
    Sign,
}

/// A token as the text has it, with what parts it from its neighbours.
pub struct Piece<'a> {
    pub class: Class,
    pub plain: &'a [char],
    pub is_capitalised: bool,
    pub before: &'a [char],
    pub after: &'a [char],
}

pub fn is_gap(mark: char) -> bool {
    mark == GAP || mark == DASH
}

pub fn is_roman(word: &[char]) -> bool {
    word.iter().all(|letter| matches!(letter, 'i' | 'v' | 'x'))
}

fn class_of(character: char) -> Class {
    match character {
        'a'..='z' => Class::Letters,
        '0'..='9' => Class::Digits,
        '♂' | '♀' | '☿' | '⚥' | '?' | '+' | '±' | '<' | '>' => Class::Sign,
        // These are letters to Unicode, and degrees and primes to typists.
        '\0'..='\x7f' | 'º' | '\u{2b0}'..='\u{2ff}' => Class::Gap,
        _ if character.is_numeric() => Class::Digits,
        '\u{2e80}'.. if character.is_alphabetic() => Class::Ideograph,
        _ if character.is_alphabetic() || is_combining_mark(character) => Class::Letters,
        _ => Class::Gap,
    }
}

fn plain(character: char) -> char {
    let character = narrow(character);
    if character.is_ascii() {
        return character.to_ascii_lowercase();
    }
    let mut base = None;
    // In other scripts than Latin and Greek, what Unicode splits off is no mere accent.
    if matches!(character, ..'\u{400}' | '\u{1e00}'..'\u{2000}') {
        decompose_canonical(character, |part| _ = base.get_or_insert(part));
    }
    base.unwrap_or(character).to_lowercase().next().unwrap_or(character)
}

/// The tokens' places. A letter or two that look like digits count among the digits they touch.
fn runs(plain: &[char]) -> Vec<(Class, Range<usize>)> {
    let mut runs: Vec<(Class, Range<usize>)> = Vec::with_capacity(plain.len() / 3);
    let is_digit = |place: usize| plain.get(place).is_some_and(char::is_ascii_digit);
    let mut start = 0;
    while start < plain.len() {
        let mut class = class_of(plain[start]);
        let alike = plain[start..].iter().take_while(|&&next| class_of(next) == class).count();
        let end = start + if class == Class::Ideograph { 1 } else { alike };
        if class == Class::Letters {
            let word = &plain[start..end];
            let may_be_digits = word.len() <= 2 && word.iter().all(|&c| "olisbz".contains(c));
            let touches_digit = is_digit(start.wrapping_sub(1)) || is_digit(end);
            if may_be_digits && touches_digit && word != ['i', 'i'] {
                class = Class::Digits;
            } else if is_roman(word) {
                class = Class::Roman;
            }
        }
        match runs.last_mut() {
            Some((Class::Digits, last)) if class == Class::Digits && last.end == start => {
                last.end = end;
            }
            _ if class == Class::Gap => {}
            _ => runs.push((class, start..end)),
        }
        start = end;
    }
    runs
}

impl Key {
    /// `weights` has one value for each character of `text`, or none.
    pub fn new(text: &str, weights: &[u8]) -> Self {
        let is_accent = |character| matches!(character, '\u{300}'..='\u{36f}');
        let kept = text.chars().enumerate().filter(|&(_, character)| !is_accent(character));
        let (sources, written): (Vec<usize>, Vec<char>) = kept.unzip();
        let plain: Vec<char> = written.iter().copied().map(plain).collect();
        let runs = runs(&plain);
        let piece = |(index, (class, range)): (usize, &(Class, Range<usize>))| Piece {
            class: *class,
            plain: &plain[range.clone()],
            is_capitalised: written[range.start].is_uppercase(),
            before: &written[index.checked_sub(1).map_or(0, |last| runs[last].1.end)..range.start],
            after: &written[range.end..runs.get(index + 1).map_or(plain.len(), |n| n.1.start)],
        };
        let pieces: Vec<Piece> = runs.iter().enumerate().map(piece).collect();

        let mut key = Self::default();
        key.marks.reserve_exact(plain.len());
        key.tokens.reserve_exact(runs.len());
        let weight = |place: usize| weights.get(sources[place]).copied();
        for (index, role) in roles::of(&pieces).into_iter().enumerate() {
            let (piece, range) = (&pieces[index], runs[index].1.clone());
            let gap = range.start - piece.before.len()..range.start;
            let gap_weight = gap.filter_map(weight).min();
            let negative = piece.class == Class::Digits
                && match piece.before {
                    [.., ' ' | '\n' | ',', '-' | MINUS] => true,
                    ['-' | MINUS] => index == 0,
                    _ => false,
                };
            if index > 0 && !piece.before.is_empty() {
                let dashed = piece.before.iter().any(|&character| "-–—−/".contains(character));
                let joins = key.tokens.last().is_some_and(|last| last.role.runs_into(role));
                key.marks.push(if dashed && joins && !negative { DASH } else { GAP });
                key.weights.extend(gap_weight);
            }
            if negative {
                key.push(&[MINUS], Role::Sign);
                key.weights.extend(gap_weight);
            }
            key.push(piece.plain, role);
            key.weights.extend(range.filter_map(weight));
        }
        key
    }

    fn push(&mut self, marks: &[char], role: Role) {
        let start = self.marks.len() as u32;
        self.marks.extend(marks);
        self.tokens.push(Token { start, end: self.marks.len() as u32, role });
    }

    pub fn marks_of(&self, token: &Token) -> &[char] {
        &self.marks[token.range()]
    }

    /// The marks without the gaps that mean nothing. `1.11.` is not `11.1.`, nor `I-II` `III`.
    pub fn identity(&self) -> String {
        let mut identity = String::with_capacity(self.marks.len());
        for (index, token) in self.tokens.iter().enumerate() {
            if index > 0 && self.tokens[index - 1].role.runs_into(token.role) {
                identity.push(self.marks[token.range().start - 1]);
            }
            identity.extend(self.marks_of(token));
        }
        identity
    }

    /// The key with a sign in place of some tokens.
    pub fn masking(&self, masked: Range<usize>) -> Self {
        let (mut key, mut end) = (Self::default(), 0);
        for (index, token) in self.tokens.iter().enumerate() {
            if !masked.contains(&index) {
                key.marks.extend(&self.marks[end..token.range().start]);
                key.push(self.marks_of(token), token.role);
            } else if index == masked.start {
                key.push(&['#'], Role::Sign);
            }
            end = token.range().end;
        }
        key
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(text: &str) -> String {
        Key::new(text, &[]).identity()
    }

    #[test]
    fn what_carries_meaning_survives() {
        for (text, expected) in [
            ("3.-5.VI.1912", "3-5vi1912"),
            ("12°34'N, 12º34ʹ N", "12 34n12 34n"),
            ("1,5 km; -3.35", "1 5km−3 35"),
            ("Größe ♀ Tefe\u{301}", "große♀tefe"),
            ("Москва, Алтай 台北", "москваалтай台北"),
            ("I-II. 1912", "i-ii1912"),
        ] {
            assert_eq!(identity(text), expected);
        }
    }

    #[test]
    fn any_text_has_ordered_tokens_and_a_weight_for_each_mark() {
        let (rng, alphabet) = (&mut fastrand::Rng::with_seed(1), "aIl10 .-−,\n♀é\u{301}台İº");
        let alphabet: Vec<char> = alphabet.chars().collect();
        for _ in 0..3000 {
            let text: String = (0..rng.usize(..14)).flat_map(|_| rng.choice(&alphabet)).collect();
            let key = Key::new(&text, &vec![9; text.chars().count()]);
            assert_eq!(key.weights.len(), key.marks.len(), "{text:?}");
            let in_tokens = key.tokens.iter().flat_map(|token| key.marks_of(token));
            assert!(in_tokens.eq(key.marks.iter().filter(|&&mark| !is_gap(mark))), "{text:?}");
            assert_eq!(identity(&format!("{text} .")), key.identity());
        }
    }
}
