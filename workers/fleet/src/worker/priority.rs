//! Backfill gives way to the live photos of other workers on the same machine.

use pinscribe_proto::Lane;

/// A thread cannot get its priority back, so each piece of backfill has one of its own.
#[cfg(target_os = "linux")]
pub fn run_as<T: Send>(lane: Lane, work: impl FnOnce() -> T + Send) -> T {
    if lane == Lane::Live {
        return work();
    }
    let humbly = || {
        // On Linux this is the thread's alone. Where it is forbidden, the work is done all the same.
        let _ = rustix::process::nice(10);
        work()
    };
    std::thread::scope(|scope| scope.spawn(humbly).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[cfg(not(target_os = "linux"))]
pub fn run_as<T>(_: Lane, work: impl FnOnce() -> T) -> T {
    work()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn only_backfill_is_lowered_and_only_while_it_runs() {
        let niceness = || rustix::process::getpriority_process(None).unwrap();
        let own = niceness();
        assert_eq!(run_as(Lane::Backfill, niceness), (own + 10).min(19));
        assert_eq!(run_as(Lane::Live, niceness), own);
    }
}
