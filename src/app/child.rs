//! Running part of a job in a child process: a chapter from the menu, or a run on the kernel wire.

use std::io;
use std::process::{Command, ExitCode, ExitStatus, Output};

use anyhow::bail;

use super::options::WireChoice;
use super::signals;
use crate::link::kernel;

/// Runs a child to its end, passing on a request to stop. Only streams that the caller piped are collected.
pub fn run(command: &mut Command) -> io::Result<Output> {
    // The child shares our stdout, and what we have said comes first.
    super::printer::flush()?;
    let child = command.spawn()?;
    let id = child.id();
    signals::on_stop(move || ask_to_stop(id));
    #[cfg(unix)]
    let output = super::ui::job_control::stopping_after(id, || child.wait_with_output());
    #[cfg(not(unix))]
    let output = child.wait_with_output();
    // The id may now be given to a stranger.
    signals::on_stop(|| ());
    output
}

/// A child's exit status as our own.
pub fn exit_code(status: ExitStatus) -> anyhow::Result<ExitCode> {
    match status.code() {
        Some(code) => Ok(ExitCode::from(code as u8)),
        // It was asked to stop before it was ready to do so tidily.
        None if signals::stop_requested() => Ok(ExitCode::SUCCESS),
        None => bail!("the run was killed ({status})"),
    }
}

#[cfg(unix)]
fn ask_to_stop(id: u32) {
    // SAFETY: `kill` takes no pointers, and the id is that of our own child.
    unsafe { libc::kill(id as libc::pid_t, libc::SIGTERM) };
}

/// Windows gives Ctrl-C to every process of the console, so the child has already heard.
#[cfg(not(unix))]
fn ask_to_stop(_: u32) {}

/// Where a run that could use the kernel wire takes place.
pub enum Placement {
    /// Run this command, which is this program again, inside a namespace of its own.
    KernelChild(Command),
    /// Stay here, on the model, with the cause and the remedy if that was not the user's choice.
    Model { because: Option<String> },
}

/// Follows `--wire`.
pub fn place(choice: WireChoice) -> anyhow::Result<Placement> {
    if choice == WireChoice::Model {
        return Ok(Placement::Model { because: None });
    }
    match kernel::probe() {
        Ok(()) => {
            let mut command = kernel::child_command()?;
            command.args(std::env::args_os().skip(1));
            Ok(Placement::KernelChild(command))
        }
        Err(cause) if choice == WireChoice::Kernel => bail!("{cause}\nOr use --wire model, which works everywhere."),
        Err(cause) => Ok(Placement::Model { because: Some(cause.to_string()) }),
    }
}

/// This program again. `cargo run` builds no other binary, so the menu and the tour rely on none.
pub fn this_program(args: &[&str]) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(args);
    Ok(command)
}
