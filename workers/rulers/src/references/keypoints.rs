//! Blobs at any size, each described by the gradients around it in 256 bits.
//!
//! A strip already lies lengthwise, so descriptors need not bear turning, but for half a turn.

use image::GrayImage;
use pinscribe_imaging::geometry::{Point, Rect};
use pinscribe_imaging::plane::Plane;
use pinscribe_imaging::resample::{resize, scaled_size};

use crate::fit::peak_offset;
use crate::reading::Lattice;

const FIRST_BLUR: f32 = 1.3;
const STEPS_AN_OCTAVE: usize = 3;
const OCTAVES: usize = 4;
/// In grey levels.
const FAINTEST: f32 = 1.5;
const CELLS: usize = 4;
const SAMPLES: usize = 12;
const DIRECTIONS: usize = 8;

type Histograms = [f32; CELLS * CELLS * DIRECTIONS];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Descriptor(pub [u64; 4]);

impl Descriptor {
    pub fn distance(&self, other: &Self) -> u32 {
        self.0.iter().zip(other.0).map(|(a, b)| (a ^ b).count_ones()).sum()
    }

    /// The signs of fixed random projections, so that the distance tells the angle between two.
    fn of(histograms: &Histograms) -> Self {
        let mean = crate::fit::mean(histograms.iter().copied());
        // Stored descriptors depend on these signs, so they come from no library.
        let flip = |round: u64, at: usize| {
            let mixed = (round << 8 | at as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 63 == 1
        };
        let (mut values, mut bits) = (histograms.map(|value| value - mean), [0; 4]);
        for round in 0..3 {
            for (at, value) in values.iter_mut().enumerate() {
                *value = if flip(round, at) { -*value } else { *value };
            }
            hadamard(&mut values);
            for (half, values) in
                values.as_chunks::<64>().0.iter().enumerate().filter(|_| round > 0)
            {
                bits[2 * (round as usize - 1) + half] =
                    values.iter().fold(0, |bits, &v| bits << 1 | u64::from(v > 0.0));
            }
        }
        Self(bits)
    }
}

fn hadamard(values: &mut [f32]) {
    for half in (0..values.len().ilog2()).map(|power| 1 << power) {
        for block in values.chunks_exact_mut(2 * half) {
            let (left, right) = block.split_at_mut(half);
            left.iter_mut().zip(right).for_each(|(a, b)| (*a, *b) = (*a + *b, *a - *b));
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keypoint {
    pub at: Point,
    pub size: f32,
    pub descriptor: Descriptor,
}

struct Blob {
    strength: f32,
    /// Which of all the blurred images, and where in it.
    level: usize,
    at: Point,
    size: f32,
}

/// The `most` strongest in `frame` as they are, and then as if the strip were turned half round.
/// None lies on fine ticks, which would crowd out all that tells rulers apart.
pub fn keypoints(
    (strip, frame): (&GrayImage, Rect),
    lattices: &[Lattice],
    most_pixels: f32,
    most: usize,
) -> [Vec<Keypoint>; 2] {
    let size = scaled_size(frame, (most_pixels / frame.area()).sqrt().min(1.0));
    let blur = |step: f32| FIRST_BLUR * (step / STEPS_AN_OCTAVE as f32).exp2();
    let mut first =
        Plane::of(&resize(strip, frame, size)).blurred((FIRST_BLUR.powi(2) - 0.3).sqrt());
    let (mut levels, mut blobs) = (Vec::<(Plane, f32)>::new(), vec![]);
    for octave in 0..OCTAVES {
        let (start, shrink) = (levels.len(), (1 << octave) as f32);
        levels.push((first, shrink));
        for step in (1..STEPS_AN_OCTAVE + 3).map(|step| step as f32) {
            let more = (blur(step).powi(2) - blur(step - 1.0).powi(2)).sqrt();
            levels.push((levels[levels.len() - 1].0.clone().blurred(more), shrink));
        }
        let differences = Vec::from_iter(
            levels[start..].windows(2).map(|two| two[1].0.clone().with(&two[0].0, |a, b| a - b)),
        );
        for (step, three) in differences.windows(3).enumerate() {
            blobs.extend(extrema(three).map(|(strength, at, between)| Blob {
                strength,
                level: start + step + 1,
                at,
                size: blur(step as f32 + 1.0 + between),
            }));
        }
        first = levels[start + STEPS_AN_OCTAVE].0.halved();
        if first.width.min(first.height) < 8 {
            break;
        }
    }
    // Large blobs are fewer, and are what a coarse photo still has.
    let worth = |blob: &Blob| blob.strength * (blob.size * levels[blob.level].1).sqrt();
    blobs.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
    let back = Point::new(frame.width() / size.0 as f32, frame.height() / size.1 as f32);
    let place = |blob: &Blob| {
        frame.origin() + Point::new(blob.at.x * back.x, blob.at.y * back.y) * levels[blob.level].1
    };
    let is_on_ticks = |at: Point| {
        lattices.iter().any(|lattice| {
            let [first, last] = lattice.ends().map(|tick| tick.at.x);
            lattice.is_fine()
                && lattice.offset_of(at).abs() < 0.7 * lattice.height
                && (first..last).contains(&at.x)
        })
    };
    let described = blobs.iter().filter(|blob| !is_on_ticks(place(blob))).take(most).map(|blob| {
        let (plane, shrink) = &levels[blob.level];
        let upright = histograms(plane, blob);
        let turned: Histograms = std::array::from_fn(|at| {
            upright[(CELLS * CELLS - 1 - at / DIRECTIONS) * DIRECTIONS
                + (at + DIRECTIONS / 2) % DIRECTIONS]
        });
        let at = place(blob);
        let keypoint = |histograms| Keypoint {
            at,
            size: blob.size * shrink * back.x,
            descriptor: Descriptor::of(histograms),
        };
        (keypoint(&upright), keypoint(&turned))
    });
    let (upright, turned) = described.unzip();
    [upright, turned]
}

/// The strength, place and step between levels of each peak and pit of the middle plane.
fn extrema(planes: &[Plane]) -> impl Iterator<Item = (f32, Point, f32)> {
    let (own, width) = (&planes[1].values, planes[1].width);
    let mut flat = vec![];
    for y in 1..planes[1].height.saturating_sub(1) {
        let [above, row, below] = [y - 1, y, y + 1].map(|y| &own[y * width..][..width]);
        for x in 1..width - 1 {
            let (value, around) = (row[x], [row[x - 1], row[x + 1], above[x], below[x]]);
            let is_top = around.iter().fold(value > FAINTEST, |is, &other| is & (value >= other));
            let is_pit = around.iter().fold(value < -FAINTEST, |is, &other| is & (value <= other));
            if is_top | is_pit {
                flat.push(y * width + x);
            }
        }
    }
    flat.into_iter().filter_map(move |at| {
        let (value, sign) = (own[at].abs(), own[at].signum());
        let beats = |plane: &Plane| {
            let rows = [at - width, at, at + width].map(|at| &plane.values[at - 1..=at + 1]);
            rows.into_iter().flatten().all(|&other| sign * other <= value)
        };
        if !planes.iter().all(beats) {
            return None;
        }
        let [across, down] = [1, width].map(|step| [own[at - step], own[at], own[at + step]]);
        let [xx, yy] = [across, down].map(|[a, b, c]| a - 2.0 * b + c);
        let xy =
            (own[at + width + 1] + own[at - width - 1] - own[at + width - 1] - own[at - width + 1])
                / 4.0;
        // A point on a line could be anywhere along it.
        let is_round = (xx + yy).powi(2) < 14.0 * (xx * yy - xy * xy);
        let place = Point::new(
            (at % width) as f32 + 0.5 + peak_offset(across),
            (at / width) as f32 + 0.5 + peak_offset(down),
        );
        is_round
            .then(|| (value, place, peak_offset([0, 1, 2].map(|plane| planes[plane].values[at]))))
    })
}

fn histograms(plane: &Plane, blob: &Blob) -> Histograms {
    let directions: [Point; DIRECTIONS] = std::array::from_fn(|at| {
        Point::towards(at as f32 * std::f32::consts::TAU / DIRECTIONS as f32)
    });
    let mut sums = [[[0.0f32; DIRECTIONS]; CELLS + 2]; CELLS + 2];
    for (row, column) in (0..SAMPLES * SAMPLES).map(|at| (at / SAMPLES, at % SAMPLES)) {
        let cell =
            Point::new(column as f32 + 0.5, row as f32 + 0.5) * (CELLS as f32 / SAMPLES as f32);
        let at = blob.at + (cell - Point::new(0.5, 0.5) * CELLS as f32) * (3.2 * blob.size);
        if at.x < 1.0
            || at.y < 1.0
            || at.x >= (plane.width - 1) as f32
            || at.y >= (plane.height - 1) as f32
        {
            continue;
        }
        let (values, pixel) = (&plane.values, at.y as usize * plane.width + at.x as usize);
        let gradient = Point::new(
            values[pixel + 1] - values[pixel - 1],
            values[pixel + plane.width] - values[pixel - plane.width],
        );
        let narrow = 1.0 / (gradient.dot(gradient) + 1e-3);
        let votes = directions.map(|direction| gradient.dot(direction).max(0.0).powi(3) * narrow);
        let (x, y) = (cell.x + 0.5, cell.y + 0.5);
        let (left, top) = (x as usize, y as usize);
        for (dx, dy) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
            let weight =
                (1.0 - (x - (left + dx) as f32).abs()) * (1.0 - (y - (top + dy) as f32).abs());
            sums[top + dy][left + dx]
                .iter_mut()
                .zip(votes)
                .for_each(|(sum, vote)| *sum += weight * vote);
        }
    }
    std::array::from_fn(|at| {
        sums[1 + at / DIRECTIONS / CELLS][1 + at / DIRECTIONS % CELLS][at % DIRECTIONS].sqrt()
    })
}
