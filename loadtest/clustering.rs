//! Load tests of clustering, on generated readings. `docs/measurements.md` has the commands.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::{Parser, ValueEnum};
use object_store::prefix::PrefixStore;
use pinscribe_catalog::{Fence, Ledger, Store, ids};
use pinscribe_proto::entry::Event;
use pinscribe_proto::{Label, Photo, Placement, Sighting};
use pinscribe_rig::{Rig, finish, until};
use pinscribe_synth::{Generator, Reading, Rng, misread};
use pinscribe_text::cluster::{Clusterer, Names, Placer, Transcript};
use serde_json::json;

/// With this many slips a character, about three labels in ten are a reading of their own.
const NOISE: f32 = 0.008;
const LABELS_A_PHOTO: usize = 3;

#[derive(Parser)]
struct Options {
    #[arg(default_value = "command")]
    scenario: Scenario,
    #[arg(long, default_value_t = 1_000_000)]
    labels: usize,
    /// What a tenth of the labels are
    #[arg(long, default_value = "ordinary")]
    tenth: Tenth,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Scenario {
    /// `pinscribe cluster` on JSON Lines with confidences, from start to finish. Needs GNU time
    Command,
    /// The global pass alone, and then placing new labels one at a time
    Place,
    /// From starting `pinscribe-reduce` to its first pass, without its catalogue and with it
    Restart,
}

#[derive(Clone, Copy, ValueEnum)]
enum Tenth {
    Ordinary,
    OneLabel,
    OneSeries,
}

/// A few wordings have thousands of copies, and many have one.
fn readings(options: &Options, seed: u64) -> impl Iterator<Item = Reading> {
    let (generator, mut rng) = (Generator::default(), Rng::with_seed(seed));
    let (wordings, tenth) = (options.labels as f64 / 8.0, options.tenth);
    (0..).map(move |number: u64| {
        let wording = (rng.f64().powi(3) * wordings) as u64;
        let text = match tenth {
            Tenth::OneLabel if number.is_multiple_of(10) => {
                "Coll. Staudinger\nZool. Mus. Berlin".into()
            }
            Tenth::OneSeries if number.is_multiple_of(10) => {
                format!("Zool. Mus. Berlin\nLepidoptera No. {}", 100_000 + number / 10)
            }
            _ => generator.wording(&mut Rng::with_seed(Rng::with_seed(wording).u64(..))),
        };
        misread(&text, NOISE, &mut rng)
    })
}

fn main() {
    let options = Options::parse();
    match options.scenario {
        Scenario::Command => command(&options),
        Scenario::Place => place(&options),
        Scenario::Restart => restart(&options),
    }
}

fn command(options: &Options) {
    let (folder, mut distinct) = (tempfile::tempdir().unwrap(), HashSet::new());
    let mut file = BufWriter::new(File::create(folder.path().join("in.jsonl")).unwrap());
    for (id, Reading { text, confidences }) in readings(options, 1).take(options.labels).enumerate()
    {
        let text_json = json!(text);
        writeln!(
            file,
            r#"{{"id":{id},"text":{text_json},"character_confidences":{confidences:?}}}"#
        )
        .unwrap();
        distinct.insert(text);
    }
    file.flush().unwrap();
    let mut time = std::process::Command::new("time");
    time.args(["--format", "%e s, %M kB at most", env!("CARGO_BIN_EXE_pinscribe")]);
    time.args(["cluster", "in.jsonl", "--out", "out"]).current_dir(&folder);
    print!("distinct readings: {}, {}", distinct.len(), finish(&mut time, 0));
}

fn transcript(Reading { text, confidences }: &Reading) -> Transcript<'_> {
    Transcript { text, confidences, ..Transcript::default() }
}

fn place(options: &Options) {
    let mut clusterer = Clusterer::default();
    readings(options, 1).take(options.labels).for_each(|new| clusterer.add(transcript(&new)));
    let started = Instant::now();
    let mut placer = Placer::from(clusterer.finish(&Names::new()));
    println!("global pass: {:.2?}, {} clusters", started.elapsed(), placer.clusters());
    let time = |new: Reading| {
        let started = Instant::now();
        placer.place(transcript(&new));
        started.elapsed()
    };
    let mut times: Vec<Duration> = readings(options, 2).take(10_000).map(time).collect();
    times.sort_unstable();
    println!(
        "placing: median {:.1?}, 99% {:.1?}, slowest {:.1?}",
        times[5000], times[9900], times[9999]
    );
}

fn photo(number: usize, readings: &mut impl Iterator<Item = Reading>) -> [Event; 2] {
    let (image_id, path) =
        (ids::image(&number.to_le_bytes()), format!("s3://archive/{number}.jpg"));
    let label = |(serial, Reading { text, confidences })| Label {
        id: ids::label(&image_id, serial),
        text,
        confidences,
        ..Label::default()
    };
    let labels = (1..).zip(readings.take(LABELS_A_PHOTO)).map(label).collect();
    let placement = Some(Placement { key: format!("image:{image_id}"), ..Placement::default() });
    let photo = Photo { image_id: image_id.clone(), labels, ..Photo::default() };
    let seen =
        Sighting { location: path.clone(), path, image_id, placement, ..Sighting::default() };
    [Event::Photo(photo), Event::Sighting(seen)]
}

fn restart(options: &Options) {
    let mut rig = Rig::new(env!("CARGO_BIN_EXE_pinscribe"), "");
    rig.run(&["setup"]);
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let store = Store::new(Arc::new(PrefixStore::new(rig.bucket(), "results")));
        let ledger =
            Ledger::open(store, &rig.path("writer.sqlite"), Fence::CreateOnly).await.unwrap();
        let mut readings = readings(options, 1);
        for numbers in Vec::from_iter(0..options.labels / LABELS_A_PHOTO).chunks(256) {
            let events = numbers.iter().flat_map(|&number| photo(number, &mut readings));
            ledger.record(events.map(Into::into).collect()).await.unwrap();
        }
    });
    for state in ["without its catalogue", "with its catalogue"] {
        let started = Instant::now();
        rig.start(&["reduce"]);
        until("the pass is done", || !rig.status()["collection"].is_null());
        let (_, usage) = rig.usage().find(|(name, ..)| *name == "reduce").unwrap();
        println!(
            "{state}: {:.1?}, {:.0} MB, {}",
            started.elapsed(),
            usage.most_megabytes,
            rig.status()["collection"]
        );
        rig.signal("reduce", "TERM");
        rig.await_end("reduce");
    }
}
