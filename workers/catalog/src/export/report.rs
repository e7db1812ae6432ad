//! One HTML file that shows a run: a sample of its photos, its largest clusters and its failures.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use pinscribe_proto::{Bundle, Photo};
use pinscribe_text::cluster::Clustering;
use serde_json::{Value, json};

use super::rows::{ImageRow, LabelRow};
use super::{Destination, Totals};
use crate::{Error, Result, Store};

const PHOTOS: usize = 100;
const CLUSTERS: usize = 30;
const CROPS_A_CLUSTER: usize = 4;
const FAILURES: usize = 500;

pub struct Report {
    images: usize,
    seen: usize,
    photos: Vec<Value>,
    failures: Vec<Value>,
    clusters: Vec<Value>,
    clusters_with_copies: usize,
    /// From the id of each cluster shown to its place in `clusters`.
    shown: HashMap<String, usize>,
}

impl Report {
    pub fn new(images: usize, clustering: &Clustering) -> Self {
        let mut largest: Vec<_> =
            clustering.clusters.iter().filter(|cluster| cluster.size > 1).collect();
        let clusters_with_copies = largest.len();
        largest.sort_by_key(|cluster| Reverse(cluster.size));
        largest.truncate(CLUSTERS);
        Self {
            images,
            seen: 0,
            photos: vec![],
            failures: vec![],
            clusters: largest
                .iter()
                .map(|c| json!({"consensus": c.consensus, "size": c.size, "members": []}))
                .collect(),
            clusters_with_copies,
            shown: largest.iter().map(|cluster| cluster.id.to_string()).zip(0..).collect(),
        }
    }

    /// Call it for every image in turn; it keeps what the report has room for.
    pub async fn consider(
        &mut self,
        folder: &Destination,
        store: &Store,
        photo: Option<&Photo>,
        image: &ImageRow<'_>,
        labels: &[LabelRow<'_>],
    ) -> Result<()> {
        self.seen += 1;
        let Some(photo) = photo else {
            self.failures.extend((self.failures.len() < FAILURES).then(|| json!(image)));
            return Ok(());
        };
        let with_crop = |label: &LabelRow| -> Result<Value> {
            let path = folder.path.join(&label.crop);
            let jpeg = fs::read(&path).map_err(Error::at(&path))?;
            Ok(json!({"label": label, "jpeg": BASE64_STANDARD.encode(jpeg)}))
        };
        for label in labels {
            let place = label.standing.cluster.as_ref().and_then(|id| self.shown.get(id));
            let members = place.and_then(|&place| self.clusters[place]["members"].as_array_mut());
            if let Some(members) = members.filter(|members| members.len() < CROPS_A_CLUSTER) {
                members.push(with_crop(label)?);
            }
        }
        if self.photos.len() * self.images < self.seen * PHOTOS && self.photos.len() < PHOTOS {
            let thumbnail = store.get::<Bundle>(&photo.bundle).await?.thumbnail;
            let labels = labels.iter().map(with_crop).collect::<Result<Vec<_>>>()?;
            self.photos.push(json!({"image": image, "jpeg": BASE64_STANDARD.encode(thumbnail), "labels": labels}));
        }
        Ok(())
    }

    pub fn render(self, totals: Totals) -> Result<String> {
        let Self { photos, failures, clusters, clusters_with_copies, .. } = self;
        let values = json!({
            "totals": totals, "photos": photos, "failures": failures,
            "clusters": clusters, "clusters_with_copies": clusters_with_copies,
        });
        // The name's extension turns escaping on.
        let environment = minijinja::Environment::new();
        Ok(environment.render_named_str(
            "report.html",
            include_str!("report.html"),
            minijinja::value::Serde(values),
        )?)
    }
}
