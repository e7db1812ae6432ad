//! Manifests: what a museum knows of a batch or a specimen that its labels do not say.

use std::collections::HashMap;
use std::sync::LazyLock;

use pinscribe_fields::{Conventions, DateOrder, Given, Term, Years, whole_date};
use pinscribe_proto::{Filing, Scope, Sighting};
use pinscribe_text::table::{self, Column, Row, TableError};

use crate::Journal;
use crate::journal::Cells;
use crate::specimens::{Specimen, placement};

/// In a cell, says that there is no value, whatever the labels say.
pub const NONE: &str = "-";
const KEYS: [(Scope, &[&str]); 3] = [
    (Scope::Specimen, &["specimen", "specimenid", "barcode"]),
    (Scope::Image, &["image", "filename", "file", "imagename", "imagefile", "photo", "path"]),
    (Scope::Batch, &["batch", "batchname", "folder"]),
];
const OWN: [(&str, &[&str]); 3] = [
    ("years", &["years", "yearrange"]),
    ("dateOrder", &["dateorder"]),
    ("drawer", &["drawer", "storagelocation"]),
];
const WIDTH: usize = KEYS.len() + OWN.len() + Term::ALL.len();

static COLUMNS: LazyLock<[Column; WIDTH]> = LazyLock::new(|| {
    let of_term = |term: &Term| {
        let others: &[&str] = match term {
            Term::ScientificName => &["filedunder", "filedas", "taxon"],
            Term::CollectionCode => &["collection"],
            Term::InstitutionCode => &["institution"],
            Term::CatalogNumber => &["cataloguenumber"],
            _ => &[],
        };
        &*[&[&*term.name().to_lowercase().leak()], others].concat().leak()
    };
    let own = KEYS.iter().map(|key| key.1).chain(OWN.iter().map(|own| own.1));
    let mut headings = own.chain(Term::ALL.iter().map(of_term));
    std::array::from_fn(|_| Column::optional(headings.next().unwrap_or_default()))
});

#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error(transparent)]
    Table(#[from] TableError),
    #[error("line {0}: {1}")]
    Row(u64, String),
    #[error(
        "it says nothing; it needs a column batch, specimen, catalogNumber or image, and one such \
         as filed under, drawer, collection, years or a Darwin Core term"
    )]
    Empty,
}

/// What must be the same for a row's key to mean a batch, a specimen or an image.
pub fn comparable(scope: Scope, key: &str) -> String {
    match scope {
        Scope::Specimen => {
            key.chars().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).collect()
        }
        _ => key.replace('\\', "/").trim_start_matches("./").trim_matches('/').to_lowercase(),
    }
}

/// The names by which a manifest may know a file's batch, the broadest first.
pub fn batches_of(seen: &Sighting) -> Vec<&str> {
    let path = seen.location.as_str();
    let slashes = Vec::from_iter(path.match_indices(['/', '\\']).map(|(at, _)| at));
    let ending = |end: usize| {
        slashes
            .iter()
            .rev()
            .filter(move |&&start| start < end)
            .map(move |start| &path[start + 1..end])
    };
    let folders = slashes.iter().flat_map(|&end| ending(end));
    folders.chain([seen.batch.as_str()]).filter(|name| !name.is_empty()).collect()
}

/// The ends of a file's path, with and without its extension, the shortest first.
pub fn names_of(seen: &Sighting) -> impl Iterator<Item = &str> {
    let path = seen.location.as_str();
    let ends = path.rmatch_indices(['/', '\\']).map(|(at, _)| &path[at + 1..]);
    ends.flat_map(|end| [end.rsplit_once('.').map_or(end, |(stem, _)| stem), end])
}

/// The names by which a manifest may know a specimen, besides its catalogue number.
pub fn ids_of(specimen: &Specimen) -> impl Iterator<Item = &str> {
    let name = &placement(&specimen.images[0]).name;
    specimen
        .former_ids
        .iter()
        .chain([name, &specimen.id])
        .map(String::as_str)
        .filter(|id| !id.is_empty())
}

