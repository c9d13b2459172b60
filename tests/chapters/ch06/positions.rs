//! Who sees whom where, in simulation.

use std::time::{Duration, Instant};

use proptest::prelude::*;
use socketlab::app::{Bot, GameClient};
use socketlab::games::sync::accounts::AccountServer;
use socketlab::games::sync::bot::Stroller;
use socketlab::games::sync::extension::Step;
use socketlab::games::sync::lines::Visitor;
use socketlab::games::sync::protocol::{Ask, Position, PositionSync, RequestId, TickRate, ToClient, ToServer};
use socketlab::games::sync::screen::SyncScreen;
use socketlab::games::sync::server::SyncServer;
use socketlab::games::sync::walker::Point;
use socketlab::multiplayer::{Message, PlayerId};
use socketlab::transport::TransportKind::{self, Tcp, Udp};

use crate::common::{self, Playtest};

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn field(link: &str, seed: u64, transports: &[TransportKind]) -> Playtest<PositionSync> {
    let sync = SyncServer::new(TickRate(5.try_into().unwrap()), Instant::now(), seed);
    let server = AccountServer::new(sync, "never written".into(), Default::default());
    let mut sim = Playtest::new(server, link.parse().unwrap(), seed);
    for (number, &transport) in transports.iter().enumerate() {
        sim.join(&format!("p{number}"), transport, Visitor::default(), None);
    }
    assert!(sim.run_until(seconds(30), |sim| sim.seats().iter().all(|seat| seat.is_playing())));
    sim
}

fn order(sim: &mut Playtest<PositionSync>, seat: usize, line: &str) {
    let seat = sim.seat_mut(seat);
    seat.client.line(line, &mut seat.net).unwrap();
}

fn sees(sim: &Playtest<PositionSync>, viewer: usize, seen: usize, smooth: bool) -> Option<Point> {
    let view = sim.client(viewer).sync.view(sim.now(), smooth);
    view.into_iter().find(|(player, _)| *player == sim.client(seen).sync.you).map(|(_, point)| point)
}

#[test]
fn on_an_awful_link_everyone_ends_with_everyones_true_resting_place() {
    for seed in 0..8 {
        let sim = &mut field("awful", seed, &[Tcp, Udp, Tcp, Udp]);
        let rest = |seat: usize| Point::on_ground(5.0 * seat as f32 + 0.05, 7.0);
        for seat in 0..4 {
            order(sim, seat, &format!("go {} 7", 5 * seat));
            order(sim, seat, "jump");
        }
        sim.run_for(seconds(6));
        // The last move is too small to be worth sending, and must arrive all the same.
        for seat in 0..4 {
            order(sim, seat, &format!("go {} 7", rest(seat).x));
        }
        let late = sim.join("late", Udp, Visitor::default(), None);
        sim.run_for(seconds(20));
        for (viewer, seen) in (0..=late).flat_map(|viewer| (0..4).map(move |seen| (viewer, seen))) {
            let shown = sees(sim, viewer, seen, true);
            assert!(
                shown.is_some_and(|at| at.distance(rest(seen)) < 0.006),
                "seed {seed}: {viewer} has {seen} at {shown:?}"
            );
        }
    }
}

#[test]
fn a_walker_uploads_five_times_a_second_and_a_still_one_never() {
    let sim = &mut field("lan", 1, &[Udp]);
    order(sim, 0, "go 0 0");
    sim.run_for(seconds(6));
    let mut uploads_in = |line: &str, time| {
        let before = sim.host().traffic().messages_in;
        order(sim, 0, line);
        sim.run_for(time);
        sim.host().traffic().messages_in - before
    };
    assert_eq!(uploads_in("go 0 0", seconds(5)), 0);
    assert!((14..=16).contains(&uploads_in("go 48 0", seconds(3))));
}

