//! A store's append-only log and journal, with a catalogue that follows them.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use pinscribe_proto::act::Deed;
use pinscribe_proto::entry::Event;
use pinscribe_proto::{Act, Entry, Segment};
use tokio::sync::Mutex;

use crate::store::{decode, encode};
use crate::{Catalogue, Error, Result, Store};

/// Each run of this many segments is stored again as one volume, which is quicker to fetch.
const VOLUME: u64 = 256;
/// Segments that hold more than this together are large enough to fetch one by one.
const MOST_VOLUME_ENTRIES: usize = 16_000;
const MOST_BYTES_KEPT: usize = 16 << 20;
const FETCHES_AT_ONCE: usize = 8;

#[derive(Clone, Copy)]
pub enum Book {
    /// What the stages found. It has one writer.
    Log,
    /// What people said and did. Anyone may add to it.
    Journal,
}

/// What keeps a second writer from writing over the first.
pub enum Fence {
    /// The log's writer holds a lock, and those of the journal take turns by locking this file.
    Lock(PathBuf),
    /// A segment is written only where none is.
    CreateOnly,
}

pub struct Ledger {
    pub store: Store,
    pub catalogue: Catalogue,
    fence: Fence,
    writer: u64,
    /// Held while the catalogue moves on.
    advancing: Mutex<Kept>,
}

/// The segments that a ledger has written since its last volume, by key. Fetching them again for
/// the next would hold live photos up for seconds.
type Kept = HashMap<String, Bytes>;

/// A ledger that leaves the log to its writer, with a catalogue file that no other process is using.
pub struct Follower {
    pub ledger: Arc<Ledger>,
    _lock: File,
}

impl Follower {
    /// The catalogue is in `folder`, and its name begins with `name`.
    pub async fn open(store: Store, folder: &Path, name: &str, fence: Fence) -> Result<Self> {
        fs::create_dir_all(folder).map_err(Error::at(folder))?;
        for path in (1..).map(|number| folder.join(format!("{name}-{number}.sqlite"))) {
            let lock = File::create(path.with_extension("lock")).map_err(Error::at(folder))?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(cause)) => return Err(Error::File(folder.into(), cause)),
                Ok(()) => {
                    return Ok(Self {
                        ledger: Ledger::open(store, &path, fence).await?.into(),
                        _lock: lock,
                    });
                }
            }
        }
        unreachable!("there are fewer processes than numbers")
    }
}

fn name(number: u64) -> String {
    format!("{number:012}.pb")
}

fn acts(deeds: Vec<Deed>, person: &str) -> Vec<Act> {
    let time = chrono::Utc::now().timestamp_micros();
    deeds.into_iter().map(|deed| Act { time, person: person.into(), deed: Some(deed) }).collect()
}

fn entries(acts: Vec<Act>) -> Vec<Entry> {
    acts.into_iter().map(|act| Event::Act(act).into()).collect()
}

impl Book {
    fn folders(self) -> [&'static str; 2] {
        match self {
            Self::Log => ["log", "volumes"],
            Self::Journal => ["journal", "journal-volumes"],
        }
    }

    fn segment_key(self, number: u64) -> String {
        format!("{}/{}", self.folders()[0], name(number))
    }

    fn volume_key(self, last_segment: u64) -> String {
        format!("{}/{}", self.folders()[1], name(last_segment))
    }
}

impl Ledger {
    /// Opens or makes the catalogue at `path`, and brings it up to date.
    pub async fn open(store: Store, path: &Path, fence: Fence) -> Result<Self> {
        let catalogue = Catalogue::open(path)?;
        let mut ledger = Self {
            store,
            catalogue,
            fence,
            writer: fastrand::u64(..),
            advancing: Mutex::default(),
        };
        for book in [Book::Log, Book::Journal] {
            let (number, writer) = ledger.catalogue.applied_of(book)?;
            if number > 0 && !ledger.has_segment(book, number, writer).await? {
                drop(ledger.catalogue);
                ledger.catalogue = Catalogue::afresh(path)?;
            }
        }
        ledger.catch_up().await?;
        Ok(ledger)
    }

