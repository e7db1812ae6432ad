//! Finds how many replicas NATS, S3 and the reducer can feed, with the models' work simulated.
//!
//! This program also is the stand-in workers. They do all the reading, writing and publishing of
//! real ones, but compute each different photo only once, and from then on sleep.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use pinscribe_fleet::{IN_FOLDER, ModelWork};
use pinscribe_proto::{Bundle, Photo, Stage};
use pinscribe_rig::MODELS;
use pinscribe_runtime::assets::Assets;
use pinscribe_stages::{Result, Tools, ingest, unsigned_recipe};

use crate::days::submit;
use crate::monitor::Monitor;
use crate::photos::Photos;
use crate::report::{Plot, Section, table};
use crate::{Options, rig};

const STAGE: &str = "STAND_IN_FOR";
const DELAY: &str = "STAND_IN_SECONDS";
const WITH_MODELS: [Stage; 4] = [Stage::Detect, Stage::Classify, Stage::Orient, Stage::Ocr];
const DIFFERENT: usize = 4;
const REPLICAS: [usize; 5] = [1, 2, 4, 8, 16];

/// `key` tells the different photos apart.
fn once(
    key: usize,
    photo: &mut Photo,
    work: impl FnOnce(&mut Photo) -> Result<Bundle>,
) -> Result<Bundle> {
    static KNOWN: Mutex<BTreeMap<usize, (Photo, Bundle)>> = Mutex::new(BTreeMap::new());
    static SLEEP: LazyLock<f64> = LazyLock::new(|| std::env::var(DELAY).unwrap().parse().unwrap());
    let Some((known, bundle)) = KNOWN.lock().unwrap().get(&key).cloned() else {
        let bundle = work(photo)?;
        KNOWN.lock().unwrap().insert(key, (photo.clone(), bundle.clone()));
        return Ok(bundle);
    };
    std::thread::sleep(Duration::from_secs_f64(*SLEEP));
    (photo.labels, photo.rulers) = (known.labels, known.rulers);
    Ok(bundle)
}

#[expect(unsafe_code)]
pub fn serve_if_stand_in() -> Option<ExitCode> {
    let stage = Stage::from_str_name(&std::env::var(STAGE).ok()?)?;
    let work = ModelWork {
        detect: |tools, photo, file| {
            once(file.len(), photo, |photo| (ModelWork::REAL.detect)(tools, photo, file))
        },
        on_crops: |tools, stages, photo, bundle| {
            let mut real = |photo: &mut _| (ModelWork::REAL.on_crops)(tools, stages, photo, bundle);
            once(bundle.thumbnail.len(), photo, |photo| real(photo).map(|()| Bundle::default()))
                .map(drop)
        },
    };
    // SAFETY: no other thread exists yet.
    Some(unsafe { pinscribe_fleet::serve_with(stage, work) })
}

/// The mean seconds of each stage's function, on one thread.
fn delays(photos: &Photos) -> anyhow::Result<[f64; 4]> {
    let assets = Assets::new(Some(MODELS.clone()), true, &|_| ());
    assets.load_runtime()?;
    let tools = &mut Tools::new(assets.models(Some(assets.second_reader(false)?))?.into());
    tools.try_out(Stage::Detect)?;
    let (files, mut sums) = (&photos.files[..photos.files.len().min(200)], [0.0; 4]);
    for file in files {
        let file = std::fs::read(file)?;
        let (mut photo, mut bundle) =
            (ingest::run(&file, &unsigned_recipe(&[Stage::Scale]))?, Bundle::default());
        for (stage, sum) in WITH_MODELS.into_iter().zip(&mut sums) {
            let started = Instant::now();
            match stage {
                Stage::Detect => bundle = (ModelWork::REAL.detect)(tools, &mut photo, &file)?,
                _ => (ModelWork::REAL.on_crops)(tools, &[stage], &mut photo, &bundle)?,
            }
            *sum += started.elapsed().as_secs_f64();
        }
    }
    Ok(sums.map(|sum| sum / files.len() as f64))
}

