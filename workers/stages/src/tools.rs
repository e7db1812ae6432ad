//! The models that the stages use: their files, shared, and each thread's own sessions.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use image::RgbImage;
use pinscribe_catalog::ids;
use pinscribe_fields::{Lexicon, Parser};
use pinscribe_imaging::geometry::Rect;
use pinscribe_imaging::resample::grey;
use pinscribe_proto::{Photo, Recipe, Stage};
use pinscribe_vision::{LabelFinder, LineFinder, LineReader, ModelError, SecondReader, built_in};

use crate::{Result, StageError};

/// Raise it when a change of code changes results, so that stored photos are read again.
const REVISION: u32 = 4;
const SECOND_ROLE: &str = "second_reader";
const THOROUGH_ROLE: &str = "thorough_reader";

pub struct ModelFile {
    /// Its name and the start of its hash.
    pub id: String,
    weights: Cow<'static, [u8]>,
}

impl ModelFile {
    pub fn new(name: &str, weights: Cow<'static, [u8]>) -> Self {
        Self { id: format!("{name}@{}", &ids::sha256(&weights)[..12]), weights }
    }

    pub fn name(&self) -> &str {
        self.id.split('@').next().unwrap_or_default()
    }

    /// Calls `work` on the session in `slot`, which is made on first use.
    fn with<M, T>(
        &self,
        slot: &mut Option<M>,
        load: impl FnOnce(&[u8]) -> std::result::Result<M, ModelError>,
        work: impl FnOnce(&mut M) -> std::result::Result<T, ModelError>,
    ) -> Result<T> {
        let blame = |cause| StageError::Model(self.id.clone(), cause);
        let session = match slot {
            Some(session) => session,
            None => slot.insert(load(&self.weights).map_err(blame)?),
        };
        work(session).map_err(blame)
    }
}

pub struct SecondReaderFiles {
    pub model: ModelFile,
    pub inference_yml: Option<String>,
    /// It sees every doubted line whole, and in several views.
    pub is_thorough: bool,
}

impl SecondReaderFiles {
    fn load(&self) -> Outcome<SecondReader> {
        SecondReader::new(&self.model.weights, self.inference_yml.as_deref())
    }
}

pub struct Models {
    pub label_finder: ModelFile,
    pub line_finder: ModelFile,
    pub line_reader: ModelFile,
    pub second_reader: Option<SecondReaderFiles>,
    pub(crate) lexicon: Lexicon,
    /// The museum's own words.
    words: Option<ModelFile>,
    /// For the first thread that needs one.
    spare_reader: Mutex<Option<SecondReader>>,
}

impl Models {
    /// A photo that was read with these is not read again for want of them.
    pub const OPTIONAL_ROLES: [&str; 2] = [SECOND_ROLE, THOROUGH_ROLE];
    pub const WORDS_ROLE: &str = "words";

    pub fn built_in() -> Self {
        Self {
            label_finder: ModelFile::new("label-finder", built_in::LABEL_FINDER.into()),
            line_finder: ModelFile::new("line-finder", built_in::LINE_FINDER.into()),
            line_reader: ModelFile::new("line-reader", built_in::LINE_READER.into()),
            second_reader: None,
            lexicon: Lexicon::default(),
            words: None,
            spare_reader: Mutex::default(),
        }
    }

    pub fn learn_words(&mut self, words: String) {
        self.lexicon = Lexicon::new(&words);
        self.words = Some(ModelFile::new(Self::WORDS_ROLE, words.into_bytes().into()));
    }

    /// Loads what a photo needs only late, so that a thread without a photo can save the others time.
    pub fn load_ahead(&self) {
        // A model that cannot be loaded fails again where it is needed.
        let mut spare = self.spare_reader();
        *spare = self.second_reader.as_ref().and_then(|files| files.load().ok());
        drop(spare);
        // The word lists and patterns are built when they are first used.
        self.lexicon.plausibility("Unlisted");
        Parser::default().read("Peru, 3.V.1912, No. 7, leg. Wallace", None);
    }

