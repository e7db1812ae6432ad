//! The store's reference rulers, as a worker holds them.

use std::sync::Arc;

use pinscribe_proto::Ticket;
use pinscribe_runtime::references;
use pinscribe_stages::references::References;
use tokio::sync::Mutex;

use crate::Storage;
use crate::intake::now;
use crate::patience::persist_on_log;

/// In microseconds. It makes up for a sender whose clock is behind.
const LOOK_EVERY: u64 = 30_000_000;

/// With when the store was last looked at.
#[derive(Default)]
pub struct Shelf(Mutex<(u64, Arc<References>)>);

impl Shelf {
    /// With every reference that was there when the ticket was made.
    pub async fn as_of(
        &self,
        ticket: &Ticket,
        storage: &Storage,
    ) -> Result<Arc<References>, String> {
        let (mut held, time) = (self.0.lock().await, now());
        if held.0 <= ticket.submitted.max(ticket.redone).max(time - LOOK_EVERY) {
            let load = || references::if_changed(&storage.store, &held.1);
            let loaded = persist_on_log(load)
                .await
                .map_err(|cause| format!("cannot use the reference rulers: {cause}"))?;
            *held = (time, loaded.map_or(held.1.clone(), Arc::new));
        }
        Ok(held.1.clone())
    }
}
