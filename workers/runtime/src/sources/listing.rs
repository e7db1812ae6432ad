//! All the photos of a run in one process.

use std::collections::{BTreeMap, HashSet};
use std::path::{MAIN_SEPARATOR, PathBuf};

use anyhow::{Context, Result};
use futures_util::TryStreamExt;

use super::{Source, bucket, found_in, location_of};

/// How many files of each extension are no images.
#[derive(Default)]
pub struct PassedOver(BTreeMap<String, usize>);

impl PassedOver {
    pub fn add(&mut self, extension: String) {
        *self.0.entry(extension).or_default() += 1;
    }

    pub fn notice(&self) -> Option<String> {
        let kind = |(extension, count): (&String, &usize)| match extension.as_str() {
            "" => format!("{count} without extension"),
            _ => format!("{count} .{}", extension.escape_debug()),
        };
        let kinds = self.0.iter().map(kind).collect::<Vec<_>>().join(", ");
        (!kinds.is_empty()).then(|| format!("passed over, as not JPEG, PNG, TIFF or WebP: {kinds}"))
    }
}

#[derive(Default)]
pub struct Listing {
    pub sources: Vec<Source>,
    pub passed_over: PassedOver,
    /// The start of the locations in each folder or prefix that was listed.
    roots: Vec<String>,
    locations: HashSet<String>,
}

impl Listing {
    pub async fn of(inputs: &[PathBuf]) -> Result<Self> {
        let mut listing = Self::default();
        for input in inputs {
            let root =
                location_of(input).with_context(|| format!("cannot list {}", input.display()))?;
            let separator = if bucket::address(input).is_some() { '/' } else { MAIN_SEPARATOR };
            listing.roots.push(format!("{root}{separator}"));
            let mut sources = found_in(input);
            while let Some(source) = sources.try_next().await? {
                if source.is_stray().await {
                    listing.passed_over.add(source.extension());
                } else if listing.locations.insert(source.location.clone()) {
                    listing.sources.push(source);
                }
            }
        }
        listing.sources.sort_by(|a, b| a.location.cmp(&b.location));
        Ok(listing)
    }

    /// Whether a file was once at `location`, in a place just listed, and is there no more.
    pub(crate) fn misses(&self, location: &str) -> bool {
        !self.locations.contains(location)
            && self.roots.iter().any(|root| location.starts_with(root))
    }
}
