//! A bad network to put between two programs, because on localhost nothing is ever late or lost.
//!
//! A [`LinkSpec`] says how bad. One seeded [`LinkQueue`], which does no I/O, decides each packet's fate.

mod queue;
mod spec;
pub mod units;

pub use queue::{Fate, LinkQueue};
pub use spec::{LinkSpec, PRESETS, SpecError};
pub use units::BitRate;
