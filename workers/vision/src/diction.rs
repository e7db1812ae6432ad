//! Chooses among the readings of a doubtful word by which is a likelier word.

use std::borrow::Borrow;

use pinscribe_text::wording::VOUCHED;

use crate::ctc::{Character, Evidence};

/// For a run of letters and figures, the natural logarithm of how much likelier it is than others.
pub type Plausibility<'a> = &'a dyn Fn(&str) -> f32;

/// A word this plausible is taken as read, unless a rival is too or a letter is weaker than `LEANING`.
const TELLING: f32 = 4.0;
/// No word is plausible enough to outweigh a character as sure as this.
pub const BEYOND_DOUBT: f32 = 0.98;
const LEANING: f32 = 0.6;
const DOUBTS_A_WORD: usize = 3;
const MOST_RIVALS: usize = 24;

pub fn is_space(character: &Character) -> bool {
    character.value == ' '
}

/// The words with a sure space between each two.
pub fn spaced<Word: Borrow<[Character]>>(words: &[Word]) -> Vec<Character> {
    words.join(&Character { value: ' ', confidence: 1.0 })
}

fn runs(word: &[Character], plausibility: Plausibility) -> f32 {
    let text = String::from_iter(word.iter().map(|character| character.value));
    text.split(|mark: char| !mark.is_alphanumeric())
        .filter(|run| run.len() > 1)
        .map(plausibility)
        .sum()
}

/// The word with one of its weakest characters replaced, dropped or given a neighbour, or with one
/// character for two.
fn variants(word: &[Character], alphabet: &[char]) -> Vec<Vec<Character>> {
    let mut weakest =
        Vec::from_iter((0..word.len()).filter(|&at| word[at].confidence < BEYOND_DOUBT));
    weakest.sort_by(|&a, &b| word[a].confidence.total_cmp(&word[b].confidence));
    let mut variants = vec![];
    for &at in weakest.iter().take(DOUBTS_A_WORD) {
        let spans = [at..at + 1, at..at, at + 1..at + 1, at..at + 2];
        for span in spans.into_iter().filter(|span| span.end <= word.len()) {
            variants.extend(alphabet.iter().map(|&value| {
                let new = [Character { value, confidence: LEANING }];
                [&word[..span.start], &new, &word[span.end..]].concat()
            }));
        }
        let mut shorter = [&word[..at], &word[at + 1..]].concat();
        if let Some(beside) = shorter.get_mut(at.saturating_sub(1)) {
            beside.confidence = beside.confidence.min(LEANING);
            variants.push(shorter);
        }
    }
    variants
}

/// A word changes only to one that the readers nearly wrote, and then stays in doubt.
pub fn choose(
    line: &[Character],
    evidence: &Evidence,
    plausibility: Plausibility,
) -> Vec<Character> {
    let mut words = Vec::from_iter(line.split(is_space).map(<[_]>::to_vec));
    let alphabet = evidence.alphabet();
    for at in 0..words.len() {
        let own = runs(&words[at], plausibility);
        let variants = variants(&words[at], &alphabet).into_iter();
        let is_other = |word: &Vec<Character>| {
            word.iter().map(|c| c.value).ne(words[at].iter().map(|c| c.value))
        };
        let mut rivals =
            Vec::from_iter(variants.filter(is_other).map(|word| (runs(&word, plausibility), word)));
        rivals.retain(|&(rival, _)| rival > own);
        rivals.sort_by(|a, b| b.0.total_cmp(&a.0));
        rivals.truncate(MOST_RIVALS);
        let support = |word: &[Character]| {
            let (before, after) = (words[..at].iter().flatten(), words[at + 1..].iter().flatten());
            evidence.log_likelihood(before.chain(word).chain(after))
        };
        let standing = if rivals.is_empty() { 0.0 } else { own + support(&words[at]) };
        let scored = rivals.into_iter().map(|(rival, word)| (rival + support(&word), word));
        match scored.filter(|(score, _)| *score > standing).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, better)) => words[at] = better,
            None => confirm(&mut words[at], &alphabet, plausibility),
        }
    }
    spaced(&words)
}

fn confirm(word: &mut [Character], alphabet: &[char], plausibility: Plausibility) {
    let spelling =
        |run: &[Character]| String::from_iter(run.iter().map(|character| character.value));
    for run in word.split_mut(|character| !character.value.is_alphanumeric()) {
        let (weakest, own) = (run.iter().map(|c| c.confidence).fold(1.0, f32::min), spelling(run));
        let is_rival = |variant: &Vec<Character>| {
            let other = spelling(variant);
            other.to_lowercase() != own.to_lowercase() && plausibility(&other) >= TELLING
        };
        if (LEANING..VOUCHED).contains(&weakest)
            && plausibility(&own) >= TELLING
            && !variants(run, alphabet).iter().any(is_rival)
        {
            run.iter_mut()
                .for_each(|character| character.confidence = character.confidence.max(VOUCHED));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ctc::Lattice;

    fn chosen(steps: &str, listed: &[&str]) -> (String, bool) {
        let lattice = Lattice::sketch(steps);
        let read =
            Vec::from_iter(lattice.best_reading().into_iter().map(|(character, _)| character));
        let plausibility = |word: &str| if listed.contains(&word) { TELLING } else { 0.0 };
        let line = choose(&read, &Evidence(vec![(&lattice, 1.0)]), &plausibility);
        (line.iter().map(|c| c.value).collect(), line.iter().all(|c| c.confidence >= VOUCHED))
    }

    #[test]
    fn a_listed_word_wins_only_where_the_image_supports_it() {
        assert_eq!(chosen("a, ,C,a,n,y,e7|o3,n", &["Canyon"]), ("a Canyon".into(), false));
        assert_eq!(chosen("C,a,n,i6,y,o,n", &["Canyon"]), ("Canyon".into(), false));
        assert_eq!(chosen("o, ,C,a,n,y,e7|a3,n", &["Canyon"]), ("o Canyen".into(), false));
        assert_eq!(chosen("o, ,C,a,n,y,e,n", &["Canyon"]), ("o Canyen".into(), true));
    }

    #[test]
    fn a_listed_word_is_sure_unless_its_rival_is_listed_too() {
        let steps = "B,o,m,b,u7|a3,s";
        assert_eq!(chosen(steps, &["Bombus"]), ("Bombus".into(), true));
        assert_eq!(chosen(steps, &["Bombus", "Bombas"]), ("Bombus".into(), false));
    }

    #[test]
    fn no_word_is_lost_and_no_character_invented() {
        let rng = &mut fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let choices = ["a", "b7", "c6|a3", "b3", "_", " ", ".6"];
            let steps = Vec::from_iter((0..rng.usize(1..12)).map(|_| rng.choice(choices).unwrap()))
                .join(",");
            let (plain, text) = (chosen(&steps, &[]).0, chosen(&steps, &["ab", "aca", "dd"]).0);
            assert_eq!(plain.split_whitespace().count(), text.split_whitespace().count());
            assert!(text.chars().all(|character| steps.contains(character)), "{text}");
        }
    }
}
