//! The kinds of photo that the generator takes: whole layouts and close-ups of one label.

use std::f32::consts::{FRAC_PI_2, PI};

use fastrand::Rng;
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};

use crate::canvas::{Canvas, tinted};
use crate::card::{Card, Pose};
use crate::chance::Chance;
use crate::ground::ground;
use crate::scene::{Photo, Scene};
use crate::{Generator, props};

fn any_turn(upright: f32, rng: &mut Rng) -> f32 {
    match rng.f32() {
        roll if roll < upright => rng.jitter(0.025),
        _ if rng.chance(0.6) => f32::from(rng.u8(1..4)) * FRAC_PI_2 + rng.jitter(0.04),
        _ => rng.between(-PI, PI),
    }
}

pub fn footprint(card: &Card, pose: Pose) -> Rect {
    TurnedRect::from(card.extent).mapped(card.placed(pose)).bounds()
}

/// Poses in rows or in one column, with gaps from wide down to a slight overlap.
fn arrange(cards: &[Card], rng: &mut Rng) -> Vec<Pose> {
    let row_width = if rng.chance(0.5) { 0.0 } else { rng.between(22.0, 55.0) };
    let spacing = if rng.chance(0.5) { rng.between(0.0, 0.5) } else { rng.scale_between(0.5, 3.0) };
    let (scattered, untidy) = (rng.chance(0.15), rng.scale_between(0.005, 0.07));
    let centred = rng.bool();
    let (mut poses, mut pen, mut row_bottom) = (vec![], Point::default(), 0.0f32);
    for card in cards {
        let angle = any_turn(if scattered { 0.2 } else { 0.97 }, rng) + rng.jitter(untidy);
        let scale = rng.jitter(0.18).exp() * if card.extent.width() < 7.0 { 1.4 } else { 1.0 };
        let size = footprint(card, Pose { centre: Point::default(), angle, scale });
        let gap = |rng: &mut Rng| {
            spacing * rng.between(0.2, 1.6)
                - if rng.chance(0.2) { rng.between(0.0, 0.9) } else { 0.0 }
        };
        if !poses.is_empty() && pen.x + size.width() > row_width {
            pen = Point::new(0.0, row_bottom + gap(rng));
        }
        let x = if row_width == 0.0 && centred { 0.0 } else { pen.x + size.width() / 2.0 };
        let sway = if row_width == 0.0 {
            Point::new(rng.jitter(0.7), 0.0)
        } else {
            Point::new(0.0, rng.jitter(0.25))
        };
        poses.push(Pose {
            centre: Point::new(x, pen.y + size.height() / 2.0) + sway,
            angle,
            scale,
        });
        row_bottom = row_bottom.max(pen.y + size.height());
        pen.x += size.width() + gap(rng);
    }
    poses
}

/// Poses in one column, edge to edge, as labels lie that were pushed off a pin together.
fn stack(cards: &[Card], rng: &mut Rng) -> Vec<Pose> {
    let (mut bottom, flush) = (0.0, *rng.pick(&[0.0, 0.5, 0.5, -0.5]));
    // A strip of ground between two labels can pass for a third.
    let (touching, widest_gap) = if rng.chance(0.6) { (0.75, 1.0) } else { (0.2, 3.5) };
    let pose = |card: &Card| {
        let (scale, angle) = (rng.jitter(0.08).exp(), rng.jitter(0.012));
        let (width, height) = (card.extent.width() * scale, card.extent.height() * scale);
        let gap = if rng.chance(touching) { -0.15..0.25 } else { 0.0..widest_gap };
        bottom += height + rng.between(gap.start, gap.end);
        let centre = Point::new(flush * width + rng.jitter(0.3), bottom - height / 2.0);
        Pose { centre, angle, scale }
    };
    cards.iter().map(pose).collect()
}

/// A spot in `frame` for something `reach` pixels in radius, away from `taken` if there is room.
fn free_spot(frame: Rect, reach: Point, taken: &[Rect], rng: &mut Rng) -> (Point, bool) {
    let tries = (0..12).map(|_| {
        let centre = Point::new(rng.f32() * frame.x1, rng.f32() * frame.y1);
        let own = Rect::new(-reach.x, -reach.y, reach.x, reach.y).shifted(centre);
        (centre, taken.iter().map(|other| other.intersection(own).area()).sum::<f32>() / own.area())
    });
    let (centre, overlap) = tries.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there were tries");
    (centre, overlap < 0.12)
}

