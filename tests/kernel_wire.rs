//! The kernel wire, with real sockets. Entering it needs a process without threads, so this file has its own `main`.

#[path = "common/wire_checks.rs"]
mod wire_checks;

use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::process::ExitCode;
use std::sync::mpsc;

use socketlab::link::kernel::{self, CLIENT_TARGET_IP, SERVER_IP};
use socketlab::link::{Fate, LinkSpec, Packet, Wire, WireOptions};
use wire_checks::TIMEOUT;

macro_rules! run {
    ($($test:ident),* $(,)?) => {$(
        $test();
        println!("test {} ... ok", stringify!($test));
    )*};
}

fn main() -> ExitCode {
    if !kernel::start_up().unwrap() {
        if let Err(unavailable) = kernel::probe() {
            println!("SKIPPED: {unavailable}");
            let is_required = cfg!(target_os = "linux") && std::env::var_os("SOCKETLAB_REQUIRE_KERNEL_WIRE").is_some();
            return ExitCode::from(u8::from(is_required));
        }
        assert!(Wire::kernel(LinkSpec::default()).is_err(), "a kernel wire opened on the real network");
        return ExitCode::from(u8::from(!kernel::child_command().unwrap().status().unwrap().success()));
    }
    run!(
        tcp_bytes_stay_intact_and_the_kernel_really_resends,
        datagrams_of_every_size_cross_late_and_whole,
        a_relay_on_every_address_lets_ip_split_a_large_datagram,
        a_closed_port_refuses_tcp_and_udp,
        connections_share_one_bottleneck_only_when_asked,
        loopback_works_and_a_second_wire_is_refused,
    );
    ExitCode::SUCCESS
}

fn across(server: SocketAddr) -> SocketAddr {
    (CLIENT_TARGET_IP, server.port()).into()
}

fn tcp_bytes_stay_intact_and_the_kernel_really_resends() {
    let (resends, resent) = mpsc::channel();
    let tap = move |packet: &Packet<'_>| resends.send(packet.resent).unwrap();
    let options = WireOptions { tap: Some(Box::new(tap)), ..Default::default() };
    let wire = Wire::kernel_with(wire_checks::ROUGH.parse().unwrap(), options).unwrap();
    let listener = TcpListener::bind((SERVER_IP, 0)).unwrap();
    wire_checks::echo_over_tcp(across(listener.local_addr().unwrap()), listener, 200_000);
    assert!(wire.stats().lost > 0);
    assert!(resent.try_iter().any(|resent| resent));
}

fn datagrams_of_every_size_cross_late_and_whole() {
    let wire = Wire::kernel("delay=10ms".parse().unwrap()).unwrap();
    let server = UdpSocket::bind((SERVER_IP, 0)).unwrap();
    wire_checks::echo_over_udp(&wire, across(server.local_addr().unwrap()), &server);
}

fn a_relay_on_every_address_lets_ip_split_a_large_datagram() {
    let _wire = Wire::kernel(LinkSpec::default()).unwrap();
    let server = UdpSocket::bind("127.0.0.1:0").unwrap();
    let relay = Wire::model("0.0.0.0:0".parse().unwrap(), server.local_addr().unwrap(), LinkSpec::default()).unwrap();
    wire_checks::echo_over_udp(&relay, across(relay.address().unwrap()), &server);
}

fn a_closed_port_refuses_tcp_and_udp() {
    let _wire = Wire::kernel(LinkSpec::default()).unwrap();
    assert_eq!(TcpStream::connect((CLIENT_TARGET_IP, 9)).unwrap_err().kind(), ErrorKind::ConnectionRefused);
    let client = UdpSocket::bind((SERVER_IP, 0)).unwrap();
    client.set_read_timeout(Some(TIMEOUT)).unwrap();
    client.connect((CLIENT_TARGET_IP, 9)).unwrap();
    client.send(b"anyone?").unwrap();
    assert_eq!(client.recv(&mut [0; 8]).unwrap_err().kind(), ErrorKind::ConnectionRefused);
}

fn connections_share_one_bottleneck_only_when_asked() {
    for shared_queues in [false, true] {
        let (fates, seen) = mpsc::channel();
        let tap = move |packet: &Packet<'_>| fates.send((packet.len, packet.fate)).unwrap();
        let options = WireOptions { shared_queues, tap: Some(Box::new(tap)), ..Default::default() };
        let wire = Wire::kernel_with("rate=1kbit".parse().unwrap(), options).unwrap();
        // One client's six packets fit the buffer, and two clients' twelve do not.
        for client in [(); 2].map(|()| UdpSocket::bind((SERVER_IP, 0)).unwrap()) {
            for _ in 0..6 {
                let _ = client.send_to(&[0; 1400], (CLIENT_TARGET_IP, 9));
            }
        }
        let packets = std::iter::repeat_with(|| seen.recv_timeout(TIMEOUT).unwrap());
        let fates: Vec<_> = packets.filter(|(len, _)| *len == 1400).take(12).collect();
        assert_eq!(fates.contains(&(1400, Fate::Overflowed)), shared_queues);
        wire.set_spec("loss=100%".parse().unwrap());
    }
}

fn loopback_works_and_a_second_wire_is_refused() {
    let _wire = Wire::kernel("loss=100%".parse().unwrap()).unwrap();
    assert!(Wire::kernel(LinkSpec::default()).is_err());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    TcpStream::connect(listener.local_addr().unwrap()).unwrap().write_all(b"home").unwrap();
    assert_eq!(listener.accept().unwrap().0.read(&mut [0; 8]).unwrap(), 4);
}
