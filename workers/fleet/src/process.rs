//! A worker's life: settings, models, connections, work, and draining.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_nats::{ConnectError, ConnectErrorKind};
use clap::CommandFactory;
use pinscribe_proto::Stage;
use pinscribe_runtime::Compute;
use pinscribe_runtime::options::ModelOptions;
use pinscribe_stages::Models;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::intake::watch;
use crate::observe::http::{self, Readiness};
use crate::patience::{Backoff, Deadline, System, is_refusal};
use crate::settings::{self, WorkerSettings};
use crate::{Fleet, ModelWork, Observation, reducer, worker};

/// A stage grows by replicas, and this many threads keep each one small.
const MOST_DEFAULT_THREADS: usize = 2;
/// A server that is starting may refuse once or twice without meaning it.
const REFUSALS_TO_GIVE_UP: u32 = 4;

/// The two steps of stopping.
#[derive(Clone, Default)]
pub struct Shutdown {
    /// Take no more work.
    pub stop: CancellationToken,
    /// The time for draining is up: give back what is left.
    pub abandon: CancellationToken,
}

/// Runs a stage's worker until it is told to stop.
///
/// # Safety
///
/// No other thread may exist yet.
#[expect(unsafe_code)]
pub unsafe fn serve(stage: Stage) -> ExitCode {
    // The workers differ only in their stage, so a release links all their names to one file.
    let program = std::env::args_os().next().map(PathBuf::from).unwrap_or_default();
    let name = program.file_stem().and_then(|name| name.to_str()?.strip_prefix(Stage::PREFIX));
    let stage = name.and_then(Stage::named).unwrap_or(stage);
    // SAFETY: as above.
    unsafe { serve_with(stage, ModelWork::REAL) }
}

/// Like [`serve`], with other work in place of the models'.
///
/// # Safety
///
/// No other thread may exist yet.
#[expect(unsafe_code)]
pub unsafe fn serve_with(stage: Stage, work: ModelWork) -> ExitCode {
    // SAFETY: as above.
    unsafe { pinscribe_runtime::forbid_onnx_runtime_telemetry() };
    let name = stage.program();
    let about = format!("The worker of the stage {}, on NATS JetStream and S3", stage.name());
    let start = || {
        let command = WorkerSettings::command().name(&name).about(about);
        let settings: WorkerSettings = settings::parse(command)?;
        let observation = Observation::start(&name, settings.log_level, settings.log_format)?;
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        anyhow::Ok((settings, observation, runtime))
    };
    let outcome = start().map_err(|cause| eprintln!("error: {cause:#}")).and_then(|started| {
        let (settings, _observation, runtime) = started;
        let outcome = runtime.block_on(live(stage, work, Arc::new(settings)));
        runtime.shutdown_background();
        outcome.map_err(|cause| tracing::error!(cause = format!("{cause:#}"), "cannot go on"))
    });
    ExitCode::from(if outcome.is_ok() { 0 } else { 2 })
}

async fn live(stage: Stage, work: ModelWork, settings: Arc<WorkerSettings>) -> Result<()> {
    let shutdown = Shutdown::default();
    let drain = Duration::from_secs(settings.drain_seconds.into());
    tokio::spawn(drain_on(stop_signal()?, shutdown.clone(), drain));
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    tokio::spawn(crate::memory::trim_now_and_then());
    let readiness = Arc::new(Readiness { fleet: OnceLock::new(), stop: shutdown.stop.clone() });
    http::serve(stage, settings.listen, readiness.clone()).await?;

    let start = async {
        let shared = settings.clone();
        let models = tokio::task::spawn_blocking(move || models(stage, &shared.models)).await??;
        let compute = Compute::new(models, settings.models.threads(MOST_DEFAULT_THREADS))?;
        compute.run(move |tools| tools.try_out(stage)).await??;
        anyhow::Ok((Arc::new(compute), patiently(|| Fleet::connect(&settings.connection)).await?))
    };
    let Some(started) = shutdown.stop.run_until_cancelled(start).await else { return Ok(()) };
    let (compute, fleet) = started?;
    readiness.fleet.get_or_init(|| fleet.clone());
    tracing::info!(stage = stage.name(), store = fleet.storage.address, "started");

    let mut jobs = JoinSet::new();
    if stage == Stage::Ingest {
        for root in settings.watching.watch.iter().cloned() {
            let (fleet, compute) = (fleet.clone(), compute.clone());
            let (watching, stop) = (settings.watching.clone(), shutdown.stop.clone());
            jobs.spawn(watch::serve(fleet, compute, root, watching, stop));
        }
    }
    if stage == Stage::Reduce {
        jobs.spawn(reducer::serve(fleet, shutdown));
    } else {
        let stuck_after = Duration::from_secs(settings.stuck_seconds.into());
        jobs.spawn(worker::serve(fleet, stage, work, compute, stuck_after, shutdown));
    }
    while let Some(job) = jobs.join_next().await {
        job??;
    }
    tracing::info!("stopped");
    Ok(())
}

fn models(stage: Stage, options: &ModelOptions) -> Result<Models> {
    if [Stage::Ingest, Stage::Parse, Stage::Reduce].contains(&stage) {
        return Ok(Models::built_in());
    }
    // A volume that failed to mount must not mean other models than the other replicas have.
    if let Some(folder) = &options.models {
        ensure!(folder.is_dir(), "the models folder {} does not exist", folder.display());
    }
    let assets = options.assets(&|message| tracing::info!("{message}"));
    options.load_runtime(&assets)?;
    let second_reader = (stage == Stage::Ocr && !options.no_second_reader)
        .then(|| assets.second_reader(options.thorough))
        .transpose()
        .context("the second reader is missing; run `pinscribe fetch`, or set no_second_reader")?;
    assets.models(second_reader)
}

/// Waits for servers that are away or hang, and gives up on those that keep saying no.
pub async fn patiently<T, F: Future<Output = Result<T>>>(attempt: impl Fn() -> F) -> Result<T> {
    use ConnectErrorKind::{Dns, Io, TimedOut};
    use async_nats::jetstream::context::CreateStreamError;
    use async_nats::jetstream::stream::ConsumerError;
    let (mut nats, mut store) = (Backoff::new(System::Nats), Backoff::new(System::Store));
    let (mut refusals, mut deadline) = (0, Deadline::for_moving(0));
    loop {
        let fault = match deadline.keep(attempt()).await {
            Ok(value) => return Ok(value),
            Err(fault) => fault,
        };
        let (backoff, passes) = if let Some(error) = fault.downcast_ref() {
            (&mut store, !is_refusal(error))
        } else if let Some(error) = fault.downcast_ref::<ConnectError>() {
            (&mut nats, matches!(error.kind(), Dns | Io | TimedOut))
        } else if fault.is::<CreateStreamError>() || fault.is::<ConsumerError>() {
            // A cluster has no JetStream until it has elected a leader.
            (&mut nats, true)
        } else {
            return Err(fault);
        };
        refusals = if passes { 0 } else { refusals + 1 };
        if refusals == REFUSALS_TO_GIVE_UP {
            return Err(fault);
        }
        backoff.after(fault).await;
    }
}

async fn drain_on(signal: impl Future<Output = ()>, shutdown: Shutdown, drain: Duration) {
    signal.await;
    tracing::info!("draining");
    shutdown.stop.cancel();
    tokio::time::sleep(drain).await;
    shutdown.abandon.cancel();
}

#[cfg(unix)]
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}

#[cfg(windows)]
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
