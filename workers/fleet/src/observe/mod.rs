//! Logs, metrics, traces and probes.

pub mod http;
pub mod metrics;
pub mod traces;

use std::io::{IsTerminal, stderr};

use anyhow::Result;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::settings::LogFormat;

/// Sends the last spans when dropped. Make it outside the async runtime, as its client blocks.
pub struct Observation(Option<SdkTracerProvider>);

impl Observation {
    /// For a command that a person runs.
    pub fn of_command() -> Result<Self> {
        Self::start("pinscribe", LevelFilter::WARN, Some(LogFormat::Text))
    }

    pub(crate) fn start(
        service: &str,
        level: LevelFilter,
        format: Option<LogFormat>,
    ) -> Result<Self> {
        // Libraries' debug lines can show what they send, credentials included.
        let filter = Targets::new()
            .with_default(level.min(LevelFilter::WARN))
            .with_target("pinscribe", level);
        let lines = tracing_subscriber::fmt::layer().with_writer(stderr).with_target(false);
        let lines = match format.or(stderr().is_terminal().then_some(LogFormat::Text)) {
            Some(LogFormat::Text) => lines.boxed(),
            _ => lines.json().flatten_event(true).boxed(),
        };
        tracing_subscriber::registry().with(lines.with_filter(filter)).try_init()?;
        Ok(Self(traces::export(service)?))
    }
}

impl Drop for Observation {
    fn drop(&mut self) {
        if let Some(Err(cause)) = self.0.as_ref().map(SdkTracerProvider::shutdown) {
            tracing::warn!(%cause, "the last spans were not sent");
        }
    }
}
