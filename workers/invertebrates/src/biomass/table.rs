//! A table of specimens with their areas, and perhaps their dry masses.

use pinscribe_text::table::{self, Column, Row};

use super::Body;
use crate::numbers::{count_of_pixels, is_blank, positive};
use crate::{Error, Result, taxon_key};

/// A row that is so named sums up the others, and is no specimen.
const SUMMARIES: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];
const MM_AN_INCH: f64 = 25.4;
const COLUMNS: [Column; 11] = [
    Column::optional(&["specimen", "specimenid", "insectid", "id", "name"]),
    Column::optional(&[
        "taxon",
        "species",
        "speciesname",
        "scientificname",
        "genus",
        "family",
        "order",
    ]),
    Column::optional(&["drymassmg", "dryweightmg", "massmg", "weightmg"]),
    Column::optional(&["drymassg", "dryweightg", "massg", "weightg"]),
    Column::optional(&["areapx", "areamean", "area"]),
    Column::optional(&["areapxcam1"]),
    Column::optional(&["areapxcam2"]),
    Column::optional(&["areamm2", "areamm²"]),
    Column::optional(&["pxpermm"]),
    Column::optional(&["dpi"]),
    Column::optional(&["sinkingspeed", "sinkingspeedpx"]),
];

pub struct Entry {
    pub line: u64,
    pub specimen: String,
    pub taxon: String,
    /// In milligrams.
    pub mass: Option<f64>,
    pub body: Option<Body>,
}

fn entry(line: u64, cells: [String; 11]) -> std::result::Result<Entry, String> {
    let [specimen, taxon, milligrams, grams, pixels, first, second, square_mm, scale, dpi, speed] =
        cells;
    let grams = positive(&grams, "mass")?.map(|grams| 1000.0 * grams);
    let dpi = count_of_pixels(&dpi, "dpi")?.map(|dpi| dpi / MM_AN_INCH);
    let px_per_mm = positive(&scale, "scale")?.or(dpi);
    let cameras = [count_of_pixels(&first, "area")?, count_of_pixels(&second, "area")?];
    let cameras = Vec::from_iter(cameras.into_iter().flatten());
    let of_cameras =
        (!cameras.is_empty()).then(|| cameras.iter().sum::<f64>() / cameras.len() as f64);
    let speed = positive(&speed, "sinking speed")?;
    let body =
        match (count_of_pixels(&pixels, "area")?.or(of_cameras), positive(&square_mm, "area")?) {
            (Some(area), None) => Some(Body { area, speed, px_per_mm }),
            (Some(area), Some(square_mm)) => {
                Some(Body { area, speed, px_per_mm: Some((area / square_mm).sqrt()) })
            }
            (None, square_mm) => square_mm.map(|square_mm| {
                let scale = px_per_mm.unwrap_or(1.0);
                Body {
                    area: square_mm * scale * scale,
                    speed: px_per_mm.and(speed),
                    px_per_mm: Some(scale),
                }
            }),
        };
    let taxon = if is_blank(&taxon) { String::new() } else { taxon };
    Ok(Entry { line, specimen, taxon, mass: positive(&milligrams, "mass")?.or(grams), body })
}

pub fn read(file: &[u8]) -> Result<Vec<Entry>> {
    let open = || Ok(file);
    let has = table::has_columns(&open, &COLUMNS)?;
    if !has[2..8].contains(&true) {
        return Err(Error::Refused(
            "no header row has a column dry_mass_mg, area_px or area_mm2".into(),
        ));
    }
    let parse = |row: std::result::Result<Row<11>, _>| {
        let Row { line, cells } = row.map_err(Error::Table)?;
        entry(line, cells).map_err(|cause| Error::Line(line, cause))
    };
    let is_summary = |row: &Row<11>| {
        row.cells[..2].iter().any(|name| SUMMARIES.contains(&taxon_key(name).trim_end_matches(':')))
    };
    table::read(&open, &COLUMNS)?
        .filter(|row| !row.as_ref().is_ok_and(is_summary))
        .map(parse)
        .collect()
}
