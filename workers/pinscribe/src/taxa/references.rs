//! Reference specimens, and the network that turns their frames into views.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum, value_parser};
use futures_util::{StreamExt, TryStreamExt, stream};
use pinscribe_catalog::{Journal, Ledger};
use pinscribe_fleet::Storage;
use pinscribe_fleet::settings::Connection;
use pinscribe_invertebrates::classifier::{FEWEST_SPECIMENS, Reference, taxa_of};
use pinscribe_invertebrates::{Embedder, View, networks, taxon_key};
use pinscribe_proto::{Animal, Pixels, Qualm, TaxaNetwork, plain_name};
use pinscribe_runtime::Progress;
use pinscribe_runtime::assets::USUAL_BACKBONE;
use pinscribe_runtime::options::ModelOptions;
use pinscribe_survey::{Examiner, Layout, Reader, Rules, Shelf, Status, from_locations, shelf};

use super::{MOST_FRAMES, complain, open_folder};
use crate::progress::Bar;
use crate::run::{MOST_DEFAULT_THREADS, load_models};
use crate::say;

#[derive(Clone, Copy, ValueEnum)]
enum Scaling {
    /// Less ImageNet's means and over its deviations, as in PyTorch
    Imagenet,
    /// From -1 to 1, as in Keras's InceptionV3
    Inception,
    /// Blue, green and red less ImageNet's means, as in Keras's ResNet-50
    Caffe,
    /// From 0 to 1
    Unit,
    /// From 0 to 255
    Raw,
}

#[derive(Args)]
#[command(mut_arg("no_second_reader", |option| option.hide(true)))]
pub struct ReferenceOptions {
    /// Folders or s3://bucket/prefix, laid out as TAXON/SPECIMEN/frames or as the machine does
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Each image is a specimen of its own
    #[arg(long)]
    one_frame_each: bool,
    /// Also the specimens that were confirmed in review, in this result folder. May be repeated
    #[arg(long, value_name = "DIR")]
    confirmed: Vec<PathBuf>,
    /// Also those that were confirmed in the workers' store
    #[arg(long)]
    confirmed_in_store: bool,
    /// The most frames of a specimen to learn from
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u32).range(1..=MOST_FRAMES))]
    pub frames: u32,
    /// A DINOv2: its name on the model hub, or a folder with config.json and model.safetensors
    #[arg(long, value_name = "NAME", default_value = USUAL_BACKBONE)]
    backbone: String,
    /// An ONNX network that was trained elsewhere, in place of the backbone
    #[arg(long, value_name = "FILE", requires = "pixels", conflicts_with = "backbone")]
    network: Option<PathBuf>,
    /// How that network takes its pixels
    #[arg(long, value_name = "SCALING", requires = "network")]
    pixels: Option<Scaling>,
    /// The side of its images, if it takes any size
    #[arg(long, value_name = "N", default_value_t = 224, value_parser = value_parser!(u32).range(16..=1024))]
    size: u32,
    #[command(flatten, next_help_heading = "Models")]
    models: ModelOptions,
    #[command(flatten)]
    connection: Connection,
}

pub struct Viewed {
    pub name: String,
    pub taxon: String,
    /// The same for one animal under several camera settings.
    specimen: [String; 3],
    setting: String,
    views: Vec<View>,
}

pub struct Library {
    pub viewed: Vec<Viewed>,
    pub has_faults: bool,
}

/// Each is filed as what it was confirmed to be.
async fn confirmed(ledger: &Ledger) -> Result<Vec<Animal>> {
    let (shelf, journal, rules) =
        (Shelf::of(&ledger.store).await?, Journal::of(&ledger.catalogue)?, Rules::default());
    let mut animals = vec![];
    for outcome in
        rules.outcomes(&shelf, &journal).iter().filter(|one| one.status == Status::Confirmed)
    {
        let whole = ledger.store.get(&shelf::key(outcome.animal())).await?;
        animals.push(Animal {
            filed_as: outcome.taxon.unwrap_or_default().into(),
            qualms: vec![],
            ..whole
        });
    }
    say(&format!("confirmed specimens: {}", animals.len()));
    Ok(animals)
}

