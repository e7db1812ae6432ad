//! What holds for a whole collection: its numbers, its lists, and how it is published.

use std::collections::BTreeMap;

use pinscribe_fields::lists::{Checklist, PeopleList};
use pinscribe_fields::{CatalogPattern, Parser};

use crate::{Error, Result};

/// The licences that GBIF takes: what each is called, its title and its address.
pub const LICENCES: [(&str, &str, &str); 3] = [
    (
        "cc0",
        "Public Domain (CC0 1.0)",
        "http://creativecommons.org/publicdomain/zero/1.0/legalcode",
    ),
    (
        "cc-by",
        "Creative Commons Attribution (CC-BY) 4.0 License",
        "http://creativecommons.org/licenses/by/4.0/legalcode",
    ),
    (
        "cc-by-nc",
        "Creative Commons Attribution Non Commercial (CC-BY-NC) 4.0 License",
        "http://creativecommons.org/licenses/by-nc/4.0/legalcode",
    ),
];
/// The settings that are files.
pub const LISTS: [&str; 6] =
    ["people", "checklist", "sensitive", "taxonomy", "biomass", "containers"];

#[derive(Default)]
pub struct Profile {
    pub parser: Parser,
    pub sensitive: Option<Checklist>,
    texts: BTreeMap<String, String>,
}

impl Profile {
    /// The settings are named like the options that set them.
    pub fn of(settings: &BTreeMap<String, Vec<u8>>) -> Result<Self> {
        let plain = settings.iter().filter(|(name, _)| !LISTS.contains(&name.as_str()));
        let texts = plain
            .map(|(name, value)| (name.clone(), String::from_utf8_lossy(value).into()))
            .collect();
        let mut profile = Self { texts, ..Self::default() };
        let unusable = |name| move |cause: &dyn ToString| Error::Setting(name, cause.to_string());
        let taxa = |name| match settings.get(name).map(|file| Checklist::parse(file)) {
            Some(Ok(list)) if list.is_empty() => Err(unusable(name)(&"it lists no taxon")),
            list => list.transpose().map_err(|cause| unusable(name)(&cause)),
        };
        (profile.parser.checklist, profile.sensitive) = (taxa("checklist")?, taxa("sensitive")?);
        profile.parser.people = match settings.get("people").map(|file| PeopleList::parse(file)) {
            Some(Ok(list)) if list.is_empty() => {
                return Err(unusable("people")(&"it lists nobody"));
            }
            list => list.transpose().map_err(|cause| unusable("people")(&cause))?,
        };
        let pattern = match [profile.text("catalog-pattern"), profile.text("catalog-format")] {
            ["", ""] => None,
            ["", _] => return Err(unusable("catalog-format")(&"it needs --catalog-pattern")),
            [pattern, format] => Some(CatalogPattern::new(pattern, format)),
        };
        profile.parser.catalog_pattern =
            pattern.transpose().map_err(|cause| Error::Refused(cause.to_string()))?;
        Ok(profile)
    }

    /// Empty if it is not set.
    pub fn text(&self, name: &str) -> &str {
        self.texts.get(name).map_or("", String::as_str)
    }
}
