//! What hides the lag, and how it stands up to a bad link.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use socketlab::games::tanks::battle::Battle;
use socketlab::games::tanks::controls::Techniques;
use socketlab::games::tanks::field::Field;
use socketlab::games::tanks::protocol::{Input, Trigger};
use socketlab::games::tanks::rules::{Lever, Levers};
use socketlab::netcode::{InputNumber, Tick};

use super::{OPEN_FIELD, SECOND, SLOW, battle, controls, on_server};
use crate::common::Program;

#[test]
fn each_technique_mends_one_thing_at_a_round_trip_of_150_ms() {
    let run = Program::start("ch09 experiment --json").finish().assert_ok();
    let figure = |row: usize, name: &str| run.json()["rows"][row][name].as_f64().unwrap();
    let share = |row, what| figure(row, &format!("{what}_counted")) / figure(row, &format!("{what}_seen"));
    let [all_on, prediction, reconciliation, interpolation, lag_compensation] = [0, 1, 2, 3, 4];
    assert!((0..5).all(|row| figure(row, "hits_seen") > 20.0 && figure(row, "clays_seen") > 20.0));
    assert_eq!([figure(all_on, "frames_to_move"), figure(all_on, "corrections")], [1.0, 0.0]);
    assert!(share(all_on, "hits") >= 0.95 && share(all_on, "clays") >= 0.95);
    assert!(figure(prediction, "frames_to_move") >= 10.0);
    assert!(figure(reconciliation, "corrections") > 100.0);
    assert!(figure(interpolation, "longest_jump") > 2.0 * figure(all_on, "longest_jump"));
    assert!(share(lag_compensation, "hits") < 0.9 && share(lag_compensation, "clays") < 0.1);
    // It repeats exactly, but another system may round a sine differently.
    if cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        let lesson = include_str!("../../../docs/chapters/09-tanks.md");
        assert!(run.stdout.lines().skip(2).take(7).all(|line| lesson.contains(line)), "{}", run.stdout);
    }
    Program::start("ch09 experiment --link loss=100%").finish().assert_failed("could not all join");
}

#[test]
fn the_interpolation_delay_grows_with_the_jitter_and_stays_within_the_rewind_limit() {
    // The share of frames with no snapshot left to go to, and the longest delay in ms.
    let watch = |link| {
        let mut sim = battle(OPEN_FIELD, link, Techniques::ALL, None, 0);
        let mut dry = 0;
        let mut longest = 0;
        for _ in 0..3000 {
            sim.run_for(SECOND / 60);
            let past = &sim.client(0).past;
            dry += u32::from(past.sample(sim.now()).unwrap().server_time == past.newest().unwrap().0);
            longest = longest.max(past.delay().as_millis());
        }
        (f64::from(dry) / 3000.0, longest)
    };
    assert!(matches!(watch("lan"), (..0.01, 100)));
    let (dry, longest) = watch("delay=60ms,jitter=50ms,loss=10%,burst=3");
    assert!(dry < 0.05 && (150..400).contains(&longest), "{dry} {longest}");
    // A round trip of 400 ms and three ticks leave none of the 500.
    assert_eq!(watch("delay=200ms,loss=10%,burst=3").1, 100);
}

#[test]
fn loss_drops_no_input_and_so_causes_no_correction() {
    let link = "delay=75ms,jitter=20ms,loss=30%,reorder=5%,duplicate=5%";
    let run = Program::start(&format!("ch09 experiment --json --link {link}")).finish().assert_ok();
    assert_eq!(run.json()["rows"][0]["corrections"], 0);
}

#[test]
fn after_an_outage_the_server_catches_up_and_agrees() {
    let mut sim = battle(OPEN_FIELD, SLOW, Techniques::ALL, None, 0);
    controls(&mut sim).levers = Levers { throttle: Lever::Plus, turn: Lever::Plus };
    for (link, seconds) in [("delay=75ms,loss=100%", 5), (SLOW, 5)] {
        sim.set_link(link.parse().unwrap());
        sim.run_for(seconds * SECOND);
    }
    assert!(sim.client(0).predictor.unacknowledged().1.len() <= 10);
    controls(&mut sim).levers = Levers::default();
    sim.run_for(SECOND);
    assert_eq!((sim.client(0).corrections, sim.client(0).predictor.state), (0, on_server(&sim)));
}

#[test]
fn within_two_seconds_of_a_stall_of_the_server_the_controls_are_prompt_again() {
    let mut sim = battle(OPEN_FIELD, "lan", Techniques::ALL, None, 0);
    controls(&mut sim).levers = Levers { throttle: Lever::Plus, turn: Lever::Plus };
    sim.run_for(SECOND);
    sim.stall_server(5 * SECOND);
    sim.run_for(3 * SECOND / 2);
    assert!(sim.client(0).predictor.unacknowledged().1.len() <= 5);
    assert_eq!(sim.client(0).corrections, 0);
}

#[test]
fn a_rewound_shot_misses_a_newcomer_who_has_the_id_of_the_tank_that_it_was_aimed_at() {
    let hits = |is_replaced: bool| {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut battle = Battle::new(Field::new(700, 0, &mut random), random);
        let shooter = battle.add().unwrap();
        let target = battle.add().unwrap();
        let mut fired_at = None;
        let mut hits = Vec::new();
        for tick in 1..200 {
            let from = battle.tank(shooter).unwrap().pose;
            let to = battle.tank(target).unwrap().pose.at;
            let is_aimed = from.turn_to((to.y - from.at.y).atan2(to.x - from.at.x)).abs() < 0.06;
            let mut input = Input::default();
            match fired_at {
                None if !is_aimed => input.levers.turn = Lever::Plus,
                None if tick > 20 => (input.trigger, fired_at) = (Trigger::FireAsSeen(0), Some(tick)),
                // The bullet is about to reach where the target was.
                Some(fired) if is_replaced && tick == fired + (from.at.distance(to) as u32 - 130) / 10 => {
                    battle.remove(target);
                    assert_eq!(battle.add(), Some(target));
                    fired_at = Some(1_000);
                }
                _ => {}
            }
            battle.apply(shooter, InputNumber(tick), input, Tick(tick));
            hits.extend(battle.finish_tick(Tick(tick)));
        }
        hits.len()
    };
    assert_eq!([hits(false), hits(true)], [1, 0]);
}
