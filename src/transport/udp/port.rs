//! What each socket is for. A server's peers share one, and a client's connection has its own.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use super::packet::Session;
use crate::sys::Path;

/// Where and when a datagram came.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub socket: usize,
    pub path: Path,
    pub now: Instant,
}

#[derive(Debug)]
pub enum Port {
    Server(ServerPort),
    Client {
        /// Where its one peer is among the transport's.
        slot: usize,
        /// The system has said that nothing listens at the server's address.
        is_refused: bool,
    },
}

impl Port {
    /// A closed port comes back as an error on whichever call is next. A server cannot tell whose port it was.
    pub fn note(&mut self, error: &io::Error) {
        if let Self::Client { is_refused, .. } = self
            && error.kind() == io::ErrorKind::ConnectionRefused
        {
            *is_refused = true;
        }
    }

    /// The slot of a client that has been refused since the last call.
    pub fn take_refused(&mut self) -> Option<usize> {
        let Self::Client { slot, is_refused } = self else { return None };
        std::mem::take(is_refused).then_some(*slot)
    }
}

/// UDP has no `accept`: a datagram's session and its sender's address are all that tell a server's peers apart.
#[derive(Debug)]
pub struct ServerPort {
    pub is_listening: bool,
    by_session: HashMap<Session, usize>,
    by_address: HashMap<SocketAddr, usize>,
}

impl ServerPort {
    pub fn listening() -> Self {
        Self { is_listening: true, by_session: HashMap::new(), by_address: HashMap::new() }
    }

    pub fn peers(&self) -> usize {
        self.by_session.len()
    }

    /// The peers need the socket, so it stays until the last of them has gone.
    pub fn is_needed(&self) -> bool {
        self.is_listening || self.peers() > 0
    }

    pub fn slot_of(&self, session: Session) -> Option<usize> {
        self.by_session.get(&session).copied()
    }

    pub fn slot_at(&self, address: SocketAddr) -> Option<usize> {
        self.by_address.get(&address).copied()
    }

    pub fn insert(&mut self, slot: usize, session: Session, address: SocketAddr) {
        self.by_session.insert(session, slot);
        self.by_address.insert(address, slot);
    }

    pub fn remove(&mut self, slot: usize, session: Session, address: SocketAddr) {
        self.by_session.remove(&session);
        // Another client may have moved there since.
        if self.slot_at(address) == Some(slot) {
            self.by_address.remove(&address);
        }
    }
}
