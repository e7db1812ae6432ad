//! Real NATS and S3 servers and the workers, as processes on loopback.
//!
//! A [`Rig`] starts and stops them by name: `nats`, `s3`, or a stage with any suffix, as in
//! `reduce-2`. [`kills`] kills them at random, and [`flaky`] spoils S3. Everything here panics on
//! failure, and a rig that is dropped in a panic prints the ends of its logs.

mod broker;
pub mod flaky;
pub mod kills;
pub mod tools;
mod usage;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::thread::sleep;
use std::time::{Duration, Instant};

use object_store::RetryConfig;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use pinscribe_proto::Stage;
use reqwest::blocking::Client;
use serde_json::Value;
use tempfile::TempDir;
pub use tools::{MODELS, python_with_browser, python_with_readers};
pub use usage::Usage;

pub const STAGES: [&str; 8] =
    ["ingest", "detect", "classify", "orient", "ocr", "parse", "scale", "reduce"];
pub const ALL_BUT_REDUCE: &[&str] = STAGES.split_last().unwrap().1;
const BUCKET: &str = "museum";
const S3_USER: &str = "curator";
pub const S3_SECRET: &str = "only-for-tests";
/// Not a measure of speed, only an end to a test that hangs.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Rig {
    folder: TempDir,
    /// The command line, with the workers beside it.
    program: PathBuf,
    pub nodes: Vec<broker::Node>,
    pub s3_port: u16,
    /// Given to every worker and command that starts from now on.
    pub env: BTreeMap<&'static str, String>,
    running: BTreeMap<String, Child>,
}

/// Runs a command, checks its exit status and returns all that it printed.
pub fn finish(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{printed}");
    printed
}

pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        sleep(Duration::from_millis(100));
    }
}

/// Below the ports that the system hands out, so that it stays free while its server is down.
pub fn free_port() -> u16 {
    let mut ports = std::iter::repeat_with(|| fastrand::u16(12_000..32_000));
    ports.find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}

/// The status and body of a page.
pub fn get(url: &str) -> Option<(u16, String)> {
    static CLIENT: LazyLock<Client> =
        LazyLock::new(|| Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap());
    let response = CLIENT.get(url).send().ok()?;
    Some((response.status().as_u16(), response.text().ok()?))
}

impl Rig {
    /// Starts the servers. `nats_config` is added to that server's configuration.
    pub fn new(program: impl AsRef<Path>, nats_config: &str) -> Self {
        Self::with_nodes(program.as_ref(), 1, nats_config)
    }

    /// With the NATS servers `nats`, `nats-2` and `nats-3`, which each keep every stream.
    pub fn clustered(program: impl AsRef<Path>) -> Self {
        let rig = Self::with_nodes(program.as_ref(), 3, "");
        rig.run(&["setup", "--wait"]);
        rig
    }

