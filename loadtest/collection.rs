//! A generated collection, written straight into a result folder's log.

use std::path::Path;

use pinscribe_catalog::{ResultFolder, ids};
use pinscribe_proto::entry::Event;
use pinscribe_proto::{Code, Kind, Label, Layout, Line, Photo, Placement, Sighting, TurnedRect};
use pinscribe_synth::{Generator, Reading, Rng, misread};

const NOISE: f32 = 0.002;
const EVENT: &str =
    "{country}, {place}|{site}, {elevation}|{1-28}.{roman}.{1900-1949}|leg. {person}";
const DETERMINATION: &str = "{genus} {species} {sex}|det. {person} {1950-2020}";
const SPECIMENS_AN_EVENT: u64 = 8;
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

/// An event, a determination and a catalogue number.
fn specimen(generator: &Generator, number: u64) -> [Event; 2] {
    let (image_id, rng) = (ids::image(&number.to_le_bytes()), &mut Rng::with_seed(number));
    let worded = |template, seed| {
        generator.worded(template, &mut Rng::with_seed(Rng::with_seed(seed).u64(..)))
    };
    let texts = [
        worded(EVENT, 2 * (number / SPECIMENS_AN_EVENT)),
        worded(DETERMINATION, 2 * (number / SPECIMENS_A_TAXON) + 1),
    ];
    let code = format!("ZMX{:08}", 1_000_000 + number);
    let sure = Reading { confidences: vec![1.0; code.len()], text: code.clone() };
    let readings = texts.map(|text| misread(&text, NOISE, rng)).into_iter().chain([sure]);
    let mut labels = Vec::from_iter(
        (1..).zip(readings).map(|(serial, reading)| label(ids::label(&image_id, serial), reading)),
    );
    labels[2].codes.push(Code { format: "qr".into(), text: code });
    labels[2].set_kind(Kind::Identifier);
    let path = format!("s3://archive/drawer-{}/{number}.jpg", number / 400);
    let placement = Some(Placement { key: format!("image:{image_id}"), ..Placement::default() });
    let photo = Photo { image_id: image_id.clone(), labels, ..Photo::default() };
    let seen =
        Sighting { location: path.clone(), path, image_id, placement, ..Sighting::default() };
    [Event::Photo(photo), Event::Sighting(seen)]
}

pub fn write(folder: &Path, specimens: u64) {
    let generator = Generator::default();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let folder = ResultFolder::open(folder).await.unwrap();
        for numbers in Vec::from_iter(0..specimens).chunks(5000) {
            let events = numbers.iter().flat_map(|&number| specimen(&generator, number));
            folder.ledger.record(events.map(Into::into).collect()).await.unwrap();
        }
    });
}
