//! What a word on a ruler says.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Micrometre,
    Millimetre,
    Centimetre,
    Inch,
}

impl Unit {
    pub fn in_cm(self) -> f32 {
        match self {
            Self::Micrometre => 0.0001,
            Self::Millimetre => 0.1,
            Self::Centimetre => 1.0,
            Self::Inch => 2.54,
        }
    }
}

/// One of the two, or both as in "5 mm".
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Meaning {
    pub number: Option<f32>,
    pub unit: Option<Unit>,
}

/// `text` has no spaces.
pub fn meaning(text: &str) -> Option<Meaning> {
    let text = text.to_lowercase().replace(',', ".").replace("ocm", "0cm");
    let (digits, letters) =
        text.split_at(text.find(|c: char| c.is_alphabetic()).unwrap_or(text.len()));
    let unit = match letters.trim_end_matches('.') {
        "" => None,
        // The reader has no Greek letters.
        "um" => Some(Unit::Micrometre),
        "mm" => Some(Unit::Millimetre),
        "cm" | "cms" => Some(Unit::Centimetre),
        "in" | "inch" | "inches" | "zoll" | "pouces" | "pulgadas" => Some(Unit::Inch),
        long if long.starts_with("centim") || long.starts_with("zentim") => Some(Unit::Centimetre),
        long if long.starts_with("millim") || long.starts_with("milim") => Some(Unit::Millimetre),
        _ => return None,
    };
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "0"));
    let is_digits = |part: &str, most: usize| {
        (1..=most).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_digit())
    };
    // "05" has lost its point, and "1,000" could be either.
    let is_number =
        is_digits(whole, 4) && is_digits(fraction, 2) && (whole == "0" || !whole.starts_with('0'));
    match digits {
        "" => unit.map(|_| Meaning { number: None, unit }),
        _ => is_number.then(|| Meaning { number: digits.parse().ok(), unit }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_means_a_number_a_unit_both_or_nothing() {
        let of = |text| meaning(text).map(|meaning| (meaning.number, meaning.unit));
        assert_eq!(of("12"), Some((Some(12.0), None)));
        assert_eq!(of("Centimetres"), Some((None, Some(Unit::Centimetre))));
        assert_eq!(of("0,5MM"), Some((Some(0.5), Some(Unit::Millimetre))));
        for nothing in ["", "05mm", "1,000um", ".5mm", "5m", "1/2in", "copyright", "-3", "1e3", "é"]
        {
            assert_eq!(of(nothing), None, "{nothing}");
        }
    }
}
