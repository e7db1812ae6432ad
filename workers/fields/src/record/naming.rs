//! Keeps every determination, and settles which one is current.

use serde::{Deserialize, Serialize};

use super::{Cause, Evidence, Given, Record, Source};
use crate::calendar::{Interval, Meanings};
use crate::lists::{Checklist, split_author};
use crate::reading::{Determination, Name};
use crate::terms::Term;

/// Each status is replaced by the one after it, which says more or was given later.
const SUPERSEDED: [(&str, &str); 8] = [
    ("syntype", "lectotype"),
    ("syntype", "paralectotype"),
    ("cotype", "lectotype"),
    ("cotype", "paralectotype"),
    ("cotype", "syntype"),
    ("cotype", "paratype"),
    ("paratype", "allotype"),
    ("topotype", "neotype"),
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identification {
    #[serde(rename = "scientificName", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(rename = "scientificNameAuthorship", skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    #[serde(rename = "identifiedBy", skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(rename = "dateIdentified", skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    #[serde(rename = "typeStatus", skip_serializing_if = "Option::is_none")]
    pub type_status: Option<String>,
    #[serde(rename = "current")]
    pub is_current: bool,
}

impl Identification {
    fn described(&self) -> Option<String> {
        let by = self.by.as_ref().map(|by| format!("det. {}", by.replace(" | ", " & ")));
        let name = self.name.clone()?;
        Some(
            Vec::from_iter(
                [Some(name), self.author.clone(), by, self.date.clone()].into_iter().flatten(),
            )
            .join(" "),
        )
    }
}

struct Entry<'a> {
    label: usize,
    found: &'a Determination,
    meant: Meanings,
}

impl Entry<'_> {
    fn name(&self) -> &str {
        self.found.name.as_ref().map_or("", |name| &name.canonical)
    }

    fn is_tentative(&self) -> bool {
        self.found.name.as_ref().is_some_and(|name| name.is_tentative)
    }

    fn is_after(&self, other: &Self) -> bool {
        self.meant
            .settled()
            .zip(other.meant.settled())
            .is_some_and(|(one, other)| one.is_after(&other))
    }
}

/// Whether one name is the other, abbreviated or to a higher rank.
fn agree(one: &str, other: &str) -> bool {
    let is_short_for = |short: &str, word: &str| {
        short.strip_suffix('.').is_some_and(|initial| word.starts_with(initial))
    };
    let is_family = |name: &str| name.ends_with("idae") && !name.contains(' ');
    is_family(one) != is_family(other)
        || one
            .split(' ')
            .zip(other.split(' '))
            .all(|(a, b)| a == b || is_short_for(a, b) || is_short_for(b, a))
}

fn all_agree(entries: &[&Entry]) -> bool {
    entries.iter().all(|one| entries.iter().all(|other| agree(one.name(), other.name())))
}

/// Of determinations that agree, the one that says most.
fn fullest<'e, 'a>(entries: &[&'e Entry<'a>]) -> Option<&'e Entry<'a>> {
    let rank = |entry: &&&Entry| {
        let name = entry.name();
        (
            name.matches(' ').count(),
            !name.contains(". ") || name.find('.') > name.find(' '),
            !name.ends_with("idae"),
            entry.meant.settled(),
            entry.found.by.is_some(),
        )
    };
    entries.iter().rev().max_by_key(rank).copied()
}

/// The current determination, or else those between which a person must choose.
fn current<'e, 'a>(named: &[&'e Entry<'a>]) -> Result<Option<&'e Entry<'a>>, Vec<&'e Entry<'a>>> {
    // A type's label has the name that it was described under.
    let later = Vec::from_iter(
        named
            .iter()
            .copied()
            .filter(|entry| entry.found.type_status.is_none() || entry.found.by.is_some()),
    );
    if let Some(entries) =
        [named, &later].into_iter().find(|entries| !entries.is_empty() && all_agree(entries))
    {
        return Ok(fullest(entries));
    }
    let is_latest = |one: &&&Entry| {
        later.iter().all(|other| agree(one.name(), other.name()) || one.is_after(other))
    };
    let latest = Vec::from_iter(
        later.iter().filter(is_latest).filter(|one| one.meant.settled().is_some()).copied(),
    );
    match fullest(&latest) {
        None if !named.is_empty() => Err(named.to_vec()),
        latest => Ok(latest),
    }
}

