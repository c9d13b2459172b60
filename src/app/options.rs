//! The words that every chapter takes.

use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::address::{ServerAddress, parse_ip};
use super::exit::Misuse;
use super::link_options::LinkOptions;
use crate::multiplayer::{Code, Name};
use crate::transport::{Config, TransportKind, socket};

/// The most bots that one process runs.
const MAX_BOTS: i64 = 9_000;
pub const CODE_VARIABLE: &str = "SOCKETLAB_CODE";
const MAX_SECONDS: f64 = 1e7;
const SHORTEST_TIMEOUT: f64 = 0.1;

#[derive(Clone, Debug, PartialEq, clap::Subcommand)]
pub enum Role {
    /// A server, bots and your seat in one process, over real sockets
    Solo,
    /// A server and your seat
    Host,
    /// A server alone
    Server,
    /// Your seat, at someone's server
    Join {
        /// A name, an IPv4 or an IPv6 address
        #[arg(value_name = "HOST[:PORT]", default_value = "127.0.0.1")]
        address: ServerAddress,
    },
}

impl Role {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Solo => "solo",
            Self::Host => "host",
            Self::Server => "server",
            Self::Join { .. } => "join",
        }
    }

    /// Every other role has the server in this process.
    pub fn is_join(&self) -> bool {
        matches!(self, Self::Join { .. })
    }

    pub fn has_player(&self) -> bool {
        *self != Self::Server
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum WireChoice {
    /// The kernel wire where it works, otherwise the model
    #[default]
    Auto,
    /// Drop real IP packets, in a private network namespace (Linux)
    Kernel,
    /// Relay bytes and datagrams, and model what loss does to TCP
    Model,
}

#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// The server's port; 0 picks a free one
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    #[command(flatten)]
    pub listen: Listen,
    /// Encrypt, with a new code that guests must give
    #[arg(long)]
    pub secure: bool,
    /// The code of a secure server; SOCKETLAB_CODE keeps it out of your shell's history
    #[arg(long)]
    code: Option<String>,
    /// Meet through this rendezvous, from behind a home router; implies --secure
    #[arg(long, value_name = "HOST[:PORT]")]
    pub via: Option<ServerAddress>,
    /// What clients connect with; a server takes both
    #[arg(long, value_parser = transport_parser())]
    pub transport: Option<TransportKind>,
    #[command(flatten)]
    pub link: LinkOptions,
    /// How the bad network is attached
    #[arg(long, value_enum, default_value_t)]
    pub wire: WireChoice,
    /// Your name: 1 to 16 letters or digits [default: a guest name]
    #[arg(long)]
    pub name: Option<Name>,
    /// A bot takes your seat
    #[arg(long)]
    pub bot: bool,
    /// How many other bots play
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=MAX_BOTS))]
    pub bots: Option<u16>,
    /// Stop after N seconds
    #[arg(long, value_name = "N", value_parser = parse_seconds)]
    pub seconds: Option<Duration>,
    /// How long a silent peer is kept; 0 is for ever, for work in a debugger [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = parse_timeout)]
    pub timeout: Option<Duration>,
    /// Fix the game's and the link's randomness
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// No screen: stdin lines are actions and stdout lines are events
    #[arg(long)]
    pub plain: bool,
    /// Plain, and the last line is a JSON summary of the run
    #[arg(long)]
    pub json: bool,
    /// Where logs go
    #[arg(long, value_name = "DIR", default_value = "logs")]
    pub log_dir: PathBuf,
    /// Where accounts and scores are kept [default: the platform's data folder]
    #[arg(long, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Listen {
    /// Let other machines connect, over IPv4 or IPv6
    #[arg(long, conflicts_with = "bind")]
    pub lan: bool,
    /// The address to listen on [default: 127.0.0.1]
    #[arg(long, value_name = "ADDRESS", value_parser = parse_ip)]
    pub bind: Option<SocketAddr>,
}

impl Listen {
    pub fn address(&self, port: u16) -> SocketAddr {
        let ip = if self.lan { socket::every_address() } else { Ipv4Addr::LOCALHOST.into() };
        let mut address = self.bind.unwrap_or(SocketAddr::new(ip, 0));
        address.set_port(port);
        address
    }
}

impl Options {
    pub fn transport_config(&self) -> Config {
        self.timeout.map_or_else(Config::default, Config::with_timeout)
    }

    pub fn asks_for_security(&self) -> bool {
        self.secure || self.code.is_some() || self.via.is_some()
    }

    /// The code that was given, or a new one for a secure server. clap does not parse it, as its errors quote the value.
    pub fn code(&self, role: &Role) -> Result<Option<Code>, Misuse> {
        let parse = |source: &str, text: &str| text.parse().map_err(|cause| Misuse(format!("{source}: {cause}")));
        if let Some(text) = &self.code {
            return parse("--code", text).map(Some);
        }
        if let Ok(text) = std::env::var(CODE_VARIABLE)
            && !text.trim().is_empty()
        {
            return parse(CODE_VARIABLE, &text).map(Some);
        }
        if !self.asks_for_security() {
            return Ok(None);
        }
        if role.is_join() {
            return Err(Misuse("to join a secure server, give its code with --code".to_owned()));
        }
        Ok(Some(Code::random()))
    }

    /// The folder for stored data. It may not exist yet.
    pub fn data_folder(&self) -> anyhow::Result<PathBuf> {
        if let Some(folder) = &self.data_dir {
            return Ok(folder.clone());
        }
        let platform = directories::ProjectDirs::from("", "", "socketlab");
        let platform = platform.context("this user has no home folder; name one with --data-dir")?;
        Ok(platform.data_dir().to_owned())
    }
}

fn transport_parser() -> impl TypedValueParser<Value = TransportKind> {
    PossibleValuesParser::new(["tcp", "udp"])
        .map(|word| if word == "tcp" { TransportKind::Tcp } else { TransportKind::Udp })
}

pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    match text.parse::<f64>() {
        Ok(seconds) if seconds > 0.0 && seconds <= MAX_SECONDS => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(format!("give a number of seconds above 0 and up to {MAX_SECONDS}, such as 10 or 2.5")),
    }
}

fn parse_timeout(text: &str) -> Result<Duration, String> {
    match text.parse::<f64>() {
        Ok(seconds) if seconds == 0.0 || (SHORTEST_TIMEOUT..=MAX_SECONDS).contains(&seconds) => {
            Ok(Duration::from_secs_f64(seconds.abs()))
        }
        _ => Err(format!(
            "give a number of seconds from {SHORTEST_TIMEOUT} to {MAX_SECONDS}, or 0 to keep a silent peer for ever"
        )),
    }
}

/// For a chapter that adds no options.
#[derive(Clone, Debug, clap::Args)]
pub struct NoArgs {}

/// A seed that differs from run to run.
pub fn fresh_seed() -> u64 {
    RandomState::new().hash_one(())
}
