//! One run of a chapter, with everything decided.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::logging::{End, Journal, Pace};
use super::options::{Options, Role};
use super::signals;
use crate::link::{Link, WireKind};
use crate::multiplayer::{Code, Name, Network, TransportKind, Via};

/// How long a client that is stopped by hand waits for its last messages to be confirmed, and any client for its close.
pub const LEAVING_TIMEOUT: Duration = Duration::from_secs(2);
/// The same when `--seconds` stops it, and nobody is waiting at the keys.
const LEAVING_TIMEOUT_ON_TIME: Duration = Duration::from_secs(10);

/// How often each end of a real-time game logs a summary.
pub const SUMMARY_EVERY: Duration = Duration::from_secs(1);

/// The fields of the `--json` line.
pub type Summary = serde_json::Map<String, serde_json::Value>;

#[derive(Debug)]
pub struct ChapterInfo {
    /// Such as `ch03-chat`.
    pub binary: &'static str,
    /// One line, of 60 columns at most.
    pub lesson: &'static str,
    pub port: u16,
    pub transport: TransportKind,
    pub kind: Kind,
    /// How many other bots `solo` has, unless `--bots` says.
    pub solo_bots: u16,
    /// Whether `solo` on a screen gets a perfect link when none is asked for, for the link keys to act on.
    pub solo_has_wire: bool,
    /// What to watch for. Paragraphs are wrapped to fit.
    pub help: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It makes its own socket calls, and has no hello and no choice of transport.
    Bare,
    Game(Pace),
    /// A game of turns, whose `solo` runs on virtual time and opens no socket.
    GameWithModelSolo,
}

impl ChapterInfo {
    /// Such as `ch03`.
    pub fn id(&self) -> &'static str {
        &self.binary[..4]
    }

    pub fn has_simulated_solo(&self) -> bool {
        self.kind == Kind::GameWithModelSolo
    }

    pub fn is_bare(&self) -> bool {
        self.kind == Kind::Bare
    }

    pub fn is_real_time(&self) -> bool {
        self.kind == Kind::Game(Pace::RealTime)
    }
}

/// How the user ended a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Quit,
    /// Back to the start screen.
    Leave,
}

#[derive(Clone)]
pub struct Run {
    pub info: &'static ChapterInfo,
    pub role: Role,
    pub options: Options,
    pub name: Name,
    pub transport: TransportKind,
    pub code: Option<Code>,
    pub via: Option<Via>,
    /// How many other bots play.
    pub bots: usize,
    pub seed: u64,
    pub has_screen: bool,
    pub link: Option<(Link, WireKind)>,
    /// Why the model stands in for the kernel wire, with the remedy.
    pub wire_note: Option<String>,
    pub started: Instant,
}

impl Run {
    /// For one of this process's loops. A host's own players have no need of the rendezvous.
    pub fn network(&self, end: End) -> std::io::Result<Network> {
        let pace = if self.info.is_real_time() { Pace::RealTime } else { Pace::Turns };
        let journal = Journal::new(end, pace, self.code.is_some());
        let builder = Network::builder().config(self.options.transport_config()).observer(journal);
        let builder = match (&self.via, &self.code) {
            (Some(via), _) if end == End::Server || self.role.is_join() => builder.via(via),
            (_, Some(code)) => builder.secure(code),
            (_, None) => builder,
        };
        builder.build()
    }

    /// Where the server is, in words. A guest who came by a rendezvous knows only that one's address.
    pub fn name_place(&self, public: SocketAddr) -> String {
        let is_room = self.via.is_some() && self.role.is_join();
        if is_room { format!("a room of {public}") } else { public.to_string() }
    }

    /// Whether a key or a signal has ended the run, which is no failure of the network.
    pub fn is_stopped_by_hand(&self) -> bool {
        let is_time_up = self.options.seconds.is_some_and(|seconds| self.started.elapsed() >= seconds);
        signals::stop_requested() || (self.has_screen && !is_time_up)
    }

    pub fn leaving_timeout(&self) -> Duration {
        if self.is_stopped_by_hand() { LEAVING_TIMEOUT } else { LEAVING_TIMEOUT_ON_TIME }
    }
}
