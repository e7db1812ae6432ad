//! Mends consumers whose state a crash of NATS has left out of step with their stream.
//!
//! NATS saves the two apart. A consumer can come back waiting for acknowledgements of messages
//! that are gone, and then stalls trying to deliver them, or stand past the end of its stream.

use std::collections::HashMap;

use anyhow::Result;
use futures_util::TryStreamExt;
use pinscribe_proto::{Lane, Stage};

use super::{Nats, backlog_of};

impl Nats {
    /// A new consumer delivers all that its stream still holds, so nothing is lost by this.
    pub(crate) async fn repair_consumers(&self, lane: Lane) -> Result<()> {
        let stream = self.jetstream.get_stream_no_info(self.stream_name(lane)).await?;
        let before = stream.info_with_subjects(">").await?;
        let last_before = before.info.state.last_sequence;
        let held: HashMap<String, usize> = before.try_collect().await?;
        let mut consumers = vec![];
        for stage in Stage::ALL {
            consumers.push((stage, stream.consumer_info(stage.name()).await?));
        }
        let last = stream.get_info().await?.state.last_sequence;
        let published_meanwhile = last.saturating_sub(last_before);

        for (stage, consumer) in consumers {
            let held = held.get(&self.subject(lane, stage)).map_or(0, |&count| count as u64);
            let has_ghosts = backlog_of(&consumer) > held + published_meanwhile;
            if has_ghosts || consumer.delivered.stream_sequence > last {
                let (stage_name, lane_name) = (stage.name(), lane.name());
                tracing::warn!(stage = stage_name, lane = lane_name, "making a consumer afresh");
                stream.delete_consumer(&stage_name).await?;
                self.consumer(lane, stage).await?;
            }
        }
        Ok(())
    }
}