    fn spare_reader(&self) -> MutexGuard<'_, Option<SecondReader>> {
        self.spare_reader.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn used_by(&self, stage: Stage) -> Vec<(&'static str, &ModelFile)> {
        let layout = [("line_finder", &self.line_finder), ("line_reader", &self.line_reader)];
        let second = self.second_reader.iter().flat_map(|files| {
            let roles = [SECOND_ROLE].into_iter().chain(files.is_thorough.then_some(THOROUGH_ROLE));
            roles.map(|role| (role, &files.model))
        });
        let words = self.words.iter().map(|file| (Self::WORDS_ROLE, file));
        match stage {
            Stage::Detect => {
                [("label_finder", &self.label_finder)].into_iter().chain(layout).collect()
            }
            Stage::Classify | Stage::Orient => layout.into(),
            Stage::Ocr => layout.into_iter().chain(second).chain(words).collect(),
            _ => vec![],
        }
    }

    /// The recipe of a photo that these models take through every stage.
    pub fn recipe(&self, skipped: &[Stage]) -> Recipe {
        let mut photo = Photo { recipe: Some(unsigned_recipe(skipped)), ..Photo::default() };
        Stage::ALL.into_iter().for_each(|stage| self.sign(stage, &mut photo));
        photo.recipe.unwrap_or_default()
    }

    /// Notes which models are about to run `stage`. Lines that other models found are dropped,
    /// so that the stage finds them again.
    pub fn sign(&self, stage: Stage, photo: &mut Photo) {
        let Some(recipe) = photo.recipe.as_mut().filter(|recipe| recipe.runs(stage)) else {
            return;
        };
        for (role, file) in self.used_by(stage) {
            if recipe.models.insert(role.into(), file.id.clone()).is_some_and(|id| id != file.id) {
                photo.labels.iter_mut().for_each(|label| label.layout = None);
            }
        }
    }
}

/// A recipe that names no models yet.
pub fn unsigned_recipe(skipped: &[Stage]) -> Recipe {
    let skipped = Stage::ALL.into_iter().filter(|stage| skipped.contains(stage));
    Recipe { revision: REVISION, skipped: skipped.map(i32::from).collect(), ..Recipe::default() }
}

pub struct Tools {
    pub models: Arc<Models>,
    label_finder: Option<LabelFinder>,
    line_finder: Option<LineFinder>,
    line_reader: Option<LineReader>,
    second_reader: Option<SecondReader>,
}

type Outcome<T> = std::result::Result<T, ModelError>;

impl Tools {
    pub fn new(models: Arc<Models>) -> Self {
        Self {
            models,
            label_finder: None,
            line_finder: None,
            line_reader: None,
            second_reader: None,
        }
    }

    /// Runs each model of a stage once, so that a broken one shows before any photo is blamed.
    pub fn try_out(&mut self, stage: Stage) -> Result<()> {
        let blank = RgbImage::new(160, 64);
        if stage == Stage::Detect {
            self.label_finder(|finder| finder.find(&blank))?;
        }
        if stage == Stage::Scale || !self.models.used_by(stage).is_empty() {
            let line = Rect::new(20.0, 24.0, 140.0, 40.0).into();
            self.line_finder(|finder| finder.find(&blank))?;
            let first = self.line_reader(|reader| reader.read(&grey(&blank), line))?;
            let passage = first.passage(line, 0..first.characters.len());
            self.second_reader(|reader| reader.reread(&blank, &passage, &|_| 0.0, false))?;
        }
        Ok(())
    }

    pub(crate) fn label_finder<T>(
        &mut self,
        work: impl FnOnce(&mut LabelFinder) -> Outcome<T>,
    ) -> Result<T> {
        self.models.label_finder.with(&mut self.label_finder, LabelFinder::new, work)
    }

    pub(crate) fn line_finder<T>(
        &mut self,
        work: impl FnOnce(&mut LineFinder) -> Outcome<T>,
    ) -> Result<T> {
        self.models.line_finder.with(&mut self.line_finder, LineFinder::new, work)
    }

    pub(crate) fn line_reader<T>(
        &mut self,
        work: impl FnOnce(&mut LineReader) -> Outcome<T>,
    ) -> Result<T> {
        self.models.line_reader.with(&mut self.line_reader, LineReader::new, work)
    }

    /// Does nothing where there is no second reader.
    pub(crate) fn second_reader<T>(
        &mut self,
        work: impl FnOnce(&mut SecondReader) -> Outcome<T>,
    ) -> Result<Option<T>> {
        let Some(files) = &self.models.second_reader else { return Ok(None) };
        let load = |_: &[u8]| {
            let spare = self.models.spare_reader().take();
            spare.map_or_else(|| files.load(), Ok)
        };
        files.model.with(&mut self.second_reader, load, work).map(Some)
    }
}
