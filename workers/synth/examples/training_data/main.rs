//! Streams training batches to standard output until the reader hangs up. Each batch is a
//! safetensors file behind its length as eight little-endian bytes.

mod own;
mod samples;

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use pinscribe_synth::{Chance, Fonts, Generator, Rng};
use safetensors::tensor::{Dtype, TensorView};

use own::{Boxed, Transcribed};
use samples::Sample;

/// The rest stays generated, so that a model forgets nothing over a few examples.
const OWN_SHARE: f32 = 0.3;

#[derive(Clone, Copy, ValueEnum)]
enum Model {
    LabelFinder,
    LineFinder,
    LineReader,
}

#[derive(Parser)]
struct Options {
    model: Model,
    /// A folder with `print`, `typewriter` and `hand` fonts, and `words.txt`
    material: PathBuf,
    /// A folder with a museum's own examples
    #[arg(long)]
    own: Option<PathBuf>,
    #[arg(long)]
    batch: usize,
    #[arg(long)]
    seed: u64,
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let words = std::fs::read_to_string(options.material.join("words.txt"))?;
    let generator = Generator::new(Fonts::built_in().with_folder(&options.material)?, &words);
    let rng = &mut Rng::with_seed(options.seed);
    let (boxed, transcribed) = match (&options.own, options.model) {
        (Some(folder), Model::LabelFinder) => (Boxed::all_in(folder)?, vec![]),
        (Some(folder), Model::LineReader) => (vec![], Transcribed::all_in(folder)?),
        _ => Default::default(),
    };
    let mut waiting: HashMap<Vec<usize>, Vec<Sample>> = HashMap::new();
    loop {
        let samples = match options.model {
            Model::LabelFinder => {
                vec![samples::for_label_finder(&generator, now_and_then(&boxed, rng), rng)]
            }
            Model::LineFinder => vec![samples::for_line_finder(&generator, rng)],
            Model::LineReader => {
                samples::for_line_reader(&generator, now_and_then(&transcribed, rng), rng)
            }
        };
        for sample in samples {
            let same_shape = waiting.entry(sample[0].shape.clone()).or_default();
            same_shape.push(sample);
            if same_shape.len() == options.batch {
                let batch = stacked(&std::mem::take(same_shape))?;
                let framed = [&(batch.len() as u64).to_le_bytes()[..], &batch].concat();
                if io::stdout().write_all(&framed).is_err() {
                    return Ok(());
                }
            }
        }
    }
}

fn now_and_then<'a, T>(own: &'a [T], rng: &mut Rng) -> Option<&'a T> {
    (!own.is_empty() && rng.chance(OWN_SHARE)).then(|| rng.pick(own))
}

fn stacked(samples: &[Sample]) -> anyhow::Result<Vec<u8>> {
    let joined =
        |index: usize| samples.iter().map(|s| &s[index].bytes[..]).collect::<Vec<_>>().concat();
    let data: Vec<Vec<u8>> = (0..samples[0].len()).map(joined).collect();
    let mut views = vec![];
    for (tensor, bytes) in samples[0].iter().zip(&data) {
        let dtype = if tensor.floats { Dtype::F32 } else { Dtype::U8 };
        let shape = [&[samples.len()], &tensor.shape[..]].concat();
        views.push((tensor.name, TensorView::new(dtype, shape, bytes)?));
    }
    Ok(safetensors::serialize(views, None)?)
}
