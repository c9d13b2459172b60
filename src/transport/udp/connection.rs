//! One connection's life, from the first `Connect` to the last `Goodbye`. It touches no socket and no clock.
//!
//! ```text
//! Connecting ──first Data──▶ Open ──close(), and all is acked──▶ Leaving ──Gone──▶ Ended
//! ```
//!
//! UDP has no connections, so this one exists only because both ends remember it. Silence is the only sign of a crash.

use std::io;
use std::time::{Duration, Instant};

use super::chunk::Chunks;
use super::exchange::Exchange;
use super::header::Header;
use super::packet::{Packet, PathChange, Secret, Session, VERSION};
use crate::transport::{Config, Delivery, DisconnectReason, SendError, Stats};

const CONNECT_EVERY: Duration = Duration::from_millis(100);
/// Each wait for an answer is longer by this fraction of the time that has passed without one.
const CONNECT_SLOWS_BY: u32 = 16;
const GOODBYES: u8 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Connecting { cookie: u64, next_try: Instant },
    Open,
    Leaving { goodbyes_left: u8, next_try: Instant },
    Ended(DisconnectReason),
}

/// What a packet can bring to the application.
pub enum News<'a> {
    Connected,
    Message(Delivery, &'a [u8]),
}

/// The server's latest challenge to a new address of ours.
#[derive(Clone, Copy, Debug)]
struct PathChallenge {
    challenge: u32,
    is_answered: bool,
}

#[derive(Debug)]
pub struct Connection {
    pub session: Session,
    pub secret: Secret,
    path_challenge: Option<PathChallenge>,
    phase: Phase,
    exchange: Exchange,
    config: Config,
    last_heard: Instant,
    is_closing: bool,
}

impl Connection {
    pub fn to_server(session: Session, config: Config, now: Instant) -> Self {
        Self {
            phase: Phase::Connecting { cookie: 0, next_try: now },
            ..Self::from_client(session, Secret::default(), config, now)
        }
    }

    /// The server's end, which begins only when the handshake is over.
    pub fn from_client(session: Session, secret: Secret, config: Config, now: Instant) -> Self {
        Self {
            session,
            secret,
            path_challenge: None,
            phase: Phase::Open,
            exchange: Exchange::new(config.heartbeat, now),
            config,
            last_heard: now,
            is_closing: false,
        }
    }

    #[inline]
    pub fn send(&mut self, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        if self.is_closing || matches!(self.phase, Phase::Ended(_)) {
            return Err(SendError::NotConnected);
        }
        if self.exchange.queued_bytes() + message.len() > self.config.max_queued_bytes {
            self.end(DisconnectReason::TooSlow);
            return Err(SendError::QueueFull);
        }
        self.exchange.send(delivery, message);
        Ok(())
    }

    pub fn close(&mut self) {
        self.is_closing = true;
        if self.is_connecting() && self.exchange.queued_bytes() == 0 {
            self.end(DisconnectReason::Local);
        }
    }

    /// The first reason stands. Once everything is delivered, however the goodbye goes, the close was clean.
    pub fn end(&mut self, reason: DisconnectReason) {
        self.phase = match self.phase {
            Phase::Ended(first) => Phase::Ended(first),
            Phase::Leaving { .. } => Phase::Ended(DisconnectReason::Local),
            _ => Phase::Ended(reason),
        };
    }

