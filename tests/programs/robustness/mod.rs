//! Every chapter's server among broken clients, and every client at a broken server.

mod broken_clients;
mod broken_servers;
mod shortages;
#[cfg(target_os = "linux")]
mod soak;
#[cfg(target_os = "linux")]
mod usage;

use std::io::Write;
use std::net::{SocketAddr, TcpStream, UdpSocket};

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use socketlab::chapters;
use socketlab::transport::TransportKind;

use crate::common::{Program, frame};

const TRANSPORTS: [TransportKind; 2] = [TransportKind::Tcp, TransportKind::Udp];

fn all_chapters() -> impl Iterator<Item = &'static str> {
    chapters::ALL.into_iter().map(|(info, _)| info.id())
}

/// The chapters that begin with a hello.
fn games() -> impl Iterator<Item = &'static str> {
    all_chapters().skip(2)
}

/// Chapters 12 and 13 carry chapter 3's chat.
fn game_of(chapter: &str) -> &str {
    if chapter >= "ch12" && chapter != "ch99" { "ch03" } else { chapter }
}

fn hello(chapter: &str) -> Vec<u8> {
    let chapter = game_of(chapter);
    json!({"chapter": chapter, "version": if ["ch05", "ch09"].contains(&chapter) { 2 } else { 1 }, "name": "broken"})
        .to_string()
        .into_bytes()
}

fn junk(random: &mut ChaCha8Rng, longest: usize) -> Vec<u8> {
    (0..random.random_range(1..=longest)).map(|_| random.random()).collect()
}

fn player(chapter: &str, address: SocketAddr, transport: TransportKind) -> Program {
    let mut player = Program::start(&format!("{chapter} join {address} --bot --transport {transport}"));
    player.wait_for("connected");
    player
}

fn assert_serves_newcomers(chapter: &str, address: SocketAddr) {
    let transports: &[&str] =
        if games().any(|game| game == chapter) { &["--transport tcp", "--transport udp"] } else { &[""] };
    for transport in transports {
        let mut newcomer = Program::start(&format!("{chapter} join {address} {transport}"));
        if transport.is_empty() {
            newcomer.type_line("hello");
            newcomer.wait_for("received 5 bytes");
        }
        newcomer.finish().assert_ok();
    }
}

/// Junk, messages cut short, and connections that say nothing. Returns those that are still open.
fn pester_sockets(chapter: &str, address: SocketAddr, random: &mut ChaCha8Rng) -> Vec<TcpStream> {
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    for longest in [1, 20, 1_200, 1_500, 20_000].repeat(20) {
        udp.send_to(&junk(random, longest), address).unwrap();
    }
    let hello = frame(&hello(chapter));
    let openings = [junk(random, 5_000), frame(&junk(random, 99)), hello[..2].to_vec(), hello[..30].to_vec(), vec![]];
    // Chapter 2 has no TCP to pester.
    let connections = (0..40).zip(openings.iter().cycle()).filter_map(|(number, opening)| {
        let mut stream = TcpStream::connect(address).ok().filter(|_| chapter != "ch02")?;
        let _ = stream.write_all(opening);
        (number % 2 == 0).then_some(stream)
    });
    connections.collect()
}
