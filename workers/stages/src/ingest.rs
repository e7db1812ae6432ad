//! Gives a file its identity, and refuses what is no image or too large.

use pinscribe_catalog::ids;
use pinscribe_imaging::codec::Encoded;
use pinscribe_proto::{Photo, Recipe};

use crate::Result;

pub use pinscribe_imaging::codec::{SIGNATURE_BYTES, is_image};

/// TIFF's own limit; the largest masters are a third of it.
pub const MAX_FILE_BYTES: u64 = 4 << 30;

/// The photo, and about how much memory decoding it will take.
pub fn run(file: &[u8], recipe: &Recipe) -> Result<(Photo, u64)> {
    let encoded = Encoded::open(file)?;
    let (width, height) = encoded.size;
    let photo = Photo {
        image_id: ids::image(file),
        width,
        height,
        recipe: Some(recipe.clone()),
        ..Photo::default()
    };
    Ok((photo, encoded.decoded_bytes))
}
