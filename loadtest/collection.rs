//! A generated collection, written straight into a result folder's log.

use std::path::Path;

use pinscribe_catalog::{ResultFolder, ids};
use pinscribe_imaging::codec::encode_jpeg;
use pinscribe_imaging::geometry::Rect;
use pinscribe_imaging::resample::resize;
use pinscribe_proto::entry::Event;
use pinscribe_proto::{
    Bundle, Code, Flag, Kind, Label, Layout, Line, Photo, Placement, Sighting, TurnedRect,
};
use pinscribe_synth::{Generator, Reading, Rng, misread};

const NOISE: f32 = 0.002;
const EVENT: &str =
    "{country}, {place}|{site}, {elevation}|{1-28}.{roman}.{1900-1949}|leg. {person}";
const DETERMINATION: &str = "{genus} {species} {sex}|det. {person} {1950-2020}";
const SPECIMENS_AN_EVENT: u64 = 8;
const COMMON_TAXA: u64 = 5;
const SPECIMENS_A_TAXON: u64 = 40;

/// With its lines, so that the message is as large as a real one.
fn label(id: String, Reading { text, confidences }: Reading) -> Label {
    let place =
        Some(TurnedRect { centre_x: 1.0, centre_y: 1.0, width: 1.0, height: 1.0, angle: 1.0 });
    let line = |text: &str| {
        let values = vec![1.0; text.chars().count()];
        Line { place, text: text.into(), confidences: values.clone(), handwriting: values }
    };
    let layout = Layout { lines: text.lines().map(line).collect(), codes: vec![], paper: place };
    Label { id, text, confidences, layout: Some(layout), upright: place, ..Label::default() }
}

/// An event, a determination and a catalogue number. `for_review` is the bundle of every photo.
/// With it, a tenth of the specimens share a few determinations, and many labels need review.
fn specimen(generator: &Generator, number: u64, for_review: Option<&str>) -> [Event; 2] {
    let is_common = for_review.is_some() && number.is_multiple_of(10);
    let taxon = if is_common { number % (10 * COMMON_TAXA) } else { number / SPECIMENS_A_TAXON };
    let (image_id, rng) = (ids::image(&number.to_le_bytes()), &mut Rng::with_seed(number));
    let worded = |template, seed| {
        generator.worded(template, &mut Rng::with_seed(Rng::with_seed(seed).u64(..)))
    };
    let texts =
        [worded(EVENT, 2 * (number / SPECIMENS_AN_EVENT)), worded(DETERMINATION, 2 * taxon + 1)];
    let code = format!("ZMX{:08}", 1_000_000 + number);
    let sure = Reading { confidences: vec![1.0; code.len()], text: code.clone() };
    let readings = texts.map(|text| misread(&text, NOISE, rng)).into_iter().chain([sure]);
    let mut labels = Vec::from_iter(
        (1..).zip(readings).map(|(serial, reading)| label(ids::label(&image_id, serial), reading)),
    );
    labels[2].codes.push(Code { format: "qr".into(), text: code });
    labels[2].set_kind(Kind::Identifier);
    if for_review.is_some() {
        labels
            .iter_mut()
            .filter(|label| label.confidence() < 0.9)
            .for_each(|label| label.flag(Flag::Doubtful));
        labels.iter_mut().for_each(|label| label.upright = None);
        if is_common || taxon.is_multiple_of(3) {
            labels[1].flag(Flag::DoubtfulBox);
        }
    }
    let path = format!("/archive/drawer-{}/{number}.jpg", number / 400);
    let placement = Some(Placement { key: format!("image:{image_id}"), ..Placement::default() });
    let photo = Photo {
        image_id: image_id.clone(),
        labels,
        bundle: for_review.unwrap_or_default().into(),
        width: 1600,
        height: 1200,
        ..Photo::default()
    };
    let seen =
        Sighting { location: path.clone(), path, image_id, placement, ..Sighting::default() };
    [Event::Photo(photo), Event::Sighting(seen)]
}

pub fn write(folder: &Path, specimens: u64, for_review: bool) {
    let generator = Generator::default();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let folder = ResultFolder::open(folder).await.unwrap();
        let jpeg = |side| {
            encode_jpeg(
                &resize(
                    &generator.sample(1, 1).image,
                    Rect::new(800.0, 0.0, 1600.0, 450.0),
                    (side, side * 9 / 16),
                ),
                85,
            )
        };
        let bundle = Bundle { crops: vec![jpeg(600); 3], thumbnail: jpeg(512), strips: vec![] };
        let bundle = folder.ledger.store.put_bundle("shared", &bundle).await.unwrap();
        for numbers in Vec::from_iter(0..specimens).chunks(5000) {
            let events = numbers
                .iter()
                .flat_map(|&number| specimen(&generator, number, for_review.then_some(&bundle)));
            folder.ledger.record(events.map(Into::into).collect()).await.unwrap();
        }
    });
}
