//! Label texts as a reader might give them, without the photos.

use fastrand::Rng;

use crate::Generator;
use crate::chance::Chance;

const ALIKE: [&str; 12] =
    ["oO0", "lI1", "S5", "B8", "ce", "ao", "nu", "hb", "38", "56", "17", ".,"];

#[derive(Clone)]
pub struct Reading {
    pub text: String,
    pub confidences: Vec<f32>,
}

impl Generator {
    /// A text from a template in the form of `grammar.txt`, with a line for each `|`.
    pub fn worded(&self, template: &str, rng: &mut Rng) -> String {
        self.grammar.expand(template, rng).replace('|', "\n")
    }

    /// What a locality label says or, less often, a determination label.
    pub fn wording(&self, rng: &mut Rng) -> String {
        let template = if rng.chance(0.8) { "{event}" } else { "{determination}" };
        self.grammar.expand(template, rng).replace(['«', '»'], "").replace('|', "\n")
    }
}

/// Slips at this rate a character: look-alikes, dropped characters and specks. Most slips are
/// doubted, and some characters that are right.
pub fn misread(text: &str, rate: f32, rng: &mut Rng) -> Reading {
    let mut read: Vec<(char, f32)> = vec![];
    for character in text.chars() {
        let slips = character != '\n' && rng.chance(rate);
        let doubted = rng.chance(if slips { 0.8 } else { 0.01 });
        let confidence = if doubted { rng.u8(40..85) } else { rng.u8(95..=100) };
        let confidence = f32::from(confidence) / 100.0;
        let alike = ALIKE.iter().filter(|alike| slips && alike.contains(character));
        let others = Vec::from_iter(alike.flat_map(|all| all.chars()).filter(|&c| c != character));
        match rng.choice(others) {
            Some(other) => read.push((other, confidence)),
            None if !slips => read.push((character, confidence)),
            None if rng.chance(0.3) => read.extend([(character, 1.0), ('.', confidence)]),
            None => read.last_mut().into_iter().for_each(|last| last.1 = confidence),
        }
    }
    let (text, confidences) = read.into_iter().unzip();
    Reading { text, confidences }
}
