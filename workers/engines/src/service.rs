//! Calls to an HTTP service that charges for them and is sometimes busy.

use std::num::NonZero;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use reqwest::{Client, StatusCode, redirect};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};
use url::{Host, Url};

use crate::{Answer, Failure};

const ATTEMPTS: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
/// A vision model on a laptop may take minutes.
const PATIENCE: Duration = Duration::from_secs(600);
const LARGEST_ANSWER: usize = 16 << 20;
const LONGEST_MESSAGE: usize = 300;

#[derive(Clone, Copy, clap::Args)]
pub struct Limits {
    /// Stop after this many calls to a service, repeated ones included
    #[arg(long, value_name = "N", default_value_t = 1000)]
    pub max_calls: u32,
    /// Calls a minute to a service, at most
    #[arg(long, value_name = "N", default_value = "300")]
    pub calls_a_minute: NonZero<u32>,
}

/// What came of one call, besides an answer.
pub(crate) enum Setback {
    /// With the pause that the service asked for.
    Passing(String, Option<Duration>),
    Lasting(Failure),
}

pub struct Service {
    client: Client,
    url: Url,
    key: Option<String>,
    limits: Limits,
    calls: AtomicU32,
    next_call: Mutex<Instant>,
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// The header gives seconds or a date.
fn asked_pause(headers: &HeaderMap) -> Option<Duration> {
    let given = headers.get(RETRY_AFTER)?.to_str().ok()?;
    let until = || (DateTime::parse_from_rfc2822(given).ok()?.to_utc() - Utc::now()).to_std().ok();
    given.parse().ok().map(Duration::from_secs).or_else(until)
}

impl Service {
    /// Posts to `path` under `base`. The key travels in `header`, behind its `scheme`.
    pub(crate) fn new(
        (mut url, path): (Url, &str),
        key: Option<String>,
        (header, scheme): (&'static str, &str),
        limits: Limits,
    ) -> Result<Self> {
        ensure!(["http", "https"].contains(&url.scheme()), "--url must begin with https://");
        ensure!(
            url.scheme() == "https"
                || is_loopback(&url)
                || (key.is_none() && url.password().is_none()),
            "the key would cross the network in the clear; give an https:// address"
        );
        let base = url.path().trim_end_matches('/');
        url.set_path(&format!("{}{path}", base.strip_suffix(path).unwrap_or(base)));
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if let Some(key) = &key {
            let value = HeaderValue::try_from(format!("{scheme}{key}"));
            let mut value = value.context("the key has characters that no key has")?;
            value.set_sensitive(true);
            headers.insert(HeaderName::from_static(header), value);
        }
        let client = Client::builder()
            .default_headers(headers)
            // Neither the key nor a picture may go anywhere but where the user said.
            .redirect(redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10))
            .timeout(PATIENCE);
        let client = if is_loopback(&url) { client.no_proxy() } else { client }.build()?;
        Ok(Self { client, url, key, limits, calls: 0.into(), next_call: Instant::now().into() })
    }

    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    pub fn calls(&self) -> u32 {
        self.calls.load(SeqCst)
    }

    pub(crate) async fn ask(
        &self,
        request: &Value,
        interpret: impl Fn(&Value) -> Result<Answer, Setback>,
    ) -> Result<Answer, Failure> {
        let mut attempt = 0;
        loop {
            self.take_turn().await?;
            attempt += 1;
            let (cause, pause) = match self.post(request).await.and_then(|body| interpret(&body)) {
                Ok(answer) => return Ok(answer),
                Err(Setback::Lasting(failure)) => return Err(failure),
                Err(Setback::Passing(cause, pause)) => (cause, pause),
            };
            let pause = pause.unwrap_or(FIRST_PAUSE * (1 << (attempt - 1)));
            if pause > LONGEST_PAUSE {
                let minutes = pause.as_secs() / 60;
                return Err(Failure::OfEngine(format!("{cause}; try again in {minutes} minutes")));
            }
            if attempt == ATTEMPTS {
                return Err(Failure::OfLabel(cause));
            }
            // The service is as busy for the other calls.
            let (resume, mut next_call) = (Instant::now() + pause, self.next_call.lock().await);
            *next_call = resume.max(*next_call);
        }
    }

