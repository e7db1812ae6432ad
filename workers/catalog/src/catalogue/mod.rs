//! The SQLite index of the log and the journal.

pub(crate) mod exported;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pinscribe_proto::entry::Event;
use pinscribe_proto::{Act, JobStatus, Membership, Naming, Photo, Segment, Sighting, Stage};
use pinscribe_text::cluster::Names;
use prost::Message;
use rayon::prelude::*;
use rusqlite::{Connection, OptionalExtension, Params, Row, params};

use crate::{Book, Error, Result};

/// A catalogue of any other version is thrown away and rebuilt, so this needs no migrations.
const VERSION: u32 = 4;
const SCHEMA: &str = "
    CREATE TABLE applied (book INTEGER, segment INTEGER NOT NULL, writer INTEGER NOT NULL);
    INSERT INTO applied VALUES (0, 0, 0), (1, 0, 0);
    CREATE TABLE photos (
        image_id TEXT PRIMARY KEY, first_segment INTEGER, segment INTEGER, message BLOB NOT NULL);
    CREATE INDEX arrivals ON photos (first_segment);
    CREATE TABLE sightings (
        location TEXT PRIMARY KEY, job TEXT, failed_at INTEGER, message BLOB NOT NULL);
    CREATE INDEX failures ON sightings (location, failed_at) WHERE failed_at IS NOT NULL;
    CREATE TABLE jobs (name TEXT PRIMARY KEY, done INTEGER, failed INTEGER, segment INTEGER);
    CREATE TABLE memberships (message BLOB NOT NULL);
    CREATE TABLE namings (message BLOB NOT NULL);
    CREATE TABLE overwritten (location TEXT, successor TEXT, message BLOB NOT NULL);
    CREATE INDEX without_successor ON overwritten (location) WHERE successor IS NULL;
    CREATE TABLE acts (message BLOB NOT NULL);
";
const SIGHTING: &str = "SELECT message FROM sightings WHERE location = ?";

#[derive(Clone)]
pub struct Catalogue(Arc<Mutex<Connection>>);

