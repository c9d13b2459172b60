//! A server and a client on virtual time, with every datagram between them open to the test.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::time::{Duration, Instant};

use socketlab::link::LinkQueue;
use socketlab::transport::udp::{IP_AND_UDP_HEADERS, Sockets};
use socketlab::transport::{
    Code, Config, Delivery, DisconnectReason, Event, PeerId, Transport, TransportUdp, earliest,
};

pub const SERVER: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 1);
pub const CLIENT: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 2);

/// What is sent to a port from here on goes nowhere.
pub const STRANGERS: u16 = 1000;

/// One socket's two queues. The address is the other end's.
#[derive(Default)]
pub struct Mailbox {
    pub incoming: VecDeque<(SocketAddr, Vec<u8>)>,
    outgoing: Vec<(SocketAddr, Vec<u8>)>,
}

pub struct OneSocket(Rc<RefCell<Mailbox>>);

impl Sockets for OneSocket {
    fn bind(&mut self, _: usize, _: SocketAddr) -> io::Result<SocketAddr> {
        Ok(SERVER)
    }

    fn connect(&mut self, _: usize, _: SocketAddr) -> io::Result<SocketAddr> {
        Ok(CLIENT)
    }

    fn close(&mut self, _: usize) {}

    fn send_to(&mut self, _: usize, datagram: &[u8], to: SocketAddr) -> io::Result<()> {
        self.0.borrow_mut().outgoing.push((to, datagram.to_vec()));
        Ok(())
    }

    fn recv_from(&mut self, _: usize, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        let (from, datagram) = self.0.borrow_mut().incoming.pop_front().ok_or(io::ErrorKind::WouldBlock)?;
        let length = datagram.len().min(buffer.len());
        buffer[..length].copy_from_slice(&datagram[..length]);
        Ok((length, from))
    }

    fn ready(&mut self, _: &mio::Events, found: &mut dyn FnMut(usize)) {
        found(0);
    }
}

pub struct End {
    pub transport: TransportUdp<OneSocket>,
    pub mailbox: Rc<RefCell<Mailbox>>,
    /// The latest peer, and how many have connected.
    pub peer: Option<PeerId>,
    pub connections: usize,
    pub messages: Vec<(Instant, Delivery, Vec<u8>)>,
    pub endings: Vec<DisconnectReason>,
    /// Every datagram that it has sent, with where to.
    pub sent: Vec<(SocketAddr, Vec<u8>)>,
    /// The link away from this end. Each datagram has where it is from, and where it is to.
    pub link: LinkQueue<(SocketAddr, SocketAddr, Vec<u8>)>,
    /// Longer datagrams are dropped before they reach it.
    pub mtu: usize,
    /// Where the other end must send to reach it. A router may change that.
    pub address: SocketAddr,
}

impl End {
    pub fn new(link: &str, seed: u64, config: Config) -> Self {
        let mailbox = Rc::<RefCell<Mailbox>>::default();
        Self {
            transport: TransportUdp::over(OneSocket(mailbox.clone()), config),
            mailbox,
            peer: None,
            connections: 0,
            messages: Vec::new(),
            endings: Vec::new(),
            sent: Vec::new(),
            link: LinkQueue::new(link.parse().unwrap(), seed),
            mtu: usize::MAX,
            address: CLIENT,
        }
    }

    pub fn send(&mut self, delivery: Delivery, message: &[u8]) {
        self.transport.send(self.peer.unwrap(), delivery, message).unwrap();
    }

    pub fn stats(&self) -> socketlab::transport::Stats {
        self.transport.stats(self.peer.unwrap()).unwrap()
    }

    fn turn(&mut self, events: &mio::Events, now: Instant) {
        self.transport.receive(events, now, &mut |event| match event {
            Event::Connected { peer, .. } => {
                self.peer = Some(peer);
                self.connections += 1;
            }
            Event::Message { delivery, bytes, .. } => self.messages.push((now, delivery, bytes.to_vec())),
            Event::Disconnected { reason, .. } => self.endings.push(reason),
        });
        self.transport.flush(now);
        for (to, datagram) in self.mailbox.borrow_mut().outgoing.drain(..) {
            if to.port() < STRANGERS && datagram.len() <= self.mtu {
                self.link.push(now, IP_AND_UDP_HEADERS + datagram.len(), (self.address, to, datagram.clone()));
            }
            self.sent.push((to, datagram));
        }
    }
}

pub struct World {
    pub now: Instant,
    pub server: End,
    pub client: End,
    pub turns: usize,
    no_events: mio::Events,
}

impl World {
    /// The client has called `connect`, and nothing has been sent yet.
    pub fn connecting(link: &str, seed: u64, config: Config) -> Self {
        Self::between(End::new(link, 2 * seed, config), End::new(link, 2 * seed + 1, config))
    }

    /// The same with a code at each end.
    pub fn connecting_securely(link: &str, seed: u64, codes: [&Code; 2]) -> Self {
        let [server, client] = [0, 1].map(|side| {
            let end = End::new(link, 2 * seed + side as u64, Config::default());
            End { transport: end.transport.with_code(codes[side]), ..end }
        });
        Self::between(server, client)
    }

    fn between(mut server: End, client: End) -> Self {
        server.address = server.transport.listen(SERVER).unwrap();
        let no_events = mio::Events::with_capacity(1);
        let mut world = Self { now: Instant::now(), server, client, turns: 0, no_events };
        world.connect();
        world
    }

    pub fn connected(link: &str, seed: u64) -> Self {
        let mut world = Self::connecting(link, seed, Config::default());
        world.run_until(|world| world.client.connections == 1);
        world
    }

    pub fn connect(&mut self) {
        self.client.peer = Some(self.client.transport.connect(SERVER, self.now).unwrap());
    }

    pub fn set_link(&mut self, link: &str) {
        self.server.link.set_spec(link.parse().unwrap());
        self.client.link.set_spec(link.parse().unwrap());
    }

    pub fn run_for(&mut self, duration: Duration) {
        let end = self.now + duration;
        while self.now < end {
            self.step(end);
        }
    }

    pub fn run_until(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        let give_up = self.now + Duration::from_secs(3600);
        while !done(self) {
            assert!(self.now < give_up, "still waiting: {:?} {:?}", self.server.endings, self.client.endings);
            self.step(self.now + Duration::from_millis(100));
        }
    }

    /// Gives both ends a turn, then jumps to the next deadline.
    fn step(&mut self, latest: Instant) {
        let Self { now, server, client, .. } = self;
        while let Some((from, _, datagram)) = client.link.pop(*now) {
            server.mailbox.borrow_mut().incoming.push_back((from, datagram));
        }
        while let Some((from, to, datagram)) = server.link.pop(*now) {
            client.mailbox.borrow_mut().incoming.extend((to == client.address).then_some((from, datagram)));
        }
        server.turn(&self.no_events, *now);
        client.turn(&self.no_events, *now);
        let deadlines = [server, client].map(|end| [end.transport.next_deadline(), end.link.next_deadline()]);
        *now = earliest(deadlines.into_iter().flatten()).map_or(latest, |at| at.clamp(*now, latest));
        self.turns += 1;
    }
}
