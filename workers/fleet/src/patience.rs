//! Waits out faults of NATS and S3, for as long as they last.

use std::time::{Duration, Instant};

use pinscribe_catalog::Error;

use crate::observe::metrics;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const LOG_EVERY: Duration = Duration::from_secs(30);
const FIRST_DEADLINE: Duration = Duration::from_secs(15);
/// Bytes a second. A photo that moves no faster than this has stalled.
const CRAWL: u64 = 50_000;

#[derive(Clone, Copy)]
pub enum System {
    Nats,
    Store,
}

pub struct Backoff {
    system: &'static str,
    pause: Duration,
    logged: Option<Instant>,
}

impl Backoff {
    pub fn new(system: System) -> Self {
        let system = match system {
            System::Nats => "nats",
            System::Store => "store",
        };
        Self { system, pause: FIRST_PAUSE, logged: None }
    }

    /// Pauses, longer each time, and at random so that replicas do not come back in step.
    pub async fn after(&mut self, fault: impl Into<anyhow::Error>) {
        let (system, cause) = (self.system, describe(&fault.into()));
        metrics::fault(system);
        if self.logged.is_none_or(|logged| logged.elapsed() >= LOG_EVERY) {
            tracing::warn!(system, cause, "waiting for a fault to pass");
            self.logged = Some(Instant::now());
        }
        tokio::time::sleep(self.pause.mul_f32(0.5 + fastrand::f32())).await;
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
    }
}

/// With its causes, but for those that it already quotes, as the S3 client's errors do.
fn describe(fault: &anyhow::Error) -> String {
    let add = |text: String, cause: String| {
        if text.contains(&cause) { text } else { format!("{text}: {cause}") }
    };
    fault.chain().map(ToString::to_string).reduce(add).unwrap_or_default()
}

/// Gives up on a request that hangs. The next has twice as long, in case it was merely slow.
pub struct Deadline(Duration);

impl Deadline {
    pub fn for_moving(bytes: u64) -> Self {
        Self(FIRST_DEADLINE + Duration::from_secs(bytes / CRAWL))
    }

    pub async fn keep<T, E: From<Error>>(
        &mut self,
        attempt: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        tokio::time::timeout(self.0, attempt).await.unwrap_or_else(|_| {
            let source = format!("no answer in {} s", self.0.as_secs()).into();
            self.0 *= 2;
            Err(Error::from(object_store::Error::Generic { store: "S3", source }).into())
        })
    }
}

/// Tries something on the store until it works. It must be safe to break off and to repeat.
pub async fn persist<T, F: Future<Output = Result<T, Error>>>(attempt: impl Fn() -> F) -> T {
    persist_moving(0, attempt).await
}

/// Like [`persist`], with time for so many bytes.
pub async fn persist_moving<T, F: Future<Output = Result<T, Error>>>(
    bytes: u64,
    attempt: impl Fn() -> F,
) -> T {
    let (mut backoff, mut deadline) = (Backoff::new(System::Store), Deadline::for_moving(bytes));
    loop {
        match deadline.keep(attempt()).await {
            Ok(value) => return value,
            Err(fault) => backoff.after(fault).await,
        }
    }
}

/// Like [`persist`], for work on the log, where only the store's own faults can pass.
pub async fn persist_on_log<T, F: Future<Output = Result<T, Error>>>(
    attempt: impl Fn() -> F,
) -> Result<T, Error> {
    persist(|| async {
        match attempt().await {
            Err(passing @ Error::Store(_)) => Err(passing),
            lasting => Ok(lasting),
        }
    })
    .await
}

/// Whether the store gave a clear no, rather than no answer.
pub fn is_refusal(error: &Error) -> bool {
    use object_store::Error::{NotFound, PermissionDenied, Unauthenticated};
    match error {
        Error::Store(error) => {
            matches!(error, NotFound { .. } | PermissionDenied { .. } | Unauthenticated { .. })
        }
        _ => true,
    }
}
