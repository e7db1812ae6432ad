//! Turns label texts into Darwin Core terms, and never guesses.
//!
//! A [`Parser`] cuts one label into a `Scan` of tokens, whose finders (`dates`, `coordinates`,
//! `people`, `taxa`, `places` and others) each claim theirs. The label's [`Role`] limits what goes
//! into its [`Reading`]. A [`Record`] puts the readings of one specimen together under the
//! [`Conventions`], and lists each [`Problem`] that a person must settle.

mod calendar;
mod catalog_numbers;
mod collecting;
mod coordinates;
mod corrections;
mod dates;
mod determinations;
mod elevation;
pub mod events;
mod gazetteer;
mod label;
mod lexicon;
pub mod lists;
mod locality;
mod mentions;
mod numbers;
mod owners;
mod people;
mod places;
mod reading;
mod record;
mod scan;
mod taxa;
mod terms;
mod traits;
mod vocabulary;

pub use calendar::{Conventions, DateOrder, Interval, Years};
pub use catalog_numbers::{CatalogPattern, PatternError};
pub use dates::whole_date;
pub use label::Parser;
pub use lexicon::Lexicon;
pub use reading::{Reading, Role};
pub use record::{Cause, Evidence, Given, Identification, Problem, Record, Source, Value};
pub use terms::Term;
