//! Mends consumers whose state a crash of NATS has left out of step with their stream.
//!
//! NATS saves the two apart. A consumer can come back waiting for acknowledgements of messages
//! that are gone, and then stalls trying to deliver them. A stream can come back with messages
//! that its consumer has passed.

use std::collections::HashMap;

use anyhow::Result;
use futures_util::TryStreamExt;
use pinscribe_proto::{Lane, Stage};

use super::{Nats, backlog_of};

/// Each consumer that looked wrong at the last check, with how much it had delivered by then.
#[derive(Default)]
pub struct Suspects(HashMap<(Lane, Stage), u64>);

impl Nats {
    /// Makes a consumer afresh if it looks wrong twice and has not moved in between. The new one
    /// delivers all that the stream still holds, so nothing is lost by that.
    pub(crate) async fn repair_consumers(&self, last_time: &Suspects) -> Result<Suspects> {
        let mut suspects = Suspects::default();
        for lane in Lane::ALL {
            for (stage, delivered) in self.out_of_step(lane).await? {
                if last_time.0.get(&(lane, stage)) != Some(&delivered) {
                    suspects.0.insert((lane, stage), delivered);
                    continue;
                }
                tracing::warn!(
                    stage = stage.name(),
                    lane = lane.name(),
                    "making a consumer afresh"
                );
                self.jetstream
                    .delete_consumer_from_stream(stage.name(), self.stream_name(lane))
                    .await?;
                self.consumer(lane, stage).await?;
            }
        }
        Ok(suspects)
    }

    async fn out_of_step(&self, lane: Lane) -> Result<Vec<(Stage, u64)>> {
        let stream = self.jetstream.get_stream_no_info(self.stream_name(lane)).await?;
        let held = stream.info_with_subjects(">").await?;
        let before = held.info.state.clone();
        let held: HashMap<String, usize> = held.try_collect().await?;
        let mut consumers = vec![];
        for stage in Stage::workers() {
            consumers.push((stage, stream.consumer_info(stage.name()).await?));
        }
        // Messages come and go between the readings.
        let after = stream.get_info().await?.state;
        let added = after.last_sequence.saturating_sub(before.last_sequence);
        let removed = (before.messages + added).saturating_sub(after.messages);

        consumers.retain(|(stage, consumer)| {
            let held = held.get(&self.subject(lane, *stage)).map_or(0, |&count| count as u64);
            let adds_up =
                (held.saturating_sub(removed)..=held + added).contains(&backlog_of(consumer));
            let withholds = consumer.num_pending > 0 && consumer.num_waiting > 0;
            !adds_up || withholds || consumer.delivered.stream_sequence > after.last_sequence
        });
        Ok(consumers
            .iter()
            .map(|(stage, info)| (*stage, info.delivered.consumer_sequence))
            .collect())
    }
}
