//! Invertebrates, as generated larvae.

mod biomass;
mod identifying;
mod measuring;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use pinscribe_imaging::codec::encode_jpeg;
use pinscribe_imaging::geometry::Point;
use pinscribe_rig::tools::BACKBONE;
use pinscribe_synth::{Larva, Rng};

use crate::support::{Desk, finish};

pub const TAXA: [&str; 4] = ["Baetis rhodani", "Baetis niger", "Elmis aenea", "Leuctra"];
/// A taxon that no model knows.
pub const STRANGER: usize = 9;
pub const TAXONOMY: &str = "taxon,genus,family,order\nBaetis rhodani,Baetis,Baetidae,Ephemeroptera\n\
    Baetis niger,Baetis,Baetidae,Ephemeroptera\nElmis aenea,Elmis,Elmidae,Coleoptera\nLeuctra,Leuctra,Leuctridae,Plecoptera\n";

/// One frame from each camera.
pub fn put_larva(folder: &Path, taxon: usize, seed: u64) {
    let rng = &mut Rng::with_seed(1000 * taxon as u64 + seed);
    let larva = Larva::of(taxon as u64, rng);
    fs::create_dir_all(folder).unwrap();
    for camera in [1, 2] {
        let frame = larva.frame((256, 256), Point::new(128.0, 128.0), camera, rng);
        fs::write(folder.join(format!("{camera}.jpg")), encode_jpeg(&frame, 92)).unwrap();
    }
}

fn put_references(folder: &Path, each: u64) {
    for (taxon, name) in TAXA.iter().enumerate() {
        (0..each).for_each(|seed| put_larva(&folder.join(format!("{name}/r{seed}")), taxon, seed));
    }
}

/// Two samples. The first has one of each taxon and then a stranger, and the second two `Leuctra`.
pub fn put_samples(folder: &Path) {
    for (number, taxon) in (1..).zip([0, 1, 2, 3, STRANGER]) {
        put_larva(&folder.join(format!("brook/b{number}")), taxon, 100);
    }
    (1..3).for_each(|number| put_larva(&folder.join(format!("=lake/l{number}")), 3, 100 + number));
}

/// Of [`TAXA`], on the usual backbone.
pub static MODEL: LazyLock<String> = LazyLock::new(|| {
    let (desk, model) =
        (Desk::new(), PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("larvae.taxa"));
    LazyLock::force(&BACKBONE);
    put_references(&desk.path("references"), 16);
    drop(fs::remove_file(&model));
    let said = finish(desk.command(&["taxa", "train", "references", "--model"]).arg(&model), 0);
    assert!(
        said.contains("learnt 4 taxa from 64 specimens") && said.contains("100.0% right"),
        "{said}"
    );
    model.to_str().unwrap().into()
});

impl Desk {
    /// The words of a command, which must end with this status.
    pub fn says(&self, command: &str, status: i32) -> String {
        finish(&mut self.command(&Vec::from_iter(command.split_whitespace())), status)
    }

    pub fn identify(&self, options: &[&str]) -> String {
        let arguments =
            [&["taxa", "identify", "samples", "--out", "out", "--model", &MODEL], options].concat();
        finish(&mut self.command(&arguments), 0)
    }

    /// Some columns of a CSV file, with each row's cells joined by `|`.
    pub fn cells(&self, name: &str, columns: &str) -> Vec<String> {
        let cells = |row: BTreeMap<String, String>| {
            Vec::from_iter(columns.split(' ').map(|column| row[column].as_str())).join("|")
        };
        csv::Reader::from_path(self.path(name))
            .unwrap()
            .deserialize()
            .map(|row| cells(row.unwrap()))
            .collect()
    }
}
