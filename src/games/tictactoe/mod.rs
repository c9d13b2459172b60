//! Chapter 4: tic-tac-toe. A client only ever asks; the server is the referee, and keeps the clock.

pub mod bot;
pub mod client;
pub mod protocol;
pub mod rules;
pub mod screen;
pub mod server;

use crate::run::Game;

pub struct TicTacToe;

impl Game for TicTacToe {
    const CHAPTER: &str = "ch04";
    const REAL_TIME: bool = false;

    type ToServer = protocol::ToServer;
    type ToClient = protocol::ToClient;
    type Server = server::Referee;
    type Client = client::TicTacToeClient;
}
