//! Watches a rig from outside: when each photo reaches the log, and what the processes take.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use object_store::prefix::PrefixStore;
use pinscribe_catalog::Store;
use pinscribe_catalog::specimens::base_name;
use pinscribe_fleet::IN_FOLDER;
use pinscribe_proto::Segment;
use pinscribe_proto::entry::Event;
use pinscribe_rig::{Rig, Usage};
use tokio::runtime::Runtime;

use crate::report::Plot;

/// Times are late by up to this much.
const LOOK_EVERY: Duration = Duration::from_millis(100);
const SAMPLE_EVERY: f64 = 2.0;
/// With nothing new in the log for this many seconds, something is lost.
const STALL: f64 = 300.0;

pub struct Sample {
    pub seconds: f64,
    pub done: usize,
    pub usage: BTreeMap<String, Usage>,
}

pub struct Monitor {
    runtime: Runtime,
    store: Store,
    segments: u64,
    started: Instant,
    looked: Instant,
    /// By file name, the seconds from the start until the log had it.
    pub done: HashMap<String, f64>,
    pub last_done: f64,
    pub samples: Vec<Sample>,
}

impl Monitor {
    pub fn start(rig: &Rig) -> Self {
        let store = match rig.env["PINSCRIBE_STORE"].strip_prefix(IN_FOLDER) {
            Some(folder) => Store::in_folder(folder.as_ref()).unwrap(),
            None => Store::new(Arc::new(PrefixStore::new(rig.bucket(), "results"))),
        };
        let mut monitor = Self {
            runtime: tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap(),
            store,
            segments: 0,
            started: Instant::now(),
            looked: Instant::now(),
            done: HashMap::new(),
            last_done: 0.0,
            samples: vec![],
        };
        monitor.sample(rig);
        monitor
    }

    pub fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    /// Does nothing if it was called just now.
    pub fn look(&mut self, rig: &Rig) {
        if self.looked.elapsed() < LOOK_EVERY {
            return;
        }
        self.looked = Instant::now();
        let key = |number| format!("log/{number:012}.pb");
        while let Ok(segment) =
            self.runtime.block_on(self.store.get::<Segment>(&key(self.segments + 1)))
        {
            self.segments += 1;
            for entry in segment.entries {
                let Some(Event::Sighting(seen)) = entry.event else { continue };
                assert_eq!(seen.error, "", "{} failed", seen.path);
                self.last_done = self.seconds();
                // A sender that is killed may hand a file over twice, which still makes one row.
                self.done.entry(base_name(&seen.path).into()).or_insert(self.last_done);
            }
        }
        assert!(self.seconds() - self.last_done < STALL, "the work has stalled");
        if self.samples.last().is_none_or(|last| self.seconds() - last.seconds >= SAMPLE_EVERY) {
            self.sample(rig);
        }
    }

    fn sample(&mut self, rig: &Rig) {
        let usage = rig.usage().map(|(name, usage)| (name.into(), usage)).collect();
        self.samples.push(Sample { seconds: self.seconds(), done: self.done.len(), usage });
    }

    pub fn pause(&mut self, rig: &Rig) {
        std::thread::sleep(LOOK_EVERY.saturating_sub(self.looked.elapsed()));
        self.look(rig);
    }

    pub fn until_done(&mut self, rig: &Rig, count: usize) {
        while self.done.len() < count {
            self.pause(rig);
        }
        self.sample(rig);
    }

    pub fn wait(&mut self, rig: &Rig, seconds: f64) {
        let end = self.seconds() + seconds;
        while self.seconds() < end {
            self.pause(rig);
        }
    }

    pub fn rate(&self) -> f64 {
        self.done.len() as f64 / self.last_done
    }

    /// Of all processes of this name, with any suffix, from the start to the last sample.
    pub fn milliseconds_a_photo(&self, kind: &str) -> f64 {
        let sum = |sample: &Sample| -> f64 {
            let own = sample.usage.iter().filter(|(name, _)| name.split('-').next() == Some(kind));
            own.map(|(_, usage)| usage.processor_seconds).sum()
        };
        let seconds = sum(self.samples.last().unwrap()) - sum(&self.samples[0]);
        seconds * 1000.0 / self.done.len() as f64
    }

    /// The longest time without a new photo in the log, after the first.
    pub fn longest_gap(&self) -> f64 {
        let mut times = Vec::from_iter(self.done.values().copied());
        times.sort_by(f64::total_cmp);
        times.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max)
    }

    pub fn memory(&self, name: &str) -> Vec<(f64, f64)> {
        let point = |sample: &Sample| Some((sample.seconds, sample.usage.get(name)?.megabytes));
        self.samples.iter().filter_map(point).collect()
    }

    pub fn progress(&self) -> Plot {
        let done = self.samples.iter().map(|sample| (sample.seconds, sample.done as f64));
        Plot::over_time("Photos").line("done", done)
    }
}
