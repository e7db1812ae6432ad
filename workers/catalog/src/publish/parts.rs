//! The store's record of what each export held.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use pinscribe_proto::{ExportPart, ExportRow, ExportRows};
use prost::Message;

use crate::store::encode;
use crate::{Error, Journal, Ledger, Result};

pub fn packed(rows: Vec<ExportRow>) -> bytes::Bytes {
    let mut packer = DeflateEncoder::new(vec![], Compression::fast());
    let rows =
        packer.write_all(&ExportRows { rows }.encode_to_vec()).and_then(|()| packer.finish());
    encode(&ExportPart { rows: rows.expect("writing to memory does not fail") })
}

/// Brings the catalogue's index of exported records up to date. Only those who make records need it.
pub async fn index_exports(ledger: &Ledger, journal: &Journal) -> Result<()> {
    for (number, (_, export)) in (1..).zip(&journal.exports) {
        for key in &export.parts {
            if ledger.catalogue.has_export_part(key)? {
                continue;
            }
            let (part, mut bytes) = (ledger.store.get::<ExportPart>(key).await?, vec![]);
            let damaged =
                |cause: &dyn ToString| Error::Damaged(format!("{key}: {}", cause.to_string()));
            DeflateDecoder::new(&part.rows[..])
                .read_to_end(&mut bytes)
                .map_err(|cause| damaged(&cause))?;
            let ExportRows { rows } =
                ExportRows::decode(&bytes[..]).map_err(|cause| damaged(&cause))?;
            ledger.catalogue.add_export_part(key, &export.target, number, &rows)?;
        }
    }
    Ok(())
}
