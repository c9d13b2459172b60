//! [`TransportTcp`]: messages over TCP, for any number of peers, without ever blocking.
//!
//! Read `framing.rs` for where a message ends, `connection.rs` for one peer's life, and this file for many at once.
//! The one idea: `send` only queues. A peer that will not read fills its own queue and delays nobody else.

mod buffer_pool;
mod connection;
mod framing;
mod kernel_stats;
mod linger;
#[cfg(feature = "secure")]
mod sealed;
#[cfg(feature = "secure")]
mod secure_streams;
mod slow_link;
mod streams;

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::ops::Range;
use std::time::Instant;

use mio::{Events, Registry};
use slab::Slab;

use super::pause::PauseDetector;
use super::{
    Config, Delivery, DisconnectReason, Event, PeerId, SendError, Stats, Timers, Transport, TransportKind,
    check_length, earliest, socket,
};
use crate::sys::timer_resolution;
pub use buffer_pool::BufferPool;
use connection::{Connection, State};
pub use framing::{CODE_NEEDED, Deframer, FRAME_HEADER, append_frame};
pub(crate) use linger::relay_allowance;
#[cfg(feature = "secure")]
pub use secure_streams::{SecureStream, SecureStreams};
pub use streams::{MioStreams, Ready, Stream, Streams};

const READ_BUFFER: usize = 256 << 10;
/// A queue this long is written without waiting for `flush`: a larger batch would save nothing.
const FULL_BATCH: usize = 128 << 10;

/// Length-framed messages over TCP.
///
/// One transport can be a server and a client at once, so this one greets itself:
///
/// ```
/// use socketlab::transport::{Config, Delivery, Event, Transport, TransportTcp};
/// use std::time::Instant;
///
/// let mut poll = mio::Poll::new()?;
/// let mut ready = mio::Events::with_capacity(64);
/// let mut tcp = TransportTcp::new(poll.registry(), 0..1000, Config::default())?;
///
/// let address = tcp.listen("127.0.0.1:0".parse()?)?;
/// let server = tcp.connect(address, Instant::now())?;
/// tcp.send(server, Delivery::Reliable, b"hello")?;
///
/// let mut heard = Vec::new();
/// while heard.is_empty() {
///     let timeout = tcp.next_deadline().map(|at| at.saturating_duration_since(Instant::now()));
///     poll.poll(&mut ready, timeout)?;
///     tcp.receive(&ready, Instant::now(), &mut |event| match event {
///         Event::Connected { peer, remote, .. } => println!("{peer} is {remote}"),
///         Event::Message { bytes, .. } => heard = bytes.to_vec(),
///         Event::Disconnected { peer, reason } => panic!("{peer}: {reason}"),
///     });
///     tcp.flush(Instant::now());
/// }
/// assert_eq!(heard, b"hello");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct TransportTcp<S: Streams = MioStreams> {
    streams: S,
    config: Config,
    /// When to call `accept` next. No new event comes for clients that are already waiting.
    accept_at: Option<Instant>,
    connections: Slab<Connection<S::Stream>>,
    /// Slots with work for the next `receive`, and for the next `flush`. A turn touches only these.
    to_receive: Vec<usize>,
    to_flush: Vec<usize>,
    timers: Timers,
    pauses: PauseDetector,
    read_buffer: Box<[u8]>,
    pool: BufferPool,
    /// The time of the latest call that brought one.
    now: Option<Instant>,
}

impl TransportTcp {
    /// A transport whose sockets use `tokens` of the caller's `Poll`: one for each peer, and one to listen.
    pub fn new(registry: &Registry, tokens: Range<usize>, config: Config) -> io::Result<Self> {
        if tokens.len() < 2 {
            return Err(io::Error::new(ErrorKind::InvalidInput, "a transport needs at least two tokens"));
        }
        timer_resolution::ask_for_milliseconds();
        let streams = MioStreams { registry: registry.try_clone()?, tokens, nodelay: true, listener: None };
        Ok(Self::over(streams, config))
    }

