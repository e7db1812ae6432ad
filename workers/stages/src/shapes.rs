//! Between the shapes of messages and those of geometry.

use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};
use pinscribe_proto as proto;

pub fn rect(message: Option<proto::Rect>) -> Rect {
    let proto::Rect { x0, y0, x1, y1 } = message.unwrap_or_default();
    Rect { x0, y0, x1, y1 }
}

pub fn rect_message(Rect { x0, y0, x1, y1 }: Rect) -> proto::Rect {
    proto::Rect { x0, y0, x1, y1 }
}

pub fn turned(message: Option<proto::TurnedRect>) -> TurnedRect {
    let proto::TurnedRect { centre_x, centre_y, width, height, angle } =
        message.unwrap_or_default();
    TurnedRect { centre: Point::new(centre_x, centre_y), width, height, angle }
}

pub fn turned_message(
    TurnedRect { centre, width, height, angle }: TurnedRect,
) -> proto::TurnedRect {
    proto::TurnedRect { centre_x: centre.x, centre_y: centre.y, width, height, angle }
}

pub fn point(message: Option<proto::Point>) -> Point {
    let proto::Point { x, y } = message.unwrap_or_default();
    Point { x, y }
}

pub fn point_message(Point { x, y }: Point) -> proto::Point {
    proto::Point { x, y }
}
