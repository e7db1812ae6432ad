//! Works out the turn that brings a label's text upright, and where its paper then lies.

use pinscribe_imaging::geometry::TurnedRect;
use pinscribe_imaging::inputs::reader_frame;
use pinscribe_proto::Label;
use pinscribe_vision::main_direction;

use crate::{Crop, Result, Tools, layout, shapes};

pub fn run(tools: &mut Tools, label: &mut Label, crop: &Crop) -> Result<()> {
    let layout = layout::of(tools, label, crop)?;
    let lines = layout::places(layout);
    let Some(angle) = main_direction(&lines) else { return Ok(()) };
    let codes = layout.codes.iter().map(|code| shapes::turned(Some(*code)));
    let content =
        lines.into_iter().map(reader_frame).chain(codes).chain([shapes::turned(layout.paper)]);
    label.upright = TurnedRect::around(content.flat_map(TurnedRect::corners), angle)
        .map(shapes::turned_message);
    label.rotate_cw = ((-angle.to_degrees() * 10.0).round() as i32).rem_euclid(3600) as f32 / 10.0;
    Ok(())
}
