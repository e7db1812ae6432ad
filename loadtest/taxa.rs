//! Times `pinscribe taxa train`, and `identify` on specimens of 50 frames, as whole commands.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use clap::Parser;
use pinscribe_imaging::codec::encode_jpeg;
use pinscribe_imaging::geometry::Point;
use pinscribe_rig::tools::BACKBONE;
use pinscribe_rig::{MODELS, finish};
use pinscribe_synth::{Larva, Rng};
use rayon::prelude::*;

const TAXA: u64 = 29;
const REFERENCES: u64 = 2310;
const FRAMES: u32 = 50;
const SPECIMENS: u64 = 40;
/// That of the machine's crops.
const SIDE: u32 = 496;

#[derive(Parser)]
struct Options {
    /// The absolute path of your own reference specimens [default: 2,310 generated ones, with two frames each]
    #[arg(long)]
    references: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn put_reference(folder: &Path, number: u64) {
    let (rng, folder) =
        (&mut Rng::with_seed(number), folder.join(format!("taxon {}/{number}", number % TAXA)));
    let larva = Larva::of(number % TAXA, rng);
    fs::create_dir_all(&folder).unwrap();
    for camera in [1, 2] {
        let frame = larva.frame((256, 256), Point::new(128.0, 128.0), camera, rng);
        fs::write(folder.join(format!("{camera}.jpg")), encode_jpeg(&frame, 90)).unwrap();
    }
}

fn put_specimen(folder: &Path, number: u64) {
    let (rng, folder) = (&mut Rng::with_seed(REFERENCES + number), folder.join(number.to_string()));
    let mut larva = Larva::of(number % TAXA, rng);
    larva.length *= 2.0;
    fs::create_dir_all(&folder).unwrap();
    for frame in 0..FRAMES {
        let (camera, middle) = (1 + frame % 2, SIDE as f32 / 2.0);
        let image = larva.frame((SIDE, SIDE), Point::new(middle, middle), camera, rng);
        image.save(folder.join(format!("{camera}_{frame}.png"))).unwrap();
    }
}

fn main() {
    let (options, scratch) = (Options::parse(), tempfile::tempdir().unwrap());
    let at = |name: &str| scratch.path().join(name);
    let references = options.references.unwrap_or_else(|| {
        (0..REFERENCES).into_par_iter().for_each(|number| put_reference(&at("references"), number));
        at("references")
    });
    (0..SPECIMENS).into_par_iter().for_each(|number| put_specimen(&at("sample"), number));
    let timed = |words: &[&str], input: &Path| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pinscribe"));
        command
            .arg("taxa")
            .args(words)
            .arg(input)
            .current_dir(&scratch)
            .env("PINSCRIBE_MODELS", &*MODELS);
        let started = Instant::now();
        let said = finish(&mut command, 0);
        (started.elapsed().as_secs_f32(), said)
    };
    let (seconds, said) =
        timed(&["train", "--model", "m", "--backbone", BACKBONE.to_str().unwrap()], &references);
    println!("{said}training: {seconds:.0} s");
    let (seconds, _) = timed(&["identify", "--model", "m", "--out", "many"], &at("sample"));
    println!("{SPECIMENS} specimens of {FRAMES} frames: {:.2} s each", seconds / SPECIMENS as f32);
    let (seconds, _) = timed(&["measure", "--out", "measured"], &at("sample"));
    println!("measuring them alone: {:.2} s each", seconds / SPECIMENS as f32);
    let (seconds, _) = timed(&["identify", "--model", "m", "--out", "one"], &at("sample/0"));
    println!("one specimen, from start to exit: {seconds:.2} s");
}
