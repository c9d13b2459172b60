//! Many connections behind the [`Transport`] trait. A turn of the loop is one `receive` and one `flush`.

use std::io;
use std::net::SocketAddr;
use std::ops::Range;
use std::time::Instant;

use slab::Slab;

use super::clock::Clock;
use super::connection::Connection;
use super::handshake::Handshaker;
use super::layer::{Layer, Plain};
use super::outbox::Outbox;
use super::packet::{Packet, Session};
use super::peer::{Peer, Side};
use super::port::{Port, ServerPort};
use super::sockets::{MioSockets, Sockets};
use super::worklist::Worklist;
use crate::sys::{Batch, Path, timer_resolution};
use crate::transport::pause::PauseDetector;
use crate::transport::{
    Config, Delivery, Event, PeerId, SendError, Stats, Timers, Transport, TransportKind, check_length, earliest,
};

/// Datagrams to one peer in one flush. The rest go next turn, after the others have had theirs.
/// Together they stay under the 64 KiB that one system call can carry.
const SENDS_PER_TURN: usize = 54;

pub(super) type OnEvent<'a> = &'a mut dyn FnMut(Event<'_>);

/// Connections over UDP. See the [module](super) for how they work.
#[derive(Debug)]
pub struct TransportUdp<S: Sockets = MioSockets> {
    pub(crate) sockets: S,
    pub(super) config: Config,
    pub(super) ports: Slab<Port>,
    pub(super) peers: Slab<Peer>,
    pub(super) handshaker: Handshaker,
    pub(super) layer: Box<dyn Layer>,
    /// Sockets that may have more to read.
    pub(super) readable: Worklist,
    /// Peers that may have something to send.
    pub(super) dirty: Worklist,
    /// Peers whose end the game has yet to be told.
    ended: Worklist,
    timers: Timers,
    pub(super) pauses: PauseDetector,
    pub(super) clock: Clock,
    // Buffers, which are kept so that a turn allocates nothing.
    outbox: Outbox,
    pub(super) inbox: Batch,
    pub(super) layer_room: Vec<u8>,
}

impl TransportUdp {
    /// A transport on the system's sockets. It needs one of `tokens` to listen, and one for each `connect`.
    pub fn new(registry: &mio::Registry, tokens: Range<usize>, config: Config) -> io::Result<Self> {
        timer_resolution::ask_for_milliseconds();
        let sockets = MioSockets::new(registry, tokens)?;
        Ok(Self::over(sockets, config))
    }
}

impl<S: Sockets> TransportUdp<S> {
    /// The same transport on other sockets, such as a simulator's.
    pub fn over(sockets: S, config: Config) -> Self {
        Self {
            sockets,
            config,
            ports: Slab::new(),
            peers: Slab::new(),
            handshaker: Handshaker::default(),
            layer: Box::new(Plain),
            readable: Worklist::default(),
            dirty: Worklist::default(),
            ended: Worklist::default(),
            timers: Timers::default(),
            pauses: PauseDetector::default(),
            clock: Clock::default(),
            outbox: Outbox::default(),
            inbox: Batch::default(),
            layer_room: Vec::new(),
        }
    }

    /// Sends up to `most` datagrams for one peer, and returns whether that was all that it had.
    pub(super) fn transmit(&mut self, slot: usize, most: usize, now: Instant) -> bool {
        let peer = &mut self.peers[slot];
        let is_all = self.outbox.fill(peer, &mut *self.layer, most, now);
        for (datagrams, size) in self.outbox.runs() {
            if let Err(error) = self.sockets.send_along(peer.socket, datagrams, size, peer.path) {
                self.ports[peer.socket].note(&error);
                self.readable.add(peer.socket);
            }
        }
        is_all
    }

    /// Sends a packet that belongs to no connection. If it is lost, the other end asks again.
    pub(super) fn answer(&mut self, socket: usize, path: Path, session: Session, packet: Packet<'_>) {
        let datagram = self.outbox.single(packet, session);
        let _ = self.sockets.send_along(socket, datagram, datagram.len(), path);
    }

    /// The same in the name of the connection in `slot`.
    pub(super) fn answer_as(&mut self, slot: usize, path: Path, packet: Packet<'_>, now: Instant) {
        let peer = &mut self.peers[slot];
        let datagram = self.outbox.single(packet, peer.connection.session);
        self.layer.wrap(peer, datagram, 0, now);
        if !datagram.is_empty() {
            let _ = self.sockets.send_along(peer.socket, datagram, datagram.len(), path);
        }
    }

    /// The id that the next peer will have.
    pub(super) fn vacant_id(&self) -> PeerId {
        PeerId::new(TransportKind::Udp, self.peers.vacant_key())
    }

    pub(super) fn peer_mut(&mut self, id: PeerId) -> Option<&mut Peer> {
        self.peers.get_mut(id.slot()).filter(|peer| peer.id == id)
    }

    /// When the next peer's timer rings.
    fn next_timer(&self) -> Option<Instant> {
        if self.peers.is_empty() { None } else { self.timers.next_deadline() }
    }

    /// If this turn is very late, the time that was lost is not counted against the peers.
    fn excuse_pause(&mut self, now: Instant) {
        let Some(pause) = self.pauses.turn(self.next_timer(), now) else { return };
        for (_, peer) in &mut self.peers {
            peer.connection.excuse(pause, now);
        }
    }

    fn run_timers(&mut self, now: Instant) {
        while let Some(slot) = self.timers.pop_due(now) {
            if let Some(peer) = self.peers.get_mut(slot) {
                peer.connection.advance(now);
                self.dirty.add(slot);
            }
        }
    }
}

impl<S: Sockets> Transport for TransportUdp<S> {
    fn listen(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        let socket = self.ports.vacant_key();
        let address = self.sockets.bind(socket, address)?;
        self.ports.insert(Port::Server(ServerPort::listening()));
        Ok(address)
    }

    fn stop_listening(&mut self) {
        self.ports.retain(|socket, port| {
            let Port::Server(port) = port else { return true };
            port.is_listening = false;
            if !port.is_needed() {
                self.sockets.close(socket);
            }
            port.is_needed()
        });
    }

    fn connect(&mut self, server: SocketAddr, now: Instant) -> io::Result<PeerId> {
        self.clock.note(now);
        let socket = self.ports.vacant_key();
        let local = self.sockets.connect(socket, server)?;
        let id = self.vacant_id();
        self.ports.insert(Port::Client { slot: id.slot(), is_refused: false });
        let session = self.handshaker.new_session();
        let connection = Connection::to_server(session, self.config, now);
        self.add_peer(Peer::new(id, Side::Client, connection, socket, server.into(), local.port()));
        Ok(id)
    }

    fn disconnect(&mut self, id: PeerId, _: Instant) {
        if let Some(peer) = self.peer_mut(id) {
            peer.connection.close();
            self.dirty.add(id.slot());
        }
    }

    #[inline]
    fn send(&mut self, id: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        check_length(message)?;
        let peer = self.peer_mut(id).ok_or(SendError::NotConnected)?;
        let outcome = peer.connection.send(delivery, message);
        self.dirty.add(id.slot());
        outcome
    }

    fn receive(&mut self, ready: &mio::Events, now: Instant, on_event: &mut dyn FnMut(Event<'_>)) {
        self.excuse_pause(now);
        self.clock.note(now);
        self.layer.advance(now);
        // An end is told in the turn after it was found, whose `now` shows if we were paused in the middle of that one.
        while let Some(slot) = self.ended.pop() {
            self.remove_if_ended(slot, now, on_event);
        }
        self.sockets.ready(ready, &mut |socket| self.readable.add(socket));
        for _ in 0..self.readable.len() {
            if let Some(socket) = self.readable.pop() {
                self.read(socket, now, on_event);
            }
        }
        // Timers run after reading, so that a loop that was held up does not blame its peers for the silence.
        self.run_timers(now);
    }

    fn flush(&mut self, now: Instant) {
        self.clock.note(now);
        for _ in 0..self.dirty.len() {
            let Some(slot) = self.dirty.pop() else { break };
            if !self.peers.contains(slot) {
                continue;
            }
            let is_all = self.transmit(slot, SENDS_PER_TURN, now);
            if !is_all {
                self.dirty.add(slot);
                continue;
            }
            match self.peers[slot].connection.deadline() {
                Some(deadline) => self.timers.ring_by(slot, self.clock.next_step(deadline)),
                None => self.ended.add(slot),
            }
        }
    }

    fn next_deadline(&self) -> Option<Instant> {
        let has_work = self.readable.len() + self.dirty.len() + self.ended.len() > 0;
        if has_work {
            return self.clock.latest();
        }
        earliest([self.next_timer(), self.layer.next_deadline()])
    }

    fn peers(&self) -> Vec<PeerId> {
        let peers = self.peers.iter().map(|(_, peer)| peer);
        peers.filter(|peer| peer.connection.is_connected()).map(|peer| peer.id).collect()
    }

    fn stats(&self, id: PeerId) -> Option<Stats> {
        let peer = self.peers.get(id.slot()).filter(|peer| peer.id == id)?;
        Some(peer.stats())
    }
}
