//! The folders of `pinscribe taxa`, which are kept apart from those of labels.

use std::fs;
use std::path::Path;

use super::Destination;
use crate::{Error, Result, STORE};

pub const NAMES: [&str; 4] = ["specimens.jsonl", "specimens.csv", "frames.csv", "samples.csv"];
const MARKER: &str = ".pinscribe-taxa";
const CROPS_MARKER: &str = ".pinscribe-frames";

pub fn exists(folder: &Path) -> bool {
    folder.join(MARKER).exists()
}

/// Both kinds of folder have a `specimens.jsonl`.
pub(crate) fn refuse(folder: &Path) -> Result<()> {
    let cause = || format!("{} holds invertebrates, and is for `pinscribe taxa`", folder.display());
    if exists(folder) { Err(Error::Refused(cause())) } else { Ok(()) }
}

fn mark(folder: &Path, marker: &str) -> Result<()> {
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(folder.join(marker), ""))
        .map_err(Error::at(folder))
}

/// Makes the folder one for invertebrates, unless that would overwrite something.
pub fn claim(folder: &Path) -> Result<()> {
    if exists(folder) {
        return Ok(());
    }
    if Destination::exists(folder) {
        return Err(Error::Refused(format!(
            "{} holds labels; choose another folder",
            folder.display()
        )));
    }
    Destination::refuse_to_overwrite(folder, NAMES.into_iter().chain([STORE]))?;
    mark(folder, MARKER)
}

/// Likewise for cropped frames, which are passed over when the folder above them is read.
pub fn claim_for_crops(folder: &Path) -> Result<()> {
    if !holds_crops(folder) {
        Destination::refuse_to_overwrite(folder, [""])?;
    }
    mark(folder, CROPS_MARKER)
}

pub(crate) fn is_own(path: &Path) -> bool {
    NAMES.iter().any(|name| path.ends_with(name)) && path.parent().is_some_and(exists)
}

pub fn holds_crops(folder: &Path) -> bool {
    folder.join(CROPS_MARKER).exists()
}
