//! What a game gives to meet through a rendezvous, and how it hears how that is going.

use std::fmt;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use crate::sys::Waker;
use crate::transport::Code;
use crate::transport::socket::canonical;

/// News that nobody takes does not pile up.
const MAX_NEWS: usize = 64;

/// The way that the game's packets take to the other end. It prints with the reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PeerPath {
    /// Through the rendezvous, while a better way is looked for.
    Punching,
    Direct(SocketAddr),
    /// Through the rendezvous, as no direct way ever answered.
    Relay,
    /// Through the rendezvous, until the direct way answers again.
    Lost,
    /// Through the rendezvous, as the direct way carries only small datagrams.
    TooNarrow,
}

impl PeerPath {
    /// `direct` or `relay`.
    pub fn word(self) -> &'static str {
        if matches!(self, Self::Direct(_)) { "direct" } else { "relay" }
    }

    /// The reason, in a few words.
    pub fn why(self) -> String {
        match self {
            Self::Punching => "still probing for a hole".to_owned(),
            Self::Direct(address) => format!("{address} answered a probe"),
            Self::Relay => "the routers let no probe through".to_owned(),
            Self::Lost => "the direct way has stopped answering".to_owned(),
            Self::TooNarrow => "the direct way drops large datagrams".to_owned(),
        }
    }
}

impl fmt::Display for PeerPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.word(), self.why())
    }
}

/// How an end stands with the rendezvous.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    #[default]
    Calling,
    Accepted,
    /// It goes on asking. A direct game does not mind.
    Problem(String),
}

#[derive(Default)]
struct Status {
    standing: Standing,
    accepted_at: Option<SocketAddr>,
    path: Option<PeerPath>,
    news: Vec<String>,
    watcher: Waker,
}

/// A rendezvous and a code, for `Network::via`. Keep a clone, to ask how it is going.
#[derive(Clone)]
pub struct Via {
    /// A guest gives this as the address to connect to.
    pub rendezvous: SocketAddr,
    other_addresses: Vec<SocketAddr>,
    pub(crate) code: Code,
    status: Arc<Mutex<Status>>,
}

impl Via {
    /// The host and its guests give the same two.
    pub fn new(rendezvous: SocketAddr, code: Code) -> Self {
        Self { rendezvous, other_addresses: Vec::new(), code, status: Arc::default() }
    }

    /// For a rendezvous whose name has more addresses. Each is tried in turn, until one takes us in.
    pub fn or_at(mut self, addresses: impl IntoIterator<Item = SocketAddr>) -> Self {
        self.other_addresses.extend(addresses);
        self
    }

    /// The address that took us in, or until then the first.
    pub fn address(&self) -> SocketAddr {
        self.status.lock().unwrap().accepted_at.unwrap_or(self.rendezvous)
    }

    pub(super) fn addresses(&self) -> Vec<SocketAddr> {
        [self.rendezvous].iter().chain(&self.other_addresses).copied().map(canonical).collect()
    }

    /// Whether the rendezvous has us now.
    pub fn standing(&self) -> Standing {
        self.status.lock().unwrap().standing.clone()
    }

    /// Whether it ever has.
    pub fn was_ever_accepted(&self) -> bool {
        self.status.lock().unwrap().accepted_at.is_some()
    }

    /// The path to the host, or at a host that of the guest whose path last changed.
    pub fn path(&self) -> Option<PeerPath> {
        self.status.lock().unwrap().path
    }

    /// Each change since the last call, as a line for people.
    pub fn take_news(&self) -> Vec<String> {
        std::mem::take(&mut self.status.lock().unwrap().news)
    }

    /// `watcher` is woken when there is news.
    pub fn watch(&self, watcher: Waker) {
        self.status.lock().unwrap().watcher = watcher;
    }

    pub(super) fn set_standing(&self, standing: Standing, at: SocketAddr, who: &str) {
        let words = if let Standing::Problem(problem) = &standing { problem } else { "it has taken us in" };
        log::info!(target: who, at:%, state = words; "rendezvous");
        let news = format!("via {at}: {words}");
        let mut status = self.status.lock().unwrap();
        if standing == Standing::Accepted {
            status.accepted_at = Some(at);
        }
        status.standing = standing;
        drop(status);
        self.tell(news);
    }

    pub(super) fn set_path(&self, path: PeerPath, who: &str, conn: u16) {
        log::info!(target: who, conn, path = path.word(), why = path.why(); "path");
        self.status.lock().unwrap().path = Some(path);
        self.tell(format!("path {path}"));
    }

    pub(super) fn tell(&self, news: String) {
        let mut status = self.status.lock().unwrap();
        if status.news.len() < MAX_NEWS {
            status.news.push(news);
        }
        status.watcher.wake();
    }
}
