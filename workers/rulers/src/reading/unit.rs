//! Settles what one tick stands for, or declines to. `docs/scale.md` gives the rules in words.

use super::hierarchy::Hierarchy;
use super::lattice::Lattice;
use super::lettering::Word;
use super::numerals::Numerals;
use super::words::Unit;
use crate::Doubt;
use crate::fit::is_near;

const INCH: f32 = 2.54;
/// A numeral and a short tick together measure 4 to 8 mm, which is more than this share of a
/// centimetre and less than this share of an inch.
const STOUT: f32 = 0.34;

/// The weakest first.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Grounds {
    /// A word beside undivided ticks, which could belong to something else on the card.
    Word,
    /// Numerals and ticks as only a metric or an inch ruler commonly has them.
    Custom,
    WordAndDivisions,
    /// An inch edge and a metric one that bear each other out.
    BothEdges,
}

#[derive(Clone, Copy, Debug)]
pub struct Settled {
    /// Which of the ruler's lattices.
    pub lattice: usize,
    pub cm_a_tick: f32,
    pub grounds: Grounds,
}

pub struct Ruler {
    pub lattices: Vec<(Lattice, Hierarchy)>,
    pub numerals: Vec<Numerals>,
    pub words: Vec<Word>,
}

/// A row of numerals with the ticks that it counts.
struct Edge<'a> {
    numerals: &'a Numerals,
    /// The longest lattice, and its ticks from one whole number to the next.
    longest: (usize, f32),
    /// The same for the finest.
    finest: (usize, f32),
}

impl Ruler {
    pub fn settle(&self) -> Result<Settled, Doubt> {
        let edges = Vec::from_iter(self.numerals.iter().filter_map(|row| self.edge(row)));
        let mut all =
            Vec::from_iter(edges.iter().filter_map(|edge| self.by_numerals(edge, &edges)));
        all.extend(self.by_both_hierarchies());
        if self.numerals.iter().all(|row| row.all.len() < 3) && edges.is_empty() {
            all.extend((0..self.lattices.len()).filter_map(|index| self.by_word(index)));
        }
        let strength =
            |settled: &Settled| (settled.grounds, self.lattices[settled.lattice].0.length());
        let best =
            all.iter().copied().reduce(|a, b| if strength(&b) > strength(&a) { b } else { a });
        let best = best.ok_or(Doubt::UnitUnknown)?;
        let is_rival = |other: &&Settled| {
            best.grounds < Grounds::BothEdges
                && (other.grounds > Grounds::Word || best.grounds == Grounds::Word)
        };
        match all
            .iter()
            .filter(is_rival)
            .all(|other| is_near(self.px_per_cm(other), self.px_per_cm(&best), 0.05))
        {
            true => Ok(best),
            false => Err(Doubt::Conflict),
        }
    }

    fn px_per_cm(&self, settled: &Settled) -> f32 {
        self.lattices[settled.lattice].0.spacing / settled.cm_a_tick
    }

