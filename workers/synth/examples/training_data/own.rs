//! A museum's own examples: photos with Pascal VOC boxes, and lines that reviewers confirmed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use image::{GrayImage, RgbImage, imageops};
use pinscribe_imaging::codec::{Encoded, encode_jpeg};
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};
use pinscribe_imaging::resample::{grey, resize, scaled_size};
use pinscribe_synth::{Chance, Class, Line, Photo, Rng};
use serde::Deserialize;
use walkdir::WalkDir;

/// Photos are kept in memory no longer than this, which leaves room for a closer look.
const KEPT_SIDE: f32 = 1024.0;
const IMAGE_EXTENSIONS: [&str; 6] = ["jpg", "jpeg", "png", "tif", "tiff", "webp"];
const KINDS_OF_LABEL: [&str; 6] =
    ["label", "typed", "printed", "handwritten", "mixed", "identifier"];

#[derive(Deserialize)]
struct Annotation {
    size: Option<Size>,
    #[serde(default)]
    object: Vec<Object>,
}

#[derive(Deserialize)]
struct Size {
    width: f32,
    height: f32,
}

#[derive(Deserialize)]
struct Object {
    name: String,
    bndbox: Edges,
}

#[derive(Deserialize)]
struct Edges {
    xmin: f32,
    ymin: f32,
    xmax: f32,
    ymax: f32,
}

#[derive(Deserialize)]
struct ConfirmedLine {
    text: String,
    place: [f32; 5],
    by_hand: bool,
}

pub struct Boxed {
    jpeg: Vec<u8>,
    boxes: Vec<(Class, Rect)>,
}

pub struct Transcribed {
    jpeg: Vec<u8>,
    pub lines: Vec<Line>,
}

fn has_extension(path: &Path, among: &[&str]) -> bool {
    let own = path.extension().unwrap_or_default();
    among.iter().any(|extension| own.eq_ignore_ascii_case(extension))
}

/// What `read` makes of each file with this extension, and of the image of the same name. That lies
/// beside it, or in the folder's one other place that has such an image.
fn read_all<T>(
    folder: &Path,
    extension: &str,
    read: impl Fn(&str, Vec<u8>) -> Result<T>,
) -> Result<Vec<T>> {
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let files = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let files = files.filter_entry(is_shown).map(|entry| Ok(entry?.into_path()));
    let files = files.collect::<Result<Vec<PathBuf>>>()?;
    let mut images =
        Vec::from_iter(files.iter().filter(|file| has_extension(file, &IMAGE_EXTENSIONS)));
    images.sort_by_key(|image| image.file_stem());
    let one = |file: &PathBuf| {
        let first = images.partition_point(|image| image.file_stem() < file.file_stem());
        let namesakes =
            images[first..].iter().take_while(|image| image.file_stem() == file.file_stem());
        let (beside, elsewhere): (Vec<&&PathBuf>, _) =
            namesakes.partition(|image| image.parent() == file.parent());
        match (&beside[..], &elsewhere[..]) {
            ([image], _) | ([], [image]) => read(&fs::read_to_string(file)?, fs::read(image)?),
            ([], []) => bail!("no image has its name"),
            _ => bail!("several images have its name"),
        }
    };
    let wanted = files.iter().filter(|file| has_extension(file, &[extension]));
    wanted.map(|file| one(file).with_context(|| format!("cannot use {}", file.display()))).collect()
}

fn decoded(jpeg: &[u8]) -> RgbImage {
    Encoded::open(jpeg).and_then(|encoded| encoded.decode(1.0)).expect("it was decoded before")
}

fn class_of(name: &str) -> Result<Class> {
    let lower = name.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    ensure!(
        has(&["ruler", "scale"]) || has(&KINDS_OF_LABEL),
        "\"{name}\" is neither a label nor a ruler; rename those boxes or remove them"
    );
    Ok(if has(&["ruler", "scale"]) { Class::Ruler } else { Class::Label })
}

