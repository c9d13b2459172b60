//! The player's end: it connects, says hello, carries the game's messages, and leaves.
//!
//! ```text
//! Idle ──▶ Connecting ──▶ Greeting ──▶ Playing ──▶ Closing ──▶ Gone
//!   ▲          │ the next address
//!   └──────────┘
//! ```

mod attempts;
mod phases;

use std::collections::VecDeque;
use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant, SystemTime};

use super::conversation::{Conversation, Entry, Way};
use super::envelope::{self, Contents};
use super::hello::{Control, Hello};
use super::mishaps::StallWatch;
use super::name::Name;
use super::network::Network;
use super::player::{Ending, PlayerId};
use super::protocol::{Message, Protocol};
use super::rate_limit;
use super::receipts::Receipts;
use super::text::printable;
use crate::sys::Waker;
use crate::transport::{Config, Delivery, DisconnectReason, Event, PeerId, Stats, TransportKind, earliest};
use attempts::Attempts;

/// What a client's game must deal with: at most one `Welcome`, then messages, then exactly one `Left`.
pub enum ClientEvent<P: Protocol> {
    /// The server has admitted you, and knows you by this id.
    Welcome(PlayerId),
    Message(P::ToClient),
    /// The connection has closed, or will never open.
    Left(Ending),
}

