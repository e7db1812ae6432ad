//! Reads a specimen's files, and works on them on threads of its own.

use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, stream};
use pinscribe_catalog::ids;
use pinscribe_invertebrates::frames::{Files, Measured, measure};
use pinscribe_proto::{Animal, Frame, Omission, Portraits};
use pinscribe_runtime::{Budget, sources};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::SemaphorePermit;
use tokio::task::spawn_blocking;

use crate::{Method, REQUESTS_AT_ONCE, shelf};

const MOST_BYTES: u64 = 2 << 30;

/// Reads the file of a frame.
pub type Reader = Box<dyn Fn(Frame) -> BoxFuture<'static, Result<Bytes, String>> + Send + Sync>;

/// Reads each frame where it was found.
pub fn from_locations() -> Reader {
    Box::new(|frame| async move { sources::read(&frame.location).await }.boxed())
}

pub struct Examiner {
    /// A specimen's frames are shared out among these, so they cannot be those of `Compute`.
    threads: Arc<ThreadPool>,
    room: Budget,
}

/// A specimen with its files in memory.
pub struct Fetched<'a> {
    animal: Animal,
    files: Files,
    threads: Arc<ThreadPool>,
    _room: SemaphorePermit<'a>,
}

impl Examiner {
    pub fn new(threads: usize) -> Result<Self> {
        let threads = ThreadPoolBuilder::new().num_threads(threads).build()?.into();
        Ok(Self { threads, room: Budget::of_files() })
    }

    /// How many specimens to have under way so that no thread waits for a file.
    pub fn queue_length(&self) -> usize {
        2 * self.threads.current_num_threads()
    }

    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.threads.install(work)
    }

    pub async fn fetch(&self, mut animal: Animal, read: &Reader) -> Fetched<'_> {
        let frames = animal.frames.iter().chain(&animal.calibrations);
        let bytes: u64 = frames.map(|frame| sources::size_in(&frame.version)).sum();
        if bytes > MOST_BYTES {
            animal.error = format!("a specimen's frames may take {} GiB", MOST_BYTES >> 30);
        }
        let (room, mut files) = (self.room.take(bytes).await, Files::default());
        if animal.error.is_empty() {
            let all = |frames: &[Frame]| {
                stream::iter(Vec::from_iter(frames.iter().cloned().map(read)))
                    .buffered(REQUESTS_AT_ONCE)
                    .collect()
            };
            files = Files {
                frames: all(&animal.frames).await,
                calibrations: all(&animal.calibrations).await,
            };
        }
        Fetched { animal, files, threads: self.threads.clone(), _room: room }
    }
}

/// From the folder's name and the first frame that shows the animal, so that it may move.
fn name(animal: &mut Animal, files: &Files) {
    animal.frames.par_iter_mut().zip(&files.frames).for_each(|(frame, file)| {
        frame.fingerprint = file.as_ref().map_or(0, ids::fingerprint);
    });
    let kept = animal.frames.iter().find(|frame| frame.left_out() == Omission::None);
    let first = kept.or(animal.frames.first()).map_or(0, |frame| frame.fingerprint);
    animal.id = ids::animal(&format!("{} {first}", shelf::folder_name(animal)));
}

impl Fetched<'_> {
    /// Measures the animal, and then does `work`. Any failure becomes the animal's `error`.
    pub async fn measure_and<T: Send + 'static>(
        self,
        work: impl FnOnce(&mut Animal, &Measured) -> Result<T> + Send + 'static,
    ) -> (Animal, Option<T>) {
        let (found, mut animal, files, threads) =
            (self.animal.clone(), self.animal, self.files, self.threads);
        let look = move || {
            anyhow::ensure!(animal.error.is_empty(), "{}", animal.error);
            let measured = measure(&mut animal, &files);
            anyhow::ensure!(animal.error.is_empty(), "{}", animal.error);
            name(&mut animal, &files);
            work(&mut animal, &measured).map(|made| (animal, Some(made)))
        };
        let outcome = spawn_blocking(move || threads.install(look)).await;
        let outcome = outcome.unwrap_or_else(|panic| Err(panic.into()));
        outcome.unwrap_or_else(|cause| (shelf::failed(found, format!("{cause:#}")), None))
    }

    pub async fn examine(self, method: &Method) -> (Animal, Option<Portraits>) {
        let method = method.clone();
        self.measure_and(move |animal, measured| {
            method.guess(animal, measured)?;
            Ok(measured.portraits()?)
        })
        .await
    }
}
