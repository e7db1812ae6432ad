//! Boxes the labels and rulers of a photo. Each cell near an object's middle votes for a box, so
//! labels that touch stay apart and a label with an inner rule stays whole.

use image::RgbImage;
use pinscribe_imaging::geometry::{Point, Rect};
use pinscribe_imaging::inputs::{LABEL_FINDER_STRIDE, View};

use crate::network::{ModelError, Network, UNIT_RANGE, sigmoid};

const VIEW_AREA: f32 = 352.0 * 256.0;
/// A label that fills a long photo must not be much longer than those in training.
const LONGEST_VIEW: f32 = 368.0;
/// A label narrower than this in the view is too small to box well, and earns a closer look.
const SMALLEST_SIDE: f32 = 15.0;
const SAME_OBJECT_IOU: f32 = 0.5;

#[derive(Default)]
pub struct Findings {
    pub labels: Vec<Rect>,
    pub rulers: Vec<Rect>,
}

pub struct LabelFinder(Network);

struct Vote {
    at: Point,
    rect: Rect,
    label: f32,
    ruler: f32,
}

impl Vote {
    fn strength(&self) -> f32 {
        self.label + self.ruler
    }
}

impl LabelFinder {
    pub fn new(weights: &[u8]) -> Result<Self, ModelError> {
        Network::new(weights).map(Self)
    }

    pub fn find(&mut self, image: &RgbImage) -> Result<Findings, ModelError> {
        let frame = Rect::of_size(image.dimensions());
        let shape = frame.x1.min(frame.y1) / frame.x1.max(frame.y1);
        let first_area = VIEW_AREA.min(LONGEST_VIEW.powi(2) * shape);
        let mut area = first_area;
        let mut found = self.look(image, area)?;
        for _ in 0..2 {
            let mut sides: Vec<f32> =
                found.labels.iter().map(|l| l.width().min(l.height())).collect();
            sides.sort_by(f32::total_cmp);
            let typical =
                sides.get(sides.len() / 2).map_or(0.0, |side| side * (area / frame.area()).sqrt());
            let looked_twice_in_vain = sides.is_empty() && area > first_area;
            if typical >= SMALLEST_SIDE || looked_twice_in_vain || area > frame.area() {
                break;
            }
            area *= 4.0;
            let closer = self.look(image, area)?;
            if !closer.labels.is_empty() {
                found = closer;
            }
        }
        Ok(found)
    }

    fn look(&mut self, image: &RgbImage, area: f32) -> Result<Findings, ModelError> {
        let frame = Rect::of_size(image.dimensions());
        let view = View::new(image, frame, area, 32);
        let output = self.0.run(&view.pixels, UNIT_RANGE)?;
        let (rows, columns) = output.grid(6)?;
        let vote = |cell: usize| {
            let value = |map: usize| output.values[map * rows * columns + cell];
            let (label, ruler) = (sigmoid(value(0)), sigmoid(value(1)));
            let at = Point::new((cell % columns) as f32 + 0.5, (cell / columns) as f32 + 0.5);
            let at = at * LABEL_FINDER_STRIDE as f32;
            (label + ruler > 0.35 && view.filled.contains(at)).then(|| {
                let [left, top, right, bottom] =
                    [2, 3, 4, 5].map(|map| value(map).min(4.0).exp() * 16.0);
                Vote { at, rect: Rect::new(-left, -top, right, bottom).shifted(at), label, ruler }
            })
        };
        let mut found = Findings::default();
        for (rect, is_label) in elect((0..rows * columns).filter_map(vote).collect()) {
            let corners = [rect.origin(), Point::new(rect.x1, rect.y1)].map(|p| view.to_image(p));
            let rect = Rect::around(corners).expect("a box has corners").intersection(frame);
            if rect.width().min(rect.height()) >= 4.0 {
                if is_label { &mut found.labels } else { &mut found.rulers }.push(rect);
            }
        }
        Ok(found)
    }
}

/// The boxes with enough votes, and whether each is a label.
fn elect(mut votes: Vec<Vote>) -> Vec<(Rect, bool)> {
    votes.sort_by(|a, b| b.strength().total_cmp(&a.strength()));
    let mut candidates = vec![];
    while let Some(first) = votes.first() {
        let near = |rect: Rect| move |vote: &&Vote| vote.rect.iou(rect) > SAME_OBJECT_IOU;
        let rect = agreed_box(votes.iter().take(1).chain(votes.iter().filter(near(first.rect))));
        let mut party = vec![votes.remove(0)];
        party.extend(votes.extract_if(.., |vote| vote.rect.iou(rect) > SAME_OBJECT_IOU));
        let rect = agreed_box(party.iter());
        let (label, ruler) = party.iter().fold((0.0, 0.0), |(l, r), v| (l + v.label, r + v.ruler));
        // An upright label's core fills about half of its box, and a slanting one's much less.
        let support = (label + ruler) * LABEL_FINDER_STRIDE.pow(2) as f32 / rect.area();
        if party[0].strength() > 0.7 && support > 0.08 {
            candidates.push((support, rect, label > ruler, party));
        }
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut elected: Vec<(Rect, bool)> = vec![];
    for (support, rect, is_label, party) in candidates {
        let claimed = |vote: &&Vote| elected.iter().any(|(other, _)| other.contains(vote.at));
        let mostly_claimed = party.iter().filter(claimed).count() * 2 > party.len();
        if !mostly_claimed || support > 0.25 {
            elected.push((rect, is_label));
        }
    }
    elected
}

/// Each edge is taken mostly from the cells nearest to it, which see it best.
fn agreed_box<'a>(votes: impl Iterator<Item = &'a Vote>) -> Rect {
    let mut sums = [(0.0, 0.0); 4];
    for vote in votes {
        let (rect, at) = (vote.rect, vote.at);
        let edges = [(rect.x0, at.x), (rect.y0, at.y), (rect.x1, at.x), (rect.y1, at.y)];
        for ((sum, total), (edge, from)) in sums.iter_mut().zip(edges) {
            let weight = (vote.strength() / ((edge - from).abs() + 8.0)).powi(2);
            *sum += edge * weight;
            *total += weight;
        }
    }
    let [x0, y0, x1, y1] = sums.map(|(sum, total)| sum / total);
    Rect::new(x0, y0, x1, y1)
}