impl Record {
    pub(super) fn take_identifications(
        &mut self,
        labels: &[Evidence],
        given: &Given,
        checklist: Option<&Checklist>,
    ) {
        let mut entries = vec![];
        for (label, evidence) in labels.iter().enumerate() {
            for found in &evidence.reading.determinations {
                let meant =
                    found.date.as_ref().map(|dated| Meanings::of(&dated.senses, given.conventions));
                entries.push(Entry { label, found, meant: meant.unwrap_or_default() });
            }
        }
        let filed = given.values.get(&Term::ScientificName).map(|name| split_author(name));
        let (unclear, mut named): (Vec<&Entry>, Vec<&Entry>) = entries
            .iter()
            .filter(|entry| entry.found.name.is_some())
            .partition(|entry| entry.is_tentative());
        let chosen = match &filed {
            Some((filed, _)) => {
                let agreeing = unclear.iter().chain(&named).copied().filter(|entry| {
                    entry.name().contains(' ') == filed.contains(' ') && agree(entry.name(), filed)
                });
                Ok(fullest(&Vec::from_iter(agreeing)))
            }
            None if unclear
                .iter()
                .all(|one| named.iter().any(|other| agree(one.name(), other.name()))) =>
            {
                current(&named)
            }
            None => {
                let names = named.iter().chain(&unclear).map(|entry| entry.name().into());
                self.doubt(Cause::UnclearName, Term::ScientificName, names.collect());
                current(&named)
            }
        };
        let chosen = chosen.unwrap_or_else(|rivals| {
            self.doubt(
                Cause::Contradiction,
                Term::ScientificName,
                rivals.iter().map(|entry| entry.name().into()).collect(),
            );
            None
        });
        if let Some((entry, name)) =
            chosen.and_then(|entry| Some((entry, entry.found.name.as_ref()?)))
        {
            self.set_name(entry.label, name);
        }
        if let Some((name, author)) = filed.clone() {
            if self.get(Term::ScientificName) != Some(&name) || !author.is_empty() {
                self.set(Term::ScientificNameAuthorship, author, Source::Person);
            }
            self.set(Term::ScientificName, name, Source::Person);
        }
        self.complete_name(checklist);
        if chosen.is_some_and(|entry| entry.found.name.as_ref().is_some_and(|name| name.is_said)) {
            self.problems.retain(|problem| problem.cause != Cause::UnlistedName);
        }

        // A determiner may have a label to themselves.
        named.extend(chosen);
        let unnamed = Vec::from_iter(
            entries.iter().filter(|entry| entry.found.name.is_none() && entry.found.by.is_some()),
        );
        let is_plain =
            all_agree(&named) && (chosen.is_some() || (named.is_empty() && filed.is_none()));
        let lone = unnamed.first().copied().filter(|first| {
            is_plain
                && unnamed.iter().all(|other| {
                    other.found.by.as_ref().map(|by| &by.text)
                        == first.found.by.as_ref().map(|by| &by.text)
                })
        });
        let signed = chosen.filter(|entry| entry.found.by.is_some()).or(lone).or(chosen);
        signed.inspect(|entry| self.set_determiner(entry));
        self.set_type_status(&entries);
        self.list(&entries, chosen, signed);
    }

    fn set_name(&mut self, label: usize, name: &Name) {
        let source = Source::Label(label, name.bytes.clone());
        self.set(Term::ScientificName, name.canonical.clone(), source.clone());
        self.set(Term::VerbatimIdentification, name.verbatim.clone(), source.clone());
        self.set(Term::Family, name.family.clone().unwrap_or_default(), source);
        for (term, quote) in [
            (Term::ScientificNameAuthorship, &name.author),
            (Term::IdentificationQualifier, &name.qualifier),
        ] {
            quote.iter().for_each(|quote| self.quote(term, label, quote));
        }
    }

    /// Checks the name against the list, and parts it into its ranks.
    fn complete_name(&mut self, checklist: Option<&Checklist>) {
        let Some(super::Value { text: mut name, source, .. }) =
            self.values.get(&Term::ScientificName).cloned()
        else {
            return;
        };
        match checklist.map(|list| (list, list.get(&name).or_else(|| list.expanded(&name)))) {
            Some((_, Some(taxon))) => {
                name.clone_from(&taxon.name);
                self.set(Term::ScientificName, name.clone(), source.clone());
                for (term, text) in
                    [(Term::ScientificNameAuthorship, &taxon.author), (Term::Family, &taxon.family)]
                {
                    if !text.is_empty() {
                        self.set(term, text.clone(), Source::System);
                    }
                }
            }
            Some((list, None)) if !list.has(&name) => {
                self.doubt(
                    Cause::UnlistedName,
                    Term::ScientificName,
                    [list.near(&name), vec![name.clone()]].concat(),
                );
            }
            _ => {}
        }
        let is_rank = |word: &str| word.ends_with('.') && word.starts_with(char::is_lowercase);
        let words = Vec::from_iter(
            name.split(' ')
                .enumerate()
                .filter(|&(at, word)| at == 0 || !is_rank(word))
                .map(|(_, word)| word),
        );
        if words[0].ends_with('.') {
            self.values.remove(&Term::ScientificName);
            return self.doubt(Cause::UnclearName, Term::ScientificName, vec![name]);
        }
        let is_family = words[0].ends_with("idae") || words[0].ends_with("aceae");
        self.set(
            if is_family { Term::Family } else { Term::Genus },
            words[0].into(),
            source.clone(),
        );
        for (term, word) in [
            (Term::SpecificEpithet, words.get(1)),
            (Term::InfraspecificEpithet, words.get(2..).and_then(<[_]>::last)),
        ] {
            self.set(term, word.map_or("", |word| word).into(), source.clone());
        }
    }

