//! Chapter 8: a frisbee time trial. The server runs the whole game, and a client is only a keyboard and a screen.

pub mod bot;
pub mod client;
pub mod flight;
pub mod protocol;
pub mod ranking;
pub mod rules;
mod scene;
pub mod score_file;
pub mod screen;
pub mod server;

use crate::run::Game;

pub struct FrisbeeTrial;

impl Game for FrisbeeTrial {
    const CHAPTER: &str = "ch08";
    const REAL_TIME: bool = true;

    type ToServer = protocol::ToServer;
    type ToClient = protocol::ToClient;
    type Server = server::FrisbeeServer;
    type Client = client::FrisbeeClient;
}
