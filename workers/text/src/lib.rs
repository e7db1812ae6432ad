//! What can be told from a label's text alone.
//!
//! [`wording`] judges one text. A `Key` cuts a text into tokens and gives each a role, and all
//! comparing rests on that: [`cluster`] gathers texts that say the same, [`groups`] those that are
//! merely alike, and [`search`] finds them by their words. [`table`], [`records`] and [`labels`] read the
//! files that people bring.

mod align;
pub mod cluster;
pub mod groups;
mod key;
pub mod labels;
pub mod records;
mod roles;
pub mod search;
pub mod table;
pub mod wording;

pub use align::{distance, distances_from, most_distant};

/// The same for texts that differ only in case, accents, spacing and punctuation.
pub fn essence(text: &str) -> String {
    key::Key::new(text, &[]).identity()
}

/// The number of the month that a word in lower case and without accents names or abbreviates.
pub fn month(word: &str) -> Option<u8> {
    let mut letters = ['\0'; 12];
    let length = letters.iter_mut().zip(word.chars()).map(|(slot, letter)| *slot = letter).count();
    roles::month(&letters[..length])
}
