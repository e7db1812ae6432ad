//! A real Kubernetes API server. It has no nodes, so this runs its pods as plain processes.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use pinscribe_rig::tools::from_conda;
use pinscribe_rig::{Rig, finish, free_port, until};
use serde_json::{Value, json};

use crate::chart::helm;
use crate::{json_from, list, release, text};

const KEDA_CRDS: &str =
    "https://github.com/kedacore/keda/releases/download/v2.18.0/keda-2.18.0-crds.yaml";

/// Its namespace admits only pods that meet the restricted security standard.
pub struct Cluster(pub Rig);

impl Cluster {
    pub fn with_keda(mut rig: Rig) -> Self {
        let [clients, peers] = [(); 2].map(|()| format!("http://127.0.0.1:{}", free_port()));
        let mut etcd = rig.within(from_conda("etcd", "etcd"));
        etcd.args(["--listen-client-urls", &clients, "--advertise-client-urls", &clients]);
        etcd.args(["--listen-peer-urls", &peers]);
        rig.spawn("etcd", etcd);

        let (port, key) = (free_port(), rcgen::KeyPair::generate().unwrap());
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {
                "server": format!("https://127.0.0.1:{port}"), "certificate-authority": "certs/apiserver.crt",
            }}],
            "users": [{"name": "test", "user": {"token": "only-for-tests"}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "museum"}}],
        });
        for (name, content) in [
            ("private.pem", key.serialize_pem()),
            ("public.pem", key.public_key_pem()),
            ("tokens.csv", "only-for-tests,test,1,system:masters".into()),
            ("kubeconfig", kubeconfig.to_string()),
        ] {
            fs::write(rig.path(name), content).unwrap();
        }
        let mut server = rig.within(from_conda("kube-apiserver", "kubernetes-server"));
        let options = format!(
            "--etcd-servers={clients} --secure-port={port} --bind-address=127.0.0.1 --cert-dir=certs \
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --token-auth-file=tokens.csv \
             --authorization-mode=RBAC --service-cluster-ip-range=10.0.0.0/24 --service-account-issuer=test \
             --service-account-key-file=public.pem --service-account-signing-key-file=private.pem"
        );
        server.args(options.split_whitespace());
        rig.spawn("apiserver", server);

        let cluster = Self(rig);
        let is_ready = || cluster.kubectl("get --raw /readyz").output().unwrap().status.success();
        until("Kubernetes answers", is_ready);
        let definitions = std::env::var("KEDA_CRDS").unwrap_or(KEDA_CRDS.into());
        finish(cluster.kubectl("create --filename").arg(definitions), 0);
        cluster.run("wait --for condition=established crd --all");
        cluster.run("create namespace museum");
        cluster.run("label namespace museum pod-security.kubernetes.io/enforce=restricted");
        cluster.run("create serviceaccount default");
        cluster
    }

    fn kubectl(&self, words: &str) -> Command {
        let mut kubectl = self.0.within(from_conda("kubectl", "kubernetes-client"));
        kubectl.arg("--kubeconfig=kubeconfig").args(words.split(' '));
        kubectl
    }

    pub fn run(&self, words: &str) {
        finish(&mut self.kubectl(words), 0);
    }

    pub fn create(&self, object: &Value, options: &str) {
        fs::write(self.0.path("object.json"), object.to_string()).unwrap();
        self.run(format!("create --filename object.json {options}").trim_end());
    }

    pub fn all(&self, kinds: &str) -> Vec<Value> {
        list(&json_from(&mut self.kubectl(&format!("get {kinds} --output json")))["items"]).into()
    }

    /// Runs Helm to its end, and meanwhile its hooks. Returns how many those were.
    pub fn helm(&mut self, words: &str) -> usize {
        let mut command = helm();
        command.args(words.split_whitespace()).env("KUBECONFIG", self.0.path("kubeconfig"));
        self.0.spawn("helm", command);
        let mut hooks = 0;
        until("Helm is done", || {
            let is_due = |job: &&Value| {
                job["metadata"]["annotations"]["helm.sh/hook"].is_string()
                    && job["status"] == json!({})
            };
            if let Some(job) = self.all("jobs").iter().find(is_due) {
                self.complete(job);
                hooks += 1;
            }
            let ended = self.0.ended("helm");
            ended.inspect(|status| assert!(status.success(), "{}", self.0.log("helm"))).is_some()
        });
        hooks
    }

    pub fn complete(&self, job: &Value) -> String {
        let printed = finish(&mut self.process_of(job), 0);
        let now = chrono::Utc::now().format("%FT%TZ").to_string();
        let conditions =
            ["SuccessCriteriaMet", "Complete"].map(|kind| json!({"type": kind, "status": "True"}));
        let status = json!({"startTime": now, "completionTime": now, "succeeded": 1, "conditions": conditions});
        let (name, patch) = (text(&job["metadata"]["name"]), json!({"status": status}));
        self.run(&format!("patch job {name} --subresource status --type merge --patch {patch}"));
        printed
    }

    /// Whether the server would let the pod of a Deployment or a Job be made.
    pub fn admit(&self, owner: &Value) {
        let (name, spec) = (&owner["metadata"]["name"], &owner["spec"]["template"]["spec"]);
        let pod =
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec});
        self.create(&pod, "--dry-run=server");
    }

    fn secret(&self, name: &Value) -> Vec<(String, String)> {
        let secret =
            json_from(&mut self.kubectl(&format!("get secret {} --output json", text(name))));
        let plain =
            |value| String::from_utf8(BASE64_STANDARD.decode(text(value)).unwrap()).unwrap();
        secret["data"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(key, value)| (key.clone(), plain(value)))
            .collect()
    }

    /// The container of a Deployment or a Job, with its own arguments and environment and no
    /// others, and its volumes in its working directory. A claim is the rig's folder of that name.
    pub fn process_of(&self, owner: &Value) -> Command {
        self.admit(owner);
        let pod = &owner["spec"]["template"]["spec"];
        let (container, home) =
            (&pod["containers"][0], self.0.path(text(&owner["metadata"]["name"])));
        drop(fs::remove_dir_all(&home));
        fs::create_dir(&home).unwrap();
        let inside = format!("{}/", text(&container["workingDir"]));
        for mount in list(&container["volumeMounts"]) {
            let Some(folder) = text(&mount["mountPath"]).strip_prefix(&inside) else { continue };
            let volume =
                list(&pod["volumes"]).iter().find(|volume| volume["name"] == mount["name"]);
            let (volume, folder) = (volume.unwrap(), home.join(folder));
            match volume["persistentVolumeClaim"]["claimName"].as_str() {
                Some(claim) => symlink(self.0.path(claim), &folder).unwrap(),
                None => fs::create_dir(&folder).unwrap(),
            }
            let files = volume.get("secret").map(|secret| self.secret(&secret["secretName"]));
            files
                .into_iter()
                .flatten()
                .for_each(|(name, file)| fs::write(folder.join(name), file).unwrap());
        }

        let unescaped = |value: &Value| text(value).replace("$$", "$");
        let mut process = Command::new(release::folder().join(text(&container["command"][0])));
        process.current_dir(home).env_clear().args(list(&container["args"]).iter().map(unescaped));
        for variable in list(&container["env"]) {
            let reference = &variable["valueFrom"]["secretKeyRef"];
            let secret = || {
                self.secret(&reference["name"])
                    .into_iter()
                    .find(|(key, _)| reference["key"] == *key)
            };
            let value = variable.get("value").map_or_else(|| secret().unwrap().1, unescaped);
            process.env(text(&variable["name"]), value);
        }
        process
    }
}
