//! Chapter 6: position sync. Each client says where it is, and the server tells everyone where everyone is.
//!
//! `accounts/` is an appendix. The lesson reads without it.

pub mod accounts;
pub mod age;
pub mod bot;
pub mod client;
pub mod protocol;
pub mod screen;
pub mod server;
pub mod walker;

use crate::run::Game;

pub struct PositionSync;

impl Game for PositionSync {
    const CHAPTER: &str = "ch06";
    const REAL_TIME: bool = true;

    type ToServer = protocol::ToServer;
    type ToClient = protocol::ToClient;
    type Server = server::SyncServer;
    type Client = client::SyncClient;
}
