//! The report: one Markdown file, with a section and an SVG of plots for each scenario.

use std::fs;
use std::path::Path;

use clap::ValueEnum;
use plotters::prelude::*;

use crate::Scenario;

const PLOT_SIZE: (u32, u32) = (900, 270);
/// Okabe and Ito's, which the colour-blind can tell apart.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(213, 94, 0),
    RGBColor(86, 180, 233),
    RGBColor(240, 228, 66),
    RGBColor(0, 0, 0),
];
const INTRODUCTION: &str = "# Load report

`cargo bench --bench workers -- [SCENARIO...] --out FOLDER` writes this page. The workers, NATS, MinIO
and the test share one machine, and talk over loopback. Unless a section says otherwise, each stage
has one replica with its default settings, and is started before the clock. A photo is done when it is
in the store's log, which is looked at ten times a second.

Every scenario but the last ends with an export, which must have each photo and each label once, with
the boxes, turns, texts and codes of `pinscribe run`. A section is written only if that holds.

Memory is the resident set. The reducer holds the clusters, so it needs more as the collection grows,
above all during a global pass.
";

pub struct Plot {
    axes: [&'static str; 2],
    lines: Vec<(String, Vec<(f64, f64)>)>,
    /// Moments at which something was done to the system.
    marks: Vec<f64>,
}

impl Plot {
    pub fn new(across: &'static str, up: &'static str) -> Self {
        Self { axes: [across, up], lines: vec![], marks: vec![] }
    }

    pub fn over_time(up: &'static str) -> Self {
        Self::new("Seconds", up)
    }

    pub fn line(mut self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.lines.push((name.into(), points.into_iter().collect()));
        self
    }

    pub fn marked(self, marks: Vec<f64>) -> Self {
        Self { marks, ..self }
    }

    fn draw(&self, area: &DrawingArea<SVGBackend, plotters::coord::Shift>) -> anyhow::Result<()> {
        let (area, legend) = area.split_horizontally(PLOT_SIZE.0 - 130);
        let points = self.lines.iter().flat_map(|(_, points)| points);
        let (right, top) =
            points.fold((1f64, 1f64), |most, (x, y)| (most.0.max(*x), most.1.max(*y)));
        let mut frame = ChartBuilder::on(&area);
        frame.margin(12).x_label_area_size(40).y_label_area_size(64);
        let mut chart = frame.build_cartesian_2d(0.0..right, 0.0..top * 1.05)?;
        let (font, plain) = (("sans-serif", 16), &|value: &f64| format!("{}", *value as f32));
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0).y_labels(6).x_label_formatter(plain).y_label_formatter(plain);
        mesh.label_style(font).x_desc(self.axes[0]).y_desc(self.axes[1]).draw()?;
        for &mark in &self.marks {
            chart.draw_series(LineSeries::new([(mark, 0.0), (mark, top)], RED))?;
        }
        for (((name, points), colour), row) in self.lines.iter().zip(COLOURS).zip(1..) {
            let (style, y) = (colour.stroke_width(2), row * 20);
            chart.draw_series(LineSeries::new(points.iter().copied(), style))?;
            legend.draw(&PathElement::new([(0, y + 5), (18, y + 5)], style))?;
            legend.draw(&Text::new(name.as_str(), (24, y), font))?;
        }
        Ok(())
    }
}

pub struct Section {
    title: &'static str,
    text: String,
    plots: Vec<Plot>,
}

pub fn table(heading: &str, rows: impl IntoIterator<Item = String>) -> String {
    let rule = vec!["---"; heading.split('|').count()].join(" | ");
    let lines = [heading.into(), rule].into_iter().chain(rows);
    lines.map(|line| format!("| {line} |\n")).collect()
}

fn machine() -> String {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model =
        processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let cores = pinscribe_runtime::options::cores();
    format!("{cores} cores of {}", model.map_or("an unknown processor", |(_, name)| name))
}

fn name(scenario: &Scenario) -> String {
    scenario.to_possible_value().unwrap().get_name().into()
}

impl Section {
    pub fn new(title: &'static str, paragraphs: &[String], plots: Vec<Plot>) -> Self {
        let text = Vec::from_iter(paragraphs.iter().map(|text| text.trim_end())).join("\n\n");
        Self { title, text, plots }
    }

    pub fn save(&self, folder: &Path, scenario: Scenario) {
        fs::create_dir_all(folder).unwrap();
        let (Self { title, text, plots }, own) = (self, name(&scenario));
        let picture = folder.join(&own).with_extension("svg");
        let size = (PLOT_SIZE.0, PLOT_SIZE.1 * plots.len() as u32);
        let canvas = SVGBackend::new(&picture, size).into_drawing_area();
        canvas.fill(&WHITE).unwrap();
        let areas = canvas.split_evenly((plots.len(), 1));
        plots.iter().zip(&areas).for_each(|(plot, area)| plot.draw(area).unwrap());
        canvas.present().unwrap();

        let machine = machine();
        let new = format!("{title}\n\n`{own}`, on {machine}.\n\n{text}\n\n![Plots]({own}.svg)\n");
        println!("## {new}");
        let page = folder.join("README.md");
        let before = fs::read_to_string(&page).unwrap_or_default();
        let sections = Scenario::value_variants().iter().filter_map(|scenario| {
            let link = format!("]({}.svg)", name(scenario));
            [&*new].into_iter().chain(before.split("\n## ")).find(|section| section.contains(&link))
        });
        fs::write(page, Vec::from_iter([INTRODUCTION].into_iter().chain(sections)).join("\n## "))
            .unwrap();
    }
}
