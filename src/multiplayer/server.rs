//! The server's end. It turns connections into players, and their bytes into a queue of events.
//!
//! `receive` checks and decodes whatever has arrived, `next_event` hands it out in order, and `send` goes straight to
//! the transport's queue for that player.

mod connection;
mod endings;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::{Instant, SystemTime};

use rustc_hash::FxHashMap;

use super::conversation::{Entry, Way};
use super::envelope::{self, Contents};
use super::hello::{Control, Hello};
use super::network::Network;
use super::player::{Ending, Guest, Player, PlayerId};
use super::protocol::{Message, Protocol};
use super::rate_limit;
use crate::sys::Waker;
use crate::transport::{self, Config, Delivery, PeerId, Stats, TransportKind, earliest};
use connection::{Arrival, Connection, Stage};

/// What a server's game must deal with. Each player has one `Hello`, then messages, then exactly one `Left`.
pub enum Event<P: Protocol> {
    /// Answer it with [`Server::admit`] or [`Server::refuse`].
    Hello(Guest),
    /// The sender is known from the connection, so unlike anything in the message it can be believed.
    Message(PlayerId, P::ToServer),
    /// A player has gone, whether by choice, by a timeout or by [`Server::dismiss`].
    Left(PlayerId, Ending),
}

/// A game's server: it takes players over TCP and UDP on one port. The [module](super) shows its loop.
pub struct Server<P: Protocol> {
    network: Network,
    address: SocketAddr,
    connections: FxHashMap<PeerId, Connection>,
    players: BTreeMap<PlayerId, (Player, PeerId)>,
    arrivals: VecDeque<(PeerId, Arrival<P>)>,
    /// When each newcomer's time to get in runs out, earliest first.
    hello_deadlines: VecDeque<(Instant, PeerId)>,
    allows_blank_names: bool,
    max_followed: usize,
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
        let address = address.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6).ok_or(io::ErrorKind::NotFound)?;
        Ok(Self {
            address: network.listen(address)?,
            connections: FxHashMap::default(),
            players: BTreeMap::new(),
            arrivals: VecDeque::new(),
            hello_deadlines: VecDeque::new(),
            allows_blank_names: false,
            max_followed: 0,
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
        self.network.receive(&mut |event| match event {
            transport::Event::Connected { peer, client_port, remote } => {
                self.connections.insert(peer, Connection::new(peer, client_port, remote, now));
                self.hello_deadlines.push_back((now + timeout, peer));
            }
            transport::Event::Message { peer, delivery, bytes } => {
                let Some(connection) = self.connections.get_mut(&peer).filter(|it| !it.is_muted) else { return };
                let arrival = decode(connection, delivery, bytes, now).unwrap_or_else(Arrival::Fault);
                connection.is_muted = matches!(arrival, Arrival::Fault(_));
                if let Arrival::Message(..) = arrival {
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
            match (arrival, self.connections.get_mut(&peer)) {
                (Arrival::Left(player, ending), _) => return Some(Event::Left(player, ending)),
                (Arrival::Disconnected(reason), _) => self.forget(peer, reason),
                (_, None | Some(Connection { stage: Stage::Dismissed, .. })) => {}
                (Arrival::Message(message, cost), Some(Connection { stage: Stage::Playing(id), waiting, .. })) => {
                    *waiting -= cost;
                    return Some(Event::Message(*id, message));
                }
                (Arrival::Message(..), _) => self.say_goodbye(peer, "wait for the welcome first".to_owned()),
                (Arrival::Hello(Hello { name, bot, follow, .. }), Some(connection)) => match name.check_is_visible() {
                    Err(reason) if !self.allows_blank_names => self.say_goodbye(peer, reason),
                    _ => {
                        if follow && self.network.followed.len() < self.max_followed {
                            self.network.follow(&mut connection.conversation, &name);
                        }
                        return Some(Event::Hello(Guest { name, is_bot: bot, peer }));
                    }
                },
                (Arrival::Ping(number, cost), Some(Connection { conversation, waiting, .. })) => {
                    *waiting -= cost;
                    self.network.send_control(conversation, &Control::Pong { number });
                }
                (Arrival::Fault(reason), _) => self.say_goodbye(peer, reason),
            }
        }
    }

    /// Queues a message. If the player has left, it does nothing.
    pub fn send(&mut self, to: PlayerId, message: &P::ToClient) {
        self.send_all([to], message);
    }

    /// Queues a message for everyone who has been admitted.
    pub fn broadcast(&mut self, message: &P::ToClient) {
        self.send_all(Vec::from_iter(self.players.keys().copied()), message);
    }

    /// Queues a message for everyone but one, such as the player whom it tells of.
    pub fn broadcast_except(&mut self, except: PlayerId, message: &P::ToClient) {
        self.send_all(Vec::from_iter(self.players.keys().copied().filter(|&id| id != except)), message);
    }

    /// Encodes the message once, however many get it. One of over 1 MiB dismisses those whom it was for.
    pub fn send_all(&mut self, to: impl IntoIterator<Item = PlayerId>, message: &P::ToClient) {
        envelope::wrap(message, &mut self.encoded);
        for id in to {
            let Some(to) = self.players.get(&id).and_then(|(_, peer)| self.connections.get_mut(peer)) else { continue };
            self.traffic.messages_out += 1;
            self.traffic.bytes_out += self.encoded.len() as u64;
            let entry = to.conversation.entry::<P>(|| message.describe());
            if let Err(error) = self.network.send(&mut to.conversation, message.delivery(), &self.encoded, entry) {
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
        match self.connections.get_mut(&peer).filter(|connection| connection.stage == Stage::Guest) {
            Some(Connection { conversation, remote, stage, .. }) => {
                log::info!(target: "server", conn = conversation.conn, player = id.0, name:%, from:% = remote; "admitted");
                *stage = Stage::Playing(id);
                self.network.send_control(conversation, &Control::Welcome { player: id, ping: true });
                self.players.insert(id, (Player { id, name, transport: peer.transport() }, peer));
            }
            // The game took its time to decide, and they have gone meanwhile.
            None => self.arrivals.push_front((peer, Arrival::Left(id, Ending::Left))),
        }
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
        self.network.transport(TransportKind::Tcp).stop_listening();
        self.network.transport(TransportKind::Udp).stop_listening();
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
    pub fn stats(&mut self, player: PlayerId) -> Option<Stats> {
        let &(_, peer) = self.players.get(&player)?;
        self.network.transport(peer.transport()).stats(peer)
    }

    /// Leaves it to the game whether a name that shows nothing may come in. Otherwise those are refused.
    pub fn allow_blank_names(&mut self) {
        self.allows_blank_names = true;
    }

    /// Logs each message of this many clients at a time, if they [ask](super::Client::ask_to_be_followed). At first, none.
    pub fn follow_up_to(&mut self, clients: usize) {
        self.max_followed = clients;
    }

    /// If a player is followed, the `conn` that names them in the log, for events of your own.
    pub fn followed_conn(&self, player: PlayerId) -> Option<u16> {
        let conversation = &self.connections.get(&self.players.get(&player)?.1)?.conversation;
        conversation.is_followed.then_some(conversation.conn)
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
        earliest([has_events, self.hello_deadlines.front().map(|&(at, _)| at), self.network.next_deadline()])
    }
}

/// Turns one client's bytes into what waits for the game. An error is the reason to send that client away.
fn decode<P: Protocol>(
    from: &mut Connection,
    delivery: Delivery,
    bytes: &[u8],
    now: Instant,
) -> Result<Arrival<P>, String> {
    if from.stage == Stage::OwesHello {
        from.stage = Stage::Guest;
        from.conversation.log(Way::Receive, delivery, bytes, &Entry::PLAIN);
        return Hello::check::<P>(bytes).map(Arrival::Hello);
    }
    let cost = rate_limit::cost(bytes);
    from.charge(cost, now)?;
    match envelope::open::<P::ToServer>(bytes) {
        Ok(Contents::Game(message)) => {
            let entry = from.conversation.entry::<P>(|| message.describe());
            from.conversation.log(Way::Receive, delivery, bytes, &entry);
            Ok(Arrival::Message(message, cost))
        }
        Ok(Contents::Control(Control::Ping { number })) => Ok(Arrival::Ping(number, cost)),
        Ok(Contents::Control(_)) => Err("that message is one that only a server sends".to_owned()),
        Err(cause) => {
            from.conversation.log(Way::Receive, delivery, bytes, &Entry::PLAIN);
            Err(format!("that is not a {} message: {cause}", P::NAME))
        }
    }
}
