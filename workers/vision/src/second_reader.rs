//! PP-OCRv6, as a second opinion on a line.

use image::RgbImage;
use pinscribe_imaging::geometry::TurnedRect;
use pinscribe_imaging::inputs::strip_size;
use pinscribe_imaging::resample::cut;
use pinscribe_text::wording::narrow;
use yaml_rust2::YamlLoader;

use crate::ctc::{Character, Lattice};
use crate::fusion::fuse;
use crate::line_reader::Reading;
use crate::network::{ModelError, Network};

const HEIGHT: u32 = 48;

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

    /// Reads the line again and weighs the result against the built-in reader's.
    pub fn reread(
        &mut self,
        crop: &RgbImage,
        line: TurnedRect,
        first: &Reading,
    ) -> Result<Vec<Character>, ModelError> {
        let by_hand = first.handwriting.iter().sum::<f32>() / first.handwriting.len().max(1) as f32;
        let frame = line.grown(0.45 * line.height, (0.3 + 0.12 * by_hand) * line.height);
        let mut strip = cut(crop, frame, strip_size(frame, HEIGHT, 1.0));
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
        let second = Lattice::new(output.values.chunks_exact(classes), &self.alphabet);
        Ok(fuse(&first.lattice, &second, 1.0 - 0.65 * by_hand))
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
