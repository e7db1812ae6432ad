//! The store's record of what each export held.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use futures_util::future::try_join_all;
use pinscribe_proto::{ExportPart, ExportRow, ExportRows};
use prost::Message;
use rayon::prelude::*;

use crate::store::encode;
use crate::{Error, Journal, Ledger, Result};

const PARTS_A_COMMIT: usize = 32;

pub fn packed(rows: Vec<ExportRow>) -> bytes::Bytes {
    let mut packer = DeflateEncoder::new(vec![], Compression::fast());
    let rows =
        packer.write_all(&ExportRows { rows }.encode_to_vec()).and_then(|()| packer.finish());
    encode(&ExportPart { rows: rows.expect("writing to memory does not fail") })
}

fn unpacked((part, key): (ExportPart, &String)) -> Result<Vec<ExportRow>> {
    let (damaged, mut bytes) = (|cause: String| Error::Damaged(format!("{key}: {cause}")), vec![]);
    DeflateDecoder::new(&part.rows[..])
        .read_to_end(&mut bytes)
        .map_err(|cause| damaged(cause.to_string()))?;
    Ok(ExportRows::decode(&bytes[..]).map_err(|cause| damaged(cause.to_string()))?.rows)
}

/// Brings the catalogue's index of exported records up to date. Only those who make records need it.
pub async fn index_exports(ledger: &Ledger, journal: &Journal) -> Result<()> {
    for (number, (_, export)) in (1..).zip(&journal.exports) {
        for keys in export.parts.chunks(PARTS_A_COMMIT) {
            if !ledger.catalogue.has_export_part(&keys[0])? {
                let parts = try_join_all(keys.iter().map(|key| ledger.store.get(key))).await?;
                let rows =
                    parts.into_par_iter().zip(keys).map(unpacked).collect::<Result<Vec<_>>>()?;
                let rows = Vec::from_iter(rows.into_iter().flatten());
                ledger.catalogue.add_export_parts(keys, &export.target, number, &rows)?;
            }
        }
    }
    Ok(())
}
