//! What `pinscribe status` and its kin are told.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt};
use pinscribe_proto::entry::Event;
use pinscribe_proto::question::Topic;
use pinscribe_proto::{
    Answer, Entry, FailuresQuestion, JobStatus, Segment, Sighting, StatusQuestion,
};

use super::Leader;
use crate::patience::{persist, persist_on_log};
use crate::storage::folder;

/// Unfinished jobs come first, so only old and finished ones are left out.
const MOST_JOBS: usize = 1000;

impl Leader {
    pub(super) async fn answer_questions(self: Arc<Self>) -> Result<()> {
        let mut questions = pin!(self.fleet.nats.questions().await?);
        while let Some((topic, asker)) = questions.next().await {
            let answer = match topic {
                Topic::Status(question) => self.status(question).await?,
                Topic::Failures(question) => self.failures(question).await?,
                Topic::Import(draft) if self.import(&draft).await? => Answer::default(),
                Topic::Import(_) => continue,
            };
            self.fleet.nats.reply(asker, &answer).await;
        }
        Ok(())
    }

    async fn status(&self, question: StatusQuestion) -> Result<Answer> {
        let catalogue = &self.ledger().catalogue;
        self.passes.cover(question.reduce_through.min(catalogue.applied()?.0));
        let open = &mut *self.open_work.lock().await;
        let stages = self.survey(open).await?;
        let republished = if question.republish { self.republish(open, None).await? } else { 0 };
        if question.republish {
            self.fleet.republish_animals(|_| true).await;
        }

        let mut unfinished: BTreeMap<String, JobStatus> = persist(|| self.unsent()).await;
        for job in open.tasks().map(|task| &task.ticket().job) {
            unfinished.entry(job.clone()).or_default().queued += 1;
        }
        let mut finished = vec![];
        for job in catalogue.jobs()? {
            match unfinished.get_mut(&job.name) {
                Some(begun) => (begun.done, begun.failed) = (job.done, job.failed),
                None => finished.push(job),
            }
        }
        let with_rate = |(name, job): (String, JobStatus)| JobStatus {
            per_second: open.rates.of_job(&name, job.done + job.failed),
            name,
            ..job
        };
        let jobs = unfinished.into_iter().map(with_rate).chain(finished);
        let jobs = jobs.filter(|job| question.job.is_empty() || job.name == question.job);
        Ok(Answer {
            jobs: jobs.take(MOST_JOBS).collect(),
            stages,
            collection: self.passes.last(),
            last_segment: catalogue.applied()?.0,
            republished,
            ..Answer::default()
        })
    }

    async fn unsent(&self) -> pinscribe_catalog::Result<BTreeMap<String, JobStatus>> {
        let (store, mut jobs) = (&self.ledger().store, BTreeMap::new());
        for name in store.names(folder::UNSENT, "").try_collect::<Vec<_>>().await? {
            if let Ok(job) = store.get::<JobStatus>(&format!("{}/{name}", folder::UNSENT)).await {
                jobs.insert(job.name.clone(), job);
            }
        }
        Ok(jobs)
    }

    /// Whether the draft is now in the log. One that is gone was recorded when this was asked before.
    async fn import(&self, draft: &str) -> Result<bool> {
        let (store, key) = (&self.ledger().store, folder::draft(draft));
        match persist_on_log(|| store.find::<Segment>(&key)).await {
            Ok(None) => {}
            Ok(Some(segment)) if segment.entries.iter().all(|entry| entry.event.is_some()) => {
                let _no_settling = self.copies.lock().await;
                self.record(segment.entries).await?;
                persist(|| store.delete(&key)).await;
            }
            _ => {
                tracing::error!(key, "cannot read an import; it may be of a newer pinscribe");
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn failures(&self, question: FailuresQuestion) -> Result<Answer> {
        if question.dismiss {
            // A manifest that is still open would bring a dismissed file back.
            self.survey(&mut *self.open_work.lock().await).await?;
        }
        let _no_settling = self.copies.lock().await;
        let failures = self.ledger().catalogue.failures_after(&question.job, &question.after)?;
        if question.dismiss {
            self.record(failures.iter().cloned().map(dismissal).collect()).await?;
        }
        Ok(Answer { failures, ..Answer::default() })
    }
}

fn dismissal(mut failed: Sighting) -> Entry {
    if !failed.error.is_empty() {
        return Event::Forgotten(failed.location).into();
    }
    failed.ticket.get_or_insert_default().failure = None;
    Event::Sighting(failed).into()
}
