//! Turns generated photos into each model's input and targets.

use image::{GrayImage, RgbImage, imageops};
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};
use pinscribe_imaging::inputs::{
    ALPHABET, LABEL_FINDER_STRIDE, LINE_FINDER_AREA, LINE_FINDER_STRIDE, READER_STRIDE, View,
    reader_frame, reader_strip,
};
use pinscribe_imaging::resample::grey;
use pinscribe_synth::{Chance, Class, Generator, Line, Rng};

use crate::own::{Boxed, Transcribed};

const LAYOUT_SIZE: (usize, usize) = (320, 224);
const LONGEST_TEXT: usize = 64;

pub struct Tensor {
    pub name: &'static str,
    pub shape: Vec<usize>,
    pub floats: bool,
    pub bytes: Vec<u8>,
}

/// The image comes first.
pub type Sample = Vec<Tensor>;

fn bytes(name: &'static str, shape: &[u32], bytes: Vec<u8>) -> Tensor {
    Tensor { name, shape: shape.iter().map(|&n| n as usize).collect(), floats: false, bytes }
}

/// The image, and `N` targets for each cell of `stride` pixels, given the cell's centre.
fn with_targets<const N: usize>(
    image: RgbImage,
    stride: u32,
    at: impl Fn(Point) -> [f32; N],
) -> Sample {
    let (width, height) = image.dimensions();
    let (columns, rows) = (width / stride, height / stride);
    let centre =
        |cell: u32| Point::new((cell % columns) as f32 + 0.5, (cell / columns) as f32 + 0.5);
    let mut values = Vec::with_capacity((columns * rows) as usize * N * 4);
    for cell in 0..columns * rows {
        at(centre(cell) * stride as f32)
            .iter()
            .for_each(|value| values.extend(value.to_le_bytes()));
    }
    let targets = Tensor { floats: true, ..bytes("targets", &[rows, columns, N as u32], values) };
    vec![bytes("image", &[height, width, 3], image.into_raw()), targets]
}

/// Label core, ruler core, the weight of the cell's box, and its distances to the four edges.
pub fn for_label_finder(generator: &Generator, own: Option<&Boxed>, rng: &mut Rng) -> Sample {
    // Photos of other shapes reach the model padded with black.
    let mut less = |side: usize| side - if rng.bool() { rng.usize(..28) } else { 0 };
    let size = (less(LAYOUT_SIZE.0), less(LAYOUT_SIZE.1));
    let photo = match own {
        Some(own) => own.photo(size, rng),
        None if rng.chance(0.12) => generator.close_up(f32::MAX, size, rng),
        None => generator.layout(size, rng),
    };
    let mut image = RgbImage::new(LAYOUT_SIZE.0 as u32, LAYOUT_SIZE.1 as u32);
    imageops::replace(&mut image, &photo.image, 0, 0);
    with_targets(image, LABEL_FINDER_STRIDE, |point| {
        let object = photo.object_at(point).map(|i| &photo.objects[i]);
        let Some((object, seen)) = object.and_then(|o| Some((o, o.visible?))) else {
            return [0.0; 7];
        };
        let edges = [point.x - seen.x0, point.y - seen.y0, seen.x1 - point.x, seen.y1 - point.y];
        let offset = object.place.offset_of(point);
        let to_paper_edge = (object.place.width / 2.0 - offset.x.abs())
            .min(object.place.height / 2.0 - offset.y.abs());
        let shortest =
            object.place.width.min(object.place.height).min(seen.width()).min(seen.height());
        let depth = edges.into_iter().fold(to_paper_edge, f32::min);
        let core = ((depth - 0.2 * shortest) / 3.0 + 0.5).clamp(0.0, 1.0);
        let of_class = |class| if object.class == class { core } else { 0.0 };
        let counts = object.class != Class::Other && depth > 0.1 * shortest;
        let weight = if counts { 50.0 / seen.area().max(200.0).sqrt() } else { 0.0 };
        [
            of_class(Class::Label),
            of_class(Class::Ruler),
            weight,
            edges[0],
            edges[1],
            edges[2],
            edges[3],
        ]
    })
}

