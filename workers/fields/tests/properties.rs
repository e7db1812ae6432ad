use fastrand::Rng;
use pinscribe_fields::{Conventions, Evidence, Parser, Record, Source, Term};
use pinscribe_synth::{Generator, misread};

fn fields(text: &str, conventions: Conventions) -> Record {
    let parser = Parser::default();
    parser.fields(Evidence { reading: &parser.read(text, None), codes: &[] }, conventions)
}

const ROMAN: [&str; 12] =
    ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"];
const NAMES: [&str; 12] = [
    "Jan.", "févr.", "März", "April", "mayo", "June", "Juli", "août", "Sept.", "Okt.", "NOV",
    "Dez.",
];

fn spelt(rng: &mut Rng, year: &str, month: usize, day: usize) -> String {
    let (roman, name, joint) =
        (ROMAN[month - 1], NAMES[month - 1], rng.choice([".", "-", "/", ". "]).unwrap());
    match rng.u8(..5) {
        0 => format!("{day}{joint}{roman}{joint}{year}"),
        1 => format!("{}{joint}{day}{joint}{year}", roman.to_lowercase()),
        2 => format!("{day} {name} {year}"),
        3 => format!("{name} {day}, {year}"),
        _ => format!("{day:02}{joint}{month}{joint}{year}"),
    }
}

#[test]
fn a_date_comes_back_however_it_is_spelt_and_never_gains_a_century() {
    let rng = &mut Rng::with_seed(1);
    let said = Conventions { years: "1900-1999".parse().ok(), date_order: "dmy".parse().ok() };
    for _ in 0..3000 {
        let (year, month, day) = (rng.usize(1900..2000), rng.usize(1..=12), rng.usize(1..=28));
        let (lead, tail) = (
            rng.choice(["", "Ulm ", "Ulm, 840 m\n", "3 km W Ulm, "]).unwrap(),
            rng.choice(["", "\nleg. Ott", ", 840 m", " A. Ott"]).unwrap(),
        );
        let short =
            format!("{lead}{}{tail}", spelt(rng, &format!("{:02}", year % 100), month, day));
        let long = format!("{lead}{}{tail}", spelt(rng, &year.to_string(), month, day));
        for text in [&short, &long] {
            assert_eq!(
                fields(text, said).get(Term::EventDate),
                Some(&*format!("{year}-{month:02}-{day:02}")),
                "{text}"
            );
        }
        let open = fields(&short, Conventions { years: None, ..said });
        assert!(
            open.get(Term::EventDate).is_none()
                && open.get(Term::Year).is_none()
                && !open.problems.is_empty(),
            "{short}"
        );
    }
}

#[test]
fn a_point_comes_back_from_degrees_minutes_and_seconds() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..2000 {
        let mut angle = |most: u32, letters: [char; 2]| {
            let (degrees, minutes, tenths, side) =
                (rng.u32(..most), rng.u32(..60), rng.u32(..600), rng.usize(..2));
            let [d, m, s] =
                rng.choice([["°", "'", "\""], ["º ", "′ ", "″ "], ["°", "’", "''"]]).unwrap();
            let value =
                f64::from(degrees) + f64::from(minutes) / 60.0 + f64::from(tenths) / 36000.0;
            (
                format!(
                    "{degrees}{d}{minutes:02}{m}{}.{}{s}{}",
                    tenths / 10,
                    tenths % 10,
                    letters[side]
                ),
                [value, -value][side],
            )
        };
        let (north, east) = (angle(90, ['N', 'S']), angle(180, ['E', 'W']));
        let text = format!(
            "Ulm, {}{}{}, 3.V.1912",
            north.0,
            rng.choice([" ", ", ", "/", "\n"]).unwrap(),
            east.0
        );
        let record = fields(&text, Conventions::default());
        for (term, value) in [(Term::DecimalLatitude, north.1), (Term::DecimalLongitude, east.1)] {
            let found: f64 = record.get(term).unwrap_or_else(|| panic!("{text}")).parse().unwrap();
            assert!((found - value).abs() < 1e-6, "{text}");
        }
    }
}

#[test]
fn any_text_is_read_and_its_spans_lie_in_it() {
    let (generator, rng) = (Generator::default(), &mut Rng::with_seed(3));
    let pieces = Vec::from_iter("leg det Co coll on ex Mus No sp N E V X 1912 3 45 m ft km . , - ; : ' \" ° ( ) # & ♂ é 年 Peru Cal Apion auratus J http / \n \n Type 99999999999 _ \u{301}".split(' '));
    for round in 0..30_000 {
        let text = match round % 3 {
            0 => misread(&generator.wording(rng), 0.03, rng).text,
            _ => (0..rng.usize(..14))
                .flat_map(|_| [rng.choice(&pieces).unwrap(), rng.choice(["", " "]).unwrap()])
                .collect(),
        };
        let record = std::panic::catch_unwind(|| fields(&text, Conventions::default()))
            .unwrap_or_else(|_| panic!("{text:?}"));
        for (term, value) in record.values {
            let Source::Label(_, bytes) = value.source else { continue };
            let quoted = text.get(bytes).unwrap_or_default();
            assert!(!quoted.is_empty(), "{term:?} in {text:?}");
            if term == Term::VerbatimEventDate {
                assert!(quoted.contains(value.text.chars().next().unwrap()), "{text:?}");
            }
        }
    }
}
