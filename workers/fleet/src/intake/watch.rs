//! Watches a folder or a prefix. It polls, since network drives and buckets tell of no changes.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures_util::{StreamExt, TryStreamExt};
use pinscribe_proto::Lane;
use pinscribe_runtime::Compute;
use pinscribe_runtime::sources::{self, Source};
use pinscribe_stages::ingest;
use tokio_util::sync::CancellationToken;

use super::Batch;
use crate::Fleet;
use crate::nats::Lease;
use crate::patience::persist;
use crate::settings::Watching;
use crate::storage::digest;

const BUCKET_PAUSE: Duration = Duration::from_secs(1);
/// A folder that is quick to list is looked at this often, since its files must also settle.
const FOLDER_PAUSE: Duration = Duration::from_millis(200);
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// Decoding more than this could take the watcher down, so such a file must lie still for longer.
const MOST_TO_DECODE: u64 = 400 << 20;
const STILLNESS_OF_LARGE_FILES: Duration = Duration::from_secs(60);

struct Watcher {
    batch: Arc<Batch>,
    compute: Arc<Compute>,
    root: PathBuf,
    location: String,
    settle: Duration,
    give_up: Duration,
}

/// Files by their markers, which change whenever they do.
#[derive(Default)]
struct Memory {
    dealt_with: HashSet<u128>,
    /// When each file that was not ready in the last scan was first seen.
    waited: HashMap<u128, Instant>,
    waiting: HashMap<u128, Instant>,
}

fn number(marker: &str) -> u128 {
    u128::from_str_radix(marker, 16).unwrap_or_default()
}

/// How long a file with this age by its own date lay still before it was first seen. A file server's
/// clock may be wrong and a copy may keep an old date, so half of the settling is always watched.
fn still_unseen(age: Option<Duration>, settle: Duration) -> Duration {
    age.filter(|&age| age < settle).unwrap_or_default().min(settle / 2)
}

fn lock(memory: &Mutex<Memory>) -> MutexGuard<'_, Memory> {
    memory.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Of all replicas with the same root, one watches at a time.
pub async fn serve(
    fleet: Arc<Fleet>,
    compute: Arc<Compute>,
    root: PathBuf,
    settings: Watching,
    stop: CancellationToken,
) -> Result<()> {
    let location =
        sources::location_of(&root).with_context(|| format!("cannot watch {}", root.display()))?;
    let lease = Lease::new(&fleet.nats, format!("watch-{}", digest(&location)));
    let watcher = Watcher {
        batch: Batch::new(fleet, &format!("watch {location}"), Lane::Live, &settings.reading)?,
        compute,
        root,
        location,
        settle: Duration::from_secs(settings.settle_seconds.into()),
        give_up: Duration::from_secs(settings.give_up_seconds.into()),
    };
    stop.run_until_cancelled(async {
        loop {
            lease.until(true).await;
            tracing::info!(root = watcher.location, "watching");
            tokio::select! { () = lease.until(false) => {}, () = watcher.watch() => {} }
        }
    })
    .await;
    lease.release().await;
    Ok(())
}

impl Watcher {
    async fn watch(&self) {
        let remembered =
            || self.batch.markers().map_ok(|marker| number(&marker)).boxed().try_collect();
        let memory =
            &Mutex::new(Memory { dealt_with: persist(remembered).await, ..Memory::default() });
        loop {
            let started = Instant::now();
            let if_ready =
                |source| async move { Ok(self.is_due(&source, memory).await.then_some(source)) };
            let ready = sources::found_in(&self.root).try_filter_map(if_ready).boxed();
            let job = format!("{} {}", self.location, chrono::Utc::now().date_naive());
            let busy = match self.batch.hand_over(&job, ready).await {
                Ok(tally) => {
                    tally.passed_over.notice().inspect(|notice| tracing::info!("{notice}"));
                    tally.handed_over > 0
                }
                Err(cause) => {
                    tracing::warn!(cause = format!("{cause:#}"), "cannot look for new files");
                    false
                }
            };
            let first_to_settle = {
                let mut memory = lock(memory);
                memory.waited = std::mem::take(&mut memory.waiting);
                let settled = memory.waited.values().map(|&since| since + self.settle);
                settled.filter(|&time| time > started).min()
            };
            let listing = if busy { Duration::ZERO } else { started.elapsed() };
            tokio::time::sleep(self.pause_after(listing, first_to_settle)).await;
        }
    }

    /// A large tree is not walked without a break, and each look at a bucket may cost money.
    fn pause_after(&self, listing: Duration, first_to_settle: Option<Instant>) -> Duration {
        let usual = if sources::is_in_bucket(&self.location) { BUCKET_PAUSE } else { FOLDER_PAUSE };
        let until_settled =
            first_to_settle.map_or(usual, |time| time.saturating_duration_since(Instant::now()));
        // While nothing is about to settle, listing takes a twentieth of a core if a second allows.
        let thrifty = first_to_settle.map_or((listing * 20).min(BUCKET_PAUSE), |_| Duration::ZERO);
        (listing * 2).max(thrifty).clamp(until_settled.clamp(SHORTEST_PAUSE, usual), LONGEST_PAUSE)
    }

    async fn is_due(&self, source: &Source, memory: &Mutex<Memory>) -> bool {
        let marker = number(&self.batch.marker(source));
        let since = match lock(memory) {
            memory if memory.dealt_with.contains(&marker) => return false,
            memory => memory.waited.get(&marker).copied(),
        };
        let since =
            since.unwrap_or_else(|| Instant::now() - still_unseen(source.age(), self.settle));
        let due = source.is_in_bucket() || self.is_finished(source, since.elapsed()).await;
        if due {
            lock(memory).dealt_with.insert(marker);
        } else {
            lock(memory).waiting.insert(marker, since);
        }
        due
    }

    /// A writer can stall for longer than any settling time, so the file must also decode.
    async fn is_finished(&self, source: &Source, unchanged_for: Duration) -> bool {
        if unchanged_for < self.settle || !source.is_unchanged() {
            return false;
        }
        if unchanged_for >= self.give_up || source.is_stray().await {
            return true;
        }
        let lay_long = unchanged_for >= STILLNESS_OF_LARGE_FILES;
        if source.size > MOST_TO_DECODE {
            return lay_long;
        }
        let Ok(file) = source.read().await else { return false };
        let is_whole = move |_: &mut _| match ingest::decoded_bytes(&file) {
            Ok(bytes) if bytes > MOST_TO_DECODE => lay_long,
            _ => ingest::is_whole(&file),
        };
        self.compute.run_in(Lane::Live, is_whole).await.unwrap_or(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_fresh_date_shortens_the_settling_and_by_half_at_most() {
        let unseen = |milliseconds: Option<u64>| {
            still_unseen(milliseconds.map(Duration::from_millis), Duration::from_secs(2))
                .as_millis()
        };
        assert_eq!([Some(300), Some(1700), Some(86_400_000), None].map(unseen), [300, 1000, 0, 0]);
    }
}
