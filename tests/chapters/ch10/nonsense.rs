//! Both ends of the tanks' protocol against nonsense.

use proptest::collection::vec;
use proptest::prelude::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use ratatui::{Terminal, backend::TestBackend, layout::Rect};
use socketlab::app::Screen;
use socketlab::games::swarm::protocol::{Form, Gauges, Savings, ToClient, ToServer};
use socketlab::games::swarm::screen::SwarmScreen;
use socketlab::games::swarm::snapshot::Snapshot;
use socketlab::games::tanks::canvas::{Camera, draw_view};
use socketlab::games::tanks::field::Field;
use socketlab::games::tanks::protocol::{self as tanks, Header, Hit};
use socketlab::games::tanks::rules::{Point, Pose, Tank, TankId};
use socketlab::games::tanks::world::TankState;
use socketlab::multiplayer::Message;
use socketlab::netcode::{InputNumber, Tick};

use super::{SECOND, crowd, inputs};
use crate::common;

fn number() -> impl Strategy<Value = u32> {
    prop_oneof![0..70u32, any::<u32>(), Just(u32::MAX)]
}

/// Well-formed, and senseless.
fn from_a_mad_server() -> impl Strategy<Value = ToClient> {
    let tank = || any::<u16>().prop_map(|id| TankId(id >> (id % 17).min(15)));
    let float = || prop_oneof![4 => 0.0..2000f32, 1 => any::<u32>().prop_map(f32::from_bits)];
    let state = move || {
        (float(), float(), float(), any::<u8>())
            .prop_map(|(x, y, angle, lives)| Tank { pose: Pose { at: Point { x, y }, angle }, lives })
    };
    let world = vec((tank(), state(), number()), 0..3).prop_map(|tanks| {
        let tanks = Vec::from_iter(tanks.into_iter().map(|(id, tank, score)| TankState { id, tank, score }));
        (Form::Full, postcard::to_vec(&(tanks, 0u8)).unwrap())
    });
    let junk = (prop_oneof![Just(Form::Quantised), any::<u8>().prop_map(Form::Delta)], vec(any::<u8>(), 0..30));
    let snapshot = (number(), number(), any::<bool>(), state(), prop_oneof![4 => world, 1 => junk]);
    let snapshot = snapshot.prop_map(|(tick, next, slow_down, you, (form, body))| {
        let header = Header { tick: Tick(tick), next_input: InputNumber(next), slow_down, you };
        ToClient::Snapshot(header, form, body.into())
    });
    let hit = (tank(), tank(), number().prop_map(InputNumber), any::<u8>());
    let gauges = |n| Gauges { players: n, savings: Savings::Full, tick_us: n, bytes: n, cpu_ns: n };
    prop_oneof![
        4 => snapshot,
        1 => hit.prop_map(|(shooter, target, shot, lives)| ToClient::Tanks(tanks::ToClient::Hit(Hit { shooter, target, shot, lives }))),
        1 => tank().prop_map(tanks::ToClient::Left).prop_map(ToClient::Tanks),
        1 => tank().prop_map(|tank| tanks::ToClient::Joined(tank, "広い名前".parse().unwrap())).prop_map(ToClient::Tanks),
        1 => number().prop_map(gauges).prop_map(ToClient::Gauges),
    ]
}

proptest! {
    #![proptest_config(common::seeded(40))]

    #[test]
    fn a_senseless_client_does_not_harm_its_neighbour(
        messages in vec((number(), number(), vec(inputs(), 0..70)), 1..20),
    ) {
        let mut sim = crowd(2, 2, Savings::Near, "perfect");
        for (has, first, inputs) in messages {
            sim.seat_mut(1).net.send(&ToServer::Inputs { has: Tick(has), first: InputNumber(first), inputs });
            sim.run_for(SECOND / 20);
        }
        prop_assert!(sim.seats()[0].is_playing());
        prop_assert_eq!(sim.client(0).snapshots.newest().unwrap().1, &sim.server().rooms[0].world);
    }

    #[test]
    fn a_client_and_its_screen_survive_a_senseless_server(messages in vec(from_a_mad_server(), 1..25)) {
        let mut sim = crowd(1, 2, Savings::Near, "perfect");
        let mut screen = SwarmScreen::new(None, None);
        sim.set_link("loss=100%".parse().unwrap());
        for message in messages {
            let mut bytes = Vec::new();
            message.encode(&mut bytes);
            let seat = sim.seat_mut(0);
            if let Ok(Err(reason)) = ToClient::decode(&bytes).map(|message| seat.client.on_message(message, seat.net.now())) {
                seat.net.fail(reason);
            }
            seat.client.tank.controls.keeps_firing = true;
            screen.update(seat);
            sim.run_for(SECOND / 20);
            prop_assert!(sim.client(0).tank.your_tank(sim.now()).pose.at.x.is_finite());
            common::draw(&mut screen, &sim, 80, 16);
            // Chapter 9 also writes the tanks' names.
            let client = &sim.client(0).tank;
            let mut terminal = Terminal::new(TestBackend::new(40, 16)).unwrap();
            let camera = Camera::whole(client.field.as_ref().unwrap(), Rect::new(0, 0, 40, 16));
            terminal.draw(|frame| draw_view(frame, camera, client, &[], true, sim.now())).unwrap();
        }
    }

    #[test]
    fn junk_is_refused_or_read_and_never_a_panic(
        junk in vec((0..6u8, vec(prop_oneof![0..4u8, any::<u8>()], 0..40)), 50),
    ) {
        let field = Field::new(1024, 0, &mut ChaCha8Rng::seed_from_u64(0));
        for (kind, rest) in junk {
            let bytes = [&[kind], &rest[..]].concat();
            let mut again = Vec::new();
            let _ = ToServer::decode(&bytes);
            if let Ok(message) = ToClient::decode(&bytes) {
                message.encode(&mut again);
                prop_assert_eq!(ToClient::decode(&again), Ok(message));
            }
            for snapshot in [Snapshot::decode(Tick(9), &rest, None, &field), Snapshot::decode_full(Tick(9), &rest)] {
                prop_assert!(snapshot.is_none_or(|snapshot| snapshot.tanks.is_sorted_by_key(|row| row.id)));
            }
        }
    }
}
