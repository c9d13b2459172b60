//! An end's place at the rendezvous. It asks again and again: that keeps the place, keeps the router's mapping, and is
//! how both come to hear of a new one.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::stun::{self, Transaction};
use super::wire::{Cookie, Datagram, Refusal, Reply, Request, Role, RoomId};
use crate::transport::DisconnectReason;
use crate::transport::secure::random;

const KEEP_ALIVE: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(200);
/// After this long with no reply, the rendezvous counts as down.
const SILENCE: Duration = Duration::from_secs(3);
/// Once it has been silent for this long, there is no hurry.
const LONG_SILENCE: Duration = SILENCE.saturating_mul(3);
/// How long each of a name's addresses gets to take us in, before the next has its turn.
const TURN: Duration = Duration::from_secs(1);

pub struct Registration {
    /// The first is the one in use. Once one has taken us in, it stays that.
    addresses: Vec<SocketAddr>,
    turn_ends: Instant,
    pub was_accepted: bool,
    /// Why nothing can be sent to it, as when this machine has no network.
    send_error: Option<ErrorKind>,
    request: Request,
    transaction: Transaction,
    /// What STUN last said of us.
    pub public: Option<SocketAddr>,
    /// The rendezvous's last word, if that was no.
    refusal: Option<Refusal>,
    /// When the present round of asking began, and which of its two answers are still owed.
    asked_at: Instant,
    owed: Owed,
    pub next_ask: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Trouble {
    #[error("{}", DisconnectReason::NoRendezvous)]
    Silent,
    #[error("nothing can be sent to the rendezvous: {0}")]
    CannotSend(ErrorKind),
    #[error(transparent)]
    Refused(Refusal),
}

impl Trouble {
    /// `None` if it would not keep a guest from getting an answer.
    pub fn as_reason(self) -> Option<DisconnectReason> {
        Some(match self {
            Self::Silent => DisconnectReason::NoRendezvous,
            Self::CannotSend(kind) => DisconnectReason::Io(kind),
            Self::Refused(Refusal::UnknownRoom) => DisconnectReason::UnknownRoom,
            Self::Refused(Refusal::HostLeft) => DisconnectReason::HostLeft,
            Self::Refused(Refusal::Full) => DisconnectReason::RendezvousFull,
            Self::Refused(Refusal::UsedUp) => DisconnectReason::RelayUsedUp,
            Self::Refused(Refusal::RoomTaken | Refusal::TooFast) => return None,
        })
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Owed {
    address: bool,
    verdict: bool,
}

impl Registration {
    pub fn new(addresses: Vec<SocketAddr>, room: RoomId, role: Role, now: Instant) -> Self {
        let request = Request { cookie: Cookie::default(), room, role, is_leaving: false };
        Self {
            addresses,
            turn_ends: now + TURN,
            was_accepted: false,
            send_error: None,
            request,
            transaction: random(),
            public: None,
            refusal: None,
            asked_at: now,
            owed: Owed::default(),
            next_ask: now,
        }
    }

    pub fn address(&self) -> SocketAddr {
        self.addresses[0]
    }

    /// What to send to the rendezvous now.
    pub fn poll(&mut self, now: Instant) -> Vec<Vec<u8>> {
        if now < self.next_ask {
            return Vec::new();
        }
        if !self.was_accepted && self.addresses.len() > 1 && now >= self.turn_ends {
            self.addresses.rotate_left(1);
            self.turn_ends = now + TURN;
            self.owed.address |= self.owed.verdict;
        }
        if self.owed == Owed::default() {
            self.owed = Owed { address: true, verdict: true };
            self.asked_at = now;
        }
        let pause = if now < self.asked_at + LONG_SILENCE { RETRY } else { TURN };
        self.next_ask = now + pause;
        let mut questions = Vec::new();
        if self.owed.address {
            questions.push(stun::request(self.transaction));
        }
        if self.owed.verdict || now >= self.asked_at + KEEP_ALIVE {
            questions.push(Datagram::Request(self.request).to_bytes());
        }
        questions
    }

    pub fn on_stun(&mut self, datagram: &[u8]) {
        if let Some(public) = stun::read_answer(datagram, self.transaction) {
            self.public = Some(public);
            self.owed.address = false;
            self.rest_if_answered();
        }
    }

    pub fn on_reply(&mut self, reply: Reply, now: Instant) {
        match reply {
            Reply::AskAgainWith(cookie) if cookie != self.request.cookie => {
                self.request.cookie = cookie;
                self.next_ask = now;
                self.turn_ends = now + TURN;
            }
            Reply::AskAgainWith(_) => {}
            Reply::Accepted => {
                self.was_accepted = true;
                self.on_verdict(None);
            }
            Reply::Refused(refusal) => self.on_verdict(Some(refusal)),
        }
    }

    fn on_verdict(&mut self, refusal: Option<Refusal>) {
        self.refusal = refusal;
        self.owed.verdict = false;
        self.rest_if_answered();
    }

    fn rest_if_answered(&mut self) {
        if self.owed == Owed::default() {
            // A guest may have come a moment before its host.
            let rest = if self.refusal == Some(Refusal::UnknownRoom) { RETRY } else { KEEP_ALIVE };
            self.next_ask = self.asked_at + rest;
        }
    }

    pub fn on_sent(&mut self, outcome: io::Result<()>) {
        self.send_error = match outcome.map_err(|error| error.kind()) {
            Err(kind @ (ErrorKind::NetworkUnreachable | ErrorKind::NetworkDown)) => Some(kind),
            _ => None,
        };
    }

    pub fn trouble(&self, now: Instant) -> Option<Trouble> {
        let is_silent = self.owed.verdict && now >= self.asked_at + SILENCE;
        match self.send_error {
            // Another of its addresses may be of a family that this machine has.
            Some(kind) if is_silent || self.addresses.len() == 1 => Some(Trouble::CannotSend(kind)),
            _ if is_silent => Some(Trouble::Silent),
            _ => self.refusal.map(Trouble::Refused),
        }
    }

    pub fn goodbye(&self) -> Vec<u8> {
        let request = Request { is_leaving: true, ..self.request };
        Datagram::Request(request).to_bytes()
    }
}
