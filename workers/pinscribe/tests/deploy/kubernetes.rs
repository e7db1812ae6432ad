use std::fs;

use pinscribe_rig::{S3_SECRET, get, until};
use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::{list, loopback_addresses, rig_with_photos, text};

const TOKEN: &str = "a-token-only-for-tests";

fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

/// Stops the replicas as an upgrade does, starts one of each Deployment, and waits for its probes.
fn roll_out(cluster: &mut Cluster, address: &str) {
    let deployments = cluster.all("deployments");
    assert_eq!(deployments.len(), 10);
    for deployment in &deployments {
        if cluster.0.is_running(name(deployment)) {
            cluster.0.signal(name(deployment), "TERM");
            assert!(cluster.0.await_end(name(deployment)).success());
        }
        let process = cluster.process_of(deployment);
        cluster.0.spawn(name(deployment), process);
    }
    for deployment in &deployments {
        let container = &deployment["spec"]["template"]["spec"]["containers"][0];
        for probe in ["startupProbe", "livenessProbe", "readinessProbe"] {
            let (request, port) = (&container[probe]["httpGet"], &container["ports"][0]);
            assert_eq!(request["port"], port["name"]);
            let url =
                format!("http://{address}:{}{}", port["containerPort"], text(&request["path"]));
            until(&format!("{url} answers"), || get(&url).is_some_and(|(status, _)| status == 200));
        }
    }
}

/// The sum of what KEDA would read for each trigger.
fn backlog(cluster: &Cluster) -> u64 {
    let scaled = cluster.all("scaledobjects");
    assert_eq!(scaled.len(), 8);
    let lag = |trigger: &Value| {
        let metadata = &trigger["metadata"];
        let lags = cluster.0.lags(text(&metadata["stream"]));
        lags.iter()
            .find(|(consumer, _)| metadata["consumer"] == *consumer)
            .expect("KEDA would fail")
            .1
    };
    scaled.iter().flat_map(|object| list(&object["spec"]["triggers"])).map(lag).sum()
}

#[test]
fn the_chart_installs_and_upgrades_and_its_pods_read_photos() {
    let mut rig = rig_with_photos(&format!("authorization {{ token: {TOKEN} }}"), "archive", 6);
    rig.env.insert("PINSCRIBE_NATS_TOKEN", TOKEN.into());
    fs::create_dir(rig.path("photos/conveyor")).unwrap();
    fs::write(rig.path("accounts.csv"), format!("name,role,token\nFirst,curator,{TOKEN}")).unwrap();
    let address = loopback_addresses().next().unwrap();
    let values = json!({
        "store": {"address": "s3://museum/results/", "endpoint": rig.env["AWS_ENDPOINT_URL"]},
        "nats": {
            "url": rig.env["PINSCRIBE_NATS_URL"], "auth": {"method": "token", "existingSecret": "nats"},
            "monitoring": {"endpoint": format!("127.0.0.1:{}", rig.nodes[0].monitoring_port)},
        },
        "autoscaling": {"mode": "auto"}, "listenAddress": address,
        "watch": ["photos/conveyor"], "photos": {"existingClaim": "photos"},
        "settings": {"code_pattern": "^DEMO\\d+$", "max_backlog": 2_000_000},
    });
    fs::write(rig.path("values.json"), values.to_string()).unwrap();
    let given = format!(
        "test . --values ci/keda-values.yaml --values {}",
        rig.path("values.json").display()
    );
    let mut cluster = Cluster::with_keda(rig);
    for secret in [
        format!(
            "store --from-literal=AWS_ACCESS_KEY_ID=curator --from-literal=AWS_SECRET_ACCESS_KEY={S3_SECRET}"
        ),
        format!("nats --from-literal=token={TOKEN}"),
        "accounts --from-file=accounts.csv".into(),
    ] {
        cluster.run(&format!("create secret generic {secret}"));
    }

    assert_eq!(cluster.helm(&format!("install {given}")), 1);
    assert_eq!(backlog(&cluster), 0, "the hook has made the consumers");
    cluster.0.run(&["submit", "photos/archive/sample-00001.jpg", "--batch", "early"]);
    assert_eq!(backlog(&cluster), 1);
    roll_out(&mut cluster, &address);
    let rig = &cluster.0;
    fs::rename(rig.path("photos/archive/sample-00002.jpg"), rig.path("photos/conveyor/2.jpg"))
        .unwrap();
    until("both are done", || {
        list(&rig.status()["batches"]).iter().filter(|batch| batch["done"] == 1).count() == 2
    });

    let changes =
        "--set backfills.drawers.inputs={photos/archive},threads=2,settings.takeover_seconds=20";
    assert_eq!(cluster.helm(&format!("upgrade {given} {changes}")), 1);
    roll_out(&mut cluster, &address);
    let [backfill] = &cluster.all("jobs")[..] else { panic!("there should be one Job") };
    assert!(cluster.complete(backfill).contains("5 done, 0 failed"));
    assert_eq!(cluster.helm("test test"), 1);
    assert!(cluster.0.run(&["export", "--out", "exported"]).contains("specimens: 6, labels: 18"));
    let specimens = fs::read_to_string(cluster.0.path("exported/specimens.jsonl")).unwrap();
    assert!(specimens.contains(r#""name":"DEMO000002""#), "the pattern has reached the watcher");
    assert_eq!(get(&format!("http://{address}:9470/api/search?words=DEMO")).unwrap().0, 401);

    // The definition takes any ServiceMonitor. These values name servers that are not here.
    cluster.create(
        &json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": "servicemonitors.monitoring.coreos.com"},
            "spec": {
                "group": "monitoring.coreos.com", "scope": "Namespaced",
                "names": {"kind": "ServiceMonitor", "plural": "servicemonitors"},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": {
                    "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
                }}],
            },
        }),
        "",
    );
    cluster.run("wait --for condition=established crd --all");
    let runtime = json!({
        "apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "nvidia"}, "handler": "nvidia",
    });
    cluster.create(&runtime, "");
    cluster.helm("upgrade test . --values ci/no-keda-values.yaml --no-hooks");
    cluster.all("deployments,jobs").iter().for_each(|owner| cluster.admit(owner));
    let kinds = ["scaledobjects", "hpa", "pdb", "ingresses", "servicemonitors", "networkpolicies"];
    assert_eq!(kinds.map(|kind| cluster.all(kind).len()), [0, 8, 9, 1, 1, 1]);
    cluster.helm("uninstall test");
    assert_eq!(cluster.all("deployments").len(), 0);
}