    /// Leaves Nagle's algorithm on, which holds a small write back until the last one is acknowledged.
    /// No game wants that. It is here so that you can measure why.
    pub fn with_nagle(mut self) -> Self {
        self.streams.nodelay = false;
        self
    }
}

impl<S: Streams> TransportTcp<S> {
    /// The same transport on other streams, such as a simulator's.
    pub fn over(streams: S, config: Config) -> Self {
        Self {
            streams,
            config,
            accept_at: None,
            connections: Slab::new(),
            to_receive: Vec::new(),
            to_flush: Vec::new(),
            timers: Timers::default(),
            pauses: PauseDetector::default(),
            read_buffer: vec![0; READ_BUFFER].into(),
            pool: BufferPool::default(),
            now: None,
        }
    }

    /// Makes every connection secure, as a server and as a client. Call it first.
    #[cfg(feature = "secure")]
    pub fn with_code(self, code: &super::Code) -> TransportTcp<SecureStreams<S>> {
        assert!(self.connections.is_empty(), "a transport takes its code before it has peers");
        let streams = SecureStreams { streams: self.streams, key: super::secure::Key::new(code) };
        TransportTcp::over(streams, self.config)
    }

    fn add(&mut self, stream: S::Stream, state: State, now: Instant) -> PeerId {
        if self.connections.is_empty() {
            // With no peers, nobody had to give us turns.
            self.pauses = PauseDetector::default();
        }
        let id = PeerId::new(TransportKind::Tcp, self.connections.vacant_key());
        self.connections.insert(Connection::new(id, stream, state, now));
        self.timers.ring_by(id.slot(), now);
        id
    }

    fn accept(&mut self, now: Instant, on_event: &mut dyn FnMut(Event)) {
        self.accept_at = loop {
            match self.streams.accept(self.connections.vacant_key()) {
                // Closing is all the refusal that TCP has.
                Ok((stream, _)) if self.connections.len() >= self.config.max_peers => self.streams.close(stream),
                Ok((stream, _)) if S::Stream::HAS_HANDSHAKE => {
                    let peer = self.add(stream, State::Connecting, now);
                    self.connections[peer.slot()].is_stranger = true;
                }
                Ok((stream, remote)) => {
                    let peer = self.add(stream, State::Open, now);
                    on_event(Event::Connected { peer, client_port: remote.port(), remote });
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => break None,
                Err(error) if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::ConnectionAborted) => {}
                Err(_) => break Some(now + socket::ACCEPT_RETRY),
            }
        };
    }

    /// Remembers what the poll found ready.
    fn note_readiness(&mut self, events: &Events, now: Instant) {
        self.streams.ready(events, &mut |ready| match ready {
            Ready::Listener => self.accept_at = Some(now),
            Ready::Stream { slot, readable, writable } => {
                let Some(connection) = self.connections.get_mut(slot) else { return };
                connection.readable |= readable;
                connection.writable |= writable;
                self.to_receive.push(slot);
            }
        });
    }

    /// Gives each connection with work one go. One that stops early for fairness is listed again, for the next turn.
    fn serve_all(&mut self, now: Instant, on_event: &mut dyn FnMut(Event)) {
        self.to_receive.sort_unstable();
        self.to_receive.dedup();
        let waiting = self.to_receive.len();
        for index in 0..waiting {
            self.serve(self.to_receive[index], now, on_event);
        }
        self.to_receive.drain(..waiting);
    }

    /// Does whatever one connection has to report.
    fn serve(&mut self, slot: usize, now: Instant, on_event: &mut dyn FnMut(Event)) {
        let Some(connection) = self.connections.get_mut(slot) else { return };
        if connection.state == State::Connecting
            && connection.writable
            && let Some(connected) = connection.finish_connect(now)
        {
            self.timers.ring_by(slot, now);
            on_event(connected);
        }
        // An end is told in the turn after it was found, whose `now` shows if we were paused in the middle of this one.
        if let State::Ended(reason) = connection.state {
            let connection = self.connections.remove(slot);
            self.streams.close(connection.stream);
            if !connection.is_stranger {
                on_event(Event::Disconnected { peer: connection.id, reason: self.pauses.explain(reason) });
            }
            return;
        }
        connection.read(&mut self.read_buffer, &mut self.pool, now, on_event);
        if connection.readable {
            self.to_receive.push(slot);
        }
        if connection.queue.waiting() > 0 || connection.state != State::Open {
            self.to_flush.push(slot);
        }
    }

