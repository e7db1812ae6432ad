//! Keeps a worker's memory at what it uses.

use std::time::Duration;

const TRIM_EVERY: Duration = Duration::from_secs(10);

/// glibc keeps what a global pass or a large photo has freed, in every thread that took part.
#[expect(unsafe_code)]
pub async fn trim_now_and_then() {
    loop {
        tokio::time::sleep(TRIM_EVERY).await;
        // SAFETY: any thread may call it at any time.
        drop(tokio::task::spawn_blocking(|| unsafe { libc::malloc_trim(0) }).await);
    }
}
