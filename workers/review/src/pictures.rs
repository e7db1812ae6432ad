//! The pictures of labels and of whole photos.

use anyhow::{Result, anyhow, ensure};
use pinscribe_catalog::ids;
use pinscribe_proto::{Bundle, Photo, Rect, Sighting};
use pinscribe_runtime::crops::{Crops, cut, cut_key};
use tokio::task::spawn_blocking;

use crate::deciding::Boxing;
use crate::desk::Desk;
use crate::refusal::{Answer, Refusal};

const PHOTO_SIDE: f32 = 2400.0;
const CUT_SIDE: f32 = 1200.0;

impl Desk {
    pub(crate) fn photo(&self, image_id: &str) -> Answer<(Sighting, Photo)> {
        self.read(|board| {
            let seen = board.image(image_id).ok_or_else(Refusal::gone)?;
            Ok((seen.clone(), board.collection.photo_of(seen)?.ok_or_else(Refusal::gone)?))
        })
    }

    pub(crate) async fn with_original<T: Send + 'static>(
        &self,
        seen: Sighting,
        work: impl FnOnce(&[u8]) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (_room, image_id) = (self.decoding.acquire().await?, seen.image_id.clone());
        let file = (self.originals)(seen).await.map_err(|cause| anyhow!(cause))?;
        let checked = move || {
            ensure!(ids::image(&file) == image_id, "the file has changed");
            work(&file)
        };
        spawn_blocking(checked).await?
    }

    pub(crate) async fn crop(&self, image_id: &str, label: &str) -> Answer<Vec<u8>> {
        let (_, photo) = self.photo(image_id)?;
        let at =
            photo.labels.iter().position(|found| found.id == label).ok_or_else(Refusal::gone)?;
        let crops = Crops::of(&self.ledger.store, photo).await?;
        Ok(spawn_blocking(move || crops.upright(at)).await??)
    }

    pub(crate) async fn thumbnail(&self, image_id: &str) -> Answer<Vec<u8>> {
        Ok(self.ledger.store.get::<Bundle>(&self.photo(image_id)?.1.bundle).await?.thumbnail)
    }

    /// From the original, or where that is out of reach from the thumbnail.
    pub(crate) async fn whole(&self, image_id: &str) -> Answer<Vec<u8>> {
        let (seen, Photo { width, height, .. }) = self.photo(image_id)?;
        let frame = Rect { x0: 0.0, y0: 0.0, x1: width as f32, y1: height as f32 };
        match self.with_original(seen, move |file| cut(file, width, frame, PHOTO_SIDE)).await {
            Ok(jpeg) => Ok(jpeg),
            Err(_) => self.thumbnail(image_id).await,
        }
    }

    /// Stores the picture of a label that a person has boxed, if the original can be read.
    pub(crate) async fn keep_cut(&self, boxing: &Boxing, decision: &str) -> Answer<()> {
        let (seen, _) = self.photo(&boxing.image)?;
        let (new, width) = self.read(|board| boxing.label(board, decision))?;
        let bounds = new.bounds.unwrap_or_default();
        if let Ok(jpeg) =
            self.with_original(seen, move |file| cut(file, width, bounds, CUT_SIDE)).await
        {
            self.ledger.store.put(&cut_key(&new.label), jpeg.into()).await?;
        }
        Ok(())
    }
}