impl Generator {
    /// A specimen's labels among the other things that such photos show.
    pub fn layout(&self, size: (usize, usize), rng: &mut Rng) -> Photo {
        let count = *rng.pick(&[0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 6, 6, 7, 9, 12]);
        let stacked = rng.chance(0.42);
        let count = if stacked { rng.usize(2..=4) } else { count };
        let mut cards: Vec<Card> = (0..count).map(|_| self.label(rng)).collect();
        // Labels of one stock, edge to edge, are the hardest to tell apart.
        let is_pale = |card: &Card| card.paper.iter().all(|&channel| channel > 0.55);
        let stock = cards.iter().find(|card| is_pale(card)).map(|card| card.paper);
        if let Some(stock) = stock.filter(|_| rng.chance(if stacked { 0.8 } else { 0.35 })) {
            for card in cards.iter_mut().filter(|card| is_pale(card)) {
                card.paper = tinted(stock, 0.012, rng);
            }
        }
        if rng.chance(0.15) {
            cards.insert(0, self.ruler(true, rng));
        }
        let frame = Rect::of_size((size.0 as u32, size.1 as u32));
        let turn = TurnedRect { angle: any_turn(0.75, rng), ..TurnedRect::default() };
        let mut poses = if stacked { stack(&cards, rng) } else { arrange(&cards, rng) };
        poses.iter_mut().for_each(|p| {
            *p = Pose { centre: turn.at(p.centre), angle: p.angle + turn.angle, ..*p }
        });
        let footprints = cards.iter().zip(&poses).map(|(card, pose)| footprint(card, *pose));
        let group = footprints.reduce(Rect::union).unwrap_or(Rect::new(0.0, 0.0, 30.0, 30.0));
        let fill = if rng.chance(0.3) { rng.between(0.85, 1.06) } else { rng.between(0.3, 0.9) };
        let fitting = (frame.x1 / group.width()).min(frame.y1 / group.height());
        let is_sheet = fill < 0.85 && rng.chance(0.1);
        let unit = if is_sheet {
            (fill * fitting).min(frame.y1 * rng.between(0.007, 0.02))
        } else if fill < 0.85 {
            (fill * fitting).min(frame.y1 * rng.between(0.02, 0.07))
        } else {
            fill * fitting
        };
        let slack = Point::new(frame.x1 - group.width() * unit, frame.y1 - group.height() * unit);
        let shift =
            Point::new(slack.x * rng.between(-0.02, 1.02), slack.y * rng.between(-0.05, 1.05))
                - group.origin() * unit;

        let mut scene = Scene::on(ground(size, unit, rng), rng);
        for _ in 0..if is_sheet { rng.u8(..4) } else { 0 } {
            let centre = frame.centre() + Point::new(rng.jitter(0.2), rng.jitter(0.2)) * frame.y1;
            props::plant(&mut scene.canvas, centre, frame.y1 * rng.between(0.2, 0.5), rng);
        }
        self.add_props(&mut scene, group.scaled(unit).shifted(shift), rng);
        let mut order: Vec<usize> = (0..cards.len()).collect();
        rng.shuffle(&mut order);
        for index in order {
            let pose = poses[index];
            scene.place(
                &cards[index],
                Pose { centre: pose.centre * unit + shift, scale: pose.scale * unit, ..pose },
                rng,
            );
        }
        if rng.chance(0.2) {
            self.caption(&mut scene.canvas, rng);
        }
        scene.photograph(rng.between(0.2, 0.75), rng)
    }

    fn add_props(&self, scene: &mut Scene, labels: Rect, rng: &mut Rng) {
        let frame = scene.canvas.bounds();
        let mut taken = vec![labels];
        let ruler = rng.chance(0.5).then(|| self.ruler(false, rng));
        let chart = rng.chance(0.15).then(|| props::colour_chart(rng));
        for card in ruler.into_iter().chain(chart) {
            let scale = frame.y1 * rng.scale_between(0.07, 0.32) / card.extent.height();
            let pose = Pose { centre: Point::default(), angle: any_turn(0.65, rng), scale };
            let own = footprint(&card, pose);
            if let (centre, true) = free_spot(frame, Point::new(own.x1, own.y1), &taken, rng) {
                scene.place(&card, Pose { centre, ..pose }, rng);
                taken.push(own.shifted(centre));
            }
        }
        let size = frame.y1 * rng.scale_between(0.08, 0.45);
        if let (centre, true) = free_spot(frame, Point::new(size, size) * 0.7, &taken, rng) {
            match rng.u8(..10) {
                0..7 => props::insect(&mut scene.canvas, centre, size, rng),
                7 => props::plant(&mut scene.canvas, centre, size, rng),
                _ => {}
            }
        }
    }