    async fn take_turn(&self) -> Result<(), Failure> {
        let one_more = |calls| (calls < self.limits.max_calls).then(|| calls + 1);
        self.calls.try_update(SeqCst, SeqCst, one_more).map_err(|_| Failure::OutOfCalls)?;
        loop {
            let mut next_call = self.next_call.lock().await;
            let (due, now) = (*next_call, Instant::now());
            if due <= now {
                *next_call = now + Duration::from_secs(60) / self.limits.calls_a_minute.get();
                return Ok(());
            }
            drop(next_call);
            sleep_until(due).await;
        }
    }

    async fn post(&self, request: &Value) -> Result<Value, Setback> {
        let broke = |cause: reqwest::Error| {
            Setback::Passing(format!("{:#}", anyhow::Error::from(cause.without_url())), None)
        };
        let sent = self.client.post(self.url.clone()).body(request.to_string()).send();
        let (mut response, mut bytes) = (sent.await.map_err(broke)?, vec![]);
        while let Some(chunk) = response.chunk().await.map_err(broke)? {
            bytes.extend(chunk);
            if bytes.len() > LARGEST_ANSWER {
                let cause = "the answer is past the limit of 16 MiB".into();
                return Err(Setback::Lasting(Failure::OfLabel(cause)));
            }
        }
        let (status, body) = (response.status(), serde_json::from_slice::<Value>(&bytes));
        let body = body.unwrap_or_default();
        let cause = format!("{} answered {status}{}", self.host(), self.quote(&body["error"]));
        Err(match status {
            _ if status.is_success() => return Ok(body),
            // OpenAI gives an empty account the status of a busy one.
            _ if body["error"]["code"] == "insufficient_quota" => {
                Setback::Lasting(Failure::OfEngine(cause))
            }
            StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT => {
                Setback::Passing(cause, asked_pause(response.headers()))
            }
            _ if status.is_server_error() => {
                Setback::Passing(cause, asked_pause(response.headers()))
            }
            StatusCode::BAD_REQUEST
            | StatusCode::PAYLOAD_TOO_LARGE
            | StatusCode::UNPROCESSABLE_ENTITY => Setback::Lasting(Failure::OfLabel(cause)),
            _ => Setback::Lasting(Failure::OfEngine(cause)),
        })
    }

    /// The message of an error object behind a colon, without the key.
    pub(crate) fn quote(&self, error: &Value) -> String {
        let Some(message) = error["message"].as_str().or(error.as_str()) else {
            return String::new();
        };
        let message = self.key.as_ref().map_or(message.into(), |key| message.replace(key, "…"));
        ": ".chars().chain(message.chars().take(LONGEST_MESSAGE)).collect()
    }

    pub(crate) fn is_of_another_kind(&self) -> Setback {
        let cause = format!("{} does not answer as this engine does; check --url", self.host());
        Setback::Lasting(Failure::OfEngine(cause))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn service(url: &str, key: Option<&str>) -> Result<Service> {
        let limits = Limits { max_calls: 1, calls_a_minute: NonZero::<u32>::MIN };
        Service::new((url.parse()?, "/chat"), key.map(Into::into), ("authorization", ""), limits)
    }

    #[test]
    fn a_key_crosses_no_network_in_the_clear() {
        for (url, key, is_allowed) in [
            ("http://models.example/v1", Some("secret"), false),
            ("http://me:secret@models.example/v1", None, false),
            ("http://models.example/v1", None, true),
            ("https://models.example/v1", Some("secret"), true),
            ("http://[::1]:8080", Some("secret"), true),
        ] {
            assert_eq!(service(url, key).is_ok(), is_allowed, "{url}");
        }
    }

    #[test]
    fn an_address_may_end_in_a_slash_or_in_the_whole_path() {
        for path in ["/v1", "/v1/", "/v1/chat"] {
            let service = service(&format!("http://localhost{path}?version=2"), None).unwrap();
            assert_eq!(service.url.as_str(), "http://localhost/v1/chat?version=2");
        }
    }

    #[test]
    fn a_pause_is_given_in_seconds_or_by_a_date() {
        let pause = |given: &str| {
            asked_pause(&HeaderMap::from_iter([(RETRY_AFTER, given.parse().unwrap())]))
        };
        assert_eq!(pause("7"), Some(Duration::from_secs(7)));
        assert!(pause("Fri, 31 Dec 2100 23:59:59 GMT").unwrap() > LONGEST_PAUSE);
        assert_eq!(pause("soon"), None);
    }
}
