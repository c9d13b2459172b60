//! Chapter 2, with an ordinary blocking socket as the other end.

use std::net::UdpSocket;

use crate::common::{Program, TIMEOUT};

fn udp_socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(TIMEOUT)).unwrap();
    socket2::SockRef::from(&socket).set_send_buffer_size(1 << 17).unwrap();
    socket
}

#[test]
fn the_udp_server_echoes_datagrams_of_every_size() {
    let (_server, address) = Program::server("ch02");
    let socket = udp_socket();
    let mut buffer = vec![0; 1 << 16];
    for size in [0, 1, 1472, 1473, 65_507] {
        let datagram: Vec<u8> = (0..size).map(|index| index as u8).collect();
        socket.send_to(&datagram, address).unwrap();
        let length = socket.recv(&mut buffer).unwrap();
        assert_eq!(buffer[..length], datagram);
    }
}

#[test]
fn udp_keeps_the_messages_of_a_burst_apart() {
    let run = Program::start("ch02 solo --bot").finish().assert_ok();
    assert_eq!(run.stdout.lines().filter(|line| line.starts_with("received")).count(), 11);
    assert!(run.stdout.contains("received 7 bytes: \"burst 1\"\n"));
}

#[test]
fn the_udp_client_says_which_message_had_no_reply_and_refuses_what_cannot_fit() {
    let server = udp_socket();
    let mut client = Program::start(&format!("ch02 join {}", server.local_addr().unwrap()));
    for line in ["ignored", &"x".repeat(65_508), "echoed"] {
        client.type_line(line);
    }
    server.recv(&mut [0; 16]).unwrap();
    let from = server.recv_from(&mut [0; 16]).unwrap().1;
    server.send_to(b"echoed", from).unwrap();
    let stdout = client.finish().assert_ok().stdout;
    assert!(stdout.contains("no reply to \"ignored\"") && !stdout.contains("no reply to \"echoed\""), "{stdout}");
    assert!(stdout.contains("refused: that is 65508 bytes, and a datagram holds at most 65507"));
}

#[test]
fn a_udp_client_that_never_hears_anything_has_failed() {
    let silent = udp_socket();
    Program::start(&format!("ch02 join {} --bot", silent.local_addr().unwrap()))
        .finish()
        .assert_failed("no reply came");
}
