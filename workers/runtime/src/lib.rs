//! Runs the stages, and does their reading and writing.
//!
//! [`assets`] gets ONNX Runtime and the models, and [`sources`] lists the user's photos.
//! [`local`] takes those through every stage in this process, on the threads of `compute`, and
//! records them in a result folder, from which [`results`] writes what people read.

pub mod assets;
mod compute;
pub mod local;
pub mod results;
pub mod sources;

pub use compute::Compute;

/// How a driver tells the user what is going on.
pub trait Progress: Sync {
    fn start(&self, activity: &'static str, steps: usize);
    fn advance(&self);
    fn say(&self, message: &str);
}
