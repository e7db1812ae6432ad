//! The files of an export that are plain tables, and how its files are named.

use std::borrow::Cow;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::export::{Draft, spreadsheet};
use crate::{Error, Result};

/// Specify's WorkBench slows down from about this many cells.
pub const MOST_SPECIFY_CELLS: usize = 800_000;

/// `week.csv` has `week.held-back.csv` beside it, and `week.zip` has `week.zip.held-back.csv`.
pub fn beside(main: &Path, name: &str) -> PathBuf {
    let stem = if main.extension().is_some_and(|end| end == "csv") {
        main.with_extension("")
    } else {
        main.into()
    };
    stem.with_added_extension(format!("{name}.csv"))
}

fn part(first: &Path, number: usize) -> PathBuf {
    if number == 1 { first.into() } else { beside(first, &format!("part-{number}")) }
}

/// Importers take every cell as it is, so only what could run as a formula gets an apostrophe.
fn guarded(cell: &str) -> Cow<'_, str> {
    let is_figures = || {
        cell.chars().all(|c| c.is_ascii_digit() || " .,-°'NSEWm".contains(c))
            && cell
                .rfind('-')
                .is_some_and(|at| !cell[..at].ends_with(|c: char| c.is_ascii_alphanumeric()))
    };
    match cell.trim_start().chars().next() {
        Some('-') if is_figures() => cell.into(),
        Some('=' | '+' | '-' | '@') => format!("'{cell}").into(),
        _ => cell.into(),
    }
}

/// One line of CSV.
pub fn csv_line<T: AsRef<str>>(cells: &[T]) -> Vec<u8> {
    spreadsheet::line(cells.iter().map(|cell| guarded(cell.as_ref())))
}

/// A CSV table that goes on in another file when one is full.
pub struct Table {
    path: PathBuf,
    header: Vec<u8>,
    rows_a_part: usize,
    rows: usize,
    parts: Vec<Draft>,
}

impl Table {
    pub fn new<T: AsRef<str>>(path: PathBuf, headings: &[T], rows_a_part: usize) -> Self {
        Self { path, header: csv_line(headings), rows_a_part, rows: 0, parts: vec![] }
    }

    /// Makes the file even if it gets no rows.
    pub fn begun(mut self) -> Result<Self> {
        self.begin_part()?;
        Ok(self)
    }

    fn begin_part(&mut self) -> Result<()> {
        let mut draft = Draft::create(part(&self.path, self.parts.len() + 1))?;
        draft.write(|file| file.write_all(&self.header))?;
        self.parts.push(draft);
        Ok(())
    }

    pub fn add(&mut self, line: &[u8]) -> Result<()> {
        if self.rows / self.rows_a_part == self.parts.len() {
            self.begin_part()?;
        }
        self.rows += 1;
        self.parts.last_mut().map_or(Ok(()), |last| last.write(|file| file.write_all(line)))
    }

    /// Returns the files. Parts that an earlier export left under this name are removed.
    pub fn publish(self) -> Result<Vec<PathBuf>> {
        let files = Vec::from_iter((1..=self.parts.len()).map(|number| part(&self.path, number)));
        self.parts.into_iter().try_for_each(Draft::publish)?;
        for stale in (files.len() + 1..)
            .map(|number| part(&self.path, number))
            .take_while(|path| path.exists())
        {
            fs::remove_file(&stale).map_err(Error::at(&stale))?;
        }
        Ok(files)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_disarmed_and_values_are_left_alone() {
        let line = csv_line(&[
            "=1+1",
            "-2+3",
            "-1-1",
            "@a",
            "-14.4",
            "-14.4, -49.7",
            "007",
            "1912-05",
            "a\"b\nc",
        ]);
        let expected = "'=1+1,'-2+3,'-1-1,'@a,-14.4,\"-14.4, -49.7\",007,1912-05,\"a\"\"b\nc\"\r\n";
        assert_eq!(String::from_utf8(line).unwrap(), expected);
    }

    #[test]
    fn a_long_table_is_split_and_leaves_no_stale_part() {
        let folder = tempfile::tempdir().unwrap();
        let write = |rows| {
            let mut table = Table::new(folder.path().join("a.csv"), &["h"], 2).begun().unwrap();
            (0..rows).for_each(|_| table.add(b"x\r\n").unwrap());
            table
                .publish()
                .unwrap()
                .iter()
                .map(|path| fs::read_to_string(path).unwrap())
                .collect::<Vec<_>>()
        };
        assert_eq!(write(5), ["h\r\nx\r\nx\r\n", "h\r\nx\r\nx\r\n", "h\r\nx\r\n"]);
        assert_eq!(write(2).len(), 1);
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
