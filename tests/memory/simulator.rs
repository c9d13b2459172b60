//! What must not grow: the simulator as clients come and go, and a link script beyond its own size.

use std::time::Duration;

use socketlab::link::{Link, Script};
use socketlab::sim::Sim;
use socketlab::transport::{Config, Delivery, Event, Transport};

use crate::heap;

/// A client connects, sends a level's worth of bytes, and leaves.
fn visit(sim: &Sim, transport: &mut dyn Transport, server: std::net::SocketAddr) {
    let no_events = mio::Events::with_capacity(1);
    let peer = transport.connect(server, sim.now()).unwrap();
    transport.send(peer, Delivery::Reliable, &[7; 50_000]).unwrap();
    transport.disconnect(peer, sim.now());
    let mut endings = 0;
    while endings < 2 {
        transport.receive(&no_events, sim.now(), &mut |event| {
            endings += usize::from(matches!(event, Event::Disconnected { .. }));
        });
        transport.flush(sim.now());
        sim.advance(Duration::from_millis(100));
    }
}

#[test]
fn the_simulator_forgets_connections_that_are_over() {
    let sim = Sim::new("delay=1ms".parse().unwrap(), 1);
    let transports: [&mut dyn Transport; 2] = [&mut sim.tcp(Config::default()), &mut sim.udp(Config::default())];
    for transport in transports {
        let server = transport.listen("127.0.0.1:0".parse().unwrap()).unwrap();
        for _ in 0..50 {
            visit(&sim, transport, server);
        }
        let before = heap::held();
        for _ in 0..200 {
            visit(&sim, transport, server);
        }
        assert!(heap::held() - before < 50_000, "it grew by {} bytes", heap::held() - before);
    }
}

#[test]
fn the_simulator_gives_out_its_ports_again() {
    use socketlab::transport::udp::Sockets;

    let mut sockets = Sim::new(Default::default(), 1).sockets();
    let any = "127.0.0.1:0".parse().unwrap();
    let kept = sockets.bind(0, any).unwrap();
    for _ in 0..70_000 {
        assert_ne!(sockets.bind(1, any).unwrap(), kept);
        sockets.close(1);
    }
}

#[test]
fn a_script_that_is_playing_takes_no_more_memory_than_its_text() {
    let text = "1s lan\n".repeat(50_000);
    let before = heap::held();
    let link = Link { script: text.parse::<Script>().unwrap(), ..Link::default() };
    let sim = Sim::new(Default::default(), 1);
    sim.follow(&link.with_seed(Some(1)));
    assert!(heap::held() - before < text.len() as isize + 10_000);
    assert_eq!(link.script.changes().count(), 50_000);
}
