//! The words that labels tend to have, for choosing among the readings of a doubtful one.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::taxa::is_genus;

/// Shorter words are too many, and too like each other, to say anything.
const SHORTEST: usize = 4;

static BUILT_IN: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
    let vocabulary = include_str!("../data/vocabulary.txt").lines();
    let phrases = vocabulary.filter_map(|line| Some(line.split_once(" = ")?.1));
    phrases.chain([include_str!("../data/places.tsv")]).flat_map(words_in).collect()
});

static MISSHAPEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        [g-z] \p{Ll}* [01] \p{Ll}* $ | [0-9] [OIl] [0-9]  # a figure for a letter, or the reverse
        | ^ \p{Lu} \p{Ll}{2,} \p{Lu} \p{Ll}* $            # a letter in the wrong case
        | ^ \p{Lu}{2,} \p{Ll} \p{Lu}* $ | ^ \p{Lu} \p{Ll} \p{Lu}{2,} $
        | ^ [VX] [I1l]{0,2} [1l] I* $ | ^ [1l] [VX] $     # a Roman month
        | ^ [vx] [i1l]{0,2} [1l] i* $";
    Regex::new(pattern).expect("the pattern is valid")
});

fn words_in(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|mark: char| !mark.is_alphabetic());
    words.filter(|word| word.chars().count() >= SHORTEST).map(str::to_lowercase)
}

#[derive(Default)]
pub struct Lexicon {
    own: FxHashSet<String>,
}

impl Lexicon {
    /// Knows places, genera, months and the usual terms, and every word in `own`.
    pub fn new(own: &str) -> Self {
        Self { own: words_in(own).collect() }
    }

    /// The natural logarithm of how much likelier this run of letters and figures is than any other.
    pub fn plausibility(&self, word: &str) -> f32 {
        let (length, lower) = (word.chars().count(), word.to_lowercase());
        let is_listed = || {
            self.own.contains(&lower)
                || BUILT_IN.contains(&lower)
                || pinscribe_text::month(&lower).is_some()
                || (word.starts_with(char::is_uppercase) && is_genus(&lower))
        };
        match length {
            _ if MISSHAPEN.is_match(word) => -3.0,
            SHORTEST if is_listed() => 2.0,
            _ if length > SHORTEST && is_listed() => 4.0,
            _ => 0.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn listed_words_are_likelier_and_misshapen_ones_less_so() {
        let lexicon = Lexicon::new("surname\nFruhstorfer, H.");
        for (words, sign) in [
            ("Canyon DOUGLAS Bombus August Fruhstorfer Türkei", 1.0),
            ("Canyen bombus Šurvey 1650m 66b896 McCoy VIII 11 E1", 0.0),
            ("Powel1 Berke1ey MazOurka PARDo EsSEX V111 Xl 1X vil 19O7", -1.0),
        ] {
            for word in words.split(' ') {
                assert_eq!(lexicon.plausibility(word).clamp(-1.0, 1.0), sign, "{word}");
            }
        }
    }
}