    fn set_determiner(&mut self, entry: &Entry) {
        entry.found.by.iter().for_each(|by| self.quote(Term::IdentifiedBy, entry.label, by));
        let Some(dated) = entry.found.date.as_ref().filter(|dated| !dated.senses.is_empty()) else {
            return;
        };
        match entry.meant.settled() {
            Some(date) => self.set_date(
                Term::DateIdentified,
                date,
                entry.label,
                dated,
                entry.meant.is_assumed,
            ),
            None if entry.meant.intervals.is_empty() => self.report(
                Cause::ImpossibleDate,
                Some(Term::DateIdentified),
                vec![dated.quote.text.clone()],
            ),
            None => drop(self.candidates.insert(
                Term::DateIdentified,
                entry.meant.intervals.iter().map(Interval::to_string).collect(),
            )),
        }
    }

    fn set_type_status(&mut self, entries: &[Entry]) {
        let all = Vec::from_iter(
            entries
                .iter()
                .filter_map(|entry| Some((entry.label, entry.found.type_status.as_ref()?))),
        );
        let gives_way = |status: &str| {
            all.iter().any(|(_, other)| {
                (status == "type" && other.text != "type")
                    || SUPERSEDED.contains(&(status, &other.text))
            })
        };
        let left =
            Vec::from_iter(all.iter().copied().filter(|(_, status)| !gives_way(&status.text)));
        if !left.is_empty() {
            self.merge(Term::TypeStatus, &left);
        }
    }

    fn list(&mut self, entries: &[Entry], chosen: Option<&Entry>, signed: Option<&Entry>) {
        let is = |entry: &Entry, other: Option<&Entry>| {
            other.is_some_and(|other| std::ptr::eq(entry, other))
        };
        let text =
            |quote: &Option<crate::reading::Quote>| quote.as_ref().map(|quote| quote.text.clone());
        let own = |term| self.get(term).map(String::from);
        let current = Identification {
            name: own(Term::ScientificName),
            author: own(Term::ScientificNameAuthorship),
            by: own(Term::IdentifiedBy),
            date: own(Term::DateIdentified),
            type_status: chosen.and_then(|entry| text(&entry.found.type_status)),
            is_current: true,
        };
        self.identifications
            .extend((current.name.is_some() || current.by.is_some()).then_some(current));
        let others = entries.iter().filter(|entry| {
            !is(entry, chosen)
                && !is(entry, signed)
                && (entry.found.name.is_some() || entry.found.by.is_some())
        });
        for Entry { found, meant, .. } in others {
            let other = Identification {
                name: found.name.as_ref().map(|name| name.canonical.clone()),
                author: found.name.as_ref().and_then(|name| text(&name.author)),
                by: text(&found.by),
                date: meant.settled().map(|date| date.to_string()),
                type_status: text(&found.type_status),
                is_current: false,
            };
            let repeats = |listed: &Identification| {
                *listed == Identification { is_current: listed.is_current, ..other.clone() }
            };
            let is_unclear = found.name.as_ref().is_some_and(|name| name.is_tentative);
            if !is_unclear && !self.identifications.iter().any(repeats) {
                self.identifications.push(other);
            }
        }
        let name = self.get(Term::ScientificName).unwrap_or_default();
        let is_news = |one: &Identification| {
            one.by.is_some() || !agree(one.name.as_deref().unwrap_or(name), name)
        };
        let previous = self
            .identifications
            .iter()
            .filter(|one| !one.is_current && is_news(one))
            .filter_map(Identification::described);
        if self.values.contains_key(&Term::ScientificName) {
            self.set(
                Term::PreviousIdentifications,
                Vec::from_iter(previous).join(" | "),
                Source::System,
            );
        }
    }
}
