//! Chapter 3: a chat room. It is the smallest whole game: everything that one member says goes to all.

pub mod bot;
pub mod client;
pub mod protocol;
pub mod screen;
pub mod server;

use crate::run::Game;

pub struct Chat;

impl Game for Chat {
    const CHAPTER: &str = "ch03";
    const REAL_TIME: bool = false;

    type ToServer = protocol::ToServer;
    type ToClient = protocol::ToClient;
    type Server = server::ChatServer;
    type Client = client::ChatClient;
}