    fn with_nodes(program: &Path, count: usize, nats_config: &str) -> Self {
        let (nodes, s3_port) = (broker::nodes(count), free_port());
        let env = [
            ("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{s3_port}")),
            ("AWS_ACCESS_KEY_ID", S3_USER.into()),
            ("AWS_SECRET_ACCESS_KEY", S3_SECRET.into()),
            ("PINSCRIBE_STORE", format!("s3://{BUCKET}/results")),
            ("PINSCRIBE_MODELS", MODELS.display().to_string()),
            ("PINSCRIBE_OFFLINE", "1".into()),
            ("PINSCRIBE_LISTEN", "127.0.0.1:0".into()),
            ("PINSCRIBE_STATE_DIR", "state".into()),
        ];
        let (folder, program) = (tempfile::tempdir().unwrap(), program.into());
        let mut rig = Self { folder, program, nodes, s3_port, env: env.into(), running: [].into() };
        fs::create_dir_all(rig.path("s3").join(BUCKET)).unwrap();
        rig.configure_nats(nats_config);
        let names = Vec::from_iter(rig.nodes.iter().map(|node| node.name).chain(["s3"]));
        rig.start(&names);
        rig.await_servers();
        rig
    }

    pub fn await_servers(&self) {
        let health = format!("http://127.0.0.1:{}/minio/health/cluster", self.s3_port);
        until("S3 answers", || get(&health).is_some_and(|(status, _)| status == 200));
        for node in &self.nodes {
            until("NATS listens", || TcpStream::connect(("127.0.0.1", node.port)).is_ok());
        }
    }

    /// It goes past any proxy, and tries each request once.
    pub fn bucket(&self) -> AmazonS3 {
        let at = AmazonS3Builder::new().with_endpoint(format!("http://127.0.0.1:{}", self.s3_port));
        let at = at.with_retry(RetryConfig { max_retries: 0, ..RetryConfig::default() });
        let signed_in = at.with_access_key_id(S3_USER).with_secret_access_key(S3_SECRET);
        signed_in.with_allow_http(true).with_bucket_name(BUCKET).build().unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Any program, in the rig's folder, with its environment and no other.
    pub fn within(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.folder).env_clear().envs(&self.env).stdin(Stdio::null());
        command
            .env("HOME", self.folder.path())
            .envs(std::env::vars().filter(|(name, _)| name == "PATH"));
        command
    }

    pub fn pinscribe(&self, arguments: &[&str]) -> Command {
        let mut command = self.within(&self.program);
        command.args(arguments);
        command
    }

    /// Runs `pinscribe`, which must succeed.
    pub fn run(&self, arguments: &[&str]) -> String {
        finish(&mut self.pinscribe(arguments), 0)
    }

    pub fn status(&self) -> Value {
        let printed = self.run(&["status", "--json"]);
        serde_json::from_str(printed.lines().next().unwrap()).unwrap()
    }

    pub fn command(&self, name: &str) -> Command {
        let (mut command, arguments) = match name.split('-').next().unwrap() {
            "nats" => (self.within(&*tools::NATS), format!("--config {name}.conf")),
            "s3" => {
                let mut minio = self.within(&*tools::MINIO);
                minio.envs([("MINIO_UPDATE", "off"), ("MINIO_BROWSER", "off")]);
                minio.envs([("MINIO_ROOT_USER", S3_USER), ("MINIO_ROOT_PASSWORD", S3_SECRET)]);
                (minio, format!("server --address 127.0.0.1:{} s3", self.s3_port))
            }
            stage => {
                let worker = Stage::named(stage).expect("no such stage").program();
                (self.within(self.program.with_file_name(worker)), String::new())
            }
        };
        command.args(arguments.split_whitespace());
        command
    }

    pub fn start(&mut self, names: &[&str]) {
        names.iter().for_each(|name| self.spawn(name, self.command(name)));
    }

    pub fn spawn(&mut self, name: &str, mut command: Command) {
        let log = File::options().create(true).append(true).open(self.path(&format!("{name}.log")));
        let log = log.unwrap();
        let child = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        assert!(self.running.insert(name.into(), child).is_none(), "{name} was running");
    }

    pub fn is_running(&self, name: &str) -> bool {
        self.running.contains_key(name)
    }

    /// With SIGKILL.
    pub fn kill(&mut self, name: &str) {
        let mut child = self.running.remove(name).unwrap();
        child.kill().and_then(|()| child.wait()).unwrap();
    }

    pub fn signal(&self, name: &str, signal: &str) {
        let kill = format!("kill -s {signal} {}", self.running[name].id());
        finish(Command::new("sh").args(["-c", &kill]), 0);
    }

    /// How the process ended, if it has. It can then be started again.
    pub fn ended(&mut self, name: &str) -> Option<ExitStatus> {
        let status = self.running.get_mut(name)?.try_wait().unwrap()?;
        self.running.remove(name);
        Some(status)
    }

    pub fn await_end(&mut self, name: &str) -> ExitStatus {
        let mut status = None;
        until(&format!("{name} ends"), || {
            status = self.ended(name);
            status.is_some()
        });
        status.unwrap()
    }

    pub fn log(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(&format!("{name}.log"))).unwrap()).into()
    }

    /// A worker's log lines with this message.
    pub fn events(&self, name: &str, message: &str) -> Vec<Value> {
        let log = self.log(name);
        log.lines()
            .flat_map(serde_json::from_str)
            .filter(|e: &Value| e["message"] == message)
            .collect()
    }

    pub fn await_event(&self, name: &str, message: &str) {
        until(&format!("{name} logs {message:?}"), || !self.events(name, message).is_empty());
    }

    /// The status and body of a worker's page.
    pub fn page(&self, name: &str, path: &str) -> (u16, String) {
        self.await_event(name, "listening");
        let listening = self.events(name, "listening").pop().unwrap();
        get(&format!("http://{}{path}", listening["address"].as_str().unwrap())).unwrap()
    }

    /// The sum of a worker's series of that name.
    pub fn metric(&self, name: &str, metric: &str) -> f64 {
        let (_, page) = self.page(name, "/metrics");
        let series = page.lines().filter(|line| line.split(['{', ' ']).next() == Some(metric));
        series.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }

    /// Exports the workers' store, and checks it against the result folder of a `run`.
    pub fn assert_same_as(&self, result_folder: &str) {
        self.run(&["export", "--format", "jsonl", "--out", "exported"]);
        for file in ["labels.jsonl", "specimens.jsonl", "images.csv"] {
            let [ours, theirs] = ["exported", result_folder]
                .map(|folder| fs::read_to_string(self.path(folder).join(file)).unwrap())
                .map(with_clusters_numbered);
            ours.lines().zip(theirs.lines()).for_each(|(our, their)| assert_eq!(our, their));
            assert!(!ours.is_empty() && ours == theirs, "{file} has other rows");
        }
    }
}

/// A cluster's id depends on the passes that came before. Which labels share one does not.
fn with_clusters_numbered(lines: String) -> String {
    const KEY: &str = r#""cluster":""#;
    let (mut parts, mut numbers) = (lines.split(KEY), BTreeMap::new());
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |numbered, part| {
        let ((id, rest), next) = (part.split_once('"').unwrap(), numbers.len());
        numbered + &format!("{KEY}{}\"{rest}", numbers.entry(id).or_insert(next))
    })
}

impl Drop for Rig {
    fn drop(&mut self) {
        for name in Vec::from_iter(self.running.keys().cloned()) {
            self.kill(&name);
            if std::thread::panicking() {
                let log = self.log(&name);
                let lines: Vec<&str> = log.lines().collect();
                eprintln!("--- {name}\n{}", lines[lines.len().saturating_sub(8)..].join("\n"));
            }
        }
    }
}
