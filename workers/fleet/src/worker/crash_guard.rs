//! Catches a task that kills its worker. A marker is stored before the work, and any end that
//! the worker lives to see clears it, so only crashes add up.

use pinscribe_catalog::Store;
use pinscribe_catalog::store::encode;
use pinscribe_proto::{Count, Task};

use crate::Storage;
use crate::patience::persist;
use crate::storage::{folder, ticket_id};

const MOST_CRASHES: u64 = 3;

pub struct CrashGuard {
    store: Store,
    key: String,
    crashes: u64,
}

impl CrashGuard {
    /// An error is the task's cause of failure.
    pub async fn find(storage: &Storage, task: &Task) -> Result<Self, String> {
        let store = storage.store.clone();
        let key = format!("{}/{}-{}.pb", folder::ATTEMPTS, ticket_id(task), task.stage().name());
        let crashes = persist(|| store.find::<Count>(&key)).await.unwrap_or_default().count;
        if crashes >= MOST_CRASHES {
            return Err(format!(
                "its worker crashed or hung on it {crashes} times; it may need more memory"
            ));
        }
        Ok(Self { store, key, crashes })
    }

    pub async fn set(&self) {
        persist(|| self.store.put(&self.key, encode(&Count { count: self.crashes + 1 }))).await;
    }

    pub async fn clear(&self) {
        persist(|| self.store.delete(&self.key)).await;
    }
}
