//! What an export says of clusters: in each label's row, and in files of their own.

use std::cmp::Reverse;
use std::io::Write;
use std::path::Path;

use pinscribe_text::cluster::Clustering;
use serde::Serialize;

use super::Draft;
use super::spreadsheet::{Sheet, tab_separated};
use crate::Result;
use crate::standing::Standing;

const COLUMNS: [&str; 7] =
    ["cluster", "size", "to_review", "consensus", "series", "most_distant", "distance"];

#[derive(Clone, Default)]
struct Seen {
    /// ELIE numbers its groups from 1, in the order of their first labels.
    number: usize,
    to_review: usize,
    most_distant: [Option<Box<str>>; 2],
}

#[derive(Serialize)]
struct ClusterRow<'a> {
    cluster: String,
    size: usize,
    to_review: usize,
    consensus: &'a str,
    series: Option<&'a str>,
    most_distant: Vec<&'a str>,
    distance: usize,
}

pub struct ClusterFiles<'a> {
    clustering: &'a Clustering,
    seen: Vec<Seen>,
    numbered: usize,
    elie_table: Draft,
    lines: Draft,
    sheet: Sheet,
}

impl<'a> ClusterFiles<'a> {
    pub fn new(folder: &Path, clustering: &'a Clustering) -> Result<Self> {
        let create = |name: &str| Draft::create(folder.join(name));
        let mut elie_table = create("clusters.tsv")?;
        let header = tab_separated(["label.ID", "label.v", "group.ID", "consensus.text"]);
        elie_table.write(|file| file.write_all(header.as_bytes()))?;
        Ok(Self {
            clustering,
            seen: vec![Seen::default(); clustering.groups().len()],
            numbered: 0,
            elie_table,
            lines: create("clusters.jsonl")?,
            sheet: Sheet::new(create("clusters.csv")?, &COLUMNS)?,
        })
    }

    /// Call it for every label in turn.
    pub fn add(&mut self, id: &str, standing: &Standing) -> Result<()> {
        let mut group = String::new();
        if let Some(member) = standing.member {
            let seen = &mut self.seen[member.group];
            if seen.number == 0 {
                self.numbered += 1;
                seen.number = self.numbered;
            }
            seen.to_review += usize::from(standing.needs_review);
            let (readings, _) = self.clustering.groups()[member.group].most_distant;
            if let Some(end) = readings.iter().position(|&reading| reading == member.reading) {
                seen.most_distant[end].get_or_insert_with(|| id.into());
            }
            group = format!("label{:05}", seen.number);
        }
        let line = tab_separated([id, standing.text, &group, standing.consensus]);
        self.elie_table.write(|file| file.write_all(line.as_bytes()))
    }

    pub fn finish(mut self) -> Result<[Draft; 3]> {
        let mut clusters = Vec::from_iter(self.clustering.groups().iter().zip(&self.seen));
        clusters.sort_by_key(|(cluster, seen)| (Reverse(cluster.size), seen.number));
        for (cluster, seen) in clusters {
            let row = ClusterRow {
                cluster: cluster.id.to_string(),
                size: cluster.size,
                to_review: seen.to_review,
                consensus: &cluster.consensus,
                series: cluster.series.as_deref(),
                most_distant: seen.most_distant.iter().flatten().map(|id| &**id).collect(),
                distance: cluster.most_distant.1,
            };
            self.lines.json_line(&row)?;
            self.sheet.add(&row)?;
        }
        Ok([self.elie_table, self.lines, self.sheet.into_draft()])
    }
}
