//! `pinscribe describe`, and its options, which other commands take too.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anstream::println;
use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use pinscribe_catalog::profile::{LICENCES, LISTS, Profile};
use pinscribe_catalog::publish::METADATA;
use pinscribe_catalog::{Collection, Journal, Ledger, manifest};
use pinscribe_fields::Term;
use pinscribe_proto::act::Deed;
use pinscribe_proto::{Filing, Scope, Setting};

use crate::place::{Place, PlaceOptions};
use crate::{printable, say};

pub const LARGEST_LIST: u64 = 256 << 20;
const MOST_KEYS_SHOWN: usize = 5;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    description: DescriptionOptions,
    #[command(flatten)]
    place: PlaceOptions,
}

/// What bears on how a label is parsed.
#[derive(Args)]
#[command(next_help_heading = "The collection")]
pub struct ParserOptions {
    /// A regular expression for the museum's own catalogue numbers
    #[arg(long, value_name = "REGEX")]
    catalog_pattern: Option<String>,
    /// How to write them: {name} is a group of the pattern, and {name:7} its digits, padded to 7
    #[arg(long, value_name = "TEXT")]
    catalog_format: Option<String>,
    /// The museum's collectors and determiners. Other names go to review
    #[arg(long, value_name = "FILE")]
    people: Option<String>,
    /// The museum's taxa. Other names go to review
    #[arg(long, value_name = "FILE")]
    checklist: Option<String>,
}

/// All of these are kept in the store. An empty value takes one back.
#[derive(Args)]
pub struct DescriptionOptions {
    #[command(flatten)]
    parser: ParserOptions,
    /// A table of what is known by batch, specimen or image. May be repeated
    #[arg(long, value_name = "FILE")]
    manifest: Vec<PathBuf>,
    /// Where the photos are published under their file names, for associatedMedia
    #[arg(long, value_name = "URL")]
    media_url: Option<String>,
    #[command(flatten)]
    dataset: DatasetOptions,
}

/// What bears on how records are published.
#[derive(Args)]
pub struct DatasetOptions {
    /// Taxa whose localities, label texts and images are not exported
    #[arg(long, value_name = "FILE")]
    sensitive: Option<String>,
    #[arg(long, value_name = "CODE")]
    institution_code: Option<String>,
    #[arg(long, value_name = "CODE")]
    collection_code: Option<String>,
    /// The dataset's title, for an archive
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// What the dataset is, for an archive
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// The institution that publishes it
    #[arg(long, value_name = "NAME")]
    publisher: Option<String>,
    /// Whom to ask about it: Name <address>
    #[arg(long, value_name = "TEXT")]
    contact: Option<String>,
    #[arg(long, alias = "license", value_parser = PossibleValuesParser::new([LICENCES[0].0, LICENCES[1].0, LICENCES[2].0, ""]))]
    licence: Option<String>,
}

