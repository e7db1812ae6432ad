//! A label's tokens, and which finder has claimed each.

use std::ops::{Index, Range};

use pinscribe_text::wording::narrow;
use rustc_hash::FxHashMap;
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

use crate::vocabulary::{self, Cue};

/// Of tokens, or of a text's bytes.
pub type Span = Range<usize>;

const LONGEST_PHRASE: usize = 6;
/// Parts a label's statements, as citations of labels do.
const DIVIDER: char = ';';

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Lower,
    /// Begins with a capital, or is in a script that has none.
    Title,
    Upper,
    Number,
    Mark(char),
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Gap {
    None,
    Space,
    Line,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Claim {
    Free,
    /// A country, state or county.
    Place,
    /// A distance, which is no elevation or date but stays in the locality.
    Distance,
    Date,
    People,
    Other,
}

#[derive(Clone)]
pub struct Token {
    bytes: Span,
    folded: Span,
    pub kind: Kind,
    /// What comes before it.
    pub gap: Gap,
    pub part: usize,
    pub claim: Claim,
    /// The cue that it begins, and where that ends.
    pub cue: Option<(Cue, usize)>,
}

/// Stands before the first token and after the last, so that finders can look freely around.
static EDGE: Token = Token {
    bytes: 0..0,
    folded: 0..0,
    kind: Kind::Mark(DIVIDER),
    gap: Gap::Line,
    part: usize::MAX,
    claim: Claim::Other,
    cue: None,
};

impl Token {
    pub fn is_word(&self) -> bool {
        matches!(self.kind, Kind::Lower | Kind::Title | Kind::Upper)
    }

    pub fn is_capitalised(&self) -> bool {
        matches!(self.kind, Kind::Title | Kind::Upper)
    }

    pub fn is_number(&self) -> bool {
        self.kind == Kind::Number
    }

    pub fn is_mark(&self) -> bool {
        matches!(self.kind, Kind::Mark(_))
    }

    pub fn is(&self, marks: &str) -> bool {
        matches!(self.kind, Kind::Mark(mark) if marks.contains(mark))
    }

    pub fn is_free(&self) -> bool {
        self.claim == Claim::Free
    }

    pub fn is_glued(&self) -> bool {
        self.gap == Gap::None
    }

    pub fn starts_line(&self) -> bool {
        self.gap == Gap::Line
    }

    pub fn cue(&self) -> Option<Cue> {
        self.cue.map(|(cue, _)| cue)
    }
}

pub struct Scan<'a> {
    pub text: &'a str,
    /// The words and numbers in lower case and without accents, each followed by a space.
    folded: String,
    tokens: Vec<Token>,
}

impl Index<usize> for Scan<'_> {
    type Output = Token;

    fn index(&self, at: usize) -> &Token {
        self.tokens.get(at).unwrap_or(&EDGE)
    }
}

/// The place before `at`, which for the first token is the edge.
pub fn before(at: usize) -> usize {
    at.wrapping_sub(1)
}

fn kind_of(character: char) -> Kind {
    match character {
        '0'..='9' => Kind::Number,
        '’' | '‘' | '´' | '`' | '′' | 'ʹ' | 'ʼ' => Kind::Mark('\''),
        '″' | 'ʺ' | '“' | '”' | '„' => Kind::Mark('"'),
        'º' | '˚' => Kind::Mark('°'),
        '‐'..='―' | '−' => Kind::Mark('-'),
        '·' => Kind::Mark('.'),
        '•' | '|' | '«' | '»' => Kind::Mark(DIVIDER),
        _ if character.is_lowercase() || is_combining_mark(character) => Kind::Lower,
        _ if character.is_uppercase() => Kind::Upper,
        _ if character.is_alphabetic() => Kind::Title,
        _ => Kind::Mark(character),
    }
}

fn fold(character: char, into: &mut String) {
    if character.is_ascii() {
        return into.push(character.to_ascii_lowercase());
    }
    decompose_canonical(character, |part| match part {
        'ß' => into.push_str("ss"),
        _ if is_combining_mark(part) => {}
        _ => into.extend(part.to_lowercase()),
    });
}

