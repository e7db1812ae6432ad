//! Turns frames into vectors, by a DINOv2 or by a network that was trained elsewhere.

mod dino;
mod onnx;
mod pooling;

use std::sync::{Mutex, PoisonError};

use image::RgbImage;
use pinscribe_imaging::geometry::Rect;
use pinscribe_imaging::resample::resize;
use pinscribe_proto::{Pixels, TaxaNetwork};
use pinscribe_vision::{ModelError, Network, Output};
use rayon::prelude::*;

use crate::Result;
use crate::frames::Shot;
pub use dino::dino;

const IMAGENET_MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const IMAGENET_SPREAD: [f32; 3] = [0.229, 0.224, 0.225];
/// In the order blue, green, red.
const CAFFE_MEAN: [f32; 3] = [103.939, 116.779, 123.68];
const LONGEST_SIDE: u32 = 2048;
const MOST_OUTPUTS: usize = 1 << 15;

/// What a network made of one frame.
#[derive(Clone)]
pub struct View {
    pub camera: u32,
    pub features: Vec<f32>,
}

pub struct Embedder {
    network: TaxaNetwork,
    /// A session serves one thread at a time, and is made when none is idle.
    idle: Mutex<Vec<Network>>,
}

fn unsuitable(cause: String) -> crate::Error {
    ModelError::Unsuitable(cause).into()
}

/// `side` counts only if the network takes any size.
pub fn foreign(onnx: Vec<u8>, pixels: Pixels, side: u32) -> Result<TaxaNetwork> {
    let [height, width] = match Network::new(&onnx)?.input_shape()[..] {
        [_, 3, rows, columns] | [_, rows, columns, 3] => {
            [rows, columns].map(|length| length.try_into().unwrap_or(side))
        }
        ref other => {
            return Err(unsuitable(format!("it must take colour images, and takes {other:?}")));
        }
    };
    Ok(TaxaNetwork { onnx, width, height, pixels: pixels.into() })
}

impl Embedder {
    /// With the length of its vectors. It runs the network once, so that a broken one shows now.
    pub fn new(network: TaxaNetwork) -> Result<(Self, usize)> {
        let embedder = Self { network, idle: Mutex::default() };
        let TaxaNetwork { width, height, .. } = embedder.network;
        if ![width, height].iter().all(|side| (1..=LONGEST_SIDE).contains(side)) {
            return Err(unsuitable(format!("it takes images of {width} by {height} pixels")));
        }
        let output = embedder.run(&RgbImage::new(width, height))?;
        let length = match (embedder.network.pixels(), &output.shape[..]) {
            (Pixels::Dino, &[layers, (2..), hidden]) => pooling::length(layers, hidden),
            (Pixels::Dino, _) => usize::MAX,
            _ => output.values.len(),
        };
        if length > MOST_OUTPUTS {
            let shape = output.shape;
            return Err(unsuitable(format!(
                "it must give classes or pooled features, and gives {shape:?}"
            )));
        }
        Ok((embedder, length))
    }

    pub fn network(&self) -> &TaxaNetwork {
        &self.network
    }

    pub fn views(&self, shots: &[Shot]) -> Result<Vec<View>> {
        let view = |shot: &Shot| Ok(View { camera: shot.camera, features: self.features(shot)? });
        shots.par_iter().map(view).collect()
    }

    fn features(&self, shot: &Shot) -> Result<Vec<f32>> {
        let size = (self.network.width, self.network.height);
        let features = if self.network.pixels() == Pixels::Dino {
            let (picture, region) = shot.close_up(size)?;
            pooling::pooled(&self.run(&picture)?, shot.sight, region)
        } else {
            let crop = shot.as_machine_crops()?;
            self.run(&resize(&crop, Rect::of_size(crop.dimensions()), size))?.values
        };
        match features.iter().all(|value| value.is_finite()) {
            true => Ok(features),
            false => Err(unsuitable("it gives values that are no numbers".into())),
        }
    }

    fn run(&self, image: &RgbImage) -> Result<Output> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let session = idle().pop();
        let mut session = session.map_or_else(|| Network::new(&self.network.onnx), Ok)?;
        let pixels = self.network.pixels();
        let value = |pixel: &[u8; 3], channel: usize| {
            let level = f32::from(pixel[channel]);
            match pixels {
                Pixels::Dino | Pixels::Unit => level / 255.0,
                Pixels::Imagenet => {
                    (level / 255.0 - IMAGENET_MEAN[channel]) / IMAGENET_SPREAD[channel]
                }
                Pixels::Inception => level / 127.5 - 1.0,
                Pixels::Caffe => f32::from(pixel[2 - channel]) - CAFFE_MEAN[channel],
                Pixels::Raw => level,
            }
        };
        let (width, height, all) =
            (image.width() as usize, image.height() as usize, image.as_raw().as_chunks().0);
        let output = if session.input_shape().get(1) == Some(&3) {
            let planes =
                (0..3).flat_map(|channel| all.iter().map(move |pixel| value(pixel, channel)));
            session.run_on([1, 3, height, width], planes.collect())
        } else {
            let values =
                all.iter().flat_map(|pixel| [0, 1, 2].map(|channel| value(pixel, channel)));
            session.run_on([1, height, width, 3], values.collect())
        };
        idle().push(session);
        Ok(output?)
    }
}