    fn run_timers(&mut self, now: Instant) {
        while let Some(slot) = self.timers.pop_due(now) {
            let Some(connection) = self.connections.get_mut(slot) else { continue };
            let next = connection.run_timers(&self.config, &mut self.pool, now);
            if !matches!(connection.state, State::Ended(_)) {
                self.timers.ring_by(slot, next);
            }
            self.to_flush.push(slot);
        }
    }
}

impl<S: Streams> Transport for TransportTcp<S> {
    fn listen(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        self.streams.listen(address)
    }

    fn stop_listening(&mut self) {
        self.streams.stop_listening();
    }

    fn connect(&mut self, server: SocketAddr, now: Instant) -> io::Result<PeerId> {
        let stream = self.streams.connect(self.connections.vacant_key(), server)?;
        Ok(self.add(stream, State::Connecting, now))
    }

    fn disconnect(&mut self, peer: PeerId, now: Instant) {
        if let Some(connection) = self.connections.get_mut(peer.slot()).filter(|found| found.id == peer) {
            connection.close(now);
            self.to_flush.push(peer.slot());
        }
    }

    #[inline]
    fn send(&mut self, peer: PeerId, _: Delivery, message: &[u8]) -> Result<(), SendError> {
        check_length(message)?;
        let connection = match self.connections.get_mut(peer.slot()) {
            Some(found) if found.id == peer && found.takes_messages() => found,
            _ => return Err(SendError::NotConnected),
        };
        if connection.queue.waiting() == 0 {
            self.to_flush.push(peer.slot());
        }
        if !connection.queue.has_room(message, self.config.max_queued_bytes) {
            connection.abort(DisconnectReason::TooSlow);
            self.to_flush.push(peer.slot());
            return Err(SendError::QueueFull);
        }
        connection.queue.push(message, &mut self.pool);
        if connection.queue.waiting() >= FULL_BATCH {
            connection.write_queue(&mut self.pool);
        }
        Ok(())
    }

    fn receive(&mut self, ready: &Events, now: Instant, on_event: &mut dyn FnMut(Event)) {
        self.now = Some(now);
        if let Some(pause) = self.pauses.turn(self.timers.next_deadline(), now) {
            for (_, connection) in &mut self.connections {
                connection.excuse(pause, now);
            }
        }
        self.note_readiness(ready, now);
        if self.accept_at.is_some_and(|at| at <= now) {
            self.accept(now, on_event);
        }
        self.serve_all(now, on_event);
        // Timers come after reading, so that our own late turn is not taken for the peer's silence.
        self.run_timers(now);
    }

    fn flush(&mut self, now: Instant) {
        self.now = Some(now);
        for slot in self.to_flush.drain(..) {
            let Some(connection) = self.connections.get_mut(slot) else { continue };
            connection.write(&mut self.pool, now);
            if matches!(connection.state, State::Ended(_)) || connection.readable {
                self.to_receive.push(slot);
            }
        }
    }

    fn next_deadline(&self) -> Option<Instant> {
        let has_work = !self.to_receive.is_empty() || !self.to_flush.is_empty();
        let at_once = if has_work { self.now } else { None };
        earliest([at_once, self.accept_at, self.timers.next_deadline()])
    }

    fn peers(&self) -> Vec<PeerId> {
        let connections = self.connections.iter().map(|(_, connection)| connection);
        connections.filter(|connection| connection.state == State::Open).map(|connection| connection.id).collect()
    }

    fn stats(&self, peer: PeerId) -> Option<Stats> {
        let connection = self.connections.get(peer.slot()).filter(|found| found.id == peer)?;
        Some(Stats {
            bytes_sent: connection.bytes_sent,
            bytes_received: connection.bytes_received,
            queued_bytes: connection.queue.waiting(),
            ..connection.stream.stats()
        })
    }
}
