//! PP-OCRv6, as a second opinion on a line.

use image::RgbImage;
use pinscribe_imaging::geometry::TurnedRect;
use pinscribe_imaging::inputs::strip_size;
use pinscribe_imaging::resample::cut;
use pinscribe_text::wording::narrow;
use yaml_rust2::YamlLoader;

use crate::ctc::{Character, Lattice};
use crate::diction::Plausibility;
use crate::network::{ModelError, Network};
use crate::passage::Passage;

const HEIGHT: u32 = 48;
/// More room above and below, in heights of the capitals, and the strip's share of its true width.
/// Only a thorough reader takes more than the first.
const VIEWS: [(f32, f32); 5] = [(0.0, 0.85), (0.0, 1.0), (0.15, 1.1), (-0.1, 0.85), (0.3, 1.3)];

pub struct SecondReader {
    network: Network,
    alphabet: Vec<char>,
}

impl SecondReader {
    /// The characters come from `inference.yml`, or from the model's own metadata without one.
    pub fn new(weights: &[u8], inference_yml: Option<&str>) -> Result<Self, ModelError> {
        let network = Network::new(weights)?;
        let listed = match inference_yml {
            Some(yaml) => character_dict(yaml),
            None => network.metadata("character").map(|list| list.lines().map(character).collect()),
        };
        let missing = || ModelError::Unsuitable("no list of characters came with it".into());
        let mut alphabet: Vec<char> = listed.ok_or_else(missing)?;
        // PaddleOCR adds the space after the listed characters.
        alphabet.push(' ');
        Ok(Self { network, alphabet })
    }

    /// Reads the passage again and weighs the result against the built-in reader's.
    pub fn reread(
        &mut self,
        crop: &RgbImage,
        passage: &Passage,
        plausibility: Plausibility,
        is_thorough: bool,
    ) -> Result<Vec<Character>, ModelError> {
        let views = if is_thorough { &VIEWS } else { &VIEWS[..1] };
        let look = |&(more_room, stretch): &(f32, f32)| {
            let room = (0.3 + 0.12 * passage.by_hand + more_room) * passage.place.height;
            self.look(crop, passage.place.grown(0.0, room), stretch)
        };
        let views = views.iter().map(look).collect::<Result<Vec<_>, _>>()?;
        Ok(passage.settle(&views, plausibility))
    }

    fn look(
        &mut self,
        crop: &RgbImage,
        frame: TurnedRect,
        stretch: f32,
    ) -> Result<Lattice, ModelError> {
        let mut strip = cut(crop, frame, strip_size(frame, HEIGHT, stretch));
        // PaddleOCR takes blue, green, red, from -1 to 1.
        strip.pixels_mut().for_each(|pixel| pixel.0.reverse());
        let output = self.network.run(&strip, (2.0 / 255.0, -1.0))?;
        let classes = self.alphabet.len() + 1;
        if output.shape.last() != Some(&classes) {
            return Err(ModelError::Unsuitable(format!(
                "expected {classes} classes, got {:?}",
                output.shape
            )));
        }
        Ok(Lattice::new(output.values.chunks_exact(classes), &self.alphabet))
    }
}

fn character(entry: &str) -> char {
    narrow(entry.chars().next().unwrap_or(' '))
}

fn character_dict(yaml: &str) -> Option<Vec<char>> {
    let documents = YamlLoader::load_from_str(yaml).ok()?;
    let entries = documents.first()?["PostProcess"]["character_dict"].as_vec()?;
    let entry = |entry: &yaml_rust2::Yaml| match entry.as_i64() {
        Some(digit) => character(&digit.to_string()),
        None => character(entry.as_str().unwrap_or_default()),
    };
    Some(entries.iter().map(entry).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_of_the_dictionary_keeps_its_place() {
        let yaml = "PostProcess:\n  name: CTCLabelDecode\n  character_dict:\n  - '!'\n  - ''''\n  - '0'\n  - 7\n  - \\\n  - y\n  - ä\n  - （\n";
        assert_eq!(character_dict(yaml).unwrap(), ['!', '\'', '0', '7', '\\', 'y', 'ä', '(']);
    }
}
