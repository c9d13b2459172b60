//! A server transport and a client transport on one thread, on real sockets or in the simulator.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use mio::{Events, Poll};
use socketlab::sim::Sim;
use socketlab::transport::tcp::Streams;
use socketlab::transport::udp::Sockets;
use socketlab::transport::{
    Code, Config, DisconnectReason, Event, PeerId, Transport, TransportKind, TransportTcp, TransportUdp, earliest,
};

use super::TIMEOUT;

/// One transport, and everything that it has reported.
pub struct End {
    pub transport: Box<dyn Transport>,
    pub connected: Vec<PeerId>,
    pub messages: Vec<(PeerId, Vec<u8>)>,
    pub gone: Vec<(PeerId, DisconnectReason)>,
    /// A frozen end gets no turns.
    pub frozen: bool,
}

pub struct Rig {
    pub server: End,
    pub client: End,
    pub address: SocketAddr,
    poll: Poll,
    ready: Events,
    sim: Option<Sim>,
}

impl Rig {
    pub fn real(kind: TransportKind, config: Config) -> Self {
        Self::real_with(kind, config, [None; 2])
    }

    /// The server's code, and then the client's.
    pub fn real_with(kind: TransportKind, config: Config, codes: [Option<&Code>; 2]) -> Self {
        let poll = Poll::new().unwrap();
        let transports = [(0..10_000, codes[0]), (10_000..20_000, codes[1])].map(|(tokens, code)| {
            let tcp = TransportTcp::new(poll.registry(), tokens.clone(), config).unwrap();
            choose(kind, tcp, TransportUdp::new(poll.registry(), tokens, config).unwrap(), code)
        });
        Self::new(transports, poll, None)
    }

    pub fn simulated(kind: TransportKind, config: Config) -> Self {
        Self::simulated_with(kind, config, [None; 2])
    }

    pub fn simulated_with(kind: TransportKind, config: Config, codes: [Option<&Code>; 2]) -> Self {
        let net = Sim::new("delay=5ms,jitter=1ms,loss=2%".parse().unwrap(), 1);
        let transports = codes.map(|code| choose(kind, net.tcp(config), net.udp(config), code));
        Self::new(transports, Poll::new().unwrap(), Some(net))
    }

    pub fn new(transports: [Box<dyn Transport>; 2], poll: Poll, sim: Option<Sim>) -> Self {
        let [mut server, client] = transports.map(|transport| End {
            transport,
            connected: vec![],
            messages: vec![],
            gone: vec![],
            frozen: false,
        });
        let address = server.transport.listen("127.0.0.1:0".parse().unwrap()).unwrap();
        Self { server, client, address, poll, ready: Events::with_capacity(1024), sim }
    }

    pub fn now(&self) -> Instant {
        self.sim.as_ref().map_or_else(Instant::now, Sim::now)
    }

    pub fn start_connecting(&mut self) -> PeerId {
        let now = self.now();
        self.client.transport.connect(self.address, now).unwrap()
    }

    /// Returns the server as the client knows it, and the client as the server does.
    pub fn connect(&mut self) -> (PeerId, PeerId) {
        let known = self.server.connected.len();
        let server = self.start_connecting();
        self.run_until(|rig| rig.client.connected.contains(&server) && rig.server.connected.len() > known);
        (server, self.server.connected[known])
    }

    /// It wakes only for sockets and deadlines, so a transport that forgets either one hangs here.
    #[track_caller]
    pub fn run_until(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        let give_up = self.now() + TIMEOUT;
        while !done(self) {
            assert!(
                self.now() < give_up,
                "gave up; server saw {:?}, client saw {:?}",
                self.server.gone,
                self.client.gone
            );
            self.turn(give_up);
        }
    }

    pub fn run_for(&mut self, time: Duration) {
        let end = self.now() + time;
        while self.now() < end {
            self.turn(end);
        }
    }

    fn turn(&mut self, limit: Instant) {
        let now = self.now();
        let mut ends: Vec<_> = [&mut self.server, &mut self.client].into_iter().filter(|end| !end.frozen).collect();
        for end in &mut ends {
            end.transport.flush(now);
        }
        let due = ends.iter().map(|end| end.transport.next_deadline());
        let next = earliest(due.chain([self.sim.as_ref().and_then(Sim::next_deadline)])).unwrap_or(limit).min(limit);
        match &self.sim {
            Some(net) => net.advance((next - now).max(Duration::from_micros(1))),
            None => self.poll.poll(&mut self.ready, Some(next.saturating_duration_since(now))).unwrap(),
        }
        let now = self.sim.as_ref().map_or_else(Instant::now, Sim::now);
        for end in ends {
            end.transport.receive(&self.ready, now, &mut |event| match event {
                Event::Connected { peer, .. } => end.connected.push(peer),
                Event::Message { peer, bytes, .. } => end.messages.push((peer, bytes.to_vec())),
                Event::Disconnected { peer, reason } => end.gone.push((peer, reason)),
            });
        }
    }
}

fn choose(
    kind: TransportKind,
    tcp: TransportTcp<impl Streams + 'static>,
    udp: TransportUdp<impl Sockets + 'static>,
    code: Option<&Code>,
) -> Box<dyn Transport> {
    match (kind, code) {
        (TransportKind::Tcp, None) => Box::new(tcp),
        (TransportKind::Udp, None) => Box::new(udp),
        (TransportKind::Tcp, Some(code)) => Box::new(tcp.with_code(code)),
        (TransportKind::Udp, Some(code)) => Box::new(udp.with_code(code)),
    }
}

impl End {
    pub fn payloads(&self) -> Vec<&[u8]> {
        self.messages.iter().map(|(_, bytes)| &bytes[..]).collect()
    }
}
