//! Chapter 9: tanks. The server owns the one true world, and the client works to hide how far away it is.
//!
//! | Files | What they hold |
//! |---|---|
//! | `protocol.rs`, `server.rs`, `client.rs` | the lesson |
//! | `rules.rs`, `field.rs` | what both ends compute alike: how a tank drives and a bullet flies, and among what |
//! | `battle.rs` | what only the server decides: hits, lives and respawns |
//! | `snapshot.rs`, `room.rs`, `feed.rs`, `meter.rs` | chapter 10's lesson: the world in few bytes, and what it costs |
//! | `scene.rs`, `shots.rs`, `controls.rs`, `lines.rs` | the rest of the client: what it shows, and what it is told |
//! | `bot.rs`, `keys.rs`, `canvas.rs`, `screen.rs` | who plays, and how it looks |

pub mod battle;
pub mod bot;
pub mod canvas;
pub mod client;
pub mod controls;
pub mod feed;
pub mod field;
pub mod keys;
mod lines;
pub mod meter;
pub mod protocol;
pub mod room;
pub mod rules;
pub mod scene;
pub mod screen;
pub mod server;
pub mod shots;
pub mod snapshot;

use crate::run::Game;
use protocol::{ToClient, ToServer};

pub struct Tanks;

impl Game for Tanks {
    const CHAPTER: &str = "ch09";
    const REAL_TIME: bool = true;

    type ToServer = ToServer;
    type ToClient = ToClient;
    type Server = server::TankServer;
    type Client = client::TankClient;
}

/// Chapter 9 or chapter 10. They have one protocol, one server and one client between them.
pub trait TankGame: Game<ToServer = ToServer, ToClient = ToClient, Client = client::TankClient> {}

impl TankGame for Tanks {}
