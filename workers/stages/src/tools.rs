//! The models that the stages use: their files, shared, and each thread's own sessions.

use std::borrow::Cow;
use std::sync::Arc;

use pinscribe_catalog::ids;
use pinscribe_proto::{Recipe, Stage};
use pinscribe_vision::{LabelFinder, LineFinder, LineReader, ModelError, SecondReader};

use crate::{Result, StageError};

/// Raise it when a change of code changes results, so that stored photos are read again.
const REVISION: u32 = 1;

pub struct ModelFile {
    /// Its name and the start of its hash.
    pub id: String,
    weights: Cow<'static, [u8]>,
}

impl ModelFile {
    pub fn new(name: &str, weights: Cow<'static, [u8]>) -> Self {
        Self { id: format!("{name}@{}", &ids::sha256(&weights)[..12]), weights }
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
}

pub struct Models {
    pub label_finder: ModelFile,
    pub line_finder: ModelFile,
    pub line_reader: ModelFile,
    pub second_reader: Option<SecondReaderFiles>,
}

impl Models {
    pub const SECOND_READER_ROLE: &str = "second_reader";

    pub fn recipe(&self, skipped: &[Stage]) -> Recipe {
        let runs = |stage| !skipped.contains(&stage);
        let reads = [Stage::Classify, Stage::Orient, Stage::Ocr].into_iter().any(runs);
        let roles = [
            ("label_finder", runs(Stage::Detect).then_some(&self.label_finder)),
            ("line_finder", reads.then_some(&self.line_finder)),
            ("line_reader", reads.then_some(&self.line_reader)),
            (
                Self::SECOND_READER_ROLE,
                self.second_reader.as_ref().map(|files| &files.model).filter(|_| runs(Stage::Ocr)),
            ),
        ];
        let per_photo = [Stage::Detect, Stage::Classify, Stage::Orient, Stage::Ocr, Stage::Parse];
        Recipe {
            revision: REVISION,
            skipped: per_photo.into_iter().filter(|&stage| !runs(stage)).map(i32::from).collect(),
            models: roles
                .into_iter()
                .filter_map(|(role, file)| Some((role.into(), file?.id.clone())))
                .collect(),
        }
    }
}

pub struct Tools {
    models: Arc<Models>,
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
        let load = |weights: &[u8]| SecondReader::new(weights, files.inference_yml.as_deref());
        files.model.with(&mut self.second_reader, load, work).map(Some)
    }

    pub(crate) fn has_second_reader(&self) -> bool {
        self.models.second_reader.is_some()
    }
}
