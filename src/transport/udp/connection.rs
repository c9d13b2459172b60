//! One connection's life, from the first `Connect` to the last `Goodbye`. It touches no socket and no clock.
//!
//! ```text
//! Connecting ──first Data──▶ Open ──close(), and all is acked──▶ Leaving ──Gone──▶ Ended
//! ```
//!
//! UDP has no connections, so this one exists only because both ends remember it. Silence is the only sign of a crash.

use std::io;
use std::time::{Duration, Instant};

use super::exchange::Exchange;
use super::packet::{Chunks, Packet, Session};
use crate::transport::{Config, Delivery, DisconnectReason, SendError, Stats};

const CONNECT_EVERY: Duration = Duration::from_millis(100);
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

#[derive(Debug)]
pub struct Connection {
    pub session: Session,
    phase: Phase,
    exchange: Exchange,
    config: Config,
    last_heard: Instant,
    /// Set by `close`: when to give up on delivering what is queued.
    close_by: Option<Instant>,
    bytes_sent: u64,
    bytes_received: u64,
}

impl Connection {
    pub fn to_server(session: Session, config: Config, now: Instant) -> Self {
        Self { phase: Phase::Connecting { cookie: 0, next_try: now }, ..Self::from_client(session, config, now) }
    }

    /// The server's end, which begins only when the handshake is over.
    pub fn from_client(session: Session, config: Config, now: Instant) -> Self {
        Self {
            session,
            phase: Phase::Open,
            exchange: Exchange::new(config.heartbeat, now),
            config,
            last_heard: now,
            close_by: None,
            bytes_sent: 0,
            bytes_received: 0,
        }
    }

    #[inline]
    pub fn send(&mut self, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        if self.close_by.is_some() || matches!(self.phase, Phase::Ended(_)) {
            return Err(SendError::NotConnected);
        }
        if self.exchange.queued_bytes() + message.len() > self.config.max_queued_bytes {
            self.end(DisconnectReason::TooSlow);
            return Err(SendError::QueueFull);
        }
        self.exchange.send(delivery, message);
        Ok(())
    }

    pub fn close(&mut self, now: Instant) {
        self.close_by.get_or_insert(now + self.config.idle_timeout);
        if matches!(self.phase, Phase::Connecting { .. }) && self.exchange.queued_bytes() == 0 {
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

    /// Takes a packet of this session, which was `size` bytes long.
    pub fn receive(&mut self, packet: Packet<'_>, size: usize, now: Instant, mut tell: impl FnMut(News<'_>)) {
        self.bytes_received += size as u64;
        let is_wanted = self.close_by.is_none();
        match (self.phase, packet) {
            (Phase::Connecting { cookie: old, .. }, Packet::Challenge { cookie }) if cookie != old => {
                self.phase = Phase::Connecting { cookie, next_try: now };
            }
            (Phase::Connecting { .. }, Packet::Full) => self.end(DisconnectReason::ServerFull),
            (Phase::Connecting { .. }, Packet::NotListening) => self.end(DisconnectReason::Refused),
            // The client is still asking, so it has not heard that it is in.
            (Phase::Open, Packet::Connect { .. }) => self.exchange.ack_at_once(now),
            (Phase::Connecting { .. } | Phase::Open, Packet::Data(header, chunks)) => {
                if std::mem::replace(&mut self.phase, Phase::Open) != Phase::Open && is_wanted {
                    tell(News::Connected);
                }
                self.last_heard = now;
                let outcome = self.exchange.receive(header, chunks, now, |delivery, bytes| {
                    if is_wanted {
                        tell(News::Message(delivery, bytes));
                    }
                });
                outcome.unwrap_or_else(|reason| self.end(reason));
            }
            (_, Packet::Goodbye) => self.end(DisconnectReason::ClosedByPeer),
            (_, Packet::Gone) => self.end(DisconnectReason::Io(io::ErrorKind::ConnectionReset)),
            _ => {}
        }
    }

    /// Runs the timers, and appends the next datagram to `out` if there is one. `body` is room to work in.
    pub fn transmit(&mut self, body: &mut Vec<u8>, out: &mut Vec<u8>, now: Instant) -> bool {
        self.advance(now);
        let packet = match &mut self.phase {
            Phase::Connecting { cookie, next_try } if *next_try <= now => {
                // Ever more slowly, so that a crowd of clients does not bury a server that is slow to answer.
                *next_try = now + CONNECT_EVERY + (now - self.last_heard) / 16;
                Packet::Connect { cookie: *cookie }
            }
            Phase::Open => match self.exchange.next_packet(body, self.close_by.is_some(), now) {
                Some(header) => Packet::Data(header, Chunks(body)),
                None => return false,
            },
            Phase::Leaving { goodbyes_left, next_try } if *next_try <= now => {
                *goodbyes_left -= 1;
                *next_try = now + self.exchange.patience();
                Packet::Goodbye
            }
            _ => return false,
        };
        let start = out.len();
        packet.write(self.session, out);
        self.bytes_sent += (out.len() - start) as u64;
        true
    }

    /// Moves on to the next phase, if its time has come.
    pub fn advance(&mut self, now: Instant) {
        match self.phase {
            Phase::Connecting { .. } if self.gives_up_at() <= now => self.end(DisconnectReason::NoAnswer),
            Phase::Open if self.close_by.is_some() && self.exchange.queued_bytes() == 0 => {
                self.phase = Phase::Leaving { goodbyes_left: GOODBYES, next_try: now };
            }
            Phase::Open if self.gives_up_at() <= now => self.end(DisconnectReason::TimedOut),
            Phase::Open if self.exchange.is_exhausted() => self.end(DisconnectReason::TooSlow),
            Phase::Leaving { goodbyes_left: 0, next_try } if next_try <= now => self.end(DisconnectReason::Local),
            _ => {}
        }
    }

    fn gives_up_at(&self) -> Instant {
        let is_connecting = matches!(self.phase, Phase::Connecting { .. });
        let at = self.last_heard + if is_connecting { self.config.connect_timeout } else { self.config.idle_timeout };
        self.close_by.map_or(at, |close_by| at.min(close_by))
    }

    /// When `transmit` next has something to do, given that it has just returned `false`.
    pub fn deadline(&self) -> Option<Instant> {
        match self.phase {
            Phase::Connecting { next_try, .. } => Some(next_try.min(self.gives_up_at())),
            Phase::Open => Some(self.exchange.deadline().min(self.gives_up_at())),
            Phase::Leaving { next_try, .. } => Some(next_try),
            Phase::Ended(_) => None,
        }
    }

    pub fn is_ack_urgent(&self) -> bool {
        self.exchange.is_ack_urgent()
    }

    pub fn is_connected(&self) -> bool {
        self.phase == Phase::Open && self.close_by.is_none()
    }

    pub fn ended(&self) -> Option<DisconnectReason> {
        match self.phase {
            Phase::Ended(reason) => Some(reason),
            _ => None,
        }
    }

    pub fn stats(&self) -> Stats {
        Stats { bytes_sent: self.bytes_sent, bytes_received: self.bytes_received, ..self.exchange.stats() }
    }
}