#[test]
fn others_glide_with_interpolation_and_jump_without() {
    let sim = &mut field("delay=40ms", 1, &[Udp, Udp]);
    order(sim, 0, "go 0 0");
    sim.run_for(seconds(6));
    order(sim, 0, "go 48 0");
    let mut track = Vec::new();
    for _ in 0..200 {
        sim.run_for(Duration::from_millis(20));
        track.push([true, false].map(|smooth| sees(sim, 1, 0, smooth).unwrap().x));
    }
    let longest_step = |view: usize| track.windows(2).map(|pair| pair[1][view] - pair[0][view]).fold(0.0, f32::max);
    assert!(longest_step(0) < 0.3 && longest_step(1) > 2.0, "{} and {}", longest_step(0), longest_step(1));
}

#[test]
fn a_leaver_vanishes_and_a_name_is_in_only_once() {
    let sim = &mut field("lan", 1, &[Udp, Tcp]);
    let twin = sim.join("p1", Udp, Visitor::default(), Some(Box::new(Stroller::new(1))));
    sim.run_for(seconds(1));
    assert!(format!("{:?}", sim.seats()[twin].net.ending()).contains("p1 is already in"));
    assert!(sees(sim, 0, 1, true).is_some());
    common::draw_at_every_size(&mut SyncScreen::new(Default::default()), sim);
    sim.seat_mut(1).net.leave();
    sim.run_for(Duration::from_millis(50));
    assert_eq!(sees(sim, 0, 1, true), None);
}

#[test]
fn a_position_is_six_bytes() {
    let mut bytes = Vec::new();
    let position = Point { x: 2.56, y: 0.01, z: 1.0 }.into();
    ToServer::Upload { number: 7, position, resting: true }.encode(&mut bytes);
    assert_eq!(bytes, [1, 7, 1, 0, 0, 1, 0, 100, 1]);
}

fn any_request() -> impl Strategy<Value = ToServer> {
    let junk = || proptest::collection::vec(any::<u8>(), 0..200);
    let steps = [Step::SignUp, Step::SignUpRecord, Step::LogIn, Step::LogInProof];
    let step = (0..4usize, junk()).prop_map(move |(kind, bytes)| Ask::Extension(steps[kind](bytes)));
    let ask = prop_oneof![Just(Ask::Enter), Just(Ask::Watch), Just(Ask::ListOnline), step];
    let upload = any::<(u32, [f32; 3])>().prop_map(|(number, [x, y, z])| ToServer::Upload {
        number,
        position: Point { x, y, z }.into(),
        resting: true,
    });
    prop_oneof![ask.prop_map(|ask| ToServer::Request { id: RequestId(99), ask }), upload]
}

proptest! {
    #![proptest_config(common::seeded(64))]

    #[test]
    fn no_message_moves_another_player_or_leaves_the_field(messages in proptest::collection::vec(any_request(), 1..12)) {
        let sim = &mut field("lan", 1, &[Udp, Tcp]);
        let others = |sim: &Playtest<PositionSync>| sim.server().sync.positions().find(|(id, _)| *id == sim.client(0).sync.you);
        let before = others(sim);
        for message in &messages {
            sim.seat_mut(1).net.send(message);
        }
        sim.run_for(seconds(1));
        prop_assert_eq!(others(sim), before);
        prop_assert!(sim.server().sync.positions().all(|(_, at)| Position::from(Point::from(at)) == at));
    }

    #[test]
    fn a_client_survives_snapshots_from_any_time(times in proptest::collection::vec(any::<(u64, u8)>(), 1..9)) {
        let sim = &mut field("lan", 1, &[Udp]);
        for (time, shift) in times {
            let seat = sim.seat_mut(0);
            let everyone = vec![(PlayerId(1), Point::default().into()); 3];
            seat.client.sync.on_message(ToClient::Positions { sent_ms: time >> (shift % 64), everyone }, &mut seat.net);
            sim.run_for(Duration::from_millis(100));
            prop_assert!(sees(sim, 0, 0, true).is_some());
        }
    }
}
