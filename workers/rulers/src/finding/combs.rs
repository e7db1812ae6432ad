//! Rows of parallel edges at even distances, as the ticks or blocks of a ruler make them.

use pinscribe_imaging::geometry::Point;

use super::edges::{Edges, Hit};
use crate::fit::{Line, is_near, quantile};

const FEWEST_TEETH: usize = 6;
const CLOSEST: f32 = 2.4;
/// The widest spacing, in lengths of a tooth.
const WIDEST: f32 = 7.0;
const MOST_MISSING_IN_A_ROW: i32 = 2;
const LEAST_EVIDENCE: f32 = 10.0;

#[derive(Clone)]
pub struct Comb {
    /// Where its edges of one polarity cross its axis, in their order.
    pub teeth: Vec<Point>,
    pub spacing: f32,
    /// The length of its shorter teeth.
    pub height: f32,
    /// How unlikely chance is to be this even, as a natural logarithm.
    pub evidence: f32,
}

impl Comb {
    pub fn ends(&self) -> [Point; 2] {
        [self.teeth[0], self.teeth[self.teeth.len() - 1]]
    }

    pub fn span(&self) -> Point {
        self.ends()[1] - self.ends()[0]
    }

    /// As millimetres are, and centimetres are not.
    pub fn is_fine(&self) -> bool {
        self.spacing < 0.8 * self.height
    }

    /// How far to its side another lies, if that is close by and parallel.
    pub fn distance_to(&self, other: &Self) -> Option<f32> {
        let (span, between) = (
            self.span(),
            (other.ends()[0] + other.ends()[1] - self.ends()[0] - self.ends()[1]) * 0.5,
        );
        let along = span * (1.0 / span.length());
        let offset = between.dot(along.normal());
        let is_beside = offset.abs() < 6.0 * self.spacing.max(self.height)
            && between.dot(along).abs() < 0.5 * (span.length() + other.span().length())
            && other.span().dot(along.normal()).abs() < 0.1 * other.span().length();
        is_beside.then_some(offset)
    }

    pub fn mapped(self, factor: f32, map: impl Fn(Point) -> Point) -> Self {
        let teeth = self.teeth.iter().map(|&tooth| map(tooth) * factor).collect();
        Self { teeth, spacing: self.spacing * factor, height: self.height * factor, ..self }
    }
}

/// An edge with its number in the row.
type Tooth = (i32, Hit);

struct Row<'a> {
    edges: &'a Edges,
    teeth: Vec<Tooth>,
    /// Light and dark blocks in turn, whose edges alternate in polarity.
    alternates: bool,
}

pub fn among(edges: &Edges) -> Vec<Comb> {
    let (mut taken, mut combs) = (vec![false; edges.all.len()], vec![]);
    let mut row = Row { edges, teeth: vec![], alternates: false };
    for (index, seed) in edges.all.iter().enumerate() {
        // Grain and fibres make many of the shortest, and a ruler has some that are longer.
        if taken[index] || seed.length < 4.9 {
            continue;
        }
        let (start, normal) = (Hit { edge: index, at: seed.middle() }, seed.normal);
        let distance = |hit: &Hit| (hit.at - start.at).dot(normal);
        let ahead = edges.along(start.at, normal, WIDEST * seed.length);
        let mut last = index;
        let distinct = ahead.filter(|hit| std::mem::replace(&mut last, hit.edge) != hit.edge);
        for next in distinct.filter(|hit| distance(hit) >= CLOSEST).take(3) {
            let other = &edges.all[next.edge];
            row.alternates = other.rises != seed.rises;
            // Some two neighbours among the ticks of any ruler are alike.
            let is_alike = is_near(other.length, seed.length, 0.35)
                && is_near(other.contrast, seed.contrast, 0.5);
            if !is_alike || (row.alternates && distance(&next) < 0.7 * seed.length) {
                continue;
            }
            row.teeth.clear();
            row.teeth.extend([(0, start), (1, next)]);
            row.grow(1);
            if row.teeth.len() > 2 {
                row.teeth.reverse();
                row.grow(-1);
                row.teeth.reverse();
            }
            if let Some(comb) = row.comb() {
                row.teeth.iter().for_each(|(_, hit)| taken[hit.edge] = true);
                combs.push(comb);
                break;
            }
        }
    }
    combs
}

