//! `pinscribe taxa train`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anstream::println;
use anyhow::{Context, Result, ensure};
use clap::Args;
use pinscribe_catalog::store::encode;
use pinscribe_invertebrates::classifier::{self, Reference, Verdict};
use pinscribe_invertebrates::experiments::Score;
use pinscribe_invertebrates::taxon_key;
use pinscribe_proto::{Classifier, TaxaModel};
use pinscribe_survey::Model;

use super::Output;
use super::references::{ReferenceOptions, Viewed};
use crate::say;

const MOST_SUSPECTS_SHOWN: usize = 10;

#[derive(Args)]
pub struct Options {
    /// The file to write. It holds its network, and needs nothing beside it
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// The taxa that are the outputs of --network, one a line. The specimens then only calibrate it
    #[arg(long, value_name = "FILE", requires = "network")]
    classes: Option<PathBuf>,
    #[command(flatten)]
    references: ReferenceOptions,
}

fn read_classes(path: &Path, outputs: usize) -> Result<Vec<String>> {
    let text = std::fs::read_to_string(path)?;
    let names = text
        .trim_start_matches('\u{feff}')
        .split(['\r', '\n'])
        .map(str::trim)
        .filter(|name| !name.is_empty());
    let (names, mut keys) = (Vec::from_iter(names.map(String::from)), HashSet::new());
    ensure!(
        names.len() == outputs && outputs > 1,
        "it has {} names, and the network {outputs} outputs",
        names.len()
    );
    match names.iter().find(|name| !keys.insert(taxon_key(name))) {
        Some(twice) => anyhow::bail!("it has {twice} twice"),
        None => Ok(names),
    }
}

fn tell(
    classifier: &Classifier,
    viewed: &[Viewed],
    references: &[&Reference],
    verdicts: &[Option<Verdict>],
) {
    if classifier.of_several.is_none() {
        say(
            "the specimens are too few to calibrate the model, so every identification will need review",
        );
    }
    let all = viewed
        .iter()
        .zip(references)
        .zip(verdicts)
        .filter_map(|(both, verdict)| Some((both, verdict.as_ref()?)));
    if let Some(score) =
        Score::of(all.clone().map(|((_, reference), verdict)| (*reference, verdict)))
    {
        let [right, vouched, wrong] =
            [score.right, score.vouched, score.vouched_but_wrong].map(|share| 100.0 * share);
        println!(
            "on specimens that it was not given: {right:.1}% right, {vouched:.1}% need no review, and {wrong:.1}% of those are wrong"
        );
    }
    let suspects = all.filter(|((_, reference), verdict)| {
        verdict.qualm.is_none() && verdict.taxon != reference.taxon
    });
    for ((one, _), verdict) in suspects.take(MOST_SUSPECTS_SHOWN) {
        say(&format!(
            "worth a look: {} is filed as {}, and is more like {}",
            one.name, one.taxon, classifier.taxa[verdict.taxon]
        ));
    }
}

pub async fn run(Options { model, classes, references: options }: Options) -> Result<ExitCode> {
    ensure!(classes.is_some() || !options.is_empty(), "give a folder of reference specimens");
    let (started, output) =
        (Instant::now(), Output::at(&model, |file| Model::check(file.into()).is_ok())?);
    let (found, examiner) = (options.find().await?, options.examiner()?);
    let (embedder, length) = options.embedder()?;
    let read = |path: &PathBuf| {
        read_classes(path, length).with_context(|| format!("cannot use {}", path.display()))
    };
    let classes = classes.as_ref().map(read).transpose()?;

    let mut library = options.view(found, &examiner, &embedder).await?;
    if let Some(classes) = &classes {
        let keys: HashSet<_> = classes.iter().map(|name| taxon_key(name)).collect();
        library.keep_taxa("as they are none of the classes", |key, _| keys.contains(key));
    }
    let taxa = classes.clone().map_or_else(|| library.taxa(), Ok)?;
    let references = library.references(&taxa);
    let references = Vec::from_iter(&references);
    let (classifier, verdicts) = examiner.install(|| match classes {
        Some(_) => Ok(classifier::adopt(taxa, &references)),
        None => classifier::train(taxa, &references),
    })?;
    let (taxa, specimens) = (classifier.taxa.len(), verdicts.iter().flatten().count());
    let network = Some(embedder.network().clone());
    output.write(&encode(&TaxaModel {
        network,
        classifier: Some(classifier.clone()),
        frames: options.frames,
    }))?;
    println!(
        "learnt {taxa} taxa from {specimens} specimens in {:.1} s",
        started.elapsed().as_secs_f32()
    );
    tell(&classifier, &library.viewed, &references, &verdicts);
    Ok(ExitCode::from(u8::from(library.has_faults)))
}
