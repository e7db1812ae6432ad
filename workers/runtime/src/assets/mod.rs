//! The files that the program needs besides itself: ONNX Runtime, the second reader and backbones.

mod backbone;
mod hub;
mod onnx_runtime;
mod second_reader;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pinscribe_stages::{ModelFile, Models, SecondReaderFiles};

pub use backbone::USUAL_BACKBONE;
pub use onnx_runtime::unpack_from_wheel;

/// The models folder of a release, beside its programs.
const SHIPPED: &str = "pinscribe-models";

/// The models folder, and whether downloads may add to it.
pub struct Assets<'a> {
    folder: PathBuf,
    offline: bool,
    say: &'a dyn Fn(&str),
}

pub fn default_folder() -> PathBuf {
    dirs::cache_dir().unwrap_or_else(|| ".cache".into()).join("pinscribe")
}

/// A path in the folder that the program is really in, if something is there.
pub fn beside_program(name: &str) -> Option<PathBuf> {
    let mut program = std::env::current_exe().ok()?;
    if program.is_symlink() {
        program = program.canonicalize().ok()?;
    }
    Some(program.with_file_name(name)).filter(|path| path.exists())
}

impl<'a> Assets<'a> {
    /// Without a `folder`, a release's own is used, or the user's cache. `say` announces downloads.
    pub fn new(folder: Option<PathBuf>, offline: bool, say: &'a dyn Fn(&str)) -> Self {
        let folder = folder.or_else(|| beside_program(SHIPPED));
        Self { folder: folder.unwrap_or_else(default_folder), offline, say }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The built-in models, or those of the same name in the folder, with its words.
    pub fn models(&self, second_reader: Option<SecondReaderFiles>) -> Result<Models> {
        let mut models = Models::built_in();
        models.second_reader = second_reader;
        let words = self.folder.join("words.txt");
        if let Some(bytes) = read_if_there(&words)? {
            let text = String::from_utf8(bytes);
            models.learn_words(text.with_context(|| format!("{} is not UTF-8", words.display()))?);
        }
        for model in [&mut models.label_finder, &mut models.line_finder, &mut models.line_reader] {
            let name = model.name();
            if let Some(own) = read_if_there(&self.folder.join(name).with_extension("onnx"))? {
                *model = ModelFile::new(name, own.into());
            }
        }
        Ok(models)
    }
}

fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Writes under another name first, so that no run ever finds half a file.
pub(crate) fn install(path: &Path, bytes: &[u8]) -> Result<()> {
    let partial = path.with_added_extension(format!("{}.part", std::process::id()));
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        fs::write(&partial, bytes)?;
        fs::rename(&partial, path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
