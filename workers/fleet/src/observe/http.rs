//! `/metrics`, `/healthz` and `/readyz`.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use pinscribe_proto::Stage;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::metrics;
use crate::Fleet;

/// Ingest's port is the next, and so on.
const BASE_PORT: u16 = 9470;

pub struct Readiness {
    /// Set once the worker has its models and its connections.
    pub fleet: OnceLock<Arc<Fleet>>,
    pub stop: CancellationToken,
}

impl Readiness {
    async fn hindrance(&self) -> Option<&'static str> {
        match self.fleet.get() {
            _ if self.stop.is_cancelled() => Some("draining\n"),
            None => Some("starting\n"),
            Some(fleet) if !fleet.nats.is_connected() => Some("NATS does not answer\n"),
            Some(fleet) => {
                (!fleet.storage.answers().await).then_some("the store does not answer\n")
            }
        }
    }
}

async fn bind(stage: Stage, address: Option<SocketAddr>) -> Result<TcpListener> {
    let local = |port| SocketAddr::from((Ipv4Addr::LOCALHOST, port));
    match address {
        Some(address) => {
            TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
        }
        // A second replica on the same host finds its stage's port taken.
        None => Ok(TcpListener::bind(&[local(BASE_PORT + stage as u16), local(0)][..]).await?),
    }
}

pub async fn serve(
    stage: Stage,
    address: Option<SocketAddr>,
    readiness: Arc<Readiness>,
) -> Result<()> {
    let (listener, recorded) = (bind(stage, address).await?, metrics::install(stage)?);
    tracing::info!(address = %listener.local_addr()?, "listening");
    let kept = recorded.clone();
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_secs(5)).await;
            kept.run_upkeep();
        }
    });
    let scrape = async move || ([(CONTENT_TYPE, "text/plain; version=0.0.4")], recorded.render());
    let ready = async move || match readiness.hindrance().await {
        Some(hindrance) => (StatusCode::SERVICE_UNAVAILABLE, hindrance),
        None => (StatusCode::OK, "ready\n"),
    };
    let routes = Router::new()
        .route("/metrics", get(scrape))
        .route("/healthz", get(async || "alive\n"))
        .route("/readyz", get(ready));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(())
}
