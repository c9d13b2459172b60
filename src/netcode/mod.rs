//! The techniques of real-time games, one to a file. None of them touches a socket or reads a clock.

mod backlog;
mod bits;
mod delta;
mod determinism;
mod fixed_step;
mod history;
mod input_exchange;
mod input_queue;
mod interest;
mod interpolation;
mod jitter_buffer;
mod lag_compensation;
mod prediction;
mod reconciliation;
mod rollback;
mod time_sync;
mod token_bucket;

pub use bits::{BitReader, BitWriter, MAX_BITS};
pub use delta::{Layout, Row};
pub use determinism::{NotDeterministic, check_determinism};
pub use fixed_step::{FixedStep, Tick};
pub use history::History;
pub use input_exchange::{BadInputs, Frame, Inputs, MAX_DELAY};
pub use input_queue::InputQueue;
pub use interest::{Cell, Grid, Region};
pub use interpolation::{Blend, Interpolator};
pub use lag_compensation::Rewinder;
pub use prediction::{InputNumber, MAX_UNACKNOWLEDGED, Predictor};
pub use reconciliation::Fade;
pub use rollback::{Advance, Rollback, Side};
pub use time_sync::{Lead, TimeSync};
pub use token_bucket::TokenBucket;
