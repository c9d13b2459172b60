//! The parts of `netcode`, each with no network under it.

mod input_lag;
mod rollback;
