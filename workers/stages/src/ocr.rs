//! Settles each line's text, with the second reader where the first is in doubt, and joins the
//! lines in reading order.

use std::ops::Range;

use pinscribe_proto::{Flag, Label, Line};
use pinscribe_text::distance;
use pinscribe_text::wording::VOUCHED;
use pinscribe_vision::{BEYOND_DOUBT, Character, Reading, is_space, rows, spaced};

use crate::{Crop, Result, Tools, layout, shapes};

/// A word goes to the second reader if a character is below this. Handwriting is reviewed anyway.
const SECOND_OPINION: f32 = 0.8;
const SECOND_OPINION_BY_HAND: f32 = 0.7;

pub fn run(tools: &mut Tools, label: &mut Label, crop: &Crop) -> Result<()> {
    let layout = layout::of(tools, label, crop)?;
    let (mut text, mut confidences, mut reread, mut unread) = (String::new(), vec![], 0, false);
    for row in rows(&layout::places(layout)) {
        let mut separator = '\n';
        for (index, line) in row.into_iter().map(|index| (index, &layout.lines[index])) {
            let (piece, sureness) = if is_doubted(line) {
                let (characters, was_reread) = settle(tools, (index, line), crop)?;
                reread += u32::from(was_reread);
                layout::text_and_confidences(&characters)
            } else {
                (line.text.clone(), line.confidences.clone())
            };
            if piece.is_empty() {
                unread = true;
                continue;
            }
            if !text.is_empty() {
                text.push(separator);
                confidences.push(1.0);
            }
            text += &piece;
            confidences.extend(sureness);
            separator = ' ';
        }
    }
    (label.text, label.confidences, label.lines_reread) = (text, confidences, reread);
    if unread {
        label.flag(Flag::MarksUnread);
    }
    Ok(())
}

/// The lines of a label that can be paired with those of a person's `text` for it.
pub fn lines_saying<'a>(label: &'a Label, text: &'a str) -> Vec<(&'a Line, &'a str)> {
    let Some(layout) = &label.layout else { return vec![] };
    let rows = rows(&layout::places(layout));
    let paired = |(row, said): (&Vec<usize>, &'a str)| {
        let line = &layout.lines[row[0]];
        let is_alike = 2 * distance(&line.text, said) <= said.chars().count();
        (row.len() == 1 && is_alike && !said.contains(['[', '?'])).then_some((line, said))
    };
    let is_in_step = rows.len() == text.lines().count();
    rows.iter().zip(text.lines()).filter(|_| is_in_step).filter_map(paired).collect()
}

fn is_handwritten(probabilities: &[f32]) -> bool {
    probabilities.iter().filter(|&&probability| probability > 0.5).count() > 3
}

pub(crate) fn is_doubted(line: &Line) -> bool {
    has_any_below(line, BEYOND_DOUBT)
}

/// Handwriting, and marks that gave no text, count as below anything.
fn has_any_below(line: &Line, least: f32) -> bool {
    let mut characters = line.text.chars().zip(&line.confidences);
    characters.any(|(character, &sure)| character != ' ' && sure < least)
        || is_handwritten(&line.handwriting)
        || line.text.is_empty()
}

/// The line's text, and whether the second reader saw some of it.
fn settle(
    tools: &mut Tools,
    (index, line): (usize, &Line),
    crop: &Crop,
) -> Result<(Vec<Character>, bool)> {
    let (place, models) = (shapes::turned(line.place), tools.models.clone());
    let first = match crop.readings.get() {
        Some(readings) => &readings[index],
        // Messages carry the first reading but not its probabilities, which are cheap to make again.
        None => &tools.line_reader(|reader| reader.read(crop.grey(), place))?,
    };
    let plausibility = |word: &str| models.lexicon.plausibility(word);
    let chosen = first.chosen(&plausibility);
    let mut words = Vec::from_iter(chosen.split(is_space));
    let Some(second) = &models.second_reader else { return Ok((chosen, false)) };
    let places = first.words();
    let wanted = match second.is_thorough {
        true => has_any_below(line, VOUCHED).then_some(0..words.len()),
        false => to_reread(first, &places, &words),
    };
    let Some(wanted) = wanted else { return Ok((chosen, false)) };

    let passage = first.passage(place, places[wanted.start].start..places[wanted.end - 1].end);
    let reread = tools.second_reader(|reader| {
        reader.reread(&crop.colour, &passage, &plausibility, second.is_thorough)
    })?;
    let reread = reread.unwrap_or_default();
    words.splice(wanted, (!reread.is_empty()).then_some(&reread[..]));
    Ok((spaced(&words), true))
}

/// From the first to the last of the words that are worth the second reader's time.
fn to_reread(
    first: &Reading,
    places: &[Range<usize>],
    words: &[&[Character]],
) -> Option<Range<usize>> {
    let is_worth_it = |&at: &usize| {
        let by_hand = is_handwritten(&first.handwriting[places[at].clone()]);
        let least = if by_hand { SECOND_OPINION_BY_HAND } else { SECOND_OPINION };
        words[at].is_empty() || words[at].iter().any(|character| character.confidence < least)
    };
    let mut worth_it = (0..words.len()).filter(is_worth_it);
    let start = worth_it.next()?;
    Some(start..worth_it.next_back().unwrap_or(start) + 1)
}