/// Line core, code, the label's own paper, the weight of the rest, the line's height and its angle.
pub fn for_line_finder(generator: &Generator, rng: &mut Rng) -> Sample {
    let photo = match rng.chance(0.04) {
        true => generator.bare_ground((rng.usize(240..420), 150), rng),
        false => generator.close_up(LINE_FINDER_AREA * 1.3, (2000, 2000), rng),
    };
    let view = View::lengthwise(
        &photo.image,
        Rect::of_size(photo.image.dimensions()),
        LINE_FINDER_AREA * rng.between(0.8, 1.05),
        16,
    );
    let own = photo.objects.last();
    let in_view = |place: TurnedRect| {
        let place = place.mapped(|point| view.to_view(point));
        (place, place.grown(place.height, place.height).bounds())
    };
    let lines: Vec<_> =
        own.iter().flat_map(|own| &own.lines).map(|line| in_view(line.place)).collect();
    let code = own.and_then(|own| own.code.as_ref()).map(|code| in_view(code.place));
    let inside = |depth: f32| (depth / LINE_FINDER_STRIDE as f32 + 0.5).clamp(0.0, 1.0);
    with_targets(view.pixels.clone(), LINE_FINDER_STRIDE, |point| {
        let mut targets = [0.0; 6];
        if !view.filled.contains(point) {
            return targets;
        }
        if let Some((code, _)) = code.filter(|(_, bounds)| bounds.contains(point)) {
            let offset = code.offset_of(point);
            targets[1] =
                inside((code.width / 2.0 - offset.x.abs()).min(code.height / 2.0 - offset.y.abs()));
        }
        targets[2] = f32::from(
            photo
                .object_at(view.to_image(point))
                .is_some_and(|index| index + 1 == photo.objects.len()),
        );
        for (line, _) in lines.iter().filter(|(_, bounds)| bounds.contains(point)) {
            let offset = line.offset_of(point);
            let to_end = line.width.max(line.height * 0.6) / 2.0 - offset.x.abs();
            targets[0] = targets[0].max(inside(to_end.min(0.25 * line.height - offset.y.abs())));
            if to_end > 0.0 && offset.y.abs() < 0.4 * line.height {
                targets[3..].copy_from_slice(&[15.0 / line.height, line.height, line.angle]);
            }
        }
        targets
    })
}

/// Each line's strip, its characters, where it is handwritten, and whether it is upside down.
pub fn for_line_reader(
    generator: &Generator,
    own: Option<&Transcribed>,
    rng: &mut Rng,
) -> Vec<Sample> {
    if let Some((own, image)) = own.map(|own| (own, own.image())) {
        return own.lines.iter().filter_map(|line| reader_sample(&image, line, rng)).collect();
    }
    if rng.chance(0.03) {
        return Vec::from_iter(ground_as_line(generator, rng));
    }
    let unit = if rng.chance(0.15) { rng.between(9.0, 15.0) } else { rng.between(15.0, 27.0) };
    let photo = generator.level_label(unit, rng);
    let image = grey(&photo.image);
    photo.objects[0].lines.iter().filter_map(|line| reader_sample(&image, line, rng)).collect()
}

/// Speckles that were taken for a line say nothing.
fn ground_as_line(generator: &Generator, rng: &mut Rng) -> Option<Sample> {
    let image = grey(&generator.bare_ground((rng.usize(40..300), 44), rng).image);
    let place = Rect::of_size(image.dimensions()).grown(-12.0).into();
    reader_sample(&image, &Line { text: String::new(), place, by_hand: vec![] }, rng)
}

fn reader_sample(image: &GrayImage, line: &Line, rng: &mut Rng) -> Option<Sample> {
    let truth = line.place;
    let height = truth.height * rng.jitter(0.085).exp();
    // A pin hole beside a line can draw its box out.
    let overshoot = if rng.chance(0.12) { rng.between(-0.9, 0.9) } else { 0.0 };
    let missed_mark =
        if line.text.ends_with(['.', ',', '-']) { rng.between(0.0, 0.5) } else { 0.0 };
    let shift = Point::new(rng.jitter(0.1) + (overshoot - missed_mark) / 2.0, rng.jitter(0.065));
    let found = TurnedRect {
        centre: truth.at(shift * truth.height),
        width: truth.width
            + truth.height * (rng.between(-0.25, 0.8) + overshoot.abs() - missed_mark),
        height,
        angle: truth.angle + rng.jitter(0.12 * truth.height / truth.width.max(2.5 * truth.height)),
    };
    let upside_down = rng.chance(0.04);
    let found = if upside_down { found.half_turned() } else { found };
    let strip = reader_strip(image, found);
    let classes =
        line.text.chars().map(|c| Some(ALPHABET.chars().position(|known| known == c)? as u8 + 1));
    let mut text: Vec<u8> = classes.collect::<Option<_>>()?;
    if text.len() > LONGEST_TEXT || strip.width() > 640 {
        return None;
    }
    text.resize(LONGEST_TEXT, 0);

    let mut padded = GrayImage::new(strip.width().next_multiple_of(32), strip.height());
    imageops::replace(&mut padded, &strip, 0, 0);
    let frame = reader_frame(found);
    // 0 for print, 1 for handwriting, 2 where there is no text.
    let script = (0..padded.width() / READER_STRIDE).map(|step| {
        let along =
            ((step as f32 + 0.5) * READER_STRIDE as f32 / strip.width() as f32 - 0.5) * frame.width;
        let share = truth.offset_of(frame.at(Point::new(along, 0.0))).x / truth.width + 0.5;
        let by_hand = line.by_hand.iter().any(|&(from, to)| (from..=to).contains(&share));
        if (0.0..=1.0).contains(&share) && !line.text.is_empty() { u8::from(by_hand) } else { 2 }
    });
    let (width, height) = padded.dimensions();
    let script = bytes("script", &[width / READER_STRIDE], script.collect());
    Some(vec![
        bytes("image", &[height, width, 1], padded.into_raw()),
        bytes("text", &[LONGEST_TEXT as u32], text),
        script,
        bytes("upside_down", &[], vec![u8::from(upside_down)]),
    ])
}
