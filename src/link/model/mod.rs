//! The model wire: a relay with sockets of its own, which works on every system and needs no rights.
//!
//! Each client gets a flow, with its own socket towards the server. That is why the server sees another port than
//! the client's, and why the log has a `forward` line to tie the two together.

mod datagrams;
mod shared;
mod streams;
mod upstream;

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use mio::net::TcpListener;
use mio::{Events, Interest, Registry, Token};
use slab::Slab;

use super::medium::{MAX_FLOWS, Medium, READS_A_TURN, Seeds};
use super::observer::Observer;
use super::{ClientStats, Conditions, Direction, LinkSpec, StreamModel};
use crate::sys::{Batch, DatagramSocket, Path, Timers, TransportKind, earliest, socket};
use datagrams::DatagramFlow;
use shared::Shared;
use streams::StreamFlow;

/// A flow has the two tokens from twice its slot on, so these two come from the other end of the range.
const LISTENER: Token = Token(usize::MAX - 1);
const FRONT: Token = Token(usize::MAX - 2);

enum Flow {
    Stream(Box<StreamFlow>),
    Datagram(Box<DatagramFlow>),
}

pub(super) struct Relay {
    address: SocketAddr,
    listener: TcpListener,
    shared: Shared,
    /// Both are by direction.
    ways: [Conditions; 2],
    nagle: [bool; 2],
    seeds: Seeds,
    flows: Slab<Flow>,
    udp_clients: HashMap<SocketAddr, usize>,
    batch: Batch,
    timers: Timers,
    /// When the listener and the front socket must be read even without an event.
    accept_at: Option<Instant>,
    receive_at: Option<Instant>,
}

