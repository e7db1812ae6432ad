//! A museum's lists of people and of taxa.

use std::collections::BTreeMap;

use pinscribe_text::distance;
use pinscribe_text::table::{self, Column, Row, TableError};
use rustc_hash::FxHashMap;

use crate::scan::Scan;

const MOST_CANDIDATES: usize = 5;
const MOST_EDITS: usize = 2;

/// A table with a header or, failing that, one name a line.
fn rows<const N: usize>(
    file: &[u8],
    columns: &[Column; N],
) -> Result<Vec<[String; N]>, TableError> {
    let rows: Result<Vec<Row<N>>, _> = match table::read(&|| Ok(file), columns) {
        Err(TableError::NoHeader(names)) => {
            let rows: Vec<Row<N>> = table::lines(file).collect::<Result<_, _>>()?;
            // A table under headings that are not known is no list of names.
            let has_cells = |line: &str| {
                line.contains(['\t', ';', '|'])
                    || line.split(',').skip(1).any(|rest| !rest.starts_with(' '))
            };
            let is_table = rows.iter().any(|row| has_cells(row.cells[0].trim_end_matches(',')));
            if is_table { Err(TableError::NoHeader(names)) } else { Ok(rows) }
        }
        rows => rows?.collect(),
    };
    Ok(rows?.into_iter().map(|row| row.cells).collect())
}

/// A name's surname and the initials of the rest, in lower case and without accents.
fn surname_and_initials(name: &str) -> (String, String) {
    let in_order =
        name.split_once(',').map_or(name.into(), |(last, first)| format!("{first} {last}"));
    let is_initials = |word: &str| word.chars().count() <= 3 && !word.contains(char::is_lowercase);
    let mut words = Vec::from_iter(in_order.split([' ', '.']).filter(|word| !word.is_empty()));
    words.retain(|word| !["Dr", "Prof", "Mr", "Mrs", "Ms", "Jr", "Sr"].contains(word));
    let surname = words.iter().rposition(|word| !is_initials(word)).or(words.len().checked_sub(1));
    let surname = surname.map_or("", |at| words.remove(at));
    let initials =
        words.iter().filter(|word| !word.starts_with(char::is_lowercase)).flat_map(|word| {
            let letters = |part: &str| {
                String::from_iter(part.chars().take(if is_initials(word) { 3 } else { 1 }))
            };
            word.split('-').map(letters).collect::<Vec<_>>()
        });
    (Scan::key(surname), Scan::key(&String::from_iter(initials)))
}

/// By surname: the initials of each spelling, and the name that it stands for.
pub struct PeopleList(FxHashMap<String, Vec<(String, String)>>);

