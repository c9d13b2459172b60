//! Chapter 11: the duel, in simulation.

mod program;

use std::time::Duration;

use crate::common::{self, Playtest};
use proptest::prelude::*;
use socketlab::app::{Bot, Screen, ui};
use socketlab::games::duel::bot::Sparrer;
use socketlab::games::duel::client::DuelClient;
use socketlab::games::duel::fighter::{Build, Input};
use socketlab::games::duel::protocol::{Duelling, Mode, ToPeer, ToServer};
use socketlab::games::duel::recording::Recording;
use socketlab::games::duel::rules::{Duel, FRAME, Phase};
use socketlab::games::duel::screen::DuelScreen;
use socketlab::netcode::{Frame, Inputs, Lead, check_determinism};
use socketlab::transport::TransportKind::{self, Tcp, Udp};

type Sim = Playtest<Duelling>;

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// Each player has `link` to the server, so it lies between them twice.
fn duel(link: &str, transport: TransportKind, mode: Mode, bots: [bool; 2], seed: u64) -> Sim {
    let mut sim = Sim::new(Default::default(), link.parse().unwrap(), seed);
    for (index, name) in ["Ann", "Bo"].into_iter().enumerate() {
        let bot = bots[index].then(|| Box::new(Sparrer::new(seed + index as u64)) as _);
        sim.join(name, transport, DuelClient { mode, ..Default::default() }, bot);
    }
    assert!(sim.run_until(seconds(30), |sim| sim.seats().iter().all(|seat| seat.client.bout.is_some())));
    sim
}

fn said(sim: &Sim, seat: usize, words: &str) -> bool {
    sim.client(seat).reports.iter().any(|report| report.contains(words))
}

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

    #[test]
    fn the_rules_are_deterministic_and_favour_neither_side(
        runs in proptest::collection::vec(([0..7usize, 0..7usize], 1..25usize), 100..200),
    ) {
        let inputs = runs.iter().flat_map(|(pair, frames)| std::iter::repeat_n(pair.map(|at| Input::ALL[at]), *frames));
        prop_assert_eq!(check_determinism(Duel::default(), inputs.clone(), |duel, it| duel.step(it, Build::Sound)), Ok(()));
        let (mut duel, mut mirror) = (Duel::default(), Duel::default());
        let flip = |input| match input {
            Input::Left => Input::Right,
            Input::Right => Input::Left,
            other => other,
        };
        for [left, right] in inputs {
            duel.step([left, right], Build::Sound);
            mirror.step([flip(right), flip(left)], Build::Sound);
            prop_assert_eq!(duel.fighters.map(|it| it.health), [1, 0].map(|side| mirror.fighters[side].health));
        }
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
        (0..2).for_each(|seat| sim.seat_mut(seat).client.syncs_time = syncs_time);
        sim.run_for(seconds(40));
        let [ann, bo] = [0, 1].map(|seat| sim.client(seat).meter.total);
        (ann.frozen + bo.frozen, (ann.mean_rollback() - bo.mean_rollback()).abs())
    };
    assert!(matches!(costs(true), (0, ..0.5)), "{:?}", costs(true));
    assert!(matches!(costs(false), (10.., 3.0..)), "{:?}", costs(false));
}

#[test]
fn a_planted_bug_is_traced_to_its_first_frame_and_field_at_both_ends() {
    for transport in [Udp, Tcp] {
        let mut sim = duel("delay=30ms,loss=10%", transport, Mode::Rollback, [false; 2], 3);
        sim.run_for(seconds(3));
        sim.seat_mut(0).client.plant_bug();
        for input in [Input::Right, Input::Idle, Input::Left, Input::Idle] {
            assert_eq!(sim.client(0).desyncs, 0, "the two builds differ only in sliding left");
            sim.seat_mut(0).client.controls.press(input, false);
            sim.run_for(if input == Input::Left { 10 * FRAME } else { seconds(2) });
        }
        assert!(sim.run_until(seconds(20), |sim| sim.seats().iter().all(|seat| seat.client.desyncs == 1)));

        let side = sim.client(0).bout.as_ref().unwrap().side as usize;
        let frame = sim.client(1).recording.play().position(|(duel, _)| duel.fighters[side].vx == -9).unwrap();
        assert!(said(&sim, 0, &format!("desync in frame {frame}: fighters[{side}].vx is -10 here, and -9 there")));
        assert!(said(&sim, 1, &format!("desync in frame {frame}: fighters[{side}].vx is -9 here, and -10 there")));
        assert_eq!([0, 1].map(|seat| sim.client(seat).recording.clone().mend_checksum()), [true, false]);
    }
}

