//! Other people's OCR engines.
//!
//! An [`Engine`] takes the upright picture of one label and gives an [`Answer`]. [`Tesseract`] is a
//! program on this machine. [`Google`] and [`OpenAi`] post to a [`Service`], which paces the calls,
//! tries again and keeps to their cap.

mod google;
mod openai;
mod preparation;
mod service;
mod tesseract;

pub use google::Google;
pub use openai::OpenAi;
use pinscribe_proto::Word;
pub use preparation::Preparation;
pub use service::{Limits, Service};
pub use tesseract::Tesseract;

/// A model that loses its way can go on for pages.
const LONGEST_TEXT: usize = 4000;

#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    pub text: String,
    pub words: Vec<Word>,
    /// Why there is no text, where asking again would change nothing.
    pub refusal: Option<String>,
}

impl Answer {
    fn new(text: &str, words: Vec<Word>) -> Self {
        let tidy = |line: &str| {
            let parts = line.split(|mark: char| mark.is_whitespace() || mark.is_control());
            Vec::from_iter(parts.filter(|part| !part.is_empty())).join(" ")
        };
        let text =
            Vec::from_iter(text.lines().map(tidy).filter(|line| !line.is_empty())).join("\n");
        if text.chars().count().max(words.len()) > LONGEST_TEXT {
            return Self::refused(format!(
                "its text is past the limit of {LONGEST_TEXT} characters"
            ));
        }
        Self { text, words, refusal: None }
    }

    fn refused(cause: String) -> Self {
        Self { refusal: Some(cause), ..Self::default() }
    }
}

#[derive(Debug, PartialEq)]
pub enum Failure {
    /// Other labels may fare better.
    OfLabel(String),
    /// No label can succeed.
    OfEngine(String),
    OutOfCalls,
}

pub enum Engine {
    Tesseract(Tesseract),
    Google(Google),
    OpenAi(OpenAi),
}

impl Engine {
    /// Its answers are kept under this.
    pub fn name(&self) -> String {
        match self {
            Self::Tesseract(_) => "tesseract".into(),
            Self::Google(_) => "google".into(),
            Self::OpenAi(engine) => format!("openai:{}", engine.model),
        }
    }

    pub fn service(&self) -> Option<&Service> {
        match self {
            Self::Tesseract(_) => None,
            Self::Google(Google { service, .. }) | Self::OpenAi(OpenAi { service, .. }) => {
                Some(service)
            }
        }
    }

    pub async fn read(&self, jpeg: &[u8]) -> Result<Answer, Failure> {
        match self {
            Self::Tesseract(engine) => engine.read(jpeg).await,
            Self::Google(engine) => engine.read(jpeg).await,
            Self::OpenAi(engine) => engine.read(jpeg).await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_has_no_control_characters_or_empty_lines_and_is_of_a_labels_length() {
        assert_eq!(
            Answer::new(" Tring\t\u{1b}[2J \r\n\n13  May\n", vec![]).text,
            "Tring [2J\n13 May"
        );
        let endless = Answer::new(&"la ".repeat(2000), vec![]);
        assert!(endless.text.is_empty() && endless.refusal.is_some());
    }
}
