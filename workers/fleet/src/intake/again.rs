//! Tasks for files that the log already knows.

use pinscribe_proto::{Lane, Photo, Sighting, Stage, Task};
use pinscribe_stages::rewind;

use super::now;
use crate::worker::first_to_run;

/// Outranks the sighting's own ticket, but not that of a newer file at its location.
fn renewed(mut sighting: Sighting, stage: Stage) -> Task {
    let ticket = sighting.ticket.get_or_insert_default();
    (ticket.redone, ticket.failure) = (now().max(ticket.redone + 1), None);
    sighting.error.clear();
    Task { sighting: Some(sighting), stage: stage.into(), insist: true, ..Task::default() }
}

/// None for a file that never reached the workers, which only its sender can hand over again.
pub fn retrying(failed: Sighting) -> Option<Task> {
    (!failed.original.is_empty()).then(|| renewed(failed, Stage::Ingest))
}

pub fn reprocessing(mut sighting: Sighting, mut photo: Photo, from: Stage, job: &str) -> Task {
    let ticket = sighting.ticket.get_or_insert_default();
    ticket.job = job.into();
    ticket.set_lane(Lane::Backfill);
    rewind(&mut photo, from);
    let stage = first_to_run(&photo, |stage| stage >= from);
    Task { photo: Some(photo), ..renewed(sighting, stage) }
}
