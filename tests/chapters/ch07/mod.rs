//! Chapter 7: the dungeon's rules, in simulation.

mod maps;
mod program;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use crate::common::{self, Playtest};
use proptest::prelude::*;
use socketlab::app::{Bot, GameClient};
use socketlab::games::dungeon::bot::DungeonBot;
use socketlab::games::dungeon::client::{DungeonClient, Topic};
use socketlab::games::dungeon::map::{Cell, Facing, Ground, Map, MapId};
use socketlab::games::dungeon::map_file;
use socketlab::games::dungeon::protocol::{Dungeon, *};
use socketlab::games::dungeon::screen::DungeonScreen;
use socketlab::games::dungeon::server::DungeonServer;
use socketlab::multiplayer::{Ending, Message, PlayerId};
use socketlab::transport::TransportKind::{Tcp, Udp};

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

#[test]
fn each_cheat_is_refused_with_its_reason_and_corrected() {
    use Refusal::*;
    for (cheat, why) in [("teleport", NotOneStep), ("wall", Wall), ("rapid", Cooldown), ("speed", TooFast)] {
        let mut sim = dungeon(&["111111111", "100000001", "111111111"], 1, 1);
        sim.set_link("delay=100ms".parse().unwrap());
        sim.run_for(ms(2000));
        act(&mut sim, 0, &format!("cheat {cheat}"));
        assert_eq!(refusals(&sim, 0).first(), Some(&why), "{cheat}");
        assert_eq!(sim.client(0).cell, actor(&sim, 0).cell, "{cheat}");
    }
}

#[test]
fn cheats_typed_in_one_go_each_wait_for_the_last_ones_correction() {
    let mut sim = dungeon(&["111", "101", "111"], 1, 1);
    sim.set_link("delay=100ms".parse().unwrap());
    sim.run_for(ms(2000));
    ["cheat teleport", "cheat wall"].into_iter().for_each(|line| order(&mut sim, 0, line));
    act(&mut sim, 0, "cheat teleport");
    assert_eq!(refusals(&sim, 0), [Refusal::NotOneStep, Refusal::Wall, Refusal::NotOneStep]);
}

#[test]
fn a_step_off_the_map_or_onto_a_player_is_refused_and_still_turns() {
    let mut sim = duel(1);
    for (x, facing) in [(-1, Facing::Left), (1, Facing::Right)] {
        let seat = sim.seat_mut(0);
        seat.client.claim(Cell { x, y: 0 }, facing, &mut seat.net);
        sim.run_for(ms(20));
        assert_eq!((sim.client(0).cell.x, actor(&sim, 0).cell.x, actor(&sim, 0).facing), (0, 0, facing));
    }
    assert_eq!(refusals(&sim, 0), [Refusal::OffTheMap, Refusal::Occupied]);
}

#[test]
fn a_step_that_left_before_its_correction_came_is_dropped() {
    let mut sim = duel(9);
    let seat = sim.seat_mut(0);
    // The second claim is one step from where the server has the player, but the client made it from elsewhere.
    [2, 1].into_iter().for_each(|x| seat.client.claim(Cell { x, y: 0 }, Facing::Right, &mut seat.net));
    sim.run_for(ms(20));
    assert_eq!((sim.client(0).cell.x, actor(&sim, 0).cell.x), (0, 0));
}

