//! The multiplayer layer as a learner's own game meets it, on virtual time and over both transports.

mod endings;
mod limits;
mod messages;
mod network;
mod slow_links;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use socketlab::multiplayer::{Client, ClientEvent, Ending, Event, Message, Network, Protocol, Server, TransportKind};
use socketlab::sim::Sim;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Note(u8, Vec<u8>);

impl Message for Note {}

struct Notes;

impl Protocol for Notes {
    const NAME: &str = "notes";
    type ToServer = Note;
    type ToClient = Note;
}

struct Room {
    sim: Sim,
    server: Server<Notes>,
    /// Each with the numbers of the notes that it has had.
    clients: Vec<(Client<Notes>, Vec<u8>)>,
}

impl Room {
    fn new(transport: TransportKind, clients: usize) -> Self {
        let sim = Sim::new("delay=20ms,loss=5%".parse().unwrap(), 1);
        let server = Server::listen_on(Network::simulated(&sim), "127.0.0.1:7000").unwrap();
        let connect = |_| Client::connect_on(Network::simulated(&sim), "127.0.0.1:7000", "Ann", transport).unwrap();
        Self { clients: (0..clients).map(connect).map(|client| (client, Vec::new())).collect(), sim, server }
    }

    fn run(&mut self, seconds: u64, mut turn: impl FnMut(&mut Server<Notes>)) {
        for _ in 0..100 * seconds {
            self.server.receive(None).unwrap();
            turn(&mut self.server);
            self.server.flush();
            for (client, heard) in &mut self.clients {
                client.receive(None).unwrap();
                while let Some(event) = client.next_event() {
                    if let ClientEvent::Message(Note(number, _)) = event {
                        heard.push(number);
                    }
                }
                client.flush();
            }
            self.sim.advance(Duration::from_millis(10));
        }
    }

    /// Admits everyone, and hands the other events to `game`.
    fn play(&mut self, seconds: u64, mut game: impl FnMut(&mut Server<Notes>, Event<Notes>)) {
        self.run(seconds, |server| {
            while let Some(event) = server.next_event() {
                match event {
                    Event::Hello(guest) => drop(server.admit(guest)),
                    event => game(server, event),
                }
            }
        });
    }

    fn ending(&self, client: usize) -> String {
        self.clients[client].0.ending().map(Ending::to_string).unwrap_or_default()
    }
}
