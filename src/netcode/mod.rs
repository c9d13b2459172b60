//! The techniques of real-time games, one to a file. None of them touches a socket or reads a clock.

mod fixed_step;
mod interpolation;

pub use fixed_step::{FixedStep, Tick};
pub use interpolation::{Blend, Interpolator};
