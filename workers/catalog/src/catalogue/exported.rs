//! The index of what exports have told their targets.

use std::collections::HashMap;

use pinscribe_proto::ExportRow;
use rusqlite::{OptionalExtension, params};

use super::{Catalogue, unsigned};
use crate::Result;

pub(super) const SCHEMA: &str = "
    CREATE TABLE export_parts (key TEXT PRIMARY KEY);
    CREATE TABLE exported (
        occurrence_id TEXT PRIMARY KEY, specimen TEXT, catalog_number TEXT,
        event_id TEXT, event_key INTEGER, record TEXT);
    CREATE TABLE sent (target TEXT, export INTEGER, occurrence_id TEXT, fingerprints BLOB);
";

/// An occurrence as it was last exported, to whichever target.
pub struct Exported {
    pub occurrence_id: String,
    pub specimen: String,
    pub catalog_number: String,
    pub(crate) event_id: String,
    pub(crate) event_key: u64,
}

impl Catalogue {
    pub(crate) fn has_export_part(&self, key: &str) -> Result<bool> {
        Ok(self.lock().prepare_cached("SELECT 1 FROM export_parts WHERE key = ?")?.exists([key])?)
    }

    /// The parts must come in the order of their exports.
    pub(crate) fn add_export_parts(
        &self,
        keys: &[String],
        target: &str,
        export: usize,
        rows: &[ExportRow],
    ) -> Result<()> {
        let mut connection = self.lock();
        let transaction = connection.transaction()?;
        for key in keys {
            transaction.execute("INSERT INTO export_parts VALUES (?)", [key])?;
        }
        for row in rows {
            let fingerprints =
                Vec::from_iter(row.fingerprints.iter().flat_map(|print| print.to_le_bytes()));
            let mut send = transaction.prepare_cached("INSERT INTO sent VALUES (?, ?, ?, ?)")?;
            send.execute(params![target, export as i64, row.occurrence_id, fingerprints])?;
            if !row.record.is_empty() {
                let mut keep = transaction
                    .prepare_cached("REPLACE INTO exported VALUES (?, ?, ?, ?, ?, ?)")?;
                keep.execute(params![
                    row.occurrence_id,
                    row.specimen,
                    row.catalog_number,
                    row.event_id,
                    row.event_key.cast_signed(),
                    row.record
                ])?;
            }
        }
        Ok(transaction.commit()?)
    }

    /// The most recently exported last.
    pub(crate) fn exported(&self) -> Result<Vec<Exported>> {
        let connection = self.lock();
        let mut all = connection.prepare(
            "SELECT occurrence_id, specimen, catalog_number, event_id, event_key FROM exported ORDER BY rowid",
        )?;
        let rows = all.query_map([], |row| {
            Ok(Exported {
                occurrence_id: row.get(0)?,
                specimen: row.get(1)?,
                catalog_number: row.get(2)?,
                event_id: row.get(3)?,
                event_key: unsigned(row, 4)?,
            })
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    pub(crate) fn exported_record(&self, occurrence_id: &str) -> Result<Option<String>> {
        let sql = "SELECT record FROM exported WHERE occurrence_id = ?";
        Ok(self
            .lock()
            .prepare_cached(sql)?
            .query_row([occurrence_id], |row| row.get(0))
            .optional()?)
    }

    /// By occurrence id, the fingerprints of the lines that a target had after an export.
    pub(crate) fn sent(&self, target: &str, export: usize) -> Result<HashMap<String, Vec<u64>>> {
        let connection = self.lock();
        let sql =
            "SELECT occurrence_id, fingerprints, export FROM sent WHERE target = ? ORDER BY rowid";
        let (mut statement, mut sent) = (connection.prepare(sql)?, HashMap::new());
        let mut rows = statement.query([target])?;
        while let Some(row) = rows.next()? {
            if unsigned(row, 2)? <= export as u64 {
                let bytes: Vec<u8> = row.get(1)?;
                sent.insert(
                    row.get(0)?,
                    Vec::from_iter(
                        bytes.as_chunks().0.iter().map(|&print| u64::from_le_bytes(print)),
                    ),
                );
            }
        }
        sent.retain(|_, fingerprints: &mut Vec<u64>| !fingerprints.is_empty());
        Ok(sent)
    }
}