impl<'a> Scan<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut scan = Self::without_cues(text);
        vocabulary::mark_cues(&mut scan);
        scan
    }

    fn without_cues(text: &'a str) -> Self {
        let mut folded = String::with_capacity(text.len() * 3 / 2);
        let mut tokens: Vec<Token> = Vec::with_capacity(text.len() / 2);
        let (mut gap, mut part) = (Gap::Line, 0);
        for (start, written) in text.char_indices() {
            let (character, end) = (narrow(written), start + written.len_utf8());
            // Transcribers write a line's end as a backslash.
            if character.is_whitespace() || character == '\\' {
                let breaks = matches!(character, '\n' | '\\');
                part += usize::from(breaks && gap == Gap::Line && !tokens.is_empty());
                gap = if breaks || gap == Gap::Line { Gap::Line } else { Gap::Space };
                continue;
            }
            let mut kind = kind_of(character);
            let last = tokens.last_mut().filter(|_| gap == Gap::None);
            match (last, kind) {
                (Some(last), Kind::Lower | Kind::Title | Kind::Upper | Kind::Number)
                    if !last.is_mark() && last.is_number() == (kind == Kind::Number) =>
                {
                    if last.kind == Kind::Upper && character.is_lowercase() {
                        last.kind = Kind::Title;
                    }
                    folded.pop();
                    fold(character, &mut folded);
                    (last.bytes.end, last.folded.end) = (end, folded.len());
                }
                (last, _) => {
                    let is_seconds = last.is_some_and(|last| last.is_number()) && written != '“';
                    if kind == Kind::Mark('"') && !is_seconds {
                        kind = Kind::Mark(DIVIDER);
                    }
                    part += usize::from(kind == Kind::Mark(DIVIDER));
                    let from = folded.len();
                    if !matches!(kind, Kind::Mark(_)) {
                        fold(character, &mut folded);
                    }
                    let (bytes, folded, claim) = (start..end, from..folded.len(), Claim::Free);
                    tokens.push(Token { bytes, folded, kind, gap, part, claim, cue: None });
                }
            }
            if !matches!(kind, Kind::Mark(_)) {
                folded.push(' ');
            }
            gap = Gap::None;
        }
        Self { text, folded, tokens }
    }

    /// What a phrase is looked up by.
    pub fn key(phrase: &str) -> String {
        let mut folded = Scan::without_cues(phrase).folded;
        folded.pop();
        folded
    }

    pub fn all(&self) -> Span {
        0..self.tokens.len()
    }

    /// In lower case and without accents. Empty for a mark.
    pub fn word(&self, at: usize) -> &str {
        &self.folded[self[at].folded.clone()]
    }

    /// Whether the token is among the words of `list`, which are parted by spaces.
    pub fn is_among(&self, at: usize, list: &str) -> bool {
        let word = self.word(at).as_bytes();
        !word.is_empty() && list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed == word)
    }

    /// The words of the tokens, as [`Self::key`] gives them.
    pub fn words(&self, tokens: Span) -> &str {
        self.folded[self[tokens.start].folded.start..self[tokens.end - 1].folded.end].trim_end()
    }

    pub fn number(&self, at: usize) -> Option<u32> {
        self.word(at).parse().ok().filter(|_| self[at].is_free())
    }

    /// A number that may have a fraction: its value, its places and its end.
    pub fn decimal(&self, at: usize, points: &str) -> Option<(f64, usize, usize)> {
        let whole = f64::from(self.number(at)?);
        let (point, places) = (&self[at + 1], self.word(at + 2).len());
        let is_joined = point.is(points) && point.is_glued() && self[at + 2].is_glued();
        match self.word(at + 2).parse::<u64>().ok().filter(|_| is_joined) {
            Some(fraction) => {
                Some((whole + fraction as f64 / 10f64.powi(places as i32), places, at + 3))
            }
            None => Some((whole, 0, at + 1)),
        }
    }

    /// The first place from `at` on that is none of these marks.
    pub fn past(&self, at: usize, marks: &str) -> usize {
        (at..self.tokens.len()).find(|&at| !self[at].is(marks)).unwrap_or(self.tokens.len().max(at))
    }

    /// The last place before `at` that is none of these marks.
    pub fn back(&self, at: usize, marks: &str) -> usize {
        (0..at).rfind(|&at| !self[at].is(marks)).unwrap_or(usize::MAX)
    }

    /// `end`, moved past the full stop of an abbreviation.
    pub fn with_dot(&self, end: usize) -> usize {
        end + usize::from(self[end].is(".") && self[end].is_glued())
    }

    pub fn line_start(&self, at: usize) -> usize {
        let starts = |at: usize| self[at].starts_line() || self[at].part != self[before(at)].part;
        (0..=at).rfind(|&at| starts(at)).unwrap_or(0)
    }

    pub fn line_end(&self, at: usize) -> usize {
        let ends = |&next: &usize| self[next].starts_line() || self[next].part != self[at].part;
        (at + 1..).find(ends).unwrap_or(at + 1)
    }

    /// Whether nothing that belongs to the same phrase comes before `at`.
    pub fn opens_clause(&self, at: usize) -> bool {
        let last = &self[before(at)];
        self[at].starts_line() || !last.is_free() || last.is(",;:()[]/-")
    }

    /// Whether nothing that belongs to the same phrase comes at `end`.
    pub fn closes_clause(&self, end: usize) -> bool {
        let next = &self[self.with_dot(end)];
        next.starts_line() || !next.is_free() || next.is(",;:()[]/-\"#")
    }

    pub fn are_free(&self, mut tokens: Span) -> bool {
        tokens.all(|at| self[at].is_free())
    }

    pub fn claim(&mut self, tokens: Span, claim: Claim) {
        let end = tokens.end.min(self.tokens.len());
        self.tokens[tokens.start.min(end)..end].iter_mut().for_each(|token| token.claim = claim);
    }

    pub fn set_cue(&mut self, tokens: Span, cue: Cue) {
        self.tokens[tokens.start].cue = Some((cue, tokens.end));
    }

    /// The cues that no finder has claimed, with their tokens.
    pub fn cues(&self) -> Vec<(Cue, Span)> {
        let cues = self.all().filter_map(|at| self[at].cue.map(|(cue, end)| (cue, at..end)));
        cues.filter(|(_, tokens)| self.are_free(tokens.clone())).collect()
    }

    /// The cue whose last word is at `last`, and where it starts.
    pub fn cue_ending(&self, last: usize) -> Option<(Cue, usize)> {
        let ends_here = |at: usize| self[at].cue.filter(|cue| cue.1 == last + 1).map(|c| (c.0, at));
        self.tokens.get(last)?;
        (last.saturating_sub(LONGEST_PHRASE)..=last).find_map(ends_here)
    }

    pub fn bytes(&self, tokens: Span) -> Span {
        self[tokens.start].bytes.start..self[tokens.end.min(self.tokens.len()) - 1].bytes.end
    }

    /// The tokens that lie in these bytes, or partly so.
    pub fn tokens_in(&self, bytes: &Span) -> Span {
        self.tokens.partition_point(|token| token.bytes.end <= bytes.start)
            ..self.tokens.partition_point(|token| token.bytes.start < bytes.end)
    }

    pub fn raw(&self, at: usize) -> &'a str {
        &self.text[self[at].bytes.clone()]
    }

    /// The tokens as they are written, on one line.
    pub fn written(&self, tokens: Span) -> String {
        let mut text = String::with_capacity(self.bytes(tokens.clone()).len());
        for at in tokens.clone() {
            let goes_on = self[at].starts_line() && self[before(at)].is("-");
            if at > tokens.start && !self[at].is_glued() && !goes_on {
                text.push(' ');
            }
            text.push_str(self.raw(at));
        }
        text
    }

    /// The longest of the phrases that begins at `at`, and its end.
    pub fn phrase<'p, T>(
        &self,
        at: usize,
        phrases: &'p FxHashMap<String, T>,
    ) -> Option<(&'p T, usize)> {
        let (mut last, mut found) = (at, None);
        for _ in 0..LONGEST_PHRASE {
            if !self[last].is_word() || !self[last].is_free() || self[last].part != self[at].part {
                break;
            }
            found = phrases.get(self.words(at..last + 1)).map(|value| (value, last + 1)).or(found);
            last = self.past(last + 1, ".-'&");
        }
        found
    }
}
