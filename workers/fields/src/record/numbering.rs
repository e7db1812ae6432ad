//! Settles the catalogue number from codes, print and file names.

use super::{Cause, Evidence, Record, Source};
use crate::catalog_numbers::CatalogPattern;
use crate::terms::Term;

fn plain(number: &str) -> String {
    number.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A code often has the digits alone, or is a link that ends with the number.
fn agree(one: &str, other: &str) -> bool {
    let (one, other) = (plain(one), plain(other));
    let ends = |long: &str, short: &str| {
        let splits =
            |rest: &str| rest.trim_end_matches('0').ends_with(|c: char| c.is_ascii_digit());
        short.len() >= 4
            && long
                .strip_suffix(short)
                .is_some_and(|rest| !splits(rest) || short.starts_with(char::is_alphabetic))
    };
    one == other || ends(&one, &other) || ends(&other, &one)
}

/// The number in a file's name that has the same letters before it as `number`.
fn namesake(number: &str, file_name: &str) -> Option<String> {
    let (number, file_name) = (plain(number), file_name.to_lowercase());
    let (letters, digits) = number.split_at(number.find(|c: char| c.is_ascii_digit())?);
    let rest = file_name
        .strip_prefix(letters)
        .filter(|_| letters.len() >= 2)?
        .trim_start_matches([' ', '_', '-']);
    let found = String::from_iter(
        rest.chars().take_while(|&c| c.is_ascii_digit() || c == ',').filter(char::is_ascii_digit),
    );
    let differs = found.trim_start_matches('0') != digits.trim_start_matches('0');
    (differs && found.len() >= 4 && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| format!("{}{found}", letters.to_uppercase()))
}

impl Record {
    pub(super) fn take_numbers(
        &mut self,
        labels: &[Evidence],
        file_names: &[&str],
        pattern: Option<&CatalogPattern>,
    ) {
        let (mut own, mut others, mut misfits) = (Vec::<(String, Source)>::new(), vec![], vec![]);
        for (at, label) in labels.iter().enumerate() {
            let printed = own.len();
            for number in &label.reading.numbers {
                let found =
                    (number.quote.text.clone(), Source::Label(at, number.quote.bytes.clone()));
                if number.is_own { &mut own } else { &mut others }.push(found);
            }
            let printed = Vec::from_iter(own[printed..].iter().map(|(number, _)| number.clone()));
            for code in label.codes {
                let fitting = pattern.map_or_else(
                    || vec![code.clone()],
                    |pattern| pattern.find(code).into_iter().map(|(number, _)| number).collect(),
                );
                let is_vouchers = pattern.is_none() && label.reading.role == crate::Role::Voucher;
                if fitting.is_empty()
                    && label.codes.len() == 1
                    && !printed.is_empty()
                    && !printed.iter().any(|number| agree(number, code))
                {
                    misfits.push(code.clone());
                } else if fitting.is_empty() || is_vouchers {
                    others.push((code.clone(), Source::Code(at)));
                } else {
                    own.extend(fitting.into_iter().map(|number| (number, Source::Code(at))));
                }
            }
        }
        for name in file_names {
            match pattern {
                Some(pattern) => own.extend(
                    pattern.find(name).into_iter().map(|(number, _)| (number, Source::FileName)),
                ),
                None => misfits.extend(own.first().and_then(|(number, _)| namesake(number, name))),
            }
        }

        let is_link = |number: &str| number.contains("://");
        let best = own.iter().rev().max_by_key(|(number, source)| {
            (
                !is_link(number),
                plain(number).len(),
                is_link(number) && matches!(source, Source::Code(_)),
            )
        });
        let is_same = |one: &str, other: &str| {
            if pattern.is_some() { plain(one) == plain(other) } else { agree(one, other) }
        };
        match best {
            None => self.report(Cause::NoNumber, Some(Term::CatalogNumber), vec![]),
            Some((best, source))
                if misfits.is_empty() && own.iter().all(|(other, _)| is_same(best, other)) =>
            {
                self.set(Term::CatalogNumber, best.clone(), source.clone());
            }
            Some(_) => {
                let mut all =
                    Vec::from_iter(own.iter().map(|(number, _)| number.clone()).chain(misfits));
                all.sort();
                self.doubt(Cause::NumbersDiffer, Term::CatalogNumber, all);
            }
        }
        let mut listed: Vec<&str> = vec![];
        others.retain(|(number, _)| !own.iter().any(|(other, _)| agree(number, other)));
        for (number, _) in &others {
            if !listed.iter().any(|other| plain(other) == plain(number)) {
                listed.push(number);
            }
        }
        if let Some((_, source)) = others.first() {
            self.set(Term::OtherCatalogNumbers, listed.join(" | "), source.clone());
        }
    }
}
