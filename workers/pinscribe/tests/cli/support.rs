use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use image::RgbImage;
use pinscribe_imaging::codec::encode_jpeg;
pub use pinscribe_rig::{MODELS, finish};
use pinscribe_synth::{BarcodeFormat, Generator, Photo, Rng};
use serde_json::Value;
use tempfile::TempDir;

pub static GENERATOR: LazyLock<Generator> = LazyLock::new(Generator::default);

pub struct Slip<'a> {
    pub text: &'a str,
    pub code: Option<(&'a str, BarcodeFormat)>,
    pub degrees: f32,
}

pub fn slip(text: &str) -> Slip<'_> {
    Slip { text, code: None, degrees: 0.0 }
}

pub fn tray(slips: &[Slip], seed: u64) -> Photo {
    let rng = &mut Rng::with_seed(seed);
    let card =
        |slip: &Slip| (GENERATOR.plain_label(slip.text, slip.code, rng), slip.degrees.to_radians());
    let cards: Vec<_> = slips.iter().map(card).collect();
    GENERATOR.tray(&cards, rng)
}

/// A folder with `photos/` in it, from which the program is run into `out/`.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn put_image(&self, name: &str, image: &RgbImage) {
        self.put(&format!("photos/{name}"), encode_jpeg(image, 90));
    }

    pub fn put_sample(&self, name: &str, number: u64) {
        self.put_image(name, &GENERATOR.sample(1, number).image);
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pinscribe"));
        command
            .args(arguments)
            .current_dir(&self.0)
            .env("PINSCRIBE_MODELS", &*MODELS)
            .env("PINSCRIBE_OFFLINE", "1");
        command
    }

    /// `run photos --out out` with more options.
    pub fn run_command(&self, options: &[&str]) -> Command {
        self.command(&[&["run", "photos", "--out", "out"], options].concat())
    }

    /// Returns all that the run printed.
    pub fn run(&self, options: &[&str]) -> String {
        finish(&mut self.run_command(options), 0)
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn rows(&self, name: &str) -> Vec<Value> {
        self.text(&format!("out/{name}.jsonl"))
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// One key of each row, with strings unquoted.
    pub fn column(&self, name: &str, key: &str) -> Vec<String> {
        let plain = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
        self.rows(name).iter().map(|row| plain(&row[key])).collect()
    }
}

/// Spacing on labels is ambiguous.
pub fn unspaced(text: &str) -> String {
    text.replace(' ', "")
}
