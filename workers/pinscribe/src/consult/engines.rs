//! Which engine is asked, and how.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use pinscribe_engines::{Engine, Google, Limits, OpenAi, Preparation, Tesseract};
use serde_json::{Map, Value};

/// Not OpenAI's own variable, whose key would then go to whichever server is named.
const KEY: &str = "ENGINE_KEY";

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    /// The program on this machine
    Tesseract,
    /// Google Cloud Vision
    Google,
    /// A vision model behind an OpenAI-compatible server, local or hosted
    Openai,
}

#[derive(Args)]
pub struct EngineOptions {
    /// The engine to ask. A service's key is taken from ENGINE_KEY
    #[arg(long, value_name = "NAME")]
    engine: Name,
    /// The service's address, as in http://localhost:8080/v1
    #[arg(long, required_if_eq("engine", "openai"), help_heading = "Services")]
    url: Option<url::Url>,
    /// The vision model
    #[arg(
        long,
        value_name = "NAME",
        required_if_eq("engine", "openai"),
        help_heading = "Services"
    )]
    model: Option<String>,
    /// More for each request to the model, as in '{"temperature": 0}'
    #[arg(long, value_name = "JSON", value_parser = object, help_heading = "Services")]
    request: Option<Map<String, Value>>,
    /// The key for Google is an access token rather than an API key
    #[arg(long, help_heading = "Services")]
    oauth: bool,
    #[command(flatten, next_help_heading = "Services")]
    limits: Limits,
    /// Tesseract's program
    #[arg(long, value_name = "FILE", default_value = "tesseract", help_heading = "Tesseract")]
    program: PathBuf,
    /// As in eng+deu [default: those of eng, deu, fra, ita, spa and por that it has]
    #[arg(long, value_name = "CODES", help_heading = "Tesseract")]
    languages: Option<String>,
    #[command(flatten, next_help_heading = "Tesseract")]
    preparation: Preparation,
}

fn object(json: &str) -> serde_json::Result<Map<String, Value>> {
    serde_json::from_str(json)
}

impl EngineOptions {
    pub async fn start(self) -> Result<Engine> {
        let key = std::env::var(KEY).ok().map(|key| key.trim().to_owned());
        let key = key.filter(|key| !key.is_empty());
        Ok(match self.engine {
            Name::Tesseract => Engine::Tesseract(
                Tesseract::new(self.program, self.languages, self.preparation).await?,
            ),
            Name::Google => {
                let key = key.with_context(|| format!("Google needs a key in {KEY}"))?;
                Engine::Google(Google::new(self.url, key, self.oauth, self.limits)?)
            }
            Name::Openai => {
                let (url, model) = self.url.zip(self.model).context("give --url and --model")?;
                let settings = self.request.unwrap_or_default();
                Engine::OpenAi(OpenAi::new(url, key, model, settings, self.limits)?)
            }
        })
    }
}
