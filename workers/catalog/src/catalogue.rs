//! The SQLite index of the log.

use std::path::Path;

use pinscribe_proto::entry::Event;
use pinscribe_proto::{Membership, Photo, Segment, Sighting};
use prost::Message;
use rusqlite::{Connection, Params, params};

use crate::{Error, Result};

/// A catalogue of any other version is thrown away and rebuilt, so this needs no migrations.
const VERSION: u32 = 1;
const SCHEMA: &str = "
    CREATE TABLE applied (segment INTEGER NOT NULL);
    INSERT INTO applied VALUES (0);
    CREATE TABLE photos (image_id TEXT PRIMARY KEY, message BLOB NOT NULL);
    CREATE TABLE sightings (location TEXT PRIMARY KEY, message BLOB NOT NULL);
    CREATE TABLE memberships (message BLOB NOT NULL);
";

pub struct Catalogue(Connection);

impl Catalogue {
    /// Opens the file, or starts it afresh if it is unreadable or ahead of the log.
    pub(crate) fn open(path: &Path, last_segment: u64) -> Result<Self> {
        let existing = Self(Connection::open(path)?);
        let version = existing.0.pragma_query_value(None, "user_version", |row| row.get(0));
        if version == Ok(VERSION) && existing.applied().is_ok_and(|applied| applied <= last_segment)
        {
            return Ok(existing);
        }
        drop(existing);
        std::fs::remove_file(path).map_err(Error::at(path))?;
        let connection = Connection::open(path)?;
        connection
            .execute_batch(&format!("BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT;"))?;
        Ok(Self(connection))
    }

    /// The number of the last log segment that the catalogue has taken in.
    pub(crate) fn applied(&self) -> Result<u64> {
        let segment: i64 = self.0.query_row("SELECT segment FROM applied", [], |row| row.get(0))?;
        Ok(segment.unsigned_abs())
    }

    pub(crate) fn apply_next(&mut self, segment: &Segment) -> Result<()> {
        let transaction = self.0.transaction()?;
        let execute =
            |sql, values: &[&dyn rusqlite::ToSql]| transaction.prepare_cached(sql)?.execute(values);
        for entry in &segment.entries {
            match &entry.event {
                Some(Event::Photo(photo)) => execute(
                    "REPLACE INTO photos VALUES (?, ?)",
                    params![photo.image_id, photo.encode_to_vec()],
                ),
                Some(Event::Sighting(sighting)) => execute(
                    "REPLACE INTO sightings VALUES (?, ?)",
                    params![sighting.location, sighting.encode_to_vec()],
                ),
                Some(Event::Forgotten(location)) => {
                    execute("DELETE FROM sightings WHERE location = ?", params![location])
                }
                Some(Event::Membership(member)) => {
                    execute("INSERT INTO memberships VALUES (?)", params![member.encode_to_vec()])
                }
                None => {
                    return Err(Error::Damaged("the log has an entry of an unknown kind".into()));
                }
            }?;
        }
        execute("UPDATE applied SET segment = segment + 1", &[])?;
        Ok(transaction.commit()?)
    }

    pub fn photo(&self, image_id: &str) -> Result<Option<Photo>> {
        Ok(self.messages("SELECT message FROM photos WHERE image_id = ?", [image_id])?.pop())
    }

    /// The photo of a sighting that did not fail.
    pub fn photo_of(&self, sighting: &Sighting) -> Result<Photo> {
        self.photo(&sighting.image_id)?
            .ok_or_else(|| Error::Damaged(format!("the log has no result for {}", sighting.path)))
    }

    pub fn sighting(&self, location: &str) -> Result<Option<Sighting>> {
        Ok(self.messages("SELECT message FROM sightings WHERE location = ?", [location])?.pop())
    }

    /// In the order of their paths, with `2` before `10`.
    pub fn sightings(&self) -> Result<Vec<Sighting>> {
        let mut sightings: Vec<Sighting> =
            self.messages("SELECT message FROM sightings ORDER BY location", [])?;
        sightings.sort_by(|a, b| natord::compare(&a.path, &b.path));
        Ok(sightings)
    }

    /// Oldest first.
    pub fn memberships(&self) -> Result<Vec<Membership>> {
        self.messages("SELECT message FROM memberships ORDER BY rowid", [])
    }

    fn messages<M: Message + Default>(&self, sql: &str, values: impl Params) -> Result<Vec<M>> {
        let mut statement = self.0.prepare_cached(sql)?;
        let rows = statement.query_map(values, |row| Ok(M::decode(row.get_ref(0)?.as_blob()?)))?;
        rows.map(|row| row?.map_err(|cause| Error::Damaged(format!("catalogue: {cause}"))))
            .collect()
    }
}
