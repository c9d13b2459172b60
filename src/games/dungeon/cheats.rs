//! What a changed client would try. Each cheat sends well-formed messages, and skips one of the client's own checks.

use super::client::{DungeonClient, Topic};
use super::map::{Facing, Ground};
use super::orders::{Cheat, Order};
use super::protocol::{Dungeon, ToServer, Weapon};
use super::rules::STEP_BURST;
use crate::multiplayer::Client;

const TELEPORT_CELLS: usize = 5;
const RAPID_ARROWS: usize = 3;
/// How far the wall cheat will walk to find a wall.
const WALL_SEARCH: usize = 30;

pub(super) fn cheat(client: &mut DungeonClient, cheat: Cheat, net: &mut Client<Dungeon>) {
    log::info!(target: "client", kind = cheat.word(); "cheat");
    match cheat {
        Cheat::Teleport => {
            let far = client.cell.ray(client.facing).nth(TELEPORT_CELLS - 1).expect("a ray has no end");
            client.claim(far, client.facing, net);
        }
        Cheat::Wall => walk_into_wall(client, net),
        Cheat::Rapid => {
            for _ in 0..RAPID_ARROWS {
                net.send(&ToServer::Attack(Weapon::Arrow));
            }
        }
        Cheat::Speed => {
            // Each step is a good one, and there are too many of them.
            let mut facing = client.facing;
            for _ in 0..2 * STEP_BURST {
                let mut ways = [facing].into_iter().chain(Facing::ALL);
                facing = ways.find(|&way| client.is_free(client.cell.next(way))).unwrap_or(facing);
                client.claim(client.cell.next(facing), facing, net);
            }
        }
    }
}

/// A straight walk, up to the first cell that is not free.
struct DeadEnd {
    way: Facing,
    steps: usize,
    is_wall: bool,
}

/// Walks honestly to the nearest wall, or failing that to the edge of the map, and then does not stop.
fn walk_into_wall(client: &mut DungeonClient, net: &mut Client<Dungeon>) {
    let ways = [client.facing].into_iter().chain(Facing::ALL);
    let ends = ways.filter_map(|way| dead_end(client, way));
    let Some(end) = ends.min_by_key(|end| (!end.is_wall, end.steps)) else {
        client.note(Topic::Other, "there is no wall near enough to walk into".to_owned(), net);
        return;
    };
    client.orders.waiting.push_front(Order::Barge(end.way));
    for _ in 0..end.steps {
        client.orders.waiting.push_front(Order::Walk(end.way));
    }
}

fn dead_end(client: &DungeonClient, way: Facing) -> Option<DeadEnd> {
    let mut cells = client.cell.ray(way).take(WALL_SEARCH).enumerate();
    let (steps, cell) = cells.find(|&(_, cell)| !client.is_free(cell))?;
    Some(DeadEnd { way, steps, is_wall: client.ground(cell) == Ground::Wall })
}
