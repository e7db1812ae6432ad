//! Exports that are asked for in the app. Each is kept in the store as one zip, so that a
//! recorded export is not lost with a broken download.

use std::fs::File;
use std::io::{self, Cursor};

use anyhow::Result;
use futures_util::TryStreamExt;
use pinscribe_catalog::publish::{self, Format, Request};
use serde::Deserialize;
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::desk::Desk;
use crate::refusal::{Answer, Refusal};

const FOLDER: &str = "downloads";

#[derive(Deserialize)]
pub struct Order {
    format: String,
    #[serde(default)]
    changes: bool,
}

fn zipped(files: &[std::path::PathBuf]) -> Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(vec![]));
    for path in files {
        let mut file = File::open(path)?;
        let options = SimpleFileOptions::default()
            .large_file(file.metadata()?.len() > u64::from(u32::MAX / 2));
        zip.start_file(path.file_name().unwrap_or_default().to_string_lossy(), options)?;
        io::copy(&mut file, &mut zip)?;
    }
    Ok(zip.finish()?.into_inner())
}

impl Desk {
    pub(crate) async fn export(&self, order: Order) -> Answer<Value> {
        let format = Format::ALL.into_iter().find(|format| format.name() == order.format);
        let format = format.ok_or_else(|| Refusal::invalid("There is no such format."))?;
        let (_turn, folder) = (self.exporting.lock().await, tempfile::tempdir()?);
        let stem = format!("{}-{}", chrono::Utc::now().format("%Y%m%d-%H%M%S%3f"), format.name());
        let path = folder.path().join(&stem).with_extension(format.extension());
        let request = Request { only_changes: order.changes, ..Request::new(format, path) };
        request.check().map_err(|cause| Refusal::invalid(cause.to_string()))?;
        let (ledger, name) = (self.ledger.clone(), format!("{stem}.files.zip"));
        let key = format!("{FOLDER}/{name}");
        let outcome = self.afresh(move |collection, runtime| {
            let outcome =
                runtime.block_on(publish::publish(&ledger, &collection, &request, &|_| ()))?;
            runtime.block_on(ledger.store.put(&key, zipped(&outcome.files)?.into()))?;
            drop(folder);
            Ok(outcome)
        });
        let outcome = outcome.await?;
        Ok(
            json!({"name": name, "written": outcome.written, "held_back": outcome.held_back, "withdrawn": outcome.withdrawn}),
        )
    }

    /// The newest first.
    pub(crate) async fn downloads(&self) -> Answer<Vec<String>> {
        let mut names: Vec<String> = self.ledger.store.names(FOLDER, "").try_collect().await?;
        names.sort_by(|a, b| b.cmp(a));
        Ok(names)
    }

    pub(crate) async fn download(&self, name: &str) -> Answer<bytes::Bytes> {
        if !self.downloads().await?.iter().any(|known| known == name) {
            return Err(Refusal::gone());
        }
        Ok(self.ledger.store.bytes(&format!("{FOLDER}/{name}")).await?)
    }
}
