//! What can be told from a label's text alone.
//!
//! [`wording`] judges one text. A `Key` cuts a text into tokens and gives each a role, and all
//! comparing rests on that: [`cluster`] gathers texts that say the same, [`groups`] those that are
//! merely alike, [`search`] finds them by their words, and [`events`] matches them to known
//! collecting events. [`table`], [`records`] and [`labels`] read the files that people bring.

mod align;
pub mod cluster;
mod dates;
pub mod events;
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
