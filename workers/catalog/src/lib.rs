//! What is stored and how.
//!
//! A [`Store`] is the truth: bundles of crops, a log of what the stages found, and a [`Journal`] of
//! what people said. A [`Ledger`] reads and extends those two, and keeps a [`Catalogue`], an index
//! that can always be rebuilt. A [`ResultFolder`] is a ledger on this machine.
//!
//! [`Holdings`] are the photos that count, as specimens, and a [`Collection`] makes their records.
//! [`export`] writes the files that people read, and [`publish`] those that other systems import.

mod catalogue;
pub mod collection;
pub mod decisions;
pub mod export;
mod folder;
mod holdings;
pub mod ids;
mod journal;
mod ledger;
pub mod manifest;
pub mod merge;
pub mod opinions;
pub mod profile;
pub mod publish;
pub mod specimens;
pub mod standing;
pub mod store;

use std::path::PathBuf;

pub use catalogue::Catalogue;
pub use collection::Collection;
pub use folder::{ResultFolder, STORE};
pub use holdings::Holdings;
pub use journal::Journal;
pub use ledger::{Book, Fence, Follower, Ledger};
pub use store::Store;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}: {1}")]
    File(PathBuf, std::io::Error),
    #[error("another pinscribe is using {0}")]
    InUse(PathBuf),
    #[error(
        "{0} was not written by pinscribe and would be overwritten; choose another place for the results"
    )]
    WouldOverwrite(PathBuf),
    #[error("{0} has format {1}, which needs a newer pinscribe")]
    NewerFormat(String, String),
    #[error("another writer has added to the log")]
    Overtaken,
    #[error("the store is damaged: {0}")]
    Damaged(String),
    #[error(transparent)]
    Store(#[from] object_store::Error),
    #[error("catalogue: {0}")]
    Catalogue(#[from] rusqlite::Error),
    #[error("{0}: {1}")]
    Setting(&'static str, String),
    #[error("{0}")]
    Refused(String),
    #[error("workbook: {0}")]
    Workbook(#[from] rust_xlsxwriter::XlsxError),
    #[error("report: {0}")]
    Report(#[from] minijinja::Error),
}

impl Error {
    fn at(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::File(path.into(), cause)
    }
}

pub type Result<T> = std::result::Result<T, Error>;
