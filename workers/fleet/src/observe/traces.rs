//! One trace a photo, carried from stage to stage in the messages' headers.

use std::collections::HashMap;
use std::env;

use anyhow::{Context as _, Result, ensure};
use async_nats::HeaderMap;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{SpanKind, Status, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue, global};
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;
use pinscribe_proto::{Stage, Task};

/// The setting for traces, or else the general one, of OpenTelemetry's own variables.
fn otlp(name: &str) -> Option<String> {
    let names = [format!("OTEL_EXPORTER_OTLP_TRACES_{name}"), format!("OTEL_EXPORTER_OTLP_{name}")];
    names.iter().flat_map(env::var).find(|value| !value.is_empty())
}

/// Nothing is sent anywhere unless an endpoint is named.
pub fn export(service: &str) -> Result<Option<SdkTracerProvider>> {
    let disabled = env::var("OTEL_SDK_DISABLED").is_ok_and(|v| v.eq_ignore_ascii_case("true"));
    if disabled || otlp("ENDPOINT").is_none() {
        return Ok(None);
    }
    ensure!(
        otlp("PROTOCOL").is_none_or(|protocol| protocol == "http/protobuf"),
        "traces are sent as http/protobuf only, which collectors take on port 4318"
    );
    let exporter = SpanExporter::builder().with_http().build().context("cannot export traces")?;
    let mut resource = Resource::builder();
    if env::var_os("OTEL_SERVICE_NAME").is_none() {
        resource = resource.with_service_name(service.to_owned());
    }
    let provider =
        SdkTracerProvider::builder().with_resource(resource.build()).with_batch_exporter(exporter);
    let provider = provider.build();
    global::set_tracer_provider(provider.clone());
    Ok(Some(provider))
}

/// Ends when dropped.
pub struct Span(Context);

impl Span {
    /// Starts a photo's trace.
    pub fn root(name: &str, task: &Task) -> Self {
        Self::start(&Context::new(), name.into(), SpanKind::Producer, task)
    }

    pub fn after(headers: Option<&HeaderMap>, stage: Stage, task: &Task) -> Self {
        let headers = headers.into_iter().flat_map(HeaderMap::iter);
        let carrier: HashMap<String, String> = headers
            .filter_map(|(name, values)| {
                Some((name.to_string().to_lowercase(), values.first()?.to_string()))
            })
            .collect();
        let parent = TraceContextPropagator::new().extract(&carrier);
        Self::start(&parent, stage.name(), SpanKind::Consumer, task)
    }

    fn start(parent: &Context, name: String, kind: SpanKind, task: &Task) -> Self {
        let attributes = [
            KeyValue::new("messaging.system", "nats"),
            KeyValue::new("pinscribe.image", task.sighting().path.clone()),
            KeyValue::new("pinscribe.batch", task.ticket().job.clone()),
            KeyValue::new("pinscribe.lane", task.ticket().lane().name()),
        ];
        let tracer = global::tracer("pinscribe");
        let builder = tracer.span_builder(name).with_kind(kind).with_attributes(attributes);
        Self(parent.with_span(builder.start_with_context(&tracer, parent)))
    }

    pub fn headers(&self) -> HeaderMap {
        let (mut carrier, mut headers) = (HashMap::<String, String>::new(), HeaderMap::new());
        TraceContextPropagator::new().inject_context(&self.0, &mut carrier);
        for (name, value) in carrier.iter().filter(|(_, value)| !value.is_empty()) {
            headers.insert(name.as_str(), value.as_str());
        }
        headers
    }

    pub fn fail(&self, cause: &str) {
        self.0.span().set_status(Status::error(cause.to_owned()));
    }

    pub fn trace_id(&self) -> Option<String> {
        let span = self.0.span();
        span.span_context().is_valid().then(|| span.span_context().trace_id().to_string())
    }
}
