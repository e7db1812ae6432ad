//! Ordinary days: a conveyor, a backfill, and both at once.

use std::fs;
use std::path::Path;
use std::time::Instant;

use pinscribe_rig::{Rig, STAGES};

use crate::monitor::Monitor;
use crate::photos::{IMAGES_A_SPECIMEN, Photos, check_export, rows};
use crate::report::{Plot, Section, table};
use crate::{Options, rig, start_workers};

const SPECIMENS_A_DAY: usize = 1600;
/// The day's eight hours pass in two minutes.
const IMAGES_A_SECOND: f64 = 12_800.0 / 120.0;
/// An image comes up to this many places late, and one in a hundred at the very end.
const DISORDER: usize = 400;
/// Between specimens during the backfill. A real conveyor takes 18.
const SECONDS_A_SPECIMEN: f64 = 4.3;

fn start_watching(rig: &mut Rig) {
    fs::create_dir(rig.path("belt")).unwrap();
    rig.env.insert("PINSCRIBE_WATCH", "belt".into());
    start_workers(rig);
    rig.await_event("ingest", "watching");
}

/// Returns the file's name.
fn deliver(rig: &Rig, file: &Path) -> String {
    let name = file.file_name().unwrap();
    fs::copy(file, rig.path("belt").join(name)).unwrap();
    name.to_str().unwrap().into()
}

pub fn submit(rig: &mut Rig, folder: &str) {
    rig.spawn("submit", rig.pinscribe(&["submit", folder]));
}

fn memory_plot(monitor: &Monitor) -> Plot {
    let add = |plot: Plot, stage: &&str| plot.line(stage, monitor.memory(stage));
    STAGES.iter().fold(Plot::over_time("Memory in MB"), add)
}

fn costs(monitor: &Monitor) -> String {
    let row = |name: &&str| {
        let memory = monitor.memory(name);
        let [second, last] = [1, 3].map(|quarter| {
            let part = &memory[memory.len() * quarter / 4..memory.len() * (quarter + 1) / 4];
            part.iter().map(|(_, megabytes)| megabytes).sum::<f64>() / part.len() as f64
        });
        let most = monitor.samples.last().unwrap().usage[*name].most_megabytes;
        let time = monitor.milliseconds_a_photo(name);
        format!("{name} | {time:.1} | {second:.0} | {last:.0} | {most:.0}")
    };
    let heading =
        "Process | Processor ms a photo | Mean MB, second quarter | Last quarter | Most MB";
    table(heading, STAGES.iter().chain(&["nats", "s3"]).map(row))
}

pub fn conveyor(options: &Options) -> Section {
    let (mut rig, specimens) = (rig(), options.sized(SPECIMENS_A_DAY));
    let photos = Photos::of_conveyor(&rig, specimens);
    let (rng, count) = (&mut fastrand::Rng::with_seed(options.seed), photos.files.len());
    let lateness = |rng: &mut fastrand::Rng| match rng.u8(..100) {
        0 => count,
        _ => rng.usize(..DISORDER),
    };
    let mut order =
        Vec::from_iter(photos.files.iter().zip(0..).map(|(file, at)| (at + lateness(rng), file)));
    order.sort();

    start_watching(&mut rig);
    let (mut monitor, mut names, mut arrivals) = (Monitor::start(&rig), vec![], vec![]);
    for (at, (_, file)) in order.into_iter().enumerate() {
        while monitor.seconds() < at as f64 / IMAGES_A_SECOND {
            monitor.pause(&rig);
        }
        names.push(deliver(&rig, file));
        arrivals.push((monitor.seconds(), names.len() as f64));
    }
    monitor.until_done(&rig, count);
    check_export(&rig, &names, &[&photos]);
    let exported = monitor.seconds();
    let gathered = rows(rig.path("exported/specimens.jsonl"));
    let is_whole =
        |row: &serde_json::Value| row["images"].as_array().unwrap().len() == IMAGES_A_SPECIMEN;
    assert!(gathered.len() == specimens && gathered.iter().all(is_whole), "specimens are split");

    let (seconds, rate, delivery) = (monitor.last_done, monitor.rate(), arrivals[count - 1].0);
    let text = format!(
        "{count} different close-ups of half a megapixel, eight for each of {specimens} specimens, are \
         copied into a watched folder in {delivery:.0} s. Every one has writing. Each comes up to \
         {DISORDER} places late, and one in a hundred at the very end.\n\n\
         **All were done after {seconds:.0} s**, at {rate:.1} a second, and clustered and exported \
         after {exported:.0} s. Every specimen had its eight images."
    );
    let progress =
        monitor.progress().line("delivered", arrivals.into_iter().step_by(count / 100 + 1));
    Section::new(
        "A conveyor's day",
        &[text, costs(&monitor)],
        vec![progress, memory_plot(&monitor)],
    )
}