    /// Tells this log from any other, such as one that was at the same address before.
    pub(crate) async fn has_segment(&self, book: Book, number: u64, writer: u64) -> Result<bool> {
        let segment = self.store.find::<Segment>(&book.segment_key(number)).await?;
        Ok(segment.is_some_and(|segment| segment.writer == writer))
    }

    /// Takes in what other writers have added to the log and the journal.
    pub async fn catch_up(&self) -> Result<()> {
        self.catch_up_on(Book::Log).await?;
        self.catch_up_on(Book::Journal).await
    }

    /// Whether another writer has added to the book. It is cheaper than catching up.
    pub async fn has_news(&self, book: Book) -> Result<bool> {
        self.store.has(&book.segment_key(self.catalogue.applied_of(book)?.0 + 1)).await
    }

    pub async fn catch_up_on(&self, book: Book) -> Result<()> {
        let kept = self.advancing.lock().await;
        let mut applied = self.catalogue.applied_of(book)?.0;
        let names = self.store.names(book.folders()[0], &name(applied));
        let later = |last: u64, name: String| async move {
            Ok(last.max(name.strip_suffix(".pb").and_then(|n| n.parse().ok()).unwrap_or(0)))
        };
        let last = names.try_fold(applied, later).await?;
        while applied < last {
            let end = ((applied / VOLUME + 1) * VOLUME).min(last);
            if end - applied == VOLUME
                && let Some(volume) = self.store.find(&book.volume_key(end)).await?
            {
                self.catalogue.apply(book, end, &volume)?;
            } else {
                let mut segments = self.segments(book, applied, end, &kept);
                while let Some((number, segment)) = segments.try_next().await? {
                    self.catalogue.apply(book, number, &segment)?;
                }
            }
            applied = end;
        }
        Ok(())
    }

