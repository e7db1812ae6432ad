//! Finds, turns and reads labels. All of it is synchronous and knows nothing of files or queues.
//!
//! After [`load_runtime`], a [`LabelFinder`] boxes the labels of a photo. In each label's crop a
//! [`LineFinder`] gives the [`Layout`], whose lines a [`LineReader`] reads and whose codes
//! [`read_code`] decodes. A [`SecondReader`] looks again at a doubtful [`Passage`], and [`rows`] puts
//! lines in reading order. Each thread needs finders and readers of its own.

mod codes;
mod ctc;
mod diction;
mod fusion;
mod label_finder;
mod line_finder;
mod line_reader;
mod network;
mod order;
mod passage;
mod regrid;
mod second_reader;

pub use codes::{Code, read_code};
pub use ctc::Character;
pub use diction::{BEYOND_DOUBT, is_space, spaced};
pub use label_finder::{Findings, Found, LabelFinder};
pub use line_finder::{Layout, LineFinder};
pub use line_reader::{LineReader, Reading};
pub use network::{ModelError, Network, Output, load_runtime, use_gpu};
pub use order::{main_direction, rows, top_to_bottom};
pub use passage::Passage;
pub use second_reader::SecondReader;

/// The weights that travel inside the program.
pub mod built_in {
    pub static LABEL_FINDER: &[u8] = include_bytes!("../../../models/label-finder.onnx");
    pub static LINE_FINDER: &[u8] = include_bytes!("../../../models/line-finder.onnx");
    pub static LINE_READER: &[u8] = include_bytes!("../../../models/line-reader.onnx");
}
