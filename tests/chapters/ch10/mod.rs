//! Chapter 10: snapshots, rooms and what they cost; and both ends of the tanks' protocol against nonsense.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::common::{self, Playtest, Program, Pty};
use proptest::collection::vec;
use proptest::prelude::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use ratatui::{Terminal, backend::TestBackend, layout::Rect};
use socketlab::app::{Bot, Screen};
use socketlab::games::swarm::bot::Wanderer;
use socketlab::games::swarm::client::SwarmClient;
use socketlab::games::swarm::encoder::{Baselines, SIGHT, SnapshotEncoder};
use socketlab::games::swarm::protocol::{Form, Gauges, Savings, Swarm, ToClient, ToServer};
use socketlab::games::swarm::screen::SwarmScreen;
use socketlab::games::swarm::server::SwarmServer;
use socketlab::games::swarm::snapshot::Snapshot;
use socketlab::games::tanks::battle::Battle;
use socketlab::games::tanks::canvas::{Camera, draw_view};
use socketlab::games::tanks::field::Field;
use socketlab::games::tanks::protocol::{self as tanks, Header, Hit, Input, Trigger};
use socketlab::games::tanks::rules::{Lever, Levers, Point, Pose, Tank, TankId};
use socketlab::games::tanks::world::TankState;
use socketlab::multiplayer::Message;
use socketlab::netcode::{InputNumber, Tick};
use socketlab::transport::TransportKind::Udp;

const SECOND: Duration = Duration::from_secs(1);

/// Seat 0 looks at what it is sent, as yours does, and the rest are the crowd.
fn crowd(players: u64, room_size: u16, savings: Savings, link: &str) -> Playtest<Swarm> {
    let server = SwarmServer::new(room_size, savings, 1);
    let mut sim = Playtest::new(server, link.parse().unwrap(), 1);
    for seed in 0..players {
        let client = SwarmClient::new(seed == 0);
        sim.join(&format!("bot {seed}"), Udp, client, Some(Box::new(Wanderer::new(seed))));
    }
    assert!(sim.run_until(30 * SECOND, |sim| sim.seats().iter().all(|seat| seat.is_playing())));
    sim
}

fn bytes_each(sim: &mut Playtest<Swarm>, time: Duration) -> u64 {
    let before = sim.server().meter.totals;
    sim.run_for(time);
    let after = sim.server().meter.totals;
    (after.bytes - before.bytes) / (after.player_ticks - before.player_ticks)
}

#[test]
fn a_hundred_tanks_cost_300_bytes_each_or_400_on_a_slow_link() {
    for (link, most) in [("perfect", 300), ("delay=50ms", 400)] {
        let mut sim = crowd(100, 100, Savings::Deltas, link);
        sim.run_for(2 * SECOND);
        let bytes = bytes_each(&mut sim, SECOND);
        assert!(bytes <= most, "{bytes} on {link}");
        assert_eq!(sim.client(0).tank.scene(sim.now()).tanks.len(), 100);
    }
}

#[test]
fn bytes_fall_at_each_step_and_the_screen_fits_any_window() {
    let mut sim = crowd(40, 100, Savings::Full, "perfect");
    sim.run_for(2 * SECOND);
    let bytes = Savings::ALL.map(|savings| {
        sim.server_mut().savings = savings;
        bytes_each(&mut sim, SECOND / 2)
    });
    assert!(bytes.is_sorted_by(|before, after| 4 * after < 3 * before), "{bytes:?}");
    assert!(sim.seats().iter().all(|seat| seat.net.ending().is_none()));
    let mut screen = SwarmScreen::new(None, None);
    screen.update(sim.seat_mut(0));
    common::draw_at_every_size(&mut screen, &sim);
    assert!(common::draw(&mut screen, &sim, 80, 16).contains("40 players"));
}