impl Relay {
    pub fn new(
        registry: &Registry,
        listen: SocketAddr,
        servers: &[SocketAddr],
        spec: LinkSpec,
        nagle: bool,
        observer: Observer,
    ) -> io::Result<Self> {
        let (mut listener, mut front) = socket::on_one_port(listen, || {
            let listener = socket::tcp_listener(listen)?;
            let front = shared::open_udp(listener.local_addr()?)?;
            Ok((listener, front))
        })?;
        let address = listener.local_addr()?;
        if servers.is_empty() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "the relay needs a server's address"));
        }
        let is_the_relay = |to: &SocketAddr| {
            let same_host = to.ip() == address.ip() || (address.ip().is_unspecified() && to.ip().is_loopback());
            to.port() == address.port() && (same_host || to.ip().is_unspecified())
        };
        if servers.iter().any(is_the_relay) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "the relay would send to itself"));
        }
        registry.register(&mut listener, LISTENER, Interest::READABLE)?;
        registry.register(&mut front, FRONT, Interest::READABLE)?;
        let (front, servers, registry) = (DatagramSocket::new(front)?, servers.to_vec(), registry.try_clone()?);
        Ok(Self {
            address,
            listener,
            shared: Shared { front, servers, registry, observer, buffer: vec![0; 1 << 16], takes_datagrams: true },
            ways: [spec; 2].map(Conditions::from),
            nagle: [nagle; 2],
            seeds: Seeds::new(spec),
            flows: Slab::new(),
            udp_clients: HashMap::new(),
            batch: Batch::default(),
            timers: Timers::default(),
            accept_at: None,
            receive_at: None,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    fn accept(&mut self, now: Instant) {
        self.accept_at = loop {
            match self.listener.accept() {
                Ok((stream, client)) => {
                    let client = socket::canonical(client);
                    let slot = self.admit(TransportKind::Tcp, client, |relay, token| {
                        let seeds = relay.seeds.next_pair();
                        let models = [0, 1].map(|way| {
                            let model = StreamModel::under(&relay.ways[way], &relay.ways[1 - way], seeds[way]);
                            model.with_nagle(relay.nagle[way]).recording()
                        });
                        Ok(Flow::Stream(StreamFlow::open(stream, client, models, token, &mut relay.shared)?.into()))
                    });
                    slot.into_iter().for_each(|slot| self.timers.ring_by(slot, now));
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break None,
                Err(_) => break Some(now + socket::ACCEPT_RETRY),
            }
        };
    }

    fn receive(&mut self, now: Instant) {
        let (mut batch, mut count) = (std::mem::take(&mut self.batch), 0);
        self.receive_at = Some(now);
        // This one socket carries every client, so it gets a larger share of the turn.
        while self.receive_at.is_some() && count < 16 * READS_A_TURN {
            match self.shared.front.recv(&mut batch) {
                Ok(()) => {
                    for (path, datagram) in batch.datagrams() {
                        self.take_in(path, datagram);
                        count += 1;
                    }
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => self.receive_at = None,
                // Windows reports here that an earlier datagram found no one.
                Err(_) => count += 1,
            }
        }
        self.batch = batch;
    }

    fn take_in(&mut self, path: Path, datagram: &[u8]) {
        let slot = self.udp_clients.get(&path.remote).copied().or_else(|| self.admit_udp(path.remote));
        match slot.map(|slot| (slot, &mut self.flows[slot])) {
            Some((slot, Flow::Datagram(flow))) => {
                flow.called = path.local;
                self.shared.buffer[..datagram.len()].copy_from_slice(datagram);
                flow.take_in(Direction::Up, datagram.len(), &mut self.shared);
                self.timers.ring_by(slot, flow.next_deadline());
            }
            _ => self.shared.observer.missed(1),
        }
    }

    fn admit_udp(&mut self, client: SocketAddr) -> Option<usize> {
        let slot = self.admit(TransportKind::Udp, client, |relay, token| {
            let seeds = relay.seeds.next_pair();
            Ok(Flow::Datagram(DatagramFlow::open(client, &relay.ways, seeds, token, &relay.shared)?.into()))
        })?;
        self.udp_clients.insert(client, slot);
        Some(slot)
    }

    /// Gives a new client a slot.
    fn admit(
        &mut self,
        proto: TransportKind,
        client: SocketAddr,
        open: impl FnOnce(&mut Self, Token) -> io::Result<Flow>,
    ) -> Option<usize> {
        let (conn, token) = (client.port(), Token(2 * self.flows.vacant_key()));
        match if self.flows.len() < MAX_FLOWS { open(self, token) } else { Err(io::Error::other("too many clients")) } {
            Ok(flow) => Some(self.flows.insert(flow)),
            Err(error) => {
                log::warn!(target: "link", conn, proto:%, error:%; "refused");
                None
            }
        }
    }

    fn serve(&mut self, slot: usize, now: Instant) {
        let (alive, deadline) = match self.flows.get_mut(slot) {
            Some(Flow::Stream(flow)) => (flow.serve(&mut self.shared), flow.next_deadline()),
            Some(Flow::Datagram(flow)) => (flow.serve(now, &mut self.shared), Some(flow.next_deadline())),
            None => return,
        };
        if !alive {
            if let Flow::Datagram(flow) = self.flows.remove(slot) {
                self.udp_clients.remove(&flow.stats().address);
            }
        } else if let Some(deadline) = deadline {
            self.timers.ring_by(slot, deadline);
        }
    }
}

impl Medium for Relay {
    fn turn(&mut self, ready: &Events, now: Instant) {
        for event in ready {
            match (event.token(), self.flows.get_mut(event.token().0 / 2)) {
                (LISTENER, _) => self.accept_at = Some(now),
                (FRONT, _) => self.receive_at = Some(now),
                (Token(token), Some(flow)) => {
                    match flow {
                        Flow::Stream(flow) => flow.note_readiness(event),
                        Flow::Datagram(flow) => flow.readable = true,
                    }
                    self.timers.ring_by(token / 2, now);
                }
                (_, None) => {}
            }
        }
        if self.accept_at.is_some_and(|at| at <= now) {
            self.accept(now);
        }
        if self.receive_at.is_some() {
            self.receive(now);
        }
        // The slots are collected first, because a busy flow makes itself due again at once.
        let now = Instant::now();
        let due: Vec<usize> = std::iter::from_fn(|| self.timers.pop_due(now)).collect();
        for slot in due {
            self.serve(slot, now);
        }
    }

    fn next_deadline(&self) -> Option<Instant> {
        earliest([self.timers.next_deadline(), self.accept_at, self.receive_at])
    }

    fn set_conditions(&mut self, ways: &[Conditions; 2]) {
        self.ways = ways.clone();
        for (_, flow) in &mut self.flows {
            match flow {
                Flow::Stream(flow) => flow.set_conditions(ways),
                Flow::Datagram(flow) => flow.set_conditions(ways),
            }
        }
    }

    fn clients(&self) -> Vec<ClientStats> {
        let stats = self.flows.iter().map(|(_, flow)| match flow {
            Flow::Stream(flow) => flow.stats(),
            Flow::Datagram(flow) => flow.stats(),
        });
        stats.collect()
    }

    fn set_client_nagle(&mut self, nagle: bool) {
        self.nagle[Direction::Up as usize] = nagle;
        for (_, flow) in &mut self.flows {
            if let Flow::Stream(flow) = flow {
                flow.set_client_nagle(nagle);
            }
        }
    }

    fn wind_down(&mut self) -> bool {
        self.shared.takes_datagrams = false;
        self.flows.iter().all(|(_, flow)| match flow {
            Flow::Stream(flow) => flow.is_empty(),
            Flow::Datagram(flow) => flow.is_empty(),
        })
    }
}
