//! The pipeline's stages. Each is a synchronous function that fills in more of a [`Photo`];
//! drivers do all reading, writing and queueing.
//!
//! [`ingest`] names a file by its content and [`detect`] cuts its labels into a bundle. Then
//! [`classify`], [`orient`], [`ocr`] and [`parse`] each work on the photo and the bundle's
//! [`Crop`]s, with the thread's own [`Tools`], and [`scale`] on its strips of rulers.
//! [`grouping`] places the photo in a specimen, and [`reduce`] clusters the labels of all photos.

pub mod classify;
mod crop;
pub mod detect;
pub mod grouping;
mod identity;
pub mod ingest;
mod layout;
pub mod mapping;
pub mod ocr;
pub mod orient;
pub mod parse;
pub mod reduce;
pub mod references;
mod rewind;
pub mod scale;
pub mod shapes;
mod tools;

pub use crop::Crop;
pub use identity::give_ids;
use pinscribe_proto::{Bundle, Label, Photo, Stage};
use references::References;
pub use rewind::rewind;
pub use tools::{ModelFile, Models, SecondReaderFiles, Tools, unsigned_recipe};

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
    references: &References,
) -> Result<Bundle> {
    let bundle = detect::run(tools, photo, file)?;
    let recipe = photo.recipe.clone().unwrap_or_default();
    let mut stages = vec![Stage::Classify, Stage::Orient, Stage::Ocr];
    stages.retain(|&stage| recipe.runs(stage));
    run_on_crops(tools, &stages, photo, &bundle)?;
    if recipe.runs(Stage::Parse) {
        parse::run(photo);
    }
    scale::run(tools, photo, &bundle, references)?;
    Ok(bundle)
}

/// Whether the stage looks at the label's crop, or only at what an earlier one found in it.
pub fn needs_crop(stage: Stage, label: &Label) -> bool {
    match (stage, &label.layout) {
        (Stage::Orient, Some(_)) => false,
        (Stage::Ocr, Some(layout)) => layout.lines.iter().any(ocr::is_doubted),
        _ => true,
    }
}

/// Runs some of classify, orient and ocr on each label. The bundle may lack crops that none needs.
pub fn run_on_crops(
    tools: &mut Tools,
    stages: &[Stage],
    photo: &mut Photo,
    bundle: &Bundle,
) -> Result<()> {
    for (index, label) in photo.labels.iter_mut().enumerate() {
        let crop = match stages.iter().any(|&stage| needs_crop(stage, label)) {
            true => Crop::decode(bundle.crops.get(index).map_or(&[], Vec::as_slice))?,
            false => Crop::default(),
        };
        for stage in stages {
            match stage {
                Stage::Classify => classify::run(tools, label, &crop),
                Stage::Orient => orient::run(tools, label, &crop),
                Stage::Ocr => ocr::run(tools, label, &crop),
                other => unreachable!("{other:?} does not work on crops"),
            }?;
        }
    }
    Ok(())
}
