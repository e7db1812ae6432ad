//! The reading and writing around each stage's function.

use std::sync::Arc;
use std::time::Duration;

use pinscribe_catalog::ids;
use pinscribe_catalog::store::encode;
use pinscribe_proto::{Bundle, Claim, Lane, Photo, Stage, Task};
use pinscribe_runtime::{Budget, Compute};
use pinscribe_stages::{
    Tools, detect, ingest, needs_crop, parse, run_on_crops, scale, unsigned_recipe,
};

use super::priority::run_as;
use super::shelf::Shelf;
use super::unless_stuck;
use crate::Storage;
use crate::patience::persist;
use crate::storage::{folder, ticket_id};

const CHANGED: &str = "the file changed after it was handed over; submit it again";

/// An error is the photo's cause of failure.
type Outcome<T> = Result<T, String>;

/// What the stages with models compute. A load test puts delays in its place.
#[derive(Clone, Copy)]
pub struct ModelWork {
    pub detect: fn(&mut Tools, &mut Photo, &[u8]) -> pinscribe_stages::Result<Bundle>,
    pub on_crops: fn(&mut Tools, &[Stage], &mut Photo, &Bundle) -> pinscribe_stages::Result<()>,
}

impl ModelWork {
    pub const REAL: Self = Self { detect: detect::run, on_crops: run_on_crops };
}

pub struct Steps {
    work: ModelWork,
    storage: Storage,
    compute: Arc<Compute>,
    stuck_after: Duration,
    files: Budget,
    pixels: Budget,
    shelf: Shelf,
}

/// The first of `stages` that the photo's recipe has not switched off. Detect always has crops
/// to cut, and scale may have no strips to read.
pub fn first_to_run(photo: &Photo, among: impl Fn(Stage) -> bool) -> Stage {
    let runs = |stage| match stage {
        Stage::Detect => true,
        Stage::Scale => !photo.strips.is_empty(),
        _ => photo.recipe.as_ref().is_none_or(|recipe| recipe.runs(stage)),
    };
    let mut stages = Stage::ALL.into_iter().filter(|&stage| among(stage));
    stages.find(|&stage| runs(stage)).unwrap_or(Stage::Reduce)
}

impl Steps {
    pub fn new(
        work: ModelWork,
        storage: Storage,
        compute: Arc<Compute>,
        stuck_after: Duration,
    ) -> Self {
        Self {
            work,
            storage,
            compute,
            stuck_after,
            files: Budget::of_files(),
            pixels: Budget::of_pixels(),
            shelf: Shelf::default(),
        }
    }

    /// Runs the task's stage, stores what that made, and points the task at its next stage.
    pub async fn perform(&self, task: &mut Task) -> Outcome<()> {
        let (stage, lane) = (task.stage(), task.ticket().lane());
        task.photo = match (stage, task.photo.take()) {
            (Stage::Ingest, _) => self.ingest(task).await?,
            (_, None) => return Err("the message holds no photo".into()),
            (Stage::Detect, Some(photo)) => Some(self.detect(task, photo).await?),
            (Stage::Parse, Some(photo)) => Some(self.parse(lane, photo).await?),
            (Stage::Scale, Some(photo)) => Some(self.scale(task, photo).await?),
            (_, Some(photo)) => Some(self.on_crops(stage, lane, photo).await?),
        };
        let next = task.photo.as_ref().map(|photo| first_to_run(photo, |later| later > stage));
        task.set_stage(next.unwrap_or(Stage::Reduce));
        Ok(())
    }

    /// Gives no photo where another task is reading the same image, or has read it.
    async fn ingest(&self, task: &mut Task) -> Outcome<Option<Photo>> {
        let _room = self.files.take(task.sighting().size).await;
        let file = self.storage.original(task.sighting()).await?;
        let recipe = unsigned_recipe(&Vec::from_iter(task.ticket().skipped()));
        let photo =
            self.compute(task.ticket().lane(), move |_| ingest::run(&file, &recipe)).await?;
        task.sighting.get_or_insert_default().image_id.clone_from(&photo.image_id);
        let key = folder::claim(&photo.image_id);
        let claim = encode(&Claim { ticket: ticket_id(task) });
        let is_first = persist(|| self.storage.store.claim(&key, claim.clone())).await;
        Ok((is_first || task.insist).then_some(photo))
    }

    async fn detect(&self, task: &Task, mut photo: Photo) -> Outcome<Photo> {
        let file_room = self.files.take(task.sighting().size).await;
        let file = self.storage.original(task.sighting()).await?;
        let (bytes, lane) = (file.clone(), task.ticket().lane());
        let (image_id, decoded_bytes) = self
            .compute(lane, move |_| Ok((ids::image(&bytes), ingest::decoded_bytes(&bytes))))
            .await?;
        if image_id != photo.image_id {
            return Err(CHANGED.into());
        }
        let pixel_room = self.pixels.take(decoded_bytes.map_err(|cause| cause.to_string())?).await;
        let detect = self.work.detect;
        let work = move |tools: &mut Tools| {
            tools.models.sign(Stage::Detect, &mut photo);
            detect(tools, &mut photo, &file).map(|bundle| (photo, bundle))
        };
        let (mut photo, bundle) = self.compute(lane, work).await?;
        drop((file_room, pixel_room));
        photo.bundle = persist(|| self.storage.store.put_bundle(&image_id, &bundle)).await;
        Ok(photo)
    }

    async fn on_crops(&self, stage: Stage, lane: Lane, mut photo: Photo) -> Outcome<Photo> {
        self.compute.models.sign(stage, &mut photo);
        let bundle = match photo.labels.iter().any(|label| needs_crop(stage, label)) {
            true => self.storage.record(&photo.bundle).await?,
            false => Bundle::default(),
        };
        let on_crops = self.work.on_crops;
        self.compute(lane, move |tools| {
            on_crops(tools, &[stage], &mut photo, &bundle).map(|()| photo)
        })
        .await
    }

    async fn parse(&self, lane: Lane, mut photo: Photo) -> Outcome<Photo> {
        self.compute(lane, move |_| {
            parse::run(&mut photo);
            Ok(photo)
        })
        .await
    }

    async fn scale(&self, task: &Task, mut photo: Photo) -> Outcome<Photo> {
        let references = self.shelf.as_of(task.ticket(), &self.storage).await?;
        let bundle: Bundle = self.storage.record(&photo.bundle).await?;
        let measure = move |tools: &mut Tools| {
            scale::run(tools, &mut photo, &bundle, &references).map(|()| photo)
        };
        self.compute(task.ticket().lane(), measure).await
    }

    /// The models were tried at the start, so even their errors are this photo's.
    async fn compute<T: Send + 'static>(
        &self,
        lane: Lane,
        work: impl FnOnce(&mut Tools) -> pinscribe_stages::Result<T> + Send + 'static,
    ) -> Outcome<T> {
        let work = move |tools: &mut Tools| run_as(lane, || work(tools));
        let outcome = unless_stuck(self.stuck_after, self.compute.run_in(lane, work)).await;
        outcome.map_err(|panic| panic.to_string())?.map_err(|cause| cause.to_string())
    }
}
