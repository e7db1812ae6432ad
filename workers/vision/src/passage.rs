//! Some words of a line, cut out so that the second reader need not see the rest.

use std::ops::Range;

use pinscribe_imaging::geometry::{Point, TurnedRect};
use pinscribe_imaging::inputs::reader_frame;

use crate::ctc::{Character, Evidence, Lattice};
use crate::diction::{Plausibility, choose, is_space};
use crate::fusion::fuse;
use crate::line_reader::Reading;

pub struct Passage {
    /// As high as the capitals, with room at its ends.
    pub(crate) place: TurnedRect,
    /// The share that is handwritten.
    pub(crate) by_hand: f32,
    lattice: Lattice,
}

impl Reading {
    /// With each doubtful word chosen by the built-in reader's evidence alone.
    pub fn chosen(&self, plausibility: Plausibility) -> Vec<Character> {
        choose(&self.characters, &Evidence(vec![(&self.lattice, 1.0)]), plausibility)
    }

    /// For each word, where it is among the characters.
    pub fn words(&self) -> Vec<Range<usize>> {
        let mut start = 0;
        let place = |word: &[Character]| {
            start += word.len() + 1;
            start - word.len() - 1..start - 1
        };
        self.characters.split(is_space).map(place).collect()
    }

    /// `characters` are whole words of this reading of `line`.
    pub fn passage(&self, line: TurnedRect, characters: Range<usize>) -> Passage {
        let (frame, steps) = (reader_frame(line), self.lattice.steps());
        let from = characters.start.checked_sub(1).map_or(0, |space| self.peaks[space]);
        let to = self.peaks.get(characters.end).map_or(steps, |space| space + 1);
        let [left, right] = [from, to].map(|step| (step as f32 / steps as f32 - 0.5) * frame.width);
        let centre = frame.at(Point::new((left + right) / 2.0, 0.0));
        let handwriting = &self.handwriting[characters];
        Passage {
            place: TurnedRect { centre, width: right - left, ..line },
            by_hand: handwriting.iter().sum::<f32>() / handwriting.len().max(1) as f32,
            lattice: self.lattice.part(from..to),
        }
    }
}

impl Passage {
    /// Weighs the second reader's `views` against the built-in reader.
    pub(crate) fn settle(&self, views: &[Lattice], plausibility: Plausibility) -> Vec<Character> {
        let weight = 1.0 - 0.65 * self.by_hand;
        let evidence = Evidence::of_both((&self.lattice, weight), views);
        choose(&fuse(&evidence, weight < 0.5), &evidence, plausibility)
    }
}