/// The cell as it is stored.
fn checked(name: &str, cell: &str, conventions: Conventions) -> Result<String, String> {
    let refuse = |cause: &str| format!("{name} \"{cell}\" {cause}");
    let within = |low: f64, high: f64| {
        let number = cell
            .replace(',', ".")
            .replace('−', "-")
            .parse::<f64>()
            .ok()
            .filter(|n| (low..=high).contains(n));
        number
            .map(|number| number.to_string())
            .ok_or_else(|| refuse(&format!("is no number from {low} to {high}")))
    };
    match (name, Term::named(name)) {
        _ if cell.is_empty() || cell == NONE => Ok(cell.into()),
        (_, term) if table::is_rounded(cell) && !term.is_some_and(Term::is_number) => {
            Err(refuse("was rounded by a spreadsheet; format the column as text"))
        }
        ("years", _) => cell
            .parse()
            .map(|years: Years| years.to_string())
            .map_err(|cause| refuse(&format!("is unclear; {cause}"))),
        ("dateOrder", _) => cell
            .parse()
            .map(|order: DateOrder| order.to_string())
            .map_err(|cause| refuse(&format!("is unclear; {cause}"))),
        (_, Some(Term::EventDate | Term::DateIdentified)) => {
            let date = whole_date(cell, conventions).map(|date| date.to_string());
            date.map_err(|cause| refuse(&format!("{cause}; write it like 1912-05-03")))
        }
        (_, Some(Term::DecimalLatitude)) => within(-90.0, 90.0),
        (_, Some(Term::DecimalLongitude)) => within(-180.0, 180.0),
        (_, Some(Term::MinimumElevation | Term::MaximumElevation))
            if cell.rsplit_once([',', '.']).is_some_and(|(_, rest)| rest.len() == 3) =>
        {
            Err(refuse("may have thousands or a fraction; write it without a separator"))
        }
        (_, Some(Term::MinimumElevation | Term::MaximumElevation)) => within(-500.0, 9000.0),
        (_, Some(term)) if term.is_number() => within(1.0, 1e8),
        _ => Ok(cell.into()),
    }
}

/// Checks a row, and spells its cells as they are stored.
pub fn filing(scope: Scope, key: String, cells: Cells) -> Result<Filing, String> {
    let cell = |name| cells.get(name).map_or("", String::as_str);
    let conventions = Conventions {
        years: cell("years").parse().ok(),
        date_order: cell("dateOrder").parse().ok(),
    };
    if table::is_rounded(&key) {
        return Err(format!("\"{key}\" was rounded by a spreadsheet; format the column as text"));
    }
    if scope == Scope::Batch && !cell("occurrenceID").is_empty() {
        return Err("an occurrenceID belongs to one specimen, not to a batch".into());
    }
    let cells =
        cells.iter().map(|(name, cell)| Ok((name.clone(), checked(name, cell, conventions)?)));
    Ok(Filing { scope: scope.into(), key, cells: cells.collect::<Result<_, String>>()? })
}

pub fn parse(file: &[u8]) -> Result<Vec<Filing>, ManifestError> {
    let names =
        Vec::from_iter(OWN.iter().map(|own| own.0).chain(Term::ALL.iter().map(|term| term.name())));
    let open = || Ok(file);
    let is_there = table::has_columns(&open, &COLUMNS)?;
    let (mut filings, mut lines): (Vec<Filing>, HashMap<_, (u64, usize)>) = Default::default();
    for row in table::read(&open, &COLUMNS)? {
        let Row { line, cells } = row?;
        // pinscribe's own tables put an apostrophe before what a spreadsheet would change.
        let mut cells = cells
            .into_iter()
            .map(|cell| cell.strip_prefix('\'').map_or(cell.clone(), String::from));
        let keys = Vec::from_iter(KEYS.iter().map(|key| key.0).zip(cells.by_ref()));
        let said =
            names.iter().zip(cells).zip(&is_there[KEYS.len()..]).filter(|(_, is_there)| **is_there);
        let mut said: Cells = said.map(|((name, cell), _)| ((*name).into(), cell)).collect();
        let named = keys.into_iter().find(|(_, key)| !key.is_empty());
        let number = said.get("catalogNumber").filter(|number| !number.is_empty()).cloned();
        let (scope, key) = match (named, number) {
            (None | Some((Scope::Batch, _)), Some(number)) => {
                said.remove("catalogNumber");
                (Scope::Specimen, number)
            }
            (named, _) => named.ok_or_else(|| {
                match is_there[..KEYS.len()].contains(&true) || said.contains_key("catalogNumber") {
                    true => ManifestError::Row(line, "it names no batch, specimen or image".into()),
                    false => ManifestError::Empty,
                }
            })?,
        };
        let new = filing(scope, key, said).map_err(|cause| ManifestError::Row(line, cause))?;
        let (first, at) =
            *lines.entry((scope, comparable(scope, &new.key))).or_insert((line, filings.len()));
        match filings.get(at) {
            Some(same) if same.cells == new.cells => {}
            Some(_) => {
                return Err(ManifestError::Row(
                    line,
                    format!("line {first} says otherwise of {}", new.key),
                ));
            }
            None => filings.push(new),
        }
    }
    let says_something = filings.iter().any(|filing| !filing.cells.is_empty());
    if says_something { Ok(filings) } else { Err(ManifestError::Empty) }
}