    /// One label cropped as the finder or a person would, in about `area` pixels, with its
    /// neighbours reaching into the picture. It is the photo's last object.
    pub fn close_up(&self, area: f32, at_most: (usize, usize), rng: &mut Rng) -> Photo {
        let card = self.label(rng);
        let angle = any_turn(0.6, rng) + rng.jitter(0.03);
        let own = footprint(&card, Pose { centre: Point::default(), angle, scale: 1.0 });
        let room = own.width().min(own.height())
            * if rng.chance(0.08) { 0.3 } else { *rng.pick(&[0.015, 0.06, 0.06, 0.1]) };
        let mut margin = || room * rng.between(0.3, 1.7) + rng.jitter(0.08);
        let frame =
            Rect::new(own.x0 - margin(), own.y0 - margin(), own.x1 + margin(), own.y1 + margin());
        let fitting =
            ((at_most.0 - 1) as f32 / frame.width()).min((at_most.1 - 1) as f32 / frame.height());
        let scale = (area / frame.area()).sqrt().min(fitting);
        let size =
            ((frame.width() * scale).ceil() as usize, (frame.height() * scale).ceil() as usize);
        let pose = Pose { centre: frame.origin() * -scale, angle, scale };

        let mut scene = Scene::on(ground(size, scale, rng), rng);
        for side in
            [Point::new(0.0, -1.0), Point::new(0.0, 1.0), Point::new(*rng.pick(&[-1.0, 1.0]), 0.0)]
        {
            if rng.chance(0.3) {
                let mut other = self.label(rng);
                if rng.chance(0.4) && card.paper.iter().all(|&channel| channel > 0.55) {
                    other.paper = tinted(card.paper, 0.008, rng);
                }
                let reach = |a: f32, b: f32, gap: f32| (a + b) / 2.0 + gap;
                let gap = rng.between(-0.6, 0.5);
                let offset = Point::new(
                    side.x * reach(card.extent.width(), other.extent.width(), gap)
                        + side.y * rng.jitter(1.5),
                    side.y * reach(card.extent.height(), other.extent.height(), gap)
                        + side.x * rng.jitter(1.5),
                );
                let centre = card.placed(pose)(card.extent.centre() + offset);
                scene.place(&other, Pose { centre, angle: angle + rng.jitter(0.04), scale }, rng);
            }
        }
        scene.place(&card, pose, rng);
        scene.photograph((scale * rng.scale_between(0.012, 0.06)).min(2.0), rng)
    }

    /// A patch of bare ground, such as the label finder may take for a label.
    pub fn bare_ground(&self, size: (usize, usize), rng: &mut Rng) -> Photo {
        let mut canvas = ground(size, rng.between(10.0, 40.0), rng);
        if rng.chance(0.3) {
            let centre = canvas.bounds().centre();
            props::insect(&mut canvas, centre, centre.x * rng.between(1.0, 4.0), rng);
        }
        Scene::on(canvas, rng).photograph(rng.between(0.3, 1.5), rng)
    }

    /// One nearly level label with capitals `unit` pixels high, to cut lines from.
    pub fn level_label(&self, unit: f32, rng: &mut Rng) -> Photo {
        let mut card = self.label(rng);
        // Clean lines are learnt early, so more of these are pierced and worn than real ones are.
        for line in &card.lines {
            if rng.chance(0.35) {
                let along = (line.place.width + 1.6) * rng.between(-0.5, 0.5);
                let at = Point::new(along, rng.between(-0.8, 0.8));
                card.pin_holes.push((line.place.at(at), rng.between(0.1, 0.27)));
            }
        }
        if rng.chance(0.3) {
            card.inks
                .iter_mut()
                .filter(|ink| ink.wear > 0.0)
                .for_each(|ink| ink.wear = rng.between(0.9, 1.4));
        }
        let pose = Pose { centre: Point::default(), angle: rng.jitter(0.015), scale: unit };
        let frame = footprint(&card, pose).grown(unit * 0.4);
        let size = (frame.width() as usize, frame.height() as usize);
        let mut canvas = Canvas::filled(size, [rng.f32().sqrt(); 3]);
        canvas.mottle(unit * 0.2, rng.f32().powi(2) * 0.4, rng);
        let mut scene = Scene::on(canvas, rng);
        scene.place(&card, Pose { centre: frame.origin() * -1.0, ..pose }, rng);
        scene.photograph(unit * rng.scale_between(0.012, 0.065), rng)
    }
}
