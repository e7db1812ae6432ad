//! Starts and stops replicas as KEDA and Kubernetes would with the chart's values, only sooner.

use std::collections::VecDeque;

use pinscribe_rig::{ALL_BUT_REDUCE, Rig};
use yaml_rust2::{Yaml, YamlLoader};

use crate::days::{repeats_of, submit};
use crate::monitor::Monitor;
use crate::photos::{Photos, check_export};
use crate::report::{Plot, Section};
use crate::{Options, rig};

const POLL_SECONDS: f64 = 2.0;
/// A stage shrinks only to the most that it needed in this many polls.
const POLLS_REMEMBERED: usize = 5;
/// More would only share the same cores.
const MOST_REPLICAS: u64 = 3;
const LANES: [&str; 2] = ["live", "backfill"];

struct Scaled {
    stage: &'static str,
    fewest: u64,
    needed: VecDeque<u64>,
    running: Vec<String>,
    started: usize,
    /// Seconds, backlog and replicas.
    history: Vec<(f64, f64, f64)>,
}

fn number(value: &Yaml) -> u64 {
    value.as_i64().expect("the chart has no such number").cast_unsigned()
}

impl Scaled {
    fn follow(&mut self, rig: &mut Rig, need: u64, stopping: &mut Vec<String>) {
        self.needed.push_front(need.clamp(self.fewest, MOST_REPLICAS));
        self.needed.truncate(POLLS_REMEMBERED);
        let wanted = *self.needed.iter().max().unwrap() as usize;
        while self.running.len() < wanted {
            self.started += 1;
            self.running.push(format!("{}-{}", self.stage, self.started));
            rig.start(&[self.running.last().unwrap()]);
        }
        for name in self.running.drain(wanted..) {
            rig.signal(&name, "TERM");
            stopping.push(name);
        }
    }
}

pub fn run(options: &Options) -> Section {
    let values = &YamlLoader::load_from_str(include_str!("../../helm/values.yaml")).unwrap()[0];
    let thresholds =
        LANES.map(|lane| number(&values["autoscaling"]["keda"]["photosPerReplica"][lane]));
    let (mut rig, count) = (rig(), options.sized(1000));
    let photos = Photos::for_backfill(&rig, options);
    let names = photos.repeat_into(&rig.path("archive"), 2 * count);
    std::fs::create_dir(rig.path("later")).unwrap();
    for name in &names[count..] {
        std::fs::rename(rig.path("archive").join(name), rig.path("later").join(name)).unwrap();
    }
    rig.run(&["setup"]);
    rig.start(&["reduce"]);
    let scaled = |&stage: &&'static str| {
        let (needed, running, started, history) = (VecDeque::new(), vec![], 0, vec![]);
        let fewest = number(&values["stages"][stage]["minReplicas"]);
        Scaled { stage, fewest, needed, running, started, history }
    };
    let mut stages = Vec::from_iter(ALL_BUT_REDUCE.iter().map(scaled));
    let (mut monitor, mut stopping, mut submits) = (Monitor::start(&rig), vec![], vec![]);
    for (folder, done) in [("archive", count), ("later", 2 * count)] {
        submit(&mut rig, folder);
        submits.push(monitor.seconds());
        let is_at_rest = |scaled: &Scaled| scaled.running.len() as u64 == scaled.fewest;
        while monitor.done.len() < done || !stages.iter().all(is_at_rest) {
            let lags = LANES.map(|lane| rig.lags(lane));
            for scaled in &mut stages {
                let lag = |lane: usize| {
                    lags[lane].iter().find(|(name, _)| name == scaled.stage).unwrap().1
                };
                let (backlog, need) =
                    (lag(0) + lag(1), [0, 1].map(|at| lag(at).div_ceil(thresholds[at])));
                scaled.follow(&mut rig, need[0].max(need[1]), &mut stopping);
                scaled.history.push((
                    monitor.seconds(),
                    backlog as f64,
                    scaled.running.len() as f64,
                ));
            }
            monitor.wait(&rig, POLL_SECONDS);
        }
        assert!(rig.await_end("submit").success());
    }
    stopping.iter().for_each(|name| assert!(rig.await_end(name).success(), "{name}"));
    check_export(&rig, &names, &[&photos]);

    let text = format!(
        "{} are submitted in two halves (red), each when the stages have gone back to their fewest \
         replicas. Every {POLL_SECONDS} s the test reads the backlogs from `/jsz` as KEDA does, and \
         gives each stage a replica for every {} photos, up to {MOST_REPLICAS}. KEDA itself does not \
         run.\n\n{} replicas were started and {} were stopped with SIGTERM. Each of those ended with \
         status 0, and all stages but ingest and reduce went to zero.",
        repeats_of(&photos, options, 2 * count),
        thresholds[1],
        stages.iter().map(|scaled| scaled.started).sum::<usize>(),
        stopping.len(),
    );
    let (mut backlogs, mut replicas) = (Plot::over_time("Backlog"), Plot::over_time("Replicas"));
    for (at, Scaled { stage, history, .. }) in stages.iter().enumerate() {
        backlogs = backlogs.line(stage, history.iter().map(|point| (point.0, point.1)));
        // Lines that would cover each other are drawn a little apart.
        replicas =
            replicas.line(stage, history.iter().map(|point| (point.0, point.2 + at as f64 / 30.0)));
    }
    Section::new("Scaling by the backlog", &[text], vec![backlogs.marked(submits), replicas])
}
