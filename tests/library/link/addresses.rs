//! The model wire in front of a server that has several addresses.

use std::net::{SocketAddr, TcpListener, UdpSocket};

use socketlab::link::{LinkSpec, Wire, WireOptions};

use super::{any_port, spec};
use crate::common;
use crate::common::wire_checks::{self, TIMEOUT};

#[test]
fn the_relay_moves_on_to_the_servers_next_address_and_loses_nothing_on_the_way() {
    let (_reserved, closed) = common::closed_port();
    let relay_to = |server: std::io::Result<SocketAddr>| {
        Wire::model_to_any(any_port(), &[closed, server.unwrap()], spec("lan"), WireOptions::default()).unwrap()
    };
    let listener = TcpListener::bind(any_port()).unwrap();
    let wire = relay_to(listener.local_addr());
    wire_checks::echo_over_tcp(wire.address().unwrap(), listener, 1_000);
    assert_eq!(wire.stats().connections, 1);

    let server = UdpSocket::bind(any_port()).unwrap();
    server.set_nonblocking(true).unwrap();
    let wire = relay_to(server.local_addr());
    let client = UdpSocket::bind(any_port()).unwrap();
    let mut next = 0u32;
    let mut first = [9; 4];
    // Some systems report a closed port only at the next send.
    common::eventually(|| {
        client.send_to(&next.to_be_bytes(), wire.address().unwrap()).unwrap();
        next += 1;
        server.recv(&mut first).is_ok()
    });
    assert_eq!(first, [0; 4]);
}

#[test]
fn a_server_with_two_addresses_gets_every_datagram_that_is_sent_after_its_restart_and_none_twice() {
    // A socket that talks only to itself keeps its port, and is closed to everyone else.
    let [server, other_address] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    other_address.connect(other_address.local_addr().unwrap()).unwrap();
    server.set_read_timeout(Some(TIMEOUT)).unwrap();
    let addresses = [&server, &other_address].map(|socket| socket.local_addr().unwrap());
    let any = "127.0.0.1:0".parse().unwrap();
    let wire = Wire::model_to_any(any, &addresses, LinkSpec::default(), WireOptions::default()).unwrap();
    let client = UdpSocket::bind(any).unwrap();
    client.connect(wire.address().unwrap()).unwrap();
    let next = |server: &UdpSocket| {
        let mut buffer = [0];
        server.recv(&mut buffer).unwrap();
        buffer[0]
    };

    client.send(&[1]).unwrap();
    assert_eq!(next(&server), 1);
    drop(server);
    // Some systems tell of a closed port only with the next datagram.
    common::eventually(|| {
        client.send(&[2]).unwrap();
        wire.stats().refused > 0
    });
    let Ok(server) = UdpSocket::bind(addresses[0]) else { return common::skip("another test has taken the port") };
    server.set_read_timeout(Some(TIMEOUT)).unwrap();
    for number in 3..6 {
        client.send(&[number]).unwrap();
        let after_the_strays = std::iter::repeat_with(|| next(&server)).find(|&arrived| arrived != 2);
        assert_eq!(after_the_strays, Some(number));
    }
}
