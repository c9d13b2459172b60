//! Chapter 10: the tanks of chapter 9, by the thousand.
//!
//! The server and the client are chapter 9's own, with other settings. The lesson is in the files that chapter 9 passed
//! over: `tanks/snapshot.rs` and `tanks/feed.rs`, with `netcode/delta.rs` and `netcode/interest.rs`.

pub mod bot;
pub mod screen;

use super::tanks::feed::Savings;
use super::tanks::field::{USUAL_SIDE, USUAL_WALLS};
use super::tanks::server::Settings;
use super::tanks::{TankGame, client, protocol, server};
use crate::run::Game;

pub struct Swarm;

impl Game for Swarm {
    const CHAPTER: &str = "ch10";
    const REAL_TIME: bool = true;

    type ToServer = protocol::ToServer;
    type ToClient = protocol::ToClient;
    type Server = server::TankServer;
    type Client = client::TankClient;
}

impl TankGame for Swarm {}

/// 100 tanks get a field of 2,048, and other rooms the same area for each tank, but never less than chapter 9's field.
pub fn settings(room_size: u16, savings: Savings) -> Settings {
    let side = ((2048.0 * (f32::from(room_size) / 100.0).sqrt()) as u16).max(USUAL_SIDE);
    let walls = (f32::from(USUAL_WALLS) * (f32::from(side) / f32::from(USUAL_SIDE)).powi(2)) as u16;
    // Tanks are wrecked all the time here, and wrecks that lay about would lighten the load.
    Settings { side, walls, room_size, wreck_ticks: 1, opens_rooms: true, savings }
}
