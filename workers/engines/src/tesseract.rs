//! Tesseract, run as a program with ELIE's settings.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use pinscribe_imaging::codec::Encoded;
use pinscribe_imaging::resample::grey;
use pinscribe_proto::{Rect, Word};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::{Answer, Failure, Preparation};

const USUAL_LANGUAGES: [&str; 6] = ["eng", "deu", "fra", "ita", "spa", "por"];
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Tesseract {
    program: PathBuf,
    languages: String,
    preparation: Preparation,
}

impl Tesseract {
    /// Without `languages`, it takes those of ELIE's six that are installed.
    pub async fn new(
        program: PathBuf,
        languages: Option<String>,
        preparation: Preparation,
    ) -> Result<Self> {
        let listing = Command::new(&program).arg("--list-langs").output().await;
        let listing = listing.with_context(|| {
            format!("cannot start {}; install Tesseract, or give --program", program.display())
        })?;
        let listing = String::from_utf8_lossy(&listing.stdout);
        let is_installed = |language: &&str| listing.lines().any(|line| line == *language);
        let usual = || Vec::from_iter(USUAL_LANGUAGES.into_iter().filter(is_installed)).join("+");
        let languages = languages.unwrap_or_else(usual);
        ensure!(!languages.is_empty(), "Tesseract has none of {}", USUAL_LANGUAGES.join(", "));
        // Tesseract itself would go on without it.
        for language in languages.split('+') {
            ensure!(is_installed(&language), "Tesseract lacks the language {language}");
        }
        Ok(Self { program, languages, preparation })
    }

    pub(crate) async fn read(&self, jpeg: &[u8]) -> Result<Answer, Failure> {
        let table = async { tokio::time::timeout(PATIENCE, self.table(jpeg)).await? };
        let table = table.await.map_err(|cause| Failure::OfLabel(format!("{cause:#}")))?;
        Ok(answer(&table))
    }

    async fn table(&self, jpeg: &[u8]) -> Result<String> {
        let image = self.preparation.apply(&grey(&Encoded::open(jpeg)?.decode(1.0)?));
        let header = format!("P5 {} {} 255\n", image.width(), image.height());
        let mut child = Command::new(&self.program)
            .args(["stdin", "stdout", "--psm", "6", "--oem", "3", "-l", &self.languages])
            .args(["-c", "tessedit_create_tsv=1"])
            // Its own threads slow it down when several run side by side.
            .env("OMP_THREAD_LIMIT", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let mut input = child.stdin.take().context("Tesseract takes no input")?;
        let written = input.write_all(&[header.as_bytes(), &image].concat()).await;
        drop(input);
        let output = child.wait_with_output().await?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "Tesseract failed: {}", complaint.trim());
        written?;
        Ok(String::from_utf8(output.stdout)?)
    }
}

/// A row has a level, five numbers that place it in the page, a box, a confidence and a text. Lines
/// have the level 4, and their words 5.
fn answer(table: &str) -> Answer {
    let (mut text, mut words) = (String::new(), vec![]);
    for row in table.lines() {
        match Vec::from_iter(row.splitn(12, '\t'))[..] {
            ["4", ..] => text.push('\n'),
            ["5", _, _, _, _, _, left, top, width, height, _, word] if !word.trim().is_empty() => {
                let [x0, y0, width, height] =
                    [left, top, width, height].map(|cell| cell.parse().unwrap_or(0.0));
                let bounds = Some(Rect { x0, y0, x1: x0 + width, y1: y0 + height });
                text.extend([word, " "]);
                words.push(Word { text: word.into(), bounds });
            }
            _ => {}
        }
    }
    Answer::new(&text, words)
}