#[test]
fn rooms_fill_in_turn_and_a_long_tick_reaches_them_all() {
    let mut sim = crowd(150, 16, Savings::Near, "perfect");
    let sizes = |sim: &Playtest<Swarm>| Vec::from_iter(sim.server().rooms.iter().map(|room| room.headcount()));
    assert_eq!(sizes(&sim), [16, 16, 16, 16, 16, 16, 16, 16, 16, 6]);
    sim.seat_mut(3).net.leave();
    sim.run_for(SECOND / 4);
    sim.join("late", Udp, SwarmClient::new(true), None);
    sim.run_for(SECOND / 4);
    assert_eq!(sizes(&sim)[9], 6);
    assert!(sim.server().rooms.iter().all(|room| room.world.tick == sim.server().rooms[0].world.tick));
    assert_eq!(
        [16, 100, 400].map(|size| SwarmServer::new(size, Savings::Near, 1).field.side() as u16),
        [1024, 2048, 4096]
    );
}

#[test]
fn on_an_awful_link_every_client_holds_exactly_the_servers_world() {
    let mut sim = crowd(6, 6, Savings::Deltas, "delay=60ms,jitter=30ms,loss=25%,burst=4,reorder=10%,duplicate=5%");
    let (mut worlds, mut compared) = (BTreeMap::new(), 0);
    sim.run_until(20 * SECOND, |sim| {
        let world = &sim.server().rooms[0].world;
        if worlds.insert(world.tick, world.clone()).is_none() {
            for (tick, held) in sim.seats().iter().filter_map(|seat| seat.client.snapshots.newest()) {
                compared += worlds.get(&tick).inspect(|&world| assert_eq!(held, world)).iter().count();
            }
        }
        false
    });
    assert!(compared > 3000 && sim.seats().iter().all(|seat| seat.net.ending().is_none()));
}

/// In how many ticks a packet arrives, if it does.
fn fate() -> impl Strategy<Value = Option<u32>> {
    proptest::option::weighted(0.6, prop_oneof![4 => 0..6u32, 1 => 0..50u32])
}

