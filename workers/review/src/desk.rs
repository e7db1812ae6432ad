//! Holds the board, adds to the journal, and follows what others add to the store.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use pinscribe_catalog::{Book, Collection, Error, Ledger};
use pinscribe_proto::Sighting;
use pinscribe_proto::act::Deed;
use pinscribe_runtime::results::Reduction;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::runtime::Handle;
use tokio::sync::{Mutex as Turn, Semaphore};
use tokio::task::{block_in_place, spawn_blocking};

use crate::animals::Animals;
use crate::board::Board;
use crate::leases::Leases;
use crate::refusal::Answer;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Unasked, loading afresh takes no more than this share of the time.
const SHARE: f32 = 0.05;
const ORIGINALS_AT_ONCE: usize = 2;

/// Reads the file that a photo came from.
pub type Originals =
    Box<dyn Fn(Sighting) -> BoxFuture<'static, Result<Bytes, String>> + Send + Sync>;

pub struct Desk {
    pub(crate) ledger: Arc<Ledger>,
    pub(crate) originals: Originals,
    pub(crate) decoding: Semaphore,
    /// A volunteer's decision on more labels than this waits for a curator.
    pub(crate) large_cluster: usize,
    pub(crate) exporting: Turn<()>,
    pub(crate) animals: Animals,
    board: RwLock<Board>,
    leases: Mutex<Leases>,
    /// Held from checking a decision to having it on the board.
    deciding: Turn<()>,
    /// When the board was last loaded, and how long that took.
    loading: Turn<(Instant, Duration)>,
    /// Clusters and used numbers may have changed. Or so much has that it cannot wait.
    is_stale: AtomicBool,
    is_outdated: AtomicBool,
    /// Long work has its own threads, so that a reviewer's never queues behind it.
    background: Arc<ThreadPool>,
    say: fn(&str),
}

/// Does something with the collection as the store now has it, after a global pass.
async fn afresh<T: Send + 'static>(
    ledger: &Arc<Ledger>,
    threads: &Arc<ThreadPool>,
    work: impl FnOnce(Collection, &Handle) -> Result<T> + Send + 'static,
) -> Result<T> {
    ledger.catch_up().await?;
    let (ledger, threads, runtime) = (ledger.clone(), threads.clone(), Handle::current());
    let load = move || {
        let reduction = Reduction::of(&ledger.catalogue, ledger.catalogue.sightings()?, true)?;
        work(runtime.block_on(reduction.into_collection(&ledger))?, &runtime)
    };
    spawn_blocking(move || threads.install(load)).await?
}

impl Desk {
    pub async fn open(
        ledger: Arc<Ledger>,
        originals: Originals,
        large_cluster: usize,
        say: fn(&str),
    ) -> Result<Self> {
        let (background, started) = (Arc::new(ThreadPoolBuilder::new().build()?), Instant::now());
        Ok(Self {
            board: afresh(&ledger, &background, |collection, _| Board::of(collection))
                .await?
                .into(),
            loading: Turn::new((Instant::now(), started.elapsed())),
            decoding: Semaphore::new(ORIGINALS_AT_ONCE),
            exporting: Turn::default(),
            animals: Animals::default(),
            leases: Mutex::default(),
            deciding: Turn::default(),
            is_stale: false.into(),
            is_outdated: false.into(),
            ledger,
            originals,
            large_cluster,
            background,
            say,
        })
    }

    pub(crate) fn read<T>(&self, look: impl FnOnce(&Board) -> T) -> T {
        block_in_place(|| look(&self.board.read().unwrap_or_else(PoisonError::into_inner)))
    }

    fn write<T>(&self, change: impl FnOnce(&mut Board) -> T) -> T {
        block_in_place(|| change(&mut self.board.write().unwrap_or_else(PoisonError::into_inner)))
    }

    pub(crate) fn leases(&self) -> MutexGuard<'_, Leases> {
        self.leases.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) async fn afresh<T: Send + 'static>(
        &self,
        work: impl FnOnce(Collection, &Handle) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        afresh(&self.ledger, &self.background, work).await
    }

    /// Puts the catalogue's new acts on the board. The caller has the turn to decide.
    fn absorb(&self) -> Result<()> {
        let mut acts =
            self.write(|board| board.collection.journal.catch_up(&self.ledger.catalogue))?;
        acts.retain(|act| !matches!(act.deed, Some(Deed::Determination(_))));
        let (places, is_structural) = self.read(|board| board.touched_by(&acts));
        self.is_stale.fetch_or(!acts.is_empty(), SeqCst);
        self.is_outdated.fetch_or(is_structural, SeqCst);
        let fresh = self.read(|board| board.restated(&places))?;
        self.write(|board| board.replace(&places, fresh));
        Ok(())
    }

    /// Stores what `deed` makes of the board as it stands. When this returns, it is durable and on
    /// the board. It goes on if the request is dropped.
    pub(crate) async fn decide(
        self: &Arc<Self>,
        person: &str,
        deed: impl Fn(&Board) -> Answer<Option<Deed>> + Send + Sync + 'static,
    ) -> Answer<()> {
        let (desk, person) = (self.clone(), person.to_owned());
        let store = async move {
            let _turn = desk.deciding.lock().await;
            loop {
                desk.absorb()?;
                let Some(deed) = desk.read(&deed)? else { return Ok(()) };
                match desk.ledger.try_note(vec![deed], &person).await {
                    Err(Error::Overtaken) => desk.ledger.catch_up_on(Book::Journal).await?,
                    stored => {
                        return Ok(stored
                            .map_err(anyhow::Error::from)
                            .and_then(|()| desk.absorb())?);
                    }
                }
            }
        };
        tokio::spawn(store).await?
    }

    /// Loads the board afresh if it is outdated, or if it is stale and that is due.
    pub(crate) async fn refresh(&self) -> Result<()> {
        let mut last = self.loading.lock().await;
        let is_due = self.is_stale.load(SeqCst) && last.0.elapsed() >= last.1.div_f32(SHARE);
        if !self.is_outdated.swap(false, SeqCst) && !is_due {
            return Ok(());
        }
        self.is_stale.store(false, SeqCst);
        let started = Instant::now();
        let loaded = self.afresh(|collection, _| Board::of(collection)).await;
        *last = (Instant::now(), started.elapsed());
        let mut board = loaded.inspect_err(|_| self.is_stale.store(true, SeqCst))?;
        let _turn = self.deciding.lock().await;
        self.write(|old| std::mem::swap(old, &mut board));
        spawn_blocking(move || drop(board));
        self.absorb()
    }

    async fn look_for_news(&self) -> Result<()> {
        self.is_stale.fetch_or(self.ledger.has_news(Book::Log).await?, SeqCst);
        if self.ledger.has_news(Book::Journal).await? {
            self.ledger.catch_up_on(Book::Journal).await?;
        }
        let turn = self.deciding.lock().await;
        self.absorb()?;
        drop(turn);
        self.refresh().await
    }

    pub(crate) async fn follow(self: Arc<Self>) {
        let mut is_failing = false;
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let outcome = self.look_for_news().await;
            if let (Err(fault), false) = (&outcome, is_failing) {
                (self.say)(&format!("cannot follow the store: {fault:#}"));
            }
            is_failing = outcome.is_err();
        }
    }
}
