//! Tables that a spreadsheet opens without running, converting or garbling any of it.

use std::borrow::Cow;
use std::io::Write;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use serde_json::Value;

use super::Draft;
use crate::Result;

pub(super) const LABEL_COLUMNS: [&str; 20] = [
    "id",
    "specimen",
    "image",
    "pin_order",
    "side",
    "kind",
    "script",
    "code",
    "text",
    "confidence",
    "cluster",
    "cluster_size",
    "consensus",
    "series",
    "needs_review",
    "flags",
    "rotate_cw",
    "crop",
    "review",
    "reviewed_by",
];
pub(super) const IMAGE_COLUMNS: [&str; 12] = [
    "image",
    "specimen",
    "specimen_name",
    "pin_order",
    "side",
    "labels",
    "status",
    "error",
    "px_per_cm",
    "scale_uncertainty",
    "scale_method",
    "scale_reason",
];

/// What a spreadsheet would take for a formula, a number, a date or a truth value.
static NOT_KEPT_AS_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let month = "(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*";
    let number = r"[0-9 .,:/()%$€£-]";
    let source = format!(
        r"(?i)^\s*[=+\-@]|^[\t\r]|^{number}*((e\+?|{month}|[ap]m){number}*)?$|^(true|false)$"
    );
    Regex::new(&source).expect("the pattern is valid")
});

pub fn text_cell(text: &str) -> Cow<'_, str> {
    if !text.is_empty() && NOT_KEPT_AS_TEXT.is_match(text) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// Without the byte-order mark, Excel reads UTF-8 as the local code page.
pub fn header_line(columns: &[&str]) -> String {
    format!("\u{feff}{}\r\n", columns.join(","))
}

/// A line of a table, whose cells are each as `escaped` makes them.
pub fn joined<T: AsRef<str>>(
    cells: impl IntoIterator<Item = T>,
    separator: u8,
    end: &[u8],
    escaped: impl Fn(&str) -> Cow<'_, str>,
) -> Vec<u8> {
    let mut line = Vec::with_capacity(1024);
    for cell in cells {
        line.extend(escaped(cell.as_ref()).as_bytes());
        line.push(separator);
    }
    line.pop();
    line.extend(end);
    line
}

/// A line of CSV. Quotes also keep a cell whole where a spreadsheet splits at semicolons or tabs.
pub fn line<T: AsRef<str>>(cells: impl IntoIterator<Item = T>) -> Vec<u8> {
    joined(cells, b',', b"\r\n", |cell| {
        if cell.contains([',', ';', '\t', '"', '\n', '\r']) {
            format!("\"{}\"", cell.replace('"', "\"\"")).into()
        } else {
            cell.into()
        }
    })
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text_cell(text).into(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(" | "),
        Value::Number(number) => (number.as_f64().unwrap_or_default() as f32).to_string(),
        other => other.to_string(),
    }
}

pub struct Sheet {
    draft: Draft,
    columns: &'static [&'static str],
}

impl Sheet {
    pub fn new(mut draft: Draft, columns: &'static [&'static str]) -> Result<Self> {
        draft.write(|file| file.write_all(header_line(columns).as_bytes()))?;
        Ok(Self { draft, columns })
    }

    pub fn add(&mut self, row: &impl Serialize) -> Result<()> {
        self.draft.write(|file| {
            let row = serde_json::to_value(row)?;
            file.write_all(&line(self.columns.iter().map(|column| cell(&row[column]))))
        })
    }

    pub fn into_draft(self) -> Draft {
        self.draft
    }
}

/// A line of ELIE's tables, which programs split at tabs. Only formulas are guarded against,
/// so that ids stay as they are.
pub fn tab_separated<'a>(cells: impl IntoIterator<Item = &'a str>) -> String {
    let cell = |text: &str| {
        let text = text.replace(char::is_control, " ");
        let is_risky = text.trim_start().starts_with(['=', '+', '-', '@', '"']);
        if is_risky { format!("'{text}") } else { text }
    };
    Vec::from_iter(cells.into_iter().map(cell)).join("\t") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        for risky in [
            "=1+1",
            "-14.4, 49.7",
            "@a",
            " +x",
            "010515412",
            "7-17-32",
            "1e5",
            "May 1912",
            "3 Mai 1912",
            "TRUE",
        ] {
            assert_eq!(cell(&risky.into()), format!("'{risky}"));
        }
        for plain in ["Größe ♀", "3.V.1912", "USNM 0123", "Tefé\n1912", ""] {
            assert_eq!(cell(&plain.into()), plain);
        }
    }
}
