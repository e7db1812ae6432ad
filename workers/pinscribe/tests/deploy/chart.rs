use std::process::Command;

use pinscribe_rig::finish;
use pinscribe_rig::tools::from_conda;

use crate::in_project;

pub fn helm() -> Command {
    let mut helm = Command::new(from_conda("helm", "kubernetes-helm"));
    helm.current_dir(in_project("helm"));
    helm
}

#[test]
fn the_chart_passes_lint_and_has_the_programs_version() {
    for values in in_project("helm/ci").read_dir().unwrap() {
        finish(helm().args(["lint", "--strict", ".", "--values"]).arg(values.unwrap().path()), 0);
    }
    let version = env!("CARGO_PKG_VERSION");
    assert!(
        finish(helm().args(["show", "chart", "."]), 0)
            .contains(&format!("appVersion: {version}\n"))
    );
    let compose = std::fs::read_to_string(in_project("deploy/compose/compose.yaml")).unwrap();
    assert!(compose.contains(&format!("pinscribe:{version}}}")));
}

#[test]
fn values_that_would_not_work_or_not_be_safe_are_refused() {
    let cases = [
        ("store.address=", "set store.address"),
        ("store.address=museum/results", "/store/address"),
        ("store.existingSecret=", "set store.existingSecret"),
        ("nats.url=nats://user:secret@nats", "/nats/url"),
        ("nats.auth.existingSecret=nats", "go together"),
        ("nats.monitoring.endpoint=", "KEDA needs"),
        ("stages.ingest.minReplicas=0", "/stages/ingest/minReplicas"),
        ("stages.reduce.minReplicas=0", "/stages/reduce/minReplicas"),
        ("stages.ocr.minReplicas=40", "above its maxReplicas"),
        ("stages.ocr.maxReplicas=100", "raise settings.max_backlog to 20000"),
        ("settings.yeras=1900-1999", "yeras"),
        ("gpu.stages={parse}", "/gpu/stages"),
        ("gpu.stages={ocr}", "needs gpu.image"),
        ("watch={photos/belt}", "needs photos.existingClaim"),
        ("review.accountsSecret=", "set review.accountsSecret"),
        ("review.ingress.host=labels.example.org", "set networkPolicy.reviewFrom"),
        (
            "review.singleSignOn.userHeader=x,review.singleSignOn.trustedProxies={10.0.0.0/8}",
            "any name",
        ),
        ("serviceMonitor.enabled=true", "set networkPolicy.metricsFrom"),
    ];
    for (setting, cause) in cases {
        let arguments = ["template", ".", "--values", "ci/keda-values.yaml", "--set", setting];
        let printed = finish(helm().args(arguments), 1);
        assert!(printed.contains(cause), "{setting}: {printed}");
    }
}

#[test]
fn the_release_workflow_passes_lint() {
    let workflow = in_project(".github/workflows/release.yml");
    assert_eq!(finish(Command::new(from_conda("actionlint", "actionlint")).arg(workflow), 0), "");
}
