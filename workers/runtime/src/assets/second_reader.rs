//! Gets PP-OCRv6 small from the models folder, or once from the model hub.

use anyhow::{Result, ensure};
use pinscribe_stages::{ModelFile, SecondReaderFiles};

use super::{Assets, hub, read_if_there};

const NAME: &str = "pp-ocrv6-small";
const REVISION: &str =
    "PaddlePaddle/PP-OCRv6_small_rec_onnx/resolve/b8f84f0b80c529de40b4fbb3544b84fa7233a513";
/// The weights come last, since their being there means that all is there.
const FILES: [(&str, &str); 2] = [
    ("inference.yml", "ab078671bb49f06228eadccd34f1bb501e157f7a047095ffb943ba81512c77d1"),
    ("inference.onnx", "5435fd747c9e0efe15a96d0b378d5bd157e9492ed8fd80edf08f30d02fa24634"),
];

impl Assets<'_> {
    pub fn second_reader(&self, is_thorough: bool) -> Result<SecondReaderFiles> {
        let folder = self.folder.join(NAME);
        let [settings, weights] = FILES.map(|(name, _)| folder.join(name));
        if !weights.exists() {
            ensure!(!self.offline, "{} is missing, and downloads are off", weights.display());
            for (name, hash) in FILES {
                if folder.join(name) == weights {
                    (self.say)(&format!(
                        "fetching the second reader (21 MB), once, into {}",
                        folder.display()
                    ));
                }
                hub::fetch(REVISION, name, Some(hash), 64, &folder)?;
            }
        }
        Ok(SecondReaderFiles {
            model: ModelFile::new(NAME, std::fs::read(&weights)?.into()),
            inference_yml: read_if_there(&settings)?.map(String::from_utf8).transpose()?,
            is_thorough,
        })
    }
}
