//! Rates over the last minute, from counts that are read now and then.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use pinscribe_proto::Stage;

const WINDOW: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Rates {
    stages: HashMap<Stage, Readings>,
    jobs: HashMap<String, Readings>,
}

impl Rates {
    pub fn of_stage(&mut self, stage: Stage, count: u64) -> f64 {
        self.stages.entry(stage).or_default().add(Instant::now(), count)
    }

    pub fn of_job(&mut self, job: &str, count: u64) -> f64 {
        self.jobs.entry(job.into()).or_default().add(Instant::now(), count)
    }
}

#[derive(Default)]
struct Readings(VecDeque<(Instant, u64)>);

impl Readings {
    fn add(&mut self, now: Instant, count: u64) -> f64 {
        self.0.push_back((now, count));
        // Idle time before the work began would make the rate too low, and a count that fell
        // has started again.
        while let [Some(&(then, first)), Some(&(_, second))] = [self.0.front(), self.0.get(1)]
            && (now - then > WINDOW || first >= second || first > count)
        {
            self.0.pop_front();
        }
        let (then, first) = self.0[0];
        count.saturating_sub(first) as f64 / (now - then).as_secs_f64().max(1e-3)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_leaves_out_idle_time_and_the_distant_past() {
        let (mut readings, start) = (Readings::default(), Instant::now());
        let rates = [(0, 5), (30, 5), (40, 105), (50, 125), (105, 125), (110, 3)]
            .map(|(seconds, count)| readings.add(start + Duration::from_secs(seconds), count));
        assert_eq!(rates, [0.0, 0.0, 10.0, 6.0, 0.0, 0.0]);
    }
}
