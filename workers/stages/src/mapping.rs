//! A museum's own table of which image shows which specimen.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::{self, Read};

use pinscribe_proto::{Placement, Side};
use pinscribe_text::table::{self, Column, Row, TableError};

use crate::grouping::{named, side};

const fn columns(needs_specimen: bool) -> [Column; 4] {
    let image = &["image", "filename", "file", "imagename", "imagefile", "photo", "path"];
    let specimen = &["specimen", "specimenid", "catalognumber", "cataloguenumber", "barcode"];
    [
        Column { headings: image, required: true },
        Column { headings: specimen, required: needs_specimen },
        Column::optional(&["order", "pinorder"]),
        Column::optional(&["side"]),
    ]
}

#[derive(Debug, thiserror::Error)]
pub enum MappingError {
    #[error(transparent)]
    Table(#[from] TableError),
    #[error("line {0}: {1}")]
    Row(u64, String),
}

/// From the end of a path, in lower case, to its row's line and what that says.
pub struct Mapping(HashMap<String, (u64, Placement)>);

fn comparable(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches("./").trim_start_matches('/').to_lowercase()
}

fn placement(row: &Row<4>) -> Result<Option<Placement>, MappingError> {
    let [image, specimen, order, which_side] = &row.cells;
    let refuse = |cause: String| MappingError::Row(row.line, cause);
    if image.is_empty() || specimen.is_empty() {
        return Ok(None);
    }
    if specimen.contains(char::is_control) {
        return Err(refuse(format!("the specimen {specimen:?} has an invisible character")));
    }
    if table::is_rounded(specimen) {
        return Err(refuse(format!(
            "a spreadsheet has rounded the specimen \"{specimen}\"; format the column as text"
        )));
    }
    let pin_order = (!order.is_empty())
        .then(|| {
            whole_number(order)
                .ok_or_else(|| refuse(format!("the order \"{order}\" is no whole number")))
        })
        .transpose()?;
    let known_side = if which_side.is_empty() { Some(Side::Unknown) } else { side(which_side) };
    let known_side = known_side
        .ok_or_else(|| refuse(format!("the side \"{which_side}\" is neither front nor back")))?;
    Ok(Some(Placement { pin_order, side: known_side.into(), ..named(specimen) }))
}

/// An image that a manifest names.
pub struct Listed {
    pub line: u64,
    pub image: String,
    pub placement: Option<Placement>,
}

/// Reads a manifest bit by bit: a table like a mapping, or one path a line without a header.
pub fn manifest<R: Read + 'static>(
    open: impl Fn() -> io::Result<R>,
) -> Result<impl Iterator<Item = Result<Listed, MappingError>>, MappingError> {
    let rows: Box<dyn Iterator<Item = _>> = match table::read(&open, &columns(false)) {
        Err(TableError::NoHeader(_)) => Box::new(table::lines(open().map_err(TableError::from)?)),
        rows => Box::new(rows?),
    };
    let listed = |row: Result<Row<4>, TableError>| {
        let row = row?;
        Ok(Listed { placement: placement(&row)?, line: row.line, image: row.cells[0].clone() })
    };
    Ok(rows
        .map(listed)
        .filter(|listed| !matches!(listed, Ok(Listed { image, .. }) if image.is_empty())))
}

impl Mapping {
    pub fn parse(file: impl AsRef<[u8]>) -> Result<Self, MappingError> {
        let mut rows = HashMap::new();
        for row in table::read(&|| Ok(file.as_ref()), &columns(true))? {
            let row = row?;
            let Some(placement) = placement(&row)? else { continue };
            let image = &row.cells[0];
            match rows.entry(comparable(image)) {
                Entry::Vacant(free) => drop(free.insert((row.line, placement))),
                Entry::Occupied(same) if same.get().1 == placement => {}
                Entry::Occupied(other) => {
                    let cause = format!("{image} is placed otherwise on line {}", other.get().0);
                    return Err(MappingError::Row(row.line, cause));
                }
            }
        }
        Ok(Self(rows))
    }

    /// The row that names most of the path, with or without its extension.
    fn row(&self, location: &str) -> Option<&(u64, Placement)> {
        let path = comparable(location);
        let starts = std::iter::once(0).chain(path.match_indices('/').map(|(slash, _)| slash + 1));
        starts
            .map(|start| &path[start..])
            .find_map(|end| self.0.get(end).or_else(|| self.0.get(end.rsplit_once('.')?.0)))
    }

    pub(crate) fn place(&self, location: &str) -> Option<Placement> {
        self.row(location).map(|(_, placement)| placement.clone())
    }

    /// How many of the files have no row. A row that fits files in two folders is refused.
    pub fn check<'a>(
        &self,
        locations: impl Iterator<Item = &'a str>,
    ) -> Result<usize, MappingError> {
        let (mut taken, mut unmapped) = (HashMap::new(), 0);
        let folder =
            |location: &'a str| location.rsplit_once(['/', '\\']).map(|(folder, _)| folder);
        for location in locations {
            let Some((line, _)) = self.row(location) else {
                unmapped += 1;
                continue;
            };
            if let Some(other) =
                taken.insert(line, location).filter(|&other| folder(other) != folder(location))
            {
                return Err(MappingError::Row(
                    *line,
                    format!("it fits both {other} and {location}; add the folder to the name"),
                ));
            }
        }
        Ok(unmapped)
    }
}

/// Spreadsheets write 2 as `2.0` and `2,00` too.
fn whole_number(cell: &str) -> Option<u32> {
    let number: f64 = cell.replace(',', ".").parse().ok()?;
    Some(number as u32).filter(|&whole| f64::from(whole) == number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_match_the_end_of_a_path_in_any_case() {
        let mapping =
            Mapping::parse("File;Catalog Number;Pin order;Side\nBox1\\A.JPG;007;2.0;Back\nb;8\n")
                .unwrap();
        let placement = mapping.place("/photos/box1/a.jpg").unwrap();
        assert_eq!(
            (placement.name.as_str(), placement.pin_order, placement.side()),
            ("007", Some(2), Side::Back)
        );
        assert_eq!(mapping.place("/photos/b.tif").unwrap().name, "8");
        assert_eq!(mapping.check(["/photos/box2/a.jpg", "/photos/ab.tif"].into_iter()).unwrap(), 2);
    }

    #[test]
    fn a_manifest_is_a_table_or_a_bare_list() {
        for text in [
            "a, b.jpg\nc.jpg",
            "\u{feff}\"a, b.jpg\"\r\n\r\n c.jpg \r\n",
            "Photo\n\nFile;Specimen\na, b.jpg;1\n;2\nc.jpg;\n",
            "path\n\"a, b.jpg\"\nc.jpg\n",
        ] {
            let listed = manifest(|| Ok(text.as_bytes())).unwrap().map(|row| row.unwrap().image);
            assert_eq!(listed.collect::<Vec<_>>(), ["a, b.jpg", "c.jpg"], "{text:?}");
        }
    }

    #[test]
    fn rows_that_could_mix_specimens_up_are_refused() {
        let cause = |rows: &str| {
            let mapping = Mapping::parse(format!("image,specimen\n{rows}"));
            mapping
                .and_then(|mapping| mapping.check(["/1/a.jpg", "/2/a.jpg"].into_iter()))
                .unwrap_err()
                .to_string()
        };
        assert_eq!(cause("b.jpg,1\nB.jpg,2"), "line 3: B.jpg is placed otherwise on line 2");
        assert!(cause("b.jpg,1.05E+11").contains("rounded"));
        assert!(cause("a.jpg,1").contains("fits both /1/a.jpg and /2/a.jpg"));
    }
}
