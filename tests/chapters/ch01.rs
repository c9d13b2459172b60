//! Chapter 1, with an ordinary blocking socket as the other end.

use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};

use crate::common::{self, Program, Pty};

#[test]
fn a_slow_reader_is_held_back_not_dropped_and_delays_nobody() {
    let (_server, address) = Program::server("ch01");
    let mut slow = TcpStream::connect(address).unwrap();
    slow.set_nonblocking(true).unwrap();
    let pattern: Vec<u8> = (0..251 * 256).map(|index| (index % 251) as u8).collect();
    let mut sent = 0;
    // Write without reading until every buffer on the way is full.
    loop {
        match slow.write(&pattern[sent % 251..]) {
            Ok(count) => sent += count,
            Err(error) if error.kind() == ErrorKind::WouldBlock => break,
            Err(error) => panic!("{error}"),
        }
    }
    Program::start(&format!("ch01 join {address} --bot")).finish().assert_ok();

    slow.set_nonblocking(false).unwrap();
    slow.shutdown(Shutdown::Write).unwrap();
    let mut echo = Vec::new();
    slow.read_to_end(&mut echo).unwrap();
    assert_eq!(echo.len(), sent);
    assert!(echo.iter().enumerate().all(|(index, &byte)| usize::from(byte) == index % 251));
}

#[test]
fn the_tcp_client_half_closes_and_then_reads_to_the_end() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = Program::start(&format!("ch01 join {} --bot", listener.local_addr().unwrap()));
    let mut stream = listener.accept().unwrap().0;
    let mut heard = String::new();
    stream.read_to_string(&mut heard).unwrap();
    assert!(heard.starts_with("Hello, this is client.burst 1burst 2") && heard.ends_with("burst 10"));
    stream.write_all(b"after the end").unwrap();
    drop(stream);

    let client = client.finish().assert_ok();
    assert!(client.stdout.contains("received 13 bytes: \"after the end\""));
    let log = client.log();
    let mut rest = log.as_str();
    for call in ["socket", "TCP_NODELAY", "granted=", "connect", "write", "shutdown", "len=0", "close"] {
        rest = rest.split_once(call).unwrap_or_else(|| panic!("{call} is missing or out of order:\n{log}")).1;
    }
    assert!(log.contains("result=WouldBlock"));
}

#[test]
fn every_tcp_byte_comes_back_through_loss() {
    let run =
        Program::start("ch01 solo --bot --json --link loss=10% --wire model --seed 3").finish().assert_ok().json();
    assert_eq!((&run["client"]["bytes_out"], &run["client"]["bytes_in"]), (&93.into(), &93.into()));
}

#[test]
fn the_screen_shows_both_ends_calls() {
    if common::skip_without_screens() {
        return;
    }
    let mut screen = Pty::start("ch01 solo --wire model");
    screen.wait_for("SO_ERROR → ok");
    screen.press("hi\r");
    screen.wait_until(|text| text.matches("read len=2 \"hi\"").count() == 2 && text.contains("read → WouldBlock"));
    screen.wait_for("client  writes: 1  reads: 1");
    screen.press("\t");
    screen.wait_for("client  writes: 10  reads: ");
    screen.press("/close\r");
    screen.wait_for("read len=0");
    screen.press("\x03");
    assert_eq!(screen.finish(), 0);
}
