//! Puts a person's value in the place of what was found on a label.

use crate::calendar::{Interval, Sense};
use crate::gazetteer::GAZETTEER;
use crate::lists::split_author;
use crate::reading::{Dated, Determination, Name, Number, Occasion, Quote, Reading};
use crate::terms::Term;

fn dated(occasion: Occasion, quote: Quote, text: &str) -> Option<Dated> {
    let Interval { first, last } = text.parse().ok()?;
    let ends = [(first.1, first.2), (last.1, last.2)];
    let sense = Sense { year: last.0, years_before: last.0 - first.0, ends, order: None };
    Some(Dated { occasion, quote, senses: vec![sense] })
}

impl Reading {
    fn determination(&mut self) -> &mut Determination {
        if self.determinations.is_empty() {
            self.determinations.push(Determination::default());
        }
        &mut self.determinations[0]
    }

    /// An empty `text` is no value. The specimen's other labels are still checked against it.
    pub fn correct(&mut self, term: Term, text: &str, label_length: usize) {
        let old =
            self.found.iter().find(|found| found.term == term).map(|found| found.quote.clone());
        let bytes = old.as_ref().map_or(0..label_length, |old| old.bytes.clone());
        let whole = Quote { text: text.into(), bytes };
        let quote = (!text.is_empty()).then(|| whole.clone());
        self.found.retain(|found| found.term != term);
        self.doubts.retain(|doubt| doubt.term != term);
        match term {
            Term::EventDate => {
                let written = self
                    .dates
                    .extract_if(.., |date| date.occasion == Occasion::Collected)
                    .collect::<Vec<_>>();
                let written = written.into_iter().next().map(|date| date.quote);
                let undated = written.clone().map(|quote| Dated {
                    occasion: Occasion::Collected,
                    quote,
                    senses: vec![],
                });
                self.dates
                    .extend(dated(Occasion::Collected, written.unwrap_or(whole), text).or(undated));
            }
            Term::DateIdentified => {
                let date = &mut self.determination().date;
                *date = dated(Occasion::Later, date.take().map_or(whole, |old| old.quote), text);
            }
            Term::ScientificName => {
                let (name, (canonical, author)) =
                    (&mut self.determination().name, split_author(text));
                let old =
                    name.take().unwrap_or(Name { bytes: whole.bytes.clone(), ..Name::default() });
                let author = (!author.is_empty())
                    .then_some(Quote { text: author, ..whole })
                    .or(old.author.clone());
                *name = quote.map(|_| Name {
                    canonical,
                    author,
                    is_tentative: false,
                    is_said: true,
                    ..old
                });
            }
            Term::ScientificNameAuthorship => {
                self.determination().name.iter_mut().for_each(|name| name.author.clone_from(&quote))
            }
            Term::IdentifiedBy => self.determination().by = quote,
            Term::TypeStatus => self.determination().type_status = quote,
            Term::CatalogNumber | Term::OtherCatalogNumbers => {
                let is_own = term == Term::CatalogNumber;
                self.numbers.retain(|number| number.is_own != is_own);
                self.numbers.extend(quote.map(|quote| Number { quote, is_own }));
            }
            Term::Country if old.is_none_or(|old| old.text != text) => {
                self.found.retain(|found| {
                    !matches!(found.term, Term::CountryCode | Term::StateProvince | Term::County)
                });
                GAZETTEER
                    .code_of(text)
                    .into_iter()
                    .for_each(|code| self.add(Term::CountryCode, code.into(), whole.bytes.clone()));
                quote.into_iter().for_each(|quote| self.add(term, quote.text, quote.bytes));
            }
            _ => quote.into_iter().for_each(|quote| self.add(term, quote.text, quote.bytes)),
        }
    }
}