/// All that has been said of a specimen, and its drawer. The narrower statement counts, and a
/// reviewer's over a manifest's.
pub fn given(
    journal: &Journal,
    specimen: &Specimen,
    catalog_number: Option<&str>,
) -> (Given, String) {
    let dating = specimen.images.iter().find_map(|image| image.dating.as_ref());
    let conventions = dating.map(|dating| Conventions {
        years: dating.years.parse().ok(),
        date_order: dating.date_order.parse().ok(),
    });
    let (mut given, mut drawer) =
        (Given { conventions: conventions.unwrap_or_default(), ..Given::default() }, String::new());
    let images = || specimen.images.iter().rev().filter(|_| journal.has_filings());
    let keys = (images().flat_map(batches_of).map(|key| (Scope::Batch, key)))
        .chain(images().flat_map(names_of).map(|key| (Scope::Image, key)))
        .chain(
            catalog_number.into_iter().chain(ids_of(specimen)).map(|key| (Scope::Specimen, key)),
        );
    for (name, cell) in keys.filter_map(|(scope, key)| journal.filed(scope, key)).flatten() {
        let value = if cell == NONE { String::new() } else { cell.clone() };
        match (name.as_str(), Term::named(name)) {
            (_, Some(term)) => drop(given.values.insert(term, value)),
            ("years", _) => given.conventions.years = value.parse().ok(),
            ("dateOrder", _) => given.conventions.date_order = value.parse().ok(),
            _ => drawer = value,
        }
    }
    given
        .values
        .extend(journal.decisions.values_of(specimen.former_ids.iter().chain([&specimen.id])));
    (given, drawer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_way_of_saving_says_the_same() {
        let clean = parse(b"batch,catalogNumber,filed under,years,date order,eventDate\nbox1,,Apion,1900-1999,dmy,\n,ZMX 7,,,,1912-05-03\n");
        let saved = "Box list\n\nBATCH;Catalog Number;Filed Under;Years;Date Order;Event date;note\r\nbox1;;Apion;1900 – 1999;DD/MM/YYYY;;x\r\n;;;;;;\r\n;ZMX 7;;;;3 May 1912;\r\n";
        assert_eq!(parse(saved.as_bytes()).unwrap(), clean.unwrap());
    }

    #[test]
    fn what_is_unclear_is_refused_with_its_line() {
        let cause = |text: &str| parse(text.as_bytes()).unwrap_err().to_string();
        assert!(
            cause("specimen,eventDate\n1,3/5/1912")
                .starts_with("line 2: eventDate \"3/5/1912\" can be read in more")
        );
        assert!(cause("specimen,eventDate\n1,4527").contains("is no date"));
        assert!(cause("batch,occurrenceID\na,x").contains("one specimen"));
        assert!(cause("batch,drawer\na,1\nA,2").contains("line 2 says otherwise"));
        assert!(cause("specimen,drawer\n1.05E+11,2").contains("rounded"));
        assert!(cause("drawer,years\n1,1900-1999").contains("needs a column batch"));
    }
}
