//! The player's end: it connects, says hello, carries the game's messages, and leaves.
//!
//! ```text
//! Idle ──▶ Connecting ──▶ Greeting ──▶ Playing ──▶ Closing ──▶ Gone
//!   ▲          │ the next address
//!   └──────────┘
//! ```

mod arrivals;
mod attempts;
mod event;
mod phases;

use std::collections::VecDeque;
use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant, SystemTime};

use super::envelope;
use super::hello::Hello;
use super::name::{BadName, Name};
use super::network::Network;
use super::observer::Glimpse;
use super::player::Ending;
use super::protocol::{Message, Protocol};
use super::receipts::Receipts;
use crate::sys::Waker;
use crate::transport::{Config, Delivery, DisconnectReason, PeerId, Stats, TransportKind, earliest};
use attempts::Attempts;
pub use event::ClientEvent;

/// One player's connection to a server. The [module](super) shows its loop.
pub struct Client<P: Protocol> {
    /// Those of a [`super::ClientPool`] share one.
    network: Arc<Mutex<Network>>,
    attempts: Attempts,
    hello: Hello,
    phase: Phase,
    pub(super) peer: Option<PeerId>,
    /// Known while the connection is open.
    local_port: Option<u16>,
    /// Each with its cost, and the sum of those.
    events: VecDeque<(ClientEvent<P>, usize)>,
    waiting: usize,
    received: u64,
    /// Reliable messages that were sent before the welcome.
    held: Vec<Held>,
    encoded: Vec<u8>,
    receipts: Receipts,
    wants_to_leave: bool,
    ending: Option<Ending>,
    due: Option<Instant>,
}

struct Held {
    bytes: Vec<u8>,
    /// What it said of itself, for the observer.
    words: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Idle,
    Connecting,
    Greeting,
    Playing,
    Closing,
    Gone,
}

impl<P: Protocol> Client<P> {
    /// Starts to join the server at an address such as `"192.168.1.5:7000"`, over UDP. An event says how that went.
    ///
    /// It fails if the host is unknown, or if `name` is no [`Name`]. Looking a host up blocks.
    pub fn connect(address: impl ToSocketAddrs, name: &str) -> io::Result<Self> {
        Self::connect_on(Network::open(Config::default())?, address, name, TransportKind::Udp)
    }

    /// The same over either transport, on a network of your own such as a simulated one.
    pub fn connect_on(
        network: Network,
        address: impl ToSocketAddrs,
        name: &str,
        transport: TransportKind,
    ) -> io::Result<Self> {
        let invalid = |why: BadName| io::Error::new(io::ErrorKind::InvalidInput, why.to_string());
        let name = name.parse().map_err(invalid)?;
        let mut addresses = Vec::from_iter(address.to_socket_addrs()?);
        addresses.sort_by_key(SocketAddr::is_ipv6);
        Ok(Self::new(Arc::new(network.into()), &addresses, name, transport))
    }

    pub(super) fn new(
        network: Arc<Mutex<Network>>,
        addresses: &[SocketAddr],
        name: Name,
        transport: TransportKind,
    ) -> Self {
        let now = network.lock().unwrap().now();
        Self {
            network,
            attempts: Attempts::new(addresses),
            hello: Hello::new::<P>(name),
            phase: Phase::Idle,
            peer: None,
            local_port: None,
            events: VecDeque::new(),
            waiting: 0,
            received: 0,
            held: Vec::new(),
            encoded: Vec::new(),
            receipts: Receipts::new(transport, now),
            wants_to_leave: false,
            ending: None,
            due: Some(now),
        }
    }

    /// What it will say first, to be changed before the first turn. A program that plays sets `bot`.
    pub fn hello_mut(&mut self) -> &mut Hello {
        &mut self.hello
    }

    /// Spares the server a ping each second, as suits one of a crowd. There is then no [`Self::round_trip`].
    pub fn stop_pinging(&mut self) {
        self.receipts.uses_pings = false;
    }

    /// Starts a turn: waits until something happens or `due` comes, takes in what has arrived, and returns the time.
    ///
    /// `None` has no deadline of its own. `Some(Instant::now())` never waits, as suits an engine's frame loop.
    pub fn receive(&mut self, due: Option<Instant>) -> io::Result<Instant> {
        let has_events = (!self.events.is_empty()).then(|| self.now());
        let due = earliest([due, self.due, has_events]);
        let network = self.network.clone();
        let mut network = network.lock().unwrap();
        let now = network.wait(due)?;
        network.receive(|event, watcher| self.handle(event, watcher, now));
        Ok(now)
    }

    /// The next thing that has happened. Call it in a `while let` after each `receive`.
    pub fn next_event(&mut self) -> Option<ClientEvent<P>> {
        let (event, cost) = self.events.pop_front()?;
        self.waiting -= cost;
        Some(event)
    }

