//! Reads a table as spreadsheets save it: any common separator, a title above the header, empty
//! rows, and headings in any case.

use std::io::{self, Read};

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("no header row has the columns {0}")]
    NoHeader(String),
    #[error("line {line}: more than one column is headed \"{column}\"")]
    Repeated { line: u64, column: &'static str },
    #[error(
        "line {line} has {found} cells, but the header has {expected}; quote cells that hold the separator"
    )]
    TooManyCells { line: u64, found: usize, expected: usize },
    #[error("it is not UTF-8 text; save it as \"CSV UTF-8\"")]
    NotUtf8,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<csv::Error> for TableError {
    fn from(error: csv::Error) -> Self {
        if error.is_io_error() { Self::Io(error.into()) } else { Self::NotUtf8 }
    }
}

pub struct Column {
    /// What it may be headed, best first, in lower case and without spaces or punctuation.
    pub headings: &'static [&'static str],
    pub required: bool,
}

impl Column {
    pub const fn required(headings: &'static [&'static str]) -> Self {
        Self { headings, required: true }
    }

    pub const fn optional(headings: &'static [&'static str]) -> Self {
        Self { headings, required: false }
    }
}

#[derive(Debug, PartialEq)]
pub struct Row<const N: usize> {
    pub line: u64,
    /// Trimmed, and empty for a column that the table lacks.
    pub cells: [String; N],
}

const LONGEST_TITLE: usize = 50;

fn records<R: Read>(source: R, separator: u8) -> csv::StringRecordsIntoIter<R> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    reader.from_reader(source).into_records()
}

/// The separator, the header's place among the records, the header, and the columns' places in it.
type Header<const N: usize> = (u8, usize, csv::StringRecord, [Option<usize>; N]);

/// Which of the columns the table has.
pub fn has_columns<const N: usize, R: Read>(
    open: &dyn Fn() -> io::Result<R>,
    columns: &[Column; N],
) -> Result<[bool; N], TableError> {
    Ok(header(open, columns)?.3.map(|position| position.is_some()))
}

/// The rows, read as they are asked for. `open` gives the file from its start, several times.
pub fn read<const N: usize, R: Read>(
    open: &dyn Fn() -> io::Result<R>,
    columns: &[Column; N],
) -> Result<impl Iterator<Item = Result<Row<N>, TableError>> + use<N, R>, TableError> {
    let (separator, index, header, positions) = header(open, columns)?;
    let below = records(open()?, separator).skip(index + 1);
    Ok(below.filter_map(move |record| row(record, &header, positions).transpose()))
}

fn header<const N: usize, R: Read>(
    open: &dyn Fn() -> io::Result<R>,
    columns: &[Column; N],
) -> Result<Header<N>, TableError> {
    // A title can look like a header of one column, so the fullest header wins.
    let (mut best, mut most) = (None, (0, 0));
    for separator in *b",;\t|" {
        for (index, header) in records(open()?, separator).take(LONGEST_TITLE).enumerate() {
            let header = header?;
            let Some(positions) = positions(&header, columns)? else { continue };
            let fullness = (positions.iter().flatten().count(), header.len());
            if fullness > most {
                (best, most) = (Some((separator, index, header, positions)), fullness);
            }
        }
    }
    best.ok_or_else(|| {
        let required = columns.iter().filter(|column| column.required);
        let names: Vec<_> = required.map(|column| format!("\"{}\"", column.headings[0])).collect();
        TableError::NoHeader(names.join(" and "))
    })
}

/// A file without a header, as rows whose first cell is the whole line.
pub fn lines<const N: usize>(
    source: impl Read,
) -> impl Iterator<Item = Result<Row<N>, TableError>> {
    records(source, 0).map(|record| {
        let record = record?;
        let cells = std::array::from_fn(|index| record.get(index).unwrap_or_default().into());
        Ok(Row { line: line_of(&record), cells })
    })
}

/// Whether a spreadsheet has made a cell into the like of `1.05E+11`, as it does many numbers.
pub fn is_rounded(cell: &str) -> bool {
    cell.to_uppercase().contains("E+") && cell.replace(',', ".").parse::<f64>().is_ok()
}

fn line_of(record: &csv::StringRecord) -> u64 {
    record.position().map_or(0, csv::Position::line)
}

pub(crate) fn plain_heading(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn positions<const N: usize>(
    header: &csv::StringRecord,
    columns: &[Column; N],
) -> Result<Option<[Option<usize>; N]>, TableError> {
    let headings: Vec<String> = header.iter().map(plain_heading).collect();
    let position = |column: &Column| {
        column.headings.iter().find_map(|wanted| headings.iter().position(|found| found == wanted))
    };
    let positions = columns.each_ref().map(position);
    if columns.iter().zip(positions).any(|(column, position)| column.required && position.is_none())
    {
        return Ok(None);
    }
    for (column, position) in columns.iter().zip(positions) {
        if position.is_some_and(|position| headings[position + 1..].contains(&headings[position])) {
            return Err(TableError::Repeated { line: line_of(header), column: column.headings[0] });
        }
    }
    Ok(Some(positions))
}

fn row<const N: usize>(
    record: csv::Result<csv::StringRecord>,
    header: &csv::StringRecord,
    positions: [Option<usize>; N],
) -> Result<Option<Row<N>>, TableError> {
    let record = record?;
    let line = line_of(&record);
    if record.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
        return Err(TableError::TooManyCells { line, found: record.len(), expected: header.len() });
    }
    let cells = positions.map(|position| {
        position
            .and_then(|p| record.get(p))
            .map_or(String::new(), |cell| cell.replace('\u{a0}', " "))
    });
    let is_data = cells.iter().any(|cell| !cell.is_empty()) && record != *header;
    Ok(is_data.then_some(Row { line, cells }))
}

#[cfg(test)]
mod tests {
    use super::*;

    const COLUMNS: [Column; 2] =
        [Column::required(&["image", "filename"]), Column::required(&["specimen"])];

    fn rows(text: &str) -> Result<Vec<Row<2>>, TableError> {
        read(&|| Ok(text.as_bytes()), &COLUMNS)?.collect()
    }

    #[test]
    fn any_way_of_saving_gives_the_same_cells() {
        let rng = &mut fastrand::Rng::with_seed(4);
        for _ in 0..200 {
            let mut pick = |choices: &[&'static str]| *rng.choice(choices).unwrap();
            let (by, end) = (pick(&[",", ";", "\t"]), pick(&["\n", "\r\n", "\r", "\n\n"]));
            let (top, heading) = (
                pick(&["", "\u{feff}", "Drawer 12, images\n\n"]),
                pick(&["image", "File Name", " IMAGE "]),
            );
            let text = format!(
                "{top}Specimen{by}note{by}{heading}{end}007{by}\"a,;b\"{by} a.jpg{end}{by}{by}{end}8{by}{by}b.jpg{end}"
            );
            let cells: Vec<_> = rows(&text).unwrap().into_iter().map(|row| row.cells).collect();
            assert_eq!(cells, [["a.jpg", "007"], ["b.jpg", "8"]], "{text:?}");
        }
    }

    #[test]
    fn what_is_ambiguous_is_refused_with_its_cause() {
        let cause = |text| rows(text).unwrap_err().to_string();
        assert!(cause("a.jpg,1\n").contains("\"image\" and \"specimen\""));
        assert!(cause("image,specimen\na.jpg,609,488\n").starts_with("line 2 has 3 cells"));
        assert!(cause("image,specimen,Specimen\n").contains("more than one"));
    }
}
