//! What labels lie on: cloth, card, foam and trays, with their seams and their dirt.

use fastrand::Rng;
use pinscribe_imaging::geometry::{Point, TurnedRect};

use crate::canvas::{Canvas, Colour, tinted};
use crate::chance::Chance;
use crate::shapes::Shapes;
use crate::textures;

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
        if rng.chance(0.6) {
            add_rim(&mut canvas, panel, rng);
        }
    }
    canvas.mottle(longest * rng.scale_between(0.05, 0.5), rng.between(0.0, 0.1), rng);
    if rng.chance(0.65) {
        canvas.mottle(
            unit * rng.scale_between(0.1, 0.7),
            rng.scale_between(0.02, 0.3) * (1.2 - base[1]),
            rng,
        );
    }
    if rng.chance(0.35) {
        add_pits(&mut canvas, unit, rng);
    }
    if rng.chance(0.55) {
        let (level, depth) = (rng.between(-0.1, 0.8), rng.scale_between(0.3, 2.0));
        let patches = textures::noise(size, longest * rng.between(0.1, 0.4), rng);
        let (stain, stain_depth) = (tinted([0.55, 0.45, 0.3], 0.06, rng), rng.between(0.0, 0.5));
        canvas.paint(
            canvas.whole(),
            &patches.clone().map(|patch| patch.max(0.0) * stain_depth),
            stain,
        );
        let grit = textures::noise(size, unit * rng.scale_between(0.12, 0.4), rng);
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

/// The relief of foam, cork or plaster under a light from one side, with its pores and cracks.
fn add_pits(canvas: &mut Canvas, unit: f32, rng: &mut Rng) {
    let (size, grain) = (canvas.size(), (unit * rng.scale_between(0.12, 0.5)).max(1.2));
    let coarse = textures::noise(size, grain * 2.7, rng);
    let relief = textures::noise(size, grain, rng).with(&coarse, |fine, coarse| fine + coarse);
    let step = grain.ceil() as usize / 2 * *rng.pick(&[1, size.0, size.0 + 1]);
    let mut lit = relief.clone();
    lit.values.rotate_left(step % relief.values.len());
    canvas.shade(&lit.with(&relief, |near, here| near - here), rng.between(0.03, 0.2));
    let (level, depth) = (rng.between(0.5, 1.2), rng.between(0.4, 2.0));
    let pores = relief.map(|height| ((height - level) * depth).clamp(0.0, 0.85));
    canvas.paint(canvas.whole(), &pores, tinted([0.25, 0.21, 0.15], 0.03, rng));
    let mut cracks = Shapes::default();
    for _ in 0..*rng.pick(&[0, 2, 8, 25]) {
        let mut at = Point::new(rng.f32() * size.0 as f32, rng.f32() * size.1 as f32);
        let heading = rng.between(-3.2, 3.2);
        cracks.polyline(&[0; 6].map(|_| {
            at = at + Point::towards(heading + rng.jitter(0.7)) * (unit * rng.f32());
            at
        }));
    }
    let cracks = cracks.stroked(unit * rng.between(0.08, 0.5));
    canvas.fill(&cracks, [0.22, 0.17, 0.1], rng.between(0.15, 0.6), (unit * 0.1).min(2.0));
}

/// The worn wall of a tray or block along one side of `panel`: a strip with grain and chips.
fn add_rim(canvas: &mut Canvas, panel: TurnedRect, rng: &mut Rng) {
    let thickness = canvas.bounds().y1 * rng.between(0.015, 0.08);
    let centre = panel.at(Point::new(0.0, *rng.pick(&[-0.5, 0.5]) * panel.height));
    let rim = TurnedRect { centre, height: thickness, ..panel };
    let colour =
        tinted(*rng.pick(&[[0.85, 0.78, 0.62], [0.7, 0.58, 0.4], [0.9, 0.88, 0.82]]), 0.03, rng);
    canvas.fill(Shapes::default().polyline(&rim.corners()), colour, 1.0, 0.0);
    let mut grain = Shapes::default();
    for _ in 0..rng.u8(5..70) {
        let at =
            Point::new(rim.width * rng.between(-0.5, 0.5), thickness * rng.between(-0.55, 0.55));
        let (width, height) =
            (thickness * rng.scale_between(0.2, 8.0), thickness * rng.between(0.03, 0.2));
        grain.polyline(&TurnedRect { centre: rim.at(at), width, height, ..rim }.corners());
    }
    canvas.fill(&grain, [0.3, 0.2, 0.1], rng.between(0.15, 0.7), 0.4);
}
