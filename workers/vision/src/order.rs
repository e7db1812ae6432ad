//! Which way a label reads, and in what order.

use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};

/// The angle at which most of the text runs. Side text and stray marks have no say.
pub fn main_direction(lines: &[TurnedRect]) -> Option<f32> {
    let agreeing = |angle: f32| lines.iter().filter(move |line| (line.angle - angle).cos() > 0.9);
    let length = |angle: f32| agreeing(angle).map(|line| line.width).sum::<f32>();
    let most =
        lines.iter().map(|line| line.angle).max_by(|&a, &b| length(a).total_cmp(&length(b)))?;
    let pull = agreeing(most).map(|line| Point::towards(line.angle) * line.width.powi(2));
    Some(pull.fold(Point::default(), |sum, pull| sum + pull).angle())
}

/// The indices of the lines, as rows from top to bottom and within a row from left to right.
/// Text that runs another way follows the main text.
pub fn rows(lines: &[TurnedRect]) -> Vec<Vec<usize>> {
    let mut left: Vec<usize> = (0..lines.len()).collect();
    let mut rows = vec![];
    while let Some(angle) = main_direction(&left.iter().map(|&i| lines[i]).collect::<Vec<_>>()) {
        let block: Vec<usize> =
            left.extract_if(.., |&mut i| (lines[i].angle - angle).cos() > 0.75).collect();
        let page = TurnedRect { angle, ..TurnedRect::default() };
        let level = |&i: &usize| {
            TurnedRect { centre: page.offset_of(lines[i].centre), angle: 0.0, ..lines[i] }.bounds()
        };
        let ordered = top_to_bottom(&block.iter().map(level).collect::<Vec<_>>());
        rows.extend(ordered.into_iter().map(|row| row.into_iter().map(|i| block[i]).collect()));
    }
    rows
}

/// Upright boxes as rows. The widest start rows, and the others join the one they are most level with.
pub fn top_to_bottom(boxes: &[Rect]) -> Vec<Vec<usize>> {
    let mut widest_first: Vec<usize> = (0..boxes.len()).collect();
    widest_first.sort_by(|&a, &b| boxes[b].width().total_cmp(&boxes[a].width()));
    let mut rows: Vec<Vec<usize>> = vec![];
    for index in widest_first {
        let own = boxes[index];
        let beside = |&other: &usize| own.intersection(boxes[other]).width() < 0.5 * own.width();
        let level = |row: &[usize]| {
            own.intersection(boxes[row[0]]).height() / own.height().min(boxes[row[0]].height())
        };
        let open = rows.iter_mut().filter(|row| row.iter().all(beside) && level(row) > 0.3);
        match open.max_by(|a, b| level(a).total_cmp(&level(b))) {
            Some(row) => row.push(index),
            None => rows.push(vec![index]),
        }
    }
    rows.sort_by(|a, b| boxes[a[0]].centre().y.total_cmp(&boxes[b[0]].centre().y));
    rows.iter_mut().for_each(|row| row.sort_by(|&a, &b| boxes[a].x0.total_cmp(&boxes[b].x0)));
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_is_the_same_at_any_angle_and_side_text_comes_last() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let line = |x, y, width, angle| TurnedRect {
            centre: Point::new(x, y),
            width,
            height: 10.0,
            angle,
        };
        let side_text = line(130.0, 20.0, 40.0, -std::f32::consts::FRAC_PI_2);
        let level = [
            line(50.0, 36.0, 90.0, 0.0),
            side_text,
            line(95.0, 2.0, 15.0, 0.0),
            line(30.0, 0.0, 60.0, 0.0),
            line(50.0, 18.0, 100.0, 0.0),
        ];
        for _ in 0..200 {
            let centre = Point::new(rng.f32(), rng.f32()) * 500.0;
            let turn = TurnedRect { centre, angle: rng.f32() * 7.0, ..TurnedRect::default() };
            let turned = level.map(|line| line.mapped(|point| turn.at(point)));
            assert_eq!(rows(&turned), [vec![3, 2], vec![4], vec![0], vec![1]]);
            assert!((main_direction(&turned).unwrap() - turn.angle).cos() > 0.9999);
        }
    }
}
