//! Letting newcomers in, as `handshake.rs` decides, and removing those who have left.

use std::io;
use std::time::Instant;

use super::connection::Connection;
use super::handshake::{Decision, Door, Request};
use super::packet::{Packet, Session};
use super::peer::{Peer, Side};
use super::port::{Arrival, Port};
use super::sockets::Sockets;
use super::transport::{OnEvent, TransportUdp};
use crate::transport::pause::PauseDetector;
use crate::transport::{DisconnectReason, Event};

impl<S: Sockets> TransportUdp<S> {
    /// A packet of no connection has come, which may be a request to come in.
    pub(super) fn on_stranger(&mut self, at: Arrival, session: Session, packet: Packet<'_>, on_event: OnEvent<'_>) {
        let Some(cookie) = packet.cookie_of_request() else { return };
        let Some(door) = self.door(at) else { return };
        let request = Request { from: at.path.remote, session, cookie };
        let mut decision = self.handshaker.decide(request, door, self.clock.uptime(at.now));
        if decision == Decision::Admit {
            let secret = self.handshaker.secret(request.from, session);
            decision = self.layer.vet(packet, request, secret, at.now);
        }
        match decision {
            Decision::Admit => self.admit(at, session, on_event),
            Decision::Answer(answer) => self.answer(at.socket, at.path, session, answer),
            Decision::Ignore => {}
        }
    }

    pub(super) fn admit_if_room(&mut self, at: Arrival, session: Session, on_event: OnEvent<'_>) {
        let Some(door) = self.door(at) else { return };
        match door.refusal() {
            Some(refusal) => self.answer(at.socket, at.path, session, refusal),
            None => self.admit(at, session, on_event),
        }
    }

    /// How things stand for this newcomer, if it has come to a server's socket.
    fn door(&self, at: Arrival) -> Option<Door> {
        let Port::Server(port) = self.ports.get(at.socket)? else { return None };
        let old_self = port.slot_at(at.path.remote);
        Some(Door {
            is_listening: port.is_listening,
            is_full: port.peers() >= self.config.max_peers,
            replaces: old_self.map(|slot| self.peers[slot].connection.session),
        })
    }

    /// Makes a peer, in place of any that had its address.
    fn admit(&mut self, at: Arrival, session: Session, on_event: OnEvent<'_>) {
        let from = at.path.remote;
        if let Port::Server(port) = &self.ports[at.socket]
            && let Some(old_self) = port.slot_at(from)
        {
            self.peers[old_self].connection.end(DisconnectReason::Io(io::ErrorKind::ConnectionReset));
            self.remove_if_ended(old_self, at.now, on_event);
        }
        let id = self.vacant_id();
        let secret = self.handshaker.secret(from, session);
        let connection = Connection::from_client(session, secret, self.config, at.now);
        self.add_peer(Peer::new(id, Side::Server, connection, at.socket, at.path, from.port()));
        if let Port::Server(port) = &mut self.ports[at.socket] {
            port.insert(id.slot(), session, from);
        }
        on_event(Event::Connected { peer: id, client_port: from.port(), remote: from });
    }

    pub(super) fn add_peer(&mut self, peer: Peer) {
        if self.peers.is_empty() {
            // With no peers, nobody had to give us turns.
            self.pauses = PauseDetector::default();
        }
        self.layer.on_added(&peer);
        let slot = self.peers.insert(peer);
        self.dirty.add(slot);
    }

    pub(super) fn remove_if_ended(&mut self, slot: usize, now: Instant, on_event: OnEvent<'_>) {
        let Some(peer) = self.peers.get(slot) else { return };
        let Some(reason) = peer.connection.ended() else { return };
        // This answers a goodbye, and spares a peer that we dropped the wait for its timeout.
        self.answer_as(slot, peer.path, Packet::Gone, now);

        let peer = self.peers.remove(slot);
        let is_socket_needed = match &mut self.ports[peer.socket] {
            Port::Server(port) => {
                self.handshaker.note_ended(peer.connection.session);
                port.remove(slot, peer.connection.session, peer.path.remote);
                port.is_needed()
            }
            Port::Client { .. } => false,
        };
        if !is_socket_needed {
            self.ports.remove(peer.socket);
            self.sockets.close(peer.socket);
        }

        let reason = self.layer.on_removed(&peer, reason);
        let reason = self.pauses.explain(reason);
        on_event(Event::Disconnected { peer: peer.id, reason });
    }
}