/// One player's connection to a server. The [module](super) shows its loop.
pub struct Client<P: Protocol> {
    /// Those of a [`super::ClientPool`] share one.
    network: Arc<Mutex<Network>>,
    attempts: Attempts,
    hello: Hello,
    /// The log's word for this end.
    who: &'static str,
    phase: Phase,
    pub(super) peer: Option<PeerId>,
    conversation: Option<Conversation>,
    /// Each with its cost, and the sum of those.
    events: VecDeque<(ClientEvent<P>, usize)>,
    waiting: usize,
    received: u64,
    /// Reliable messages that were sent before the welcome, each with its words.
    held: Vec<(Vec<u8>, Option<String>)>,
    encoded: Vec<u8>,
    receipts: Receipts,
    stalls: StallWatch,
    wants_to_leave: bool,
    ending: Option<Ending>,
    due: Option<Instant>,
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
        let name = name.parse::<Name>().map_err(|why| io::Error::new(io::ErrorKind::InvalidInput, why.to_string()))?;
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
            hello: Hello { chapter: P::NAME.to_owned(), version: P::VERSION, name, bot: false, follow: false },
            who: "client",
            phase: Phase::Idle,
            peer: None,
            conversation: None,
            events: VecDeque::new(),
            waiting: 0,
            received: 0,
            held: Vec::new(),
            encoded: Vec::new(),
            receipts: Receipts::new(transport, now),
            stalls: StallWatch::default(),
            wants_to_leave: false,
            ending: None,
            due: Some(now),
        }
    }

    /// Before the first turn: makes the hello say that a program plays. One of a crowd logs as `bot`, and does not ping.
    pub fn declare_bot(&mut self, is_in_crowd: bool) {
        self.hello.bot = true;
        self.who = if is_in_crowd { "bot" } else { "client" };
        self.receipts.uses_pings = !is_in_crowd;
    }

    /// Before the first turn: logs each message at the level `info`, with stalls and resends, and asks the server to.
    pub fn ask_to_be_followed(&mut self) {
        self.hello.follow = true;
    }

    /// If it is followed, the `conn` that names it in the log, for events of your own.
    pub fn followed_conn(&self) -> Option<u16> {
        self.conversation.as_ref().filter(|it| it.is_followed).map(|it| it.conn)
    }

    /// Starts a turn: waits until something happens or `due` comes, takes in what has arrived, and returns the time.
    ///
    /// `None` has no deadline of its own. `Some(Instant::now())` never waits, as suits an engine's frame loop.
    pub fn receive(&mut self, due: Option<Instant>) -> io::Result<Instant> {
        let due = earliest([due, self.due, (!self.events.is_empty()).then(|| self.now())]);
        let network = self.network.clone();
        let mut network = network.lock().unwrap();
        let now = network.wait(due)?;
        network.receive(&mut |event| self.handle(event, now));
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
        if self.wants_to_leave || self.ending.is_some() || (!is_in && delivery != Delivery::Reliable) {
            return;
        }
        let mut bytes = std::mem::take(&mut self.encoded);
        envelope::wrap(message, &mut bytes);
        self.receipts.on_sent(delivery, &bytes);
        if is_in {
            self.transmit(delivery, &bytes, || message.describe());
            self.encoded = bytes;
        } else {
            self.held.push((bytes, message.describe()));
        }
    }

    /// Ends a turn: hands what was queued to the system. It never waits.
    pub fn flush(&mut self) {
        self.advance();
        self.network().flush();
    }

    /// Delivers what was sent, and then closes. Keep taking turns until [`ClientEvent::Left`].
    pub fn leave(&mut self) {
        if !std::mem::replace(&mut self.wants_to_leave, true) {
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
        let stats = self.peer.and_then(|peer| self.network().transport(peer.transport()).stats(peer));
        Stats { round_trip: self.round_trip().or(stats.and_then(|it| it.round_trip)), ..stats.unwrap_or_default() }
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

    fn transmit(&mut self, delivery: Delivery, bytes: &[u8], describe: impl FnOnce() -> Option<String>) {
        let Some(server) = &mut self.conversation else { return };
        let entry = server.entry::<P>(describe);
        let sent = self.network.lock().unwrap().send(server, delivery, bytes, entry);
        sent.unwrap_or_else(|error| self.fail(format!("cannot send: {error}")));
    }

    /// The first ending is the true one, and the rest follow from it.
    fn end(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
    }

    /// The network is in use meanwhile, so anything to send waits for [`Self::advance`].
    pub(super) fn handle(&mut self, event: Event, now: Instant) {
        match event {
            Event::Connected { peer, client_port: conn, remote } => {
                log::info!(target: self.who, conn, to:% = remote, transport:% = peer.transport(); "connect");
                self.attempts.on_connected();
                self.conversation = Some(Conversation::new(peer, conn, self.who));
            }
            Event::Message { delivery, bytes, .. } if self.ending.is_none() => self.decode(delivery, bytes, now),
            Event::Message { .. } => {}
            Event::Disconnected { reason, .. } => self.disconnected(reason),
        }
    }

    fn decode(&mut self, delivery: Delivery, bytes: &[u8], now: Instant) {
        let is_in = self.phase == Phase::Playing;
        let contents = match delivery {
            _ if is_in => envelope::open(bytes),
            Delivery::Reliable => Control::decode(bytes).map(Contents::Control),
            // Over UDP a snapshot can overtake a welcome that was lost.
            _ => return,
        };
        let control = match contents {
            Ok(Contents::Game(message)) => return self.take_message(message, delivery, bytes, now),
            Ok(Contents::Control(Control::Pong { number })) if is_in => return self.receipts.on_pong(number, now),
            Ok(Contents::Control(control)) => Ok(control),
            Err(cause) => Err(cause),
        };
        if let Some(conversation) = &mut self.conversation {
            conversation.log(Way::Receive, delivery, bytes, &Entry::PLAIN);
        }
        match control {
            Ok(Control::Welcome { player, ping }) if !is_in => {
                self.phase = Phase::Playing;
                self.receipts.uses_pings &= ping;
                self.events.push_back((ClientEvent::Welcome(player), 0));
            }
            Ok(Control::Goodbye { reason }) => self.end(Ending::Goodbye(printable(&reason))),
            Ok(_) => self.end(Ending::Failed("the server sent a message out of place".to_owned())),
            Err(cause) => {
                self.end(Ending::Failed(format!("the server sent what is not a {} message: {cause}", P::NAME)))
            }
        }
    }

    fn take_message(&mut self, message: P::ToClient, delivery: Delivery, bytes: &[u8], now: Instant) {
        let Some(conversation) = &mut self.conversation else { return };
        let entry = conversation.entry::<P>(|| message.describe());
        if conversation.is_followed && message.delivery() == Delivery::Newest {
            self.stalls.on_arrival(conversation, entry.says.as_deref(), now);
        }
        conversation.log(Way::Receive, delivery, bytes, &entry);
        let cost = rate_limit::cost(bytes);
        self.received += 1;
        self.waiting += cost;
        self.events.push_back((ClientEvent::Message(message), cost));
    }
}
