//! The progress bar, and a line now and then where there is no terminal to draw it on.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use pinscribe_runtime::Progress;

const LOG_EVERY: Duration = Duration::from_secs(30);
/// While nothing moves, the estimate grows without end.
const LONGEST_ESTIMATE: Duration = Duration::from_secs(365 * 24 * 3600);

fn time_left(estimate: Duration) -> String {
    if estimate > LONGEST_ESTIMATE {
        "waiting".into()
    } else {
        format!("{} left", HumanDuration(estimate))
    }
}

pub struct Bar {
    bar: ProgressBar,
    logged: Mutex<Instant>,
}

impl Bar {
    pub fn new() -> Self {
        let rate = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            write!(out, "{:.1}", state.per_sec()).unwrap_or_default()
        };
        let style = ProgressStyle::with_template(
            "{msg} {wide_bar} {human_pos}/{human_len}, {rate} a second, {left}",
        );
        let left = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            out.write_str(&time_left(state.eta())).unwrap_or_default()
        };
        let style =
            style.expect("the template is valid").with_key("rate", rate).with_key("left", left);
        Self {
            bar: ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear),
            logged: Mutex::new(Instant::now()),
        }
    }

    pub fn advance_to(&self, position: u64) {
        let bar = &self.bar;
        bar.set_position(position);
        if let Ok(mut logged) = self.logged.lock()
            && bar.is_hidden()
            && logged.elapsed() >= LOG_EVERY
        {
            *logged = Instant::now();
            let (done, all) = (bar.position(), bar.length().unwrap_or_default());
            let (rate, left) = (bar.per_sec(), time_left(bar.eta()));
            eprintln!("{} {done}/{all}, {rate:.1} a second, {left}", bar.message());
        }
    }
}

impl Progress for Bar {
    fn start(&self, activity: &'static str, steps: usize) {
        self.bar.reset();
        self.bar.set_length(steps as u64);
        self.bar.set_message(activity);
    }

    fn advance(&self) {
        self.advance_to(self.bar.position() + 1);
    }

    fn say(&self, message: &str) {
        self.bar.suspend(|| crate::say(message));
    }
}
