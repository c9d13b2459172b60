//! Many connections behind the [`Transport`] trait: a server's share one socket, and each client's has its own.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::ops::Range;
use std::time::{Duration, Instant};

use slab::Slab;

use super::connection::Connection;
use super::exchange::TIMER_STEP;
use super::handshake::Handshaker;
use super::key_exchange::{KeyExchange, Security};
use super::packet::Session;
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

/// Connections over UDP. See the [module](super) for how they work.
#[derive(Debug)]
pub struct TransportUdp<S: Sockets = MioSockets> {
    pub(crate) sockets: S,
    pub(super) config: Config,
    /// What each socket is for.
    pub(super) ports: Slab<Port>,
    pub(super) peers: Slab<Peer>,
    pub(super) handshaker: Handshaker,
    /// Only a secure transport has this, and each of its peers has a `security`.
    pub(super) key_exchange: Option<KeyExchange>,
    /// Sockets that may have more to read, peers that may have something to send, and peers whose end is not yet told.
    pub(super) readable: Worklist,
    pub(super) dirty: Worklist,
    ended: Worklist,
    timers: Timers,
    pub(super) pauses: PauseDetector,
    /// The first and the latest time that we were told.
    clock: Option<(Instant, Instant)>,
    body: Vec<u8>,
    /// One peer's datagrams end to end, and the size of each.
    pub(super) batch: Vec<u8>,
    sizes: Vec<usize>,
    pub(super) received: Batch,
}

#[derive(Debug)]
pub(super) enum Port {
    /// UDP has no `accept`: a datagram's session and its sender's address are all that tell a server's peers apart.
    Server {
        is_listening: bool,
        by_session: HashMap<Session, usize>,
        by_address: HashMap<SocketAddr, usize>,
    },
    Client {
        slot: usize,
        is_refused: bool,
    },
}

#[derive(Debug)]
pub(super) struct Peer {
    pub id: PeerId,
    pub socket: usize,
    pub path: Path,
    /// How often its address has changed.
    pub moves: u64,
    pub client_port: u16,
    pub connection: Connection,
    pub security: Option<Box<Security>>,
}

impl TransportUdp {
    /// A transport on the system's sockets. It needs one of `tokens` to listen, and one for each `connect`.
    pub fn new(registry: &mio::Registry, tokens: Range<usize>, config: Config) -> io::Result<Self> {
        timer_resolution::ask_for_milliseconds();
        Ok(Self::over(MioSockets::new(registry, tokens)?, config))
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
            key_exchange: None,
            readable: Worklist::default(),
            dirty: Worklist::default(),
            ended: Worklist::default(),
            timers: Timers::default(),
            pauses: PauseDetector::default(),
            clock: None,
            body: Vec::new(),
            batch: Vec::new(),
            sizes: Vec::new(),
            received: Batch::default(),
        }
    }

    /// Makes every connection secure, as a server and as a client. Call it first.
    #[cfg(feature = "secure")]
    pub fn with_code(self, code: &crate::transport::Code) -> Self {
        assert!(self.ports.is_empty(), "a transport takes its code before it listens or connects");
        Self { key_exchange: Some(KeyExchange::new(crate::transport::secure::Key::new(code))), ..self }
    }

    /// The sockets below have begun to carry this peer's datagrams another way.
    #[cfg(feature = "secure")]
    pub(crate) fn on_rerouted(&mut self, id: PeerId, now: Instant) {
        if let Some(peer) = self.peer_mut(id) {
            peer.connection.on_new_path(super::packet::PathChange::Address, now);
            self.dirty.add(id.slot());
        }
    }

    pub(super) fn add_peer(
        &mut self,
        socket: usize,
        path: Path,
        port: u16,
        connection: Connection,
        security: Option<Box<Security>>,
    ) -> PeerId {
        if self.peers.is_empty() {
            // With no peers, nobody had to give us turns.
            self.pauses = PauseDetector::default();
        }
        let id = PeerId::new(TransportKind::Udp, self.peers.vacant_key());
        self.dirty.add(self.peers.insert(Peer { id, socket, path, moves: 0, client_port: port, connection, security }));
        id
    }

    /// Sends up to `most` datagrams for one peer, and returns whether that was all that it had.
    pub(super) fn transmit(&mut self, slot: usize, most: usize, now: Instant) -> bool {
        self.believe_refusal(slot, now);
        let peer = &mut self.peers[slot];
        self.batch.clear();
        self.sizes.clear();
        let mut end = 0;
        while self.sizes.len() < most && peer.connection.transmit(&mut self.body, &mut self.batch, now) {
            if let Some(security) = &mut peer.security {
                self.body.clear();
                self.body.extend(self.batch.drain(end..));
                security.protect(&self.body, peer.connection.session, &mut self.batch);
                peer.connection.bytes_sent += (self.batch.len() - end - self.body.len()) as u64;
            }
            self.sizes.push(self.batch.len() - end);
            end = self.batch.len();
        }
        let mut rest = &self.batch[..];
        for run in self.sizes.chunk_by(|a, b| a == b) {
            let datagrams;
            (datagrams, rest) = rest.split_at(run[0] * run.len());
            if let Err(error) = self.sockets.send_along(peer.socket, datagrams, run[0], peer.path) {
                self.ports[peer.socket].note(&error);
                self.readable.add(peer.socket);
            }
        }
        self.sizes.len() < most
    }

    /// Notes the time, and returns how long this transport has been running.
    pub(super) fn uptime(&mut self, now: Instant) -> Duration {
        let (first, latest) = self.clock.get_or_insert((now, now));
        *latest = now;
        now - *first
    }

    fn set_timer(&mut self, slot: usize, at: Instant) {
        let first = self.clock.map_or(at, |(first, _)| first);
        let step = TIMER_STEP.as_nanos() as u64;
        self.timers
            .ring_by(slot, first + Duration::from_nanos(((at - first).as_nanos() as u64).next_multiple_of(step)));
    }

    fn peer_mut(&mut self, id: PeerId) -> Option<&mut Peer> {
        self.peers.get_mut(id.slot()).filter(|peer| peer.id == id)
    }
}

