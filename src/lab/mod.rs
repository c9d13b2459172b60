//! The `socketlab` command: every chapter in one binary, and the tools around them.

mod menu;
mod tour;

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use clap::Parser;

use crate::chapters;
use crate::cli::{self, plain};
use crate::link::kernel;

/// A course in game networking that you run.
///
/// With no command it shows a menu, or without a terminal runs the tour. `socketlab ch03 …` is the same as
/// `ch03-chat …`, for each of ch01 to ch10.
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
}

pub fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    if let Some((info, main)) = args.get(1).and_then(|word| chapters::find(word.to_str()?)) {
        return main([info.binary.into()].into_iter().chain(args.into_iter().skip(2)).collect());
    }
    cli::exit_status(run_tool())
}

fn run_tool() -> anyhow::Result<ExitCode> {
    let _in_namespace = kernel::start_up()?;
    match CommandLine::parse().tool {
        None if plain::has_terminal() => menu::run(),
        None => tour::run(tour::Args::default()),
        Some(Tool::Tour(args)) => tour::run(args),
    }?;
    Ok(ExitCode::SUCCESS)
}

/// This program again. `cargo run` builds no other binary, so the menu and the tour rely on none.
fn socketlab(args: &[&str]) -> std::io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(args);
    Ok(command)
}
