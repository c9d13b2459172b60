//! The one place where a game waits, and TCP and UDP side by side so that it need not know which a player chose.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant, SystemTime};

use mio::{Events, Poll};

use super::observer::{Glimpse, Happening, Watcher};
use super::protocol::Message;
use crate::sim::Sim;
use crate::sys::Waker;
use crate::transport::{Delivery, Event, PeerId, SendError, Stats, Transport, TransportKind, earliest, socket};

const EVENTS_A_WAIT: usize = 1024;

/// The sockets and the clock that a server or a client runs on. You need one only to encrypt, change a limit or simulate.
pub struct Network {
    transports: Transports,
    clock: Clock,
    ready: Events,
    waker: Waker,
    watcher: Watcher,
    /// How long a silent peer is kept, which is also how long each side waits for the other's first message.
    pub(super) timeout: Duration,
}

pub(super) struct Transports {
    tcp: Box<dyn Transport + Send + Sync>,
    udp: Box<dyn Transport + Send + Sync>,
}

pub(super) enum Clock {
    /// The time is read once a turn.
    Real {
        poll: Poll,
        now: Instant,
    },
    Simulated(Sim),
}

impl Network {
    pub(super) fn new(transports: Transports, clock: Clock, waker: Waker, watcher: Watcher, timeout: Duration) -> Self {
        Self { transports, clock, ready: Events::with_capacity(EVENTS_A_WAIT), waker, watcher, timeout }
    }

    /// Blocks until a socket is ready, a transport's timer is due, a [`Waker`] is used or `due` comes.
    pub(super) fn wait(&mut self, due: Option<Instant>) -> io::Result<Instant> {
        let deadline = earliest([due, self.next_deadline()]);
        if let Clock::Real { poll, now } = &mut self.clock {
            let timeout = deadline.map(|at| at.saturating_duration_since(Instant::now()));
            match poll.poll(&mut self.ready, timeout) {
                // A signal cut the wait short. That is no failure.
                Err(error) if error.kind() == io::ErrorKind::Interrupted => self.ready.clear(),
                result => result?,
            }
            *now = Instant::now();
        }
        Ok(self.now())
    }

    pub(super) fn receive(&mut self, mut on_event: impl FnMut(Event, &mut Watcher)) {
        let now = self.now();
        let mut on_event = |event: Event| on_event(event, &mut self.watcher);
        self.transports.tcp.receive(&self.ready, now, &mut on_event);
        self.transports.udp.receive(&self.ready, now, &mut on_event);
    }

    /// Fails only for a message that no transport can carry.
    pub(super) fn send(&mut self, to: PeerId, message: Glimpse<'_>) -> Result<(), SendError> {
        match self.transport(to.transport()).send(to, message.delivery, message.bytes) {
            Ok(()) => {}
            // A `Disconnected` event is on its way, and tells the story.
            Err(SendError::NotConnected | SendError::QueueFull) => return Ok(()),
            Err(error) => return Err(error),
        }
        if let Some(observer) = &mut self.watcher.0 {
            observer.see(Happening::Sent(to, message, &|peer| self.transports.stats(peer)), self.clock.now());
        }
        Ok(())
    }

    /// For the hello and what goes with it. The observer is not told of pings, which would drown the story.
    pub(super) fn send_control(&mut self, to: PeerId, message: &impl Message) {
        let mut bytes = Vec::new();
        message.encode(&mut bytes);
        let _ = match message.delivery() {
            Delivery::Reliable => self.send(to, Glimpse::of_other(&bytes, Delivery::Reliable)),
            delivery => self.transport(to.transport()).send(to, delivery, &bytes),
        };
    }

    pub(super) fn flush(&mut self) {
        let now = self.now();
        self.transports.tcp.flush(now);
        self.transports.udp.flush(now);
        self.watcher.tell(Happening::Flushed(&|peer| self.transports.stats(peer)), now);
    }

    /// Listens with both, on one port number.
    pub(super) fn listen(&mut self, wanted: SocketAddr) -> io::Result<SocketAddr> {
        socket::on_one_port(wanted, || {
            let address = self.transports.tcp.listen(wanted)?;
            self.transports.udp.listen(address)
        })
    }

    pub(super) fn stop_listening(&mut self) {
        self.transports.tcp.stop_listening();
        self.transports.udp.stop_listening();
    }

    pub(super) fn connect(&mut self, kind: TransportKind, server: SocketAddr) -> io::Result<PeerId> {
        let now = self.now();
        self.transport(kind).connect(server, now)
    }

    pub(super) fn disconnect(&mut self, peer: PeerId) {
        let now = self.now();
        self.transport(peer.transport()).disconnect(peer, now);
    }

    pub(super) fn stats(&self, peer: PeerId) -> Option<Stats> {
        self.transports.stats(peer)
    }

    pub(super) fn tell(&mut self, happening: Happening<'_>) {
        self.watcher.tell(happening, self.clock.now());
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        earliest([self.transports.tcp.next_deadline(), self.transports.udp.next_deadline()])
    }

    pub(super) fn now(&self) -> Instant {
        self.clock.now()
    }

    pub(super) fn wall_clock(&self) -> SystemTime {
        match &self.clock {
            Clock::Real { .. } => SystemTime::now(),
            Clock::Simulated(sim) => SystemTime::UNIX_EPOCH + sim.elapsed(),
        }
    }

    /// Ends a `receive` on this network from another thread.
    pub fn waker(&self) -> Waker {
        self.waker.clone()
    }

    pub(super) fn was_woken(&self) -> bool {
        self.ready.iter().any(|event| event.token() == Waker::TOKEN)
    }

    fn transport(&mut self, kind: TransportKind) -> &mut dyn Transport {
        match kind {
            TransportKind::Tcp => &mut *self.transports.tcp,
            TransportKind::Udp => &mut *self.transports.udp,
        }
    }
}

impl Transports {
    pub fn new(tcp: impl Transport + Send + Sync + 'static, udp: impl Transport + Send + Sync + 'static) -> Self {
        Self { tcp: Box::new(tcp), udp: Box::new(udp) }
    }

    fn stats(&self, peer: PeerId) -> Option<Stats> {
        match peer.transport() {
            TransportKind::Tcp => self.tcp.stats(peer),
            TransportKind::Udp => self.udp.stats(peer),
        }
    }
}

impl Clock {
    pub fn now(&self) -> Instant {
        match self {
            Self::Real { now, .. } => *now,
            Self::Simulated(sim) => sim.now(),
        }
    }
}
