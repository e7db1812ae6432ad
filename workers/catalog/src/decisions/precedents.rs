//! What decisions on earlier labels mean for a label that reads the same.

use std::hash::BuildHasher;

use pinscribe_proto::{Covered, Decision, Verdict};
use pinscribe_text::search::words;
use pinscribe_text::{essence, month};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Decisions, Made, Mention};

/// The same for texts that say the same. It is not stored.
pub fn text_key(text: &str) -> u64 {
    FxBuildHasher.hash_one(essence(text))
}

pub enum Precedent<'a> {
    /// People have confirmed what such a label says.
    Inherit(&'a Made, &'a Covered),
    /// A label that read the same turned out to say this.
    Warn(&'a str),
}

#[derive(Clone)]
struct Entry {
    /// One of the labels that read so.
    mention: Mention,
    text_key: u64,
    is_safe: bool,
}

/// By the key of a reading.
#[derive(Clone, Default)]
pub struct Precedents(FxHashMap<u64, Vec<Entry>>);

/// All in which one true label differs from the next: numbers, months and signs.
fn figures(text: &str) -> Vec<String> {
    let is_figure = |word: &String| {
        !word.chars().all(char::is_alphabetic)
            || word.chars().all(|letter| "ivx".contains(letter))
            || month(word).is_some()
            || word.len() == 1
    };
    words(text).into_iter().filter(is_figure).collect()
}

impl Precedents {
    pub fn add(&mut self, at: u32, decision: &Decision) {
        if decision.verdict() != Verdict::Text {
            return;
        }
        let mut copies: FxHashMap<&str, usize> = FxHashMap::default();
        decision.labels.iter().for_each(|covered| *copies.entry(&covered.text).or_default() += 1);
        let mut seen = FxHashSet::default();
        for (place, covered) in (0..).zip(&decision.labels) {
            for reading in [&covered.read, &covered.text] {
                if reading.is_empty() || !seen.insert((reading, &covered.text)) {
                    continue;
                }
                let (key, text_key) = (text_key(reading), text_key(&covered.text));
                // One label's misreading may be another's true text; that of several is the reader's.
                let is_slip = || {
                    copies[covered.text.as_str()] > 1 && figures(reading) == figures(&covered.text)
                };
                let is_safe = decision.is_whole && (key == text_key || is_slip());
                self.0.entry(key).or_default().push(Entry {
                    mention: (at, place),
                    text_key,
                    is_safe,
                });
            }
        }
    }
}

impl Decisions {
    pub fn precedent(&self, reading: &str) -> Option<Precedent<'_>> {
        if self.precedents.0.is_empty() {
            return None;
        }
        let key = text_key(reading);
        let stands = |entry: &&Entry| {
            let covered = self.mentioned(entry.mention).1;
            let now = self.ruling(&covered.label).settled;
            self.all[entry.mention.0 as usize].counts()
                && now.is_some_and(|(_, now)| now.text == covered.text)
        };
        let entries = Vec::from_iter(self.precedents.0.get(&key)?.iter().rev().filter(stands));
        let agree = entries.iter().all(|entry| entry.text_key == entries[0].text_key);
        match entries.iter().find(|entry| entry.is_safe && agree) {
            Some(entry) => {
                let (made, covered) = self.mentioned(entry.mention);
                Some(Precedent::Inherit(made, covered))
            }
            None => entries
                .iter()
                .find(|entry| entry.text_key != key)
                .map(|entry| Precedent::Warn(&self.mentioned(entry.mention).1.text)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::text;
    use super::*;

    fn after(made: &[Decision], reading: &str) -> String {
        let mut decisions = Decisions::default();
        made.iter().for_each(|decision| decisions.add(decision.clone(), String::new(), 0));
        match decisions.precedent(reading) {
            Some(Precedent::Inherit(_, covered)) => format!("is {}", covered.text),
            Some(Precedent::Warn(text)) => format!("may be {text}"),
            None => String::new(),
        }
    }

    #[test]
    fn only_what_is_safe_is_inherited() {
        let both = |read, to| text("1", &[("a", read), ("b", read)], to);
        assert_eq!(after(&[both("Tefe 3.V.", "Tefé 3.V.")], "TEFE 3 V"), "is Tefé 3.V.");
        assert_eq!(after(&[both("Tcfe 3.V.", "Tefé 3.V.")], "Tcfe 3.V."), "is Tefé 3.V.");
        assert_eq!(after(&[both("Tefe 3.V.", "Tefé 8.V.")], "Tefe 3.V."), "may be Tefé 8.V.");
        assert_eq!(after(&[text("1", &[("a", "Weber")], "Webb")], "Weber"), "may be Webb");
        assert_eq!(
            after(&[both("Weber", "Webb"), text("2", &[("c", "Weber")], "Weber")], "Weber"),
            "may be Webb"
        );
        assert_eq!(after(&[Decision { is_whole: false, ..both("Tefe", "Tefe") }], "Tefe"), "");
        assert_eq!(after(&[Decision { waits: true, ..both("Tefe", "Tefe") }], "Tefe"), "");
        let again = Decision { id: "2".into(), ..both("Tcfe", "Tefé") };
        assert_eq!(after(&[both("Tcfe", "Tofe"), again], "Tcfe"), "is Tefé");
    }
}
