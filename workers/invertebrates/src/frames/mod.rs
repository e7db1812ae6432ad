//! Finds and measures one animal in all of its frames.

mod cuts;
mod ground;
mod mask;
mod screening;
mod silhouette;
mod sinking;

use std::collections::BTreeMap;

use bytes::Bytes;
use image::RgbImage;
use pinscribe_imaging::codec::{Encoded, encode_jpeg};
use pinscribe_imaging::geometry::Rect;
use pinscribe_imaging::resample::{cut, scaled_size};
use pinscribe_proto::{Animal, Frame, Omission, Portraits, Qualm, Shape};
use rayon::prelude::*;

use crate::numbers::mean;
use crate::{Error, Result};
pub(crate) use silhouette::Sight;

const MOST_PIXELS: u64 = 64_000_000;
const PORTRAITS: usize = 6;
const LARGEST_PORTRAIT: f32 = 400.0;

/// The content of an animal's frames and calibration images, in their order, or why it is missing.
#[derive(Default)]
pub struct Files {
    pub frames: Vec<std::result::Result<Bytes, String>>,
    pub calibrations: Vec<std::result::Result<Bytes, String>>,
}

/// The frames that show the animal.
pub struct Measured<'a> {
    files: &'a Files,
    /// By camera, and with their places among all frames.
    kept: BTreeMap<u32, Vec<(usize, Sight)>>,
}

pub struct Shot<'a> {
    pub place: usize,
    pub camera: u32,
    pub(crate) sight: &'a Sight,
    file: &'a std::result::Result<Bytes, String>,
}

fn decode(file: &std::result::Result<Bytes, String>) -> std::result::Result<RgbImage, String> {
    let encoded = Encoded::open(file.as_ref()?).map_err(|cause| cause.to_string())?;
    let (width, height) = encoded.size;
    if u64::from(width) * u64::from(height) > MOST_PIXELS {
        return Err(format!("a frame has at most {} megapixels", MOST_PIXELS / 1_000_000));
    }
    encoded.decode(1.0).map_err(|cause| cause.to_string())
}

/// Fills in the shapes of the animal and its frames, and which frames are left out.
pub fn measure<'a>(animal: &mut Animal, files: &'a Files) -> Measured<'a> {
    let calibrations = Vec::from_par_iter(files.calibrations.par_iter().map(decode));
    let cameras = animal.calibrations.iter().map(|calibration| calibration.camera);
    let calibrations = Vec::from_iter(cameras.zip(&calibrations));
    let look = |(frame, file): (&mut Frame, _)| {
        let image = decode(file).map_err(|cause| frame.error = cause).ok();
        let sight = image.as_ref().and_then(|image| {
            let fitting =
                calibrations.iter().find(|(camera, _)| [frame.camera, 0].contains(camera));
            let calibration = fitting.and_then(|(_, decoded)| {
                let whole = decoded.as_ref().ok()?;
                let top = frame.window.map(|window| window.top);
                Some((whole, top.or((whole.height() == image.height()).then_some(0))?))
            });
            silhouette::find(image, calibration)
        });
        frame.shape = sight.as_ref().map(|sight| sight.shape);
        frame.set_left_out(match (&image, &sight) {
            (None, _) => Omission::Unreadable,
            (_, None) => Omission::Empty,
            _ => Omission::None,
        });
        sight
    };
    let sights = Vec::from_par_iter(animal.frames.par_iter_mut().zip(&files.frames).map(look));
    let seen = sights.iter().zip(&animal.frames).enumerate();
    let seen =
        seen.filter_map(|(place, (sight, frame))| Some((place, frame.camera, sight.as_ref()?)));
    for (place, why) in screening::screen(seen.collect()) {
        animal.frames[place].set_left_out(why);
    }
    let mut measured = Measured { files, kept: BTreeMap::new() };
    for (place, (sight, frame)) in sights.into_iter().zip(&animal.frames).enumerate() {
        if let (Some(sight), Omission::None) = (sight, frame.left_out()) {
            measured.kept.entry(frame.camera).or_default().push((place, sight));
        }
    }
    measured.sum_up(animal);
    measured
}

