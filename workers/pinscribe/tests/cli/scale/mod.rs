//! Pixels to centimetres.

mod reading;
mod references;

use pinscribe_imaging::geometry::Point;
use pinscribe_synth::{Card, Design, Graduation, Laid, Photo, Rng};
use serde_json::Value;

use crate::support::{Desk, GENERATOR, finish};

const MIDDLE: Point = Point::new(600.0, 450.0);

pub fn ruler(design: Design, length: f32, seed: u64) -> Card {
    GENERATOR.graduated(design, length, "", &mut Rng::with_seed(seed))
}

/// Numbered blocks that say nothing of their unit, so that only a reference can.
pub fn nameless_ruler() -> Card {
    let design = Design::Blocks(Graduation { parts: &[], ..Graduation::CENTIMETRES });
    GENERATOR.graduated(design, 100.0, "Herbarium of the North", &mut Rng::with_seed(4))
}

pub fn sheet(ruler: &Card, px_per_cm: f32, degrees: f32) -> Photo {
    let laid = Laid { ruler, centre: MIDDLE, angle: degrees.to_radians(), px_per_cm };
    GENERATOR.sheet((1200, 1100), &[laid], &mut Rng::with_seed(px_per_cm as u64))
}

/// What `scale add` needs for a level `nameless_ruler` at 60 pixels a centimetre.
pub const MARKS: [&str; 8] =
    ["--box", "276,387,924,513", "--from", "300,395", "--to", "900,395", "--cm", "10"];

pub fn assert_scale(row: &Value, px_per_cm: f32, method: &str) {
    let found = row["px_per_cm"].as_f64().unwrap_or_else(|| panic!("{row}"));
    let error = (found / f64::from(px_per_cm) - 1.0).abs();
    assert!(
        error < 0.01 && error <= row["scale_uncertainty"].as_f64().unwrap(),
        "{px_per_cm}: {row}"
    );
    assert_eq!(row["scale_method"], method, "{row}");
}

impl Desk {
    fn measure(&self, options: &[&str]) -> Vec<Value> {
        finish(
            &mut self.command(&[&["scale", "measure", "photos", "--out", "out"], options].concat()),
            0,
        );
        self.rows("images")
    }
}
