//! What the server refuses, and what it lets by.

use socketlab::games::dungeon::map::{Cell, Facing};
use socketlab::games::dungeon::protocol::*;
use socketlab::multiplayer::Message;

use super::{CORRIDOR, act, actor, duel, dungeon, ms, order, refusals};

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
    for line in ["cheat teleport", "cheat wall"] {
        order(&mut sim, 0, line);
    }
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
    for x in [2, 1] {
        seat.client.claim(Cell { x, y: 0 }, Facing::Right, &mut seat.net);
    }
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
fn the_bytes_of_a_move_are_as_documented() {
    let message = ToServer::Move { to: Cell { x: 3, y: -2 }, facing: Facing::Right, epoch: Epoch(1) };
    assert_eq!(ToServer::decode(&[0, 6, 3, 3, 1]), Ok(message));
}
