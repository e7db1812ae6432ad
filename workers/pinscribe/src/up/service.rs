//! One process: its output under its name, starting it again, and stopping it gently.

use std::process::Stdio;
use std::time::Duration;

use anstream::println;
use anyhow::{Context, Result, bail};
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use crate::printable;

const PAUSE_BEFORE_RESTART: Duration = Duration::from_secs(2);
/// A little more than workers take to drain by default.
const TIME_TO_STOP: Duration = Duration::from_secs(35);

pub struct Service {
    name: String,
    command: Command,
    /// What it prints once it is ready.
    sign: &'static str,
    child: Option<Child>,
    hears_interrupts: bool,
}

impl Service {
    pub fn new(name: String, mut command: Command, sign: &'static str) -> Self {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(target_os = "linux")]
        end_with_this_process(&mut command);
        Self { name, command, sign, child: None, hears_interrupts: true }
    }

    /// Ctrl-C goes to all processes of a terminal at once, and the workers need NATS to drain.
    pub fn outlasting_the_others(mut self) -> Self {
        #[cfg(unix)]
        self.command.process_group(0);
        #[cfg(windows)]
        self.command.creation_flags(0x200); // CREATE_NEW_PROCESS_GROUP
        self.hears_interrupts = false;
        self
    }

    /// Returns once it is ready.
    pub async fn start(&mut self) -> Result<()> {
        let program = self.command.as_std().get_program().display().to_string();
        let mut child = self.command.spawn().with_context(|| format!("cannot run {program}"))?;
        let (ready, mut readiness) = mpsc::unbounded_channel();
        self.relay(child.stdout.take().expect("it is piped"), ready.clone());
        self.relay(child.stderr.take().expect("it is piped"), ready);
        self.child = Some(child);
        if readiness.recv().await.is_none() {
            bail!("{} could not start; its last lines above say why", self.name);
        }
        Ok(())
    }

    fn relay(
        &self,
        output: impl AsyncRead + Send + Unpin + 'static,
        ready: mpsc::UnboundedSender<()>,
    ) {
        let (name, sign) = (self.name.clone(), self.sign);
        tokio::spawn(async move {
            let mut lines = BufReader::new(output).split(b'\n');
            while let Ok(Some(line)) = lines.next_segment().await {
                let line = String::from_utf8_lossy(&line);
                println!("{name:10} | {}", printable(line.trim_end()));
                if line.contains(sign) {
                    ready.send(()).unwrap_or_default();
                }
            }
        });
    }

    /// Starts it again whenever it ends, for as long as that works.
    pub async fn keep_up(&mut self) -> Result<()> {
        while let Some(child) = &mut self.child {
            let status = child.wait().await?;
            sleep(PAUSE_BEFORE_RESTART).await;
            println!("{} ended ({status}), and is started again", self.name);
            self.start().await?;
        }
        Ok(())
    }

    pub async fn stop(&mut self) {
        let Some(mut child) = self.child.take() else { return };
        #[cfg(unix)]
        if let Some(id) = child.id().and_then(|id| rustix::process::Pid::from_raw(id as i32)) {
            rustix::process::kill_process(id, rustix::process::Signal::TERM).unwrap_or_default();
        }
        // Windows has no signal to send, so only what heard Ctrl-C itself is waited for.
        let is_stopping = cfg!(unix) || self.hears_interrupts;
        if !is_stopping || timeout(TIME_TO_STOP, child.wait()).await.is_err() {
            drop(child.kill().await);
        }
    }
}

/// So that not even SIGKILL leaves workers behind.
#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
fn end_with_this_process(command: &mut Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    // SAFETY: this is one system call, which is allowed between fork and exec.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::TERM))?)) };
}
