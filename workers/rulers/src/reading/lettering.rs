//! The numerals and words of a ruler.

use std::f32::consts::FRAC_PI_2;

use image::GrayImage;
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};
use pinscribe_imaging::regions::connected;
use pinscribe_vision::{LineReader, ModelError};

use super::marks::inked;
use super::words::{Meaning, meaning};

const LOWEST: f32 = 5.0;
/// Numerals bear each other out, and a unit stands alone.
const SURE_OF_A_UNIT: f32 = 0.7;
const TO_TRY: usize = 8;
const MOST_WORDS: usize = 40;
/// From the ticks, in heights of the word.
const FARTHEST: f32 = 10.0;
/// The widest gap within a word, and within a phrase, in heights of the lettering.
const LETTER_GAP: f32 = 0.55;
const WORD_GAP: f32 = 1.4;

#[derive(Clone, Copy, Debug)]
pub struct Word {
    pub place: Rect,
    /// Quarter turns from upright.
    pub turns: u8,
    pub meaning: Meaning,
    /// Nothing else stands near it in its line.
    pub is_alone: bool,
    pub confidence: f32,
}

impl Word {
    fn is_sure_number(&self) -> bool {
        self.confidence > 0.9 && self.meaning.number.is_some()
    }

    /// Other figures read as figures when upside down too.
    fn shows_way_up(&self) -> bool {
        let figures = self.meaning.number.map(|number| number.to_string());
        self.is_sure_number() && figures.is_some_and(|figures| figures.contains(['3', '4', '7']))
    }

    /// Any stroke reads as 1.
    fn is_telling(&self) -> bool {
        self.meaning.unit.is_some()
            || (self.is_alone
                && self.confidence > 0.9
                && self.meaning.number.is_some_and(|number| (2.0..=300.0).contains(&number)))
    }
}

pub struct Lettering<'a> {
    marks: &'a GrayImage,
    /// With the number of glyphs in each, the nearest to the ticks first.
    words: Vec<(Rect, usize)>,
    phrases: Vec<(Rect, usize)>,
    specks: Vec<Rect>,
}

impl<'a> Lettering<'a> {
    /// `distance` says how far a place is from the ticks, if it is near enough to matter.
    pub fn find(
        marks: &'a GrayImage,
        (lowest, highest): (f32, f32),
        distance: impl Fn(Point) -> Option<f32>,
    ) -> Self {
        let width = marks.width() as usize;
        let bounds = |cells: &Vec<usize>| {
            let corners =
                cells.iter().map(|cell| Point::new((cell % width) as f32, (cell / width) as f32));
            let inner = Rect::around(corners).expect("a region has cells");
            Rect { x1: inner.x1 + 1.0, y1: inner.y1 + 1.0, ..inner }
        };
        let ink = inked(marks, (highest / 3.0) as usize);
        let (specks, mut glyphs): (Vec<Rect>, Vec<Rect>) = connected(&ink, width, |_, _| true)
            .iter()
            .map(bounds)
            .filter(|glyph| glyph.height() <= highest && distance(glyph.centre()).is_some())
            .partition(|glyph| glyph.height() < lowest.max(LOWEST));
        glyphs.sort_by(|a, b| a.x0.total_cmp(&b.x0));
        let mut words = joined(glyphs.iter().map(|&glyph| (glyph, 1)), LETTER_GAP);
        let phrases = joined(words.iter().copied(), WORD_GAP);
        let is_shapely = |word: &Rect| (0.25..12.0).contains(&(word.width() / word.height()));
        words.retain(|(word, _)| is_shapely(word));
        let rank = |word: &Rect| distance(word.centre()).unwrap_or(f32::MAX) / word.height();
        words.retain(|(word, _)| rank(word) < FARTHEST);
        words.sort_by(|a, b| rank(&a.0).total_cmp(&rank(&b.0)));
        words.truncate(MOST_WORDS);
        Self { marks, words, phrases, specks: [specks, glyphs].concat() }
    }

    /// What can be read along the ruler, either way up. Unless it `is_likely` one, rather than
    /// type or a barcode, its first words must give a reason to go on.
    pub fn read(&self, reader: &mut LineReader, is_likely: bool) -> Result<Vec<Word>, ModelError> {
        let is_short = |phrase: &&(Rect, usize)| {
            (2..=9).contains(&phrase.1)
                && !self.words.contains(phrase)
                && phrase.0.width() < 8.0 * phrase.0.height()
        };
        let mut read = vec![];
        let all = self.words.iter().chain(self.phrases.iter().filter(is_short).take(6));
        for (tried, &(place, glyphs)) in all.enumerate() {
            if tried == TO_TRY && !is_likely && !read.iter().any(Word::is_telling) {
                break;
            }
            let is_alone = self.phrases.contains(&(place, glyphs));
            let is_level = |word: &&Word| {
                (word.place.centre().y - place.centre().y).abs() < 0.5 * place.height()
            };
            let row = read
                .iter()
                .filter(is_level)
                .find(|word| word.shows_way_up())
                .map(|word| word.turns);
            for turns in row.map_or([0, 2], |turns| [turns, 2 - turns]) {
                let word = self.read_word(reader, (place, glyphs), turns)?;
                read.extend(word.map(|word| Word { is_alone, ..word }));
                if row.is_some() && word.is_some_and(|word| word.is_sure_number()) {
                    break;
                }
            }
        }
        Ok(read)
    }

