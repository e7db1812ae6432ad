//! The TIFFs that `image` does not read: grey with alpha, and YCbCr, as JPEG compression stores.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, GrayAlphaImage, RgbImage};
use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use crate::codec::DecodeError;

pub struct UnusualTiff<'a> {
    decoder: Decoder<Cursor<&'a [u8]>>,
    is_grey: bool,
    pub size: (u32, u32),
    pub orientation: Option<Orientation>,
}

impl<'a> UnusualTiff<'a> {
    /// Gives nothing for a usual TIFF. Any TIFF with a second page is refused, since reading only
    /// the first would lose labels unseen.
    pub fn open(bytes: &'a [u8]) -> Result<Option<Self>, DecodeError> {
        let mut pages = Decoder::new(Cursor::new(bytes))?;
        let size = pages.dimensions()?;
        let area = |(width, height): (u32, u32)| u64::from(width) * u64::from(height);
        // Previews and the levels of a pyramid have a quarter of the pixels at most.
        if pages.more_images()
            && pages.next_image().is_ok()
            && area(pages.dimensions()?) > area(size) / 3
        {
            return Err(DecodeError::SeveralPages);
        }
        let mut decoder = Decoder::new(Cursor::new(bytes))?.with_limits(Limits::unlimited());
        let is_grey = match decoder.colortype()? {
            ColorType::GrayA(8 | 16)
            | ColorType::Multiband { bit_depth: 8 | 16, num_samples: 2 } => true,
            ColorType::YCbCr(8) => false,
            _ => return Ok(None),
        };
        let orientation =
            decoder.find_tag_unsigned(Tag::Orientation)?.and_then(Orientation::from_exif);
        Ok(Some(Self { decoder, is_grey, size, orientation }))
    }

    pub fn decode(mut self) -> Result<DynamicImage, DecodeError> {
        let mut samples = match self.decoder.read_image()? {
            DecodingResult::U8(samples) => samples,
            DecodingResult::U16(samples) => {
                samples.into_iter().map(|sample| (sample >> 8) as u8).collect()
            }
            _ => vec![],
        };
        let (width, height) = self.size;
        let image = if self.is_grey {
            GrayAlphaImage::from_raw(width, height, samples).map(DynamicImage::from)
        } else {
            for pixel in samples.as_chunks_mut::<3>().0 {
                let [y, blue, red] =
                    [f32::from(pixel[0]), f32::from(pixel[1]) - 128.0, f32::from(pixel[2]) - 128.0];
                let rgb = [y + 1.402 * red, y - 0.344 * blue - 0.714 * red, y + 1.772 * blue];
                pixel.copy_from_slice(&rgb.map(|value| value.round() as u8));
            }
            RgbImage::from_raw(width, height, samples).map(DynamicImage::from)
        };
        image.ok_or(
            tiff::TiffError::UnsupportedError(tiff::TiffUnsupportedError::UnsupportedDataType)
                .into(),
        )
    }
}
