//! A link that is slow, and makes progress, is waited for: over either transport, plain or secure, on virtual time.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use socketlab::multiplayer::TransportKind::{Tcp, Udp};
use socketlab::multiplayer::{
    Client, ClientEvent, Code, Ending, Event, Message, Network, Protocol, Server, TransportKind,
};
use socketlab::sim::Sim;

const LINES: usize = 40;

#[derive(Serialize, Deserialize)]
struct Line(String);

impl Message for Line {}

struct Lines;

impl Protocol for Lines {
    const NAME: &str = "lines";
    type ToServer = Line;
    type ToClient = Line;
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Answer {
    Nothing,
    Echo,
    /// As many lines of its own, all at once.
    Flood,
}

/// The client sends its lines, and leaves when it has the answers. An error is how it ended otherwise.
fn converse(link: &str, transport: TransportKind, code: Option<&Code>, answer: Answer) -> Result<(), String> {
    let sim = Sim::new(link.parse().unwrap(), 1);
    let network = || code.map_or_else(|| Network::simulated(&sim), |code| Network::simulated_secure(&sim, code));
    let mut server = Server::<Lines>::listen_on(network(), "127.0.0.1:7000").unwrap();
    let mut client = Client::<Lines>::connect_on(network(), server.address(), "Ann", transport).unwrap();
    let line = Line("x".repeat(900));
    for _ in 0..LINES {
        client.send(&line);
    }
    let mut arrived = 0;
    loop {
        server.receive(None).unwrap();
        while let Some(event) = server.next_event() {
            match event {
                Event::Hello(guest) => {
                    let id = server.admit(guest);
                    if answer == Answer::Flood {
                        for _ in 0..LINES {
                            server.send(id, &line);
                        }
                    }
                }
                Event::Message(from, line) => {
                    arrived += 1;
                    if answer == Answer::Echo {
                        server.send(from, &line);
                    }
                }
                Event::Left(..) => {}
            }
        }
        server.flush();
        client.receive(None).unwrap();
        while let Some(event) = client.next_event() {
            match event {
                ClientEvent::Left(Ending::Left) if arrived == LINES && client.unconfirmed() == 0 => return Ok(()),
                ClientEvent::Left(ending) => return Err(format!("{ending} after {:?}, with {arrived}", sim.elapsed())),
                _ => {}
            }
        }
        if answer == Answer::Nothing || client.messages_received() == LINES as u64 {
            client.leave();
        }
        client.flush();
        sim.advance(Duration::from_millis(20));
    }
}

fn assert_every_line_crosses(transport: TransportKind, links: &[&str]) {
    let code = Code::random();
    for link in links {
        for code in [None, Some(&code)] {
            for answer in [Answer::Nothing, Answer::Echo, Answer::Flood] {
                assert_eq!(converse(link, transport, code, answer), Ok(()), "{link}, {code:?}, {answer:?}");
            }
        }
    }
}

#[test]
fn over_tcp_every_line_crosses_however_long_it_takes() {
    assert_every_line_crosses(Tcp, &["rate=20kbit", "rate=5kbit", "rate=5kbit,delay=100ms,loss=2%"]);
}

#[test]
fn over_udp_every_line_crosses_however_long_it_takes() {
    let lossy = ["rate=20kbit,delay=100ms,loss=10%", "rate=5kbit,delay=100ms,loss=2%"];
    assert_every_line_crosses(Udp, &["rate=20kbit", "rate=5kbit", "rate=2kbit"]);
    assert_every_line_crosses(Udp, &lossy);
}
