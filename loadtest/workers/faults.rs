//! Bad days: killed processes, a NATS cluster without its leader, and an S3 server in trouble.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use pinscribe_rig::flaky::{self, Faults};
use pinscribe_rig::{Rig, STAGES};

use crate::days::{repeats_of, submit};
use crate::monitor::Monitor;
use crate::photos::{Photos, check_export};
use crate::report::Section;
use crate::{Options, PROGRAM, rig, start_workers};

const DOWN_SECONDS: f64 = 20.0;
const ELECTIONS: usize = 3;
const FAULTS: Faults = Faults { delay: Duration::from_millis(200), errors: 0.03, hangs: 0.001 };

fn total(rig: &Rig, metric: &str) -> f64 {
    STAGES.iter().map(|stage| rig.metric(stage, metric)).sum()
}

fn check_that_none_ended(rig: &mut Rig) {
    STAGES.iter().for_each(|stage| assert_eq!(rig.ended(stage), None, "{stage}"));
}

pub fn kills(options: &Options) -> Section {
    let (mut rig, count, kills) = (rig(), options.sized(5000), options.sized(200));
    let photos = Photos::for_backfill(&rig, options);
    photos.repeat_into(&rig.path("archive"), count);
    let mut monitor = None;
    let look = |rig: &Rig| monitor.get_or_insert_with(|| Monitor::start(rig)).look(rig);
    let timely = pinscribe_rig::kills::survive(&mut rig, "archive", kills, options.seed, look);
    let monitor = monitor.unwrap();
    let text = format!(
        "{} are submitted. At seeded random moments, SIGKILL goes to a worker, one of two reducers, \
         `submit`, NATS or S3, which is back within two seconds. `takeover_seconds` is 2.\n\n\
         Of {kills} kills, {timely} came while photos were unfinished. All were done after {:.0} s, \
         with the clusters of `pinscribe run` too.",
        repeats_of(&photos, options, count),
        monitor.last_done,
    );
    Section::new("Kills", &[text], vec![monitor.progress()])
}

pub fn leader(options: &Options) -> Section {
    let (mut rig, count) = (Rig::clustered(PROGRAM), options.sized(3000));
    let photos = Photos::for_backfill(&rig, options);
    let names = photos.repeat_into(&rig.path("archive"), count);
    start_workers(&mut rig);
    let (mut monitor, mut kills) = (Monitor::start(&rig), vec![]);
    submit(&mut rig, "archive");
    for election in 0..ELECTIONS {
        monitor.until_done(&rig, count * (4 * election + 1) / (4 * ELECTIONS));
        let leader = rig.leader_of("-backfill");
        rig.kill(leader);
        kills.push(monitor.seconds());
        monitor.wait(&rig, DOWN_SECONDS);
        rig.start(&[leader]);
        monitor.wait(&rig, DOWN_SECONDS / 2.0);
    }
    monitor.until_done(&rig, count);
    check_that_none_ended(&mut rig);
    check_export(&rig, &names, &[&photos]);
    let text = format!(
        "{} are submitted to three NATS servers with `nats_replicas = 3`. {ELECTIONS} times (red), the \
         one that leads the backfill's stream is killed and stays away for {DOWN_SECONDS} s.\n\n\
         All were done after {:.0} s, and no worker ended. The longest time without a finished photo \
         was {:.0} s. {} tasks were delivered again, and {} published again.",
        repeats_of(&photos, options, count),
        monitor.last_done,
        monitor.longest_gap(),
        total(&rig, "pinscribe_redelivered_total"),
        total(&rig, "pinscribe_republished_total").abs(),
    );
    Section::new("A NATS cluster loses its leader", &[text], vec![monitor.progress().marked(kills)])
}

pub fn store(options: &Options) -> Section {
    let (mut rig, count) = (rig(), options.sized(1000));
    let photos = Photos::for_backfill(&rig, options);
    let names = photos.repeat_into(&rig.path("archive"), count);
    let direct = rig.env["AWS_ENDPOINT_URL"].clone();
    let (proxy, _serving) = flaky::interpose(&mut rig, FAULTS, options.seed);
    start_workers(&mut rig);
    let mut monitor = Monitor::start(&rig);
    submit(&mut rig, "archive");
    monitor.until_done(&rig, count / 3);
    let mut outage = vec![];
    for (is_down, seconds) in [(true, DOWN_SECONDS), (false, 0.0)] {
        proxy.is_down.store(is_down, Relaxed);
        outage.push(monitor.seconds());
        monitor.wait(&rig, seconds);
    }
    monitor.until_done(&rig, count);
    check_that_none_ended(&mut rig);
    rig.env.insert("AWS_ENDPOINT_URL", direct);
    check_export(&rig, &names, &[&photos]);
    let text = format!(
        "{} are submitted through a proxy that delays each request by up to {} ms. It refuses {share}% \
         with 503, carries out {share}% and answers 500, breaks off {share}% of the answers, and never \
         answers {}%. For {DOWN_SECONDS} s (red) it refuses all.\n\n\
         Of {} requests, {} were spoiled. All photos were done after {:.0} s, at {:.1} a second. None \
         failed, and no worker ended.",
        repeats_of(&photos, options, count),
        FAULTS.delay.as_millis(),
        FAULTS.hangs * 100.0,
        proxy.requests.load(Relaxed),
        proxy.spoiled.load(Relaxed),
        monitor.last_done,
        monitor.rate(),
        share = FAULTS.errors * 100.0,
    );
    Section::new("A slow and failing S3", &[text], vec![monitor.progress().marked(outage)])
}
