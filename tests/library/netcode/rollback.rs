//! `netcode::Rollback` alone, with a game that is simply the list of all its inputs.

use proptest::collection::vec;
use proptest::prelude::*;
use socketlab::netcode::{BadInputs, Frame, Inputs, MAX_DELAY, Rollback, Side};

use crate::common;

type End = Rollback<Vec<[u8; 2]>, u8>;

fn ends() -> [End; 2] {
    [Side::Left, Side::Right].map(|side| Rollback::new(Vec::new(), side))
}

fn play(end: &mut End, input: u8) -> socketlab::netcode::Advance {
    end.add_input(input);
    end.advance(Vec::push, |frame, inputs, state| assert_eq!(state[frame.0 as usize..], [inputs]))
}

#[derive(Clone, Debug)]
enum Happening {
    Frame(u8),
    /// Any message that was ever sent arrives, counted back from the newest. So they are lost, late and repeated.
    Arrival(usize),
    Settings(u32, u32),
}

fn happening() -> impl Strategy<Value = Happening> {
    prop_oneof![
        20 => (0..3u8).prop_map(Happening::Frame),
        8 => (0..4usize).prop_map(Happening::Arrival),
        2 => (0..400usize).prop_map(Happening::Arrival),
        1 => (0..40u32, 0..40u32).prop_map(|(delay, window)| Happening::Settings(delay, window)),
    ]
}

proptest! {
    #![proptest_config(common::seeded(48))]

    #[test]
    fn both_ends_confirm_the_same_frames_under_any_loss_reordering_and_duplication(
        happenings in vec((0..2usize, happening()), 0..2_000),
    ) {
        let mut ends = ends();
        let mut sent = [Vec::new(), Vec::new()];
        for (me, happening) in happenings {
            match happening {
                Happening::Frame(input) => {
                    prop_assert!(play(&mut ends[me], input).rolled_back <= MAX_DELAY);
                    sent[me].push(ends[me].outgoing());
                    prop_assert!(ends[me].state().starts_with(ends[me].confirmed()));
                }
                Happening::Arrival(age) => {
                    prop_assert_eq!(sent[1 - me].iter().rev().nth(age).map_or(Ok(()), |it| ends[me].receive(it)), Ok(()));
                }
                Happening::Settings(delay, window) => {
                    ends[me].set_delay(delay);
                    ends[me].set_window(window);
                }
            }
        }
        // Once the link is good, both get past wherever either was.
        let furthest = ends.iter().map(|end| end.state().len()).max().unwrap();
        for me in (0..400).map(|turn| turn % 2) {
            play(&mut ends[me], 0);
            let message = ends[me].outgoing();
            prop_assert_eq!(ends[1 - me].receive(&message), Ok(()));
        }
        prop_assert_eq!(&ends[0].confirmed()[..=furthest], &ends[1].confirmed()[..=furthest]);
    }

    #[test]
    fn no_peer_can_make_us_send_or_replay_without_bound(
        messages in vec((0..4u32, vec((0..3u8, 0..70u8), 0..3), 0..70u32), 0..600),
    ) {
        let [mut end, _] = ends();
        for (overlap, runs, unacked) in messages {
            let ours = end.outgoing();
            let first = Frame(ours.ack.0.saturating_sub(overlap));
            let ack = Frame(ours.end().0.saturating_sub(unacked));
            let _ = end.receive(&Inputs { first, runs, ack });
            prop_assert!(play(&mut end, 1).rolled_back <= 8);
            let ours = end.outgoing();
            prop_assert!(ours.end().0 - ours.first.0 <= 72 && ours.ack.0 <= ours.end().0 + 61);
        }
    }
}

#[test]
fn each_kind_of_lie_is_named_and_changes_no_input() {
    let [mut end, _] = ends();
    play(&mut end, 0);
    let inputs = |first, runs: &[(u8, u8)], ack| Inputs { first: Frame(first), runs: runs.to_vec(), ack: Frame(ack) };
    assert_eq!(end.receive(&inputs(0, &[(5, 3)], 0)), Ok(()));
    for (lie, fault) in [
        (inputs(0, &[(5, 2), (6, 2)], 0), BadInputs::Changed(Frame(2))),
        (inputs(4, &[(5, 1)], 0), BadInputs::Gap(Frame(3))),
        (inputs(3, &[(5, 1)], 4), BadInputs::AckedTooMuch),
        (inputs(3, &[(5, 200)], 3), BadInputs::TooFarAhead),
        (inputs(u32::MAX, &[(5, 200)], 3), BadInputs::TooFarAhead),
    ] {
        assert_eq!(end.receive(&lie), Err(fault));
    }
    for _ in 0..4 {
        play(&mut end, 0);
    }
    assert_eq!(*end.confirmed(), [[0, 5]; 3]);
}

#[test]
fn it_freezes_after_a_window_of_guesses() {
    for window in [0, 1, 8] {
        let [mut end, _] = ends();
        end.set_window(window);
        let played = (0..20).filter(|_| !play(&mut end, 1).is_frozen).count();
        assert_eq!((played as u32, end.guessed()), (window, window));
    }
}
