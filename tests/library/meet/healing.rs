//! A path through home routers when the network misbehaves: dropouts, narrow ways, slow links and copied probes.

use std::cell::RefCell;
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use socketlab::link::RouterKind::{self, FullCone, PortRestricted, Restricted, Symmetric};
use socketlab::meet::{PeerPath, RendezvousServer, TransportVia, Via, describe};
use socketlab::sim::Sim;
use socketlab::transport::udp::Sockets;
use socketlab::transport::{Code, Config, Delivery, Event, PeerId, Transport};

const SECOND: Duration = Duration::from_secs(1);
const LINK: &str = "delay=50ms,loss=5%";
const RENDEZVOUS_PORT: u16 = 3478;

/// Datagrams that go straight across are dropped if they are longer than this.
type Mtu = Rc<RefCell<usize>>;

struct Tunnel<S>(S, Mtu);

impl<S: Sockets> Sockets for Tunnel<S> {
    fn bind(&mut self, socket: usize, address: SocketAddr) -> io::Result<SocketAddr> {
        self.0.bind(socket, address)
    }

    fn connect(&mut self, socket: usize, server: SocketAddr) -> io::Result<SocketAddr> {
        self.0.connect(socket, server)
    }

    fn close(&mut self, socket: usize) {
        self.0.close(socket);
    }

    fn send_to(&mut self, socket: usize, datagram: &[u8], to: SocketAddr) -> io::Result<()> {
        let fits = to.port() == RENDEZVOUS_PORT || datagram.len() <= *self.1.borrow();
        if fits { self.0.send_to(socket, datagram, to) } else { Ok(()) }
    }

    fn recv_from(&mut self, socket: usize, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        self.0.recv_from(socket, buffer)
    }

    fn ready(&mut self, events: &mio::Events, found: &mut dyn FnMut(usize)) {
        self.0.ready(events, found);
    }
}

type Turn = Box<dyn FnMut(&Sim)>;

struct Meeting {
    sim: Sim,
    rendezvous: Option<Turn>,
    /// The host's, and then the guest's.
    vias: [Via; 2],
    ends: [Box<dyn Transport>; 2],
    host: PeerId,
    /// The guest's.
    mtu: Mtu,
    bytes_at_host: usize,
}

impl Meeting {
    fn new(routers: [RouterKind; 2], link: &str, seed: u64) -> Self {
        Self::with_dead_addresses(routers, link, seed, 0)
    }

    /// The rendezvous's name has so many others before the true one.
    fn with_dead_addresses(routers: [RouterKind; 2], link: &str, seed: u64, dead: u16) -> Self {
        let sim = Sim::new(link.parse().unwrap(), seed);
        let rented = sim.add_machine(sim.add_home(RouterKind::None));
        let wanted = SocketAddr::from(([0; 4], RENDEZVOUS_PORT));
        let mut rendezvous = RendezvousServer::listen(rented.sockets(), wanted, sim.now()).unwrap();
        let address = |back| SocketAddr::new(rendezvous.address().ip(), RENDEZVOUS_PORT - back);
        let code = Code::random();
        let vias = [(); 2].map(|()| Via::new(address(dead), code.clone()).or_at((0..dead).rev().map(address)));
        let mtu = Mtu::new(usize::MAX.into());
        let mut ends = [(0, Mtu::new(usize::MAX.into())), (1, mtu.clone())].map(|(side, mtu)| {
            let sockets = Tunnel(sim.add_machine(sim.add_home(routers[side])).sockets(), mtu);
            Box::new(TransportVia::new(sockets, &vias[side], Config::default(), sim.now())) as Box<dyn Transport>
        });
        ends[0].listen("127.0.0.1:7713".parse().unwrap()).unwrap();
        let host = ends[1].connect(vias[1].rendezvous, sim.now()).unwrap();
        let rendezvous = Some(Box::new(move |sim: &Sim| _ = rendezvous.turn(sim.now())) as _);
        Self { sim, rendezvous, vias, ends, host, mtu, bytes_at_host: 0 }
    }

    fn run_for(&mut self, time: Duration) {
        let end = self.sim.elapsed() + time;
        let no_events = mio::Events::with_capacity(1);
        while self.sim.elapsed() < end {
            if let Some(turn) = &mut self.rendezvous {
                turn(&self.sim);
            }
            for transport in &mut self.ends {
                transport.receive(&no_events, self.sim.now(), &mut |event| match event {
                    Event::Connected { .. } => {}
                    Event::Message { bytes, .. } => self.bytes_at_host += bytes.len(),
                    Event::Disconnected { reason, .. } => panic!("{reason}, after {:?}", self.sim.elapsed()),
                });
                transport.flush(self.sim.now());
            }
            self.sim.advance(SECOND / 100);
        }
    }

    fn drop_out_for(&mut self, time: Duration) {
        self.sim.set_link("loss=100%".parse().unwrap());
        self.run_for(time);
        self.sim.set_link(LINK.parse().unwrap());
    }

    fn paths(&self) -> [PeerPath; 2] {
        self.vias.each_ref().map(|via| via.path().unwrap())
    }

    fn is_direct(&self) -> bool {
        self.paths().map(PeerPath::word) == ["direct"; 2]
    }

