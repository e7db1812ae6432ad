//! Settles each line's text, with the second reader where the first is in doubt, and joins the
//! lines in reading order.

use pinscribe_proto::{Flag, Label, Line};
use pinscribe_vision::rows;

use crate::{Crop, Result, Tools, layout, shapes};

/// A line whose weakest character is below this goes to the second reader.
const SECOND_OPINION: f32 = 0.8;

pub fn run(tools: &mut Tools, label: &mut Label, crop: &Crop) -> Result<()> {
    let layout = layout::of(tools, label, crop)?;
    let (mut text, mut confidences, mut reread, mut unread) = (String::new(), vec![], 0, false);
    for row in rows(&layout::places(layout)) {
        let mut separator = '\n';
        for line in row.into_iter().map(|index| &layout.lines[index]) {
            let second = second_opinion(tools, line, crop)?;
            reread += u32::from(second.is_some());
            let (piece, sureness) =
                second.unwrap_or_else(|| (line.text.clone(), line.confidences.clone()));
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

pub(crate) fn wants_second_opinion(line: &Line) -> bool {
    let doubted = line
        .text
        .chars()
        .zip(&line.confidences)
        .any(|(c, &sure)| c != ' ' && sure < SECOND_OPINION);
    let by_hand = line.handwriting.iter().filter(|&&probability| probability > 0.5).count() > 3;
    doubted || by_hand || line.text.is_empty()
}

fn second_opinion(
    tools: &mut Tools,
    line: &Line,
    crop: &Crop,
) -> Result<Option<(String, Vec<f32>)>> {
    if !wants_second_opinion(line) || !tools.has_second_reader() {
        return Ok(None);
    }
    // Messages carry the first reading but not its probabilities, which are cheap to make again.
    let place = shapes::turned(line.place);
    let first = tools.line_reader(|reader| reader.read(crop.grey(), place))?;
    let fused = tools.second_reader(|reader| reader.reread(&crop.colour, place, &first))?;
    Ok(fused.as_deref().map(layout::text_and_confidences))
}
