//! The simulator: your real server and clients on a bad network, on virtual time.
//!
//! Nothing here waits, so a minute of play takes a fraction of a second, and the same seed gives the same run. Both
//! transports are the real ones, on pretend sockets. Below `TransportTcp` is the link's model of TCP.
//!
//! Give each end a [`Network::simulated`](crate::multiplayer::Network::simulated). Its `receive` never waits, so call
//! each end in turn and then move the clock:
//!
//! ```
//! use socketlab::multiplayer::{Client, Event, Message, Network, Protocol, Server, TransportKind};
//! use socketlab::sim::Sim;
//! use std::time::Duration;
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Note(String);
//! impl Message for Note {}
//!
//! struct Notes;
//! impl Protocol for Notes {
//!     const NAME: &str = "notes";
//!     type ToServer = Note;
//!     type ToClient = Note;
//! }
//!
//! let sim = Sim::new("delay=100ms,loss=20%".parse()?, 7);
//! let mut server = Server::<Notes>::listen_on(Network::simulated(&sim), "127.0.0.1:7000")?;
//! let mut ann = Client::<Notes>::connect_on(Network::simulated(&sim), "127.0.0.1:7000", "Ann", TransportKind::Udp)?;
//! ann.send(&Note("hello".to_owned()));
//!
//! let mut heard = Vec::new();
//! while sim.elapsed() < Duration::from_secs(10) {
//!     server.receive(None)?;
//!     while let Some(event) = server.next_event() {
//!         match event {
//!             Event::Hello(guest) => {
//!                 server.admit(guest);
//!             }
//!             Event::Message(_, Note(text)) => heard.push(text),
//!             Event::Left(..) => {}
//!         }
//!     }
//!     server.flush();
//!     ann.receive(None)?;
//!     ann.flush();
//!     sim.advance(Duration::from_millis(1));
//! }
//! assert_eq!(heard, ["hello"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod homes;
mod pipe;
mod tcp;
mod udp;
mod world;

use crate::transport::tcp::Streams;
use crate::transport::udp::Sockets;
use crate::transport::{Config, TransportTcp, TransportUdp};
pub use world::{Home, Passage, Sim};

impl Sim {
    /// A bare `TransportTcp` on this network.
    pub fn tcp(&self, config: Config) -> TransportTcp<impl Streams<Stream: Send + Sync> + Send + Sync + use<>> {
        TransportTcp::over(tcp::SimStreams::new(self.clone()), config)
    }

    /// A bare `TransportUdp` on this network.
    pub fn udp(&self, config: Config) -> TransportUdp<impl Sockets + Send + Sync + use<>> {
        TransportUdp::over(self.sockets(), config)
    }

    /// Bare datagram sockets on this network.
    pub fn sockets(&self) -> impl Sockets + Send + Sync + use<> {
        udp::SimSockets::new(self.clone())
    }
}
