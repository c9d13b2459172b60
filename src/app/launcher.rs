//! What happens around a run: the start screen, the choice of wire, the log and the `--json` line.

use std::io::Write;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use anyhow::{anyhow, ensure};
use serde_json::json;

use super::child::{self, Placement};
use super::exit::Misuse;
use super::logging::LogFile;
use super::options::{CODE_VARIABLE, Options, Role, WireChoice, fresh_seed};
use super::run::{ChapterInfo, Exit, Run, Summary};
use super::ui::start_screen::{self, Choice};
use super::{plain, signals, via};
use crate::link::{Link, LinkSpec, WireKind};
use crate::multiplayer::{Code, Name, TransportKind};

const SIMULATED_DELAY: Duration = Duration::from_millis(50);
/// A short seed is easier to type again.
const SEEDS: u64 = 1_000_000;
/// How the start screen's choice reaches a child on the kernel wire, and how that child asks for the start screen.
const CHILD_NAME: &str = "SOCKETLAB_CHILD_NAME";
const CHILD_LINK: &str = "SOCKETLAB_CHILD_LINK";
const CHILD_LEFT: u8 = 3;

pub struct Launcher<'a> {
    pub info: &'static ChapterInfo,
    pub options: Options,
    pub has_screen: bool,
    pub in_namespace: bool,
    pub play: &'a dyn Fn(&Run, &mut Summary) -> anyhow::Result<Exit>,
}

impl Launcher<'_> {
    /// Runs `role`, and on a screen whatever the start screen is then asked for.
    pub fn run_all(&self, role: Option<Role>) -> anyhow::Result<ExitCode> {
        let name = self.options.name.clone().unwrap_or_else(|| Name::guest(fresh_seed()));
        let mut asks = role.is_none() && self.has_screen;
        let mut choice = Choice { role: role.unwrap_or(Role::Solo), name, link: self.options.link.both, code: None };
        let may_return = self.has_screen && self.options.seconds.is_none() && choice.role.has_player();
        let mut last = Ok(String::new());
        loop {
            if asks {
                let notice = match &last {
                    Ok(notice) => notice.clone(),
                    Err(error) => format!("{error:#}"),
                };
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

    pub fn run_as_child(&self) -> ExitCode {
        let run = || {
            let name = std::env::var(CHILD_NAME)?.parse()?;
            let link = std::env::var(CHILD_LINK)?.parse()?;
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
            let misuse = Misuse(format!("{why}, so it takes only `solo` without --lan or --bind; use --wire model"));
            return Err(misuse.into());
        }
        let wanted = if private { self.options.wire } else { WireChoice::Model };
        match child::place(wanted)? {
            Placement::Model { because } => self.run_here(choice, Some((link, WireKind::Model)), because),
            Placement::KernelChild(mut command) => {
                // Misuse is found here, where it gets its own exit status.
                if let Some(code) = self.code(choice)? {
                    command.env(CODE_VARIABLE, code.to_string());
                }
                command.env(CHILD_NAME, choice.name.as_str());
                command.env(CHILD_LINK, link.to_string());
                run_child(&mut command)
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
        let seed = self.options.seed.unwrap_or_else(|| fresh_seed() % SEEDS);
        let link = match link {
            Some((both, wire)) => Some((self.options.link.load(both)?, wire)),
            None => None,
        };
        let solo_bots = if choice.role == Role::Solo { self.info.solo_bots } else { 0 };
        let code = self.code(choice)?;
        let via = via::open(&self.options, code.as_ref())?;
        let usual_transport = if via.is_some() { TransportKind::Udp } else { self.info.transport };
        let seeded = |link: &Link| link.with_seed(link.seed().or(Some(seed)));
        let run = Run {
            info: self.info,
            role: choice.role.clone(),
            options: self.options.clone(),
            name: choice.name.clone(),
            transport: self.options.transport.unwrap_or(usual_transport),
            via,
            code,
            bots: self.options.bots.unwrap_or(solo_bots).into(),
            seed,
            has_screen: self.has_screen,
            link: link.as_ref().map(|(link, wire)| (seeded(link), *wire)),
            wire_note: note,
            started: Instant::now(),
        };
        // A signal that comes while the run is still starting must not kill it.
        signals::on_stop(|| ());
        // Thousands of players need more descriptors than most systems give unasked.
        let _ = rlimit::increase_nofile_limit(u64::MAX);
        let link_as_given = link.map(|(link, _)| link.to_string());
        self.play_and_report(&run, link_as_given.as_deref())
    }

    fn play_and_report(&self, run: &Run, link: Option<&str>) -> anyhow::Result<Exit> {
        let log = LogFile::start(&run.options.log_dir, run.info.binary, run.role.word());
        log_start(run, link);
        let mut summary = Summary::new();
        let result = match (self.play)(run, &mut summary) {
            Err(error) if error.is::<signals::Stopped>() => Ok(Exit::Quit),
            result => plain::check_streams().and(result),
        };
        let error = result.as_ref().err().map(|error| format!("{error:#}"));
        match &error {
            Some(error) => log::error!(target: "run", error; "failed"),
            None => log::info!(target: "run", "stop"),
        }
        let mut line = json_line(run, link, &log, error);
        plain::say(log.finish());
        if run.options.json {
            for (key, value) in summary {
                line[key] = value;
            }
            plain::say(line);
        }
        plain::check_streams().and(result)
    }
}

fn wire_word(run: &Run) -> Option<String> {
    run.link.as_ref().map(|(_, wire)| wire.to_string())
}

fn log_start(run: &Run, link: Option<&str>) {
    let chapter = run.info.binary;
    let role = run.role.word();
    let link = link.unwrap_or("none");
    let wire = wire_word(run).unwrap_or("none".to_owned());
    log::info!(target: "run", chapter, role, transport:% = run.transport, link, wire, seed = run.seed; "start");
    if let Some(because) = &run.wire_note {
        log::warn!(target: "run", wire = "model", because; "fallback");
    }
}

/// The fields that every chapter's `--json` line has.
fn json_line(run: &Run, link: Option<&str>, log: &LogFile, error: Option<String>) -> serde_json::Value {
    json!({
        "chapter": run.info.binary,
        "role": run.role.word(),
        "transport": run.transport.to_string(),
        "link": link,
        "wire": wire_word(run),
        "seed": run.seed,
        "secure": run.code.is_some(),
        "seconds": run.started.elapsed().as_secs_f64(),
        "log": log.path().to_string_lossy(),
        "error": error,
    })
}

fn run_child(command: &mut Command) -> anyhow::Result<Exit> {
    super::ui::wait_until_keys_are_free();
    let output = child::run(command.stderr(Stdio::piped()))?;
    match child::exit_code(output.status)? {
        code if code == ExitCode::SUCCESS => Ok(Exit::Quit),
        code if code == ExitCode::from(CHILD_LEFT) => Ok(Exit::Leave),
        _ => Err(anyhow!("{}", String::from_utf8_lossy(&output.stderr).trim())),
    }
}
