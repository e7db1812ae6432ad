//! A photo's scale as rows have it, and the files of `scale measure`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use pinscribe_proto::{Photo, Point, plain_name};
use serde::Serialize;

use super::rows::unless_empty;
use super::spreadsheet::Sheet;
use super::{Destination, Draft};
use crate::{Error, Result};

/// Marks a folder as one that `scale measure` may write again.
const MARKER: &str = ".pinscribe-scales";
const OVERLAYS: &str = "overlays";
const COLUMNS: [&str; 9] = [
    "image",
    "px_per_cm",
    "scale_uncertainty",
    "scale_method",
    "scale_reference",
    "scale_reason",
    "overlay",
    "status",
    "error",
];

#[derive(Serialize)]
pub struct ScaleRow<'a> {
    px_per_cm: Option<f32>,
    scale_uncertainty: Option<f32>,
    scale_method: Option<String>,
    scale_reference: Option<&'a str>,
    scale_reason: Option<String>,
    scale_zero: Option<[f32; 2]>,
    scale_line: Option<[[f32; 2]; 2]>,
}

impl<'a> ScaleRow<'a> {
    pub fn of(photo: Option<&'a Photo>) -> Self {
        let looked = photo.map(|photo| photo.scale.as_ref());
        let found = photo.and_then(Photo::found_scale);
        let pair = |point: Option<Point>| point.map(|point| [point.x, point.y]);
        Self {
            px_per_cm: found.map(|scale| scale.px_per_cm),
            scale_uncertainty: found.map(|scale| scale.uncertainty),
            scale_method: found.map(|scale| plain_name(scale.method().as_str_name())),
            scale_reference: found.and_then(|scale| unless_empty(&scale.reference)),
            scale_reason: looked.filter(|_| found.is_none()).map(|scale| {
                scale.map_or("not_measured".into(), |scale| plain_name(scale.doubt().as_str_name()))
            }),
            scale_zero: found.and_then(|scale| pair(scale.zero)),
            scale_line: found.and_then(|scale| Some([pair(scale.from)?, pair(scale.to)?])),
        }
    }
}

#[derive(Serialize)]
struct Row<'a> {
    image: &'a str,
    status: &'static str,
    error: Option<&'a str>,
    image_id: Option<&'a str>,
    width: Option<u32>,
    height: Option<u32>,
    #[serde(flatten)]
    scale: ScaleRow<'a>,
    overlay: Option<String>,
}

pub struct ScaleFiles {
    folder: PathBuf,
    lines: Draft,
    sheet: Sheet,
}

impl ScaleFiles {
    pub fn create(folder: &Path) -> Result<Self> {
        if Destination::exists(folder) {
            return Err(Error::Refused(format!(
                "{} holds the results of a run, which has scales too; choose another folder",
                folder.display()
            )));
        }
        if !folder.join(MARKER).exists() {
            Destination::refuse_to_overwrite(folder, ["images.jsonl", "images.csv", OVERLAYS])?;
        }
        fs::create_dir_all(folder.join(OVERLAYS))
            .and_then(|()| fs::write(folder.join(MARKER), ""))
            .map_err(Error::at(folder))?;
        let create = |name| Draft::create(folder.join(name));
        Ok(Self {
            folder: folder.into(),
            lines: create("images.jsonl")?,
            sheet: Sheet::new(create("images.csv")?, &COLUMNS)?,
        })
    }

    /// Whether `path` is the overlays of such a folder, which are no photos to read.
    pub fn is_own(path: &Path) -> bool {
        path.ends_with(OVERLAYS) && path.with_file_name(MARKER).exists()
    }

    pub fn add(
        &mut self,
        image: &str,
        outcome: std::result::Result<&Photo, &str>,
        overlay: Option<&[u8]>,
    ) -> Result<()> {
        let photo = outcome.ok();
        let stem = Path::new(image).file_stem().unwrap_or_default().to_string_lossy();
        let stem = String::from_iter(
            stem.chars().take(50).map(|c| if c.is_alphanumeric() { c } else { '-' }),
        );
        let name = photo.map(|photo| format!("{OVERLAYS}/{stem}-{}.jpg", &photo.image_id[..8]));
        match (&name, overlay) {
            (Some(name), Some(jpeg)) => {
                let mut draft = Draft::create(self.folder.join(name))?;
                draft.write(|file| file.write_all(jpeg))?;
                draft.publish()?;
            }
            // One from an earlier run would show a scale that no longer holds.
            (Some(name), None) => drop(fs::remove_file(self.folder.join(name))),
            (None, _) => {}
        }
        let row = Row {
            image,
            status: if photo.is_some() { "done" } else { "failed" },
            error: outcome.err(),
            image_id: photo.map(|photo| photo.image_id.as_str()),
            width: photo.map(|photo| photo.width),
            height: photo.map(|photo| photo.height),
            scale: ScaleRow::of(photo),
            overlay: name.filter(|_| overlay.is_some()),
        };
        self.lines.json_line(&row)?;
        self.sheet.add(&row)
    }

    pub fn publish(self) -> Result<()> {
        [self.lines, self.sheet.into_draft()].into_iter().try_for_each(Draft::publish)
    }
}
