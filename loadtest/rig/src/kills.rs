//! Kills workers, reducers, the sender, NATS and S3 at seeded random moments during a backfill.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::{Rig, STAGES};

const LONGEST_DOWNTIME: Duration = Duration::from_secs(2);
/// With no outcome for this long after the last kill, something is lost.
const STALL: Duration = Duration::from_secs(180);

/// Panics unless the export is that of `pinscribe run`. Returns how many of the kills came while
/// photos were unfinished. `look` is called all the while that the workers run.
pub fn survive(
    rig: &mut Rig,
    photos: &str,
    kills: usize,
    seed: u64,
    mut look: impl FnMut(&Rig),
) -> usize {
    let started = Instant::now();
    rig.run(&["run", photos, "--out", "reference"]);
    let mean_gap = (started.elapsed() / kills as u32).max(Duration::from_millis(300));

    rig.env.insert("PINSCRIBE_TAKEOVER_SECONDS", "2".into());
    rig.env.insert("PINSCRIBE_MAX_BACKLOG", "500".into());
    let workers = [&STAGES[..], &["detect-2", "reduce-2"]].concat();
    rig.start(&workers);
    let everyone = [&workers[..], &["submit", "nats", "s3"]].concat();
    let restart = |rig: &mut Rig, name: &str| match name {
        "submit" => rig.spawn(name, rig.pinscribe(&["submit", photos, "--wait"])),
        _ => rig.start(&[name]),
    };
    restart(rig, "submit");

    let rng = &mut fastrand::Rng::with_seed(seed);
    let (mut victims, mut down) = (vec![], Vec::<(&str, Instant)>::new());
    let (mut left, mut timely, mut finished) = (kills, 0, false);
    let (mut next_kill, mut progress) = (Instant::now() + mean_gap, (0, Instant::now()));
    while left > 0 || !finished || !down.is_empty() {
        sleep(Duration::from_millis(10));
        look(rig);
        let now = Instant::now();
        down.extract_if(.., |(_, until)| *until <= now).for_each(|(name, _)| restart(rig, name));
        for &name in &everyone {
            match rig.ended(name).map(|status| status.code()) {
                None => {}
                Some(Some(0)) if name == "submit" => finished = true,
                // A command does not wait for servers that are down as it starts.
                Some(Some(2)) if name == "submit" => down.push((name, now + LONGEST_DOWNTIME)),
                Some(code) => panic!("{name} ended with {code:?}:\n{}", rig.log(name)),
            }
        }
        if left > 0 && now >= next_kill {
            // Everyone has a turn before anyone has a second.
            if victims.is_empty() {
                victims.clone_from(&everyone);
                rng.shuffle(&mut victims);
            }
            let victim = victims.pop().unwrap();
            if rig.is_running(victim) {
                rig.kill(victim);
                down.push((victim, now + LONGEST_DOWNTIME.mul_f32(rng.f32())));
                (left, timely) = (left - 1, timely + usize::from(!finished));
                next_kill = now + mean_gap.mul_f32(2.0 * rng.f32());
            }
            progress.1 = now;
        }
        if progress.1.elapsed() > STALL {
            let status = rig.status();
            let done = status["batches"][0]["done"].as_u64().unwrap_or(0);
            assert!(done > progress.0, "the work has stalled: {status}");
            progress = (done, Instant::now());
        }
    }
    rig.await_servers();
    rig.assert_same_as("reference");
    timely
}
