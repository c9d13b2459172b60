//! Lockstep, delay and rollback: the two ends agree, and each mode has its price.

use std::time::Duration;

use proptest::prelude::*;
use socketlab::games::duel::fighter::Input;
use socketlab::games::duel::protocol::Mode;
use socketlab::games::duel::recording::Recording;
use socketlab::games::duel::rules::FRAME;
use socketlab::transport::TransportKind::{Tcp, Udp};

use super::{Sim, duel, seconds};
use crate::common;

proptest! {
    #![proptest_config(common::seeded(16))]

    #[test]
    fn both_ends_agree_on_every_confirmed_frame_on_any_link_over_both_transports(
        (delay, loss, reorder, duplicate) in (0..60u32, 0..25u32, 0..30u32, 0..30u32),
        transport in proptest::sample::select(&[Tcp, Udp][..]),
        modes in [proptest::sample::select(&Mode::ALL[..]), proptest::sample::select(&Mode::ALL[..])],
        seed in 0..1_000u64,
    ) {
        let link = format!("delay={delay}ms,jitter={}ms,loss={loss}%,reorder={reorder}%,duplicate={duplicate}%", delay / 2);
        let mut sim = duel(&link, transport, Mode::Rollback, [true; 2], seed);
        for (seat, mode) in modes.into_iter().enumerate() {
            sim.run_for(seconds(4));
            let seat = sim.seat_mut(seat);
            seat.client.choose_mode(mode, &mut seat.net);
        }
        prop_assert!(sim.run_until(seconds(600), |sim| sim.seats().iter().all(|seat| seat.client.recording.frames > 400)));
        let [ann, bo] = [0, 1].map(|seat| &sim.client(seat).recording);
        prop_assert!(ann.play().zip(bo.play()).all(|(ann, bo)| ann == bo));
        // And what each played as it went is what its inputs give.
        prop_assert!([ann, bo].iter().all(|recording| Recording::from_text(&recording.to_text()).is_ok()));
        prop_assert!(sim.seats().iter().all(|seat| !seat.client.bout.as_ref().unwrap().detector.has_mismatch));
    }
}

#[test]
fn a_key_moves_your_fighter_within_three_frames_at_a_round_trip_of_150_ms() {
    let mut sim = duel("delay=37.5ms", Udp, Mode::Rollback, [false; 2], 1);
    let place =
        |sim: &Sim| sim.client(0).bout.as_ref().map(|bout| bout.rollback.state().fighters[bout.side as usize].y);
    for wait in 0..17 {
        sim.run_for(seconds(2) + Duration::from_millis(wait));
        sim.seat_mut(0).client.controls.press(Input::Jump, false);
        assert!(sim.run_until(3 * FRAME, |sim| place(sim) > Some(0)), "after {wait} ms");
    }
}

#[test]
fn each_mode_pays_for_the_link_in_its_own_way() {
    let [lockstep, delay, rollback] = Mode::ALL.map(|mode| {
        let mut sim = duel("delay=37.5ms", Udp, mode, [true; 2], 1);
        sim.run_for(seconds(20));
        sim.client(0).meter.total
    });
    assert!(lockstep.frozen > lockstep.ticks * 3 / 4 && lockstep.rollbacks == 0, "{lockstep:?}");
    assert_eq!(
        (delay.frozen < 10, delay.rollbacks, (delay.felt_delay().as_millis() + 2) / 5),
        (true, 0, 20),
        "{delay:?}"
    );
    assert_eq!((rollback.frozen, rollback.mean_rollback().round(), rollback.felt_delay().as_millis()), (0, 3.0, 33));

    let mut sim = duel("delay=1ms", Udp, Mode::Lockstep, [true; 2], 1);
    sim.run_for(seconds(10));
    assert!(sim.client(0).meter.total.frozen < 5, "on a short link lockstep runs at full speed");
}

#[test]
fn with_a_clock_that_is_1_percent_fast_nobody_freezes_and_both_bear_the_rollbacks() {
    let costs = |syncs_time| {
        let mut sim = duel("delay=25ms,loss=2.5%", Udp, Mode::Rollback, [true; 2], 1);
        sim.seat_mut(1).client.clock_speed = 1.01;
        for seat in 0..2 {
            sim.seat_mut(seat).client.syncs_time = syncs_time;
        }
        sim.run_for(seconds(40));
        let [ann, bo] = [0, 1].map(|seat| sim.client(seat).meter.total);
        (ann.frozen + bo.frozen, (ann.mean_rollback() - bo.mean_rollback()).abs())
    };
    assert!(matches!(costs(true), (0, ..0.5)), "{:?}", costs(true));
    assert!(matches!(costs(false), (10.., 3.0..)), "{:?}", costs(false));
}

#[test]
fn a_duel_outlives_an_outage_and_two_who_choose_a_mode_at_once_end_with_one() {
    let mut sim = duel("delay=30ms", Udp, Mode::Rollback, [true; 2], 1);
    sim.run_for(seconds(2));
    for (seat, mode) in [Mode::Lockstep, Mode::Delay].into_iter().enumerate() {
        let seat = sim.seat_mut(seat);
        seat.client.choose_mode(mode, &mut seat.net);
    }
    for link in ["loss=100%", "delay=30ms"] {
        sim.set_link(link.parse().unwrap());
        sim.run_for(seconds(5));
    }
    assert_eq!(sim.client(0).mode, sim.client(1).mode);
    assert!(sim.seats().iter().all(|seat| seat.client.meter.frozen_for() < FRAME * 10 && seat.client.desyncs == 0));
}
