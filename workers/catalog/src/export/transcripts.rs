//! The files for labels that came as text, without photos.

use std::path::Path;

use pinscribe_text::cluster::Clustering;
use pinscribe_text::labels::Label;
use serde::Serialize;

use super::clusters::ClusterFiles;
use super::spreadsheet::Sheet;
use super::{Draft, Totals};
use crate::Result;
use crate::standing::Standing;

const COLUMNS: [&str; 8] =
    ["id", "text", "cluster", "cluster_size", "consensus", "series", "needs_review", "flags"];

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    text: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    code: &'a str,
    #[serde(skip_serializing_if = "<[f32]>::is_empty")]
    character_confidences: &'a [f32],
    #[serde(flatten)]
    standing: Standing<'a>,
}

pub struct TranscriptFiles<'a> {
    clustering: &'a Clustering,
    lines: Draft,
    sheet: Sheet,
    clusters: ClusterFiles<'a>,
    totals: Totals,
}

impl<'a> TranscriptFiles<'a> {
    pub fn new(folder: &Path, clustering: &'a Clustering) -> Result<Self> {
        Ok(Self {
            clustering,
            lines: Draft::create(folder.join("labels.jsonl"))?,
            sheet: Sheet::new(Draft::create(folder.join("labels.csv"))?, &COLUMNS)?,
            clusters: ClusterFiles::new(folder, clustering)?,
            totals: Totals { clusters: clustering.groups().len(), ..Totals::default() },
        })
    }

    pub fn add(&mut self, label: &Label) -> Result<()> {
        let mut flags = label.settled_by_code().map_or_else(|| label.flags.clone(), |_| vec![]);
        // Whether the label was blank, or its reading failed, the text cannot tell.
        flags.extend((label.transcript().is_none() && flags.is_empty()).then(|| "no_text".into()));
        let standing = Standing::new(self.clustering, label.transcript(), flags);
        self.totals.labels += 1;
        self.totals.to_review += usize::from(standing.needs_review);
        self.clusters.add(&label.id, &standing)?;
        let Label { id, text, code, confidences, .. } = label;
        let row = Row { id, text, code, character_confidences: confidences, standing };
        self.lines.json_line(&row)?;
        self.sheet.add(&row)
    }

    pub fn publish(self) -> Result<Totals> {
        let drafts = [self.lines, self.sheet.into_draft()].into_iter();
        drafts.chain(self.clusters.finish()?).try_for_each(Draft::publish)?;
        Ok(self.totals)
    }
}
