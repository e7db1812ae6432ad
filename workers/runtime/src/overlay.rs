//! A photo with its centimetre lattice drawn over it, for a person to check.

use image::RgbImage;
use pinscribe_imaging::codec::encode_jpeg;
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};
use pinscribe_imaging::resample::{resize, scaled_size};
use pinscribe_proto::Photo;
use pinscribe_stages::shapes;

const LONGEST_SIDE: f32 = 1600.0;
const LATTICE: [f32; 3] = [0.0, 150.0, 255.0];
const MEASURED: [f32; 3] = [255.0, 40.0, 0.0];

/// `image` is the photo at any size. None where it has no scale.
pub fn overlay(photo: &Photo, image: &RgbImage) -> Option<Vec<u8>> {
    let scale = photo.found_scale()?;
    let frame = Rect::of_size(image.dimensions());
    let mut shown =
        resize(image, frame, scaled_size(frame, (LONGEST_SIDE / frame.x1.max(frame.y1)).min(1.0)));
    let shrink = shown.width() as f32 / photo.width as f32;
    let [zero, from, to] = [scale.zero, scale.from, scale.to].map(|at| shapes::point(at) * shrink);
    let measured = TurnedRect::around([from, to], (to - from).angle())?;
    let (along, cm) = (Point::towards(measured.angle), scale.px_per_cm * shrink);
    // Where a centimetre is more than the photo, millimetres are drawn, or tenths of them.
    let step = std::iter::successors(Some(cm), |step| Some(step / 10.0))
        .find(|&step| step < 0.8 * LONGEST_SIDE.min(frame.x1))?;
    let cover = |offset: f32| {
        let nearest = (offset.abs() / step + 0.5) as u32 as f32 * step;
        (1.0 - (offset.abs() - nearest).abs()).max(0.0)
    };
    for (x, y, pixel) in shown.enumerate_pixels_mut() {
        let at = Point::new(x as f32 + 0.5, y as f32 + 0.5);
        let (own, off) = (at - zero, at - measured.centre);
        let is_measured =
            off.dot(along.normal()).abs() < 1.0 && off.dot(along).abs() < measured.width / 2.0;
        let (colour, share) = if is_measured {
            (MEASURED, 0.8)
        } else {
            (LATTICE, 0.7 * cover(own.dot(along)).max(cover(own.dot(along.normal()))))
        };
        if share > 0.0 {
            pixel.0 = std::array::from_fn(|at| {
                (f32::from(pixel.0[at]) * (1.0 - share) + colour[at] * share) as u8
            });
        }
    }
    Some(encode_jpeg(&shown, 85))
}
