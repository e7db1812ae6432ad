//! Reads a photo's scale from the strips that detection cut of its rulers.

use image::{GrayImage, RgbImage};
use pinscribe_imaging::codec::{Encoded, encode_jpeg};
use pinscribe_imaging::geometry::{Point, Rect};
use pinscribe_imaging::resample::grey;
use pinscribe_proto::{self as proto, Bundle, Photo, Scale, Strip};
use pinscribe_rulers::{Doubt, Measure, Method, Outcome};

use crate::references::References;
use crate::{Result, Tools, shapes};

const QUALITY: u8 = 88;

pub(crate) fn decode_grey(jpeg: &[u8]) -> Result<GrayImage> {
    Ok(grey(&Encoded::open(jpeg)?.decode(1.0)?))
}

/// Notes the photo's strips and returns their pixels. `image` is the file at the working size,
/// and `labels` are boxes in it.
pub(crate) fn cut_strips(
    photo: &mut Photo,
    encoded: &Encoded,
    image: &RgbImage,
    labels: &[Rect],
) -> Result<Vec<Vec<u8>>> {
    let mut pixels = grey(image);
    let mut found = pinscribe_rulers::find(&pixels, labels);
    // A JPEG shrinks by a power of two, and its size is then rounded up.
    let shrink_of = |image: &GrayImage| {
        (encoded.size.0.max(encoded.size.1) as f32 / image.width().max(image.height()) as f32)
            .round()
    };
    let (shrink, wanted) =
        (shrink_of(&pixels), found.iter().map(|one| one.wanted_zoom()).fold(1.0, f32::max));
    if shrink > 1.0 && wanted > 1.0 {
        pixels = grey(&encoded.decode(wanted / shrink)?);
        found = found.iter().map(|one| one.scaled(shrink / shrink_of(&pixels))).collect();
    }
    let strip = |one: &pinscribe_rulers::Candidate| Strip {
        place: Some(shapes::turned_message(one.scaled(shrink_of(&pixels)).place)),
        is_bar: one.is_bar,
    };
    photo.strips = found.iter().map(strip).collect();
    photo.scale = found.is_empty().then(|| message(Err(Doubt::NoRuler)));
    Ok(found.iter().map(|one| encode_jpeg(&one.strip(&pixels), QUALITY)).collect())
}

/// Does nothing for a photo without strips.
pub fn run(
    tools: &mut Tools,
    photo: &mut Photo,
    bundle: &Bundle,
    references: &References,
) -> Result<()> {
    let mut outcomes = vec![];
    for (strip, jpeg) in photo.strips.iter().zip(&bundle.strips) {
        let (pixels, place) = (decode_grey(jpeg)?, shapes::turned(strip.place));
        let in_photo = |at: Point| {
            let [across, down] =
                [at.x / pixels.width() as f32 - 0.5, at.y / pixels.height() as f32 - 0.5];
            place.at(Point::new(across * place.width, down * place.height))
        };
        let outcome = tools.line_reader(|reader| {
            pinscribe_rulers::measure(&pixels, strip.is_bar, &references.library, reader)
        })?;
        outcomes.push(outcome.map(|measure| measure.mapped(in_photo)));
    }
    if !outcomes.is_empty() {
        photo.scale = Some(Scale {
            library: references.id.clone(),
            ..message(pinscribe_rulers::agreed(&outcomes))
        });
    }
    Ok(())
}

/// Finds the scale and nothing else. It knows of no labels, and so looks everywhere.
pub fn run_alone(
    tools: &mut Tools,
    photo: &mut Photo,
    (encoded, image): (&Encoded, &RgbImage),
    references: &References,
) -> Result<()> {
    let bundle = Bundle { strips: cut_strips(photo, encoded, image, &[])?, ..Bundle::default() };
    run(tools, photo, &bundle, references)
}

fn message(outcome: Outcome) -> Scale {
    let Measure { px_per_cm, uncertainty, method, zero, ends } = match outcome {
        Ok(measure) => measure,
        Err(doubt) => {
            let doubt = match doubt {
                Doubt::NoRuler => proto::Doubt::NoRuler,
                Doubt::UnitUnknown => proto::Doubt::UnitUnknown,
                Doubt::Imprecise => proto::Doubt::Imprecise,
                Doubt::Conflict => proto::Doubt::Conflict,
            };
            return Scale { doubt: doubt.into(), ..Scale::default() };
        }
    };
    let (method, reference) = match method {
        Method::Reference(name) => (proto::Method::Reference, name),
        Method::Ticks => (proto::Method::Ticks, String::new()),
        Method::Bar => (proto::Method::Bar, String::new()),
    };
    let rounded = |value: f32, parts: f32| (value * parts).round() / parts;
    let [zero, from, to] = [zero, ends[0], ends[1]]
        .map(|at| Some(proto::Point { x: rounded(at.x, 10.0), y: rounded(at.y, 10.0) }));
    let (px_per_cm, uncertainty) = (rounded(px_per_cm, 1000.0), rounded(uncertainty, 10_000.0));
    Scale {
        px_per_cm,
        uncertainty,
        method: method.into(),
        reference,
        zero,
        from,
        to,
        ..Scale::default()
    }
}
