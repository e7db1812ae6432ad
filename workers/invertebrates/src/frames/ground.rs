//! What a frame would show without the animal.

use image::RgbImage;
use nalgebra::{Matrix6, Matrix6x3, Vector3, Vector6};

use crate::numbers::median;

/// The ground is judged at this many points each way.
const GRID: u32 = 32;
const ROUNDS: usize = 3;

pub type Colour = [f32; 3];

pub struct Ground<'a> {
    source: Source<'a>,
    size: (u32, u32),
    /// How far bare ground usually is from this, in levels of 255.
    pub noise: f32,
}

enum Source<'a> {
    /// A quadratic surface for each channel.
    Fitted(Matrix6x3<f32>),
    /// The rows of a calibration image from `top`, made as bright as the frame.
    Calibration { image: &'a RgbImage, top: u32, gain: Colour },
}

struct Spot {
    at: (u32, u32),
    colour: Colour,
    /// An animal may fill most of a close frame, but seldom most of its rim.
    is_on_rim: bool,
}

fn spots(frame: &RgbImage) -> Vec<Spot> {
    let place = |step: u32, side: u32| (2 * step + 1) * side / (2 * GRID);
    let spot = |(column, row): (u32, u32)| {
        let at = (place(column, frame.width()), place(row, frame.height()));
        let is_on_rim = [column, row].iter().any(|step| !(2..GRID - 2).contains(step));
        Spot { at, colour: frame[at].0.map(f32::from), is_on_rim }
    };
    (0..GRID * GRID).map(|index| spot((index % GRID, index / GRID))).collect()
}

fn rim_median(spots: &[Spot], of: impl Fn(&Spot) -> f32) -> f32 {
    median(spots.iter().filter(|spot| spot.is_on_rim).map(of))
}

fn centred(at: u32, side: u32) -> f32 {
    2.0 * at as f32 / side as f32 - 1.0
}

impl<'a> Ground<'a> {
    /// `calibration` comes with the row of it at which the frame begins. It is used only if it is
    /// about as close to the frame as an estimate is, since the cuvette may have moved since.
    pub fn of(frame: &RgbImage, calibration: Option<(&'a RgbImage, u32)>) -> Self {
        let (size, spots) = (frame.dimensions(), spots(frame));
        let fitted = Self::fitted(size, &spots);
        let covers = |(image, top): &(&RgbImage, u32)| {
            image.width() == size.0 && top.saturating_add(size.1) <= image.height()
        };
        let calibrated = calibration.filter(covers).map(|(image, top)| {
            let gain = std::array::from_fn(|channel| {
                let before = |spot: &Spot| f32::from(image[(spot.at.0, spot.at.1 + top)][channel]);
                rim_median(&spots, |spot| (spot.colour[channel] + 1.0) / (before(spot) + 1.0))
            });
            Self::new(Source::Calibration { image, top, gain }, size, &spots)
        });
        calibrated.filter(|ground| ground.noise <= 1.5 * fitted.noise + 1.0).unwrap_or(fitted)
    }

    fn new(source: Source<'a>, size: (u32, u32), spots: &[Spot]) -> Self {
        let ground = Self { source, size, noise: 0.0 };
        Self { noise: rim_median(spots, |spot| ground.distance(spot)), ..ground }
    }

    fn fitted(size: (u32, u32), spots: &[Spot]) -> Self {
        let level = |term, channel| match term {
            0 => rim_median(spots, |spot| spot.colour[channel]),
            _ => 0.0,
        };
        let mut ground = Self::new(Source::Fitted(Matrix6x3::from_fn(level)), size, spots);
        for _ in 0..ROUNDS {
            // The little on the diagonal keeps the surface flat where no bare ground says otherwise.
            let (mut normal, mut sums) = (Matrix6::identity() * 0.01, Matrix6x3::zeros());
            let tolerance = (3.0 * ground.noise).max(4.0);
            for spot in spots.iter().filter(|spot| ground.distance(spot) <= tolerance) {
                let terms = ground.terms(spot.at);
                normal += terms * terms.transpose();
                sums += terms * Vector3::from(spot.colour).transpose();
            }
            if let Some(factors) = normal.cholesky() {
                ground = Self::new(Source::Fitted(factors.solve(&sums)), size, spots);
            }
        }
        ground
    }

    fn terms(&self, (x, y): (u32, u32)) -> Vector6<f32> {
        let (x, y) = (centred(x, self.size.0), centred(y, self.size.1));
        Vector6::new(1.0, x, y, x * x, x * y, y * y)
    }

    fn distance(&self, spot: &Spot) -> f32 {
        let apart = self.at(spot.at).into_iter().zip(spot.colour).map(|(a, b)| (a - b).abs());
        apart.fold(0.0, f32::max)
    }

    pub fn at(&self, (x, y): (u32, u32)) -> Colour {
        match &self.source {
            Source::Fitted(surface) => surface.tr_mul(&self.terms((x, y))).into(),
            Source::Calibration { image, top, gain } => std::array::from_fn(|channel| {
                f32::from(image[(x, y + top)][channel]) * gain[channel]
            }),
        }
    }

    /// One channel of one row.
    pub fn fill(&self, row: &mut [f32], y: u32, channel: usize) {
        match &self.source {
            Source::Fitted(surface) => {
                let (of, y) = (surface.column(channel), centred(y, self.size.1));
                let (level, slope) = (of[0] + y * (of[2] + y * of[5]), of[1] + y * of[4]);
                let (bend, step) = (of[3], 2.0 / self.size.0 as f32);
                for (x, value) in row.iter_mut().enumerate() {
                    let x = x as i32 as f32 * step - 1.0;
                    *value = level + x * (slope + x * bend);
                }
            }
            Source::Calibration { image, top, gain } => {
                let pixels =
                    image.as_raw()[(y + top) as usize * row.len() * 3..].as_chunks::<3>().0;
                for (value, pixel) in row.iter_mut().zip(pixels) {
                    *value = f32::from(pixel[channel]) * gain[channel];
                }
            }
        }
    }
}
