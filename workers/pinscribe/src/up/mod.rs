//! `pinscribe up`: NATS, the workers and the review app, as processes on this machine.

mod home;
mod service;

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::PathBuf;
use std::pin::pin;

use anstream::println;
use anyhow::{Context, Result, ensure};
use clap::Args;
use futures_util::future::try_join_all;
use pinscribe_fleet::stop_signal;
use pinscribe_proto::Stage;
use pinscribe_runtime::assets::beside_program;
use tokio::process::Command;

use home::Home;
use service::Service;

const MOST_REPLICAS: usize = 64;

#[derive(Args)]
pub struct Options {
    /// Holds the settings, the queues and the store. It is made at the first start
    dir: PathBuf,
    /// A folder or s3:// prefix whose photos are live work. May be repeated
    #[arg(long, value_name = "INPUT")]
    watch: Vec<PathBuf>,
    /// More copies of some stages, as in ocr=4,detect=2
    #[arg(long, value_name = "STAGE=N", value_delimiter = ',', value_parser = replicas)]
    replicas: Vec<(Stage, usize)>,
    /// Options for `pinscribe review`
    #[arg(last = true, value_name = "OPTION")]
    review: Vec<OsString>,
}

fn replicas(text: &str) -> Result<(Stage, usize)> {
    let (name, count) = text.split_once('=').context("write it as in ocr=4")?;
    let stage = Stage::named(name).with_context(|| format!("there is no stage {name}"))?;
    let count = count.parse()?;
    ensure!((1..=MOST_REPLICAS).contains(&count), "a stage has 1 to {MOST_REPLICAS} copies");
    Ok((stage, count))
}

/// The one beside this program, or else the one on the PATH.
fn program(name: &str) -> Command {
    Command::new(beside_program(&format!("{name}{EXE_SUFFIX}")).unwrap_or(name.into()))
}

impl Options {
    fn services(&self, home: &Home) -> Result<Vec<Service>> {
        let mut services = vec![];
        for stage in Stage::workers() {
            let given = self.replicas.iter().rfind(|(named, _)| *named == stage);
            for number in 1..=given.map_or(1, |(_, count)| *count) {
                let mut worker = program(&stage.program());
                worker.arg("--config").arg(&home.settings).args(["--log-format", "text"]);
                for input in self.watch.iter().filter(|_| stage == Stage::Ingest) {
                    worker.arg("--watch").arg(input);
                }
                services.push(Service::new(
                    format!("{}-{number}", stage.name()),
                    worker,
                    " started ",
                ));
            }
        }
        let mut review = Command::new(std::env::current_exe()?);
        review.args(["review", "--config"]).arg(&home.settings).args(&self.review);
        services.push(Service::new("review".into(), review, "review at "));
        Ok(services)
    }
}

pub async fn run(options: Options) -> Result<()> {
    for name in ["PINSCRIBE_STORE", "PINSCRIBE_NATS_URL"] {
        let is_unset = std::env::var_os(name).is_none_or(|value| value.is_empty());
        ensure!(is_unset, "{name} is set, and would overrule the folder's settings; unset it");
    }
    let home = Home::open(&options.dir)?;
    let (mut services, mut signal) = (options.services(&home)?, pin!(stop_signal()?));
    let mut nats = program("nats-server");
    nats.arg("--config").arg(&home.nats).arg("--store_dir").arg(&home.queues);
    let mut nats = Service::new("nats".into(), nats, "Server is ready").outlasting_the_others();
    nats.start().await.context("this needs NATS 2.9 or later, as `nats-server` on the PATH")?;

    let work = async {
        // The review app needs the store, which this makes.
        let mut setup = Command::new(std::env::current_exe()?);
        setup.args(["setup", "--config"]).arg(&home.settings);
        Service::new("setup".into(), setup, "backfill stream").start().await?;
        try_join_all(services.iter_mut().map(Service::start)).await?;
        println!(
            "all is up; give `--config {}` to submit, status and export",
            home.settings.display()
        );
        try_join_all(services.iter_mut().chain([&mut nats]).map(Service::keep_up)).await.map(drop)
    };
    let outcome = tokio::select! {
        biased;
        () = &mut signal => Ok(()),
        outcome = work => outcome,
    };
    futures_util::future::join_all(services.iter_mut().map(Service::stop)).await;
    nats.stop().await;
    outcome
}
