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

use super::packet::{Packet, PathChange};
use super::port::{Arrival, Port};
use super::sockets::Sockets;
use super::transport::TransportUdp;

impl<S: Sockets> TransportUdp<S> {
    /// A packet with the session of the peer in `slot` has come to a server from another address than that peer's.
    pub(super) fn on_other_path(&mut self, slot: usize, at: Arrival, packet: Packet<'_>) {
        let peer = &self.peers[slot];
        let is_same_machine = at.path.remote.ip() == peer.path.remote.ip();
        let change = if is_same_machine { PathChange::Port } else { PathChange::Address };
        let expected = self.handshaker.path_challenge(at.path.remote, peer.connection.session, peer.moves);
        let expected = change.mark(expected);
        match packet {
            Packet::PathResponse { challenge, secret } if challenge == expected && secret == peer.connection.secret => {
                self.follow(slot, at, change);
            }
            // None of these is shorter than the challenge, so a forger's victim gets no more than the forger spent.
            Packet::Data(..) | Packet::Connect { .. } | Packet::Goodbye { .. } => {
                self.answer_as(slot, at.path, Packet::PathChallenge { challenge: expected }, at.now);
            }
            _ => {}
        }
    }

    fn follow(&mut self, slot: usize, at: Arrival, change: PathChange) {
        let peer = &mut self.peers[slot];
        if let Port::Server(port) = &mut self.ports[peer.socket] {
            port.remove(slot, peer.connection.session, peer.path.remote);
            port.insert(slot, peer.connection.session, at.path.remote);
        }
        peer.path = at.path;
        peer.moves += 1;
        peer.connection.on_moved(change, at.now);
        self.dirty.add(slot);
    }

    /// The address is the same, but the sockets below have begun to carry this peer's datagrams another way.
    #[cfg(feature = "secure")]
    pub(crate) fn on_rerouted(&mut self, id: crate::transport::PeerId, now: std::time::Instant) {
        if let Some(peer) = self.peer_mut(id) {
            peer.connection.on_new_path(PathChange::Address, now);
            self.dirty.add(id.slot());
        }
    }
}
