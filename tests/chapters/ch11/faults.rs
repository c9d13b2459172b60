//! A bug, a lie, a stall and a leaver are each named.

use socketlab::games::duel::client::DuelClient;
use socketlab::games::duel::fighter::Input;
use socketlab::games::duel::protocol::{Mode, ToPeer, ToServer};
use socketlab::games::duel::recording::Recording;
use socketlab::games::duel::rules::FRAME;
use socketlab::games::duel::screen::DuelScreen;
use socketlab::netcode::{Frame, Inputs, Lead};
use socketlab::transport::TransportKind::{Tcp, Udp};

use super::{Sim, duel, seconds};
use crate::common;

fn said(sim: &Sim, seat: usize, words: &str) -> bool {
    sim.client(seat).reports.iter().any(|report| report.contains(words))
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
