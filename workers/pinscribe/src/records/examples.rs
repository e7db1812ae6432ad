//! `pinscribe examples`.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use anstream::println;
use anyhow::{Context, Result, ensure};
use clap::Args;
use pinscribe_catalog::Collection;
use pinscribe_catalog::standing::Review;
use pinscribe_imaging::codec::Encoded;
use pinscribe_proto::{Bundle, Label, Photo, Rect};
use pinscribe_stages::ocr::lines_saying;
use serde_json::json;

use crate::place::{Place, PlaceOptions};

/// One decision may cover thousands of labels, which would teach the reader only that text.
const MOST_COPIES: usize = 10;

#[derive(Args)]
pub struct Options {
    /// The folder to make
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    place: PlaceOptions,
}

/// The labels of a photo whose boxes a person has mended, once none of them is open.
fn mended_boxes(collection: &Collection, photo: &Photo) -> Option<Vec<Rect>> {
    let (mut boxes, mut is_mended) = (vec![], false);
    for label in &photo.labels {
        let standing = collection.standing(label);
        let is_removed = standing.review == Some(Review::Removed);
        if standing.needs_review {
            return None;
        }
        is_mended |= is_removed || label.crop.is_none();
        boxes.extend(label.bounds.filter(|_| !is_removed));
    }
    is_mended.then_some(boxes)
}

fn pascal_voc(photo: &Photo, labels: &[Rect], thumbnail: &[u8]) -> Result<String> {
    let (width, height) = Encoded::open(thumbnail)?.size;
    let mut xml = format!(
        "<annotation>\n<filename>{}.jpg</filename>\n\
         <size><width>{width}</width><height>{height}</height><depth>3</depth></size>\n",
        photo.image_id
    );
    for (name, boxes) in [("label", labels), ("ruler", &photo.rulers)] {
        for rect in boxes {
            let [x0, y0, x1, y1] = [rect.x0, rect.y0, rect.x1, rect.y1]
                .map(|edge| (edge * width as f32 / photo.width as f32).round());
            writeln!(
                xml,
                "<object><name>{name}</name><bndbox><xmin>{x0}</xmin><ymin>{y0}</ymin>\
                 <xmax>{x1}</xmax><ymax>{y1}</ymax></bndbox></object>"
            )?;
        }
    }
    Ok(xml + "</annotation>\n")
}

fn confirmed_lines(label: &Label, text: &str) -> Vec<serde_json::Value> {
    let lines = lines_saying(label, text).into_iter().map(|(line, text)| {
        let place = line.place.unwrap_or_default();
        let by_hand = line.handwriting.iter().sum::<f32>() > line.handwriting.len() as f32 / 2.0;
        let place = [place.centre_x, place.centre_y, place.width, place.height, place.angle];
        json!({"text": text, "place": place, "by_hand": by_hand})
    });
    lines.collect()
}

pub async fn run(Options { out, place }: Options) -> Result<()> {
    let is_free = fs::read_dir(&out).map_or(!out.exists(), |mut files| files.next().is_none());
    ensure!(is_free, "{} is in use; name a new folder", out.display());
    let place = Place::open(place).await?;
    let collection = place.collection().await?;
    let write = |name: String, bytes: &[u8]| {
        let path = out.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&out))
            .and_then(|()| fs::write(&path, bytes))
            .with_context(|| format!("cannot write {}", path.display()))
    };
    let (mut copies, mut photos, mut lines) = (HashMap::<String, usize>::new(), 0, 0);
    for image in collection.holdings.distinct_images() {
        let Some(photo) = collection.photo_of(image)? else { continue };
        let mut confirmed = vec![];
        for (at, label) in photo.labels.iter().enumerate() {
            let standing = collection.standing(label);
            let found = match standing.review {
                Some(Review::Confirmed) => confirmed_lines(label, standing.consensus),
                _ => continue,
            };
            let taken = copies.entry(standing.consensus.into()).or_default();
            if *taken < MOST_COPIES && !found.is_empty() {
                (*taken, lines) = (*taken + 1, lines + found.len());
                confirmed.push((at, json!(found)));
            }
        }
        let boxes = mended_boxes(&collection, &photo);
        if confirmed.is_empty() && boxes.is_none() {
            continue;
        }
        let bundle: Bundle = place.ledger().store.get(&photo.bundle).await?;
        for (at, found) in confirmed {
            let name = format!("lines/{}", photo.labels[at].id);
            write(format!("{name}.jpg"), &bundle.crops[at])?;
            write(format!("{name}.json"), found.to_string().as_bytes())?;
        }
        if let Some(boxes) = boxes {
            let xml = pascal_voc(&photo, &boxes, &bundle.thumbnail)?;
            write(format!("boxes/{}.jpg", photo.image_id), &bundle.thumbnail)?;
            write(format!("boxes/{}.xml", photo.image_id), xml.as_bytes())?;
            photos += 1;
        }
    }
    ensure!(photos + lines > 0, "nobody has confirmed a text or mended a box yet");
    println!("confirmed lines: {lines}, photos with mended boxes: {photos}");
    Ok(())
}