    fn segments<'a>(
        &'a self,
        book: Book,
        after: u64,
        last: u64,
        kept: &'a Kept,
    ) -> stream::BoxStream<'a, Result<(u64, Segment)>> {
        let fetch = move |number| async move {
            let key = book.segment_key(number);
            if let Some(bytes) = kept.get(&key) {
                return Ok((number, decode(bytes.clone(), &key)?));
            }
            let missing = || Error::Damaged(format!("{key} is missing"));
            Ok((number, self.store.find(&key).await?.ok_or_else(missing)?))
        };
        stream::iter(after + 1..=last).map(fetch).buffered(FETCHES_AT_ONCE).boxed()
    }

    /// Makes the entries last, all or none. After an error it is safe to call again.
    pub async fn record(&self, entries: Vec<Entry>) -> Result<()> {
        self.append(Book::Log, entries).await
    }

    /// Adds to the journal, unless another writer has since this ledger last caught up.
    pub async fn try_note(&self, deeds: Vec<Deed>, person: &str) -> Result<()> {
        self.append(Book::Journal, entries(acts(deeds, person))).await
    }

    /// Adds to the journal, after whatever other writers have added.
    pub async fn note(&self, deeds: Vec<Deed>) -> Result<()> {
        self.note_acts(acts(deeds, "")).await
    }

    /// Like [`Self::note`], for acts that have their times and people already.
    pub async fn note_acts(&self, acts: Vec<Act>) -> Result<()> {
        loop {
            match self.append(Book::Journal, entries(acts.clone())).await {
                Err(Error::Overtaken) => self.catch_up_on(Book::Journal).await?,
                outcome => return outcome,
            }
        }
    }

    async fn append(&self, book: Book, entries: Vec<Entry>) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let mut kept = self.advancing.lock().await;
        let number = self.catalogue.applied_of(book)?.0 + 1;
        if number > VOLUME && number % VOLUME == 1 {
            self.bind_volume(book, number - 1, &kept).await?;
            kept.clear();
        }
        let (key, segment) = (book.segment_key(number), Segment { entries, writer: self.writer });
        let bytes = encode(&segment);
        let is_ours = match (&self.fence, book) {
            (Fence::CreateOnly, _) => self.store.claim(&key, bytes.clone()).await?,
            (Fence::Lock(_), Book::Log) => {
                self.store.put(&key, bytes.clone()).await.map(|()| true)?
            }
            (Fence::Lock(path), Book::Journal) => {
                let _turn = File::create(path)
                    .and_then(|file| file.lock().map(|()| file))
                    .map_err(Error::at(path))?;
                !self.store.has(&key).await?
                    && self.store.put(&key, bytes.clone()).await.map(|()| true)?
            }
        };
        if !is_ours {
            return Err(Error::Overtaken);
        }
        if bytes.len() + kept.values().map(Bytes::len).sum::<usize>() < MOST_BYTES_KEPT {
            kept.insert(key, bytes);
        }
        self.catalogue.apply(book, number, &segment)
    }

    async fn bind_volume(&self, book: Book, last: u64, kept: &Kept) -> Result<()> {
        let mut volume = Segment::default();
        let mut segments = self.segments(book, last - VOLUME, last, kept);
        while let Some((_, segment)) = segments.try_next().await? {
            volume.entries.extend(segment.entries);
            volume.writer = segment.writer;
            if volume.entries.len() > MOST_VOLUME_ENTRIES {
                return Ok(());
            }
        }
        self.store.put(&book.volume_key(last), encode(&volume)).await
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use object_store::memory::InMemory;
    use pinscribe_proto::Sighting;

    use super::*;

    fn seen(location: impl ToString) -> Vec<Entry> {
        let location = location.to_string();
        vec![Event::Sighting(Sighting { location, ..Sighting::default() }).into()]
    }

    fn new_store() -> Store {
        Store::new(Arc::new(InMemory::new()))
    }

    async fn open(store: &Store, path: impl AsRef<Path>) -> Result<Ledger> {
        Ledger::open(store.clone(), path.as_ref(), Fence::CreateOnly).await
    }

    fn locations(ledger: &Ledger) -> Vec<String> {
        ledger.catalogue.sightings().unwrap().into_iter().map(|seen| seen.location).collect()
    }

    #[tokio::test]
    async fn a_second_writer_never_writes_over_the_first() {
        let (store, folder) = (new_store(), tempfile::tempdir().unwrap());
        let first = open(&store, folder.path().join("1")).await.unwrap();
        let second = open(&store, folder.path().join("2")).await.unwrap();
        first.record(seen("a")).await.unwrap();
        assert!(matches!(second.record(seen("b")).await, Err(Error::Overtaken)));
        second.catch_up().await.unwrap();
        second.record(seen("b")).await.unwrap();
        first.catch_up().await.unwrap();
        assert_eq!([locations(&first), locations(&second)], [["a", "b"]; 2]);
    }

    #[tokio::test]
    async fn many_may_add_to_the_journal_without_disturbing_the_log() {
        let (store, folder) = (new_store(), tempfile::tempdir().unwrap());
        let first = open(&store, folder.path().join("1")).await.unwrap();
        let second = open(&store, folder.path().join("2")).await.unwrap();
        for ledger in [&first, &second, &first] {
            ledger.note(vec![Deed::Setting(Default::default())]).await.unwrap();
        }
        first.record(seen("a")).await.unwrap();
        assert_eq!(first.catalogue.acts_after(0).unwrap().len(), 3);
    }

    #[tokio::test]
    async fn volumes_stand_in_for_their_segments_and_a_gap_is_an_error() {
        let (store, folder) = (new_store(), tempfile::tempdir().unwrap());
        let writer = open(&store, folder.path().join("1")).await.unwrap();
        for number in 0..VOLUME + 3 {
            writer.record(seen(number)).await.unwrap();
        }
        store.delete(&Book::Log.segment_key(7)).await.unwrap();
        let reader = open(&store, folder.path().join("2")).await.unwrap();
        assert_eq!(locations(&reader), locations(&writer));
        store.delete(&Book::Log.segment_key(VOLUME + 1)).await.unwrap();
        assert!(matches!(open(&store, folder.path().join("3")).await, Err(Error::Damaged(_))));
    }

    #[tokio::test]
    async fn the_catalogue_of_another_log_is_started_afresh() {
        let (stores, folder) = ([new_store(), new_store()], tempfile::tempdir().unwrap());
        let paths = ["a", "b"].map(|name| folder.path().join(name));
        open(&stores[0], &paths[0]).await.unwrap().record(seen("a")).await.unwrap();
        open(&stores[1], &paths[1]).await.unwrap().record(seen("b")).await.unwrap();
        assert_eq!(locations(&open(&stores[1], &paths[0]).await.unwrap()), ["b"]);
    }
}
