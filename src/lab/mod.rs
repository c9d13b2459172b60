//! The `socketlab` command: every chapter in one binary, and the tools around them.

mod check;
mod compare;
mod find;
mod ladder;
mod menu;
mod relay;
mod rendezvous;
mod shell;
mod tour;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

use crate::app::{exit, plain};
use crate::chapters;
use crate::link::kernel;
pub use compare::Traffic;
pub use ladder::ladder_of;

/// A course in game networking that you run.
///
/// With no command it shows a menu, or without a terminal runs the tour. `socketlab ch03 …` is the same as
/// `ch03-chat …`, for each of ch01 to ch13.
#[derive(Parser)]
#[command(name = "socketlab", version)]
struct CommandLine {
    #[command(subcommand)]
    tool: Option<Tool>,
}

#[derive(clap::Subcommand)]
enum Tool {
    /// Run every chapter with bots, and then a short comparison
    Tour(tour::Args),
    /// Measure TCP beside UDP on a link that loses packets
    Compare(compare::Args),
    /// Show both ends of a run as one ladder diagram
    Logs(ladder::Args),
    /// Put any program's TCP and UDP behind a bad network
    Relay(relay::Args),
    /// Run a shell or a command inside the kernel wire, where TCP really loses packets (Linux)
    Shell(shell::Args),
    /// Test a server of your own, and explain each failure
    Check(check::Args),
    /// List the servers on this LAN
    Find(find::Args),
    /// Introduce players who are behind home routers, and relay for them if need be
    Rendezvous(rendezvous::Args),
}

pub fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    if let Some((info, main)) = args.get(1).and_then(|word| chapters::find(word.to_str()?)) {
        let mut chapter_args = vec![OsString::from(info.binary)];
        chapter_args.extend_from_slice(&args[2..]);
        return main(chapter_args);
    }
    exit::exit_status(run_tool())
}

fn run_tool() -> anyhow::Result<ExitCode> {
    kernel::start_up()?;
    let line = match CommandLine::try_parse() {
        Ok(line) => line,
        Err(error) => return Ok(exit::print_usage(&error)),
    };
    match line.tool {
        None if plain::has_terminal() => menu::run(),
        None => tour::run(tour::Args::default()),
        Some(Tool::Tour(args)) => tour::run(args),
        Some(Tool::Compare(args)) => return compare::run(args),
        Some(Tool::Logs(args)) => ladder::run(args),
        Some(Tool::Relay(args)) => relay::run(args),
        Some(Tool::Shell(args)) => return shell::run(args),
        Some(Tool::Check(args)) => check::run(args),
        Some(Tool::Find(args)) => find::run(args),
        Some(Tool::Rendezvous(args)) => rendezvous::run(args),
    }?;
    Ok(ExitCode::SUCCESS)
}
