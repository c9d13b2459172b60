//! What every chapter's `main` does around a run: the command line, the start screen, the log and the exit status.

use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use anyhow::{anyhow, ensure};
use clap::{CommandFactory, FromArgMatches};
use serde_json::json;

use super::options::fresh_seed;
use super::run::{ChapterInfo, Exit, Run, Summary};
use crate::app::child::{self, Placement};
use crate::app::exit::Misuse;
use crate::app::logging::LogFile;
use crate::app::options::{CODE_VARIABLE, Options, Role, WireChoice};
use crate::app::ui::start_screen::{self, Choice};
use crate::app::{exit, plain, signals, via};
use crate::link::{LinkSpec, WireKind, kernel};
use crate::multiplayer::{Code, Name, TransportKind};

/// What a chapter does with no role and no terminal.
const DEMONSTRATION: Duration = Duration::from_secs(3);
const SIMULATED_DELAY: Duration = Duration::from_millis(50);
/// How the start screen's choice reaches a child on the kernel wire, and how that child asks for the start screen.
const CHILD_NAME: &str = "SOCKETLAB_CHILD_NAME";
const CHILD_LINK: &str = "SOCKETLAB_CHILD_LINK";
const CHILD_LEFT: u8 = 3;

#[derive(clap::Parser)]
struct CommandLine<A: clap::Args, C: clap::Subcommand> {
    #[command(subcommand)]
    verb: Option<Verb<C>>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    own: A,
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
    let command = CommandLine::<A, C>::command().name(info.binary).about(info.lesson).long_about(None);
    let command = command.version(env!("CARGO_PKG_VERSION")).mut_args(|arg| arg.global(true));
    let line = command.try_get_matches_from(args).and_then(|matches| CommandLine::<A, C>::from_arg_matches(&matches));
    let CommandLine { verb, options, own } = match line {
        Ok(line) => line,
        Err(error) => return exit::exit_status(Ok(exit::print_usage(&error))),
    };
    let role = match verb {
        Some(Verb::Own(command)) => {
            return exit::exit_status(own_command(command, &options).map(|()| ExitCode::SUCCESS));
        }
        Some(Verb::Role(role)) => Some(role),
        None => None,
    };
    let misuse = match options.transport.filter(|&transport| transport != info.transport) {
        Some(other) => Some(format!("is about bare {}; --transport {other}", info.transport)),
        None if options.asks_for_security() => Some("shows bare sockets, so encryption".to_owned()),
        None => options.timeout.map(|_| "has no heartbeats, so --timeout".to_owned()),
    };
    if let Some(misuse) = misuse.filter(|_| info.is_bare()) {
        return exit::exit_status(Err(Misuse(format!("{} {misuse} is for chapter 3 on", info.binary)).into()));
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

struct Launcher<'a> {
    info: &'static ChapterInfo,
    options: Options,
    has_screen: bool,
    in_namespace: bool,
    play: &'a dyn Fn(&Run, &mut Summary) -> anyhow::Result<Exit>,
}

impl Launcher<'_> {
    /// Runs `role`, and on a screen whatever the start screen is then asked for.
    fn run_all(&self, role: Option<Role>) -> anyhow::Result<ExitCode> {
        let name = self.options.name.clone().unwrap_or_else(|| Name::guest(fresh_seed()));
        let mut asks = role.is_none() && self.has_screen;
        let mut choice = Choice { role: role.unwrap_or(Role::Solo), name, link: self.options.link.both, code: None };
        let may_return = self.has_screen && self.options.seconds.is_none() && choice.role.has_player();
        let mut last = Ok(String::new());
        loop {
            if asks {
                let notice = last.as_ref().map_or_else(|error| format!("{error:#}"), String::clone);
                match start_screen::ask(self.info.binary, self.info.lesson, &choice, &notice)? {
                    Some(chosen) => choice = chosen,
                    None => return last.map(|_| ExitCode::SUCCESS),
                }
            }
            last = match self.run(&choice) {
                Ok(Exit::Leave) if may_return => Ok("You left.".to_owned()),
                Ok(_) => return Ok(ExitCode::SUCCESS),
                Err(error) if may_return && (asks || choice.role.is_join()) => Err(error),
                Err(error) => return Err(error),
            };
            asks = true;
        }
    }

    fn run_as_child(&self) -> ExitCode {
        let run = || {
            let (name, link) = (std::env::var(CHILD_NAME)?.parse()?, std::env::var(CHILD_LINK)?.parse()?);
            self.run(&Choice { role: Role::Solo, name, link: Some(link), code: None })
        };
        match run() {
            Ok(Exit::Leave) => ExitCode::from(CHILD_LEFT),
            Ok(Exit::Quit) => ExitCode::SUCCESS,
            Err(error) => {
                // The parent makes this its own error.
                let _ = write!(std::io::stderr(), "{error:#}");
                ExitCode::FAILURE
            }
        }
    }

