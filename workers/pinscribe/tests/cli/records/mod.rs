//! From photos to exported records.

mod formats;
mod weeks;

use std::collections::BTreeMap;

use image::RgbImage;
use pinscribe_synth::BarcodeFormat;
use serde_json::Value;

use crate::support::{Desk, Slip, finish, slip, tray};

pub const KENYA: &str = "KENYA, Kaimosi\n13 May 1972, 1650 m\nleg. Weber";
pub const PERU: &str = "PERU, Tarapoto\n24 June 1984\nleg. Moreno";
pub const BEE: &str = "Bombus magnus\ndet. Baker 1988";
pub const BEETLE: &str = "Carabus auratus\ndet. Baker 1990";

pub type Row = BTreeMap<String, String>;

/// The photo of specimen `ZMX10000<number>`. Another `shot` gives another photo of it.
pub fn specimen(number: u64, labels: [&str; 2], shot: u64) -> RgbImage {
    let code = format!("ZMX10000{number}");
    let coded = Slip { code: Some((&code, BarcodeFormat::QR_CODE)), ..slip(&code) };
    tray(&[slip(labels[0]), slip(labels[1]), coded], 10 * shot + number).image
}

pub fn csv_rows(text: &str) -> Vec<Row> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

pub fn cells<'a>(rows: &'a [Row], column: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[column].as_str()).collect()
}

impl Desk {
    /// Two specimens of each of two events and two taxa.
    pub fn with_specimens() -> Self {
        let desk = Self::new();
        for (number, labels) in
            (1..).zip([[KENYA, BEE], [KENYA, BEETLE], [PERU, BEE], [PERU, BEETLE]])
        {
            desk.put_image(&format!("week1/{number}.jpg"), &specimen(number, labels, 0));
        }
        desk
    }

    /// A command on the folder `out`, given as words parted by spaces.
    pub fn on_results(&self, words: &str, status: i32) -> String {
        let mut words = Vec::from_iter(words.split(' '));
        words.insert(1, "out");
        finish(&mut self.command(&words), status)
    }

    pub fn export(&self, format: &str, name: &str, options: &str) -> Vec<Row> {
        self.on_results(
            format!("export --format {format} --out {name}.csv {options}").trim_end(),
            0,
        );
        self.table(name)
    }

    pub fn table(&self, name: &str) -> Vec<Row> {
        csv_rows(&self.text(&format!("{name}.csv")))
    }

    pub fn read_back(&self, name: &str) -> Value {
        let mut python = pinscribe_rig::python_with_readers();
        python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/records/read_back.py"));
        python.arg(self.path(name));
        serde_json::from_str(&finish(&mut python, 0)).unwrap()
    }
}
