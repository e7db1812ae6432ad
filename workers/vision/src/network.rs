//! One ONNX model on one thread.

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use image::Pixel;
use ort::environment::Environment;
use ort::ep::CUDA;
use ort::ep::cuda::ConvAlgorithmSearch;
use ort::session::Session;
use ort::value::Tensor;
use pinscribe_imaging::resample::Raster;

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("cannot load ONNX Runtime: {0}")]
    Runtime(String),
    #[error(
        "cannot use a GPU, which takes an NVIDIA card, its driver, CUDA, cuDNN and the GPU build of ONNX Runtime: {0}"
    )]
    NoGpu(String),
    #[error("ONNX Runtime: {0}")]
    Inference(String),
    #[error("the model does not fit its role: {0}")]
    Unsuitable(String),
}

impl<T> From<ort::Error<T>> for ModelError {
    fn from(error: ort::Error<T>) -> Self {
        Self::Inference(error.to_string())
    }
}

static ENVIRONMENT: OnceLock<Environment> = OnceLock::new();
static ON_GPU: AtomicBool = AtomicBool::new(false);

/// Loads the ONNX Runtime library for the whole process. Call it before making any model.
pub fn load_runtime(library: &Path) -> Result<(), ModelError> {
    let environment = ort::init_from(library).map_err(|e| ModelError::Runtime(e.to_string()))?;
    let environment = environment.with_telemetry(false).build()?;
    ENVIRONMENT.get_or_init(|| environment);
    Ok(())
}

/// Has every model that is made from now on run on the GPU. It is an error if there is none.
pub fn use_gpu() -> Result<(), ModelError> {
    ON_GPU.store(true, Relaxed);
    Network::new(crate::built_in::LINE_READER).map(drop)
}

pub struct Network(Session);

/// What a model gave for one image, without the batch axis.
pub struct Output {
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

impl Output {
    /// The rows and columns of an output that must have `channels` maps.
    pub fn grid(&self, channels: usize) -> Result<(usize, usize), ModelError> {
        match self.shape[..] {
            [found, rows, columns] if found == channels => Ok((rows, columns)),
            _ => Err(ModelError::Unsuitable(format!(
                "expected {channels} maps, got {:?}",
                self.shape
            ))),
        }
    }
}

impl Network {
    pub fn new(weights: &[u8]) -> Result<Self, ModelError> {
        let environment =
            ENVIRONMENT.get().ok_or(ModelError::Runtime("it was not loaded".into()))?;
        // Memory patterns are kept for each input shape, and no two labels have the same.
        let mut builder =
            Session::builder(environment)?.with_intra_threads(1)?.with_memory_pattern(false)?;
        if ON_GPU.load(Relaxed) {
            // The default would time every algorithm for each new shape, and round to 10 bits.
            let cuda = CUDA::default().with_conv_algorithm_search(ConvAlgorithmSearch::Heuristic);
            let cuda = cuda.with_tf32(false).build().error_on_failure();
            let registered = builder.with_execution_providers([cuda]);
            builder = registered.map_err(|cause| ModelError::NoGpu(cause.to_string()))?;
        }
        Ok(Self(builder.commit_from_memory(weights)?))
    }

    pub fn metadata(&self, key: &str) -> Option<String> {
        self.0.metadata().ok()?.custom(key)
    }

    /// Runs on the image's channels, each byte taken as `value * gain + offset`.
    pub fn run<P: Pixel<Subpixel = u8>>(
        &mut self,
        image: &Raster<P>,
        (gain, offset): (f32, f32),
    ) -> Result<Output, ModelError> {
        let channels = usize::from(P::CHANNEL_COUNT);
        let mut planes = Vec::with_capacity(image.len());
        for channel in 0..channels {
            planes.extend(
                image.chunks_exact(channels).map(|p| f32::from(p[channel]) * gain + offset),
            );
        }
        self.run_on([1, channels, image.height() as usize, image.width() as usize], planes)
    }

    /// A length that is left open is negative.
    pub fn input_shape(&self) -> Vec<i64> {
        let shape = self.0.inputs().first().and_then(|input| input.dtype().tensor_shape());
        shape.map_or(vec![], |shape| shape.to_vec())
    }

    pub fn run_on(&mut self, shape: [usize; 4], input: Vec<f32>) -> Result<Output, ModelError> {
        let outputs = self.0.run(ort::inputs![Tensor::from_array((shape, input))?])?;
        let (shape, values) = outputs[0].try_extract_tensor::<f32>()?;
        Ok(Output {
            shape: shape.iter().skip(1).map(|&n| n as usize).collect(),
            values: values.to_vec(),
        })
    }
}

/// Bytes as the built-in models take them, from 0 to 1.
pub const UNIT_RANGE: (f32, f32) = (1.0 / 255.0, 0.0);

pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}
