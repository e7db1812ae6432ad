//! Reads JPEG, PNG, TIFF and WebP, known by their content, and writes JPEG.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Pixel, RgbImage};
use libjpeg_turbo_rs::{DecodeWarning, Decoder, PixelFormat, ScalingFactor, Subsampling};

use crate::resample::Raster;
use crate::tiffs::UnusualTiff;

/// A 16-bit master of this many pixels is 3 GB.
pub const MAX_PIXELS: u64 = 500_000_000;
/// Enough of a file's start for [`is_image`].
pub const SIGNATURE_BYTES: u64 = 16;

#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("the file is empty")]
    Empty,
    #[error("not a JPEG, PNG, TIFF or WebP image")]
    UnknownFormat,
    #[error("{0} × {1} pixels is past the limit of {limit} megapixels", limit = MAX_PIXELS / 1_000_000)]
    TooLarge(u32, u32),
    #[error("corrupt or truncated JPEG: {0}")]
    Jpeg(#[from] libjpeg_turbo_rs::JpegError),
    #[error("corrupt or truncated JPEG: its compressed data does not fit its size")]
    JpegDamaged,
    #[error("corrupt, truncated or unsupported image: {0}")]
    Other(#[from] image::ImageError),
    #[error("corrupt, truncated or unsupported TIFF: {0}")]
    Tiff(#[from] tiff::TiffError),
    #[error("the TIFF has several pages; save each as a file of its own")]
    SeveralPages,
}

fn format_of(bytes: &[u8]) -> Option<ImageFormat> {
    let big_tiff = bytes.starts_with(b"II+\0") || bytes.starts_with(b"MM\0+");
    let guessed = if big_tiff { ImageFormat::Tiff } else { image::guess_format(bytes).ok()? };
    guessed.reading_enabled().then_some(guessed)
}

pub fn is_image(signature: &[u8]) -> bool {
    format_of(signature).is_some()
}

/// An image whose header has been read and whose pixels have not.
pub struct Encoded<'a> {
    bytes: &'a [u8],
    format: ImageFormat,
    orientation: Orientation,
    /// After the EXIF orientation is applied.
    pub size: (u32, u32),
    /// About how much memory decoding in full takes.
    pub decoded_bytes: u64,
}

impl<'a> Encoded<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        let unknown =
            if bytes.is_empty() { DecodeError::Empty } else { DecodeError::UnknownFormat };
        let format = format_of(bytes).ok_or(unknown)?;
        let ((width, height), depth, orientation) = if format == ImageFormat::Jpeg {
            let decoder = Decoder::new(bytes)?;
            let orientation = decoder.exif_orientation().and_then(Orientation::from_exif);
            ((decoder.output_width() as u32, decoder.output_height() as u32), 3, orientation)
        } else if format == ImageFormat::Tiff
            && let Some(unusual) = UnusualTiff::open(bytes)?
        {
            (unusual.size, 4, unusual.orientation)
        } else {
            let mut decoder = general_decoder(bytes, format)?;
            let depth = decoder.color_type().bytes_per_pixel();
            (decoder.dimensions(), depth, decoder.orientation().ok())
        };
        let pixels = u64::from(width) * u64::from(height);
        match pixels {
            0 => return Err(DecodeError::Empty),
            1..=MAX_PIXELS => {}
            _ => return Err(DecodeError::TooLarge(width, height)),
        }
        let orientation = orientation.unwrap_or(Orientation::NoTransforms);
        let on_its_side = orientation.to_exif() >= 5;
        let size = if on_its_side { (height, width) } else { (width, height) };
        Ok(Self { bytes, format, orientation, size, decoded_bytes: pixels * 2 * u64::from(depth) })
    }

    /// The upright image at `scale` or larger. Only JPEG can save work by being smaller.
    pub fn decode(&self, scale: f32) -> Result<RgbImage, DecodeError> {
        let mut image = match self.format {
            ImageFormat::Jpeg => self.decode_jpeg(scale)?.into(),
            ImageFormat::Tiff if let Some(unusual) = UnusualTiff::open(self.bytes)? => {
                unusual.decode()?
            }
            format => DynamicImage::from_decoder(general_decoder(self.bytes, format)?)?,
        };
        if image.color().has_alpha() {
            image = on_white(image).into();
        }
        let mut image = DynamicImage::from(image.into_rgb8());
        image.apply_orientation(self.orientation);
        Ok(image.into_rgb8())
    }

    fn decode_jpeg(&self, scale: f32) -> Result<RgbImage, DecodeError> {
        let divisor = [8, 4, 2].into_iter().find(|&d| scale * d as f32 <= 1.0).unwrap_or(1);
        let decoded = Decoder::new(self.bytes)?
            .with_output_format(PixelFormat::Rgb)
            .with_scale(ScalingFactor::try_new(1, divisor)?)
            .decode_image()?;
        RgbImage::from_raw(decoded.width as u32, decoded.height as u32, decoded.data)
            .filter(|_| decoded.warnings.iter().all(is_harmless))
            .ok_or(DecodeError::JpegDamaged)
    }
}

/// Some software leaves stray bytes between the header's segments, which touch no pixel.
fn is_harmless(warning: &DecodeWarning) -> bool {
    matches!(warning, DecodeWarning::ExtraneousData { .. })
}

fn general_decoder(bytes: &[u8], format: ImageFormat) -> Result<impl ImageDecoder, DecodeError> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(MAX_PIXELS * 16);
    reader.limits(limits);
    Ok(reader.into_decoder()?)
}

fn on_white(image: DynamicImage) -> RgbImage {
    let image = image.into_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u32::from);
        [red, green, blue].map(|value| (255 - (255 - value) * alpha / 255) as u8).into()
    })
}

/// `image` must be no more than 65,500 pixels each way.
pub fn encode_jpeg<P: Pixel<Subpixel = u8>>(image: &Raster<P>, quality: u8) -> Vec<u8> {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let (format, colour) = match P::CHANNEL_COUNT {
        1 => (PixelFormat::Grayscale, Subsampling::S444),
        _ => (PixelFormat::Rgb, Subsampling::S420),
    };
    libjpeg_turbo_rs::compress(image, width, height, format, quality, colour)
        .expect("the image fits in a JPEG")
}
