//! Says what each token of a label is for. In doubt it names the role that tolerates fewer slips.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::key::{Class, Piece};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Word,
    /// A person or a taxon.
    Name,
    /// An initial, a point of the compass or an ideograph.
    Letter,
    Month,
    Roman,
    Sign,
    /// A number of one or two digits that belongs to a date.
    DatePart,
    Year,
    Coordinate,
    /// An elevation or a distance.
    Measure,
    /// Any other number.
    Serial,
}

impl Role {
    pub fn is_number(self) -> bool {
        use Role::{Coordinate, DatePart, Measure, Serial, Year};
        matches!(self, DatePart | Year | Coordinate | Measure | Serial)
    }

    /// Whether the two would read as one numeral without a gap between them.
    pub fn runs_into(self, next: Self) -> bool {
        (self.is_number() && next.is_number()) || (self == Self::Roman && next == Self::Roman)
    }
}

/// In English, German, French, Spanish, Portuguese, Italian, Dutch and Swedish, without accents.
const MONTHS: [&str; 12] = [
    "january januar janner janvier enero janeiro gennaio januari",
    "february februar fevrier febrero fevereiro febbraio februari",
    "march marz maerz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei maj",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august aout agosto augustus augusti",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
];
pub const UNITS: &str = "m ft km mi msnm masl miles mile feet meters metres mts mtr mm cm";
const COMPASS: &str = "n s e w ne nw se sw nne ene ese sse ssw wsw wnw nnw";
const BESIDE_NAMES: &str = "leg legit lgt coll colls collr col collector collectors det by";
const BEFORE_SERIALS: &str = "no nr num number lot";

static MONTH_OF: LazyLock<FxHashMap<Vec<char>, u8>> = LazyLock::new(|| {
    let names =
        MONTHS.iter().zip(1..).flat_map(|(all, n)| all.split(' ').map(move |name| (name, n)));
    let beginnings = |(name, number): (&'static str, u8)| {
        (3..=name.len()).map(move |length| (name[..length].chars().collect(), number))
    };
    names.flat_map(beginnings).collect()
});

/// The number of the month that a word names or abbreviates.
pub fn month(word: &[char]) -> Option<u8> {
    MONTH_OF.get(word).copied()
}

pub fn is_among(word: &[char], list: &str) -> bool {
    let is_word =
        |listed: &str| listed.len() == word.len() && listed.chars().eq(word.iter().copied());
    list.as_bytes().split(|&byte| byte == b' ').flat_map(str::from_utf8).any(is_word)
}

pub fn value(digits: &[char]) -> Option<u32> {
    let add = |sum: u32, digit: &char| sum.checked_mul(10)?.checked_add(digit.to_digit(10)?);
    digits.iter().try_fold(0, add).filter(|_| !digits.is_empty())
}

pub fn is_year(digits: &[char]) -> bool {
    digits.len() == 4 && matches!(value(digits), Some(1700..2100))
}

pub fn of(pieces: &[Piece]) -> Vec<Role> {
    let mut roles = Vec::with_capacity(pieces.len());
    for index in 0..pieces.len() {
        let near = |offset: isize| pieces.get(index.checked_add_signed(offset)?);
        roles.push(match pieces[index].class {
            Class::Digits => of_number(&pieces[index], near),
            Class::Letters => of_word(&pieces[index], near, roles.last().copied()),
            Class::Roman => Role::Roman,
            Class::Ideograph => Role::Letter,
            Class::Sign | Class::Gap => Role::Sign,
        });
    }
    roles
}

fn of_word<'a>(
    word: &Piece,
    near: impl Fn(isize) -> Option<&'a Piece<'a>>,
    previous: Option<Role>,
) -> Role {
    let letters = word.plain;
    // In `a.s.l.` no letter means much alone, as it does in `m.` and `f.`.
    let is_abridged =
        |one: &Piece| one.plain.len() == 1 && one.class != Class::Digits && !one.is_capitalised;
    let tied = [near(-1).zip(Some(word.before)), near(1).zip(Some(word.after))];
    if is_abridged(word)
        && tied.iter().flatten().any(|&(other, gap)| gap == ['.'] && is_abridged(other))
    {
        return Role::Word;
    }
    if letters.len() == 1 || (letters.len() <= 3 && is_among(letters, COMPASS)) {
        return Role::Letter;
    }
    if month(letters).is_some() {
        return Role::Month;
    }
    let marks_a_name = |other: &Piece| {
        (other.is_capitalised && other.plain.len() == 1 && other.after.first() == Some(&'.'))
            || is_among(other.plain, BESIDE_NAMES)
    };
    let is_person = word.is_capitalised
        && (near(-1).is_some_and(marks_a_name)
            || near(1).is_some_and(marks_a_name)
            || near(2).is_some_and(|later| is_among(later.plain, BESIDE_NAMES))
            || (previous == Some(Role::Name) && !word.before.contains(&'\n'))
            || near(-1).is_some_and(|last| is_among(last.plain, "and et und")));
    let is_latin = match letters {
        [.., 'u', 's' | 'm'] | [.., 'i', 's' | 'i'] | [.., 'a', 'e'] | [.., 'e', 'n', 's'] => true,
        [.., 'a' | 'i'] | [.., 'e' | 'o', 'r'] | [.., 'e', 'x' | 's'] => !word.is_capitalised,
        _ => false,
    };
    if !word.is_capitalised && letters.len() <= 3 && !is_among(letters, UNITS) {
        return Role::Word;
    }
    if is_person || is_latin || letters.len() <= 4 { Role::Name } else { Role::Word }
}

