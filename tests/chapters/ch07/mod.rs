//! Chapter 7: the dungeon. The helpers here set one up in simulation.

mod cheats;
mod maps;
mod nonsense;
mod program;
mod rooms;
mod rules;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use socketlab::app::GameClient;
use socketlab::games::dungeon::client::{DungeonClient, Topic};
use socketlab::games::dungeon::map::{Ground, Map, MapId};
use socketlab::games::dungeon::map_file;
use socketlab::games::dungeon::protocol::{Dungeon, *};
use socketlab::games::dungeon::server::DungeonServer;
use socketlab::transport::TransportKind::{Tcp, Udp};

use crate::common::Playtest;

const CORRIDOR: &[&str] = &["00000000000000000000"];
const CRAMPED: &[&str] = &["0010", "0000", "1001"];

/// The bottom left cell is 0,0.
fn map(rows: &[&str]) -> Arc<Map> {
    let text = format!("0\n{}\n0\n{}\n{}", rows[0].len() - 1, rows.len() - 1, rows.join("\n"));
    Arc::new(map_file::parse(text.as_bytes()).unwrap())
}

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// A server with `rows` as its maps 1 and 2, which these players have tried to join.
fn dungeon(rows: &[&str], players: usize, seed: u64) -> Playtest<Dungeon> {
    let maps = [1, 2].map(|id| (MapId(id), map(rows))).into();
    let mut sim = Playtest::new(DungeonServer::new(maps, MapId(1), seed), "perfect".parse().unwrap(), seed);
    for seat in 0..players {
        sim.join(&format!("p{seat}"), [Tcp, Udp][seat % 2], DungeonClient::default(), None);
        sim.run_for(ms(20));
    }
    sim
}

/// The server's own view of a seat's player.
fn actor(sim: &Playtest<Dungeon>, seat: usize) -> Actor {
    let actors = sim.server().rooms.values().flat_map(|room| room.players());
    actors.map(|(_, actor)| actor).find(|actor| actor.id == sim.client(seat).you).unwrap()
}

fn order(sim: &mut Playtest<Dungeon>, seat: usize, line: &str) {
    let seat = sim.seat_mut(seat);
    seat.client.line(line, &mut seat.net).unwrap();
}

/// Gives a line to a client, and waits until all that comes of it has happened.
fn act(sim: &mut Playtest<Dungeon>, seat: usize, line: &str) {
    order(sim, seat, line);
    assert!(sim.run_until(ms(60_000), |sim| !sim.client(seat).is_busy()));
}

/// Two players in a corridor: seat 0 at its left end, facing seat 1, who is `distance` cells away.
fn duel(distance: i32) -> Playtest<Dungeon> {
    let mut sims = (0..).map(|seed| dungeon(CORRIDOR, 2, seed));
    let mut sim = sims.find(|sim| actor(sim, 0).cell < actor(sim, 1).cell).unwrap();
    for (seat, line) in [(0, "left 20"), (0, "face right"), (1, "left 20"), (1, &format!("right {}", distance - 1))] {
        act(&mut sim, seat, line);
    }
    assert_eq!([0, 1].map(|seat| actor(&sim, seat).cell.x), [0, distance]);
    sim
}

fn refusals(sim: &Playtest<Dungeon>, seat: usize) -> Vec<Refusal> {
    let topics = sim.client(seat).news.iter().map(|news| news.topic);
    topics.filter_map(|topic| if let Topic::Refused(why) = topic { Some(why) } else { None }).collect()
}

fn assert_everyone_stands_alone_on_floor(sim: &Playtest<Dungeon>, map: &Map) {
    for room in sim.server().rooms.values() {
        let mut taken = HashSet::new();
        for (_, actor) in room.players() {
            assert_eq!(map.ground(actor.cell), Ground::Floor);
            assert!(actor.state == State::Dead || taken.insert(actor.cell), "two players stand on {}", actor.cell);
        }
    }
}
