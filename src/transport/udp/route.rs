//! From a socket to a connection: reading datagrams, and finding whose each is.

use std::io;
use std::time::Instant;

use super::connection::News;
use super::layer::Inbound;
use super::packet::{Packet, Session, VERSION};
use super::port::{Arrival, Port};
use super::sockets::Sockets;
use super::transport::{OnEvent, TransportUdp};
use crate::transport::Event;

/// Datagrams from one socket in one turn, beside one for each peer on it. A flood must not stop the game's clock.
const READS_PER_TURN: usize = 256;

impl<S: Sockets> TransportUdp<S> {
    /// Reads a socket until it is empty, or has had its share of this turn.
    pub(super) fn read(&mut self, socket: usize, now: Instant, on_event: OnEvent<'_>) {
        let share = match self.ports.get(socket) {
            Some(Port::Server(port)) => READS_PER_TURN + port.peers(),
            _ => READS_PER_TURN,
        };
        // These two are lent out, because the packets borrow from them while `self` changes.
        let mut batch = std::mem::take(&mut self.inbox);
        let mut room = std::mem::take(&mut self.layer_room);
        let mut reads = 0;
        while let Some(port) = self.ports.get_mut(socket) {
            if reads >= share {
                // No new event will come for what is left, so we must remember it.
                self.readable.add(socket);
                break;
            }
            match self.sockets.recv_batch(socket, &mut batch) {
                Ok(()) => {}
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => batch.set_empty(),
                Err(error) => {
                    port.note(&error);
                    reads += 1;
                    continue;
                }
            }
            for (path, datagram) in batch.datagrams() {
                self.route(Arrival { socket, path, now }, datagram, &mut room, on_event);
                reads += 1;
            }
            if batch.is_last {
                // Only now, because the error overtakes the last datagrams that the server sent.
                self.act_on_refusal(socket, now);
                break;
            }
        }
        self.inbox = batch;
        self.layer_room = room;
    }

    fn act_on_refusal(&mut self, socket: usize, now: Instant) {
        if let Some(slot) = self.ports.get_mut(socket).and_then(Port::take_refused) {
            self.layer.on_refused(&mut self.peers[slot], now);
            self.dirty.add(slot);
        }
    }

    fn route(&mut self, at: Arrival, datagram: &[u8], room: &mut Vec<u8>, on_event: OnEvent<'_>) {
        let Some(session) = Session::of(datagram) else { return };
        let slot = self.slot_of(at.socket, session);
        let peer = slot.map(|slot| &mut self.peers[slot]);
        let packet = match self.layer.open(datagram, room, peer, at) {
            Some(Inbound::Packet(packet)) => packet,
            Some(Inbound::Vetted) => return self.admit_if_room(at, session, on_event),
            None => return,
        };
        match (slot, packet) {
            (_, Packet::Connect { version, .. }) if version != VERSION => {
                self.answer(at.socket, at.path, session, Packet::WrongVersion { version: VERSION });
            }
            (Some(slot), _) if self.peers[slot].is_elsewhere(at.path) => self.on_other_path(slot, at, packet),
            (Some(slot), _) => self.hand_over(slot, packet, datagram.len(), at.now, on_event),
            (None, Packet::Data(..) | Packet::Goodbye { .. }) => self.answer(at.socket, at.path, session, Packet::Gone),
            (None, _) => self.on_stranger(at, session, packet, on_event),
        }
    }

    fn slot_of(&self, socket: usize, session: Session) -> Option<usize> {
        match self.ports.get(socket)? {
            Port::Server(port) => port.slot_of(session),
            &Port::Client { slot, .. } => (self.peers[slot].connection.session == session).then_some(slot),
        }
    }

    /// Gives a packet to its connection, and what that makes of it to the game. Its datagram was `size` bytes long.
    fn hand_over(&mut self, slot: usize, packet: Packet<'_>, size: usize, now: Instant, on_event: OnEvent<'_>) {
        let peer = &mut self.peers[slot];
        peer.bytes_received += size as u64;
        peer.connection.receive(packet, now, |news| match news {
            News::Connected => {
                on_event(Event::Connected { peer: peer.id, client_port: peer.client_port, remote: peer.path.remote });
            }
            News::Message(delivery, bytes) => on_event(Event::Message { peer: peer.id, delivery, bytes }),
        });
        if peer.connection.is_ack_urgent() {
            self.transmit(slot, 1, now);
        }
        self.dirty.add(slot);
    }
}