fn trial(
    photos: &Photos,
    delays: [f64; 4],
    replicas: usize,
    count: usize,
    has_folder: bool,
) -> Monitor {
    let mut rig = rig();
    if has_folder {
        std::fs::create_dir(rig.path("results")).unwrap();
        rig.env.insert("PINSCRIBE_STORE", format!("{IN_FOLDER}{}", rig.path("results").display()));
    }
    photos.repeat_into(&rig.path("archive"), count);
    rig.env.insert("PINSCRIBE_SKIP", "scale".into());
    rig.env.extend([("PINSCRIBE_THREADS", "1".into()), ("PINSCRIBE_NO_SECOND_READER", "1".into())]);
    let mut names = vec!["reduce".to_owned()];
    names.extend(["ingest", "parse"].iter().flat_map(|stage| {
        (0..replicas.div_ceil(2)).map(move |number| format!("{stage}-{number}"))
    }));
    names.iter().for_each(|name| rig.start(&[name]));
    for (stage, delay) in WITH_MODELS.into_iter().zip(delays) {
        for name in (0..replicas).map(|number| format!("{}-{number}", stage.name())) {
            let mut stand_in = rig.within(std::env::current_exe().unwrap());
            stand_in.env(STAGE, stage.as_str_name()).env(DELAY, delay.to_string());
            rig.spawn(&name, stand_in);
            names.push(name);
        }
    }
    names.iter().for_each(|name| rig.await_event(name, "started"));
    let mut monitor = Monitor::start(&rig);
    submit(&mut rig, "archive");
    monitor.until_done(&rig, count);
    monitor
}

pub fn run(options: &Options) -> Section {
    let mut photos = Photos::for_backfill(&rig(), options);
    let delays = delays(&photos).unwrap();
    photos.files.truncate(DIFFERENT);
    let slowest = delays.into_iter().fold(0.0, f64::max);
    let [in_s3, in_folder] = [false, true].map(|has_folder| {
        REPLICAS.map(|replicas| {
            let count = options.sized(600 * replicas.min(3));
            trial(&photos, delays, replicas, count, has_folder)
        })
    });

    let [detect, classify, orient, ocr] = delays.map(|delay| delay * 1000.0);
    let text = format!(
        "**The models' work is simulated here.** Each replica of the four stages with models has one \
         thread, and sleeps for the time that its stage was measured to take: {detect:.1} ms in detect, \
         {classify:.1} in classify, {orient:.1} in orient and {ocr:.1} in ocr. It reads, writes and \
         publishes as a real one does. Ingest and parse are real, with half as many replicas, and so is \
         the reducer. A second series has the store in a folder, to see past S3. Every photo must \
         reach the log."
    );
    let row = |at: usize| {
        let (replicas, s3, folder) = (REPLICAS[at], in_s3[at].rate(), in_folder[at].rate());
        format!("{replicas} | {:.0} | {s3:.0} | {folder:.0}", replicas as f64 / slowest)
    };
    let heading =
        "Replicas a stage | Photos a second that they could do | Done with S3 | With a folder";
    let [s3, folder] = [&in_s3, &in_folder]
        .map(|series| series.iter().max_by(|a, b| a.rate().total_cmp(&b.rate())).unwrap());
    let models = detect + classify + orient + ocr;
    let busy = |monitor: &Monitor| monitor.rate() * models / 1000.0;
    let conclusion = format!(
        "At best, that would keep **{:.0} one-core replicas busy with S3, and {:.0} with a folder**. The \
         servers, the sender and all replicas' own traffic shared this machine's cores, which set \
         that limit. The table below is worked out from processor time in the fastest run with S3, and \
         was not reached.",
        busy(s3),
        busy(folder),
    );
    let share = |name| {
        let cost = s3.milliseconds_a_photo(name);
        format!("{name} | {cost:.2} | {:.0} | {:.0}", 1000.0 / cost, models / cost)
    };
    let shares = table(
        "Process | Processor ms a photo | Photos a second on a core of its own | Busy replicas that feeds",
        ["s3", "nats", "reduce"].map(share),
    );
    let points = |series: &[Monitor]| {
        Vec::from_iter(REPLICAS.iter().zip(series).map(|(&count, run)| (count as f64, run.rate())))
    };
    let plot = Plot::new("Replicas a stage", "Photos a second");
    let plot = plot.line("S3", points(&in_s3)).line("folder", points(&in_folder));
    let rates = table(heading, (0..REPLICAS.len()).map(row));
    Section::new("The ceiling", &[text, rates, conclusion, shares], vec![plot])
}