impl Port {
    /// A closed port comes back as an error on whichever call is next. A server cannot tell whose port it was.
    pub(super) fn note(&mut self, error: &io::Error) {
        if let Self::Client { is_refused, .. } = self {
            *is_refused |= error.kind() == io::ErrorKind::ConnectionRefused;
        }
    }
}

impl<S: Sockets> Transport for TransportUdp<S> {
    fn listen(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        let address = self.sockets.bind(self.ports.vacant_key(), address)?;
        self.ports.insert(Port::Server { is_listening: true, by_session: HashMap::new(), by_address: HashMap::new() });
        Ok(address)
    }

    fn stop_listening(&mut self) {
        // The peers still need the socket, so it stays until the last of them has gone.
        self.ports.retain(|socket, port| {
            let Port::Server { is_listening, by_session, .. } = port else { return true };
            *is_listening = false;
            if by_session.is_empty() {
                self.sockets.close(socket);
            }
            !by_session.is_empty()
        });
    }

    fn connect(&mut self, server: SocketAddr, now: Instant) -> io::Result<PeerId> {
        self.uptime(now);
        let local = self.sockets.connect(self.ports.vacant_key(), server)?;
        let socket = self.ports.insert(Port::Client { slot: self.peers.vacant_key(), is_refused: false });
        let connection = Connection::to_server(self.handshaker.new_session(), self.config, now);
        let security = self.key_exchange.as_ref().map(|_| Box::default());
        Ok(self.add_peer(socket, server.into(), local.port(), connection, security))
    }

    fn disconnect(&mut self, id: PeerId, _: Instant) {
        if let Some(peer) = self.peer_mut(id) {
            // Whoever gives up on a connect has no time to see a refusal proved false.
            let refusal = peer.security.as_ref().and_then(|security| security.refusal);
            if let Some((_, reason)) = refusal.filter(|_| peer.connection.is_idle_and_connecting()) {
                peer.connection.end(reason);
            }
            peer.connection.close();
            self.dirty.add(id.slot());
        }
    }

    #[inline]
    fn send(&mut self, id: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        check_length(message)?;
        let outcome = self.peer_mut(id).ok_or(SendError::NotConnected)?.connection.send(delivery, message);
        self.dirty.add(id.slot());
        outcome
    }

    fn receive(&mut self, ready: &mio::Events, now: Instant, on_event: &mut dyn FnMut(Event<'_>)) {
        let due = self.timers.next_deadline().filter(|_| !self.peers.is_empty());
        if let Some(pause) = self.pauses.turn(due, now) {
            self.peers.iter_mut().for_each(|(_, peer)| peer.connection.excuse(pause, now));
        }
        self.uptime(now);
        if let Some(exchange) = &mut self.key_exchange {
            exchange.expire(now);
        }
        // An end is told in the turn after it was found, whose `now` shows if we were paused in the middle of that one.
        while let Some(slot) = self.ended.pop() {
            self.remove_if_ended(slot, on_event);
        }
        self.sockets.ready(ready, &mut |socket| self.readable.add(socket));
        for _ in 0..self.readable.len() {
            if let Some(socket) = self.readable.pop() {
                self.read(socket, now, on_event);
            }
        }
        // Timers run after reading, so that a loop that was held up does not blame its peers for the silence.
        while let Some(slot) = self.timers.pop_due(now) {
            if self.peers.contains(slot) {
                self.believe_refusal(slot, now);
                self.peers[slot].connection.advance(now);
                self.dirty.add(slot);
            }
        }
    }

    fn flush(&mut self, now: Instant) {
        self.uptime(now);
        for _ in 0..self.dirty.len() {
            let Some(slot) = self.dirty.pop().filter(|&slot| self.peers.contains(slot)) else { continue };
            if !self.transmit(slot, SENDS_PER_TURN, now) {
                self.dirty.add(slot);
            } else if let Some(at) = self.peers[slot].connection.deadline() {
                self.set_timer(slot, at);
            } else {
                self.ended.add(slot);
            }
        }
    }

    fn next_deadline(&self) -> Option<Instant> {
        if self.readable.len() + self.dirty.len() + self.ended.len() > 0 {
            return self.clock.map(|(_, latest)| latest);
        }
        let half_open = self.key_exchange.as_ref().and_then(KeyExchange::next_expiry);
        earliest([self.timers.next_deadline().filter(|_| !self.peers.is_empty()), half_open])
    }

    fn peers(&self) -> Vec<PeerId> {
        self.peers.iter().filter(|(_, peer)| peer.connection.is_connected()).map(|(_, peer)| peer.id).collect()
    }

    fn stats(&self, id: PeerId) -> Option<Stats> {
        self.peers.get(id.slot()).filter(|peer| peer.id == id).map(|peer| peer.connection.stats())
    }
}