fn of_number<'a>(number: &Piece, near: impl Fn(isize) -> Option<&'a Piece<'a>>) -> Role {
    let is = |offset, test: &dyn Fn(&Piece) -> bool| near(offset).is_some_and(test);
    let is_month = |other: &Piece| other.class == Class::Roman || month(other.plain).is_some();
    let is_number = |other: &Piece| other.class == Class::Digits;
    let has_degrees = |other: &Piece| other.after.first().is_some_and(|&c| "°º′″ʹ'\"".contains(c));
    let is_compass = |other: &Piece| other.is_capitalised && is_among(other.plain, "n s e w");
    let binds = |gap: &[char]| matches!(gap, ['.' | '-' | '–' | '/' | ':'] | ['.', '-' | ' ']);
    // How many more numbers are tied to this one on a side, up to two.
    let tied = |step: isize| {
        let link = |other: &Piece| {
            is_number(other) && binds([other.after, other.before][usize::from(step > 0)])
        };
        (1..=2).take_while(|&steps| is(step * steps, &link)).count()
    };

    let is_short = number.plain.len() <= 2;
    let in_date = is(-1, &is_month)
        || is(1, &is_month)
        || (tied(1) > 0 && is(2, &is_month))
        || (tied(-1) > 0 && is(-2, &is_month))
        || tied(-1) + tied(1) >= 2;
    let is_numbered =
        number.before.contains(&'#') || is(-1, &|w| is_among(w.plain, BEFORE_SERIALS));
    let has_unit = |unit: &Piece| !unit.is_capitalised && is_among(unit.plain, UNITS);
    let is_fraction = tied(-1) == 1 && number.before == ['.'];
    match number.plain {
        _ if is_short && in_date => Role::DatePart,
        _ if is(1, &has_unit) || (tied(1) == 1 && is(2, &has_unit)) => Role::Measure,
        digits if is_year(digits) && !is_numbered && !has_degrees(number) => Role::Year,
        _ if has_degrees(number) || is(-1, &|last| is_number(last) && has_degrees(last)) => {
            Role::Coordinate
        }
        _ if tied(1) == 1 && (is(1, &has_degrees) || is(2, &is_compass)) => Role::Coordinate,
        digits if is_fraction && (digits.len() >= 4 || is(1, &is_compass)) => Role::Coordinate,
        _ if is_short
            && !is_numbered
            && number.before.last().is_some_and(|&c| "'’".contains(c)) =>
        {
            Role::DatePart
        }
        // A month that was misread, or is in another language, may stand between day and year.
        _ if is_short && !is_numbered && [1, 2].iter().any(|&at| is(at, &|y| is_year(y.plain))) => {
            Role::DatePart
        }
        _ => Role::Serial,
    }
}

#[cfg(test)]
mod tests {
    use crate::key::Key;

    #[test]
    fn tokens_get_their_roles() {
        for (text, expected) in [
            ("20.-30.7.35", "DatePart DatePart DatePart DatePart"),
            ("Sarawak 3-5 Mai 1912", "Word DatePart DatePart Month Year"),
            ("VII-18-22-51", "Roman DatePart DatePart DatePart"),
            ("1800-2000 m", "Measure Measure Letter"),
            ("8º14′ N 24.10 S", "Coordinate Coordinate Letter Coordinate Coordinate Letter"),
            ("Apion carduorum ♀", "Word Name Sign"),
            ("H. Bates No. 1912", "Letter Name Name Serial"),
            ("Wallace leg. 1O234", "Name Word Serial"),
        ] {
            let roles = Key::new(text, &[]).tokens.into_iter().map(|t| format!("{:?}", t.role));
            assert_eq!(Vec::from_iter(roles).join(" "), expected, "{text}");
        }
    }
}
