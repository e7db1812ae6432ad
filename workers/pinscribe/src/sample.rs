//! `pinscribe sample`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use pinscribe_imaging::codec::encode_jpeg;
use pinscribe_synth::{Class, Generator, Object};
use rayon::prelude::*;
use serde_json::{Value, json};

const ANSWERS: &str = "truth.jsonl";

#[derive(Args)]
pub struct Options {
    pub dir: PathBuf,
    /// How many photos
    #[arg(long, default_value_t = 24)]
    pub count: u64,
    /// The same seed gives the same photos
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

fn answer(label: &Object) -> Value {
    let bounds = label.visible.unwrap_or_default();
    let lines: Vec<&str> = label.lines.iter().map(|line| line.text.as_str()).collect();
    json!({
        "box": [bounds.x0, bounds.y0, bounds.x1, bounds.y1],
        "rotate_cw": (-label.place.angle.to_degrees()).round().rem_euclid(360.0),
        "code": label.code.as_ref().map(|code| &code.text),
        "text": lines.join("\n"),
    })
}

pub fn write(options: &Options) -> Result<()> {
    let dir = &options.dir;
    fs::create_dir_all(dir).with_context(|| format!("cannot make {}", dir.display()))?;
    let ours = dir.join(ANSWERS).exists() && dir.join("sample-00001.jpg").exists();
    ensure!(
        ours || dir.read_dir()?.next().is_none(),
        "{} holds other files; choose an empty folder",
        dir.display()
    );
    fs::write(dir.join(ANSWERS), "")?;
    let generator = Generator::default();
    let one = |number: u64| -> Result<String> {
        let (photo, name) =
            (generator.sample(options.seed, number), format!("sample-{number:05}.jpg"));
        fs::write(dir.join(&name), encode_jpeg(&photo.image, 88))
            .with_context(|| format!("cannot write {name}"))?;
        let labels: Vec<Value> = photo
            .objects
            .iter()
            .filter(|object| object.class == Class::Label)
            .map(answer)
            .collect();
        Ok(format!("{}\n", json!({"image": name, "labels": labels})))
    };
    let answers: String = (1..=options.count).into_par_iter().map(one).collect::<Result<_>>()?;
    Ok(fs::write(dir.join(ANSWERS), answers)?)
}
