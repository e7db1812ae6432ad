use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::Span;
use pinscribe_rig::{ALL_BUT_REDUCE, STAGES, until};
use prost::Message;

use super::{generate, rig};

#[test]
fn one_photo_is_one_trace_through_all_stages() {
    let (spans, runtime) =
        (Arc::new(Mutex::new(Vec::<Span>::new())), tokio::runtime::Runtime::new().unwrap());
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let (endpoint, received) =
        (format!("http://{}", listener.local_addr().unwrap()), spans.clone());
    let receive = async move |body: Bytes| {
        let resources = ExportTraceServiceRequest::decode(body).unwrap().resource_spans;
        let scopes = resources.into_iter().flat_map(|resource| resource.scope_spans);
        received.lock().unwrap().extend(scopes.flat_map(|scope| scope.spans));
    };
    let receiver = axum::Router::new().route("/v1/traces", axum::routing::post(receive));
    runtime.spawn(axum::serve(listener, receiver).into_future());

    let mut rig = rig();
    generate(&rig, 2);
    rig.env.insert("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint);
    rig.start(&STAGES);
    rig.run(&["submit", "photos", "--wait"]);
    until("all spans are in", || spans.lock().unwrap().len() >= 2 * (1 + STAGES.len()));

    let (spans, mut traces) = (spans.lock().unwrap(), BTreeMap::<_, Vec<&Span>>::new());
    spans.iter().for_each(|span| traces.entry(&span.trace_id).or_default().push(span));
    assert_eq!(traces.len(), 2);
    for trace in traces.values() {
        let child_of = |id: &[u8]| trace.iter().find(|span| span.parent_span_id == id);
        let chain = std::iter::successors(child_of(&[]), |span| child_of(&span.span_id));
        let names: Vec<&str> = chain.map(|span| span.name.as_str()).collect();
        assert_eq!(names, [&["submit"], &STAGES[..]].concat());
    }
}

#[test]
fn status_shows_backlogs_without_a_reducer_and_progress_with_one() {
    let mut rig = rig();
    generate(&rig, 3);
    rig.run(&["submit", "photos", "--batch", "drawer 7"]);
    let rows = |printed: String| -> Vec<String> {
        printed.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    };
    assert!(rows(rig.run(&["status"])).contains(&"ingest 0 3 ? ? ?".into()));

    rig.start(&["reduce"]);
    until("it is known to be queued", || rig.status()["batches"][0]["queued"] == 3);
    assert_eq!(rig.metric("reduce", "pinscribe_backlog"), 3.0);
    rig.start(ALL_BUT_REDUCE);
    rig.run(&["submit", "photos", "--batch", "drawer 7", "--wait"]);
    let printed = rows(rig.run(&["status"]));
    assert_eq!(
        printed[..2],
        ["batch done failed queued unsent per second time left", "drawer 7 3 0 0 0 0.0 -"]
    );
    assert!(printed.last().unwrap().contains("3 specimens"));
    assert!(rig.status()["stages"][1]["per_second"].as_f64().unwrap() > 0.0);
}
