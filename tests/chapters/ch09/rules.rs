//! What a tank can do, and what a message cannot.

use proptest::collection::vec;
use proptest::prelude::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use socketlab::app::Bot;
use socketlab::games::tanks::battle::Battle;
use socketlab::games::tanks::bot::Hunter;
use socketlab::games::tanks::client::TankClient;
use socketlab::games::tanks::controls::Techniques;
use socketlab::games::tanks::field::Field;
use socketlab::games::tanks::protocol::{Header, Input, ToClient, ToServer, Trigger};
use socketlab::games::tanks::rules::{Block, Lever, Levers, TANK_STEP, TICK};
use socketlab::games::tanks::world::World;
use socketlab::multiplayer::{Ending, Message};
use socketlab::netcode::{InputNumber, Tick};
use socketlab::transport::TransportKind::{Tcp, Udp};

use super::{OPEN_FIELD, SECOND, USUAL_FIELD, battle, controls, on_server};
use crate::common::{self, Program};

#[test]
fn sending_inputs_faster_gains_neither_speed_nor_shots() {
    let mut sim = battle(OPEN_FIELD, "perfect", Techniques::ALL, None, 0);
    let start = on_server(&sim).pose.at;
    let cheat = Input { levers: Levers { throttle: Lever::Plus, turn: Lever::Off }, trigger: Trigger::Fire };
    for burst in 0..300 {
        let message = ToServer::Inputs { first: InputNumber(burst / 10), inputs: vec![cheat; 60] };
        sim.seat_mut(0).net.send(&message);
        sim.run_for(TICK / 10);
    }
    let steps = on_server(&sim).pose.at.distance(start) / TANK_STEP;
    assert!((28.0..32.0).contains(&steps), "{steps} steps in 30 ticks");
    assert!((5..=6).contains(&sim.server().battle.bullets().count()));
}

#[test]
fn bots_score_wreck_each_other_and_come_back_and_an_empty_server_rests() {
    let mut sim = battle(USUAL_FIELD, "mobile", Techniques::ALL, None, 2);
    sim.join("by tcp", Tcp, TankClient::new(Techniques::ALL), Some(Box::new(Hunter::new(9))));
    assert!(sim.run_until(300 * SECOND, |sim| on_server(sim).lives == 0));
    assert!(sim.run_until(3 * SECOND, |sim| on_server(sim).lives == 10));
    sim.run_for(30 * SECOND);
    assert!(sim.client(0).scoreboard()[..3].iter().all(|state| state.score > 0));

    for seat in 0..4 {
        sim.seat_mut(seat).net.leave();
    }
    assert!(sim.run_until(10 * SECOND, |sim| sim.host().players().len() == 0));
    let ticks = sim.server().tick;
    sim.run_for(10 * SECOND);
    assert_eq!(sim.server().tick, ticks);
}

#[test]
fn a_field_with_no_room_says_so() {
    let mut sim = battle((256, 0), "perfect", Techniques::ALL, None, 0);
    for _ in 0..9 {
        sim.join("late", Udp, TankClient::new(Techniques::ALL), None);
    }
    sim.run_for(SECOND);
    let refusal = Ending::Goodbye("there is no room on the field for another tank".to_owned());
    assert_eq!(sim.seats()[9].net.ending(), Some(&refusal));
    Program::start("ch09 server --port 0 --field 256 --walls 200").finish().assert_failed("no room for a tank");
}

fn lever() -> impl Strategy<Value = Lever> {
    prop_oneof![Just(Lever::Plus), Just(Lever::Plus), Just(Lever::Minus), Just(Lever::Off)]
}

proptest! {
    #![proptest_config(common::seeded(48))]

    #[test]
    fn no_tank_enters_a_wall_or_another_tank_or_leaves_the_field(
        seed: u64, side in 400..1100u16, walls in 0..8u16, moves in vec((0..6usize, lever(), lever(), 1..60u32), 60),
    ) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut battle = Battle::new(Field::new(side, walls, &mut random), random);
        let ids: Vec<_> = (0..6).filter_map(|_| battle.add()).collect();
        for (driver, throttle, turn, ticks) in moves {
            let Some(&id) = ids.get(driver) else { continue };
            for tick in 0..ticks {
                let levers = Levers { throttle, turn: if tick < 12 { turn } else { Lever::Off } };
                battle.apply(id, InputNumber(0), Input { levers, trigger: Trigger::Idle }, Tick(1));
                let hull = Block::tank(battle.tank(id).unwrap().pose.at);
                prop_assert!(battle.field.is_clear(&hull));
                let in_hull = battle.tanks().filter(|other| Block::tank(other.tank.pose.at).overlaps(&hull));
                prop_assert_eq!(in_hull.count(), 1);
            }
        }
    }
}

#[test]
fn a_tank_slides_along_the_edge_into_a_corner() {
    let mut sim = battle((400, 0), "perfect", Techniques::ALL, None, 0);
    controls(&mut sim).levers.throttle = Lever::Plus;
    sim.run_for(30 * SECOND);
    let at = on_server(&sim).pose.at;
    assert!([at.x, at.y].iter().all(|along| [40.0, 360.0].contains(along)), "{at:?}");
}

#[test]
fn a_snapshot_with_a_number_that_is_no_place_is_refused() {
    let mut sim = battle(USUAL_FIELD, "perfect", Techniques::ALL, None, 1);
    controls(&mut sim).keeps_firing = true;
    assert!(sim.run_until(SECOND, |sim| sim.server().battle.bullets().count() > 0));
    let header = Header { tick: Tick(1), next_input: InputNumber(0), slow_down: false, you: on_server(&sim) };
    let is_read = |spoil: fn(&mut World)| {
        let mut world = sim.server().battle.world();
        let mut bytes = Vec::new();
        spoil(&mut world);
        ToClient::Snapshot(header, world).encode(&mut bytes);
        ToClient::decode(&bytes).is_ok()
    };
    assert!(is_read(|_| {}));
    assert!(!is_read(|world| world.tanks[1].tank.pose.at.x = f32::NAN));
    assert!(!is_read(|world| world.bullets[0].birth.angle = f32::INFINITY));
    assert!(!is_read(|world| world.tanks.reverse()));
    assert!(!is_read(|world| world.bullets = world.bullets.repeat(100)));
}
