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

/// Labels are boxed best, and told apart best, when about this high in the view.
const BEST_SIDE: f32 = 60.0;

#[derive(Clone, Copy)]
pub struct Found {
    pub rect: Rect,
    /// How well the votes agree, as their mean overlap with the box. Low for two labels in one.
    pub agreement: f32,
}

#[derive(Default)]
pub struct Findings {
    pub labels: Vec<Found>,
    pub rulers: Vec<Found>,
}

impl Findings {
    /// The shorter side of the median label.
    fn typical_side(&self) -> Option<f32> {
        let mut sides: Vec<f32> =
            self.labels.iter().map(|l| l.rect.width().min(l.rect.height())).collect();
        sides.sort_by(f32::total_cmp);
        sides.get(sides.len() / 2).copied()
    }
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
        let first = (VIEW_AREA / frame.area()).sqrt().min(LONGEST_VIEW / frame.x1.max(frame.y1));
        let (mut found, mut scale) = (self.look(image, frame, first)?, first);
        for closer in [2.0 * first, 4.0 * first] {
            // Where nothing was found, one closer look is enough.
            let too_small = found
                .typical_side()
                .map_or(closer < 3.0 * first, |side| side * scale < SMALLEST_SIDE);
            if !too_small || scale > 1.0 {
                break;
            }
            let again = self.look(image, frame, closer)?;
            if !again.labels.is_empty() {
                (found, scale) = (again, closer);
            }
        }
        self.refine(image, &mut found, scale)?;
        Ok(found)
    }

    /// Looks again at just the part with the labels, if that shows them larger at little cost.
    fn refine(
        &mut self,
        image: &RgbImage,
        found: &mut Findings,
        seen_at: f32,
    ) -> Result<(), ModelError> {
        let group = found.labels.iter().map(|label| label.rect).reduce(Rect::union);
        let Some((group, side)) = group.zip(found.typical_side()) else { return Ok(()) };
        let region = group.grown(0.6 * side).intersection(Rect::of_size(image.dimensions()));
        let scale = (BEST_SIDE / side).min((VIEW_AREA / region.area()).sqrt()).min(1.0);
        if scale > 1.25 * seen_at {
            let mut labels = self.look(image, region, scale)?.labels;
            // A ruler's end that reaches into the region can pass for a label.
            labels.retain(|label| {
                group.contains(label.rect.centre())
                    && found.rulers.iter().all(|ruler| {
                        !ruler.rect.contains(label.rect.centre())
                            || found.labels.iter().any(|old| old.rect.iou(label.rect) > 0.5)
                    })
            });
            if !labels.is_empty() {
                found.labels = labels;
            }
        }
        Ok(())
    }

    fn look(&mut self, image: &RgbImage, frame: Rect, scale: f32) -> Result<Findings, ModelError> {
        let view = View::new(image, frame, frame.area() * scale * scale, 32);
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
        for (Found { rect, agreement }, is_label) in
            elect((0..rows * columns).filter_map(vote).collect())
        {
            let corners = [rect.origin(), Point::new(rect.x1, rect.y1)].map(|p| view.to_image(p));
            let rect = Rect::around(corners).expect("a box has corners").intersection(frame);
            if rect.width().min(rect.height()) >= 4.0 {
                if is_label { &mut found.labels } else { &mut found.rulers }
                    .push(Found { rect, agreement });
            }
        }
        Ok(found)
    }
}

/// The boxes with enough votes, and whether each is a label.
fn elect(mut votes: Vec<Vote>) -> Vec<(Found, bool)> {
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
    let mut elected: Vec<(Found, bool)> = vec![];
    for (support, rect, is_label, party) in candidates {
        let claimed = |vote: &&Vote| elected.iter().any(|(other, _)| other.rect.contains(vote.at));
        let mostly_claimed = party.iter().filter(claimed).count() * 2 > party.len();
        if !mostly_claimed || support > 0.25 {
            let agreement =
                party.iter().map(|vote| vote.rect.iou(rect)).sum::<f32>() / party.len() as f32;
            elected.push((Found { rect, agreement }, is_label));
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
