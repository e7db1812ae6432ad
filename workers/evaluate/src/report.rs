//! Draws an evaluation as one HTML file. Plots are SVG, with heights as shares of their frames.

use minijinja::value::Serde;
use serde::Serialize;

use crate::Evaluation;
use crate::accuracy::Distribution;
use crate::clusters::{Dot, Partition};

pub const REPORT_BEGINNING: &str = "<!doctype html>\n<!-- pinscribe evaluate -->";

const IOU_EDGES: [f64; 8] = [0.0, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95];
const ERROR_EDGES: [f64; 8] = [0.0, 1e-9, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0];
const SIZE_EDGES: [f64; 8] = [1.0, 2.0, 3.0, 5.0, 10.0, 20.0, 100.0, 1000.0];

#[derive(Serialize)]
struct Plot {
    title: &'static str,
    marks: Vec<Mark>,
}

#[derive(Serialize)]
struct Mark {
    name: String,
    value: Option<f64>,
    height: f64,
}

impl Plot {
    fn new(title: &'static str, values: Vec<(String, Option<f64>)>) -> Self {
        let all = || values.iter().filter_map(|(_, value)| *value);
        let (low, high) = (all().fold(0.0, f64::min), all().fold(f64::MIN_POSITIVE, f64::max));
        let height = |value: Option<f64>| (value.unwrap_or(low) - low) / (high - low);
        let mark = |(name, value)| Mark { name, value, height: height(value) };
        Self { title, marks: values.into_iter().map(mark).collect() }
    }

    /// Each bar is named after its lower edge.
    fn histogram(title: &'static str, values: &[f64], edges: &[f64], scale: f64) -> Self {
        let bar = |(index, &edge): (usize, &f64)| {
            let bin = edge..edges.get(index + 1).copied().unwrap_or(f64::INFINITY);
            let count = values.iter().filter(|value| bin.contains(value)).count();
            let name = match (edge * scale * 100.0).round() / 100.0 {
                0.0 if edge > 0.0 => ">0".into(),
                from if bin.end < 1e-6 || (bin.end - edge == 1.0 && scale == 1.0) => {
                    from.to_string()
                }
                from => format!("{from}+"),
            };
            (name, Some(count as f64))
        };
        Self::new(title, edges.iter().enumerate().map(bar).collect())
    }
}

#[derive(Serialize)]
struct Spot<'a> {
    x: f32,
    y: f32,
    radius: f32,
    /// None for a label without copies.
    hue: Option<usize>,
    labels: usize,
    text: &'a str,
}

#[derive(Serialize)]
struct Page<'a> {
    #[serde(flatten)]
    evaluation: &'a Evaluation,
    histograms: Vec<Plot>,
    sizes: Plot,
    curves: Vec<Plot>,
    spots: Vec<Spot<'a>>,
    worst: &'a [[String; 3]],
}

impl Evaluation {
    pub fn report(&self) -> Result<String, minijinja::Error> {
        let sizes = Vec::from_iter(self.clusters.sizes.iter().map(|&size| size as f64));
        let page = Page {
            evaluation: self,
            histograms: self.histograms(),
            sizes: Plot::histogram("Clusters by their size", &sizes, &SIZE_EDGES, 1.0),
            curves: self.curves(),
            spots: self.spots(),
            worst: self.accuracy.as_ref().map_or(&[], |accuracy| &accuracy.worst),
        };
        // The name's extension turns escaping on.
        let (environment, template) = (minijinja::Environment::new(), include_str!("report.html"));
        environment.render_named_str("report.html", template, Serde(page))
    }

    fn histograms(&self) -> Vec<Plot> {
        let Some(accuracy) = &self.accuracy else { return vec![] };
        let plot = |title, of: &Option<Distribution>, edges, scale| {
            of.as_ref().map(|of| Plot::histogram(title, &of.values, edges, scale))
        };
        let plots = [
            plot("Boxes by IoU", &accuracy.iou, &IOU_EDGES, 1.0),
            plot("Labels by CER, %", &accuracy.cer, &ERROR_EDGES, 100.0),
            plot("Labels by WER, %", &accuracy.wer, &ERROR_EDGES, 100.0),
            plot("Labels by CER of the consensus, %", &accuracy.cer_consensus, &ERROR_EDGES, 100.0),
        ];
        plots.into_iter().flatten().collect()
    }

    fn curves(&self) -> Vec<Plot> {
        let curve = |title, value: fn(&Partition) -> Option<f64>| {
            let name = |at: &Partition| at.threshold.map_or("run".into(), |t| t.to_string());
            let all = self.clusters.thresholds.iter().chain([&self.clusters.as_run]);
            Plot::new(title, all.map(|at| (name(at), value(at))).collect())
        };
        let mut curves = vec![
            curve("Clusters", |at| Some(at.clusters as f64)),
            curve("Silhouette (higher is better)", |at| at.cohesion.silhouette),
            curve("Davies-Bouldin (lower is better)", |at| at.cohesion.davies_bouldin),
            curve("Calinski-Harabasz (higher is better)", |at| at.cohesion.calinski_harabasz),
            curve("Mean squared error (look for the elbow)", |at| at.cohesion.error),
            curve("Merged pairs that truly are copies", |at| at.pairs.as_ref()?.precision),
            curve("True copies that are merged", |at| at.pairs.as_ref()?.recall),
        ];
        curves.retain(|curve| curve.marks.iter().any(|mark| mark.value.is_some()));
        curves
    }

    fn spots(&self) -> Vec<Spot<'_>> {
        let dots = &self.clusters.map;
        let [across, down] = [0, 1].map(|axis| {
            let along = || dots.iter().map(|dot| dot.at[axis]);
            let (low, high) = (along().fold(0.0, f32::min), along().fold(1e-9, f32::max));
            move |dot: &Dot| ((dot.at[axis] - low) / (high - low) * 1000.0).round()
        });
        let spot = |dot| Spot {
            x: across(dot),
            y: (down(dot) * 0.6).round(),
            radius: 3.0 + dot.labels.ilog2() as f32,
            hue: (self.clusters.sizes[dot.cluster] > 1).then_some(dot.cluster * 137 % 360),
            labels: dot.labels,
            text: &dot.text,
        };
        dots.iter().map(spot).collect()
    }
}