impl Catalogue {
    /// Opens the file, or starts it afresh if it is unreadable.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let existing = Self::connect(path)?;
        let version = existing.lock().pragma_query_value(None, "user_version", |row| row.get(0));
        if version == Ok(VERSION) && existing.applied().is_ok() {
            return Ok(existing);
        }
        drop(existing);
        Self::afresh(path)
    }

    pub(crate) fn afresh(path: &Path) -> Result<Self> {
        std::fs::remove_file(path).map_err(Error::at(path))?;
        let fresh = Self::connect(path)?;
        let schema = [SCHEMA, exported::SCHEMA].concat();
        fresh
            .lock()
            .execute_batch(&format!("BEGIN; {schema} PRAGMA user_version = {VERSION}; COMMIT;"))?;
        Ok(fresh)
    }

    fn connect(path: &Path) -> Result<Self> {
        let connection = Connection::open(path)?;
        // The file is this process's alone, so no query need lock it. One that is no database
        // fails later.
        drop(
            connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = -65536"),
        );
        Ok(Self(Arc::new(Mutex::new(connection))))
    }

    fn lock(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Frees the pages that reading all of it has left in memory.
    pub fn empty_cache(&self) -> Result<()> {
        Ok(self.lock().release_memory()?)
    }

    /// The number and the writer of the last log segment that the catalogue has taken in.
    pub fn applied(&self) -> Result<(u64, u64)> {
        self.applied_of(Book::Log)
    }

    pub fn applied_of(&self, book: Book) -> Result<(u64, u64)> {
        let both = |row: &Row| Ok((unsigned(row, 0)?, unsigned(row, 1)?));
        Ok(self.lock().query_row(
            "SELECT segment, writer FROM applied WHERE book = ?",
            [book as u8],
            both,
        )?)
    }

    pub(crate) fn apply(&self, book: Book, number: u64, segment: &Segment) -> Result<()> {
        let (mut connection, number) = (self.lock(), number.cast_signed());
        let transaction = connection.transaction()?;
        let execute = |sql, values: &[&dyn rusqlite::ToSql]| -> Result<()> {
            Ok(transaction.prepare_cached(sql)?.execute(values).map(drop)?)
        };
        let tally = |sighting: &Sighting, change: i64| {
            jobs_of(sighting).try_for_each(|(job, failed)| {
                execute(
                    "INSERT INTO jobs VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO
                     UPDATE SET done = done + ?2, failed = failed + ?3, segment = ?4",
                    params![job, change * i64::from(!failed), change * i64::from(failed), number],
                )
            })
        };
        let forget = |location: &str| -> Result<Option<Sighting>> {
            let Some(old) = messages(&transaction, SIGHTING, [location])?.pop() else {
                return Ok(None);
            };
            tally(&old, -1)?;
            execute("DELETE FROM sightings WHERE location = ?", params![location])?;
            Ok(Some(old))
        };
        let replace = |seen: &Sighting| {
            let Some(old) = forget(&seen.location)? else { return Ok(()) };
            if old.error.is_empty() && old.image_id != seen.image_id {
                let sql = "INSERT INTO overwritten VALUES (?, NULL, ?)";
                execute(sql, params![old.location, old.encode_to_vec()])?;
            }
            execute(
                "UPDATE overwritten SET successor = nullif(?, '')
                 WHERE location = ? AND successor IS NULL",
                params![seen.image_id, seen.location],
            )
        };
        for entry in &segment.entries {
            match &entry.event {
                Some(Event::Photo(photo)) => execute(
                    "INSERT INTO photos VALUES (?1, ?2, ?2, ?3)
                     ON CONFLICT DO UPDATE SET segment = ?2, message = ?3",
                    params![photo.image_id, number, photo.encode_to_vec()],
                ),
                Some(Event::Sighting(seen)) => {
                    replace(seen)?;
                    tally(seen, 1)?;
                    let failed_at = seen.ticket().failure.as_ref().map(|failure| failure.stage);
                    execute(
                        "INSERT INTO sightings VALUES (?, ?, ?, ?)",
                        params![seen.location, seen.ticket().job, failed_at, seen.encode_to_vec()],
                    )
                }
                Some(Event::Forgotten(location)) => forget(location).map(drop),
                Some(Event::Act(act)) => {
                    execute("INSERT INTO acts VALUES (?)", params![act.encode_to_vec()])
                }
                Some(Event::Membership(member)) => {
                    execute("INSERT INTO memberships VALUES (?)", params![member.encode_to_vec()])
                }
                Some(Event::Naming(naming)) => {
                    execute("INSERT INTO namings VALUES (?)", params![naming.encode_to_vec()])
                }
                None => Err(Error::Damaged("the log has an entry of an unknown kind".into())),
            }?;
        }
        let writer = segment.writer.cast_signed();
        execute(
            "UPDATE applied SET segment = ?, writer = ? WHERE book = ?",
            params![number, writer, book as u8],
        )?;
        Ok(transaction.commit()?)
    }

    pub fn photo(&self, image_id: &str) -> Result<Option<Photo>> {
        let sql = "SELECT message FROM photos WHERE image_id = ?";
        // Decoding takes longer than fetching, so other threads may fetch meanwhile.
        let bytes: Option<Vec<u8>> =
            self.lock().prepare_cached(sql)?.query_row([image_id], |row| row.get(0)).optional()?;
        bytes.map(|bytes| Photo::decode(&bytes[..]).map_err(damaged)).transpose()
    }

    /// The photo of a sighting that did not fail.
    pub fn photo_of(&self, sighting: &Sighting) -> Result<Photo> {
        self.photo(&sighting.image_id)?
            .ok_or_else(|| Error::Damaged(format!("the log has no result for {}", sighting.path)))
    }

    /// The photos of the images that the segment with this number was the first to record.
    pub fn arrivals(&self, segment: u64) -> Result<Vec<Photo>> {
        let sql = "SELECT message FROM photos WHERE first_segment = ?";
        messages(&self.lock(), sql, [segment.cast_signed()])
    }

    /// Whether the image's photo may have been recorded after the segment with this number.
    pub fn changed_since(&self, image_id: &str, segment: u64) -> Result<bool> {
        let sql = "SELECT 1 FROM photos WHERE image_id = ? AND segment > ?";
        Ok(self.lock().prepare_cached(sql)?.exists(params![image_id, segment.cast_signed()])?)
    }

    pub fn has_photos(&self) -> Result<bool> {
        Ok(self.lock().prepare_cached("SELECT 1 FROM sightings")?.exists([])?)
    }

    pub fn sighting(&self, location: &str) -> Result<Option<Sighting>> {
        Ok(messages(&self.lock(), SIGHTING, [location])?.pop())
    }

    /// Some of the sightings whose locations sort after `after`, in that order.
    pub fn sightings_after(&self, after: &str) -> Result<Vec<Sighting>> {
        let sql = "SELECT message FROM sightings WHERE location > ? ORDER BY location LIMIT 1000";
        messages(&self.lock(), sql, [after])
    }

    /// In the order of their paths, with `2` before `10`.
    pub fn sightings(&self) -> Result<Vec<Sighting>> {
        let mut sightings = self.sightings_after("")?;
        while let Some(last) = sightings.last()
            && let page = self.sightings_after(&last.location)?
            && !page.is_empty()
        {
            sightings.extend(page);
        }
        sightings.par_sort_by(|a, b| natord::compare(&a.path, &b.path));
        Ok(sightings)
    }

    /// Like [`Self::sightings_after`], for files that failed in `job`, or in any if that is empty.
    pub fn failures_after(&self, job: &str, after: &str) -> Result<Vec<Sighting>> {
        let sql = "SELECT message FROM sightings INDEXED BY failures
            WHERE failed_at IS NOT NULL AND location > ?1 AND ?2 IN ('', job)
            ORDER BY location LIMIT 100";
        messages(&self.lock(), sql, [after, job])
    }

    pub fn failures_at(&self, stage: Stage) -> Result<u64> {
        let sql = "SELECT count(*) FROM sightings WHERE failed_at = ?";
        Ok(self.lock().query_row(sql, [i32::from(stage)], |row| unsigned(row, 0))?)
    }

    /// How many files each job has finished, the most recently changed first.
    pub fn jobs(&self) -> Result<Vec<JobStatus>> {
        let sql =
            "SELECT name, done, failed FROM jobs WHERE done + failed > 0 ORDER BY segment DESC";
        let job = |row: &Row| {
            let (name, done, failed) = (row.get(0)?, unsigned(row, 1)?, unsigned(row, 2)?);
            Ok(JobStatus { name, done, failed, ..JobStatus::default() })
        };
        Ok(self.lock().prepare_cached(sql)?.query_map([], job)?.collect::<rusqlite::Result<_>>()?)
    }

    /// Oldest first.
    pub fn memberships(&self) -> Result<Vec<Membership>> {
        messages(&self.lock(), "SELECT message FROM memberships ORDER BY rowid", [])
    }

    /// The files that another image took the place of, each with that image's id. Oldest first.
    pub fn overwritten(&self) -> Result<Vec<(Sighting, String)>> {
        let (connection, from) =
            (self.lock(), "FROM overwritten WHERE successor NOT NULL ORDER BY rowid");
        let old = messages(&connection, &format!("SELECT message {from}"), [])?;
        let mut successors = connection.prepare(&format!("SELECT successor {from}"))?;
        let successors = successors.query_map([], |row| row.get(0))?;
        old.into_iter().zip(successors).map(|(old, successor)| Ok((old, successor?))).collect()
    }

    /// The journal, without so many of its first acts.
    pub fn acts_after(&self, count: usize) -> Result<Vec<Act>> {
        messages(
            &self.lock(),
            "SELECT message FROM acts WHERE rowid > ? ORDER BY rowid",
            [count as i64],
        )
    }

    pub fn cluster_names(&self) -> Result<Names> {
        let sql = "SELECT message FROM namings ORDER BY rowid";
        let namings: Vec<Naming> = messages(&self.lock(), sql, [])?;
        Ok(namings.into_iter().flat_map(|new| new.variants.into_iter().zip(new.clusters)).collect())
    }
}

/// A file counts in its batch, and in the job that last processed it again. True means failed.
fn jobs_of(sighting: &Sighting) -> impl Iterator<Item = (&str, bool)> {
    let ticket = sighting.ticket();
    let batch = (sighting.batch.as_str(), !sighting.error.is_empty());
    let again = (ticket.job.as_str(), ticket.failure.is_some());
    let jobs = [Some(batch), (again.0 != batch.0).then_some(again)];
    jobs.into_iter().flatten().filter(|(name, _)| !name.is_empty())
}

fn unsigned(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

fn messages<M: Message + Default>(
    connection: &Connection,
    sql: &str,
    values: impl Params,
) -> Result<Vec<M>> {
    let mut statement = connection.prepare_cached(sql)?;
    let rows = statement.query_map(values, |row| Ok(M::decode(row.get_ref(0)?.as_blob()?)))?;
    rows.map(|row| row?.map_err(damaged)).collect()
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Damaged(format!("catalogue: {cause}"))
}
