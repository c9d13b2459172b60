//! Each end against messages that are well-formed and senseless.

use proptest::prelude::*;
use socketlab::app::Bot;
use socketlab::games::dungeon::bot::DungeonBot;
use socketlab::games::dungeon::client::DungeonClient;
use socketlab::games::dungeon::map::{Cell, Facing, MapId};
use socketlab::games::dungeon::protocol::*;
use socketlab::games::dungeon::screen::DungeonScreen;
use socketlab::multiplayer::{Message, PlayerId};
use socketlab::transport::TransportKind::Tcp;

use super::{CRAMPED, actor, assert_everyone_stands_alone_on_floor, dungeon, map, ms, order};
use crate::common;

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
        let mut sim = dungeon(CRAMPED, 6, seed);
        let map = map(CRAMPED);
        let mut seats = [0, 1, 2, 3, 4, 5];
        for (who, deed, pause) in script {
            let seat = sim.seat_mut(seats[who]);
            match deed {
                Deed::Claim(to, facing) => seat.client.claim(to, facing, &mut seat.net),
                Deed::Barge(way) => seat.client.claim(seat.client.cell.next(way), way, &mut seat.net),
                Deed::Send(message) => seat.net.send(&message),
                Deed::Junk(bytes) => { if let Ok(message) = ToServer::decode(&bytes) { seat.net.send(&message); } }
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
