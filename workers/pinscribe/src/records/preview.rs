//! `pinscribe preview`.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anstream::println;
use anyhow::{Result, anyhow};
use clap::Args;
use futures_util::{StreamExt, stream};
use pinscribe_catalog::collection::Dossier;
use pinscribe_catalog::export::spreadsheet::{header_line, line, text_cell};
use pinscribe_catalog::{Collection, Holdings};
use pinscribe_fields::Term;
use pinscribe_proto::{Photo, Sighting};
use pinscribe_runtime::options::ModelOptions;
use pinscribe_runtime::{Budget, Compute, Progress, sources};
use pinscribe_stages::{give_ids, ingest, reduce, run_all};

use super::withdraw::of_batch;
use crate::place::{Place, PlaceOptions};
use crate::progress::Bar;
use crate::run::{MOST_DEFAULT_THREADS, load_models};
use crate::say;
use crate::transcripts::draft_over_own;

const COLUMNS: [&str; 7] =
    ["specimen", "catalogNumber", "images", "term", "before", "after", "exported"];

#[derive(Args)]
pub struct Options {
    /// The CSV table of differences to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Only the photos of this batch or folder
    #[arg(long, value_name = "NAME")]
    batch: Option<String>,
    /// Read at most this many photos, evenly spaced
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    sample: u32,
    #[command(flatten, next_help_heading = "Models")]
    models: ModelOptions,
    #[command(flatten)]
    place: PlaceOptions,
}

struct Reader<'a> {
    place: &'a Place,
    compute: Compute,
    files: Budget,
    pixels: Budget,
}

impl Reader<'_> {
    async fn read_again(&self, seen: &Sighting) -> Result<Photo> {
        let earlier = self.place.ledger().catalogue.photo_of(seen)?;
        let _file_room = self.files.take(seen.size).await;
        let file = match self.place {
            Place::Folder(..) => sources::at(&seen.location).await?.read().await,
            Place::Workers(_, storage, _) => storage.original(seen).await,
        };
        let file = file.map_err(|cause| anyhow!(cause))?;
        let skipped = Vec::from_iter(earlier.recipe.iter().flat_map(|recipe| recipe.skipped()));
        let bytes = file.clone();
        let mut photo = self
            .compute
            .run(move |tools| ingest::run(&bytes, &tools.models.recipe(&skipped)))
            .await??;
        anyhow::ensure!(photo.image_id == seen.image_id, "the file has changed");
        let _pixel_room = self.pixels.take(ingest::decoded_bytes(&file)?).await;
        let mut photo = self
            .compute
            .run(move |tools| run_all(tools, &mut photo, &file, &Default::default()).map(|_| photo))
            .await??;
        give_ids(&mut photo, Some(&earlier));
        Ok(photo)
    }
}

fn differences(before: &Dossier, after: &Dossier) -> Vec<Vec<u8>> {
    let terms =
        BTreeSet::from_iter(before.record.values.keys().chain(after.record.values.keys()).copied());
    let values = terms.into_iter().filter(|term| *term != Term::EventId).map(|term| {
        let [old, new] =
            [before, after].map(|dossier| dossier.record.get(term).unwrap_or_default().to_owned());
        let is_exported =
            before.exported.as_ref().is_some_and(|exported| exported.get(term).is_some());
        (term.name(), old, new, is_exported)
    });
    let [old, new] = [before, after].map(|dossier| {
        Vec::from_iter(dossier.record.problems.iter().map(ToString::to_string)).join(" | ")
    });
    let images =
        Vec::from_iter(before.specimen.images.iter().map(|seen| seen.path.as_str())).join(" | ");
    let number = before.record.get(Term::CatalogNumber).unwrap_or_default();
    let changed =
        values.chain([("reasons", old, new, false)]).filter(|(_, old, new, _)| old != new);
    let row = |(term, old, new, is_exported): (&str, String, String, bool)| {
        line(
            [
                before.specimen.id.as_str(),
                number,
                &images,
                term,
                &old,
                &new,
                if is_exported { "yes" } else { "no" },
            ]
            .map(text_cell),
        )
    };
    changed.map(row).collect()
}

pub async fn run(options: Options) -> Result<ExitCode> {
    let header = header_line(&COLUMNS);
    let mut draft = draft_over_own(&options.out, &header)?;
    let models = tokio::task::block_in_place(|| load_models(&options.models, true))?;
    let compute = Compute::new(models, options.models.threads(MOST_DEFAULT_THREADS))?;
    let place = &Place::open(options.place).await?;
    let before = place.collection().await?;
    let all = Vec::from_iter(before.holdings.distinct_images());
    let all = options.batch.map_or(Ok(all.clone()), |batch| of_batch(all, &batch))?;
    let count = all.len().min(options.sample as usize);

    let reader = &Reader { place, compute, files: Budget::of_files(), pixels: Budget::of_pixels() };
    let (bar, mut replacements) = (Bar::new(), HashMap::new());
    bar.start("photos", count);
    let chosen = (0..count).map(|at| all[at * all.len() / count]);
    let reading =
        stream::iter(chosen).map(|seen| async move { (seen, reader.read_again(seen).await) });
    let mut reading = reading.buffer_unordered(reader.compute.queue_length());
    while let Some((seen, photo)) = reading.next().await {
        match photo {
            Ok(photo) => drop(replacements.insert(photo.image_id.clone(), photo)),
            Err(cause) => bar.say(&format!("failed: {}: {cause:#}", seen.path)),
        }
        bar.advance();
    }
    drop(bar);

    let (read, catalogue) = (replacements.len(), &before.catalogue);
    let holdings = Holdings::clone(&before.holdings);
    let clustering = reduce::run(catalogue, &holdings, &before.journal.decisions, &replacements)?;
    let after = Collection::with_replacements(
        place.ledger(),
        before.journal.clone(),
        holdings,
        clustering,
        replacements,
    )
    .await?;
    draft.write(|file| file.write_all(header.as_bytes()))?;
    let (mut specimens, mut lines) = (0, 0);
    for places in before.chunks() {
        let both = before.map(&places, Ok)?.into_iter().zip(after.map(&places, Ok)?);
        for found in both
            .map(|(before, after)| differences(&before, &after))
            .filter(|found| !found.is_empty())
        {
            (specimens, lines) = (specimens + 1, lines + found.len());
            draft.write(|file| file.write_all(&found.concat()))?;
        }
    }
    draft.publish()?;
    println!(
        "photos: {read} of {} read again; {lines} differences in {specimens} specimens",
        all.len()
    );
    say("nothing was stored");
    Ok(ExitCode::from(u8::from(read < count)))
}
