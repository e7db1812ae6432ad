//! Gives a file its identity, and refuses what is no image or too large.

use pinscribe_catalog::ids;
use pinscribe_imaging::codec::Encoded;
use pinscribe_proto::{Photo, Recipe};

use crate::Result;

pub use pinscribe_imaging::codec::{SIGNATURE_BYTES, is_image};

/// TIFF's own limit; the largest masters are a third of it.
pub const MAX_FILE_BYTES: u64 = 4 << 30;

pub fn run(file: &[u8], recipe: &Recipe) -> Result<Photo> {
    let (width, height) = Encoded::open(file)?.size;
    let (image_id, recipe) = (ids::image(file), Some(recipe.clone()));
    Ok(Photo { image_id, width, height, recipe, ..Photo::default() })
}

/// About how much memory decoding the file takes.
pub fn decoded_bytes(file: &[u8]) -> Result<u64> {
    Ok(Encoded::open(file)?.decoded_bytes)
}

/// Whether the file decodes to its end, which one that is still being written does not.
pub fn is_whole(file: &[u8]) -> bool {
    Encoded::open(file).and_then(|encoded| encoded.decode(0.0)).is_ok()
}