    #[track_caller]
    fn assert_carries(&mut self, bytes: usize, within: Duration) {
        self.bytes_at_host = 0;
        self.ends[1].send(self.host, Delivery::Reliable, &vec![7; bytes]).unwrap();
        self.run_for(within);
        assert_eq!(self.bytes_at_host, bytes, "{:?}", self.paths());
    }
}

#[test]
fn within_5_s_of_a_dropout_both_ends_are_direct_again_with_or_without_the_rendezvous() {
    for routers in [[PortRestricted; 2], [Symmetric, Restricted], [FullCone, Symmetric]] {
        for (seed, seconds) in (1..).zip([3, 5, 5, 7]) {
            let mut meeting = Meeting::new(routers, LINK, seed);
            meeting.run_for(4 * SECOND);
            meeting.rendezvous.take_if(|_| seed % 2 == 1);
            meeting.assert_carries(10, SECOND / 2);
            meeting.drop_out_for(seconds * SECOND);
            meeting.run_for(5 * SECOND);
            assert!(meeting.is_direct(), "{routers:?} after {seconds} s: {:?}", meeting.paths());
            meeting.assert_carries(5_000, 2 * SECOND);
            let news = meeting.vias.iter().flat_map(Via::take_news);
            assert_eq!(news.filter(|line| line.contains("routers")).count(), 0);
        }
    }
}

#[test]
fn a_dropout_during_the_first_probes_is_not_blamed_on_the_routers() {
    let mut meeting = Meeting::new([PortRestricted; 2], "delay=50ms", 1);
    *meeting.mtu.borrow_mut() = 0;
    meeting.run_for(3 * SECOND / 2);
    *meeting.mtu.borrow_mut() = usize::MAX;
    meeting.drop_out_for(5 * SECOND);
    meeting.run_for(5 * SECOND);
    assert!(meeting.is_direct(), "{:?}", meeting.paths());
}

#[test]
fn a_direct_way_that_closes_by_itself_is_said_to_be_lost_and_is_taken_again() {
    let mut meeting = Meeting::new([PortRestricted; 2], LINK, 1);
    meeting.run_for(3 * SECOND);
    *meeting.mtu.borrow_mut() = 0;
    meeting.assert_carries(10, 60 * SECOND);
    assert_eq!(meeting.paths(), [PeerPath::Lost; 2]);
    *meeting.mtu.borrow_mut() = usize::MAX;
    meeting.run_for(5 * SECOND);
    assert!(meeting.is_direct(), "{:?}", meeting.paths());
}

#[test]
fn a_direct_way_that_drops_large_datagrams_gives_way_to_the_relay_until_it_stops() {
    for narrows_after in [Duration::ZERO, 5 * SECOND] {
        let mut meeting = Meeting::new([PortRestricted; 2], LINK, 1);
        meeting.run_for(narrows_after);
        *meeting.mtu.borrow_mut() = 1_100;
        meeting.assert_carries(5_000, 8 * SECOND);
        assert_eq!(meeting.paths()[1], PeerPath::TooNarrow);
        *meeting.mtu.borrow_mut() = usize::MAX;
        meeting.run_for(10 * SECOND);
        assert!(meeting.is_direct(), "{:?}", meeting.paths());
    }
}

#[test]
fn a_slow_or_lossy_way_is_not_taken_for_a_narrow_one() {
    for link in ["rate=20kbit,delay=50ms", "rate=10kbit", "delay=50ms,loss=20%"] {
        let mut meeting = Meeting::new([PortRestricted; 2], "delay=50ms", 1);
        meeting.run_for(3 * SECOND);
        meeting.sim.set_link(link.parse().unwrap());
        meeting.assert_carries(30_000, 120 * SECOND);
        assert_eq!(meeting.vias[1].take_news().iter().filter(|line| line.contains("large")).count(), 0, "{link}");
        assert!(meeting.is_direct(), "{link}: {:?}", meeting.paths());
    }
}

#[test]
fn a_probe_that_a_stranger_sends_again_gets_no_answer_and_makes_no_candidate() {
    let mut meeting = Meeting::new([RouterKind::None; 2], "delay=50ms", 1);
    meeting.sim.take_passages();
    meeting.run_for(2 * SECOND);
    let mut stranger = meeting.sim.add_machine(meeting.sim.add_home(RouterKind::None)).sockets();
    stranger.bind(0, "0.0.0.0:0".parse().unwrap()).unwrap();
    for _ in 0..2 {
        let passages = meeting.sim.take_passages();
        let probes = Vec::from_iter(passages.iter().filter(|passage| describe(&passage.datagram) == "probe"));
        assert!(!probes.is_empty());
        for probe in &probes {
            stranger.send_to(0, &probe.datagram, probe.to).unwrap();
        }
        // With the way closed, every candidate is probed.
        *meeting.mtu.borrow_mut() = 0;
        meeting.run_for(6 * SECOND);
    }
    assert!(stranger.recv_from(0, &mut [0; 2048]).is_err());
}

#[test]
fn each_address_of_a_rendezvous_is_tried() {
    let mut meeting = Meeting::with_dead_addresses([PortRestricted; 2], "delay=50ms", 1, 2);
    meeting.assert_carries(10, 5 * SECOND);
    assert!(meeting.is_direct() && meeting.vias.iter().all(|via| via.address().port() == RENDEZVOUS_PORT));
}
