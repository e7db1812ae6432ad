//! A label's pixels, as every stage after detection sees them.

use std::cell::OnceCell;

use image::{GrayImage, RgbImage};
use pinscribe_imaging::codec::{Encoded, encode_jpeg};
use pinscribe_imaging::geometry::Rect;
use pinscribe_imaging::resample::{cut, grey};
use pinscribe_proto::Label;
use pinscribe_vision::Reading;

use crate::{Result, shapes};

#[derive(Default)]
pub struct Crop {
    pub(crate) colour: RgbImage,
    grey: OnceCell<GrayImage>,
    /// Those of its lines, where they were found in this process.
    pub(crate) readings: OnceCell<Vec<Reading>>,
}

impl Crop {
    pub fn decode(jpeg: &[u8]) -> Result<Self> {
        Ok(Self { colour: Encoded::open(jpeg)?.decode(1.0)?, ..Self::default() })
    }

    pub(crate) fn grey(&self) -> &GrayImage {
        self.grey.get_or_init(|| grey(&self.colour))
    }

    /// The label turned upright and trimmed to its paper, as a JPEG.
    pub fn upright(&self, label: &Label) -> Vec<u8> {
        let whole = Rect::of_size(self.colour.dimensions()).into();
        let place = if label.upright.is_some() { shapes::turned(label.upright) } else { whole };
        let size = ((place.width as u32).max(1), (place.height as u32).max(1));
        encode_jpeg(&cut(&self.colour, place, size), 85)
    }
}
