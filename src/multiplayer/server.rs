//! The server's end. It turns connections into players, and their bytes into a queue of events.
//!
//! `receive` checks and decodes whatever has arrived, `next_event` hands it out in order, and `send` goes straight to
//! the transport's queue for that player.

mod connection;
mod endings;
mod event;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::{Instant, SystemTime};

use rustc_hash::FxHashMap;

use super::envelope;
use super::hello::Control;
use super::network::Network;
use super::observer::{Glimpse, Happening};
use super::player::{Ending, Guest, Player, PlayerId};
use super::protocol::{Message, Protocol};
use crate::sys::Waker;
use crate::transport::{self, Config, PeerId, Stats, earliest};
use connection::{Arrival, Connection, Stage};
pub use event::Event;

/// A game's server: it takes players over TCP and UDP on one port. The [module](super) shows its loop.
pub struct Server<P: Protocol> {
    network: Network,
    address: SocketAddr,
    connections: FxHashMap<PeerId, Connection>,
    players: BTreeMap<PlayerId, (Player, PeerId)>,
    arrivals: VecDeque<(PeerId, Arrival<P>)>,
    /// When each newcomer's time to get in runs out, earliest first.
    hello_deadlines: VecDeque<(Instant, PeerId)>,
    encoded: Vec<u8>,
    traffic: Traffic,
    last_turn: Instant,
}

/// Totals since a server started. Bytes are those of the game's messages alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Traffic {
    pub admitted: u32,
    pub messages_in: u64,
    pub messages_out: u64,
    pub bytes_in: u64,
    pub bytes_out: u64,
}

impl<P: Protocol> Server<P> {
    /// `"127.0.0.1:7000"` takes players from this machine, and `"0.0.0.0:7000"` from others too. Port 0 picks a free one.
    pub fn listen(address: impl ToSocketAddrs) -> io::Result<Self> {
        Self::listen_on(Network::open(Config::default())?, address)
    }

