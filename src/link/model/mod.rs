//! The model wire: a relay with sockets of its own, which works on every system and needs no rights.
//!
//! Each client gets a flow, with its own socket towards the server. That is why the server sees another port than
//! the client's, and why the log has a `forward` line to tie the two together.

mod datagrams;
mod pipe;
mod shared;
mod streams;
mod upstream;

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use mio::event::Event;
use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Registry, Token};
use slab::Slab;

use super::medium::{MAX_FLOWS, Medium, SHARED_READS_A_TURN, Seeds};
use super::observer::Observer;
use super::{ClientStats, Conditions, Direction, LinkSpec, StreamModel};
use crate::sys::{Batch, DatagramSocket, Path, Timers, TransportKind, earliest, socket};
use datagrams::DatagramFlow;
use shared::Shared;
use streams::StreamFlow;

/// A TCP flow has two sockets.
const TOKENS_A_FLOW: usize = 2;
/// The flows' tokens count up from 0, so these two come from the other end of the range.
const LISTENER: Token = Token(usize::MAX - 1);
const FRONT: Token = Token(usize::MAX - 2);

/// Enough for the largest datagram.
const BUFFER_BYTES: usize = 1 << 16;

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
        let shared = Shared {
            front: DatagramSocket::new(front)?,
            servers: servers.to_vec(),
            registry: registry.try_clone()?,
            observer,
            buffer: vec![0; BUFFER_BYTES],
            takes_datagrams: true,
        };
        Ok(Self {
            address,
            listener,
            shared,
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
                Ok((stream, client)) => self.admit_tcp(stream, socket::canonical(client), now),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break None,
                Err(_) => break Some(now + socket::ACCEPT_RETRY),
            }
        };
    }

    fn admit_tcp(&mut self, stream: TcpStream, client: SocketAddr, now: Instant) {
        let slot = self.admit(TransportKind::Tcp, client, |relay, token| {
            let models = relay.new_stream_models();
            let flow = StreamFlow::open(stream, client, models, token, &mut relay.shared)?;
            Ok(Flow::Stream(Box::new(flow)))
        });
        if let Some(slot) = slot {
            self.timers.ring_by(slot, now);
        }
    }

    fn new_stream_models(&mut self) -> [StreamModel; 2] {
        let seeds = self.seeds.next_pair();
        Direction::BOTH.map(|direction| {
            let way = direction as usize;
            let way_back = direction.reversed() as usize;
            let model = StreamModel::under(&self.ways[way], &self.ways[way_back], seeds[way]);
            model.with_nagle(self.nagle[way]).recording()
        })
    }

    fn receive(&mut self, now: Instant) {
        let mut batch = std::mem::take(&mut self.batch);
        let mut count = 0;
        self.receive_at = Some(now);
        while self.receive_at.is_some() && count < SHARED_READS_A_TURN {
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
        let slot = match self.udp_clients.get(&path.remote) {
            Some(&slot) => Some(slot),
            None => self.admit_udp(path.remote),
        };
        if let Some(slot) = slot
            && let Flow::Datagram(flow) = &mut self.flows[slot]
        {
            flow.called = path.local;
            self.shared.buffer[..datagram.len()].copy_from_slice(datagram);
            flow.take_in(Direction::Up, datagram.len(), &mut self.shared);
            self.timers.ring_by(slot, flow.next_deadline());
        } else {
            self.shared.observer.missed(1);
        }
    }

    fn admit_udp(&mut self, client: SocketAddr) -> Option<usize> {
        let slot = self.admit(TransportKind::Udp, client, |relay, token| {
            let seeds = relay.seeds.next_pair();
            let flow = DatagramFlow::open(client, &relay.ways, seeds, token, &relay.shared)?;
            Ok(Flow::Datagram(Box::new(flow)))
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
        let token = Token(TOKENS_A_FLOW * self.flows.vacant_key());
        let has_room = self.flows.len() < MAX_FLOWS;
        let opened = if has_room { open(self, token) } else { Err(io::Error::other("too many clients")) };
        match opened {
            Ok(flow) => Some(self.flows.insert(flow)),
            Err(error) => {
                log::warn!(target: "link", conn = client.port(), proto:%, error:%; "refused");
                None
            }
        }
    }

    fn note_readiness(&mut self, event: &Event, now: Instant) {
        let slot = event.token().0 / TOKENS_A_FLOW;
        match self.flows.get_mut(slot) {
            Some(Flow::Stream(flow)) => flow.note_readiness(event),
            Some(Flow::Datagram(flow)) => flow.readable = true,
            None => return,
        }
        self.timers.ring_by(slot, now);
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
            match event.token() {
                LISTENER => self.accept_at = Some(now),
                FRONT => self.receive_at = Some(now),
                _ => self.note_readiness(event, now),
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