fn inputs() -> impl Strategy<Value = Input> {
    let lever = || prop_oneof![Just(Lever::Plus), Just(Lever::Minus), Just(Lever::Off)];
    let trigger = prop_oneof![Just(Trigger::Idle), Just(Trigger::Fire), any::<u64>().prop_map(Trigger::FireAsSeen)];
    (lever(), lever(), trigger)
        .prop_map(|(throttle, turn, trigger)| Input { levers: Levers { throttle, turn }, trigger })
}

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
        (Form::Full, postcard::to_stdvec(&(tanks, 0u8)).unwrap())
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
    fn every_decoded_delta_equals_the_servers_state_under_any_loss_and_reordering(
        seed: u64, ticks in vec((inputs(), fate(), fate(), 0..60usize), 120),
    ) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut battle = Battle::new(Field::new(1800, 5, &mut random), random);
        let mut ids = Vec::from_iter((0..12).filter_map(|_| battle.add()));
        let (mut feeds, mut savings) = ([Baselines::default(), Baselines::default()], Savings::Near);
        let (mut downward, mut upward, mut held) = (Vec::new(), Vec::new(), BTreeMap::new());
        for (now, (input, down, up, event)) in (1..).zip(ticks) {
            match event {
                0..4 => savings = Savings::ALL[event],
                4 if ids.len() > 2 => battle.remove(ids.remove(2)),
                5 => ids.extend(battle.add()),
                _ => {}
            }
            ids.iter().for_each(|&id| battle.apply(id, InputNumber(now), input, Tick(now)));
            battle.finish_tick(Tick(now));
            let mut encoder = SnapshotEncoder::new(&battle, Tick(now), savings);
            for (player, feed) in feeds.iter_mut().enumerate() {
                let at = battle.tank(ids[player]).unwrap().pose.at;
                let (form, body) = encoder.next_for(feed, at);
                let sent = feed.sent(Tick(now)).unwrap().clone();
                for state in battle.tanks() {
                    let is_owed = savings != Savings::Near || state.tank.pose.at.distance(at) < SIGHT;
                    prop_assert!(sent.world().tank(state.id) == encoder.world.world().tank(state.id) || !is_owed);
                }
                // The second player has the first's luck the other way round.
                let (down, up) = if player == 0 { (down, up) } else { (up, down) };
                downward.extend(down.map(|delay| (now + delay, player, form, body, sent, up)));
            }
            for (_, player, form, body, sent, up) in downward.extract_if(.., |packet| packet.0 == now) {
                let decoded = match form {
                    Form::Full => Snapshot::decode_full(sent.tick, &body),
                    Form::Quantised => Snapshot::decode(sent.tick, &body, None, &battle.field),
                    Form::Delta(age) => {
                        let baseline = &held[&(player, sent.tick.0 - u32::from(age))];
                        Snapshot::decode(sent.tick, &body, Some(baseline), &battle.field)
                    }
                };
                prop_assert_eq!(decoded.as_ref(), Some(&sent));
                held.insert((player, sent.tick.0), decoded.unwrap());
                upward.extend(up.map(|delay| (now + delay, player, sent.tick)));
            }
            upward.extract_if(.., |ack| ack.0 == now).for_each(|(_, player, tick)| feeds[player].acknowledge(tick));
        }
    }

    #[test]
    fn a_senseless_client_does_not_harm_its_neighbour(
        messages in vec((number(), number(), vec(inputs(), 0..70)), 1..20),
    ) {
        let mut sim = crowd(2, 2, Savings::Near, "perfect");
        for (has, first, inputs) in messages {
            sim.seat_mut(1).net.send(&ToServer::Inputs { has: Tick(has), first: InputNumber(first), inputs: inputs.into() });
            sim.run_for(SECOND / 20);
        }
        prop_assert!(sim.seats()[0].is_playing());
        prop_assert_eq!(sim.client(0).snapshots.newest().unwrap().1, &sim.server().rooms[0].world);
    }

    #[test]
    fn a_client_and_its_screen_survive_a_senseless_server(messages in vec(from_a_mad_server(), 1..25)) {
        let (mut sim, mut screen) = (crowd(1, 2, Savings::Near, "perfect"), SwarmScreen::new(None, None));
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
            let (client, mut terminal) = (&sim.client(0).tank, Terminal::new(TestBackend::new(40, 16)).unwrap());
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
            let (mut again, _) = (Vec::new(), ToServer::decode(&bytes));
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

#[test]
fn the_summary_has_the_servers_figures() {
    let mut run = Program::start("ch10 solo --port 0 --bots 4 --room-size 8 --interest off --json");
    run.wait_for("bot-4 joined");
    let has_everyone = |_| {
        run.type_line("scores");
        std::thread::sleep(SECOND / 10);
        run.wait_for("scores: ").matches("bot-").count() == 4
    };
    assert!((0..600).any(has_everyone));
    let summary = run.finish().assert_ok().json();
    assert_eq!((summary["players"].as_u64(), summary["snapshots"].as_str()), (Some(5), Some("deltas")));
    for field in ["tick_hz", "tick_p99_ms", "bytes_per_player_tick"] {
        assert!(summary[field].as_f64().unwrap() > 0.0, "{field}");
    }
    assert!(summary["server_cpu_us_per_player_tick"].is_f64());
}

#[test]
fn a_key_changes_what_the_server_sends() {
    if common::skip_without_screens() {
        return;
    }
    let mut terminal = Pty::start("ch10 solo --port 0 --bots 9");
    terminal.wait_for("4● near");
    terminal.press("1");
    terminal.wait_until(|screen| screen.contains("1● full") && screen.contains("sent 10 of 10"));
    terminal.press("q");
    assert_eq!(terminal.finish(), 0);
}
