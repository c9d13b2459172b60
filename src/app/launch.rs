//! A chapter's `main`: from its command line to its exit status. `launcher.rs` has the runs in between.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::anyhow;
use clap::{CommandFactory, FromArgMatches};

use super::exit::{self, Misuse};
use super::launcher::Launcher;
use super::options::{Options, Role};
use super::plain;
use super::run::{ChapterInfo, Exit, Run, Summary};
use crate::link::kernel;

/// What a chapter does with no role and no terminal.
const DEMONSTRATION: Duration = Duration::from_secs(3);

#[derive(clap::Parser)]
struct CommandLine<A: clap::Args, C: clap::Subcommand> {
    #[command(subcommand)]
    verb: Option<Verb<C>>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    own: A,
}

impl<A: clap::Args, C: clap::Subcommand> CommandLine<A, C> {
    fn read(info: &'static ChapterInfo, args: Vec<OsString>) -> Result<Self, clap::Error> {
        let command = Self::command()
            .name(info.binary)
            .about(info.lesson)
            .long_about(None)
            .version(env!("CARGO_PKG_VERSION"))
            .mut_args(|arg| arg.global(true));
        let matches = command.try_get_matches_from(args)?;
        Self::from_arg_matches(&matches)
    }
}

#[derive(clap::Subcommand)]
enum Verb<C: clap::Subcommand> {
    #[command(flatten)]
    Role(Role),
    #[command(flatten)]
    Own(C),
}

#[derive(clap::Subcommand)]
enum NoCommands {}

/// The whole of a chapter's `main`. `args` starts with the program's name, and `A` has the chapter's own options.
pub fn main<A: clap::Args>(
    info: &'static ChapterInfo,
    args: Vec<OsString>,
    play: impl Fn(&Run, &A, &mut Summary) -> anyhow::Result<Exit>,
) -> ExitCode {
    main_with_commands(info, args, |none: NoCommands, _| match none {}, play)
}

/// The same for a chapter with commands beside the roles.
pub fn main_with_commands<A: clap::Args, C: clap::Subcommand>(
    info: &'static ChapterInfo,
    args: Vec<OsString>,
    own_command: impl FnOnce(C, &Options) -> anyhow::Result<()>,
    play: impl Fn(&Run, &A, &mut Summary) -> anyhow::Result<Exit>,
) -> ExitCode {
    let in_namespace = match kernel::start_up() {
        Ok(entered) => entered,
        Err(cause) => return exit::exit_status(Err(anyhow!("{cause}"))),
    };
    let CommandLine { verb, options, own } = match CommandLine::<A, C>::read(info, args) {
        Ok(line) => line,
        Err(error) => return exit::exit_status(Ok(exit::print_usage(&error))),
    };
    let role = match verb {
        Some(Verb::Own(command)) => {
            let outcome = own_command(command, &options);
            return exit::exit_status(outcome.map(|()| ExitCode::SUCCESS));
        }
        Some(Verb::Role(role)) => Some(role),
        None => None,
    };
    if info.is_bare()
        && let Err(misuse) = check_for_bare_sockets(info, &options)
    {
        return exit::exit_status(Err(misuse.into()));
    }
    let has_screen = plain::has_terminal() && !options.plain && !options.json;
    let play = |run: &Run, summary: &mut Summary| play(run, &own, summary);
    let mut launcher = Launcher { info, options, has_screen, in_namespace, play: &play };
    if role.is_none() && !has_screen {
        launcher.options.bot = true;
        launcher.options.seconds.get_or_insert(DEMONSTRATION);
    }
    if in_namespace { launcher.run_as_child() } else { exit::exit_status(launcher.run_all(role)) }
}

/// Chapters 1 and 2 have nothing for some of the options to act on.
fn check_for_bare_sockets(info: &ChapterInfo, options: &Options) -> Result<(), Misuse> {
    let misuse = match options.transport {
        Some(other) if other != info.transport => format!("is about bare {}; --transport {other}", info.transport),
        _ if options.asks_for_security() => "shows bare sockets, so encryption".to_owned(),
        _ if options.timeout.is_some() => "has no heartbeats, so --timeout".to_owned(),
        _ => return Ok(()),
    };
    Err(Misuse(format!("{} {misuse} is for chapter 3 on", info.binary)))
}
