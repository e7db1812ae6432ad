//! `pinscribe taxa crop`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::println;
use anyhow::{Context, Result, bail};
use clap::Args;
use futures_util::{StreamExt, stream};
use image::ImageFormat;
use pinscribe_catalog::export::surveys;
use pinscribe_invertebrates::frames::Measured;
use pinscribe_proto::Animal;
use pinscribe_runtime::Progress;
use pinscribe_runtime::options::cores;
use pinscribe_survey::{Examiner, from_locations};
use rayon::prelude::*;

use super::{Inputs, complain};
use crate::progress::Bar;

#[derive(Args)]
#[command(mut_arg("px_per_mm", |option| option.hide(true)))]
pub struct Options {
    #[command(flatten)]
    inputs: Inputs,
    /// The folder for the crops, which are PNG files in folders like the input's
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

/// Returns how many it wrote.
fn write(out: &Path, animal: &Animal, measured: &Measured) -> Result<usize> {
    let shots = measured.shots(usize::MAX);
    shots.par_iter().try_for_each(|shot| {
        let below =
            Path::new(&animal.frames[shot.place].location).strip_prefix(&animal.location)?;
        let mut path: PathBuf = out.join(&animal.name).join(below).components().collect();
        if ImageFormat::from_path(&path).ok() != Some(ImageFormat::Png) {
            path.add_extension("png");
        }
        std::fs::create_dir_all(path.parent().unwrap_or(out))?;
        let saved = shot.as_machine_crops()?.save_with_format(&path, ImageFormat::Png);
        saved.with_context(|| format!("cannot write {}", path.display()))
    })?;
    Ok(shots.len())
}

pub async fn run(Options { inputs, out }: Options) -> Result<ExitCode> {
    let (animals, mut names) = (inputs.find().await?, HashSet::new());
    if let Some(second) = animals.iter().find(|animal| !names.insert(&animal.name)) {
        bail!("two inputs have a specimen {}; crop them into separate folders", second.name);
    }
    surveys::claim_for_crops(&out)?;
    let (examiner, read, bar) = (Examiner::new(cores())?, from_locations(), Bar::new());
    bar.start("specimens", animals.len());
    let crop = async |animal| {
        let (fetched, out) = (examiner.fetch(animal, &read).await, out.clone());
        let (animal, written) =
            fetched.measure_and(move |animal, measured| write(&out, animal, measured)).await;
        bar.advance();
        (animal.frames.len(), written.unwrap_or(0), complain(&animal, |fault| bar.say(fault)))
    };
    let all: Vec<_> =
        stream::iter(animals).map(crop).buffer_unordered(examiner.queue_length()).collect().await;
    drop(bar);
    let (frames, written) = all.iter().fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
    println!("frames: {written} cropped, {} left out", frames - written);
    Ok(ExitCode::from(u8::from(all.iter().any(|one| one.2))))
}