    /// Decides on the wire, and runs here or in a child.
    fn run(&self, choice: &Choice) -> anyhow::Result<Exit> {
        let solo = choice.role == Role::Solo;
        via::check(&self.options, &choice.role, choice.link.is_some() || self.options.link.has_details())?;
        if solo && self.info.has_simulated_solo() {
            let why = "this solo runs on a model of routers, so it takes no --wire kernel";
            ensure!(self.options.wire != WireChoice::Kernel, Misuse(why.to_owned()));
            let link = choice.link.unwrap_or(LinkSpec { delay: SIMULATED_DELAY, ..LinkSpec::default() });
            // Whatever goes through a rendezvous is encrypted.
            let choice = Choice { code: Some(Code::random()), ..choice.clone() };
            return self.run_here(&choice, Some((link, WireKind::Model)), None);
        }
        let has_wire = self.options.link.has_details() || (solo && self.has_screen && self.info.solo_has_wire);
        let Some(link) = choice.link.or(has_wire.then(LinkSpec::default)) else {
            return self.run_here(choice, None, None);
        };
        if self.in_namespace {
            return self.run_here(choice, Some((link, WireKind::Kernel)), None);
        }
        let private = solo && !self.options.listen.lan && self.options.listen.bind.is_none();
        if !private && self.options.wire == WireChoice::Kernel {
            let why = "the kernel wire is a private network that holds both ends";
            return Err(
                Misuse(format!("{why}, so it takes only `solo` without --lan or --bind; use --wire model")).into()
            );
        }
        match child::place(if private { self.options.wire } else { WireChoice::Model })? {
            Placement::Model { because } => self.run_here(choice, Some((link, WireKind::Model)), because),
            Placement::KernelChild(mut command) => {
                // Misuse is found here, where it gets its own exit status.
                let code = self.code(choice)?;
                command.envs(code.map(|code| (CODE_VARIABLE, code.to_string())));
                run_child(command.env(CHILD_NAME, choice.name.as_str()).env(CHILD_LINK, link.to_string()))
            }
        }
    }

    fn code(&self, choice: &Choice) -> Result<Option<Code>, Misuse> {
        match &choice.code {
            _ if self.info.is_bare() => Ok(None),
            Some(typed) => Ok(Some(typed.clone())),
            None => self.options.code(&choice.role),
        }
    }

    fn run_here(
        &self,
        choice: &Choice,
        link: Option<(LinkSpec, WireKind)>,
        note: Option<String>,
    ) -> anyhow::Result<Exit> {
        let seed = self.options.seed.unwrap_or_else(|| fresh_seed() % 1_000_000);
        let link = link.map(|(both, wire)| anyhow::Ok((self.options.link.load(both)?, wire))).transpose()?;
        let solo_bots = if choice.role == Role::Solo { self.info.solo_bots } else { 0 };
        let code = self.code(choice)?;
        let via = via::open(&self.options, code.as_ref())?;
        let run = Run {
            info: self.info,
            role: choice.role.clone(),
            options: self.options.clone(),
            name: choice.name.clone(),
            transport: self
                .options
                .transport
                .or(via.as_ref().map(|_| TransportKind::Udp))
                .unwrap_or(self.info.transport),
            via,
            code,
            bots: self.options.bots.unwrap_or(solo_bots).into(),
            seed,
            has_screen: self.has_screen,
            link: link.as_ref().map(|(link, wire)| (link.with_seed(link.seed().or(Some(seed))), *wire)),
            wire_note: note,
            started: Instant::now(),
        };
        // A signal that comes while the run is still starting must not kill it.
        signals::on_stop(|| ());
        // Thousands of players need more descriptors than most systems give unasked.
        let _ = rlimit::increase_nofile_limit(u64::MAX);

        let (chapter, role, transport) = (run.info.binary, run.role.word(), run.transport.to_string());
        let (link, wire) = link.map(|(link, wire)| (link.to_string(), wire.to_string())).unzip();
        let log = LogFile::start(&run.options.log_dir, chapter, role);
        let (link_word, wire_word) = (link.as_deref().unwrap_or("none"), wire.as_deref().unwrap_or("none"));
        log::info!(target: "run", chapter, role, transport, link = link_word, wire = wire_word, seed; "start");
        if let Some(because) = &run.wire_note {
            log::warn!(target: "run", wire = "model", because; "fallback");
        }

        let mut summary = Summary::new();
        let result = match (self.play)(&run, &mut summary) {
            Err(error) if error.is::<signals::Stopped>() => Ok(Exit::Quit),
            result => plain::check_streams().and(result),
        };
        let error = result.as_ref().err().map(|error| format!("{error:#}"));
        match &error {
            Some(error) => log::error!(target: "run", error; "failed"),
            None => log::info!(target: "run", "stop"),
        }
        let mut line = json!({
            "chapter": chapter, "role": role, "transport": transport, "link": link, "wire": wire, "seed": seed,
            "secure": run.code.is_some(),
            "seconds": run.started.elapsed().as_secs_f64(), "log": log.path().to_string_lossy(), "error": error,
        });
        plain::say(log.finish());
        if run.options.json {
            summary.into_iter().for_each(|(key, value)| line[key] = value);
            plain::say(line);
        }
        plain::check_streams().and(result)
    }
}

fn run_child(command: &mut Command) -> anyhow::Result<Exit> {
    crate::app::ui::wait_until_keys_are_free();
    let output = child::run(command.stderr(Stdio::piped()))?;
    match child::exit_code(output.status)? {
        code if code == ExitCode::SUCCESS => Ok(Exit::Quit),
        code if code == ExitCode::from(CHILD_LEFT) => Ok(Exit::Leave),
        _ => Err(anyhow!("{}", String::from_utf8_lossy(&output.stderr).trim())),
    }
}
