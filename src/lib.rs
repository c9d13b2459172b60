//! A course in game networking that you run.

pub mod transport;
