//! What drives a game, from chapter 3 on.
//!
//! A game is a [`Server`] and a [`Client`] (`game.rs`). Each is handed events and fills an outbox (`outbox.rs`), and
//! touches no socket, clock, file or terminal. One short loop (`game_loop.rs`) moves messages between outboxes and
//! transports. On the server's side a [`Host`] admits players after their hello (`hello.rs`); on the other, each
//! [`Seat`] connects and says it. [`roles`] turns all that into a program.

mod conversation;
mod game;
mod game_loop;
pub mod hello;
mod host;
mod jobs;
pub mod message;
mod network;
mod outbox;
mod pings;
pub mod roles;
mod seat;
mod seats;

pub use game::{Bot, Client, Game, Player, PlayerId, Server};
pub use game_loop::{GameLoop, Node, Now, turn};
pub use host::{Host, Traffic};
pub use jobs::{Busy, Runner};
pub use message::{BadMessage, Format, Message};
pub use network::Network;
pub use outbox::{ClientOutbox, ServerOutbox};
pub use seat::{Ending, Occupant, Seat};
pub use seats::Seats;
