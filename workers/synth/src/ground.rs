//! What labels lie on: cloth, card, foam and trays, with their seams and their dirt.

use fastrand::Rng;
use pinscribe_imaging::geometry::{Point, TurnedRect};

use crate::canvas::{Canvas, Colour, tinted};
use crate::chance::Chance;
use crate::plane::Plane;
use crate::shapes::Shapes;

fn surface(rng: &mut Rng) -> Colour {
    match rng.u8(..20) {
        0..4 => tinted([rng.between(0.02, 0.2); 3], 0.012, rng),
        4..9 => tinted([rng.between(0.25, 0.7); 3], 0.02, rng),
        9..17 => tinted([rng.between(0.7, 0.97); 3], 0.015, rng),
        17..19 => tinted([0.78, 0.7, 0.55], 0.04, rng),
        _ => tinted([0.5; 3], 0.2, rng),
    }
}

/// `unit` is the height of the labels' capitals, which sets the scale of the textures.
pub fn ground(size: (usize, usize), unit: f32, rng: &mut Rng) -> Canvas {
    let base = surface(rng);
    let mut canvas = Canvas::filled(size, base);
    let frame = canvas.bounds();
    let longest = frame.x1.max(frame.y1);
    let anywhere = |rng: &mut Rng| Point::new(rng.f32() * frame.x1, rng.f32() * frame.y1);
    let tilt = rng.jitter(0.02);
    for _ in 0..*rng.pick(&[0, 0, 1, 2, 3, 5]) {
        // Trays and blocks run out of the picture, which tells them from blank labels.
        let across = longest
            * if rng.bool() { rng.scale_between(0.008, 0.06) } else { rng.between(0.25, 0.9) };
        let angle = tilt + *rng.pick(&[0.0, std::f32::consts::FRAC_PI_2]);
        let mut panel =
            TurnedRect { centre: anywhere(rng), width: longest * 2.0, height: across, angle };
        panel.centre = panel.at(Point::new(longest * *rng.pick(&[0.0, 0.0, -1.0, 1.0]), 0.0));
        let seam =
            Shapes::default().polyline(&panel.grown(1.0, rng.between(0.5, 2.5)).corners()).clone();
        canvas.fill(&seam, [0.12, 0.09, 0.05], rng.f32().powi(2) * 0.8, 0.0);
        let colour =
            if rng.chance(0.6) { tinted(base.map(|c| c * 0.95), 0.04, rng) } else { surface(rng) };
        canvas.fill(Shapes::default().polyline(&panel.corners()), colour, 1.0, 0.0);
    }
    canvas.mottle(longest * rng.scale_between(0.05, 0.5), rng.between(0.0, 0.1), rng);
    if rng.chance(0.65) {
        canvas.mottle(
            unit * rng.scale_between(0.1, 0.7),
            rng.scale_between(0.02, 0.3) * (1.2 - base[1]),
            rng,
        );
    }
    if rng.chance(0.4) {
        let (level, depth) = (rng.between(0.2, 0.8), rng.between(0.3, 2.0));
        let patches = Plane::noise(size, longest * rng.between(0.15, 0.5), rng);
        let grit = Plane::noise(size, unit * rng.scale_between(0.12, 0.4), rng);
        let dirt = grit.with(&patches, |grit, patch| {
            ((grit - level) * patch.max(0.0) * depth).clamp(0.0, 1.0)
        });
        let colour = if base[1] < 0.25 { [0.5; 3] } else { [0.25, 0.18, 0.1] };
        canvas.paint(canvas.whole(), &dirt, colour);
    }
    let mut holes = Shapes::default();
    for _ in 0..*rng.pick(&[0, 0, 3, 10, 40]) {
        holes.dot(anywhere(rng), unit * rng.scale_between(0.04, 0.3));
    }
    canvas.fill(&holes, [0.12, 0.1, 0.08], rng.between(0.3, 0.9), 0.0);
    canvas
}