impl Boxed {
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        read_all(folder, "xml", |xml, file| Self::new(quick_xml::de::from_str(xml)?, &file))
    }

    fn new(annotation: Annotation, file: &[u8]) -> Result<Self> {
        let encoded = Encoded::open(file)?;
        let frame = Rect::of_size(encoded.size);
        // Some tools write a size of zero.
        if let Some(Size { width, height }) = annotation.size.filter(|size| size.width > 0.0) {
            ensure!(
                (width, height) == (frame.x1, frame.y1),
                "its boxes are for {width} × {height} pixels, and the image has {} × {}",
                frame.x1,
                frame.y1
            );
        }
        let scale = (KEPT_SIDE / frame.x1.max(frame.y1)).min(1.0);
        let image = encoded.decode(scale)?;
        let image = resize(&image, Rect::of_size(image.dimensions()), scaled_size(frame, scale));
        let boxed = |Object { name, bndbox: edges }: Object| {
            let rect =
                Rect::new(edges.xmin, edges.ymin, edges.xmax, edges.ymax).intersection(frame);
            ensure!(rect.width().min(rect.height()) >= 1.0, "a box is empty, or outside the image");
            Ok((class_of(&name)?, rect.scaled(scale)))
        };
        let boxes = annotation.object.into_iter().map(boxed).collect::<Result<Vec<_>>>()?;
        ensure!(boxes.len() < 256, "it is past the limit of 255 boxes");
        Ok(Self { jpeg: encode_jpeg(&image, 92), boxes })
    }

    /// Nearly all of it or only its labels, as the finder looks, turned some way within `size`.
    pub fn photo(&self, size: (usize, usize), rng: &mut Rng) -> Photo {
        let (mut image, mut boxes) = (decoded(&self.jpeg), self.boxes.clone());
        for _ in 0..*rng.pick(&[0, 0, 0, 0, 1, 2, 3]) {
            let height = image.height() as f32;
            image = imageops::rotate90(&image);
            for (_, rect) in &mut boxes {
                *rect = Rect::new(height - rect.y1, rect.x0, height - rect.y0, rect.x1);
            }
        }
        let frame = Rect::of_size(image.dimensions());
        let labels =
            boxes.iter().filter(|(class, _)| *class == Class::Label).map(|(_, rect)| *rect);
        let inner = labels.reduce(Rect::union).unwrap_or(frame);
        let reach = if rng.chance(0.6) { 0.7..1.0 } else { 0.0..0.4 };
        let mut edge =
            |inner: f32, outer: f32| inner + (outer - inner) * rng.between(reach.start, reach.end);
        let region = Rect::new(
            edge(inner.x0, 0.0),
            edge(inner.y0, 0.0),
            edge(inner.x1, frame.x1),
            edge(inner.y1, frame.y1),
        )
        .intersection(frame);
        let scale = (size.0 as f32 / region.width()).min(size.1 as f32 / region.height());
        let placed = |(class, rect): (Class, Rect)| {
            (class, rect.shifted(region.origin() * -1.0).scaled(scale))
        };
        Photo::of_boxes(
            resize(&image, region, scaled_size(region, scale)),
            boxes.into_iter().map(placed),
        )
    }
}

impl Transcribed {
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        read_all(folder, "json", |json, jpeg| {
            Encoded::open(&jpeg)?.decode(1.0)?;
            let line =
                |ConfirmedLine { text, place: [x, y, width, height, angle], by_hand }| Line {
                    text,
                    place: TurnedRect { centre: Point::new(x, y), width, height, angle },
                    by_hand: Vec::from_iter(by_hand.then_some((0.0, 1.0))),
                };
            Ok(Self {
                jpeg,
                lines: serde_json::from_str::<Vec<_>>(json)?.into_iter().map(line).collect(),
            })
        })
    }

    pub fn image(&self) -> GrayImage {
        grey(&decoded(&self.jpeg))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const XML: &str = "<annotation verified=\"yes\"><folder>a</folder><size><width>200</width>\
        <height>100</height></size><object><name>Label</name><pose>Unspecified</pose><bndbox>\
        <xmin>20</xmin><ymin>10.0</ymin><xmax>80</xmax><ymax>40</ymax></bndbox></object></annotation>";

    fn read(xml: &str) -> Result<Vec<Boxed>> {
        let folder = tempfile::tempdir()?;
        let is_label = |x, y| (20..80).contains(&x) && (10..40).contains(&y);
        let image = RgbImage::from_fn(200, 100, |x, y| [u8::from(is_label(x, y)) * 255; 3].into());
        fs::create_dir(folder.path().join("JPEGImages"))?;
        fs::write(folder.path().join("JPEGImages/a.JPG"), encode_jpeg(&image, 95))?;
        fs::write(folder.path().join("a.XML"), xml)?;
        Boxed::all_in(folder.path())
    }

    #[test]
    fn a_box_stays_on_its_label_however_the_photo_is_cut_and_turned() {
        let saved =
            format!("\u{feff}<?xml version=\"1.0\"?>\r\n{}", XML.replace(">20<", ">\r\n 20 <"));
        let (boxed, rng) = (read(&saved).unwrap(), &mut Rng::with_seed(1));
        for photo in (0..50).map(|_| boxed[0].photo((320, 224), rng)) {
            let is_right = |(x, y, pixel): &(u32, u32, &image::Rgb<u8>)| {
                let point = Point::new(*x as f32 + 0.5, *y as f32 + 0.5);
                photo.object_at(point).is_some() == (pixel.0[0] > 127)
            };
            let right = photo.image.enumerate_pixels().filter(is_right).count();
            assert!(right * 3 * 100 > photo.image.len() * 97);
        }
    }

    #[test]
    fn boxes_of_other_things_or_for_another_size_are_refused() {
        for (old, new, cause) in [("Label", "insect", "neither"), ("200", "400", "400 × 100")] {
            let refusal = read(&XML.replace(old, new)).err().unwrap();
            assert!(format!("{refusal:#}").contains(cause), "{refusal:#}");
        }
    }
}
