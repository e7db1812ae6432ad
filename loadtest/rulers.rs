//! Times the reading of scale on one core, beyond decoding, as the library of references grows.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use pinscribe_imaging::codec::{Encoded, encode_jpeg};
use pinscribe_imaging::geometry::Point;
use pinscribe_proto::{Method, Photo, Stage};
use pinscribe_runtime::assets::Assets;
use pinscribe_runtime::references::{self, File};
use pinscribe_stages::references::{Annotation, Outline};
use pinscribe_stages::{Models, Tools, detect, scale};
use pinscribe_synth::{Card, Chance, Class, Design, Generator, Graduation, Laid, Rng};

const FEW: usize = 7;
const MANY: usize = 500;
const SHEETS: usize = 21;

#[derive(Parser)]
struct Options {
    /// The absolute path of a folder of your own sheets [default: generated ones]
    #[arg(long, requires = "rulers")]
    photos: Option<PathBuf>,
    /// The absolute path of the folder of their references, to which generated ones are added
    #[arg(long, requires = "photos")]
    rulers: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// Designs that differ in little but their owner's name, as real ones do.
fn ruler(generator: &Generator, number: usize) -> Card {
    let rng = &mut Rng::with_seed(number as u64);
    let metric = Graduation { word: rng.pick::<&str>(&["cm", ""]), ..Graduation::CENTIMETRES };
    let design = *rng.pick(&[
        Design::Edge(metric),
        Design::Blocks(metric),
        Design::BothEdges(metric, Graduation::INCHES),
    ]);
    let owner = String::from_iter((0..rng.usize(8..18)).map(|_| rng.alphabetic()));
    generator.graduated(design, 100.0, &owner, rng)
}

fn reference(generator: &Generator, number: usize) -> Result<File> {
    let (ruler, centre) = (&ruler(generator, number), Point::new(400.0, 110.0));
    let laid = Laid { ruler, centre, angle: 0.0, px_per_cm: 60.0 };
    let photo = generator.sheet((800, 400), &[laid], &mut Rng::with_seed(1));
    let bounds =
        photo.objects.iter().find(|object| object.class == Class::Ruler).unwrap().place.bounds();
    let ends = [-300.0, 300.0].map(|x| Point::new(centre.x + x, bounds.y0 + 6.0));
    let annotation = Annotation {
        name: format!("design {number}"),
        outline: Outline::Box(bounds),
        ends,
        cm: 10.0,
    };
    Ok(File::of(&annotation.reference(&encode_jpeg(&photo.image, 90))?))
}

fn sheet(generator: &Generator, number: usize) -> Vec<u8> {
    let rng = &mut Rng::with_seed(1000 + number as u64);
    let (ruler, angle) = (&ruler(generator, number % FEW), rng.between(-3.1, 3.1));
    let laid =
        Laid { ruler, centre: Point::new(900.0, 500.0), angle, px_per_cm: rng.between(50.0, 65.0) };
    encode_jpeg(&generator.sheet((1800, 2700), &[laid], rng).image, 90)
}

fn main() -> Result<()> {
    let (options, generator) = (Options::parse(), &Generator::default());
    Assets::new(Some(pinscribe_rig::MODELS.clone()), true, &|_| ()).load_runtime()?;
    let tools = &mut Tools::new(Models::built_in().into());
    tools.try_out(Stage::Scale)?;
    let (sheets, mut files): (Vec<_>, _) = match options.photos.zip(options.rulers) {
        Some((photos, rulers)) => {
            let sheets = photos.read_dir()?.map(|entry| std::fs::read(entry?.path()));
            (sheets.collect::<std::io::Result<_>>()?, references::read_folder(&rulers)?)
        }
        None => ((0..SHEETS).map(|number| sheet(generator, number)).collect(), vec![]),
    };
    let few = files.len().max(FEW);
    let more = (files.len()..).filter_map(|number| reference(generator, number).ok());
    files.extend(more.take(MANY.saturating_sub(files.len())));
    println!("references | ms to load | mean ms a sheet | most ms | with a scale | by a reference");
    for count in [0, few, files.len()] {
        let started = Instant::now();
        let library = references::opened(&files[..count])?;
        let (loading, mut times, mut methods) = (started.elapsed().as_millis(), vec![], vec![]);
        for file in &sheets {
            let (encoded, mut photo) = (Encoded::open(file)?, Photo::default());
            let (image, started) = (detect::working_image(&encoded)?, Instant::now());
            scale::run_alone(tools, &mut photo, (&encoded, &image), &library)?;
            times.push(started.elapsed().as_secs_f32() * 1000.0);
            methods.extend(photo.found_scale().map(|scale| scale.method()));
        }
        let (mean, most) = (
            times.iter().sum::<f32>() / times.len() as f32,
            times.iter().copied().fold(0.0, f32::max),
        );
        let matched = methods.iter().filter(|&&method| method == Method::Reference).count();
        println!(
            "{count} | {loading} | {mean:.0} | {most:.0} | {} of {} | {matched}",
            methods.len(),
            sheets.len()
        );
    }
    Ok(())
}
