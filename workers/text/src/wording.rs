//! Judges a text by its wording. Nothing here changes it beyond composing its accents.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::char::{compose, is_combining_mark};

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static LINK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)https?:|\b(urn|ark|doi):|www\.|\.(org|edu|gov|net|com)/"));
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \b[0-9]{1,2} [./:\ -]{1,2} ([IVXivx]{1,4}|[0-9]{1,2}|[A-Z][a-z]{2,8}) [./:\ -]{1,2} ([0-9]{2}){1,2}\b
        | \b[IVX]{1,4} [./-] [0-9]{1,2} [./\ -] [0-9]{2} | °",
    )
});
/// A year with a running number is an accession, shared by a whole gift.
static ACCESSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(18|19|20)[0-9]{2} ?[-./:] ?[0-9]{1,4}\.?$"));
static CATALOGUE_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (\b|_) [A-Z][A-Za-z]?[A-Z]+ [A-Za-z()]{0,5} [\s\#:._/-]{0,3} ((?i:no|nr)\.?\s?)?
        (?<number> [0-9]+ ([,.\ ]\ ? [0-9]{3})* | [0-9]{4} (\.[0-9]+){2} ) [A-Za-z]? \.? (\n|$)",
    )
});
static BARE_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[0-9]{6,}$|^[0-9]{1,3},[0-9]{3}$"));

/// pinscribe vouches for no label with a character below this.
pub const VOUCHED: f32 = 0.9;

/// Full-width forms are the same letters and marks in East Asian type.
pub fn narrow(character: char) -> char {
    match character {
        '！'..='～' => char::from((u32::from(character) - 0xFEE0) as u8),
        other => other,
    }
}

/// Whether this is a catalogue label: a link or an institution's serial number, and little else.
pub fn is_identifier(text: &str) -> bool {
    if DATE.is_match(text) || text.lines().count() > 5 {
        return false;
    }
    let serial = |found: regex::Captures| {
        let number = &found["number"];
        number.chars().filter(char::is_ascii_digit).count() >= 5 && !ACCESSION.is_match(number)
    };
    LINK.is_match(text)
        || BARE_NUMBER.is_match(text)
        || CATALOGUE_NUMBER.captures_iter(text).any(serial)
}

/// Whether a reading looks like language, numbers or sex signs, and not like specks.
pub fn is_plausible(text: &str) -> bool {
    let meaningful = |character: &char| character.is_alphanumeric() || "♂♀☿".contains(*character);
    let marks = text.chars().filter(|character| !character.is_whitespace()).count();
    let longest_run = text.split(|c: char| !meaningful(&c)).map(|run| run.chars().count()).max();
    text.chars().filter(meaningful).count() * 5 >= marks * 2
        && (longest_run >= Some(2) || text.contains(['♂', '♀', '☿']))
}

/// Joins each combining accent to its letter, which keeps the lower of their confidences.
pub fn compose_accents(characters: impl Iterator<Item = (char, f32)>) -> (String, Vec<f32>) {
    let mut composed: Vec<(char, f32)> = vec![];
    for (character, confidence) in characters {
        if is_combining_mark(character)
            && let Some(last) = composed.last_mut()
            && let Some(both) = compose(last.0, character)
        {
            *last = (both, last.1.min(confidence));
        } else {
            composed.push((character, confidence));
        }
    }
    composed.into_iter().unzip()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn catalogue_labels_of_any_institution_are_identifiers() {
        for text in [
            "USNMENT\n01234567",
            "AMNH_IZC 00012345",
            "RMNH.INS.123456",
            "OSUC 45,678",
            "http://id.example.org/\nGV.45",
            "Zool. Museum\nZMUC No. 00871",
        ] {
            assert!(is_identifier(text), "{text}");
        }
    }

    #[test]
    fn accessions_dates_and_field_numbers_are_not() {
        for text in [
            "Brit.Mus.\nBM 1925-311",
            "PERU 3.V.1912\nHWB 12345",
            "USA 12.10.1998",
            "HOLOTYPE",
            "PERU 1912",
            "PERU\n24,7. 1912",
            "2193.",
            "Acc. No. 12345",
        ] {
            assert!(!is_identifier(text), "{text}");
        }
    }

    #[test]
    fn specks_are_implausible_and_terse_labels_are_not() {
        assert!(["3.-5.VI.1912", "12°34'N", "♀", "Größe", "Москва"].into_iter().all(is_plausible));
        assert!(![". , '", "i l . i", "-=-~ab-.-"].into_iter().any(is_plausible));
    }

    #[test]
    fn composing_keeps_one_confidence_a_character() {
        let read = "Tefe\u{301} ♀ 1,5".chars().map(|c| (c, if c == '\u{301}' { 0.5 } else { 1.0 }));
        let (text, confidences) = compose_accents(read);
        assert_eq!((text.as_str(), confidences.len(), confidences[3]), ("Tefé ♀ 1,5", 10, 0.5));
    }
}