pub fn read_file(path: &Path, most: u64) -> Result<Vec<u8>> {
    let read = || {
        ensure!(fs::metadata(path)?.len() <= most, "it is larger than {} MiB", most >> 20);
        let bytes = fs::read(path)?;
        ensure!(!bytes.is_empty(), "it is empty");
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn settings<'a>(
    given: impl IntoIterator<Item = (&'a str, &'a Option<String>)>,
) -> Result<Vec<Setting>> {
    let setting = |(name, text): (&str, &String)| {
        let is_file = LISTS.contains(&name) && !text.is_empty();
        Ok(Setting {
            name: name.into(),
            value: if is_file {
                read_file(text.as_ref(), LARGEST_LIST)?
            } else {
                text.clone().into()
            },
        })
    };
    given.into_iter().filter_map(|(name, text)| Some((name, text.as_ref()?))).map(setting).collect()
}

fn profile(mut all: BTreeMap<String, Vec<u8>>, new: &[Setting]) -> Result<Profile> {
    all.extend(new.iter().map(|setting| (setting.name.clone(), setting.value.clone())));
    all.retain(|_, value| !value.is_empty());
    Ok(Profile::of(&all)?)
}

impl ParserOptions {
    fn given(&self) -> [(&'static str, &Option<String>); 4] {
        [
            ("catalog-pattern", &self.catalog_pattern),
            ("catalog-format", &self.catalog_format),
            ("people", &self.people),
            ("checklist", &self.checklist),
        ]
    }

    pub fn profile(&self) -> Result<Profile> {
        profile(BTreeMap::new(), &settings(self.given())?)
    }
}

/// The options with their files read.
pub struct Description {
    settings: Vec<Setting>,
    filings: Vec<Filing>,
}

impl DatasetOptions {
    pub fn given(&self) -> [(&'static str, &Option<String>); 8] {
        [
            ("sensitive", &self.sensitive),
            ("institution-code", &self.institution_code),
            ("collection-code", &self.collection_code),
            ("title", &self.title),
            ("description", &self.description),
            ("publisher", &self.publisher),
            ("contact", &self.contact),
            ("licence", &self.licence),
        ]
    }
}

pub fn ask_for_metadata(profile: &Profile) {
    let lacking = Vec::from_iter(METADATA.into_iter().filter(|name| profile.text(name).is_empty()));
    if !lacking.is_empty() {
        say(&format!("GBIF also wants --{}", lacking.join(", --")));
    }
}

impl DescriptionOptions {
    pub fn read(&self) -> Result<Description> {
        let own = self.dataset.given().into_iter().chain([("media-url", &self.media_url)]);
        let mut filings = vec![];
        for path in &self.manifest {
            let rows = manifest::parse(&read_file(path, LARGEST_LIST)?)
                .with_context(|| format!("cannot use {}", path.display()))?;
            let columns = BTreeSet::from_iter(
                rows.iter().flat_map(|row| row.cells.keys()).map(String::as_str),
            );
            say(&format!(
                "{}: {} rows of {}",
                path.display(),
                rows.len(),
                Vec::from_iter(columns).join(", ")
            ));
            filings.extend(rows);
        }
        Ok(Description { settings: settings(self.parser.given().into_iter().chain(own))?, filings })
    }
}

impl Description {
    pub fn of<'a>(given: impl IntoIterator<Item = (&'a str, &'a Option<String>)>) -> Result<Self> {
        Ok(Self { settings: settings(given)?, filings: vec![] })
    }

    /// Without those that it takes back.
    pub fn values(&self) -> BTreeMap<String, Vec<u8>> {
        let set = self.settings.iter().filter(|setting| !setting.value.is_empty());
        set.map(|setting| (setting.name.clone(), setting.value.clone())).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.settings.is_empty() && self.filings.is_empty()
    }

    /// Stores what is news, all of it or none.
    pub async fn note(&self, ledger: &Ledger) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let journal = Journal::of(&ledger.catalogue)?;
        profile(journal.settings.clone(), &self.settings)?;
        let is_news = |new: &&Setting| {
            journal.settings.get(&new.name).map_or(&[][..], Vec::as_slice) != new.value
        };
        let settings = self.settings.iter().filter(is_news).cloned().map(Deed::Setting);
        let filings =
            self.filings.iter().filter(|filing| journal.is_news(filing)).cloned().map(Deed::Filing);
        Ok(ledger.note(settings.chain(filings).collect()).await?)
    }

    /// A row that fits nothing may be for photos to come, or may be a slip.
    pub fn report_unused(&self, collection: &Collection) -> Result<()> {
        let key = |scope, name: &str| (scope, manifest::comparable(scope, name));
        let mut unused: HashSet<_> =
            self.filings.iter().map(|filing| key(filing.scope(), &filing.key)).collect();
        for places in collection.chunks() {
            if unused.is_empty() {
                return Ok(());
            }
            let used = collection.map(&places, |dossier| {
                let images = &dossier.specimen.images;
                let names = (images
                    .iter()
                    .flat_map(manifest::batches_of)
                    .map(|name| key(Scope::Batch, name)))
                .chain(
                    images.iter().flat_map(manifest::names_of).map(|name| key(Scope::Image, name)),
                )
                .chain(
                    manifest::ids_of(dossier.specimen)
                        .chain(dossier.record.get(Term::CatalogNumber))
                        .map(|name| key(Scope::Specimen, name)),
                );
                Ok(Vec::from_iter(names.filter(|name| unused.contains(name))))
            });
            used?.iter().flatten().for_each(|name| _ = unused.remove(name));
        }
        let keys =
            self.filings.iter().filter(|filing| unused.contains(&key(filing.scope(), &filing.key)));
        let keys = Vec::from_iter(keys.map(|filing| filing.key.as_str()).take(MOST_KEYS_SHOWN));
        if !keys.is_empty() {
            say(&format!(
                "rows of the manifest that fit no photo yet: {}, such as {}",
                unused.len(),
                keys.join(", ")
            ));
        }
        Ok(())
    }
}

pub async fn run(options: Options) -> Result<()> {
    let (description, place) = (options.description.read()?, Place::open(options.place).await?);
    description.note(place.ledger()).await?;
    for (name, value) in Journal::of(&place.ledger().catalogue)?.settings {
        let text = String::from_utf8_lossy(&value);
        let lines = || format!("{} lines", text.lines().count());
        println!(
            "{name}: {}",
            if LISTS.contains(&name.as_str()) { lines() } else { printable(&text) }
        );
    }
    if !description.filings.is_empty() {
        description.report_unused(&place.collection().await?)?;
    }
    if description.is_empty() { Ok(()) } else { place.refresh().await }
}
