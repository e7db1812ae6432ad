//! The built-in reader of one line.

use image::GrayImage;
use pinscribe_imaging::geometry::TurnedRect;
use pinscribe_imaging::inputs::{ALPHABET, reader_strip};

use crate::ctc::{Character, Lattice};
use crate::network::{ModelError, Network, UNIT_RANGE, sigmoid};
use crate::order::main_direction;

pub struct Reading {
    pub characters: Vec<Character>,
    /// For each character, how likely it is handwritten.
    pub handwriting: Vec<f32>,
    /// How likely the line was given upside down.
    upside_down: f32,
    pub(crate) lattice: Lattice,
    /// For each character, its step in the lattice.
    pub(crate) peaks: Vec<usize>,
}

pub struct LineReader {
    network: Network,
    alphabet: Vec<char>,
}

impl LineReader {
    pub fn new(weights: &[u8]) -> Result<Self, ModelError> {
        Ok(Self { network: Network::new(weights)?, alphabet: ALPHABET.chars().collect() })
    }

    /// Reads lines whose angles may be half a turn out, and puts the angles right.
    pub fn read_upright(
        &mut self,
        crop: &GrayImage,
        mut lines: Vec<TurnedRect>,
    ) -> Result<Vec<(TurnedRect, Reading)>, ModelError> {
        let mut read = vec![];
        while let Some(angle) = main_direction(&lines) {
            let agreement = |line: &TurnedRect| (line.angle - angle).cos();
            let block: Vec<_> = lines.extract_if(.., |line| agreement(line).abs() > 0.75).collect();
            let unanimous = block.iter().all(|line| agreement(line) > 0.0);
            let aligned = block
                .iter()
                .map(|line| if agreement(line) > 0.0 { *line } else { line.half_turned() });
            let (mut best, doubt) = self.read_block(crop, aligned.clone())?;
            if !unanimous || doubt > 0.15 {
                let (turned, turned_doubt) =
                    self.read_block(crop, aligned.map(TurnedRect::half_turned))?;
                // Where the line finder was of one mind, it takes more than a narrow lead to overrule it.
                if turned_doubt + if unanimous { 0.15 } else { 0.0 } < doubt {
                    best = turned;
                }
            }
            read.extend(best);
        }
        Ok(read)
    }

    /// The readings, and how much they look like those of text upside down.
    fn read_block(
        &mut self,
        crop: &GrayImage,
        lines: impl Iterator<Item = TurnedRect>,
    ) -> Result<(Vec<(TurnedRect, Reading)>, f32), ModelError> {
        let read = lines
            .map(|line| Ok((line, self.read(crop, line)?)))
            .collect::<Result<Vec<_>, ModelError>>()?;
        let doubt = |reading: &Reading| {
            let sureness: f32 =
                reading.characters.iter().map(|character| character.confidence).sum();
            reading.upside_down + 0.5 * (1.0 - sureness / reading.characters.len().max(1) as f32)
        };
        let total: f32 = read.iter().map(|(line, reading)| doubt(reading) * line.width).sum();
        let length: f32 = read.iter().map(|(line, _)| line.width).sum();
        Ok((read, total / length))
    }

    pub fn read(&mut self, crop: &GrayImage, line: TurnedRect) -> Result<Reading, ModelError> {
        let output = self.network.run(&reader_strip(crop, line), UNIT_RANGE)?;
        let classes = self.alphabet.len() + 1;
        let (_, steps) = output.grid(classes + 2)?;
        let logit = |class: usize, step: usize| output.values[class * steps + step];
        let mut probabilities = Vec::with_capacity(classes * steps);
        for step in 0..steps {
            probabilities.extend((0..classes).map(|class| logit(class, step)));
            softmax(&mut probabilities[step * classes..]);
        }
        let lattice = Lattice::new(probabilities.chunks_exact(classes), &self.alphabet);
        let reading = lattice.best_reading();
        let turned: f32 = (0..steps).map(|step| sigmoid(logit(classes + 1, step))).sum();
        Ok(Reading {
            handwriting: reading.iter().map(|&(_, step)| sigmoid(logit(classes, step))).collect(),
            peaks: reading.iter().map(|&(_, step)| step).collect(),
            characters: reading.into_iter().map(|(character, _)| character).collect(),
            upside_down: turned / steps as f32,
            lattice,
        })
    }
}

fn softmax(logits: &mut [f32]) {
    let highest = logits.iter().copied().fold(f32::MIN, f32::max);
    logits
        .iter_mut()
        .for_each(|l| *l = if *l < highest - 14.0 { 0.0 } else { (*l - highest).exp() });
    let total: f32 = logits.iter().sum();
    logits.iter_mut().for_each(|value| *value /= total);
}
