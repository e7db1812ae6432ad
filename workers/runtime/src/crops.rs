//! The pictures of a photo's labels, those that people boxed included.

use anyhow::Result;
use pinscribe_catalog::Store;
use pinscribe_imaging::codec::{Encoded, encode_jpeg};
use pinscribe_imaging::geometry::Rect;
use pinscribe_imaging::resample::{resize, scaled_size};
use pinscribe_proto::{Bundle, Photo};
use pinscribe_stages::Crop;

const QUALITY: u8 = 85;

/// Where the store has the picture of a label that a person boxed.
pub fn cut_key(label: &str) -> String {
    format!("cuts/{label}.jpg")
}

/// A region of an image file as a JPEG whose longer side is at most `side`. The region is in the
/// pixels of a photo that is `width` wide.
pub fn cut(file: &[u8], width: u32, region: pinscribe_proto::Rect, side: f32) -> Result<Vec<u8>> {
    let (encoded, region) =
        (Encoded::open(file)?, Rect::new(region.x0, region.y0, region.x1, region.y1));
    let longer = region.width().max(region.height());
    let image = encoded.decode(side / longer * width as f32 / encoded.size.0 as f32)?;
    let scale = image.width() as f32 / width as f32;
    let region = region.scaled(scale).rounded_out().intersection(Rect::of_size(image.dimensions()));
    let size = scaled_size(region, (side / (longer * scale)).min(1.0));
    Ok(encode_jpeg(&resize(&image, region, size), QUALITY))
}

pub struct Crops {
    pub photo: Photo,
    pub bundle: Bundle,
    /// For the labels beyond the bundle's, where the store has them.
    cuts: Vec<Option<Vec<u8>>>,
}

impl Crops {
    pub async fn of(store: &Store, photo: Photo) -> Result<Self> {
        let (bundle, mut cuts) = (store.get::<Bundle>(&photo.bundle).await?, vec![]);
        for key in photo.labels.iter().skip(bundle.crops.len()).map(|label| cut_key(&label.id)) {
            cuts.push(if store.has(&key).await? {
                Some(store.bytes(&key).await?.into())
            } else {
                None
            });
        }
        Ok(Self { photo, bundle, cuts })
    }

    /// The label at this place among the photo's, as a JPEG.
    pub fn upright(&self, at: usize) -> Result<Vec<u8>> {
        let label = &self.photo.labels[at];
        let from_thumbnail = || {
            cut(&self.bundle.thumbnail, self.photo.width, label.bounds.unwrap_or_default(), 512.0)
        };
        match self.bundle.crops.get(at) {
            Some(jpeg) => Ok(Crop::decode(jpeg)?.upright(label)),
            None => self.cuts[at - self.bundle.crops.len()].clone().map_or_else(from_thumbnail, Ok),
        }
    }
}