impl PeopleList {
    pub fn parse(file: &[u8]) -> Result<Self, TableError> {
        let columns = [
            Column::required(&[
                "name",
                "fullname",
                "person",
                "agent",
                "collector",
                "recordedby",
                "lastname",
                "surname",
            ]),
            Column::optional(&["firstname", "givenname", "firstnames", "initials"]),
            Column::optional(&["aliases", "alias", "variants", "alsowritten"]),
        ];
        let mut people: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for [name, first, aliases] in
            rows(file, &columns)?.into_iter().filter(|cells| !cells[0].is_empty())
        {
            let name = if first.is_empty() || name.contains(&first) {
                name
            } else {
                format!("{first} {name}")
            };
            for spelling in aliases
                .split(['|', ';'])
                .map(str::trim)
                .filter(|alias| !alias.is_empty())
                .chain([name.as_str()])
            {
                let (surname, initials) = surname_and_initials(spelling);
                people.entry(surname).or_default().push((initials, name.clone()));
            }
        }
        Ok(Self(people))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The one listed person whom a name fits, or else those who may be meant.
    pub(crate) fn find(&self, name: &str) -> Result<&str, Vec<&str>> {
        let (surname, initials) = surname_and_initials(name);
        let namesakes = self.0.get(&surname).map_or(&[][..], Vec::as_slice);
        let fitting = |fits: &dyn Fn(&str) -> bool| {
            let mut names = Vec::from_iter(
                namesakes.iter().filter(|(listed, _)| fits(listed)).map(|(_, name)| name.as_str()),
            );
            names.sort_unstable();
            names.dedup();
            names
        };
        let exact = fitting(&|listed| listed == initials);
        let loose = fitting(&|listed| {
            listed.starts_with(&initials) || (!listed.is_empty() && initials.starts_with(listed))
        });
        match (&exact[..], &loose[..]) {
            ([one], _) if !initials.is_empty() => Ok(one),
            (_, [one]) => Ok(one),
            _ => {
                let near = self.0.iter().filter(|(listed, _)| {
                    listed.len().abs_diff(surname.len()) <= 1 && distance(listed, &surname) <= 1
                });
                let mut names = Vec::from_iter(
                    near.flat_map(|(_, people)| people).map(|(_, name)| name.as_str()),
                );
                names.sort_unstable();
                names.dedup();
                names.truncate(MOST_CANDIDATES);
                Err(names)
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Taxon {
    /// Without its author.
    pub name: String,
    pub author: String,
    pub family: String,
    pub accepted: String,
}

/// Parts `Apion (Apion) frumentarium (Linnaeus, 1758)` into the name and its author.
pub(crate) fn split_author(full: &str) -> (String, String) {
    let mut words = Vec::from_iter(full.split_whitespace());
    let is_epithet = |word: &str| {
        word.starts_with(char::is_lowercase)
            && !word.contains('\'')
            && !["de", "van", "von", "du", "da"].contains(&word)
    };
    if words.len() > 2 && words[1].starts_with('(') && is_epithet(words[2]) {
        words.remove(1);
    }
    // What follows `sp.` is no author.
    words.truncate(
        words
            .iter()
            .position(|word| ["sp.", "spp.", "sp", "spp"].contains(word))
            .unwrap_or(words.len()),
    );
    words.retain(|word| !["ssp.", "subsp."].contains(word));
    // A list may have its names in capitals.
    let is_shouted = !full.contains(char::is_lowercase) && !full.contains(char::is_numeric);
    let length = 1 + words.iter().skip(1).take_while(|word| is_epithet(word) || is_shouted).count();
    let (name, author) = words.split_at(length.min(words.len()));
    let name = name.join(" ").to_lowercase();
    let mut letters = name.chars();
    (
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect(),
        author.join(" "),
    )
}

/// By name in lower case, so that a genus's species lie together.
pub struct Checklist(BTreeMap<String, Taxon>);

impl Checklist {
    pub fn parse(file: &[u8]) -> Result<Self, TableError> {
        let columns = [
            Column::required(&[
                "scientificname",
                "canonicalname",
                "taxon",
                "taxonname",
                "name",
                "fullname",
                "genus",
                "species",
            ]),
            Column::optional(&["specificepithet", "epithet", "species"]),
            Column::optional(&["scientificnameauthorship", "authorship", "author", "authority"]),
            Column::optional(&["family"]),
            Column::optional(&["acceptednameusage", "acceptedname", "accepted", "validname"]),
        ];
        let mut taxa = BTreeMap::new();
        for [name, epithet, author, family, accepted] in rows(file, &columns)? {
            let (name, own_author) = match () {
                // Beside a column of species, a mere "name" is the common one.
                () if epithet.contains(' ')
                    && epithet.starts_with(char::is_uppercase)
                    && !name.starts_with(&epithet) =>
                {
                    split_author(&epithet)
                }
                () if name.is_empty() => split_author(&family),
                () if name.contains(' ') || name == epithet => split_author(&name),
                () => split_author(&format!("{name} {}", epithet.to_lowercase())),
            };
            let author = if author.is_empty() { own_author } else { author };
            let taxon = Taxon { name, author, family, accepted: split_author(&accepted).0 };
            if !taxon.name.is_empty() {
                taxa.entry(Scan::key(&taxon.name)).or_insert(taxon);
            }
        }
        Ok(Self(taxa))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<&Taxon> {
        self.0.get(&Scan::key(name))
    }

    fn starting(&self, start: String) -> impl Iterator<Item = (&String, &Taxon)> {
        self.0.range(start.clone()..).take_while(move |(key, _)| key.starts_with(&start))
    }

    /// A species counts if a subspecies of it is listed, and a genus if a species is.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.get(name).is_some() || self.starting(Scan::key(name) + " ").next().is_some()
    }

    /// The one listed taxon that `C. regularis` can be short for.
    pub(crate) fn expanded(&self, name: &str) -> Option<&Taxon> {
        let key = Scan::key(name);
        let (initial, epithets) = key.split_once(' ').filter(|(genus, _)| genus.len() == 1)?;
        let mut fitting = self
            .starting(initial.into())
            .filter(|(listed, _)| listed.split_once(' ').is_some_and(|(_, rest)| rest == epithets));
        fitting.next().filter(|_| fitting.next().is_none()).map(|(_, taxon)| taxon)
    }

    /// Listed names that begin like this one and differ by a slip or two.
    pub(crate) fn near(&self, name: &str) -> Vec<String> {
        let key = Scan::key(name);
        let alike = self.starting(key.chars().take(3).collect());
        let near = alike.filter(|(listed, _)| {
            listed.len().abs_diff(key.len()) <= MOST_EDITS && distance(listed, &key) <= MOST_EDITS
        });
        near.map(|(_, taxon)| taxon.name.clone()).take(MOST_CANDIDATES).collect()
    }

    /// Whether a text names a listed taxon anywhere, or a species of a listed genus.
    pub fn is_named_in(&self, text: &str) -> bool {
        let key = Scan::key(text);
        let words = Vec::from_iter(key.split(' '));
        (0..words.len()).any(|at| {
            // A subgenus, a sex or a qualifier may stand between genus and epithet.
            let is_near = |listed: &str| {
                let mut rest = words[at + 1..].iter().take(4);
                listed.split(' ').skip(1).take(1).all(|epithet| {
                    rest.any(|word| {
                        *word == epithet || (epithet.len() > 5 && distance(word, epithet) <= 1)
                    })
                })
            };
            words[at].len() > 2
                && (self.0.contains_key(words[at])
                    || self.starting(format!("{} ", words[at])).any(|(listed, _)| is_near(listed)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_taxa_is_understood_or_refused() {
        for file in [
            "Parnassius apollo (Linnaeus, 1758)\n",
            "PARNASSIUS APOLLO",
            "Parnassius spp.",
            "Genus;Species\nParnassius;apollo",
            "Name,Species\nMountain apollo,Parnassius apollo",
            "Taxon,Family\n,Papilionidae",
        ] {
            let list = Checklist::parse(file.as_bytes()).unwrap();
            assert!(list.is_named_in("Papilionidae\nParnassius ♂\napollo L."), "{file}");
            assert!(!list.is_named_in("Pieris rapae, Apollo Bay"), "{file}");
        }
        assert!(Checklist::parse(b"Status,Art\nEN,Parnassius apollo").is_err());
    }
}
