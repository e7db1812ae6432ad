//! Which browser tab has which task, so that two people never get the same.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::board::Key;

/// Browsers wake a hidden tab about once a minute.
const LASTS: Duration = Duration::from_secs(150);

struct Lease {
    tab: String,
    person: String,
    renewed: Instant,
}

#[derive(Default)]
pub struct Leases(HashMap<Key, Lease>);

impl Leases {
    /// The tab keeps those of these tasks that are free, and gives up any other.
    pub fn hold(&mut self, tab: &str, person: &str, tasks: impl IntoIterator<Item = Key>) {
        self.0.retain(|_, lease| lease.tab != tab && lease.renewed.elapsed() < LASTS);
        for task in tasks {
            self.0.entry(task).or_insert_with(|| Lease {
                tab: tab.into(),
                person: person.into(),
                renewed: Instant::now(),
            });
        }
    }

    /// Who has the task in another tab.
    pub fn holder(&self, task: Key, tab: &str) -> Option<&str> {
        let lease =
            self.0.get(&task).filter(|lease| lease.tab != tab && lease.renewed.elapsed() < LASTS);
        lease.map(|lease| lease.person.as_str())
    }
}