    fn edge<'a>(&self, numerals: &'a Numerals) -> Option<Edge<'a>> {
        let printed = numerals.pitch * if numerals.count_in(10.0) { 10.0 } else { 1.0 };
        let divides = |(index, (lattice, hierarchy)): (usize, &(Lattice, Hierarchy))| {
            let slack = numerals.slack() + 3.0 * lattice.error + lattice.drift.abs() / 2.0;
            let counts = [0.1, 0.2, 0.5, 1.0, 2.0, 4.0, 5.0, 8.0, 10.0, 16.0, 20.0, 32.0];
            let count = counts
                .into_iter()
                .find(|&count| is_near(numerals.pitch / lattice.spacing, count, slack.min(0.08)))?;
            let is_beside = lattice.offset_of(numerals.middle()).abs()
                < (1.3 * printed).max(4.0 * numerals.height);
            let is_borne_out =
                numerals.all.len() > 2 || hierarchy.is_decimal() || hierarchy.is_binary();
            (is_beside && is_borne_out).then_some((index, count))
        };
        let all = self.lattices.iter().enumerate().filter_map(divides);
        let worth =
            |&(index, count): &(usize, f32)| self.lattices[index].0.length() * count.powf(0.05);
        let is_numbered = |&(index, _): &(usize, f32)| {
            let [first, last] = self.lattices[index].0.ends().map(|tick| tick.at.x);
            numerals
                .all
                .iter()
                .any(|(_, at)| (first - 0.3 * printed..last + 0.3 * printed).contains(&at.x))
        };
        let longest =
            all.clone().filter(is_numbered).max_by(|a, b| worth(a).total_cmp(&worth(b)))?;
        // A few ticks say too little about a long ruler.
        if self.lattices[longest.0].0.length() < 0.3 * numerals.span() {
            return None;
        }
        let is_its_own = |&(index, count): &(usize, f32)| {
            self.lattices[longest.0].0.lies_along(&self.lattices[index].0)
                && is_near(count / longest.1, (count / longest.1).round(), 0.001)
        };
        let finest = all
            .filter(is_its_own)
            .max_by(|a, b| a.1.total_cmp(&b.1).then(worth(a).total_cmp(&worth(b))))?;
        Some(Edge { numerals, longest, finest })
    }

    /// The words of an edge: those in line with its numerals, or nearer to it than to another.
    fn words_of(&self, edge: &Edge) -> impl Iterator<Item = &Word> {
        let (lattice, numerals) = (&self.lattices[edge.longest.0].0, edge.numerals);
        let row = lattice.offset_of(numerals.middle());
        self.words.iter().filter(move |word| {
            let at = word.place.centre();
            let mut others = self.lattices.iter().map(|(other, _)| other).filter(|other| {
                !lattice.lies_along(other) && other.length() > 0.5 * lattice.length()
            });
            let is_nearest =
                others.all(|other| other.offset_of(at).abs() > lattice.offset_of(at).abs());
            let from_row = (lattice.offset_of(at) - row).abs() / numerals.height;
            from_row < 1.0 || (is_nearest && from_row < 3.5 + row.abs() / numerals.height)
        })
    }

    fn by_numerals(&self, edge: &Edge, all: &[Edge]) -> Option<Settled> {
        let pitch = |edge: &Edge| self.lattices[edge.longest.0].0.spacing * edge.longest.1;
        let has_inches = |unit: &Unit| {
            all.iter().any(|other| is_near(pitch(other) / INCH, pitch(edge) / unit.in_cm(), 0.012))
        };
        let paired = [Unit::Centimetre, Unit::Millimetre].into_iter().find(has_inches);
        let (unit, grounds) =
            paired.map(|unit| (unit, Grounds::BothEdges)).or_else(|| self.unit_of(edge))?;
        Some(Settled { lattice: edge.longest.0, cm_a_tick: unit.in_cm() / edge.longest.1, grounds })
    }

    /// What the numerals count.
    fn unit_of(&self, edge: &Edge) -> Option<(Unit, Grounds)> {
        use Unit::{Centimetre, Inch, Millimetre};
        let (numerals, (fine, hierarchy)) = (edge.numerals, &self.lattices[edge.finest.0]);
        let says = |unit| self.words_of(edge).any(|word| word.meaning.unit == Some(unit));
        let (mm, cm, inch) = (says(Millimetre), says(Centimetre), says(Inch));
        let by_custom = |unit, is_said| {
            Some((unit, if is_said { Grounds::WordAndDivisions } else { Grounds::Custom }))
        };
        let is_stout = numerals.height + fine.height > STOUT * numerals.pitch;
        let is_plain = fine.stroke.is_none() || fine.has_thin_ticks();
        let divisions =
            if fine.has_tenths && edge.finest.1 == 1.0 { 10 } else { edge.finest.1 as u32 };
        match (divisions, mm || cm, inch) {
            (_, true, true) => None,
            // Tenths of an inch, and tenths of a millimetre, look like those of a centimetre.
            (10 | 20, _, true) => (!is_stout).then_some((Inch, Grounds::WordAndDivisions)),
            (10 | 20, ..) if mm && !cm && numerals.highest() <= 10.0 => None,
            (10 | 20, ..) => is_stout.then(|| by_custom(Centimetre, cm))?,
            (8 | 16 | 32, false, _) | (4, false, true) => by_custom(Inch, inch),
            // A metre rule counts in tens too, but its ticks are no longer than they are apart.
            (1 | 2, _, false) if numerals.count_in(10.0) && (mm || !cm) => {
                ((mm || hierarchy.is_decimal()) && fine.is_fine())
                    .then(|| by_custom(Millimetre, mm))?
            }
            (0 | 1 | 2 | 5, ..) if is_plain => match (mm, cm, inch) {
                // Many a ruler says "mm" and counts centimetres.
                (true, false, _) if numerals.count_in(5.0) => Some((Millimetre, Grounds::Word)),
                (false, true, _) if !numerals.count_in(10.0) => Some((Centimetre, Grounds::Word)),
                (false, false, true) => Some((Inch, Grounds::Word)),
                _ => None,
            },
            _ => None,
        }
    }

    /// Millimetres in fives beside parts of an inch.
    fn by_both_hierarchies(&self) -> Option<Settled> {
        let has_inches = |mm: &Lattice| {
            self.lattices.iter().filter(|(other, _)| !mm.lies_along(other)).any(
                |(inches, hierarchy)| {
                    let parts: &[f32] = match hierarchy.levels[..] {
                        [5, ..] => &[10.0],
                        _ if hierarchy.is_binary() => &[8.0, 16.0, 32.0],
                        _ => &[],
                    };
                    parts.iter().any(|parts| {
                        is_near(inches.spacing * parts, 10.0 * INCH * mm.spacing, 0.007)
                    })
                },
            )
        };
        let mut all = self.lattices.iter();
        let lattice = all.position(|(lattice, hierarchy)| {
            hierarchy.levels.starts_with(&[5]) && has_inches(lattice)
        })?;
        Some(Settled { lattice, cm_a_tick: 0.1, grounds: Grounds::BothEdges })
    }

    /// A card without numerals, which says "mm" or its own length.
    fn by_word(&self, index: usize) -> Option<Settled> {
        let (lattice, hierarchy) = &self.lattices[index];
        let [first, last] = lattice.ends().map(|tick| tick.at.x);
        let is_its_own = |word: &&Word| {
            let (at, reach) = (word.place.centre(), 2.0 * word.place.width());
            word.meaning.unit.is_some()
                && (first - reach..last + reach).contains(&at.x)
                && lattice.offset_of(at).abs() < 2.5 * lattice.height.max(word.place.height())
        };
        let words = Vec::from_iter(self.words.iter().filter(is_its_own));
        let word = words.iter().find(|word| word.is_alone)?;
        let unit = word
            .meaning
            .unit
            .filter(|&unit| words.iter().all(|other| other.meaning.unit == Some(unit)))?;
        let (levels, intervals) = (&hierarchy.levels[..], lattice.intervals());
        let is_whole = lattice.is_whole();
        let is_longest =
            self.lattices.iter().all(|(other, _)| other.length() < 1.3 * lattice.length());
        let ticks_a_unit = match (word.meaning.number, unit, levels) {
            _ if !is_longest => return None,
            (None, Unit::Millimetre, [] | [5 | 10, ..])
                if lattice.has_thin_ticks() && lattice.is_fine() =>
            {
                1.0
            }
            (None, Unit::Millimetre, [5, 2, ..]) => 1.0,
            (None, Unit::Millimetre, [2, 5, ..]) => 2.0,
            (None, Unit::Centimetre, [5, 2, ..] | [10, ..]) => 10.0,
            (None, Unit::Centimetre, [2, 5, 2, ..]) => 20.0,
            (None, ..) => return None,
            // "1 cm" may name one block or all ten, unless the two ends stand out.
            (Some(1.0), _, [5, 2] | [10]) if is_whole && intervals == 10 => 10.0,
            (Some(1.0), Unit::Centimetre, [5]) if is_whole && intervals == 10 => 10.0,
            (Some(1.0), ..) => return None,
            (Some(length), ..) if is_whole && length == intervals as f32 => 1.0,
            (Some(length), _, [2, ..]) if is_whole && 2.0 * length == intervals as f32 => 2.0,
            (Some(length), _, [5 | 10, ..]) if is_whole && 10.0 * length == intervals as f32 => {
                10.0
            }
            (Some(_), ..) => return None,
        };
        Some(Settled {
            lattice: index,
            cm_a_tick: unit.in_cm() / ticks_a_unit,
            grounds: Grounds::Word,
        })
    }
}
