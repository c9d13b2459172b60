//! The model wire, between real sockets.

use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::time::Instant;

use socketlab::link::Wire;

use super::{MS, any_port, spec};
use crate::common;
use crate::common::wire_checks::{self, TIMEOUT};

fn model_wire(to: std::io::Result<SocketAddr>, link: &str) -> (Wire, SocketAddr) {
    let wire = Wire::model(any_port(), to.unwrap(), spec(link)).unwrap();
    let front = wire.address().unwrap();
    (wire, front)
}

#[test]
fn tcp_bytes_stay_intact_across_the_model_wire_with_a_half_close() {
    for (link, length) in [(wire_checks::ROUGH, 200_000), ("perfect", 8_000_000)] {
        let listener = TcpListener::bind(any_port()).unwrap();
        let (wire, front) = model_wire(listener.local_addr(), link);
        wire_checks::echo_over_tcp(front, listener, length);
        assert_eq!(wire.stats().lost > 0, wire.spec().loss > 0.0);
    }
}

#[test]
fn datagrams_of_every_size_cross_the_model_wire_late_and_whole() {
    let server = UdpSocket::bind(any_port()).unwrap();
    let (wire, front) = model_wire(server.local_addr(), "delay=10ms");
    wire_checks::echo_over_udp(&wire, front, &server);
}

/// On Linux this is tried in the kernel wire's private network.
#[cfg(windows)]
#[test]
fn a_socket_on_every_address_carries_datagrams_of_every_size_too() {
    let server = UdpSocket::bind(any_port()).unwrap();
    let wire = Wire::model("0.0.0.0:0".parse().unwrap(), server.local_addr().unwrap(), spec("lan")).unwrap();
    wire_checks::echo_over_udp(&wire, ([127, 0, 0, 1], wire.address().unwrap().port()).into(), &server);
}

#[test]
fn a_server_that_does_not_read_stops_the_sender() {
    let listener = TcpListener::bind(any_port()).unwrap();
    let (wire, front) = model_wire(listener.local_addr(), "perfect");
    let mut client = TcpStream::connect(front).unwrap();
    client.set_write_timeout(Some(200 * MS)).unwrap();
    assert!((0..200).any(|_| client.write_all(&[0; 1 << 20]).is_err()), "the relay swallowed 200 MiB");
    wire.set_spec(spec("loss=100%"));
}

#[test]
fn a_missing_server_resets_the_client_without_waiting_for_the_link() {
    // The port of a connection's client end is taken, and no one listens on it.
    let listener = TcpListener::bind(any_port()).unwrap();
    let taken = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (_wire, front) = model_wire(taken.local_addr(), "delay=60s,loss=100%");
    let outcome = TcpStream::connect(front).and_then(|mut client| {
        client.set_read_timeout(Some(TIMEOUT))?;
        client.read(&mut [0; 1])
    });
    if matches!(outcome, Ok(0)) && common::skip_under_wine("Wine now and then reports a reset as the end of the stream")
    {
        return;
    }
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::ConnectionReset);
}

#[test]
fn dropping_the_wire_delivers_what_is_in_flight() {
    let listener = TcpListener::bind(any_port()).unwrap();
    let server = UdpSocket::bind(any_port()).unwrap();
    let (tcp_wire, front) = model_wire(listener.local_addr(), "delay=50ms");
    TcpStream::connect(front).unwrap().write_all(b"last words").unwrap();
    drop(tcp_wire);
    assert_eq!(std::io::read_to_string(listener.accept().unwrap().0).unwrap(), "last words");

    let (udp_wire, front) = model_wire(server.local_addr(), "delay=50ms");
    UdpSocket::bind(any_port()).unwrap().send_to(b"bye", front).unwrap();
    drop(udp_wire);
    server.set_read_timeout(Some(TIMEOUT)).unwrap();
    assert_eq!(server.recv(&mut [0; 8]).unwrap(), 3);
}

#[test]
fn a_client_that_leaves_nagle_on_has_its_second_write_held_for_a_round_trip() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let wire =
        Wire::model("127.0.0.1:0".parse().unwrap(), listener.local_addr().unwrap(), spec("delay=100ms")).unwrap();
    let mut client = TcpStream::connect(wire.address().unwrap()).unwrap();
    let mut server = listener.accept().unwrap().0;
    wire.set_client_nagle(true);
    let start = Instant::now();
    client.write_all(b"a").unwrap();
    server.read_exact(&mut [0]).unwrap();
    client.write_all(b"b").unwrap();
    server.read_exact(&mut [0]).unwrap();
    // The first byte's crossing, its ack's, and the second byte's.
    assert!(start.elapsed() >= 300 * MS);
}
