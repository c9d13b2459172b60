//! Facing, fighting and coming back to life.

use std::sync::Arc;

use socketlab::app::Bot;
use socketlab::games::dungeon::bot::DungeonBot;
use socketlab::games::dungeon::client::{DungeonClient, Topic};
use socketlab::games::dungeon::map::{Facing, MapId};
use socketlab::games::dungeon::map_file;
use socketlab::games::dungeon::protocol::{Dungeon, *};
use socketlab::games::dungeon::screen::DungeonScreen;
use socketlab::games::dungeon::server::DungeonServer;
use socketlab::transport::TransportKind::{Tcp, Udp};

use super::{CORRIDOR, act, actor, assert_everyone_stands_alone_on_floor, duel, dungeon, map, ms, order, refusals};
use crate::common::{self, Playtest};

#[test]
fn others_see_facing_and_state() {
    let mut sim = duel(5);
    let archer = sim.client(0).you;
    for (line, state) in [("right", State::Moving), ("punch", State::Attacking)] {
        order(&mut sim, 0, line);
        for state in [state, State::Idle] {
            assert!(sim.run_until(ms(300), |sim| sim.client(1).players[&archer].1.state == state));
        }
    }
    act(&mut sim, 0, "up");
    assert_eq!(sim.client(1).players[&archer].1.facing, Facing::Up);
}

#[test]
fn a_punch_reaches_one_cell_and_an_arrow_ten() {
    for (line, distance, health) in
        [("punch", 1, 2), ("punch", 2, 5), ("shoot", 1, 3), ("shoot", 10, 3), ("shoot", 11, 5)]
    {
        let mut sim = duel(distance);
        act(&mut sim, 0, line);
        sim.run_for(ms(500));
        assert_eq!(actor(&sim, 1).health, health, "{line} at {distance}");
        assert!(sim.client(1).arrows.is_empty());
    }
}

#[test]
fn an_arrow_takes_half_a_second_to_fly_ten_cells() {
    let mut sim = duel(10);
    order(&mut sim, 0, "shoot");
    assert!(!sim.run_until(ms(495), |sim| actor(sim, 1).health < 5));
    assert!(sim.run_until(ms(10), |sim| actor(sim, 1).health < 5));
}

#[test]
fn a_wall_stops_an_arrow() {
    let mut sim = dungeon(&["010"], 2, 1);
    for line in ["left", "shoot", "right", "shoot"] {
        act(&mut sim, 0, line);
    }
    assert_eq!(actor(&sim, 1).health, 5);
}

#[test]
fn nobody_runs_through_an_arrow() {
    for delay in (0..125).step_by(25) {
        let mut sim = duel(9);
        order(&mut sim, 1, "left 8");
        sim.run_for(ms(delay));
        act(&mut sim, 0, "shoot");
        assert_eq!(actor(&sim, 1).health, 3, "shot after {delay} ms");
    }
}

#[test]
fn the_dead_cannot_act_and_come_back_whole() {
    let mut sim = duel(1);
    act(&mut sim, 0, "punch");
    act(&mut sim, 0, "punch");
    assert_eq!((actor(&sim, 1).state, actor(&sim, 0).knockouts), (State::Dead, 1));
    act(&mut sim, 0, "right");
    sim.seat_mut(1).net.send(&ToServer::Attack(Weapon::Punch));
    sim.run_for(ms(2000));
    assert_eq!((refusals(&sim, 1), actor(&sim, 1).health), (vec![Refusal::Dead], 5));
    assert_eq!(sim.client(1).cell, actor(&sim, 1).cell);
    assert_everyone_stands_alone_on_floor(&sim, &map(CORRIDOR));
}

#[test]
fn bots_fight_a_round_to_its_end_over_both_transports_on_an_awful_link() {
    let hall = Arc::new(map_file::parse(include_bytes!("../../../assets/maps/Map_001.txt")).unwrap());
    let server = DungeonServer::new([(MapId(1), hall.clone())].into(), MapId(1), 1);
    let mut sim = Playtest::<Dungeon>::new(server, "awful".parse().unwrap(), 1);
    for (seed, transport) in (0..).zip([Tcp, Udp, Tcp, Udp]) {
        sim.join("bot", transport, DungeonClient::default(), Some(Box::new(DungeonBot::new(seed))));
    }
    assert!(sim.run_until(ms(900_000), |sim| sim.client(1).news.back().is_some_and(|news| news.topic == Topic::Won)));
    assert_everyone_stands_alone_on_floor(&sim, &hall);
    common::draw_at_every_size(&mut DungeonScreen::default(), &sim);
}