impl Measured<'_> {
    fn sights(&self) -> impl Iterator<Item = &Sight> {
        self.kept.values().flatten().map(|(_, sight)| sight)
    }

    /// Each camera counts the same, however many frames it took.
    fn mean_of(&self, value: fn(&Shape) -> f32) -> Option<f32> {
        let of_camera =
            |own: &Vec<(usize, Sight)>| mean(own.iter().map(|(_, sight)| value(&sight.shape)));
        mean(self.kept.values().filter_map(of_camera))
    }

    fn sum_up(&self, animal: &mut Animal) {
        let frames = &animal.frames;
        animal.shape = self.mean_of(|shape| shape.area).map(|area| Shape {
            area,
            perimeter: self.mean_of(|shape| shape.perimeter).unwrap_or_default(),
            feret: self.mean_of(|shape| shape.feret).unwrap_or_default(),
        });
        animal.sinking_speed = mean(self.kept.iter().filter_map(|(&camera, own)| {
            let places =
                Vec::from_iter((0..frames.len()).filter(|&at| frames[at].camera == camera));
            let number = |place: &usize| places.partition_point(|other| other < place);
            let window = |(place, _): &(usize, Sight)| {
                Some((number(place), frames[*place].window?.bottom as f32))
            };
            match own.iter().map(window).collect::<Option<Vec<_>>>() {
                Some(depths) => sinking::by_windows(&depths),
                None => sinking::by_animal(&Vec::from_iter(
                    own.iter().map(|(place, sight)| (number(place), sight.mask.bounds.y1)),
                )),
            }
        }));
        let count = |test: fn(Omission) -> bool| {
            frames.iter().filter(|frame| test(frame.left_out())).count()
        };
        // Every animal comes into view and goes out of it, which is no cause for doubt.
        let spoiled =
            count(|why| ![Omission::None, Omission::Empty, Omission::CutOff].contains(&why));
        let qualm = match () {
            () if count(|why| why == Omission::Unreadable) == frames.len() => {
                let first = frames.first().map(|frame| format!("{}: {}", frame.path, frame.error));
                animal.error = format!("no frame can be read; {}", first.unwrap_or_default());
                None
            }
            () if self.kept.is_empty() => Some(Qualm::NothingSeen),
            () if self.sights().all(|sight| sight.is_bubble) => Some(Qualm::OnlyBubbles),
            () => (spoiled > self.sights().count()).then_some(Qualm::MostFramesLeftOut),
        };
        animal.qualms.extend(qualm.map(i32::from));
    }

    /// Up to `most` frames, from the cameras in turn and spread over the fall.
    pub fn shots(&self, most: usize) -> Vec<Shot<'_>> {
        let mut turns = vec![];
        for (order, own) in self.kept.values().enumerate() {
            turns.extend((0..own.len()).map(|round| (round, order)));
        }
        turns.sort_unstable();
        turns.truncate(most);
        let mut shots = vec![];
        for (order, (&camera, own)) in self.kept.iter().enumerate() {
            let share = turns.iter().filter(|turn| turn.1 == order).count();
            for round in 0..share {
                let (place, sight) = &own[(2 * round + 1) * own.len() / (2 * share)];
                shots.push(Shot { place: *place, camera, sight, file: &self.files.frames[*place] });
            }
        }
        shots
    }

    pub fn portraits(&self) -> Result<Portraits> {
        let portrait = |shot: &Shot| {
            let frame = shot.frame()?;
            let region = cuts::close(shot.sight.mask.bounds, Rect::of_size(frame.dimensions()));
            let size = scaled_size(region, (LARGEST_PORTRAIT / region.width()).min(1.0));
            Ok(encode_jpeg(&cut(&frame, region.into(), size), 88))
        };
        Ok(Portraits {
            jpegs: self.shots(PORTRAITS).par_iter().map(portrait).collect::<Result<_>>()?,
        })
    }
}

impl Shot<'_> {
    /// Decoding it again takes little time, and keeping hundreds would take much memory.
    pub(crate) fn frame(&self) -> Result<RgbImage> {
        decode(self.file).map_err(Error::Refused)
    }

    /// A close cut under even light, and where it lies in the frame.
    pub(crate) fn close_up(&self, size: (u32, u32)) -> Result<(RgbImage, Rect)> {
        let frame = self.frame()?;
        let region = cuts::close(self.sight.mask.bounds, Rect::of_size(frame.dimensions()));
        let mut picture = cut(&frame, region.into(), size);
        cuts::even_out(&mut picture, self.sight.ground);
        Ok((picture, region))
    }

    pub fn as_machine_crops(&self) -> Result<RgbImage> {
        let frame = self.frame()?;
        let region = cuts::as_machine(self.sight.mask.bounds, Rect::of_size(frame.dimensions()));
        Ok(cut(&frame, region.into(), scaled_size(region, 1.0)))
    }
}
