//! Gets the pretrained network that taxa are learnt on, from a folder or once from the model hub.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Assets, hub};

pub const USUAL_BACKBONE: &str = "facebook/dinov2-small";
const REVISION: &str = "ed25f3a31f01632728cabb09d1542f84ab7b0056";
/// The weights come last, since their being there means that all is there.
const FILES: [(&str, &str); 2] = [
    ("config.json", "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d"),
    ("model.safetensors", "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"),
];

fn is_hub_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
    };
    name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}

impl Assets<'_> {
    /// Returns its folder.
    pub fn fetch_backbone(&self, name: &str) -> Result<PathBuf> {
        ensure!(is_hub_name(name), "{name} is neither a folder nor a name on the model hub");
        let folder = self.folder.join(name.replace('/', "--"));
        let (weights, is_usual) = (folder.join(FILES[1].0), name == USUAL_BACKBONE);
        if !weights.exists() {
            ensure!(!self.offline, "{} is missing, and downloads are off", weights.display());
            (self.say)(&format!("fetching {name}, once, into {}", folder.display()));
            let revision = format!("{name}/resolve/{}", if is_usual { REVISION } else { "main" });
            for (file, hash) in FILES {
                hub::fetch(&revision, file, is_usual.then_some(hash), 2048, &folder)?;
            }
        }
        Ok(folder)
    }

    /// Its settings and its weights.
    pub fn backbone(&self, name: &str) -> Result<[Vec<u8>; 2]> {
        let folder =
            if Path::new(name).is_dir() { name.into() } else { self.fetch_backbone(name)? };
        let [config, weights] = FILES.map(|(file, _)| {
            let path = folder.join(file);
            std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
        });
        Ok([config?, weights?])
    }
}