#[test]
fn one_who_changes_an_input_is_named_and_left_for_the_next_arrival() {
    let mut sim = duel("delay=10ms", Udp, Mode::Rollback, [false; 2], 1);
    sim.run_for(seconds(2));
    let bout = sim.client(1).bout.as_ref().unwrap().number;
    let lie = Inputs { first: Frame(70), runs: vec![(Input::Kick, 1)], ack: Frame(70) };
    sim.seat_mut(1).net.send(&ToServer::Opponent { bout, message: ToPeer::Inputs(lie, Lead(0)) });
    sim.run_for(seconds(2));
    assert!(said(&sim, 0, "Bo changed their input for frame 70") && said(&sim, 1, "Ann walked out"));
    assert!(sim.seats().iter().all(|seat| seat.client.bout.is_none()), "they are not paired again");

    sim.seat_mut(1).net.leave();
    sim.run_for(seconds(1));
    sim.join("Cy", Tcp, DuelClient::default(), None);
    sim.run_for(seconds(3));
    assert!(said(&sim, 0, "paired with Cy") && sim.client(2).recording.frames > 100);
    let recording = &sim.client(0).recording;
    assert_eq!(Recording::from_text(&recording.to_text()).as_ref(), Ok(recording), "both bouts are in it");
}

#[test]
fn one_who_stalls_or_leaves_is_reported() {
    let mut sim = duel("delay=10ms", Udp, Mode::Rollback, [false; 2], 1);
    sim.run_for(seconds(2));
    // Bo stays connected, and plays no more.
    sim.seat_mut(1).client.bout = None;
    sim.run_for(seconds(2));
    assert!(said(&sim, 0, "waiting for Bo's inputs"));
    assert!(common::draw(&mut DuelScreen::default(), &sim, 80, 16).contains("Waiting for Bo's inputs"));
    sim.run_for(seconds(30));
    assert!(said(&sim, 0, "Bo has sent no new input for 30 s") && sim.client(0).bout.is_none());

    let mut sim = duel("delay=10ms", Tcp, Mode::Rollback, [false; 2], 1);
    sim.seat_mut(1).net.leave();
    sim.run_for(seconds(1));
    assert!(common::draw(&mut DuelScreen::default(), &sim, 80, 16).contains("Bo has gone. Waiting for"));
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

/// The share of the rounds in half an hour that the left player wins against the bot, if its keys are `delay` late.
fn share_won(delay: usize, mut choose: impl FnMut(&Duel) -> Input) -> f64 {
    let (mut duel, mut bot, mut won) = (Duel::default(), Sparrer::new(7), [0.0; 2]);
    let mut on_their_way = [delay, 2].map(|frames| std::collections::VecDeque::from(vec![Input::Idle; frames]));
    for _ in 0..30 * 60 * 60 {
        on_their_way[0].push_back(choose(&duel));
        on_their_way[1].push_back(bot.choose(duel.fighters[1], duel.fighters[0]));
        let phase = duel.phase;
        duel.step(on_their_way.each_mut().map(|inputs| inputs.pop_front().unwrap()), Build::Sound);
        if let (Phase::Fighting, Phase::RoundOver, Some(winner)) = (phase, duel.phase, duel.leader()) {
            won[winner] += 1.0;
        }
    }
    won[0] / (won[0] + won[1])
}

#[test]
fn the_bot_beats_any_one_key_and_input_delay_loses_rounds() {
    for input in Input::ALL {
        let share = share_won(2, |_| input);
        assert!(share < 0.35, "holding {input:?} wins {share}");
    }
    let [even, late] = [2, 6].map(|delay| {
        let mut twin = Sparrer::new(8);
        share_won(delay, |duel| twin.choose(duel.fighters[0], duel.fighters[1]))
    });
    assert!((0.4..0.6).contains(&even) && late < 0.3, "{even}, {late}");
}

#[test]
fn the_screen_has_both_views_the_strip_and_the_modes_at_any_size() {
    let mut sim = duel("delay=40ms", Udp, Mode::Rollback, [true; 2], 1);
    sim.run_for(seconds(4));
    sim.run_until(seconds(9), |sim| sim.client(0).meter.replayed.get(9) == Some(&true));
    let text = common::draw(&mut DuelScreen::default(), &sim, 80, 16);
    for part in ["your screen", "Bo's screen", "RR", "?  ", "3● rollback    33 ms    0.0%", "break a block."] {
        assert!(text.contains(part), "{part}\n{text}");
    }
    common::draw_at_every_size(&mut DuelScreen::default(), &sim);
}

#[test]
fn a_held_key_takes_over_again_when_another_is_let_go() {
    use crossterm::event::KeyCode::{Char, Down, Left, Right};

    let mut sim = duel("perfect", Udp, Mode::Rollback, [false; 2], 1);
    for tapped in [Down, Left, Char('d')] {
        let mut screen = DuelScreen::default();
        screen.set_key_releases(true);
        for input in [ui::Input::Press(Right), ui::Input::Press(tapped), ui::Input::Release(tapped)] {
            screen.input(input, sim.seat_mut(0));
        }
        assert_eq!(sim.client(0).controls.input(), Input::Right, "{tapped}");
        screen.input(ui::Input::Release(Right), sim.seat_mut(0));
        assert_eq!(sim.client(0).controls.input(), Input::Idle, "{tapped}");
    }
}
