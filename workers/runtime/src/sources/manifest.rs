//! Files that a manifest names.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use futures_util::{StreamExt, TryStreamExt};
use pinscribe_stages::mapping::{self, Listed};

use super::{Source, Sources, bucket, files, in_background};

const LOOKUPS_AT_ONCE: usize = 16;

pub fn is_manifest(input: &Path) -> bool {
    let extension = input.extension().unwrap_or_default().to_ascii_lowercase();
    ["txt", "csv", "tsv"].iter().any(|known| extension == *known) && input.is_file()
}

async fn source(folder: PathBuf, listed: Listed) -> Result<Source> {
    let source = match bucket::address(Path::new(&listed.image)) {
        Some(address) => {
            bucket::at(address).await.with_context(|| format!("line {}", listed.line))?
        }
        None => files::at(&folder.join(listed.image.replace('\\', "/"))),
    };
    Ok(Source { path: listed.image, placement: listed.placement, ..source })
}

/// The whole manifest is checked first, so that a faulty one hands over nothing.
pub async fn listed_in(manifest: &Path) -> Result<Sources> {
    let (path, folder) = (manifest.to_owned(), manifest.parent().unwrap_or(manifest).to_owned());
    let mut rows = mapping::manifest(|| File::open(manifest))?;
    let first = rows.next().context("it names no images")??;
    rows.try_for_each(|row| row.map(drop))?;
    drop(rows);
    let line = first.line;
    let first = source(folder.clone(), first).await?;
    if let Err(cause) = first.object {
        bail!(
            "line {line}: {}: {cause}. A manifest has one path a line, or a column headed \
             \"image\", and its paths start from its own folder",
            first.path
        );
    }
    let rows = in_background(move |give| {
        for row in mapping::manifest(|| File::open(&path))? {
            if !give(row?) {
                break;
            }
        }
        Ok(())
    });
    Ok(rows.map_ok(move |row| source(folder.clone(), row)).try_buffered(LOOKUPS_AT_ONCE).boxed())
}
