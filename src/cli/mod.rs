//! What every binary needs from its process: options, signals, plain input and output, and a log.

pub mod address;
pub mod allowance;
pub mod child;
pub mod logging;
pub mod name;
pub mod options;
pub mod plain;
pub mod reactor;
pub mod signals;
pub mod text;

use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::process::ExitCode;

/// Turns a run's result into its exit status: 0, or 1 after one message on stderr.
pub fn exit_status(result: anyhow::Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        // Not `eprintln!`, which panics when the terminal has been closed.
        let _ = writeln!(std::io::stderr(), "error: {error:#}");
        ExitCode::FAILURE
    })
}

/// A seed that differs from run to run.
pub fn fresh_seed() -> u64 {
    RandomState::new().hash_one(())
}
