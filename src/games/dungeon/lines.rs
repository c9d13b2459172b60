//! The client as the shell drives it, with the lines of plain mode.

use std::time::Instant;

use super::client::DungeonClient;
use super::protocol::Dungeon;
use super::{actions, orders};
use crate::app::GameClient;
use crate::multiplayer::Client;

impl GameClient for DungeonClient {
    type Protocol = Dungeon;

    fn turn(&mut self, net: &mut Client<Dungeon>, now: Instant) -> Option<Instant> {
        self.turn(net);
        if !self.is_placed {
            return None;
        }
        actions::follow_orders(self, net, now)
    }

    fn reports(&mut self) -> &mut Vec<String> {
        &mut self.reports
    }

    fn line(&mut self, line: &str, _: &mut Client<Dungeon>) -> Result<(), String> {
        self.orders.extend(orders::parse(line)?)
    }

    fn is_admitted(&self) -> bool {
        self.room.is_some() && self.wanted.is_none()
    }

    fn is_busy(&self) -> bool {
        self.orders.is_busy()
    }
}
