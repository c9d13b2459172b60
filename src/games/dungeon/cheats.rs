//! What a changed client would try. Each cheat sends well-formed messages, and skips one of the client's own checks.

use super::Dungeon;
use super::client::{DungeonClient, Topic};
use super::map::{Facing, Ground};
use super::orders::Order;
use super::protocol::{ToServer, Weapon};
use super::rules::STEP_BURST;
use crate::run::ClientOutbox;

const TELEPORT_CELLS: usize = 5;
const RAPID_ARROWS: usize = 3;
/// How far the wall cheat will walk to find a wall.
const WALL_SEARCH: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cheat {
    Teleport,
    Wall,
    Rapid,
    Speed,
}

impl Cheat {
    pub const ALL: [Self; 4] = [Self::Teleport, Self::Wall, Self::Rapid, Self::Speed];

    pub fn word(self) -> &'static str {
        ["teleport", "wall", "rapid", "speed"][self as usize]
    }
}

impl DungeonClient {
    pub(super) fn cheat(&mut self, cheat: Cheat, out: &mut ClientOutbox<Dungeon>) {
        log::info!(target: "client", kind = cheat.word(); "cheat");
        match cheat {
            Cheat::Teleport => {
                let far = self.cell.ray(self.facing).nth(TELEPORT_CELLS - 1).expect("a ray has no end");
                self.claim(far, self.facing, out);
            }
            Cheat::Wall => self.walk_into_wall(out),
            Cheat::Rapid => (0..RAPID_ARROWS).for_each(|_| out.send(&ToServer::Attack(Weapon::Arrow))),
            Cheat::Speed => {
                // Each step is a good one, and there are too many of them.
                let mut facing = self.facing;
                for _ in 0..2 * STEP_BURST {
                    let mut ways = [facing].into_iter().chain(Facing::ALL);
                    facing = ways.find(|&way| self.is_free(self.cell.next(way))).unwrap_or(facing);
                    self.claim(self.cell.next(facing), facing, out);
                }
            }
        }
    }

    /// Walks honestly to the nearest wall, or failing that to the edge of the map, and then does not stop.
    fn walk_into_wall(&mut self, out: &mut ClientOutbox<Dungeon>) {
        let ends = [self.facing].into_iter().chain(Facing::ALL).filter_map(|way| {
            let (steps, end) = self.cell.ray(way).take(WALL_SEARCH).enumerate().find(|&(_, at)| !self.is_free(at))?;
            Some((self.ground(end) != Ground::Wall, steps, way))
        });
        match ends.min_by_key(|&(is_no_wall, steps, _)| (is_no_wall, steps)) {
            Some((_, steps, way)) => {
                self.orders.waiting.push_front(Order::Barge(way));
                (0..steps).for_each(|_| self.orders.waiting.push_front(Order::Walk(way)));
            }
            None => self.note(Topic::Other, "there is no wall near enough to walk into".to_owned(), out),
        }
    }
}