    /// The same on a network of your own, such as a simulated one.
    pub fn listen_on(mut network: Network, address: impl ToSocketAddrs) -> io::Result<Self> {
        let ipv4_if_any = address.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6);
        let address = ipv4_if_any.ok_or(io::ErrorKind::NotFound)?;
        Ok(Self {
            address: network.listen(address)?,
            connections: FxHashMap::default(),
            players: BTreeMap::new(),
            arrivals: VecDeque::new(),
            hello_deadlines: VecDeque::new(),
            encoded: Vec::new(),
            traffic: Traffic::default(),
            last_turn: network.now(),
            network,
        })
    }

    /// Starts a turn: waits until something happens or `due` comes, takes in what has arrived, and returns the time.
    ///
    /// `None` has no deadline of its own. `Some(Instant::now())` never waits, as suits an engine's frame loop.
    pub fn receive(&mut self, due: Option<Instant>) -> io::Result<Instant> {
        let now = self.network.wait(earliest([due, self.next_deadline()]))?;
        self.excuse_pause(now);
        let timeout = self.network.timeout;
        self.network.receive(|event, watcher| match event {
            transport::Event::Connected { peer, client_port, remote } => {
                watcher.tell(Happening::Connected { peer, client_port, remote }, now);
                self.connections.insert(peer, Connection::new(peer, remote, now));
                self.hello_deadlines.push_back((now + timeout, peer));
            }
            transport::Event::Message { peer, delivery, bytes } => {
                let Some(connection) = self.connections.get_mut(&peer).filter(|it| !it.is_muted) else { return };
                let arrival = connection.decode(delivery, bytes, watcher, now);
                if let Arrival::Message { .. } = arrival {
                    self.traffic.messages_in += 1;
                    self.traffic.bytes_in += bytes.len() as u64;
                }
                self.arrivals.push_back((peer, arrival));
            }
            transport::Event::Disconnected { peer, reason } => {
                self.arrivals.push_back((peer, Arrival::Disconnected(reason)));
            }
        });
        self.dismiss_the_silent(now);
        Ok(now)
    }

    /// The next thing that has happened. Call it in a `while let` after each `receive`.
    pub fn next_event(&mut self) -> Option<Event<P>> {
        loop {
            let (peer, arrival) = self.arrivals.pop_front()?;
            let connection = self.connections.get_mut(&peer).filter(|it| it.stage != Stage::Dismissed);
            match (arrival, connection) {
                (Arrival::Left(player, ending), _) => return Some(Event::Left(player, ending)),
                (Arrival::Disconnected(reason), _) => self.forget(peer, reason),
                // Nothing counts that came from one who has been sent away since.
                (_, None) => {}
                (Arrival::Hello(hello), Some(_)) => {
                    return Some(Event::Hello(Guest { name: hello.name, is_bot: hello.bot, peer }));
                }
                (Arrival::Message { message, cost }, Some(connection)) => {
                    connection.waiting -= cost;
                    match connection.stage {
                        Stage::Playing(id) => return Some(Event::Message(id, message)),
                        _ => self.say_goodbye(peer, "wait for the welcome first".to_owned()),
                    }
                }
                (Arrival::Ping { number, cost }, Some(connection)) => {
                    connection.waiting -= cost;
                    self.network.send_control(peer, &Control::Pong { number });
                }
                (Arrival::Fault(reason), Some(_)) => self.say_goodbye(peer, reason),
            }
        }
    }

    /// Queues a message. If the player has left, it does nothing.
    pub fn send(&mut self, to: PlayerId, message: &P::ToClient) {
        self.send_all([to], message);
    }

    /// Queues a message for everyone who has been admitted.
    pub fn broadcast(&mut self, message: &P::ToClient) {
        let everyone = Vec::from_iter(self.players.keys().copied());
        self.send_all(everyone, message);
    }

    /// Queues a message for everyone but one, such as the player whom it tells of.
    pub fn broadcast_except(&mut self, except: PlayerId, message: &P::ToClient) {
        let others = Vec::from_iter(self.players.keys().copied().filter(|&id| id != except));
        self.send_all(others, message);
    }

    /// Encodes the message once, however many get it. One of over 1 MiB dismisses those whom it was for.
    pub fn send_all(&mut self, to: impl IntoIterator<Item = PlayerId>, message: &P::ToClient) {
        envelope::wrap(message, &mut self.encoded);
        let describe = || message.describe();
        for id in to {
            let Some(&(_, peer)) = self.players.get(&id) else { continue };
            self.traffic.messages_out += 1;
            self.traffic.bytes_out += self.encoded.len() as u64;
            let glimpse = Glimpse { bytes: &self.encoded, delivery: message.delivery(), describe: Some(&describe) };
            if let Err(error) = self.network.send(peer, glimpse) {
                self.dismiss(id, format!("the server could not send: {error}"));
            }
        }
    }

    /// Ends a turn: hands what was queued to the system. It never waits.
    pub fn flush(&mut self) {
        self.network.flush();
    }

    /// Welcomes a guest, and returns the id by which you and they will know them.
    pub fn admit(&mut self, Guest { name, peer, .. }: Guest) -> PlayerId {
        self.traffic.admitted += 1;
        let id = PlayerId(self.traffic.admitted);
        let Some(connection) = self.connections.get_mut(&peer).filter(|it| it.stage == Stage::Guest) else {
            // The game took its time to decide, and they have gone meanwhile.
            self.arrivals.push_front((peer, Arrival::Left(id, Ending::Left)));
            return id;
        };
        connection.stage = Stage::Playing(id);
        self.network.tell(Happening::Admitted(peer, id, &name));
        self.network.send_control(peer, &Control::Welcome { player: id, ping: true });
        let player = Player { id, name, transport: peer.transport() };
        self.players.insert(id, (player, peer));
        id
    }

    /// Turns a guest away, and tells them why.
    pub fn refuse(&mut self, guest: Guest, reason: impl Into<String>) {
        self.say_goodbye(guest.peer, reason.into());
    }

    /// Sends a player away with a reason. What was already sent to them still arrives. [`Event::Left`] follows.
    pub fn dismiss(&mut self, player: PlayerId, reason: impl Into<String>) {
        if let Some(&(_, peer)) = self.players.get(&player) {
            self.say_goodbye(peer, reason.into());
        }
    }

    /// Stops listening and dismisses everyone. For the goodbyes to arrive, take turns while [`Self::has_connections`].
    pub fn close(&mut self) {
        self.network.stop_listening();
        // In order, so that a simulated run repeats exactly.
        for peer in BTreeSet::from_iter(self.connections.keys().copied()) {
            self.say_goodbye(peer, "the server is shutting down".to_owned());
        }
    }

    /// Whether anyone is connected, in the game or not.
    pub fn has_connections(&self) -> bool {
        !self.connections.is_empty()
    }

    /// Everyone who is in, in the order that they came.
    pub fn players(&self) -> impl ExactSizeIterator<Item = &Player> {
        self.players.values().map(|(player, _)| player)
    }

    /// The transport's figures for one player, such as how many bytes wait in their queue.
    pub fn stats(&self, player: PlayerId) -> Option<Stats> {
        let &(_, peer) = self.players.get(&player)?;
        self.network.stats(peer)
    }

    /// Where a player connected from. Behind a relay that is the relay.
    pub fn address_of(&self, player: PlayerId) -> Option<SocketAddr> {
        let (_, peer) = self.players.get(&player)?;
        Some(self.connections.get(peer)?.remote)
    }

    /// Where it listens, with the port that it got.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// What it has carried so far.
    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    /// The time of this turn, as `receive` returned it.
    pub fn now(&self) -> Instant {
        self.network.now()
    }

    /// The time of day, for people to read. In the simulator it starts at 1970.
    pub fn wall_clock(&self) -> SystemTime {
        self.network.wall_clock()
    }

    /// Ends a `receive` from another thread.
    pub fn waker(&self) -> Waker {
        self.network.waker()
    }

    /// When it needs a turn even if nothing arrives. `receive` knows this by itself.
    pub fn next_deadline(&self) -> Option<Instant> {
        let has_events = (!self.arrivals.is_empty()).then_some(self.last_turn);
        let hello_due = self.hello_deadlines.front().map(|&(at, _)| at);
        earliest([has_events, hello_due, self.network.next_deadline()])
    }
}
