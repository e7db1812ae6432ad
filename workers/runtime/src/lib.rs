//! Runs the stages, and does their reading and writing.
//!
//! [`assets`] gets ONNX Runtime and the models, and [`sources`] lists the user's photos.
//! [`local`] takes those through every stage in this process, on the threads of `compute`, and
//! records them in a result folder, from which [`results`] writes what people read.

pub mod assets;
mod budget;
mod compute;
pub mod crops;
pub mod labelme;
pub mod local;
pub mod options;
pub mod overlay;
pub mod references;
pub mod results;
pub mod sources;

pub use budget::Budget;
pub use compute::Compute;

/// How a driver tells the user what is going on.
pub trait Progress: Sync {
    fn start(&self, activity: &'static str, steps: usize);
    fn advance(&self);
    fn say(&self, message: &str);
}

/// Microsoft's builds of ONNX Runtime call home as they start, before their API can stop them.
///
/// # Safety
///
/// No other thread may exist yet.
#[expect(unsafe_code)]
pub unsafe fn forbid_onnx_runtime_telemetry() {
    // SAFETY: the caller vouches that nothing reads the environment meanwhile.
    unsafe { std::env::set_var("ORT_DISABLE_TELEMETRY", "1") }
}
