//! Reads files of labels: ELIE's transcripts and tables, pinscribe's results, and references.

use serde_json::Value;

use crate::cluster::Transcript;
use crate::records::{self, Place, Record, RecordError};
use crate::table::Column;

/// In characters. A herbarium sheet's longest label has about a tenth of this.
pub const LONGEST_TEXT: usize = 20_000;

const ID: &[&str] = &["id", "labelid"];
const TEXT: &[&str] = &["text", "labelv", "labeltext", "transcript", "transcription"];

/// All is empty that the file does not give.
#[derive(Clone, Debug, Default)]
pub struct Label {
    pub id: String,
    pub text: String,
    pub confidences: Vec<f32>,
    pub code: String,
    pub script: String,
    pub flags: Vec<String>,
    pub consensus: String,
}

/// A label with what a run, or a person, says of it besides.
#[derive(Clone, Debug, Default)]
pub struct Finding {
    pub label: Label,
    pub image: String,
    pub crop: String,
    pub bounds: Option<[f32; 4]>,
    pub kind: String,
    pub rotate_cw: Option<f32>,
    pub cluster: String,
    pub is_vouched: bool,
}

/// Whether a flag says only that the reader was unsure, which copies or a code can settle.
pub fn is_mere_doubt(flag: &str) -> bool {
    ["doubtful", "differs_from_cluster", "unconfirmed"].contains(&flag)
}

impl Label {
    /// None if it says nothing.
    pub fn transcript(&self) -> Option<Transcript<'_>> {
        self.settled_by_code().or_else(|| self.as_read())
    }

    pub fn settled_by_code(&self) -> Option<Transcript<'_>> {
        let is_whole = self.flags.iter().all(|flag| is_mere_doubt(flag));
        self.as_read().filter(|_| is_whole)?.settled_by_code()
    }

    fn as_read(&self) -> Option<Transcript<'_>> {
        let is_apart = |flag: &String| flag == "handwriting" || flag == "cut_off";
        (!self.text.trim().is_empty()).then(|| Transcript {
            text: &self.text,
            confidences: &self.confidences,
            code: &self.code,
            stands_alone: self.flags.iter().any(is_apart),
        })
    }

    /// From the first seven cells.
    fn of<const N: usize>(record: &mut Record<N>) -> Result<Self, RecordError> {
        let [id, text, code, script, flags] = std::array::from_fn(|at| record.take_text(at));
        let (confidences, length) = (record.take_numbers(5)?, text.chars().count());
        let consensus = record.take_text(6);
        if length.max(consensus.chars().count()) > LONGEST_TEXT {
            return Err(record.invalid(format!("its text has over {LONGEST_TEXT} characters")));
        }
        let are_shares = confidences.iter().all(|confidence| (0.0..=1.0).contains(confidence));
        if !are_shares || ![0, length].contains(&confidences.len()) {
            let cause = "character_confidences needs a number from 0 to 1 for each character";
            return Err(record.invalid(cause));
        }
        let flags = flags.split(['\n', '|', ' ']).filter(|flag| !flag.is_empty());
        let (mut flags, script) = (Vec::from_iter(flags.map(String::from)), script.to_lowercase());
        if !["", "printed"].contains(&&*script) && !flags.iter().any(|flag| flag == "handwriting") {
            flags.push("handwriting".into());
        }
        Ok(Self { id, text, confidences, code, script, flags, consensus })
    }
}

const fn label_columns(required: bool) -> [Column; 7] {
    [
        Column { headings: ID, required },
        Column { headings: TEXT, required },
        Column::optional(&["code"]),
        Column::optional(&["script"]),
        Column::optional(&["flags"]),
        Column::optional(&["characterconfidences"]),
        Column::optional(&["consensus", "consensustext"]),
    ]
}

/// Calls `each` with every label in turn. All must have an id.
pub fn read<E: From<RecordError>>(
    file: &[u8],
    mut each: impl FnMut(Label) -> Result<(), E>,
) -> Result<(), E> {
    records::read(file, &label_columns(true), |mut record| match Label::of(&mut record)? {
        label if label.id.is_empty() => Err(record.invalid("its id is empty").into()),
        label => each(label),
    })
}

const FINDING_COLUMNS: [Column; 19] = {
    let [id, text, code, script, flags, confidences, consensus] = label_columns(false);
    [
        id,
        text,
        code,
        script,
        flags,
        confidences,
        consensus,
        Column::optional(&["image", "filename"]),
        Column::optional(&["crop"]),
        Column::optional(&["kind"]),
        Column::optional(&["cluster", "groupid", "group"]),
        Column::optional(&["needsreview"]),
        Column::optional(&["rotatecw"]),
        Column::optional(&["box"]),
        Column::optional(&["xmin"]),
        Column::optional(&["ymin"]),
        Column::optional(&["xmax"]),
        Column::optional(&["ymax"]),
        Column::optional(&["labels"]),
    ]
};

impl Finding {
    fn of(mut record: Record<19>) -> Result<Self, RecordError> {
        let label = Label::of(&mut record)?;
        let [image, crop, kind, cluster, needs_review] =
            std::array::from_fn(|at| record.take_text(7 + at));
        let (rotate_cw, mut edges) = (record.take_number(12)?, record.take_numbers(13)?);
        for edge in 14..18 {
            edges.extend(record.take_number(edge)?);
        }
        let bounds = <[f32; 4]>::try_from(&edges[..]).ok().filter(|e| e[0] < e[2] && e[1] < e[3]);
        if bounds.is_none() && !edges.is_empty() {
            return Err(record.invalid("a box is its left, top, right and bottom edges"));
        }
        let (kind, is_vouched) = (kind.to_lowercase(), needs_review.eq_ignore_ascii_case("false"));
        Ok(Self { label, image, crop, bounds, kind, rotate_cw, cluster, is_vouched })
    }
}

/// Each needs an id or an image. A record may also be an image with a list of `labels`.
pub fn read_findings(file: &[u8]) -> Result<Vec<(Place, Finding)>, RecordError> {
    let mut findings = vec![];
    records::read(file, &FINDING_COLUMNS, |mut record| {
        let (place, nested) = (record.place, record.cells[18].take());
        let finding = Finding::of(record)?;
        if finding.label.id.is_empty() && finding.image.is_empty() {
            return Err(RecordError::Invalid(place, "it has neither an id nor an image".into()));
        }
        let Value::Array(nested) = nested else {
            findings.push((place, finding));
            return Ok(());
        };
        for object in nested {
            let record =
                Record::of_object(place, serde_json::from_value(object)?, &FINDING_COLUMNS)?;
            findings
                .push((place, Finding { image: finding.image.clone(), ..Finding::of(record)? }));
        }
        Ok(())
    })?;
    Ok(findings)
}
