//! Lists the specimens in folders or `s3://` prefixes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use futures_util::TryStreamExt;
use pinscribe_invertebrates::machine::{self, Tables};
use pinscribe_proto::{Animal, Frame};
use pinscribe_runtime::sources::{self, PassedOver, Source};

const MOST_FAULTS_SHOWN: usize = 5;

#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// Each image is a specimen, rather than each folder.
    pub is_one_frame_each: bool,
    /// In place of the machine's own.
    pub px_per_mm: Option<f32>,
}

async fn files_of(input: &Path, root: &Path) -> Result<Vec<Source>> {
    let mut files: Vec<Source> = sources::found_in(input).try_collect().await?;
    for path in machine::files_above(root) {
        // Most of these are not there, and a bucket may forbid looking.
        let found = sources::at(&path.to_string_lossy()).await.ok();
        files.extend(found.filter(|file| file.fault().is_none()));
    }
    Ok(files)
}

async fn add_table(tables: &mut Tables, file: &Source, say: &impl Fn(&str)) {
    let faults = file.read().await.map_or_else(|cause| vec![cause], |bytes| tables.add(&bytes));
    for fault in faults.iter().take(MOST_FAULTS_SHOWN) {
        say(&format!("passed over in {}: {fault}", file.path));
    }
    if faults.len() > MOST_FAULTS_SHOWN {
        say(&format!("and {} more", faults.len() - MOST_FAULTS_SHOWN));
    }
}

/// Their frames are named, but not yet read.
pub async fn find(inputs: &[PathBuf], layout: Layout, say: impl Fn(&str)) -> Result<Vec<Animal>> {
    let (mut all, mut locations, mut passed_over) = (vec![], HashSet::new(), PassedOver::default());
    for input in inputs {
        let root = sources::location_of(input);
        let root = PathBuf::from(root.with_context(|| format!("cannot list {}", input.display()))?);
        ensure!(!root.is_file(), "{} is a file; give the folder that it is in", input.display());
        let (mut tables, mut images) = (Tables::default(), vec![]);
        for file in files_of(input, &root).await? {
            if machine::is_table(&file.location) {
                add_table(&mut tables, &file, &say).await;
            } else if file.is_stray().await {
                passed_over.add(file.extension());
            } else {
                let Source { path, location, version, .. } = file;
                images.push(Frame { path, location, version, ..Frame::default() });
            }
        }
        for mut animal in machine::animals_in(&root, images, layout.is_one_frame_each) {
            tables.describe(&mut animal);
            animal.px_per_mm = layout.px_per_mm.or(animal.px_per_mm);
            all.extend(locations.insert(animal.location.clone()).then_some(animal));
        }
    }
    passed_over.notice().inspect(|notice| say(notice));
    ensure!(!all.is_empty(), "found no JPEG, PNG, TIFF or WebP frames");
    all.sort_by(|a, b| natord::compare(&a.location, &b.location));
    Ok(all)
}
