//! A game that uses `Predictor` and `InputQueue` and calls nothing extra, among stalls, outages and clocks that differ.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use socketlab::netcode::{FixedStep, InputNumber, InputQueue, Predictor};

const TICK: Duration = Duration::from_millis(50);
const STEP: Duration = Duration::from_millis(5);
const NEVER: Range<u64> = 0..0;

struct Story {
    seconds: u64,
    delay: Duration,
    client_speed: f64,
    /// The seconds in which the server stands still, and those in which nothing crosses.
    stall: Range<u64>,
    outage: Range<u64>,
}

const CALM: Story = Story { seconds: 60, delay: TICK, client_speed: 1.0, stall: NEVER, outage: NEVER };

#[derive(Debug, Default)]
struct Outcome {
    unacknowledged: usize,
    /// Ticks at which the client had no room for an input.
    stood_still: u32,
    applied: u32,
    server_ticks: u32,
}

fn play(story: Story) -> Outcome {
    let start = Instant::now();
    let mut client_step = FixedStep::new(TICK.div_f64(story.client_speed), start);
    let mut server_step = FixedStep::new(TICK, start);
    let mut you = Predictor::<(), u32>::default();
    let mut queue = InputQueue::default();
    let mut going_up = VecDeque::<(Instant, InputNumber, VecDeque<u32>)>::new();
    let mut going_down = VecDeque::<(Instant, InputNumber)>::new();
    let mut outcome = Outcome::default();
    let mut now = start;
    while (now - start).as_secs() < story.seconds {
        let second = (now - start).as_secs();
        if story.outage.contains(&second) {
            going_up.clear();
            going_down.clear();
        }
        while let Some((_, next)) = going_down.pop_front_if(|(at, _)| *at <= now) {
            you.acknowledge(next);
        }
        while client_step.tick(now).is_some() {
            if you.has_room() {
                you.predict(you.next_number().0, |_, _| {});
            } else {
                outcome.stood_still += 1;
            }
            let (first, inputs) = you.unacknowledged();
            going_up.push_back((now + story.delay, first, inputs.clone()));
        }
        if !story.stall.contains(&second) {
            while let Some((_, first, inputs)) = going_up.pop_front_if(|(at, ..)| *at <= now) {
                queue.receive(first, inputs);
            }
            while server_step.tick(now).is_some() {
                for (_, input) in queue.tick() {
                    assert_eq!(input, outcome.applied, "each input is applied once, and in order");
                    outcome.applied += 1;
                }
                outcome.server_ticks += 1;
                going_down.push_back((now + story.delay, queue.next_number()));
            }
        }
        now += STEP;
    }
    Outcome { unacknowledged: you.unacknowledged().1.len(), ..outcome }
}

#[test]
fn ten_seconds_after_a_stall_of_any_length_its_lag_has_gone() {
    for delay in [TICK / 5, TICK, 5 * TICK] {
        let usual = play(Story { delay, ..CALM }).unacknowledged;
        for end in [6, 7, 10, 35] {
            let outcome = play(Story { delay, stall: 5..end, seconds: end + 10, ..CALM });
            assert!(outcome.unacknowledged <= usual + 3, "{delay:?} to {end} s: {outcome:?}, and {usual} is usual");
        }
    }
}

#[test]
fn a_fast_clock_adds_no_lag_and_its_player_never_waits() {
    let usual = play(CALM).unacknowledged;
    for client_speed in [1.0001, 1.002, 1.009] {
        let outcome = play(Story { client_speed, seconds: 3600, ..CALM });
        assert!(outcome.unacknowledged <= usual + 3 && outcome.stood_still == 0, "{client_speed}: {outcome:?}");
    }
}

#[test]
fn a_cheat_gains_1_percent_at_most() {
    for seconds in [4, 60, 600] {
        let Outcome { applied, server_ticks, .. } = play(Story { client_speed: 10.0, seconds, ..CALM });
        assert!(applied * 100 <= server_ticks * 101, "{applied} inputs in {server_ticks} ticks");
    }
}

#[test]
fn neither_a_long_link_nor_a_short_outage_slows_the_player() {
    assert_eq!(play(Story { delay: 12 * TICK, ..CALM }).stood_still, 0);
    assert_eq!(play(Story { outage: 5..7, ..CALM }).stood_still, 0);
}
