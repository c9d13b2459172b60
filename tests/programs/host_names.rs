//! Reaching a server by its name, at whichever of its addresses it listens.

use std::net::{SocketAddr, TcpListener, TcpStream};

use crate::common::{self, Program};

#[test]
fn a_server_is_reached_by_name_and_over_ipv6() {
    let (_server, address) = Program::server("ch03");
    Program::start(&format!("ch03 join localhost --port {}", address.port())).finish().assert_ok();
    if TcpListener::bind("[::1]:0").is_err() {
        return common::skip("this machine has no IPv6");
    }
    let (_server, address) = Program::server("ch03 --bind ::1");
    for transport in ["tcp", "udp"] {
        Program::start(&format!("ch03 join {address} --transport {transport}")).finish().assert_ok();
    }
}

#[test]
fn every_address_of_a_name_is_tried() {
    let is_ipv6 = |address: SocketAddr| address.is_ipv6();
    let has_both = std::net::ToSocketAddrs::to_socket_addrs("localhost:1").unwrap().any(is_ipv6);
    if !has_both || TcpListener::bind("[::1]:0").is_err() {
        return common::skip("localhost has no IPv6 address here");
    }
    for (chapter, check) in [("ch01", "echo"), ("ch02", "echo"), ("ch03", "hello")] {
        let (_server, address) = Program::server(&format!("{chapter} --bind ::1"));
        let by_name = format!("localhost:{}", address.port());
        if TcpStream::connect(("127.0.0.1", address.port())).is_ok() {
            return common::skip("another test has the same port over IPv4");
        }
        Program::start(&format!("check {chapter} {by_name} --only {check}")).finish().assert_ok();
        let mut relay = Program::start(&format!("relay --listen 0 --to {by_name}"));
        for target in [relay.address().to_string(), format!("{by_name} --link lan"), by_name.clone()] {
            let mut client = Program::start(&format!("{chapter} join {target}"));
            client.type_line("hello");
            client.wait_for(if chapter == "ch03" { ": hello" } else { "received 5 bytes" });
            client.finish().assert_ok();
        }
    }
}
