//! Rulers as the ruler paper's authors annotate them in LabelMe: a shape labelled `ruler_DESIGN`,
//! and within it a line through its ticks, labelled `ticks_1cm` or the like.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use pinscribe_imaging::codec::Encoded;
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};
use pinscribe_stages::references::{Annotation, Outline};
use regex::Regex;
use serde::Deserialize;

/// The most by which one step may differ from the mean. A tick that was left out doubles it.
const UNEVENNESS: f32 = 0.25;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    shapes: Vec<Shape>,
    image_path: String,
    image_data: Option<String>,
    image_width: Option<u32>,
    image_height: Option<u32>,
}

#[derive(Deserialize)]
struct Shape {
    label: String,
    points: Vec<[f32; 2]>,
}

impl Shape {
    fn points(&self) -> Vec<Point> {
        self.points.iter().map(|&[x, y]| Point::new(x, y)).collect()
    }

    fn design(&self) -> Option<&str> {
        let (word, rest) = self.label.trim().split_at_checked("ruler".len())?;
        word.eq_ignore_ascii_case("ruler").then(|| rest.trim_start_matches(['_', '-', ' ']))
    }

    /// The centimetres from one tick to the next, and whether they are metric.
    fn step(&self) -> Result<Option<(f32, bool)>> {
        static STEP: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^ticks?[_ -]*(\d+(?:[.,]\d+)?)[_ ]*(mm|cm|in|inch|inches)$")
                .expect("the pattern is valid")
        });
        let label = self.label.trim().to_lowercase();
        if !label.starts_with("tick") {
            return Ok(None);
        }
        let parts = STEP.captures(&label).with_context(|| {
            format!("the label {:?} does not give a step, as ticks_1cm does", self.label)
        })?;
        let unit = match &parts[2] {
            "mm" => 0.1,
            "cm" => 1.0,
            _ => 2.54,
        };
        Ok(Some((parts[1].replace(',', ".").parse::<f32>()? * unit, parts[2].ends_with('m'))))
    }
}

fn annotations(shapes: &[Shape], photo: &str) -> Result<Vec<Annotation>> {
    let mut lines = vec![];
    for shape in shapes {
        let (Some((step, is_metric)), ticks) = (shape.step()?, shape.points()) else { continue };
        ensure!(ticks.len() >= 2, "{} has only one point", shape.label);
        let (ends, steps) = ([ticks[0], ticks[ticks.len() - 1]], (ticks.len() - 1) as f32);
        let mean = (ends[1] - ends[0]).length() / steps;
        let is_even = ticks
            .windows(2)
            .all(|two| ((two[1] - two[0]).length() - mean).abs() < UNEVENNESS * mean);
        ensure!(
            is_even,
            "the points of {} are not evenly spaced; is a tick left out?",
            shape.label
        );
        lines.push((ends, step * steps, is_metric));
    }
    let mut found: Vec<Annotation> = vec![];
    for (design, corners) in
        shapes.iter().filter_map(|shape| Some((shape.design()?, shape.points())))
    {
        // A rectangle is kept as two of its corners.
        let bounds = Rect::around(corners.iter().copied()).unwrap_or_default();
        let around = if corners.len() == 2 {
            TurnedRect::from(bounds).corners().into()
        } else {
            corners.clone()
        };
        let holds = |(ends, ..): &&([Point; 2], f32, bool)| {
            let Some(place) =
                TurnedRect::around(around.iter().copied(), (ends[1] - ends[0]).angle())
            else {
                return false;
            };
            let inside = Rect::new(-place.width, -place.height, place.width, place.height)
                .scaled(0.5)
                .grown(2.0);
            ends.iter().all(|&end| inside.contains(place.offset_of(end)))
        };
        let best =
            lines.iter().filter(holds).max_by(|a, b| a.2.cmp(&b.2).then(a.1.total_cmp(&b.1)));
        let &(ends, cm, _) =
            best.with_context(|| format!("the ruler {design:?} has no line of ticks within it"))?;
        let name = format!("{design} {photo}").trim().to_owned();
        let namesakes = found
            .iter()
            .filter(|other| other.name.to_lowercase().starts_with(&name.to_lowercase()))
            .count();
        let name = if namesakes == 0 { name } else { format!("{name} {}", namesakes + 1) };
        let outline =
            if corners.len() == 2 { Outline::Box(bounds) } else { Outline::Polygon(corners) };
        found.push(Annotation { name, outline, ends, cm });
    }
    ensure!(!found.is_empty(), "it has no shape whose label begins with \"ruler\"");
    Ok(found)
}

/// The photo's file, and its rulers.
pub fn read(path: &Path) -> Result<(Vec<u8>, Vec<Annotation>)> {
    let document: Document =
        serde_json::from_str(fs::read_to_string(path)?.trim_start_matches('\u{feff}'))
            .context("it is no LabelMe file")?;
    let beside = path.with_file_name(document.image_path.replace('\\', "/"));
    let rulers =
        annotations(&document.shapes, &beside.file_stem().unwrap_or_default().to_string_lossy())?;
    let file = match document.image_data.filter(|data| !data.is_empty()) {
        Some(data) => BASE64_STANDARD.decode(data).context("its imageData is damaged")?,
        None => fs::read(&beside)
            .with_context(|| format!("cannot read its photo, {}", beside.display()))?,
    };
    let (width, height) = Encoded::open(&file)?.size;
    let marked = (document.image_width.unwrap_or(width), document.image_height.unwrap_or(height));
    ensure!(
        marked == (width, height),
        "it was made on {} × {} pixels, and its photo has {width} × {height}",
        marked.0,
        marked.1
    );
    Ok((file, rulers))
}
