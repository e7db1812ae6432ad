//! A proxy that makes the rig's S3 server slow and unreliable.

use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use tokio::runtime::Runtime;
use tokio::time::sleep;

use crate::Rig;

/// The chances are for each request.
#[derive(Clone, Copy)]
pub struct Faults {
    /// Each request waits for a random share of this.
    pub delay: Duration,
    /// The chance of a 503; the same for a 500 after the request was carried out; the same for an
    /// answer that breaks off.
    pub errors: f32,
    /// The chance that no answer ever comes.
    pub hangs: f32,
}

pub struct Proxy {
    /// Every request gets a 503 meanwhile.
    pub is_down: AtomicBool,
    pub requests: AtomicU64,
    pub spoiled: AtomicU64,
    faults: Faults,
    rng: Mutex<fastrand::Rng>,
    client: reqwest::Client,
    server: String,
}

/// What starts in the rig from now on goes through the proxy, for as long as the runtime lives.
pub fn interpose(rig: &mut Rig, faults: Faults, seed: u64) -> (Arc<Proxy>, Runtime) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let proxy = Arc::new(Proxy {
        is_down: false.into(),
        requests: 0.into(),
        spoiled: 0.into(),
        faults,
        rng: fastrand::Rng::with_seed(seed).into(),
        client: reqwest::Client::builder().no_proxy().build().unwrap(),
        server: rig.env.insert("AWS_ENDPOINT_URL", address).unwrap(),
    });
    let routes = axum::Router::new().fallback(forward).layer(DefaultBodyLimit::disable());
    let (routes, runtime) = (routes.with_state(proxy.clone()), Runtime::new().unwrap());
    listener.set_nonblocking(true).unwrap();
    runtime
        .spawn(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await });
    (proxy, runtime)
}

async fn forward(
    State(proxy): State<Arc<Proxy>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let Faults { delay, errors, hangs } = proxy.faults;
    let draw = || proxy.rng.lock().unwrap().f32();
    let spoils = |chance: f32| {
        let is_hit = draw() < chance;
        proxy.spoiled.fetch_add(is_hit.into(), Relaxed);
        is_hit
    };
    proxy.requests.fetch_add(1, Relaxed);
    sleep(delay.mul_f32(draw())).await;
    if spoils(if proxy.is_down.load(Relaxed) { 1.0 } else { errors }) {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    // The signature covers the Host header, so that goes along as it is.
    let request = proxy.client.request(method, format!("{}{uri}", proxy.server));
    let Ok(answer) = request.headers(headers).body(body).send().await else {
        return StatusCode::BAD_GATEWAY.into_response();
    };
    let (status, headers) = (answer.status(), answer.headers().clone());
    let content = answer.bytes().await.unwrap();
    if spoils(hangs) {
        std::future::pending().await
    } else if spoils(errors) {
        StatusCode::INTERNAL_SERVER_ERROR.into_response()
    } else if content.len() > 1 && spoils(errors) {
        let half = [Ok(content.slice(..content.len() / 2)), Err("broken off")];
        (status, headers, Body::from_stream(stream::iter(half))).into_response()
    } else {
        (status, headers, content).into_response()
    }
}
