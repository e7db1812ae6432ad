//! Larvae that sink through a lit cuvette, as BIODISCOVER's two cameras see them.

use fastrand::Rng;
use image::{Rgb, RgbImage};
use pinscribe_imaging::geometry::Point;

use crate::chance::Chance;

const SEGMENTS: usize = 40;
const LIGHT: [f32; 3] = [205.0, 225.0, 215.0];

#[derive(Clone, Copy)]
pub struct Larva {
    /// In pixels.
    pub length: f32,
    /// The shares of light that it lets through.
    pub colour: [f32; 3],
    /// These three are shares of the length.
    width: f32,
    head: f32,
    legs: f32,
    stripes: f32,
    bend: f32,
    heading: f32,
}

/// An empty cuvette, which is dimmer towards its sides.
pub fn cuvette((width, height): (u32, u32), rng: &mut Rng) -> RgbImage {
    RgbImage::from_fn(width, height, |x, _| {
        let (shade, noise) =
            (1.0 - 0.4 * (x as f32 / width as f32 - 0.5).powi(2), rng.between(-3.0, 3.0));
        Rgb(LIGHT.map(|level| (level * shade + noise) as u8))
    })
}

impl Larva {
    pub fn of(taxon: u64, rng: &mut Rng) -> Self {
        let kind = &mut Rng::with_seed(taxon.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        Self {
            length: kind.between(90.0, 150.0) * rng.between(0.85, 1.15),
            colour: [(); 3].map(|()| kind.between(0.1, 0.7) + rng.jitter(0.015)),
            width: kind.scale_between(0.08, 0.35) * rng.between(0.9, 1.1),
            head: kind.between(0.04, 0.14),
            legs: kind.between(-0.15, 0.25),
            stripes: kind.between(0.0, 60.0),
            bend: rng.between(-0.8, 0.8),
            heading: rng.between(0.0, std::f32::consts::TAU),
        }
    }

    /// Discs, each with its centre, its radius and how dark it is.
    fn discs(&self, camera: u32) -> Vec<(Point, f32, f32)> {
        let turned = |angle: f32, distance: f32| Point::new(angle.cos(), angle.sin()) * distance;
        let (heading, mut discs) = (self.heading + camera as f32, vec![]);
        for step in 0..=SEGMENTS {
            let along = step as f32 / SEGMENTS as f32 - 0.5;
            let spine = turned(heading + self.bend * along, along * self.length);
            let radius = 0.5 * self.width * self.length * (1.0 - 3.0 * along * along);
            discs.push((spine, radius.max(2.0), 1.0 + 0.25 * (self.stripes * along).sin()));
            let reach = if [22, 27, 32].contains(&step) { self.legs * self.length } else { 0.0 };
            for out in (1..reach as i32).flat_map(|out| [out, -out]) {
                discs.push((spine + turned(heading + 1.3, out as f32), 1.6, 1.0));
            }
            discs.extend((step == SEGMENTS).then_some((spine, self.head * self.length, 0.5)));
        }
        discs
    }

    pub fn frame(&self, size: (u32, u32), centre: Point, camera: u32, rng: &mut Rng) -> RgbImage {
        let mut frame = cuvette(size, rng);
        for (place, radius, shade) in self.discs(camera) {
            let span = |middle: f32, side: u32| {
                (middle - radius) as u32..((middle + radius + 1.0) as u32).min(side)
            };
            let place = place + centre;
            for (x, y) in
                span(place.y, size.1).flat_map(|y| span(place.x, size.0).map(move |x| (x, y)))
            {
                if (x as f32 + 0.5 - place.x).hypot(y as f32 + 0.5 - place.y) <= radius {
                    frame[(x, y)] = Rgb([0, 1, 2].map(|channel| {
                        (LIGHT[channel] * self.colour[channel] * shade).min(0.75 * LIGHT[channel])
                            as u8
                    }));
                }
            }
        }
        frame
    }
}
