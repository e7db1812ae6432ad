//! The review app.
//!
//! A `Board` indexes a collection's labels into groups that say the same, and ranks the tasks that
//! are open. The `Desk` holds it, adds decisions to the journal, and keeps it up to date. `views`
//! turn it into JSON and `deciding` turns requests into decisions, behind the checks of `access`.
//! The page is in `web/`, and is compiled in.

mod access;
mod animals;
mod board;
mod deciding;
mod desk;
mod downloads;
mod leases;
mod pictures;
mod refusal;
mod routes;
mod rulers;
mod views;

use std::net::SocketAddr;
use std::sync::Arc;

pub use access::{Access, Accounts};
use anyhow::Result;
use axum::serve::ListenerExt;
pub use desk::{Desk, Originals};
use tokio::net::TcpListener;

/// Serves until `stop`, and then finishes the requests under way.
pub async fn serve(
    listener: TcpListener,
    desk: Desk,
    access: Access,
    stop: impl Future<Output = ()> + Send + 'static,
) -> Result<()> {
    let desk = Arc::new(desk);
    let following = tokio::spawn(desk.clone().follow());
    let routes =
        routes::all(desk, Arc::new(access)).into_make_service_with_connect_info::<SocketAddr>();
    let served = axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), routes)
        .with_graceful_shutdown(stop)
        .await;
    following.abort();
    Ok(served?)
}
