//! How a process ends: its exit status, and its last words.

use std::io::Write;
use std::process::ExitCode;

use super::plain;

/// The exit status that clap gives a mistake in the command line.
const MISUSED: u8 = 2;

/// Options that are each well formed, but make no sense for this chapter or together.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Misuse(pub String);

/// Turns a run's result into its exit status. A failure is one message on stderr, and then 1, or 2 for [`Misuse`].
pub fn exit_status(result: anyhow::Result<ExitCode>) -> ExitCode {
    let streams = plain::check_streams();
    let error = match (result, streams) {
        (Ok(code), Ok(())) => return code,
        (Err(error), _) | (_, Err(error)) => error,
    };
    // Not `eprintln!`, which panics when the terminal has been closed.
    let _ = writeln!(std::io::stderr(), "error: {error:#}");
    if error.is::<Misuse>() { ExitCode::from(MISUSED) } else { ExitCode::FAILURE }
}

/// Prints the help, the version or a mistake in the command line, and returns the exit status for that.
pub fn print_usage(error: &clap::Error) -> ExitCode {
    let printed = error.print();
    if !error.use_stderr() {
        plain::note_written(printed);
    }
    ExitCode::from(error.exit_code() as u8)
}