impl Row<'_> {
    /// Adds teeth after the last, numbering them by `way`.
    fn grow(&mut self, way: i32) {
        let edge = |hit: &Hit| &self.edges.all[hit.edge];
        let seed = *edge(&self.teeth.iter().find(|tooth| tooth.0 == 0).expect("the seed is 0").1);
        let mut missed = 0;
        while missed <= MOST_MISSING_IN_A_ROW.min(self.teeth.len() as i32 / 3) {
            let recent = &self.teeth[self.teeth.len().saturating_sub(8)..];
            let ((first_number, first), (number, last)) = (recent[0], recent[recent.len() - 1]);
            let sum = recent.iter().map(|(_, hit)| edge(hit).normal * edge(hit).length);
            let sum = sum.fold(Point::default(), |sum, normal| sum + normal);
            let direction = sum * (1.0 / sum.length());
            let spacing = (last.at - first.at).dot(direction) / (number - first_number) as f32;
            // A tooth like the seed says where the axis is, which a long one does not.
            let is_alike = is_near(edge(&last).length, seed.length, 0.25);
            let from = if is_alike { edge(&last).middle() } else { last.at };
            let steps = way * (missed + 1);
            let rises = seed.rises != (self.alternates && (number + steps) % 2 != 0);
            let reach = (0.8 + 0.07 * spacing).min(0.35 * spacing);
            let expected = from + direction * (spacing * steps as f32);
            match self.edges.nearest(expected, direction, reach, rises) {
                Some(hit) if spacing >= CLOSEST => {
                    self.teeth.push((number + steps, hit));
                    missed = 0;
                }
                _ => missed += 1,
            }
        }
    }

    fn comb(&self) -> Option<Comb> {
        let slots = self.teeth[self.teeth.len() - 1].0 - self.teeth[0].0 + 1;
        if self.teeth.len() < FEWEST_TEETH || (self.teeth.len() as f32) < 0.7 * slots as f32 {
            return None;
        }
        let edges = self.teeth.iter().map(|(_, hit)| &self.edges.all[hit.edge]);
        let height = quantile(edges.clone().map(|edge| edge.length), 0.35);
        let usual = edges.clone().filter(|edge| is_near(edge.length, height, 0.25));
        let axis = Line::through(usual.clone().map(|edge| (edge.middle().x, edge.middle().y)));
        let direction = Point::towards(axis.slope.atan());
        let normal = edges.clone().fold(Point::default(), |sum, edge| sum + edge.normal);
        let is_level = axis.scatter < 0.6 + 0.15 * height && usual.count() >= 3;
        if !is_level || normal.dot(direction) < 0.98 * normal.length() {
            return None;
        }
        let origin = Point::new(0.0, axis.at(0.0));
        let position = |hit: &Hit| {
            let normal = self.edges.all[hit.edge].normal;
            (hit.at - origin).dot(normal) / direction.dot(normal)
        };
        let places = Vec::from_iter(self.teeth.iter().map(|(n, hit)| (*n, position(hit))));
        let spacing = Line::through(places.iter().map(|&(n, at)| (n as f32, at))).slope;
        // From neighbours, so that perspective does not count as unevenness.
        let jitter = places.windows(3).map(|three| {
            let [(a, at_a), (b, at_b), (c, at_c)] = [three[0], three[1], three[2]];
            let surprise = (at_a + (at_c - at_a) * (b - a) as f32 / (c - a) as f32 - at_b).abs();
            ((0.2 * spacing).min(4.0 + 0.05 * spacing) / (surprise + 0.1 + 0.004 * spacing)).ln()
        });
        let evidence = jitter.sum::<f32>() - (slots as f32 - places.len() as f32);
        let every = if self.alternates { 2 } else { 1 };
        let teeth = places.iter().filter(|(number, _)| number % every == 0);
        let teeth = Vec::from_iter(teeth.map(|&(_, at)| origin + direction * at));
        let comb = Comb { teeth, spacing: spacing * every as f32, height, evidence };
        (evidence >= LEAST_EVIDENCE && comb.teeth.len() >= 3 && spacing >= CLOSEST).then_some(comb)
    }
}
