//! Following a client to a new address, as when its router changes its port.
//!
//! ```text
//! client, at a new address                 server
//!   Data                              ──▶    knows the session, and not the address: drops it, and remembers nothing
//!                                     ◀──    PathChallenge (challenge)
//!   PathResponse (challenge, secret)  ──▶    moves the connection; both ends resend what was on its way
//! ```
//!
//! The secret shows that it is the same client, which a guessed session does not. The challenge shows that it receives at
//! the new address now, which a replayed packet does not. Until both have come, the connection goes on as it was.

use std::time::Instant;

use super::packet::{Packet, PathChange};
use super::sockets::Sockets;
use super::transport::{Port, TransportUdp};
use crate::sys::Path;

impl<S: Sockets> TransportUdp<S> {
    /// A packet with the session of the peer in `slot` has come to a server over another `path` than that peer's.
    pub(super) fn on_other_path(&mut self, slot: usize, path: Path, packet: Packet<'_>, now: Instant) {
        let peer = &mut self.peers[slot];
        let (socket, session, own_secret) = (peer.socket, peer.connection.session, peer.connection.secret);
        let change = if path.remote.ip() == peer.path.remote.ip() { PathChange::Port } else { PathChange::Address };
        let expected = change.mark(self.handshaker.path_challenge(path.remote, session, peer.moves));
        match packet {
            Packet::PathResponse { challenge, secret } if challenge == expected && secret == own_secret => {
                if let Port::Server { by_address, .. } = &mut self.ports[socket] {
                    if by_address.get(&peer.path.remote) == Some(&slot) {
                        by_address.remove(&peer.path.remote);
                    }
                    by_address.insert(path.remote, slot);
                }
                peer.path = path;
                peer.moves += 1;
                peer.connection.on_moved(change, now);
                self.dirty.add(slot);
            }
            // None of these is shorter than the challenge, so a forger's victim gets no more than the forger spent.
            Packet::Data(..) | Packet::Connect { .. } | Packet::Goodbye { .. } => {
                self.answer_as(slot, path, Packet::PathChallenge { challenge: expected });
            }
            _ => {}
        }
    }
}
