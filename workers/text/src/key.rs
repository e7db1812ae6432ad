//! Reduces a text to what must agree for two labels to say the same.

use std::ops::Range;

/// Lower-case letters, digits and signs that carry meaning. Case, spacing and punctuation are
/// left out, except where they part two numbers.
#[derive(Default)]
pub struct Key {
    pub characters: Vec<char>,
    pub confidences: Vec<f32>,
    /// Where the words are that are no numerals.
    pub words: Vec<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Number,
    Roman,
    Word,
    Sign,
}

fn class_of(character: char) -> Option<Token> {
    match character {
        '♂' | '♀' | '☿' | '?' | '+' | '±' | '<' | '>' => Some(Token::Sign),
        _ if character.is_numeric() => Some(Token::Number),
        _ if character.is_alphabetic() => Some(Token::Word),
        _ => None,
    }
}

impl Key {
    /// Characters beyond the end of `confidences` count as sure.
    pub fn new(text: &str, confidences: &[f32]) -> Self {
        let sure = confidences.iter().copied().chain(std::iter::repeat(1.0));
        let text: Vec<(char, f32)> = text.chars().zip(sure).collect();
        let mut key = Self::default();
        let (mut previous, mut gap) = (None, &text[..0]);
        for run in text.chunk_by(|a, b| class_of(a.0) == class_of(b.0)) {
            let Some(mut token) = class_of(run[0].0) else {
                gap = run;
                continue;
            };
            if run.iter().all(|(character, _)| "IVXivx".contains(*character)) {
                token = Token::Roman;
            }
            let dashed = gap.iter().any(|(character, _)| "-–—−/".contains(*character));
            let negative = token == Token::Number
                && match gap {
                    [.., (' ' | '\n' | ',', _), ('-' | '−', _)] => true,
                    [('-' | '−', _)] => previous.is_none(),
                    _ => false,
                };
            // `1.11.` is not `11.1.`, and `I-II` is not `III`.
            if negative
                || (previous == Some(token) && matches!(token, Token::Number | Token::Roman))
            {
                key.push(if dashed { '-' } else { '.' }, 1.0);
            }
            let start = key.characters.len();
            for &(character, confidence) in run {
                character.to_lowercase().for_each(|lower| key.push(lower, confidence));
            }
            if token == Token::Word {
                key.words.push(start..key.characters.len());
            }
            (previous, gap) = (Some(token), &[]);
        }
        key
    }

    fn push(&mut self, character: char, confidence: f32) {
        self.characters.push(character);
        self.confidences.push(confidence);
    }
}
