//! What can be told from a label's text alone.
//!
//! [`wording`] judges one text. [`cluster`] groups texts that say the same, comparing them by the
//! keys of `key`. [`table`] reads the tables that people bring.

pub mod cluster;
mod key;
pub mod table;
pub mod wording;
