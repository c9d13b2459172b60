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

/// Options that are each well formed, but make no sense for this chapter or together.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Misuse(pub String);

/// Turns a run's result into its exit status. A failure is one message on stderr, and then 1, or 2 for [`Misuse`].
pub fn exit_status(result: anyhow::Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        // Not `eprintln!`, which panics when the terminal has been closed.
        let _ = writeln!(std::io::stderr(), "error: {error:#}");
        if error.is::<Misuse>() { ExitCode::from(2) } else { ExitCode::FAILURE }
    })
}

/// A seed that differs from run to run.
pub fn fresh_seed() -> u64 {
    RandomState::new().hash_one(())
}
