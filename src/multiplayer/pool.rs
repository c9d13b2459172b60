//! Any number of clients on one loop. A turn visits only those with something to do, so thousands of bots fit.

use std::collections::HashMap;
use std::io;
use std::marker::PhantomData;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::client::Client;
use super::name::Name;
use super::network::Network;
use super::protocol::Protocol;
use crate::transport::{Event, PeerId, Timers, TransportKind, earliest};

/// Many clients that share one network and one wait, such as the bots of a load test.
///
/// Each member is a `T` of your own that holds a [`Client`] from [`Self::connect`]. Call the pool's `receive` and
/// `turn`, and never the client's own `receive`.
pub struct ClientPool<P, T> {
    network: Arc<Mutex<Network>>,
    members: Vec<T>,
    by_peer: HashMap<PeerId, usize>,
    timers: Timers,
    /// Members to visit in the next turn.
    ready: Vec<usize>,
    protocol: PhantomData<fn() -> P>,
}

impl<P: Protocol, T: AsMut<Client<P>>> ClientPool<P, T> {
    /// An empty pool.
    pub fn new(network: Network) -> Self {
        Self {
            network: Arc::new(Mutex::new(network)),
            members: Vec::new(),
            by_peer: HashMap::new(),
            timers: Timers::default(),
            ready: Vec::new(),
            protocol: PhantomData,
        }
    }

    /// A client for a new member. It tries each of the server's `addresses` in turn.
    pub fn connect(&self, addresses: &[SocketAddr], name: Name, transport: TransportKind) -> Client<P> {
        Client::new(self.network.clone(), addresses, name, transport)
    }

    /// The member starts to connect in its `first_turn`.
    pub fn add(&mut self, member: T, first_turn: Instant) {
        self.timers.ring_by(self.members.len(), first_turn);
        self.members.push(member);
    }

    /// In the order that they were added.
    pub fn members(&self) -> &[T] {
        &self.members
    }

    /// For acting on members from outside, as a key does. Each is visited in the next turn.
    pub fn members_mut(&mut self) -> &mut [T] {
        self.ready.extend(0..self.members.len());
        &mut self.members
    }

    /// As [`Client::receive`], for all of them.
    pub fn receive(&mut self, due: Option<Instant>) -> io::Result<Instant> {
        let due = earliest([due, self.next_deadline()]);
        let mut network = self.network.lock().unwrap();
        let now = network.wait(due)?;
        if network.was_woken() {
            self.ready.extend(0..self.members.len());
        }
        network.receive(|event, watcher| {
            let index = match event {
                Event::Connected { peer, .. } | Event::Message { peer, .. } => self.by_peer.get(&peer).copied(),
                Event::Disconnected { peer, .. } => self.by_peer.remove(&peer),
            };
            if let Some(index) = index {
                self.members[index].as_mut().handle(event, watcher, now);
                self.ready.push(index);
            }
        });
        Ok(now)
    }

    /// Visits each member that has events or is due, and then flushes. `visit` returns when that one is next due.
    pub fn turn(&mut self, mut visit: impl FnMut(&mut T, Instant) -> Option<Instant>) {
        let now = self.network.lock().unwrap().now();
        while let Some(index) = self.timers.pop_due(now) {
            self.ready.push(index);
        }
        self.ready.sort_unstable();
        self.ready.dedup();
        for index in self.ready.drain(..) {
            let game_due = visit(&mut self.members[index], now);
            let client = self.members[index].as_mut();
            let had_peer = client.peer.is_some();
            if let Some(due) = earliest([game_due, client.advance()]) {
                self.timers.ring_by(index, due);
            }
            if let Some(peer) = client.peer
                && !had_peer
            {
                self.by_peer.insert(peer, index);
            }
        }
        self.network.lock().unwrap().flush();
    }

    /// When it needs a turn even if nothing arrives. `receive` knows this by itself.
    pub fn next_deadline(&self) -> Option<Instant> {
        let network = self.network.lock().unwrap();
        let has_work = (!self.ready.is_empty()).then(|| network.now());
        earliest([has_work, self.timers.next_deadline(), network.next_deadline()])
    }
}
