//! Where reference rulers are kept: in a folder of the user's, and in a store.
//!
//! Each is one file, `NAME.HASH.ruler`, so that a listing tells whether any has changed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use pinscribe_catalog::store::{decode, encode};
use pinscribe_catalog::{Error, Result, Store, ids};
use pinscribe_proto::Reference;
use pinscribe_stages::references::References;

use crate::assets::install;

/// The store's copy of the last `--rulers` folder.
pub const GIVEN: &str = "rulers-given";
/// Those that were marked in the review app.
pub const MARKED: &str = "rulers";
const EXTENSION: &str = "ruler";
const MOST: usize = 10_000;
const REQUESTS_AT_ONCE: usize = 16;

pub struct File {
    name: String,
    bytes: Bytes,
}

impl File {
    pub fn of(reference: &Reference) -> Self {
        Self::named(&reference.name, encode(reference))
    }

    fn named(name: &str, bytes: Bytes) -> Self {
        Self { name: format!("{}{}.{EXTENSION}", start_of(name), &ids::sha256(&bytes)[..8]), bytes }
    }
}

/// How the files of a name begin. Names that differ only in letter case are one.
fn start_of(name: &str) -> String {
    let name = name.trim().to_lowercase();
    let safe =
        String::from_iter(name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }));
    if safe == name {
        format!("{safe}.")
    } else {
        format!("{safe}_{}.", &ids::sha256(name.as_bytes())[..6])
    }
}

fn paths_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    let is_hidden = |path: &Path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    paths.retain(|path| {
        path.extension().is_some_and(|end| end.eq_ignore_ascii_case(EXTENSION)) && !is_hidden(path)
    });
    Ok(paths)
}

pub fn read_folder(folder: &Path) -> anyhow::Result<Vec<File>> {
    let paths = paths_in(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    anyhow::ensure!(paths.len() <= MOST, "{} has more than {MOST} references", folder.display());
    let read = |path: &PathBuf| {
        let bytes =
            Bytes::from(fs::read(path).with_context(|| format!("cannot read {}", path.display()))?);
        let reference = decode::<Reference>(bytes.clone(), "it")
            .with_context(|| format!("cannot use {}", path.display()))?;
        anyhow::Ok(File::named(&reference.name, bytes))
    };
    let mut files = paths.iter().map(read).collect::<anyhow::Result<Vec<_>>>()?;
    files.sort_by(|a, b| a.name.cmp(&b.name));
    files.dedup_by(|a, b| a.name == b.name);
    Ok(files)
}

/// Returns whether it took the place of another of its name.
pub fn add_to_folder(folder: &Path, reference: &Reference) -> anyhow::Result<bool> {
    let (file, start) = (File::of(reference), start_of(&reference.name));
    install(&folder.join(&file.name), &file.bytes)?;
    let is_older = |path: &PathBuf| {
        path.file_name()
            .and_then(|name| name.to_str())
            .is_some_and(|name| name.starts_with(&start) && name != file.name)
    };
    let older = Vec::from_iter(paths_in(folder)?.into_iter().filter(is_older));
    older.iter().try_for_each(fs::remove_file)?;
    Ok(!older.is_empty())
}

fn id_of(mut names: Vec<&str>) -> String {
    names.sort_unstable();
    if names.is_empty() {
        String::new()
    } else {
        ids::sha256(names.concat().as_bytes())[..12].into()
    }
}

pub fn opened(files: &[File]) -> Result<References> {
    let messages =
        files.iter().map(|file| decode(file.bytes.clone(), &file.name)).collect::<Result<_>>()?;
    let id = id_of(files.iter().map(|file| file.name.as_str()).collect());
    References::new(messages, id)
        .map_err(|cause| Error::Damaged(format!("a reference ruler: {cause}")))
}

/// Each with its folder.
async fn names_in(store: &Store, folders: &[&'static str]) -> Result<Vec<(&'static str, String)>> {
    let mut all = vec![];
    for &folder in folders {
        all.extend(
            store.names(folder, "").map_ok(|name| (folder, name)).try_collect::<Vec<_>>().await?,
        );
    }
    all.sort_by(|a, b| a.1.cmp(&b.1));
    Ok(all)
}

async fn fetch(store: &Store, names: Vec<(&'static str, String)>) -> Result<Vec<File>> {
    let get = |(folder, name)| async move {
        Ok(File { bytes: store.bytes(&format!("{folder}/{name}")).await?, name })
    };
    stream::iter(Vec::from_iter(names.into_iter().map(get)))
        .buffered(REQUESTS_AT_ONCE)
        .try_collect()
        .await
}

pub async fn if_changed(store: &Store, held: &References) -> Result<Option<References>> {
    let names = names_in(store, &[GIVEN, MARKED]).await?;
    if id_of(names.iter().map(|(_, name)| name.as_str()).collect()) == held.id {
        return Ok(None);
    }
    opened(&fetch(store, names).await?).map(Some)
}

pub async fn in_store(store: &Store) -> Result<References> {
    Ok(if_changed(store, &References::default()).await?.unwrap_or_default())
}

pub async fn list(store: &Store, folder: &'static str) -> Result<Vec<Reference>> {
    let files = fetch(store, names_in(store, &[folder]).await?).await?;
    files.into_iter().map(|file| decode(file.bytes, &file.name)).collect()
}

/// Makes `files` the store's given references.
pub async fn mirror(store: &Store, files: &[File]) -> Result<()> {
    let there = Vec::from_iter(names_in(store, &[GIVEN]).await?.into_iter().map(|(_, name)| name));
    for file in files.iter().filter(|file| there.binary_search(&file.name).is_err()) {
        store.put(&format!("{GIVEN}/{}", file.name), file.bytes.clone()).await?;
    }
    for name in there.iter().filter(|name| files.iter().all(|file| file.name != **name)) {
        store.delete(&format!("{GIVEN}/{name}")).await?;
    }
    Ok(())
}

/// In place of any of its name that was marked before.
pub async fn mark(store: &Store, reference: &Reference) -> Result<()> {
    let file = File::of(reference);
    store.put(&format!("{MARKED}/{}", file.name), file.bytes).await?;
    remove_where(store, &[MARKED], |name| {
        name.starts_with(&start_of(&reference.name)) && name != file.name
    })
    .await
    .map(drop)
}

/// Returns whether there was one.
pub async fn remove(store: &Store, name: &str) -> Result<bool> {
    remove_where(store, &[GIVEN, MARKED], |file| file.starts_with(&start_of(name))).await
}

async fn remove_where(
    store: &Store,
    folders: &[&'static str],
    goes: impl Fn(&str) -> bool,
) -> Result<bool> {
    let mut names = names_in(store, folders).await?;
    names.retain(|(_, name)| goes(name));
    for (folder, name) in &names {
        store.delete(&format!("{folder}/{name}")).await?;
    }
    Ok(!names.is_empty())
}
