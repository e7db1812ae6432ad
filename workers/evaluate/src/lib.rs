//! The measures of Belot et al. (2025), for a run of one's own.
//!
//! A [`Run`] gives a `sample` for people to transcribe, and `pairs` its labels with theirs. An
//! [`Evaluation`] scores those pairs (`accuracy`), measures the clusters across thresholds
//! (`clusters`) on a `space` of edit distances, and draws its `report`.

mod accuracy;
mod clusters;
mod pairs;
mod report;
mod sample;
mod space;

use indexmap::IndexMap;
use pinscribe_text::cluster::{Clusterer, Clustering, Names};
use pinscribe_text::labels::Finding;
use serde::Serialize;

use accuracy::Accuracy;
use clusters::Clusters;
pub use pairs::{Mismatch, Pairs};
pub use report::REPORT_BEGINNING;

pub struct Run {
    labels: Vec<Finding>,
    /// Made afresh from the texts, to be tried at other thresholds.
    clustering: Clustering,
}

impl Run {
    /// Labels that come without clusters get the default ones. Of rows with one id, the first counts.
    pub fn new(mut labels: Vec<Finding>) -> Self {
        let mut ids = std::collections::HashSet::new();
        labels.retain(|found| found.label.id.is_empty() || ids.insert(found.label.id.clone()));
        let mut clusterer = Clusterer::default();
        labels.iter().filter_map(|found| found.label.transcript()).for_each(|t| clusterer.add(t));
        let clustering = clusterer.finish(&Names::new());
        if labels.iter().all(|found| found.cluster.is_empty()) {
            for found in &mut labels {
                if let Some(member) = found.label.transcript().and_then(|t| clustering.find(t)) {
                    found.cluster = member.cluster.id.to_string();
                    found.label.consensus.clone_from(&member.cluster.consensus);
                }
            }
        }
        Self { labels, clustering }
    }

    /// The labels of each cluster, in the order of the run.
    fn clusters(&self) -> Vec<Vec<usize>> {
        let mut clusters: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for (label, found) in self.labels.iter().enumerate().filter(|(_, f)| !f.cluster.is_empty())
        {
            clusters.entry(&found.cluster).or_default().push(label);
        }
        clusters.into_values().collect()
    }

    fn text(&self, label: usize) -> &str {
        &self.labels[label].label.text
    }
}

#[derive(Serialize)]
pub struct Evaluation {
    accuracy: Option<Accuracy>,
    clusters: Clusters,
}

impl Evaluation {
    pub fn new(run: &mut Run, pairs: Option<&Pairs>) -> Self {
        let accuracy = pairs.map(|pairs| Accuracy::new(run, pairs));
        Self { accuracy, clusters: Clusters::new(run, pairs) }
    }
}

/// To four places. None where there is nothing to divide by.
fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| (part / whole * 1e4).round() / 1e4)
}
