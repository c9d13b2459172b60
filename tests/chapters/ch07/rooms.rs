//! Opening, filling and closing rooms.

use std::collections::HashSet;

use proptest::prelude::*;
use socketlab::games::dungeon::client::DungeonClient;
use socketlab::games::dungeon::map::MapId;
use socketlab::games::dungeon::protocol::{Dungeon, *};
use socketlab::games::dungeon::screen::DungeonScreen;
use socketlab::multiplayer::Ending;
use socketlab::transport::TransportKind::Udp;

use super::{CORRIDOR, CRAMPED, act, actor, assert_everyone_stands_alone_on_floor, dungeon, map, ms};
use crate::common::{self, Playtest};

#[test]
fn rooms_open_when_wanted_keep_apart_and_close_when_empty() {
    let mut sim = dungeon(CORRIDOR, 2, 1);
    let rooms = |sim: &Playtest<Dungeon>| sim.server().rooms.keys().map(|id| id.0).collect::<Vec<_>>();
    act(&mut sim, 0, "map 2");
    assert_eq!((rooms(&sim), sim.client(0).players.len(), sim.client(1).players.len()), (vec![1, 2], 1, 1));
    for id in [9, 1, 2, 1] {
        sim.seat_mut(1).net.send(&ToServer::Enter(MapId(id)));
    }
    sim.run_for(ms(20));
    assert_eq!((rooms(&sim), sim.server().refusals), (vec![2], 3));
}

#[test]
fn every_floor_cell_can_be_the_one_that_a_player_starts_on() {
    let starts: HashSet<_> = (0..80).map(|seed| actor(&dungeon(CRAMPED, 1, seed), 0).cell).collect();
    assert_eq!(starts.len(), map(CRAMPED).floor_count());
}

#[test]
fn the_largest_map_arrives_over_both_transports_and_scrolls() {
    let row = "0001".repeat(512);
    let mut sim = dungeon(&[row.as_str(); 2048], 2, 1);
    assert!(sim.run_until(ms(5000), |sim| (0..2).all(|seat| sim.client(seat).is_alive())));
    assert_eq!(sim.client(1).room.as_ref().unwrap().1.wall_count(), 512 * 2048);
    let screen = common::draw(&mut DungeonScreen::default(), &sim, 80, 16);
    assert!(screen.lines().nth(7).unwrap().contains("@▽"), "{screen}");
}

proptest! {
    #![proptest_config(common::seeded(48))]

    #[test]
    fn a_full_map_refuses_a_newcomer_until_someone_leaves(row in "[01]{0,6}0[01]{0,6}", seed: u64) {
        let floors = row.matches('0').count();
        let mut sim = dungeon(&[&row], floors + 1, seed);
        let refusal = Ending::Goodbye("cannot enter map 1: the room is full".to_owned());
        assert_eq!((sim.host().players().len(), sim.seats()[floors].net.ending()), (floors, Some(&refusal)));
        sim.seat_mut(0).net.leave();
        sim.run_for(ms(20));
        let newcomer = sim.join("late", Udp, DungeonClient::default(), None);
        assert!(sim.run_until(ms(20), |sim| sim.client(newcomer).is_alive()));
        assert_everyone_stands_alone_on_floor(&sim, &map(&[&row]));
    }
}