impl ReferenceOptions {
    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty() && self.confirmed.is_empty() && !self.confirmed_in_store
    }

    pub fn examiner(&self) -> Result<Examiner> {
        Examiner::new(self.models.threads(MOST_DEFAULT_THREADS))
    }

    fn network(&self) -> Result<TaxaNetwork> {
        let (Some(path), Some(scaling)) = (&self.network, self.pixels) else {
            let [config, weights] = self.models.assets(&say).backbone(&self.backbone)?;
            return Ok(networks::dino(&config, &weights)?);
        };
        let pixels =
            [Pixels::Imagenet, Pixels::Inception, Pixels::Caffe, Pixels::Unit, Pixels::Raw]
                [scaling as usize];
        Ok(networks::foreign(std::fs::read(path)?, pixels, self.size)?)
    }

    /// With the length of its vectors.
    pub fn embedder(&self) -> Result<(Arc<Embedder>, usize)> {
        let name =
            self.network.as_ref().map_or(self.backbone.clone(), |path| path.display().to_string());
        tokio::task::block_in_place(|| {
            load_models(&self.models, false)?;
            let made = self.network().and_then(|network| Ok(Embedder::new(network)?));
            made.map(|(embedder, length)| (embedder.into(), length))
                .with_context(|| format!("cannot use {name}"))
        })
    }

    /// What people confirmed comes first, and so outranks the folder that an animal is in.
    pub async fn find(&self) -> Result<Vec<(Reader, Vec<Animal>)>> {
        let mut all = vec![];
        for dir in &self.confirmed {
            all.push((from_locations(), confirmed(&open_folder(dir).await?.ledger).await?));
        }
        if self.confirmed_in_store {
            let storage = Storage::open(&self.connection)?;
            storage.check_format().await?;
            all.push((storage.frames(), confirmed(&storage.follow().await?.ledger).await?));
        }
        if !self.inputs.is_empty() {
            let layout = Layout { is_one_frame_each: self.one_frame_each, px_per_mm: None };
            let animals = pinscribe_survey::find(&self.inputs, layout, say).await?;
            if let Some(loose) = animals.iter().find(|animal| animal.filed_as.is_empty()) {
                bail!(
                    "{} is in no taxon's folder; lay the frames out as TAXON/SPECIMEN/frames, or give --one-frame-each",
                    loose.name
                );
            }
            all.push((from_locations(), animals));
        }
        Ok(all)
    }

    pub async fn view(
        &self,
        found: Vec<(Reader, Vec<Animal>)>,
        examiner: &Examiner,
        embedder: &Arc<Embedder>,
    ) -> Result<Library> {
        let (bar, most, mut ids) = (Bar::new(), self.frames as usize, HashSet::new());
        let mut library = Library { viewed: vec![], has_faults: false };
        bar.start("specimens", found.iter().map(|(_, animals)| animals.len()).sum());
        for (read, animals) in found {
            let view = async |animal: Animal| {
                let (known_as, embedder) = (animal.id.clone(), embedder.clone());
                let fetched = examiner.fetch(animal, &read).await;
                anyhow::Ok((
                    known_as,
                    fetched
                        .measure_and(move |_, measured| Ok(embedder.views(&measured.shots(most))?))
                        .await,
                ))
            };
            let mut viewed = stream::iter(animals).map(view).buffered(examiner.queue_length());
            while let Some((known_as, (animal, views))) = viewed.try_next().await? {
                bar.advance();
                library.has_faults |= complain(&animal, |fault| bar.say(fault));
                let Some(views) = views else { continue };
                let unfit = animal
                    .qualms()
                    .find(|qualm| [Qualm::NothingSeen, Qualm::OnlyBubbles].contains(qualm));
                match unfit {
                    Some(why) => bar.say(&format!(
                        "left out: {}: {}",
                        animal.name,
                        plain_name(why.as_str_name())
                    )),
                    None if !known_as.is_empty() && known_as != animal.id => {
                        bar.say(&format!(
                            "left out: {}: its frames have changed since it was confirmed",
                            animal.name
                        ));
                    }
                    None => library
                        .viewed
                        .extend(ids.insert(animal.id.clone()).then(|| Viewed::of(animal, views))),
                }
            }
        }
        Ok(library)
    }
}

impl Viewed {
    fn of(animal: Animal, views: Vec<View>) -> Self {
        let folder = shelf::folder_name(&animal).to_owned();
        let specimen = [taxon_key(&animal.filed_as), animal.sample, folder];
        Self {
            name: animal.name,
            taxon: animal.filed_as,
            specimen,
            setting: animal.camera_setting,
            views,
        }
    }
}

impl Library {
    /// Says which taxa it leaves out.
    pub fn keep_taxa(&mut self, why: &str, is_kept: impl Fn(&str, usize) -> bool) {
        let mut counts = HashMap::<String, usize>::new();
        for [key, ..] in HashSet::<_>::from_iter(self.viewed.iter().map(|one| &one.specimen)) {
            *counts.entry(key.clone()).or_default() += 1;
        }
        let gone = Vec::from_iter(
            self.viewed
                .extract_if(.., |Viewed { specimen: [key, ..], .. }| !is_kept(key, counts[key])),
        );
        if !gone.is_empty() {
            say(&format!(
                "left out, {why}: {}",
                taxa_of(gone.iter().map(|one| one.taxon.as_str())).0.join(", ")
            ));
        }
    }

    /// Those that have enough specimens.
    pub fn taxa(&mut self) -> Result<Vec<String>> {
        self.keep_taxa(&format!("with fewer than {FEWEST_SPECIMENS} specimens"), |_, count| {
            count >= FEWEST_SPECIMENS
        });
        let taxa = taxa_of(self.viewed.iter().map(|one| one.taxon.as_str())).0;
        ensure!(taxa.len() >= 2, "it takes 2 taxa with {FEWEST_SPECIMENS} specimens or more each");
        Ok(taxa)
    }

    /// In their order. It gives up their views.
    pub fn references(&mut self, taxa: &[String]) -> Vec<Reference> {
        let places: HashMap<_, _> = taxa.iter().map(|name| taxon_key(name)).zip(0..).collect();
        let mut numbers = HashMap::new();
        let reference = |one: &mut Viewed| {
            let next = numbers.len();
            Reference {
                taxon: places[&one.specimen[0]],
                specimen: *numbers.entry(one.specimen.clone()).or_insert(next),
                setting: one.setting.clone(),
                views: std::mem::take(&mut one.views),
            }
        };
        self.viewed.iter_mut().map(reference).collect()
    }
}
