//! What only the system's own sockets can show.

use std::net::UdpSocket;
use std::time::Instant;

use socketlab::transport::{Config, Delivery, DisconnectReason, Event, MAX_MESSAGE, Transport, TransportUdp};

use super::pattern;

#[test]
fn on_real_sockets_a_long_message_arrives_whole_and_a_closed_port_is_reported_as_refused() {
    let mut poll = mio::Poll::new().unwrap();
    let mut ready = mio::Events::with_capacity(8);
    let mut udp = TransportUdp::new(poll.registry(), 0..8, Config::default()).unwrap();
    let open = udp.listen("127.0.0.1:0".parse().unwrap()).unwrap();
    // A socket that talks only to itself keeps its port from other tests, and is closed to everyone else.
    let closed = UdpSocket::bind("127.0.0.1:0").unwrap();
    closed.connect(closed.local_addr().unwrap()).unwrap();
    let peer = udp.connect(open, Instant::now()).unwrap();
    udp.connect(closed.local_addr().unwrap(), Instant::now()).unwrap();
    udp.send(peer, Delivery::Reliable, &pattern(MAX_MESSAGE, 1)).unwrap();

    let mut message = None;
    let mut ending = None;
    while message.is_none() || ending.is_none() {
        poll.poll(&mut ready, udp.next_deadline().map(|at| at - Instant::now())).unwrap();
        udp.receive(&ready, Instant::now(), &mut |event| match event {
            Event::Connected { .. } => {}
            Event::Message { bytes, .. } => message = Some(bytes.to_vec()),
            Event::Disconnected { reason, .. } => assert_eq!(ending.replace(reason), None),
        });
        udp.flush(Instant::now());
    }
    assert!(message == Some(pattern(MAX_MESSAGE, 1)));
    assert_eq!(ending, Some(DisconnectReason::Refused));
}
