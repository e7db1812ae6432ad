//! The photos of the scenarios, and what `pinscribe run` makes of them.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pinscribe_catalog::specimens::base_name;
use pinscribe_imaging::codec::encode_jpeg;
use pinscribe_rig::Rig;
use pinscribe_synth::{Generator, Rng};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::Options;

pub const IMAGES_A_SPECIMEN: usize = 8;
const DIFFERENT_TRAYS: usize = 1000;
/// Comes between the number of a repeat and its photo's name.
const REPEAT: &str = "~";

pub struct Photos {
    pub files: Vec<PathBuf>,
    /// By file name, the labels of `pinscribe run`.
    expected: Labels,
}

type Labels = BTreeMap<String, Vec<Value>>;

/// Generated photos are kept between runs.
fn kept(name: &str, generate: impl FnOnce(&Path)) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if !folder.exists() {
        let partial = folder.with_extension("part");
        fs::create_dir_all(&partial).unwrap();
        generate(&partial);
        fs::rename(partial, &folder).unwrap();
    }
    folder
}

pub fn rows(file: PathBuf) -> Vec<Value> {
    fs::read_to_string(file)
        .unwrap()
        .lines()
        .map(|row| serde_json::from_str(row).unwrap())
        .collect()
}

fn file_name(row: &Value) -> String {
    base_name(row["image"].as_str().unwrap()).into()
}

fn labels_in(results: &Path) -> Labels {
    let images = rows(results.join("images.jsonl"));
    let mut labels = Labels::from_iter(images.iter().map(|image| (file_name(image), vec![])));
    assert_eq!(labels.len(), images.len(), "two rows have one file name");
    assert!(images.iter().all(|image| image["status"] == "done"), "a photo failed");
    let mut ids = HashSet::new();
    for label in rows(results.join("labels.jsonl")) {
        assert!(ids.insert(label["id"].to_string()), "a label is doubled: {label}");
        let reading = json!(["box", "rotate_cw", "text", "codes"].map(|key| &label[key]));
        labels.get_mut(&file_name(&label)).unwrap().push(reading);
    }
    labels
}

impl Photos {
    /// A result folder does only what is new, so the reference is kept too.
    fn read(rig: &Rig, folder: &Path) -> Self {
        let name =
            format!("reference-{}", pinscribe_catalog::ids::specimen(folder.to_str().unwrap()));
        let results = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        rig.run(&["run", folder.to_str().unwrap(), "--out", results.to_str().unwrap()]);
        let images = rows(results.join("images.jsonl"));
        let files = images.iter().map(|image| image["image"].as_str().unwrap().into()).collect();
        Self { files, expected: labels_in(&results) }
    }

    /// The user's, or else whole specimens with three printed labels each, 1600 by 1200 pixels.
    pub fn for_backfill(rig: &Rig, options: &Options) -> Self {
        let count = options.sized(DIFFERENT_TRAYS).to_string();
        let generate = |folder: &Path| {
            rig.run(&["sample", folder.to_str().unwrap(), "--count", &count]);
        };
        let generated = || kept(&format!("trays-{count}"), generate);
        Self::read(rig, &options.photos.clone().unwrap_or_else(generated))
    }

    /// Close-ups under a conveyor's names, a specimen after another. Every side has writing.
    pub fn of_conveyor(rig: &Rig, specimens: usize) -> Self {
        let generator = Generator::default();
        let generate = |folder: &Path| {
            (0..specimens * IMAGES_A_SPECIMEN).into_par_iter().for_each(|number| {
                let rng = &mut Rng::with_seed(number as u64);
                let photo = generator.close_up(500_000.0, (1600, 1200), rng);
                let (specimen, place) = (number / IMAGES_A_SPECIMEN, number % IMAGES_A_SPECIMEN);
                let (side, order) = (["front", "back"][place % 2], place / 2 + 1);
                let name = format!(
                    "00000000-0000-4000-8000-{specimen:012}_label_{side}_{order:04}_label.jpg"
                );
                fs::write(folder.join(name), encode_jpeg(&photo.image, 90)).unwrap();
            });
        };
        Self::read(rig, &kept(&format!("conveyor-{specimens}"), generate))
    }

    /// Fills a folder with repeats. A number after each image's end makes it a new one to read.
    pub fn repeat_into(&self, folder: &Path, count: usize) -> Vec<String> {
        fs::create_dir_all(folder).unwrap();
        let write = |(number, file): (usize, &PathBuf)| {
            let name = format!("{number}{REPEAT}{}", file.file_name().unwrap().display());
            let content = [fs::read(file).unwrap(), number.to_le_bytes().into()].concat();
            fs::write(folder.join(&name), content).unwrap();
            name
        };
        let names = self.files.iter().cycle().take(count).enumerate().map(write).collect();
        // Or the disk would be busy with them during the scenario.
        pinscribe_rig::finish(&mut Command::new("sync"), 0);
        names
    }
}

/// Exports the store, which must have each of these files once, with the labels of `run`.
pub fn check_export(rig: &Rig, names: &[String], sources: &[&Photos]) {
    rig.run(&["export", "--out", "exported"]);
    let exported = labels_in(&rig.path("exported"));
    assert_eq!(exported.len(), names.len(), "photos are lost or doubled");
    for name in names {
        let own = name.split_once(REPEAT).map_or(name.as_str(), |(_, own)| own);
        let expected = sources.iter().find_map(|photos| photos.expected.get(own));
        assert_eq!(exported.get(name), expected, "{name}");
    }
}
