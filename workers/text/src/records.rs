//! Reads records from a JSON list, from JSON Lines or from a table, as the file's content says.

use serde_json::value::RawValue;
use serde_json::{Deserializer, Map, Value};

use crate::table::{self, Column, TableError, plain_heading};

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("it is not valid JSON: {0}")]
    Json(serde_json::Error),
    #[error("{0}: {1}")]
    Invalid(Place, String),
    #[error(transparent)]
    Table(#[from] TableError),
}

impl From<serde_json::Error> for RecordError {
    fn from(cause: serde_json::Error) -> Self {
        Self::Json(cause)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Place {
    #[error("line {0}")]
    Line(u64),
    #[error("record {0}")]
    Record(usize),
}

pub struct Record<const N: usize> {
    pub place: Place,
    /// Null for what the record lacks. A table's cells are strings.
    pub cells: [Value; N],
}

impl<const N: usize> Record<N> {
    pub fn of_object(
        place: Place,
        object: Map<String, Value>,
        columns: &[Column; N],
    ) -> Result<Self, RecordError> {
        let entries = object.into_iter().map(|(key, value)| (plain_heading(&key), value));
        let mut entries = Vec::from_iter(entries);
        let mut record = Self { place, cells: [const { Value::Null }; N] };
        for (index, column) in columns.iter().enumerate() {
            let position = |wanted: &&str| entries.iter().position(|(key, _)| key == wanted);
            match column.headings.iter().find_map(position) {
                Some(found) => record.cells[index] = entries[found].1.take(),
                None if column.required => {
                    return Err(record.invalid(format!("it has no \"{}\"", column.headings[0])));
                }
                None => {}
            }
        }
        Ok(record)
    }

    pub fn invalid(&self, cause: impl Into<String>) -> RecordError {
        RecordError::Invalid(self.place, cause.into())
    }

    /// Takes a cell as text. Numbers and truth values are spelt out, and lists joined.
    pub fn take_text(&mut self, column: usize) -> String {
        fn text(value: Value) -> String {
            match value {
                Value::Null => String::new(),
                Value::String(text) => text,
                Value::Array(items) => Vec::from_iter(items.into_iter().map(text)).join("\n"),
                other => other.to_string(),
            }
        }
        text(self.cells[column].take())
    }

    /// A JSON list of numbers. In a table's cell they are parted by spaces, commas or bars.
    pub fn take_numbers(&mut self, column: usize) -> Result<Vec<f32>, RecordError> {
        let numbers: Option<Vec<f32>> = match self.cells[column].take() {
            Value::Null => Some(vec![]),
            Value::Array(items) => items.iter().map(|item| Some(item.as_f64()? as f32)).collect(),
            Value::String(text) => {
                let parts = text.split([' ', ',', '|', '[', ']']).filter(|part| !part.is_empty());
                parts.map(|part| part.parse().ok().filter(|n: &f32| n.is_finite())).collect()
            }
            _ => None,
        };
        numbers.ok_or_else(|| self.invalid("a list of numbers holds something else"))
    }

    /// None for an empty cell. It may have a decimal comma.
    pub fn take_number(&mut self, column: usize) -> Result<Option<f32>, RecordError> {
        let text = self.take_text(column);
        let number = text.replace(',', ".").parse().ok().filter(|number: &f32| number.is_finite());
        match number {
            None if !text.is_empty() => Err(self.invalid(format!("\"{text}\" is no number"))),
            number => Ok(number),
        }
    }
}

/// Calls `each` with every record in turn.
pub fn read<const N: usize, E: From<RecordError>>(
    file: &[u8],
    columns: &[Column; N],
    mut each: impl FnMut(Record<N>) -> Result<(), E>,
) -> Result<(), E> {
    if let Some(items) = json_items(file)? {
        let mut places = (1..).map(Place::Record).zip(items);
        return places.try_for_each(|(place, item)| {
            let object = serde_json::from_str(item.get());
            let object = object.map_err(|cause| RecordError::Invalid(place, cause.to_string()))?;
            each(Record::of_object(place, object, columns)?)
        });
    }
    table::read(&|| Ok(file), columns).map_err(RecordError::from)?.try_for_each(|row| {
        let row = row.map_err(RecordError::from)?;
        let cell = |text: String| if text.is_empty() { Value::Null } else { text.into() };
        each(Record { place: Place::Line(row.line), cells: row.cells.map(cell) })
    })
}

/// None for a table.
fn json_items(file: &[u8]) -> Result<Option<Vec<&RawValue>>, RecordError> {
    let text = str::from_utf8(file).map_err(|_| TableError::NotUtf8)?;
    let json = text.trim_start_matches('\u{feff}');
    Ok(match json.trim_start().split_at_checked(1) {
        Some(("[", rest)) if rest.trim_start().starts_with(['{', ']']) => {
            serde_json::from_str(json)?
        }
        Some(("{", _)) => Some(Deserializer::from_str(json).into_iter().collect::<Result<_, _>>()?),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(file: &str) -> Result<Vec<[String; 2]>, String> {
        let columns = [&["id"], &["text"]].map(|headings| Column::required(headings));
        let mut rows = vec![];
        let add = |mut record: Record<2>| {
            rows.push([0, 1].map(|column| record.take_text(column)));
            Ok(())
        };
        read(file.as_bytes(), &columns, add).map_err(|cause: RecordError| cause.to_string())?;
        Ok(rows)
    }

    #[test]
    fn every_form_gives_the_same_records() {
        for file in [
            "\u{feff}[ {\"ID\": 7, \"text\": \"a\\nb\"}, {\"ID\": \"x\", \"text\": null} ]",
            "{\"id\": \"7\", \"Text\": \"a\\nb\"}\r\n\r\n{\"id\": \"x\", \"text\": \"\"}\n",
            "[Drawer 12]\n\nID;Text\n7;\"a\nb\"\nx;\n",
        ] {
            assert_eq!(cells(file).unwrap(), [["7", "a\nb"], ["x", ""]], "{file}");
        }
    }

    #[test]
    fn a_fault_is_named_with_its_place() {
        assert_eq!(
            cells(r#"[{"ID": 1, "text": ""}, {"ID": 2}]"#).unwrap_err(),
            "record 2: it has no \"text\""
        );
        assert!(cells("[{\"ID\": 1,\n\"text\": ").unwrap_err().contains("line 2"));
    }
}
