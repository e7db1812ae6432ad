//! What is stored and how.
//!
//! A [`Store`] is the truth: bundles of crops and an append-only log. A [`Ledger`] reads and
//! extends that log, and keeps a [`Catalogue`], an index that can always be rebuilt. A
//! [`ResultFolder`] is a ledger on this machine. [`export`] writes the files that people read.

mod catalogue;
pub mod export;
mod folder;
pub mod ids;
mod ledger;
pub mod specimens;
pub mod store;

use std::path::PathBuf;

pub use catalogue::Catalogue;
pub use folder::ResultFolder;
pub use ledger::{Fence, Ledger};
pub use store::Store;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}: {1}")]
    File(PathBuf, std::io::Error),
    #[error("another pinscribe is using {0}")]
    InUse(PathBuf),
    #[error(
        "{0} was not written by pinscribe and would be overwritten; choose another folder for the results"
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
    #[error("report: {0}")]
    Report(#[from] minijinja::Error),
}

impl Error {
    fn at(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::File(path.into(), cause)
    }
}

pub type Result<T> = std::result::Result<T, Error>;
