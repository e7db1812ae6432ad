//! An Excel workbook, whose cells are text or numbers and never formulas.

use std::path::PathBuf;

use rust_xlsxwriter::{Format, Workbook as Book};

use super::columns::Column;
use crate::Result;
use crate::export::Draft;

/// Excel's limit, less the header.
const ROWS_A_SHEET: u32 = 1_048_575;
const COLUMN_WIDTH: f64 = 22.0;

pub struct Workbook {
    path: PathBuf,
    book: Book,
    columns: Vec<Column>,
    rows: u32,
}

impl Workbook {
    pub fn new(path: PathBuf, columns: &[Column]) -> Result<Self> {
        let mut workbook = Self { path, book: Book::new(), columns: columns.into(), rows: 0 };
        workbook.begin_sheet()?;
        Ok(workbook)
    }

    fn begin_sheet(&mut self) -> Result<()> {
        let number = self.book.worksheets().len() + 1;
        let sheet = self.book.add_worksheet_with_constant_memory()?;
        sheet.set_name(if number == 1 {
            "Specimens".into()
        } else {
            format!("Specimens {number}")
        })?;
        sheet.set_freeze_panes(1, 0)?;
        for (at, column) in (0..).zip(&self.columns) {
            sheet.set_column_width(at, COLUMN_WIDTH)?;
            sheet.write_string_with_format(0, at, &column.heading, &Format::new().set_bold())?;
        }
        Ok(())
    }

    pub fn add(&mut self, cells: Vec<String>) -> Result<()> {
        if self.rows > 0 && self.rows.is_multiple_of(ROWS_A_SHEET) {
            self.begin_sheet()?;
        }
        let sheet = self.book.worksheet_from_index((self.rows / ROWS_A_SHEET) as usize)?;
        let row = self.rows % ROWS_A_SHEET + 1;
        for ((at, column), cell) in
            (0..).zip(&self.columns).zip(cells).filter(|(_, cell)| !cell.is_empty())
        {
            match cell.parse::<f64>() {
                Ok(number) if column.source.is_number() => sheet.write_number(row, at, number)?,
                _ => sheet.write_string(row, at, cell)?,
            };
        }
        self.rows += 1;
        Ok(())
    }

    pub fn publish(mut self) -> Result<()> {
        // Some readers do not know the ZIP64 that only a huge sheet needs.
        self.book.use_zip_large_file(self.rows > ROWS_A_SHEET / 2);
        let mut draft = Draft::create(self.path)?;
        draft.write(|file| self.book.save_to_writer(file).map_err(std::io::Error::other))?;
        draft.publish()
    }
}
