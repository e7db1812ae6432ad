//! The pipeline's stages. Each is a synchronous function that fills in more of a [`Photo`];
//! drivers do all reading, writing and queueing.
//!
//! [`ingest`] names a file by its content and [`detect`] cuts its labels into a bundle. Then
//! [`classify`], [`orient`], [`ocr`] and [`parse`] each work on the photo and the bundle's
//! [`Crop`]s, with the thread's own [`Tools`]. [`grouping`] places the photo in a specimen, and
//! [`reduce`] clusters the labels of all photos.

pub mod classify;
mod crop;
pub mod detect;
pub mod grouping;
pub mod ingest;
mod layout;
pub mod mapping;
pub mod ocr;
pub mod orient;
pub mod parse;
pub mod reduce;
mod shapes;
mod tools;

pub use crop::Crop;
use pinscribe_proto::{Bundle, Flag, Photo, Stage};
pub use tools::{ModelFile, Models, SecondReaderFiles, Tools};

#[derive(Debug, thiserror::Error)]
pub enum StageError {
    /// This photo is at fault, and the others can go on.
    #[error(transparent)]
    Image(#[from] pinscribe_imaging::codec::DecodeError),
    /// No photo can succeed.
    #[error("{0}: {1}")]
    Model(String, pinscribe_vision::ModelError),
}

pub type Result<T> = std::result::Result<T, StageError>;

/// Takes an ingested photo through every stage that its recipe has not switched off.
pub fn run_all(
    tools: &mut Tools,
    photo: &mut Photo,
    file: &[u8],
    earlier: Option<&Photo>,
) -> Result<Bundle> {
    let recipe = photo.recipe.clone().unwrap_or_default();
    let bundle = detect::run(tools, photo, file, earlier)?;
    for (label, jpeg) in photo.labels.iter_mut().zip(&bundle.crops) {
        let crop = Crop::decode(jpeg)?;
        if recipe.runs(Stage::Classify) {
            classify::run(tools, label, &crop)?;
        }
        if recipe.runs(Stage::Orient) {
            orient::run(tools, label, &crop)?;
        }
        if recipe.runs(Stage::Ocr) {
            ocr::run(tools, label, &crop)?;
        }
        if ![Stage::Classify, Stage::Ocr, Stage::Parse].into_iter().all(|stage| recipe.runs(stage))
        {
            label.flag(Flag::Unchecked);
        }
    }
    if recipe.runs(Stage::Parse) {
        parse::run(photo);
    }
    Ok(bundle)
}
