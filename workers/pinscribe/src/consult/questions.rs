//! Chooses the labels that an engine is shown.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::Result;
use clap::Args;
use pinscribe_catalog::Collection;
use pinscribe_catalog::collection::{Dossier, Occurrence, Read};
use pinscribe_proto::{Kind, Sighting};
use pinscribe_text::labels::is_mere_doubt;

/// Whether a flag is about the reading, rather than a box, a code or a reviewer's wish.
fn is_about_reading(flag: &str) -> bool {
    is_mere_doubt(flag) || ["handwriting", "implausible", "marks_unread"].contains(&flag)
}

#[derive(Args, Clone, Copy)]
pub struct Choice {
    /// Every label, and not only one of each cluster that is in doubt
    #[arg(long)]
    all: bool,
    /// Also the labels that this engine has answered for
    #[arg(long)]
    again: bool,
    /// Send the labels of sensitive taxa to a service too
    #[arg(long)]
    pub with_sensitive: bool,
}

pub struct Question<'a> {
    pub seen: &'a Sighting,
    pub label: String,
    /// The answer holds for all copies of this text. Empty for a label that stands alone.
    pub consensus: String,
    copies: usize,
}

impl Choice {
    fn question<'a>(
        self,
        (collection, dossier): (&Collection, &Dossier<'a>),
        read: &Read,
        engine: &str,
    ) -> Option<Question<'a>> {
        let label = dossier.label(read);
        let standing = collection.standing(label);
        let is_doubted = standing.flags.iter().any(|flag| is_about_reading(flag));
        let is_wanted = is_doubted || (self.all && label.kind() != Kind::Empty);
        let mut answers = standing.opinions.iter().filter(|opinion| opinion.engine == engine);
        let is_answered = answers.any(|opinion| !self.all || opinion.label == label.id);
        (is_wanted && (self.again || !is_answered)).then(|| Question {
            seen: &dossier.specimen.images[read.place.0],
            label: label.id.clone(),
            consensus: standing.copy_of.unwrap_or_default().into(),
            copies: standing.copy_of.and(standing.member).map_or(1, |member| member.cluster.size),
        })
    }

    /// Those that settle the most labels first, and how many labels were held back as sensitive.
    pub fn questions<'a>(
        self,
        collection: &'a Collection,
        engine: &str,
    ) -> Result<(Vec<Question<'a>>, usize)> {
        let of_specimen = |dossier: Dossier<'a>| {
            let question = |read| self.question((collection, &dossier), read, engine);
            let questions = Vec::from_iter(dossier.labels.iter().filter_map(question));
            let is_secret = !self.with_sensitive
                && !questions.is_empty()
                && dossier
                    .exported
                    .iter()
                    .chain([&Occurrence::of(&dossier)])
                    .any(|occurrence| collection.is_sensitive(occurrence));
            Ok((questions, is_secret))
        };
        let (mut questions, mut asked, mut held_back) = (vec![], HashSet::new(), 0);
        for places in collection.chunks() {
            for (found, is_secret) in collection.map(&places, of_specimen)? {
                if is_secret {
                    held_back += found.len();
                    continue;
                }
                questions.extend(found.into_iter().filter(|question| {
                    let is_shared = !self.all && !question.consensus.is_empty();
                    asked.insert(
                        if is_shared { &question.consensus } else { &question.label }.clone(),
                    )
                }));
            }
        }
        questions.sort_by_key(|question| Reverse(question.copies));
        Ok((questions, held_back))
    }
}