pub fn repeats_of(photos: &Photos, options: &Options, count: usize) -> String {
    let kind = match options.photos {
        Some(_) => "given photos",
        None => "generated photos of two megapixels and three printed labels",
    };
    format!(
        "{count} photos (repeats of {} {kind}, each made new by added bytes)",
        photos.files.len()
    )
}

pub fn backfill(options: &Options) -> Section {
    let (mut rig, count) = (rig(), options.sized(2000));
    let photos = Photos::for_backfill(&rig, options);
    let names = photos.repeat_into(&rig.path("archive"), count);
    let started = Instant::now();
    rig.run(&["run", "archive", "--out", "alone"]);
    let alone = count as f64 / started.elapsed().as_secs_f64();

    start_workers(&mut rig);
    let mut monitor = Monitor::start(&rig);
    submit(&mut rig, "archive");
    monitor.until_done(&rig, count);
    let size = |folder: &str| {
        let files = walkdir::WalkDir::new(rig.path(folder)).into_iter().flatten();
        let files = files.filter(|entry| entry.file_type().is_file());
        files.map(|file| file.metadata().unwrap().len()).sum::<u64>() as f64 / 1000.0 / count as f64
    };
    let results = size("s3/museum/results") - size("s3/museum/results/originals");
    let catalogue = size("state/catalogues");
    check_export(&rig, &names, &[&photos]);
    let text = format!(
        "{} are submitted from a folder. They were done at **{:.1} a second**; `pinscribe run` took \
         them at {alone:.1}. Each left {results:.0} kB in the store beside its original, and {catalogue:.1} kB \
         in the reducer's catalogue.",
        repeats_of(&photos, options, count),
        monitor.rate(),
    );
    Section::new(
        "A backfill",
        &[text, costs(&monitor)],
        vec![monitor.progress(), memory_plot(&monitor)],
    )
}

pub fn both(options: &Options) -> Section {
    let (mut rig, count) = (rig(), options.sized(20_000));
    let archive = Photos::for_backfill(&rig, options);
    let belt = Photos::of_conveyor(&rig, options.sized(SPECIMENS_A_DAY));
    let mut names = archive.repeat_into(&rig.path("archive"), count);
    start_watching(&mut rig);
    let (mut monitor, mut arrivals) = (Monitor::start(&rig), Vec::<(String, f64)>::new());
    submit(&mut rig, "archive");
    for specimen in belt.files.chunks(IMAGES_A_SPECIMEN) {
        monitor.wait(&rig, SECONDS_A_SPECIMEN);
        if names.iter().all(|name| monitor.done.contains_key(name)) {
            break;
        }
        arrivals.extend(specimen.iter().map(|file| (deliver(&rig, file), monitor.seconds())));
    }
    names.extend(arrivals.iter().map(|(name, _)| name.clone()));
    monitor.until_done(&rig, names.len());
    check_export(&rig, &names, &[&archive, &belt]);

    let waits =
        Vec::from_iter(arrivals.iter().map(|(name, came)| (*came, monitor.done[name] - came)));
    let mut sorted = Vec::from_iter(waits.iter().map(|(_, wait)| *wait));
    sorted.sort_by(f64::total_cmp);
    let [median, high, most] =
        [50, 95, 100].map(|share| sorted[(sorted.len() * share).div_ceil(100) - 1]);
    let text = format!(
        "{} are submitted. Until they are done, a specimen's eight images appear in a watched folder \
         every {SECONDS_A_SPECIMEN} s, four times a conveyor's pace.\n\n\
         From being written to being done, the {} live photos took {median:.1} s at the median, \
         **{high:.1} s at the 95th percentile**, and {most:.1} s at most. That includes the two \
         seconds for which a file must lie still. All was done after {:.0} s.",
        repeats_of(&archive, options, count),
        waits.len(),
        monitor.last_done,
    );
    let slowest = waits
        .chunks(IMAGES_A_SPECIMEN)
        .map(|waits| (waits[0].0, waits.iter().map(|(_, wait)| *wait).fold(0.0, f64::max)));
    let latency = Plot::over_time("Seconds until done").line("live specimen", slowest);
    let plots = vec![latency, monitor.progress(), memory_plot(&monitor)];
    Section::new("Live photos during a backfill", &[text, costs(&monitor)], plots)
}
