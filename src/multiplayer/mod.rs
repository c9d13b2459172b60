//! Typed messages between a server and its players, over TCP and UDP. From chapter 3 on, the course is written on this alone.
//!
//! A [`Protocol`] names a game's two kinds of [`Message`]. A [`Server`] and a [`Client`] carry them. You own the loop,
//! and each turn of it is the same at both ends: `receive`, pull events with `next_event`, `send` what you like, and
//! `flush`. Only `receive` ever waits, and only for as long as you say.
//!
//! ```
//! use socketlab::multiplayer::{Client, ClientEvent, Event, Message, Protocol, Server};
//! use std::time::{Duration, Instant};
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Shout(String);
//! impl Message for Shout {}
//!
//! struct Canyon;
//! impl Protocol for Canyon {
//!     const NAME: &str = "canyon";
//!     type ToServer = Shout;
//!     type ToClient = Shout;
//! }
//!
//! let mut server = Server::<Canyon>::listen("127.0.0.1:0")?;
//! let mut client = Client::<Canyon>::connect(server.address(), "Ann")?;
//! client.send(&Shout("hello".to_owned()));
//!
//! // These would be two programs, each with a loop of its own.
//! let mut echo = None;
//! while echo.is_none() {
//!     server.receive(Some(Instant::now() + Duration::from_millis(5)))?;
//!     while let Some(event) = server.next_event() {
//!         match event {
//!             Event::Hello(guest) => println!("player {} is in", server.admit(guest)),
//!             Event::Message(_from, shout) => server.broadcast(&shout),
//!             Event::Left(player, why) => println!("player {player}: {why}"),
//!         }
//!     }
//!     server.flush();
//!
//!     client.receive(Some(Instant::now()))?;
//!     while let Some(event) = client.next_event() {
//!         match event {
//!             ClientEvent::Welcome(you) => println!("I am player {you}"),
//!             ClientEvent::Message(Shout(text)) => echo = Some(text),
//!             ClientEvent::Left(why) => return Err(why.into()),
//!         }
//!     }
//!     client.flush();
//! }
//! assert_eq!(echo.unwrap(), "hello");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The same code runs on virtual time in [`crate::sim`]. A game never meets a message that does not decode, a client
//! of another game or version, or a flood: each of those is sent away with the reason.

mod builder;
mod client;
mod envelope;
pub mod hello;
mod jobs;
mod name;
mod network;
mod observer;
mod player;
mod pool;
mod protocol;
mod rate_limit;
mod receipts;
mod server;
pub mod text;

pub use crate::sys::Waker;
pub use crate::transport::{Config, Delivery, TransportKind, earliest};
#[cfg(feature = "secure")]
pub use crate::{
    meet::Via,
    transport::{BadCode, Code},
};
pub use builder::NetworkBuilder;
pub use client::{Client, ClientEvent};
pub use jobs::{Busy, Jobs};
pub use name::{BadName, Name, Skeleton};
pub use network::Network;
pub use observer::{Glimpse, Happening, Observer, StatsOf};
pub use player::{Ending, Guest, Player, PlayerId};
pub use pool::ClientPool;
pub use protocol::{BadMessage, Format, Message, Protocol, from_postcard, take_postcard, to_postcard};
pub use server::{Event, Server, Traffic};