    /// Takes a packet of this session.
    pub fn receive(&mut self, packet: Packet<'_>, now: Instant, tell: impl FnMut(News<'_>)) {
        match (self.phase, packet) {
            (Phase::Connecting { .. } | Phase::Open, Packet::Data(header, body)) => {
                self.on_data(header, body, now, tell);
            }
            (Phase::Connecting { cookie: old, .. }, Packet::Challenge { cookie, secret }) if cookie != old => {
                self.secret = secret;
                self.phase = Phase::Connecting { cookie, next_try: now };
            }
            // The client is still asking, so it has not heard that it is in.
            (Phase::Open, Packet::Connect { .. }) => self.exchange.ack_at_once(now),
            (_, Packet::PathChallenge { challenge }) => self.on_path_challenge(challenge, now),
            (_, Packet::Goodbye { secret }) if secret == self.secret => self.end(DisconnectReason::ClosedByPeer),
            (_, Packet::Gone) => self.end(DisconnectReason::Io(io::ErrorKind::ConnectionReset)),
            (Phase::Connecting { .. }, _) => {
                if let Some(reason) = packet.refusal() {
                    self.end(reason);
                }
            }
            _ => {}
        }
    }

    /// The first data packet is how a client learns that it is in.
    fn on_data(&mut self, header: Header, body: Chunks<'_>, now: Instant, mut tell: impl FnMut(News<'_>)) {
        let is_wanted = !self.is_closing;
        if self.is_connecting() && is_wanted {
            tell(News::Connected);
        }
        self.phase = Phase::Open;
        self.last_heard = now;
        let outcome = self.exchange.receive(header, body, now, |delivery, bytes| {
            if is_wanted {
                tell(News::Message(delivery, bytes));
            }
        });
        if let Err(reason) = outcome {
            self.end(reason);
        }
    }

    fn on_path_challenge(&mut self, challenge: u32, now: Instant) {
        // Each of our packets from the new address is challenged, and the resending is needed only once.
        let is_new = self.path_challenge.is_none_or(|last| last.challenge != challenge);
        if is_new {
            self.on_new_path(PathChange::marked_in(challenge), now);
        }
        self.path_challenge = Some(PathChallenge { challenge, is_answered: false });
    }

    /// Runs the timers, and appends the next datagram to `out` if there is one. `body` is room to work in.
    pub fn transmit(&mut self, body: &mut Vec<u8>, out: &mut Vec<u8>, now: Instant) -> bool {
        self.advance(now);
        let Some(packet) = self.packet_due(body, now) else { return false };
        packet.write(self.session, out);
        true
    }

    fn packet_due<'a>(&mut self, body: &'a mut Vec<u8>, now: Instant) -> Option<Packet<'a>> {
        if let Some(asked) = &mut self.path_challenge
            && !asked.is_answered
        {
            asked.is_answered = true;
            return Some(Packet::PathResponse { challenge: asked.challenge, secret: self.secret });
        }
        match &mut self.phase {
            Phase::Connecting { cookie, next_try } if *next_try <= now => {
                // Ever more slowly, so that a crowd of clients does not bury a server that is slow to answer.
                let waited = now - self.last_heard;
                *next_try = now + CONNECT_EVERY + waited / CONNECT_SLOWS_BY;
                Some(Packet::Connect { version: VERSION, cookie: *cookie })
            }
            Phase::Open => {
                let header = self.exchange.next_packet(body, self.is_closing, now)?;
                Some(Packet::Data(header, Chunks(body)))
            }
            Phase::Leaving { goodbyes_left, next_try } if *next_try <= now => {
                *goodbyes_left -= 1;
                *next_try = now + self.exchange.retransmit_timeout();
                Some(Packet::Goodbye { secret: self.secret })
            }
            _ => None,
        }
    }

    /// Moves on to the next phase, if its time has come.
    pub fn advance(&mut self, now: Instant) {
        let (give_up_at, reason) = self.gives_up();
        match self.phase {
            Phase::Open if self.is_closing && self.exchange.queued_bytes() == 0 => {
                self.phase = Phase::Leaving { goodbyes_left: GOODBYES, next_try: now };
            }
            Phase::Connecting { .. } | Phase::Open if give_up_at <= now => self.end(reason),
            Phase::Open if self.exchange.is_exhausted() => self.end(DisconnectReason::TooSlow),
            Phase::Leaving { goodbyes_left: 0, next_try } if next_try <= now => self.end(DisconnectReason::Local),
            _ => {}
        }
    }

    /// When the connection ends unless something happens, and why. A slow peer is kept for as long as it progresses.
    fn gives_up(&self) -> (Instant, DisconnectReason) {
        let Config { connect_timeout, idle_timeout, heartbeat, .. } = self.config;
        if self.is_connecting() {
            return (self.last_heard + connect_timeout, DisconnectReason::NoAnswer);
        }
        let silent_at = self.last_heard + idle_timeout;
        match self.exchange.stalls(idle_timeout) {
            // A peer that has fallen silent has stalled too, and then the silence is the truer reason.
            Some((stalled_at, reason)) if stalled_at + heartbeat < silent_at => (stalled_at, reason),
            _ => (silent_at, DisconnectReason::TimedOut),
        }
    }

    /// The client has proved that it is at a new address.
    pub fn on_moved(&mut self, change: PathChange, now: Instant) {
        self.last_heard = now;
        self.on_new_path(change, now);
    }

    pub fn on_new_path(&mut self, change: PathChange, now: Instant) {
        self.exchange.on_new_path(change, now);
    }

    /// Our own loop has stood still, which is no fault of the peer's.
    pub fn excuse(&mut self, pause: Duration, now: Instant) {
        self.last_heard = now.min(self.last_heard + pause);
        self.exchange.excuse_pause(now);
    }

    /// When `transmit` next has something to do, given that it has just returned `false`.
    pub fn deadline(&self) -> Option<Instant> {
        let (give_up_at, _) = self.gives_up();
        match self.phase {
            Phase::Connecting { next_try, .. } => Some(next_try.min(give_up_at)),
            Phase::Open => Some(self.exchange.deadline().min(give_up_at)),
            Phase::Leaving { next_try, .. } => Some(next_try),
            Phase::Ended(_) => None,
        }
    }

    /// Sends the next `Connect` without waiting for its time.
    #[cfg(feature = "secure")]
    pub fn retry_at_once(&mut self, now: Instant) {
        if let Phase::Connecting { next_try, .. } = &mut self.phase {
            *next_try = now;
        }
    }

    pub fn is_connecting(&self) -> bool {
        matches!(self.phase, Phase::Connecting { .. })
    }

    pub fn is_ack_urgent(&self) -> bool {
        self.exchange.is_ack_urgent()
    }

    pub fn is_connected(&self) -> bool {
        self.phase == Phase::Open && !self.is_closing
    }

    pub fn ended(&self) -> Option<DisconnectReason> {
        match self.phase {
            Phase::Ended(reason) => Some(reason),
            _ => None,
        }
    }

    pub fn stats(&self) -> Stats {
        self.exchange.stats()
    }
}