    /// The short phrases that stand alone in a place that is `wanted`, either way up.
    pub fn read_phrases(
        &self,
        reader: &mut LineReader,
        wanted: impl Fn(Rect) -> bool,
    ) -> Result<Vec<Word>, ModelError> {
        let mut read = vec![];
        for &phrase in self
            .phrases
            .iter()
            .filter(|&&(place, glyphs)| (2..=7).contains(&glyphs) && wanted(place))
            .take(4)
        {
            for turns in [0, 2] {
                read.extend(self.read_word(reader, phrase, turns)?);
            }
        }
        Ok(read)
    }

    /// The digits of a ruler that is meant to stand on its end.
    pub fn read_across(&self, reader: &mut LineReader) -> Result<Vec<Word>, ModelError> {
        let mut read = vec![];
        for &(place, _) in self
            .words
            .iter()
            .filter(|(place, glyphs)| *glyphs == 1 && place.width() > place.height())
            .take(TO_TRY)
        {
            for turns in [1, 3] {
                read.extend(self.read_word(reader, (place, 1), turns)?);
            }
        }
        Ok(read)
    }

    fn read_word(
        &self,
        reader: &mut LineReader,
        (place, glyphs): (Rect, usize),
        turns: u8,
    ) -> Result<Option<Word>, ModelError> {
        // Only this word, dark on white, with room around it.
        let kept = place
            .grown(1.0 + 0.08 * place.height())
            .rounded_out()
            .intersection(Rect::of_size(self.marks.dimensions()));
        let card = kept.grown(place.height().max(place.width().min(2.0 * place.height())));
        let pixels = GrayImage::from_fn(card.width() as u32, card.height() as u32, |x, y| {
            let at = card.origin() + Point::new(x as f32 + 0.5, y as f32 + 0.5);
            [255 - if kept.contains(at) {
                self.marks.get_pixel(at.x as u32, at.y as u32).0[0]
            } else {
                0
            }]
            .into()
        });
        let corners = TurnedRect::from(place.shifted(card.origin() * -1.0)).corners();
        let line =
            TurnedRect::around(corners, f32::from(turns) * FRAC_PI_2).expect("a box has corners");
        // The reader goes by the height of capitals, which "cm" and "mm" do not reach.
        let tall = TurnedRect {
            centre: line.at(Point::new(0.0, -0.18 * line.height)),
            height: 1.36 * line.height,
            ..line
        };
        let may_be_low = (1.6..4.5).contains(&(line.width / line.height)) && glyphs <= 3;
        let mut best: Option<Word> = None;
        for line in [Some(line), may_be_low.then_some(tall)].into_iter().flatten() {
            if best.is_some_and(|best| best.confidence > 0.9) {
                break;
            }
            let characters = reader.read(&pixels, line)?.characters;
            let marks = characters.iter().filter(|character| character.value != ' ');
            let confidence =
                marks.clone().map(|character| character.confidence).fold(1.0, f32::min);
            let text = String::from_iter(marks.map(|character| character.value));
            let has_point = text.contains(['.', ',']);
            if let Some(meaning) =
                meaning(&text).filter(|_| confidence > best.map_or(0.4, |best| best.confidence))
            {
                // A decimal point that the reader passed over would be a factor of ten.
                let is_length = meaning.number.and(meaning.unit).is_some();
                let is_sure = confidence >= SURE_OF_A_UNIT
                    && glyphs <= text.len() + 1
                    && self.strokes(place) > text.len().min(4) + usize::from(text.contains("mm"))
                    && (!is_length || has_point == self.has_speck(place, turns));
                let meaning = Meaning { unit: meaning.unit.filter(|_| is_sure), ..meaning };
                best = (meaning.number.is_some() || is_sure).then_some(Word {
                    place,
                    turns,
                    meaning,
                    is_alone: false,
                    confidence,
                });
            }
        }
        Ok(best)
    }

    /// How many the middle of a word has. The reader takes a few blocks or lines for letters too.
    fn strokes(&self, word: Rect) -> usize {
        let row = (word.x0 as u32..word.x1 as u32)
            .map(|x| self.marks.get_pixel(x, word.centre().y as u32).0[0]);
        let (mut rising, mut extreme, mut count) = (true, 0, 0);
        let swing = row.clone().max().unwrap_or(0) / 6;
        for value in row.chain([0]) {
            if (value > extreme) == rising {
                extreme = value;
            } else if value.abs_diff(extreme) > swing {
                count += usize::from(rising);
                (rising, extreme) = (!rising, value);
            }
        }
        count
    }

    /// Whether something as small as a full stop sits on the word's baseline.
    fn has_speck(&self, word: Rect, turns: u8) -> bool {
        let baseline = if turns == 0 { word.y1 } else { word.y0 };
        self.specks.iter().any(|speck| {
            speck.height() < 0.4 * word.height()
                && (word.x0 - 0.6 * word.height()..word.x1 + 0.6 * word.height())
                    .contains(&speck.centre().x)
                && (speck.centre().y - baseline).abs() < 0.25 * word.height()
        })
    }
}

/// Joins boxes, given from left to right, that stand in a line within `gap` heights of each other.
fn joined(parts: impl Iterator<Item = (Rect, usize)>, gap: f32) -> Vec<(Rect, usize)> {
    let mut groups: Vec<(Rect, usize)> = vec![];
    for (part, glyphs) in parts {
        let takes = |(group, _): &&mut (Rect, usize)| {
            let (low, high) =
                (group.height().min(part.height()), group.height().max(part.height()));
            let shared = group.y1.min(part.y1) - group.y0.max(part.y0);
            part.x0 - group.x1 < gap * high && shared > 0.7 * low && high < 1.8 * low
        };
        match groups.iter_mut().rev().take(64).find(takes) {
            Some(group) => *group = (group.0.union(part), group.1 + glyphs),
            None => groups.push((part, glyphs)),
        }
    }
    groups
}
