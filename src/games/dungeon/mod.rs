//! Chapter 7: a dungeon on a grid. A client says what it did, and the server decides whether that happened.

pub mod bot;
pub mod cheats;
pub mod client;
mod combat;
pub mod map;
pub mod map_file;
pub mod orders;
pub mod protocol;
pub mod room;
pub mod rules;
mod scene;
pub mod screen;
pub mod server;

use crate::run::Game;

pub struct Dungeon;

impl Game for Dungeon {
    const CHAPTER: &str = "ch07";
    const REAL_TIME: bool = true;

    type ToServer = protocol::ToServer;
    type ToClient = protocol::ToClient;
    type Server = server::DungeonServer;
    type Client = client::DungeonClient;
}
