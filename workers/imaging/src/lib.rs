//! Pixels and shapes, with no knowledge of models or storage.
//!
//! [`codec`] turns files into images. [`geometry`] has the shapes that [`resample`] cuts out of
//! them. [`inputs`] frames those cuts the way each model takes them, for training and for
//! reading alike.

pub mod codec;
pub mod geometry;
pub mod inputs;
pub mod plane;
pub mod regions;
pub mod resample;
mod tiffs;
