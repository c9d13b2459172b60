//! Who may come in. Anyone can put any sender's address on a datagram, so a client must first show that it can
//! *receive* at its address.
//!
//! ```text
//! client                              server
//!   Connect (no cookie)   21 bytes ──▶   remembers nothing
//!                      ◀── 21 bytes      Challenge (cookie, secret)
//!   Connect (cookie)      21 bytes ──▶   works the cookie out again: it matches, so now there is a peer
//!                      ◀──               Data
//! ```
//!
//! A forged request thus costs the server no memory, and sends its victim no more bytes than the forger spent. The
//! secret is for later, if the client's address changes.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddr;
use std::time::Duration;

use super::packet::{Packet, Secret, Session};

/// Cookies change this often, and the last one is still taken. A client with an older one is simply challenged again.
const COOKIE_LASTS: Duration = Duration::from_secs(30);
const ENDED_REMEMBERED: usize = 256;

/// A stranger's request to come in.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub from: SocketAddr,
    pub session: Session,
    pub cookie: u64,
}

/// How things stand at the socket that a request has come to.
#[derive(Clone, Copy, Debug)]
pub struct Door {
    pub is_listening: bool,
    pub is_full: bool,
    /// The session that the request's address has now, if any. A client that has restarted takes over its place.
    pub replaces: Option<Session>,
}

impl Door {
    /// Why there is no place for the newcomer, if there is none.
    pub fn refusal(self) -> Option<Packet<'static>> {
        if !self.is_listening {
            return Some(Packet::NotListening);
        }
        if self.is_full && self.replaces.is_none() {
            return Some(Packet::Full);
        }
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Admit,
    /// Send this, and remember nothing.
    Answer(Packet<'static>),
    Ignore,
}

#[derive(Debug, Default)]
pub struct Handshaker {
    /// A hash function with a random key, which outsiders therefore cannot compute.
    key: RandomState,
    sessions_made: u64,
    ended: VecDeque<Session>,
}

impl Handshaker {
    /// The server's whole side of the handshake. It takes `&self`, so no request can make it remember anything.
    pub fn decide(&self, request: Request, door: Door, uptime: Duration) -> Decision {
        if let Some(refusal) = door.refusal() {
            return Decision::Answer(refusal);
        }
        let current = self.cookie(request, door, uptime);
        let previous = self.cookie(request, door, uptime.saturating_sub(COOKIE_LASTS));
        if request.cookie != current && request.cookie != previous {
            let secret = self.secret(request.from, request.session);
            return Decision::Answer(Packet::Challenge { cookie: current, secret });
        }
        if self.ended.contains(&request.session) {
            return Decision::Ignore;
        }
        Decision::Admit
    }

    /// With the session that it `replaces` in the cookie, a late packet of a client's old self cannot take its place back.
    fn cookie(&self, request: Request, door: Door, uptime: Duration) -> u64 {
        let period = uptime.as_secs() / COOKIE_LASTS.as_secs();
        self.key.hash_one((request.from, request.session, door.replaces, period))
    }

    pub fn new_session(&mut self) -> Session {
        self.sessions_made += 1;
        Session(self.key.hash_one(self.sessions_made) as u32)
    }

    pub fn secret(&self, from: SocketAddr, session: Session) -> Secret {
        Secret(self.key.hash_one(("secret", from, session)))
    }

    /// What a client must send back from a new address. It is good for that address, and for that one move.
    pub fn path_challenge(&self, from: SocketAddr, session: Session, moves_so_far: u64) -> u32 {
        self.key.hash_one(("path", from, session, moves_so_far)) as u32
    }

    /// Notes a session that is over, so that a late copy of its `Connect` does not raise a ghost.
    pub fn note_ended(&mut self, session: Session) {
        self.ended.truncate(ENDED_REMEMBERED - 1);
        self.ended.push_front(session);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPEN: Door = Door { is_listening: true, is_full: false, replaces: None };

    /// A request with the cookie that its first try was given.
    fn second_try(handshaker: &Handshaker, door: Door) -> Request {
        let first = Request { from: ([192, 0, 2, 1], 5000).into(), session: Session(7), cookie: 0 };
        let Decision::Answer(Packet::Challenge { cookie, .. }) = handshaker.decide(first, door, Duration::ZERO) else {
            panic!("a first try is challenged");
        };
        Request { cookie, ..first }
    }

    #[test]
    fn a_cookie_admits_its_own_address_for_two_periods_and_until_its_session_ends() {
        let mut handshaker = Handshaker::default();
        let request = second_try(&handshaker, OPEN);
        let elsewhere = Request { from: ([192, 0, 2, 2], 5000).into(), ..request };
        assert_eq!(handshaker.decide(request, OPEN, COOKIE_LASTS), Decision::Admit);
        assert_ne!(handshaker.decide(request, OPEN, 2 * COOKIE_LASTS), Decision::Admit);
        assert_ne!(handshaker.decide(elsewhere, OPEN, Duration::ZERO), Decision::Admit);
        handshaker.note_ended(request.session);
        assert_eq!(handshaker.decide(request, OPEN, Duration::ZERO), Decision::Ignore);
    }

    #[test]
    fn a_full_server_takes_only_a_client_that_replaces_its_old_self() {
        let handshaker = Handshaker::default();
        let full = Door { is_full: true, ..OPEN };
        let restarted = Door { replaces: Some(Session(6)), ..full };
        let request = second_try(&handshaker, restarted);
        assert_eq!(handshaker.decide(request, full, Duration::ZERO), Decision::Answer(Packet::Full));
        assert_eq!(handshaker.decide(request, restarted, Duration::ZERO), Decision::Admit);
    }
}
