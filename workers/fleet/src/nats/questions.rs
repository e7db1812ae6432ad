//! Requests to the reducer that leads, which has the catalogue at hand.

use std::time::Duration;

use anyhow::Result;
use async_nats::Subject;
use futures_util::{Stream, StreamExt};
use pinscribe_catalog::store::{decode, encode};
use pinscribe_proto::question::Topic;
use pinscribe_proto::{Answer, Question, StatusQuestion};
use tokio::time::sleep;

use super::Nats;

#[derive(Debug, thiserror::Error)]
#[error("no pinscribe-reduce answers for this store")]
pub struct ReducerAbsent;

impl Nats {
    fn questions_subject(&self) -> String {
        format!("{}.questions", self.name)
    }

    pub async fn ask(&self, topic: Topic) -> Result<Answer, ReducerAbsent> {
        let question = encode(&Question { topic: Some(topic) });
        let reply = self.client.request(self.questions_subject(), question).await;
        reply.ok().and_then(|reply| decode(reply.payload, "the answer").ok()).ok_or(ReducerAbsent)
    }

    /// Waits until a global pass has covered all that the log now holds.
    pub async fn reduce_now(&self, job: &str) -> Result<Answer, ReducerAbsent> {
        let ask = |reduce_through| {
            let job = job.into();
            self.ask(Topic::Status(StatusQuestion { job, reduce_through, republish: false }))
        };
        let last_segment = ask(0).await?.last_segment;
        let mut pause = Duration::from_millis(20);
        loop {
            let answer = ask(last_segment).await?;
            if answer.collection.is_some_and(|reduced| reduced.segment >= last_segment) {
                return Ok(answer);
            }
            sleep(pause).await;
            pause = (pause * 2).min(Duration::from_secs(2));
        }
    }

    pub(crate) async fn questions(&self) -> Result<impl Stream<Item = (Topic, Subject)> + use<>> {
        let requests = self.client.subscribe(self.questions_subject()).await?;
        Ok(requests.filter_map(|request| {
            let question = decode::<Question>(request.payload, "the question").ok();
            std::future::ready(question.and_then(|question| question.topic).zip(request.reply))
        }))
    }

    pub(crate) async fn reply(&self, to: Subject, answer: &Answer) {
        if let Err(cause) = self.client.publish(to, encode(answer)).await {
            tracing::warn!(%cause, "cannot answer a question");
        }
    }
}
