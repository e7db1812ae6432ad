//! `pinscribe consult`.

mod engines;
mod questions;

use std::cell::Cell;
use std::num::NonZero;
use std::process::ExitCode;

use anstream::println;
use anyhow::{Context, Result, bail};
use clap::Args;
use futures_util::{StreamExt, stream};
use pinscribe_catalog::opinions::PREFER;
use pinscribe_catalog::{Collection, Ledger};
use pinscribe_engines::{Answer, Engine, Failure};
use pinscribe_proto::act::Deed;
use pinscribe_proto::{Opinion, Rect, Setting};
use pinscribe_runtime::Progress;
use pinscribe_runtime::crops::Crops;
use pinscribe_runtime::options::cores;

use crate::place::{Place, PlaceOptions};
use crate::progress::Bar;
use crate::say;
use engines::EngineOptions;
use questions::{Choice, Question};

/// So many failures in a row are the engine's rather than the labels'.
const FAILURES_TO_GIVE_UP: usize = 10;
const USUAL_CALLS_AT_ONCE: usize = 4;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    choice: Choice,
    /// Where this engine differs on a doubted label, make its text the consensus until review
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    prefer: Option<bool>,
    /// Say how many labels would be sent, and send none
    #[arg(long)]
    dry_run: bool,
    /// Labels at a time [default: 4, or for Tesseract one a core]
    #[arg(long, value_name = "N")]
    at_once: Option<NonZero<usize>>,
    #[command(flatten)]
    place: PlaceOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

#[derive(Default)]
struct Tally {
    answered: usize,
    failed: usize,
    failed_in_a_row: usize,
    /// Why no more can be asked.
    breakdown: Option<String>,
}

struct Consultation<'a> {
    engine: &'a Engine,
    ledger: &'a Ledger,
    collection: &'a Collection,
    bar: Bar,
}

impl Consultation<'_> {
    async fn picture(&self, question: &Question<'_>) -> Result<(Vec<u8>, Option<Rect>)> {
        let photo = self.collection.photo_of(question.seen)?.context("the photo failed")?;
        let at = photo.labels.iter().position(|label| label.id == question.label);
        let at = at.context("the label is gone")?;
        let crops = Crops::of(&self.ledger.store, photo).await?;
        Ok((crops.upright(at)?, crops.photo.labels[at].bounds))
    }

    async fn opinion(&self, question: &Question<'_>) -> Result<Opinion, Failure> {
        let picture = self.picture(question).await;
        let (jpeg, bounds) = picture.map_err(|cause| Failure::OfLabel(format!("{cause:#}")))?;
        let Answer { text, words, refusal } = self.engine.read(&jpeg).await?;
        if let Some(refusal) = refusal {
            self.bar.say(&format!(
                "no text for {} in {}: {refusal}",
                question.label, question.seen.path
            ));
        }
        let (label, consensus) = (question.label.clone(), question.consensus.clone());
        Ok(Opinion { engine: self.engine.name(), label, bounds, consensus, text, words })
    }

    /// Stores each answer as it comes, so that none is paid for twice.
    async fn ask(self, questions: &[Question<'_>], at_once: usize) -> Result<Tally> {
        let (this, goes_on, mut tally) = (&self, &Cell::new(true), Tally::default());
        self.bar.start("labels", questions.len());
        let asking = questions.iter().take_while(|_| goes_on.get());
        let asking = asking.map(|question| async move { (question, this.opinion(question).await) });
        let mut outcomes = stream::iter(asking).buffer_unordered(at_once).ready_chunks(at_once);
        while let Some(outcomes) = outcomes.next().await {
            let mut deeds = vec![];
            for (question, outcome) in outcomes {
                match outcome {
                    Ok(opinion) => {
                        deeds.push(Deed::Opinion(opinion));
                        (tally.answered, tally.failed_in_a_row) = (tally.answered + 1, 0);
                    }
                    Err(Failure::OfLabel(cause)) => {
                        let (label, path) = (&question.label, &question.seen.path);
                        self.bar.say(&format!("failed: {label} in {path}: {cause}"));
                        tally.failed += 1;
                        tally.failed_in_a_row += 1;
                        if tally.failed_in_a_row == FAILURES_TO_GIVE_UP {
                            tally.breakdown =
                                Some(format!("{FAILURES_TO_GIVE_UP} labels in a row failed"));
                        }
                    }
                    Err(Failure::OfEngine(cause)) => tally.breakdown = Some(cause),
                    Err(Failure::OutOfCalls) => goes_on.set(false),
                }
                self.bar.advance();
            }
            goes_on.update(|goes_on| goes_on && tally.breakdown.is_none());
            self.ledger.note(deeds).await?;
        }
        Ok(tally)
    }
}

pub async fn run(options: Options) -> Result<ExitCode> {
    let engine = &options.engine.start().await?;
    let (name, service, mut choice) = (engine.name(), engine.service(), options.choice);
    choice.with_sensitive |= service.is_none();
    let place = Place::open(options.place).await?;
    let (ledger, collection) = (place.ledger(), place.collection().await?);
    let (questions, held_back) = choice.questions(&collection, &name)?;
    if held_back > 0 {
        say(&format!("labels of sensitive taxa that are not sent: {held_back}"));
    }
    let receiver = service.map_or("Tesseract", |service| service.host());
    println!("labels to send to {receiver}: {}", questions.len());
    if options.dry_run {
        return Ok(ExitCode::SUCCESS);
    }

    if let Some(prefers) = options.prefer
        && prefers != (collection.profile.text(PREFER) == name)
    {
        let value = if prefers { name.into() } else { vec![] };
        ledger.note(vec![Deed::Setting(Setting { name: PREFER.into(), value })]).await?;
    }
    let usual = if service.is_some() { USUAL_CALLS_AT_ONCE } else { cores() };
    let consultation = Consultation { engine, ledger, collection: &collection, bar: Bar::new() };
    let tally = consultation.ask(&questions, options.at_once.map_or(usual, NonZero::get)).await?;
    let left = questions.len() - tally.answered - tally.failed;
    let calls = service.map_or(String::new(), |service| format!(", in {} calls", service.calls()));
    println!("labels: {} answered, {} failed, {left} left{calls}", tally.answered, tally.failed);
    drop(questions);
    drop(collection);
    place.refresh().await?;
    if let Some(cause) = tally.breakdown {
        bail!(cause);
    }
    if left > 0 {
        say("--max-calls is reached; run this again to go on");
    }
    Ok(ExitCode::from(u8::from(tally.failed > 0)))
}
