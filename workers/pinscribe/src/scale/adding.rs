//! `pinscribe scale add` and `import`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::println;
use anyhow::{Context, Result, anyhow};
use clap::Args;
use pinscribe_imaging::geometry::{Point, Rect};
use pinscribe_runtime::{labelme, references, sources};
use pinscribe_stages::references::{Annotation, Outline};

use crate::{printable, say};

#[derive(Args)]
pub struct Add {
    /// A photo, or s3://bucket/key
    image: String,
    /// What to call the design. It takes the place of any reference of that name
    #[arg(long)]
    name: String,
    /// The whole ruler, with its numerals and words [default: a band along the two ticks]
    #[arg(long = "box", value_name = "X0,Y0,X1,Y1", value_parser = numbers::<4>, allow_hyphen_values = true)]
    bounds: Option<[f32; 4]>,
    /// One tick, in pixels
    #[arg(long, value_name = "X,Y", value_parser = numbers::<2>, allow_hyphen_values = true)]
    from: [f32; 2],
    /// Another, far from the first
    #[arg(long, value_name = "X,Y", value_parser = numbers::<2>, allow_hyphen_values = true)]
    to: [f32; 2],
    /// The centimetres between the two
    #[arg(long, value_name = "N")]
    cm: f32,
    /// The folder of references. It is made if need be
    #[arg(long, value_name = "DIR")]
    rulers: PathBuf,
}

#[derive(Args)]
pub struct Import {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The folder of references. It is made if need be
    #[arg(long, value_name = "DIR")]
    rulers: PathBuf,
}

fn numbers<const N: usize>(text: &str) -> Result<[f32; N]> {
    let all = text
        .split(',')
        .map(|part| part.trim().parse().ok().filter(|number: &f32| number.is_finite()));
    let all = all.collect::<Option<Vec<_>>>().and_then(|all| all.try_into().ok());
    all.with_context(|| format!("give {N} numbers with commas between them"))
}

fn keep(annotation: &Annotation, file: &[u8], folder: &Path) -> Result<()> {
    let reference = annotation
        .reference(file)
        .with_context(|| format!("cannot make a reference of {:?}", annotation.name))?;
    let verb = if references::add_to_folder(folder, &reference)? { "replaced" } else { "added" };
    let px_per_cm = (annotation.ends[1] - annotation.ends[0]).length() / annotation.cm;
    println!("{verb} {}, at {px_per_cm:.1} pixels a centimetre", printable(&reference.name));
    Ok(())
}

pub async fn add(options: Add) -> Result<()> {
    let file = sources::at(&options.image)
        .await?
        .read()
        .await
        .map_err(|cause| anyhow!("{}: {cause}", options.image))?;
    let corners = options.bounds.map(|[x0, y0, x1, y1]| [Point::new(x0, y0), Point::new(x1, y1)]);
    let outline = corners.and_then(Rect::around).map_or(Outline::Unknown, Outline::Box);
    let ends = [options.from, options.to].map(|[x, y]| Point::new(x, y));
    keep(&Annotation { name: options.name, outline, ends, cm: options.cm }, &file, &options.rulers)
}

pub fn import(options: &Import) -> ExitCode {
    let mut failed = false;
    for path in &options.files {
        let outcomes = match labelme::read(path) {
            Ok((file, rulers)) => {
                rulers.iter().map(|ruler| keep(ruler, &file, &options.rulers)).collect()
            }
            Err(cause) => vec![Err(cause)],
        };
        for cause in outcomes.into_iter().filter_map(Result::err) {
            say(&format!("failed: {}: {cause:#}", path.display()));
            failed = true;
        }
    }
    ExitCode::from(u8::from(failed))
}
