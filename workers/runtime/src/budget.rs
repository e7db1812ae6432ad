//! Admits work by the memory that it takes.

use tokio::sync::{Semaphore, SemaphorePermit};

pub struct Budget(Semaphore, u32);

impl Budget {
    /// For files as they are stored.
    pub fn of_files() -> Self {
        Self::of(200)
    }

    pub fn of_pixels() -> Self {
        Self::of(400)
    }

    fn of(megabytes: u32) -> Self {
        Self(Semaphore::new(megabytes as usize), megabytes)
    }

    /// What exceeds the whole budget runs alone.
    pub async fn take(&self, bytes: u64) -> SemaphorePermit<'_> {
        let megabytes = bytes.div_ceil(1 << 20).min(self.1.into()) as u32;
        self.0.acquire_many(megabytes).await.expect("the semaphore is never closed")
    }
}
