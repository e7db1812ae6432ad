//! From the frames of an invertebrate to its size, taxon and dry mass. All of it is synchronous
//! and knows nothing of files or queues.
//!
//! [`machine`] tells specimens from the paths of their frames and from BIODISCOVER's tables.
//! [`frames`] finds and measures the animal in each frame. An [`Embedder`] turns some frames into
//! [`View`]s, on which a [`classifier`] is trained or run. [`taxonomy`], [`biomass`] and
//! [`containers`] work on what comes of that, and [`experiments`] says how good it is.

pub mod biomass;
pub mod classifier;
pub mod containers;
pub mod experiments;
pub mod frames;
pub mod machine;
pub mod networks;
mod numbers;
pub mod taxonomy;

pub use networks::{Embedder, View};
use pinscribe_text::table::TableError;
use pinscribe_vision::ModelError;
use unicode_normalization::UnicodeNormalization;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Table(#[from] TableError),
    #[error("line {0}: {1}")]
    Line(u64, String),
    #[error("{0}")]
    Refused(String),
}

pub type Result<T> = std::result::Result<T, Error>;

/// The same for names of a taxon that differ only in case, spaces, underscores, a last full stop or
/// how their accents are stored.
pub fn taxon_key(name: &str) -> String {
    let name = String::from_iter(name.nfkc()).to_lowercase().replace('_', " ");
    Vec::from_iter(name.split_whitespace()).join(" ").trim_end_matches('.').into()
}