#[test]
fn an_honest_walker_is_never_refused_on_a_mobile_link() {
    let mut sim = dungeon(CORRIDOR, 1, 1);
    sim.set_link("mobile".parse().unwrap());
    for line in ["left 20", "right 20"].repeat(10) {
        order(&mut sim, 0, line);
    }
    act(&mut sim, 0, "where");
    assert_eq!((sim.server().refusals, actor(&sim, 0).cell.x), (0, 19));
}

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
fn the_cooldown_is_half_a_second_on_the_servers_clock() {
    for (pause, refused) in [(495, 1), (505, 0)] {
        let mut sim = dungeon(CORRIDOR, 1, 1);
        for weapon in [Weapon::Arrow, Weapon::Punch] {
            sim.seat_mut(0).net.send(&ToServer::Attack(weapon));
            sim.run_for(ms(pause));
        }
        assert_eq!(refusals(&sim, 0), vec![Refusal::Cooldown; refused]);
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
fn rooms_open_when_wanted_keep_apart_and_close_when_empty() {
    let mut sim = dungeon(CORRIDOR, 2, 1);
    let rooms = |sim: &Playtest<Dungeon>| sim.server().rooms.keys().map(|id| id.0).collect::<Vec<_>>();
    act(&mut sim, 0, "map 2");
    assert_eq!((rooms(&sim), sim.client(0).players.len(), sim.client(1).players.len()), (vec![1, 2], 1, 1));
    [9, 1, 2, 1].into_iter().for_each(|id| sim.seat_mut(1).net.send(&ToServer::Enter(MapId(id))));
    sim.run_for(ms(20));
    assert_eq!((rooms(&sim), sim.server().refusals), (vec![2], 3));
}

#[test]
fn every_floor_cell_can_be_the_one_that_a_player_starts_on() {
    let starts: HashSet<_> = (0..80).map(|seed| actor(&dungeon(CRAMPED, 1, seed), 0).cell).collect();
    assert_eq!(starts.len(), map(CRAMPED).floor_count());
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

#[test]
fn the_largest_map_arrives_over_both_transports_and_scrolls() {
    let row = "0001".repeat(512);
    let mut sim = dungeon(&[row.as_str(); 2048], 2, 1);
    assert!(sim.run_until(ms(5000), |sim| (0..2).all(|seat| sim.client(seat).is_alive())));
    assert_eq!(sim.client(1).room.as_ref().unwrap().1.wall_count(), 512 * 2048);
    let screen = common::draw(&mut DungeonScreen::default(), &sim, 80, 16);
    assert!(screen.lines().nth(7).unwrap().contains("@▽"), "{screen}");
}

fn facings() -> impl Strategy<Value = Facing> {
    prop::sample::select(Facing::ALL.to_vec())
}

fn cells() -> impl Strategy<Value = Cell> {
    let number = || prop_oneof![6 => -1..5, 1 => Just(i32::MIN), 1 => Just(i32::MAX)];
    (number(), number()).prop_map(|(x, y)| Cell { x, y })
}

#[derive(Clone, Debug)]
enum Deed {
    /// A claim with the right epoch, so that it gets as far as the checks.
    Claim(Cell, Facing),
    Barge(Facing),
    Send(ToServer),
    Junk(Vec<u8>),
    Replace,
}

fn deeds() -> impl Strategy<Value = Deed> {
    let weapons = prop::sample::select(vec![Weapon::Punch, Weapon::Arrow]);
    prop_oneof![
        3 => (cells(), facings()).prop_map(|(to, facing)| Deed::Claim(to, facing)),
        9 => facings().prop_map(Deed::Barge),
        9 => weapons.prop_map(|weapon| Deed::Send(ToServer::Attack(weapon))),
        1 => (0..4u16).prop_map(|id| Deed::Send(ToServer::Enter(MapId(id)))),
        2 => prop::collection::vec(0..5u8, 2..6).prop_map(Deed::Junk),
        1 => Just(Deed::Replace),
    ]
}

fn nonsense() -> impl Strategy<Value = ToClient> {
    let ids = || (0..3u32).prop_map(PlayerId);
    let states = prop::sample::select(vec![State::Idle, State::Moving, State::Attacking, State::Dead]);
    let actors = || {
        (ids(), cells(), facings(), states.clone(), any::<(u8, u8)>()).prop_map(
            |(id, cell, facing, state, (health, knockouts))| Actor { id, cell, facing, state, health, knockouts },
        )
    };
    let room = |id| ToClient::Room { id: MapId(id), map: map(CRAMPED), players: Vec::new(), maps: Vec::new() };
    prop_oneof![
        any::<u16>().prop_map(room),
        actors().prop_map(|actor| ToClient::Arrived("さくら".parse().unwrap(), actor)),
        actors().prop_map(ToClient::Changed),
        ids().prop_map(|id| ToClient::Left(id, None)),
        ids().prop_map(ToClient::Won),
        cells().prop_map(|cell| ToClient::Placed { cell, epoch: Epoch(u32::MAX) }),
        (cells(), facings()).prop_map(|(cell, facing)| ToClient::Arrow { id: ArrowId(0), cell, facing }),
        (ids(), ids(), any::<u8>()).prop_map(|(by, victim, health)| ToClient::Hit { by, victim, health }),
        prop::collection::vec(0..10u8, 1..9).prop_map(move |junk| ToClient::decode(&junk).unwrap_or(room(1))),
    ]
}

proptest! {
    #![proptest_config(common::seeded(48))]

    #[test]
    fn no_messages_put_a_player_in_a_wall_off_the_map_or_on_another(
        seed: u64,
        script in prop::collection::vec((0..6usize, deeds(), 0..120u64), 200),
    ) {
        let (mut sim, map, mut seats) = (dungeon(CRAMPED, 6, seed), map(CRAMPED), [0, 1, 2, 3, 4, 5]);
        for (who, deed, pause) in script {
            let seat = sim.seat_mut(seats[who]);
            match deed {
                Deed::Claim(to, facing) => seat.client.claim(to, facing, &mut seat.net),
                Deed::Barge(way) => seat.client.claim(seat.client.cell.next(way), way, &mut seat.net),
                Deed::Send(message) => seat.net.send(&message),
                Deed::Junk(bytes) => ToServer::decode(&bytes).iter().for_each(|message| seat.net.send(message)),
                Deed::Replace => {
                    seat.net.leave();
                    seats[who] = sim.join("new", Tcp, DungeonClient::default(), None);
                    sim.run_for(ms(20));
                }
            }
            sim.run_until(ms(pause), |sim| {
                assert_everyone_stands_alone_on_floor(sim, &map);
                false
            });
        }
        sim.run_for(ms(3000));
        for seat in seats {
            assert_eq!(sim.client(seat).cell, actor(&sim, seat).cell, "a client was left in the wrong place");
        }
    }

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

    #[test]
    fn a_client_its_bot_and_its_screen_survive_a_senseless_server(messages in prop::collection::vec(nonsense(), 16)) {
        let mut sim = dungeon(CRAMPED, 0, 1);
        sim.join("Ann", Tcp, DungeonClient::default(), Some(Box::new(DungeonBot::new(1))));
        sim.run_for(ms(20));
        for (message, cheat) in messages.into_iter().zip(["teleport", "wall", "speed"].iter().cycle()) {
            let seat = sim.seat_mut(0);
            seat.client.on_message(message, &mut seat.net);
            common::draw(&mut DungeonScreen::default(), &sim, 60, 6);
            order(&mut sim, 0, &format!("cheat {cheat}"));
            sim.run_for(ms(200));
        }
        assert!(sim.seats()[0].is_playing());
    }
}

#[test]
fn the_bytes_of_a_move_are_as_documented() {
    let message = ToServer::Move { to: Cell { x: 3, y: -2 }, facing: Facing::Right, epoch: Epoch(1) };
    assert_eq!(ToServer::decode(&[0, 6, 3, 3, 1]), Ok(message));
}
