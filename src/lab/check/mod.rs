//! `socketlab check`: tests a server that a learner wrote, in any language, from the outside.
//!
//! It uses plain sockets and none of the project's own transports, so it tests the documented bytes and
//! not agreement with our code.

mod chat;
mod echo_tcp;
mod echo_udp;
mod frames;
mod hello;
mod player;
mod probe;
mod runner;
mod stop_and_wait;
mod table;
mod tictactoe;
mod timed_stream;
mod turn_clock;
mod verdict;

use serde_json::json;

use crate::app::address::ServerAddress;
use crate::app::plain;
use crate::chapters::{ch01_tcp, ch02_udp, ch03_chat, ch04_tictactoe};
use player::Dialect;
use runner::{Outcome, Runner};
use verdict::{Check, Failure};

#[derive(clap::Args)]
pub struct Args {
    /// What the server is meant to be
    chapter: Subject,
    /// Where it listens
    #[arg(value_name = "HOST[:PORT]")]
    address: ServerAddress,
    /// Run only the checks with these ids
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<String>,
    /// End with one line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Subject {
    #[value(alias = "ch01-tcp")]
    Ch01,
    #[value(alias = "ch02-udp")]
    Ch02,
    #[value(alias = "ch03-chat")]
    Ch03,
    #[value(alias = "ch04-tictactoe")]
    Ch04,
    StopAndWait,
}

impl Subject {
    fn checks(self) -> Vec<Check> {
        match self {
            Self::Ch01 => echo_tcp::checks(),
            Self::Ch02 => echo_udp::checks(),
            Self::Ch03 => framed_checks(chat::CHAT, chat::checks()),
            Self::Ch04 => {
                let own = tictactoe::checks().into_iter().chain(turn_clock::checks());
                framed_checks(table::TICTACTOE, own)
            }
            Self::StopAndWait => stop_and_wait::checks(),
        }
    }

    fn dialect(self) -> Option<Dialect> {
        match self {
            Self::Ch03 => Some(chat::CHAT),
            Self::Ch04 => Some(table::TICTACTOE),
            Self::Ch01 | Self::Ch02 | Self::StopAndWait => None,
        }
    }

    fn port(self) -> u16 {
        match self {
            Self::Ch01 => ch01_tcp::INFO.port,
            Self::Ch02 => ch02_udp::INFO.port,
            Self::Ch03 => ch03_chat::INFO.port,
            Self::Ch04 => ch04_tictactoe::INFO.port,
            Self::StopAndWait => stop_and_wait::PORT,
        }
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut checks = args.chapter.checks();
    let ids: Vec<_> = checks.iter().map(|check| check.id).collect();
    if let Some(unknown) = args.only.iter().find(|id| !ids.contains(&id.as_str())) {
        anyhow::bail!("there is no check called {unknown:?}; the checks are {}", ids.join(", "));
    }
    checks.retain(|check| args.only.is_empty() || args.only.iter().any(|id| id == check.id));
    let addresses = args.address.resolve(args.chapter.port())?;
    let mut runner = Runner::new(addresses, args.chapter.dialect());

    let mut results = Vec::new();
    runner.run(&checks, |check, outcome| results.push(report(check, outcome)));
    let count = |key| results.iter().filter(|result| result[key] == true).count();
    let passed = count("passed");
    let skipped = count("skipped");
    let failed = checks.len() - passed - skipped;
    plain::say(format_args!("\n{passed} of {} checks passed", checks.len()));
    if args.json {
        plain::say(json!({"address": runner.address(), "passed": passed == checks.len(), "checks": results}));
    }
    match (failed, skipped) {
        (0, 0) => Ok(()),
        (0, _) => anyhow::bail!("time ran out for {skipped}; run those with --only ID,ID"),
        (failed, 0) => anyhow::bail!("{failed} failed; start with the first, and run it alone with --only ID"),
        (failed, _) => anyhow::bail!("{failed} failed, so {skipped} could not be tried; start with the first"),
    }
}

/// A check comes after those that it needs.
fn framed_checks(dialect: Dialect, own: impl IntoIterator<Item = Check>) -> Vec<Check> {
    let shared = [hello::first_checks, frames::checks, hello::checks, hello::rude_checks, frames::rude_checks];
    let mut checks: Vec<Check> = shared.into_iter().flat_map(|checks_of| checks_of(dialect)).collect();
    checks.extend(own);
    checks.sort_by_key(|check| matches!(check.run, verdict::Run::Waiting(_)));
    checks
}

fn report(check: &Check, outcome: Outcome) -> serde_json::Value {
    let (word, remark, detail) = match &outcome {
        Outcome::Passed => ("ok  ", check.claim, check.claim.to_owned()),
        Outcome::Skipped(why) => ("skip", why.as_str(), why.clone()),
        Outcome::Failed(Failure { sent, expected, came, lesson }) => {
            let (page, hint) = lesson.unwrap_or(check.lesson);
            let detail = format!("sent:     {sent}\nexpected: {expected}\ncame:     {came}\nlesson:   {page}: {hint}");
            ("FAIL", check.claim, detail)
        }
    };
    plain::say(format_args!("{word} {:<17} {remark}", check.id));
    if let Outcome::Failed(_) = outcome {
        plain::say(textwrap::indent(&detail, "     "));
    }
    let passed = matches!(outcome, Outcome::Passed);
    let skipped = matches!(outcome, Outcome::Skipped(_));
    json!({"id": check.id, "passed": passed, "skipped": skipped, "detail": detail})
}
