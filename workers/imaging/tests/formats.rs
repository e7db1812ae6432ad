//! Every way that a photo is saved gives the same upright pixels, and damage is refused.

use std::io::Cursor;

use image::{DynamicImage, ImageFormat, RgbImage, RgbaImage};
use libjpeg_turbo_rs::{PixelFormat, Subsampling};
use pinscribe_imaging::codec::{DecodeError, Encoded, encode_jpeg};
use tiff::encoder::{Compression, TiffEncoder, colortype};
use tiff::tags::Tag;

const WIDTH: usize = 96;
const HEIGHT: usize = 64;

/// Grey, and unlike itself under any turn or mirror.
fn picture() -> RgbImage {
    RgbImage::from_fn(WIDTH as u32, HEIGHT as u32, |x, y| [(30 + x + 2 * y) as u8; 3].into())
}

fn decode(file: &[u8]) -> Result<RgbImage, DecodeError> {
    Encoded::open(file)?.decode(1.0)
}

fn assert_is_picture(name: &str, file: &[u8]) {
    let decoded = decode(file).unwrap_or_else(|error| panic!("{name}: {error}"));
    assert_eq!(Encoded::open(file).unwrap().size, picture().dimensions(), "{name}");
    let worst = decoded.iter().zip(picture().iter()).map(|(a, b)| a.abs_diff(*b)).max();
    assert!(decoded.dimensions() == picture().dimensions() && worst < Some(6), "{name}: {worst:?}");
}

fn saved(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(vec![]);
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn every_format() -> Vec<(&'static str, Vec<u8>)> {
    let image = DynamicImage::from(picture());
    let jpeg = |pixels: &[u8], format| {
        libjpeg_turbo_rs::compress(pixels, WIDTH, HEIGHT, format, 95, Subsampling::S444)
    };
    // As Adobe stores CMYK: inverted, here with all the ink in K.
    let cmyk: Vec<u8> = picture().pixels().flat_map(|pixel| [255, 255, 255, pixel[0]]).collect();
    let progressive = libjpeg_turbo_rs::compress_progressive(
        &picture(),
        WIDTH,
        HEIGHT,
        PixelFormat::Rgb,
        95,
        Subsampling::S420,
    );
    let (mut lzw, mut big) = (Cursor::new(vec![]), Cursor::new(vec![]));
    let mut encoder = TiffEncoder::new(&mut lzw).unwrap().with_compression(Compression::Lzw);
    encoder
        .write_image::<colortype::RGB16>(WIDTH as u32, HEIGHT as u32, &image.to_rgb16())
        .unwrap();
    let mut encoder = TiffEncoder::new_big(&mut big).unwrap();
    encoder.write_image::<colortype::RGB8>(WIDTH as u32, HEIGHT as u32, &picture()).unwrap();
    let mut luma_and_chroma = Cursor::new(vec![]);
    let mut encoder = TiffEncoder::new(&mut luma_and_chroma).unwrap();
    let mut page = encoder.new_image::<colortype::YCbCr8>(WIDTH as u32, HEIGHT as u32).unwrap();
    page.encoder().write_tag(Tag::ChromaSubsampling, &[1u16, 1][..]).unwrap();
    page.write_data(&picture().pixels().flat_map(|pixel| [pixel[0], 128, 128]).collect::<Vec<_>>())
        .unwrap();
    vec![
        ("YCbCr TIFF", luma_and_chroma.into_inner()),
        ("JPEG", encode_jpeg(&picture(), 95)),
        ("progressive JPEG", progressive.unwrap()),
        ("grey JPEG", jpeg(&image.to_luma8(), PixelFormat::Grayscale).unwrap()),
        ("CMYK JPEG", jpeg(&cmyk, PixelFormat::Cmyk).unwrap()),
        ("PNG", saved(picture(), ImageFormat::Png)),
        ("16-bit grey PNG", saved(image.to_luma16(), ImageFormat::Png)),
        ("16-bit LZW TIFF", lzw.into_inner()),
        ("BigTIFF", big.into_inner()),
        ("TIFF with alpha", saved(image.to_rgba8(), ImageFormat::Tiff)),
        ("WebP", saved(picture(), ImageFormat::WebP)),
    ]
}

#[test]
fn every_format_gives_the_picture() {
    every_format().iter().for_each(|(name, file)| assert_is_picture(name, file));
}

#[test]
fn every_format_is_refused_when_cut_short() {
    for (name, file) in every_format() {
        for kept in [0, 3, file.len() / 2, file.len() * 9 / 10] {
            assert!(decode(&file[..kept]).is_err(), "{name} cut to {kept} of {}", file.len());
        }
    }
}

#[test]
fn exif_orientation_is_applied() {
    let image = DynamicImage::from(picture());
    for (orientation, stored) in
        [(3, image.rotate180()), (6, image.rotate270()), (8, image.rotate90()), (2, image.fliph())]
    {
        let tags = [b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0", &[orientation][..], &[0; 7]]
            .concat();
        let segment = [&[0xFF, 0xE1, 0, tags.len() as u8 + 8][..], b"Exif\0\0", &tags].concat();
        let mut file = encode_jpeg(&stored.to_rgb8(), 95);
        file.splice(2..2, segment);
        assert_is_picture(&format!("orientation {orientation}"), &file);
    }
}

#[test]
fn what_is_transparent_is_white() {
    let file = saved(RgbaImage::new(4, 4), ImageFormat::Png);
    assert!(decode(&file).unwrap().iter().all(|&value| value == 255));
}

#[test]
fn a_header_past_the_limit_is_refused_unread() {
    let mut file = encode_jpeg(&picture(), 95);
    let frame = file.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
    file[frame + 5..frame + 9].copy_from_slice(&[0x75, 0x30, 0x75, 0x30]);
    assert!(matches!(Encoded::open(&file), Err(DecodeError::TooLarge(30_000, 30_000))));
}

#[test]
fn a_second_page_is_refused_and_a_preview_is_not() {
    let with_second_page = |side: u32| {
        let mut file = Cursor::new(vec![]);
        let mut encoder = TiffEncoder::new(&mut file).unwrap();
        encoder.write_image::<colortype::RGB8>(WIDTH as u32, HEIGHT as u32, &picture()).unwrap();
        encoder.write_image::<colortype::RGB8>(side, side, &RgbImage::new(side, side)).unwrap();
        file.into_inner()
    };
    assert_is_picture("with a preview", &with_second_page(20));
    assert!(matches!(decode(&with_second_page(70)), Err(DecodeError::SeveralPages)));
}
