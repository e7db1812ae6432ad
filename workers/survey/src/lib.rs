//! The reading, storing and writing around `pinscribe_invertebrates`.
//!
//! [`find`] lists the specimens in folders of frames. An [`Examiner`] reads each and measures it,
//! and identifies it by a [`Model`]. The [`Shelf`] keeps the results in a store. [`Rules`] and
//! people's determinations turn each into an [`Outcome`], which [`files`] and [`samples`] write.

mod examiner;
pub mod files;
mod finding;
mod model;
mod outcome;
pub mod samples;
pub mod shelf;

pub use examiner::{Examiner, Fetched, Reader, from_locations};
pub use finding::{Layout, find};
pub use model::{Method, Model};
pub use outcome::{Outcome, Rules, Status};
pub use shelf::Shelf;

const REQUESTS_AT_ONCE: usize = 16;