    /// Queues a message. Before the welcome a reliable one is kept and any other is dropped, as all are once you leave.
    pub fn send(&mut self, message: &P::ToServer) {
        let is_in = self.phase == Phase::Playing && self.held.is_empty();
        let delivery = message.delivery();
        let is_over = self.wants_to_leave || self.ending.is_some();
        if is_over || (!is_in && delivery != Delivery::Reliable) {
            return;
        }
        let mut bytes = std::mem::take(&mut self.encoded);
        envelope::wrap(message, &mut bytes);
        self.receipts.on_sent(delivery, &bytes);
        if is_in {
            self.transmit(delivery, &bytes, &|| message.describe());
            self.encoded = bytes;
        } else {
            self.held.push(Held { bytes, words: message.describe() });
        }
    }

    /// Ends a turn: hands what was queued to the system. It never waits.
    pub fn flush(&mut self) {
        self.advance();
        self.network().flush();
    }

    /// Delivers what was sent, and then closes. Keep taking turns until [`ClientEvent::Left`].
    pub fn leave(&mut self) {
        if !self.wants_to_leave {
            self.wants_to_leave = true;
            self.receipts.last_progress = self.now();
        }
        if self.phase != Phase::Playing && self.held.is_empty() {
            self.end(Ending::Left);
        }
    }

    /// Gives up on a server that makes no sense. No more of its messages come, and the ending is [`Ending::Failed`].
    pub fn fail(&mut self, reason: impl Into<String>) {
        self.ending = Some(Ending::Failed(reason.into()));
        self.events.retain(|(event, _)| matches!(event, ClientEvent::Left(_)));
        self.waiting = 0;
    }

    /// Whether you have been welcomed, and the connection is still open.
    pub fn is_connected(&self) -> bool {
        self.phase == Phase::Playing
    }

    /// Whether the connection has closed, or will never open.
    pub fn is_gone(&self) -> bool {
        self.phase == Phase::Gone
    }

    /// Why it ended. This is known a little before [`ClientEvent::Left`].
    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    /// What has kept it from connecting, if anything is known. That may be so even if you leave before it gives up.
    pub fn obstacle(&self) -> Option<DisconnectReason> {
        self.attempts.failure()
    }

    /// Which of the server's addresses it has reached or is trying, or the one that [`Self::obstacle`] is about.
    pub fn server_address(&self) -> Option<SocketAddr> {
        self.attempts.address()
    }

    /// Whether one more message can go without filling a queue or passing the server's rate limit. Ask it for bulk.
    pub fn has_room(&mut self) -> bool {
        self.receipts.has_room(self.stats(), self.now())
    }

    /// How many of your reliable messages are not known to have arrived.
    pub fn unconfirmed(&self) -> u64 {
        self.receipts.unconfirmed()
    }

    /// How many of the game's messages have come.
    pub fn messages_received(&self) -> u64 {
        self.received
    }

    /// How long the last ping took. One goes each second.
    pub fn round_trip(&self) -> Option<Duration> {
        self.receipts.round_trip
    }

    /// The transport's figures. The round trip is the ping's, as TCP's own would stop at a relay.
    pub fn stats(&self) -> Stats {
        let stats = self.peer.and_then(|peer| self.network().stats(peer)).unwrap_or_default();
        Stats { round_trip: self.round_trip().or(stats.round_trip), ..stats }
    }

    /// Its own port, while the connection is open.
    pub fn local_port(&self) -> Option<u16> {
        self.local_port
    }

    /// What it connects with.
    pub fn transport(&self) -> TransportKind {
        self.receipts.transport
    }

    /// The time of this turn, as `receive` returned it.
    pub fn now(&self) -> Instant {
        self.network().now()
    }

    /// The time of day, for people to read. In the simulator it starts at 1970.
    pub fn wall_clock(&self) -> SystemTime {
        self.network().wall_clock()
    }

    /// Ends a `receive` from another thread.
    pub fn waker(&self) -> Waker {
        self.network().waker()
    }

    fn network(&self) -> MutexGuard<'_, Network> {
        self.network.lock().unwrap()
    }

    fn connected_peer(&self) -> Option<PeerId> {
        self.peer.filter(|_| self.local_port.is_some())
    }

    fn transmit(&mut self, delivery: Delivery, bytes: &[u8], describe: &dyn Fn() -> Option<String>) {
        let Some(peer) = self.connected_peer() else { return };
        let sent = self.network().send(peer, Glimpse { bytes, delivery, describe: Some(describe) });
        if let Err(error) = sent {
            self.fail(format!("cannot send: {error}"));
        }
    }

    /// The first ending is the true one, and the rest follow from it.
    fn end(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
    }
}
