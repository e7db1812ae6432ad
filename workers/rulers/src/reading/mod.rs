//! Reads a ruler that nobody has annotated: its ticks, then its lettering, then its unit.

pub mod bar;
mod hierarchy;
mod lattice;
mod lettering;
mod marks;
mod numerals;
mod profile;
mod unit;
mod words;

use image::GrayImage;
use pinscribe_imaging::geometry::Point;
use pinscribe_vision::{LineReader, ModelError};

use crate::{Doubt, Measure, Method};
use hierarchy::Hierarchy;
use lattice::Ink;
pub use lattice::{Lattice, lattices_in};
use lettering::{Lettering, Word};
use unit::{Grounds, Ruler};

pub struct Reading {
    pub measure: Measure,
    /// No word named the unit.
    pub is_by_custom: bool,
}

/// The outer error is the model's.
pub fn read(
    strip: &GrayImage,
    lattices: &[Lattice],
    reader: &mut LineReader,
) -> Result<Result<Reading, Doubt>, ModelError> {
    let Some(longest) = lattices.iter().max_by(|a, b| a.length().total_cmp(&b.length())) else {
        return Ok(Err(Doubt::NoRuler));
    };
    let lined = lattices.iter().find(|lattice| lattice.has_thin_ticks()).unwrap_or(longest);
    let mut doubt = Doubt::NoRuler;
    for ink in
        if lined.ink == Ink::Dark { [Ink::Dark, Ink::Light] } else { [Ink::Light, Ink::Dark] }
    {
        let ruler = survey(strip, lattices, ink, reader)?;
        match ruler.settle() {
            Ok(settled) => {
                let (lattice, hierarchy) = &ruler.lattices[settled.lattice];
                let major = lattice.ticks.iter().find(|tick| tick.number == hierarchy.major);
                let zero = major.unwrap_or(&lattice.ticks[0]).at;
                let measure = Measure::on(lattice, settled.cm_a_tick, zero, Method::Ticks);
                return Ok(Ok(Reading {
                    measure,
                    is_by_custom: settled.grounds == Grounds::Custom,
                }));
            }
            Err(Doubt::UnitUnknown) if !ruler.looks_like_one() => {}
            Err(new) => doubt = doubt.max(new),
        }
        // Only where the ticks leave open which is ink and which is paper.
        if lined.has_thin_ticks()
            || (lined.stroke.is_some() && lined.ticks.len() < 30)
            || doubt == Doubt::Conflict
        {
            break;
        }
    }
    Ok(Err(doubt))
}

fn survey(
    strip: &GrayImage,
    lattices: &[Lattice],
    ink: Ink,
    reader: &mut LineReader,
) -> Result<Ruler, ModelError> {
    let most = |size: fn(&Lattice) -> f32| lattices.iter().map(size).fold(9.0, f32::max);
    let widest = most(|lattice| (0.7 * lattice.spacing).max(2.0 * lattice.height));
    let highest = most(|lattice| (1.2 * lattice.spacing).max(3.0 * lattice.height));
    let lowest = 0.2 * lattices.iter().map(|lattice| lattice.height).fold(f32::MAX, f32::min);
    let mut marks = marks::lifted(strip, ink, widest);
    let traces =
        Vec::from_iter(lattices.iter().map(|lattice| marks::traced(&marks, strip, lattice)));
    let mut ruler = Ruler { lattices: vec![], numerals: vec![], words: vec![] };
    for (lattice, traces) in lattices.iter().zip(traces) {
        let is_drawn = lattice.ink == ink && lattice.stroke.is_some();
        if is_drawn {
            marks::erase(&mut marks, lattice, &traces);
        }
        let plain = Hierarchy { major: lattice.ticks[0].number, ..Hierarchy::default() };
        ruler.lattices.push((
            lattice.clone(),
            if is_drawn { Hierarchy::of(lattice, &traces) } else { plain },
        ));
    }
    let distance = |at: Point| {
        let beside = |lattice: &Lattice| {
            let ([first, last], offset) = (lattice.ends(), lattice.offset_of(at).abs());
            let along = first.at.x - 0.6 * lattice.reach()..last.at.x + 0.6 * lattice.reach();
            (offset < lattice.reach() && along.contains(&at.x)).then_some(offset)
        };
        let is_among_ticks = lattices.iter().any(|lattice| lattice.is_fine() && lattice.covers(at));
        lattices.iter().filter_map(beside).reduce(f32::min).filter(|_| !is_among_ticks)
    };
    let lettering = Lettering::find(&marks, (lowest, highest), distance);
    let is_regular = |lattice: &Lattice| {
        lattice.ticks.len() >= 30
            || (lattice.has_thin_ticks() && lattice.is_whole() && lattice.ticks.len() >= 9)
    };
    ruler.words =
        lettering.read(reader, ruler.looks_like_one() || lattices.iter().any(is_regular))?;
    // Ticks that are too fine to be told apart read as "mm".
    let is_ticks = |word: &Word| {
        word.meaning.number.is_none()
            && lattices.iter().any(|lattice| lattice.covers(word.place.centre()))
    };
    ruler.words.retain(|word| !is_ticks(word));
    ruler.numerals = numerals::rows_among(&ruler.words);
    if ruler.numerals.iter().all(|row| row.all.len() < 3) && ruler.settle().is_err() {
        ruler.words.extend(lettering.read_across(reader)?);
        ruler.numerals = numerals::rows_among(&ruler.words);
    }
    Ok(ruler)
}

impl Ruler {
    /// Rather than a barcode, a colour chart or a fern.
    fn looks_like_one(&self) -> bool {
        self.lattices.iter().any(|(lattice, hierarchy)| {
            lattice.has_tenths || hierarchy.is_decimal() || hierarchy.is_binary()
        }) || self.numerals.iter().any(|row| row.all.len() > 2)
            || self.words.iter().any(|word| word.meaning.unit.is_some() && word.is_alone)
    }
}
