//! Keys, ticks and crashes.

use crossterm::event::KeyCode;
use socketlab::app::ui::Input;
use socketlab::app::{GameClient, Screen};
use socketlab::games::frisbee::protocol::*;
use socketlab::games::frisbee::rules::{Course, Frisbee, Key, Keys};
use socketlab::games::frisbee::screen::FrisbeeScreen;
use socketlab::transport::TransportKind::{Tcp, Udp};

use super::{Trial, ms, sit, trial};
use crate::common;

fn say(sim: &mut Trial, seat: usize, lines: &[&str]) {
    let seat = sim.seat_mut(seat);
    for line in lines {
        seat.client.line(line, &mut seat.net).unwrap();
    }
}

fn reaches(sim: &mut Trial, seat: usize, phase: Phase) -> bool {
    sim.run_until(ms(5000), |sim| sim.client(seat).update.phase == phase)
}

#[test]
fn a_crash_sparks_and_restarts_the_flight_and_start_is_ignored_meanwhile() {
    let (mut sim, _) = trial("lan");
    sit(&mut sim, Udp, None);
    say(&mut sim, 0, &["start", "tap up"]);
    sim.run_for(ms(1000));
    say(&mut sim, 0, &["start"]);
    assert!(reaches(&mut sim, 0, Phase::Crashed));
    assert!(sim.client(0).update.elapsed > FlightTime(2000) && !sim.client(0).update.sparks.is_empty());
    common::draw_at_every_size(&mut FrisbeeScreen::default(), &sim);
    assert!(reaches(&mut sim, 0, Phase::Held));
    assert_eq!((sim.client(0).update.frisbee, sim.client(0).update.elapsed), (Frisbee::default(), FlightTime(0)));
}

#[test]
fn a_tap_that_arrives_within_one_tick_counts_and_a_hundred_count_no_more() {
    for taps in [1, 100] {
        let (mut sim, _) = trial("perfect");
        sit(&mut sim, Tcp, None);
        say(&mut sim, 0, &["start"]);
        say(&mut sim, 0, &["press right", "release right"].repeat(taps));
        sim.run_for(ms(200));
        assert_eq!(sim.client(0).update.frisbee.angle, 3);
    }
}

#[test]
fn the_screen_shows_that_controls_are_a_round_trip_late() {
    let (mut sim, _) = trial("delay=120ms");
    sit(&mut sim, Udp, None);
    say(&mut sim, 0, &["start", "press up"]);
    assert!(!sim.run_until(ms(239), |sim| sim.client(0).update.frisbee != Frisbee::default()));
    sim.run_for(ms(100));
    let late = sim.client(0).lateness.unwrap().as_millis();
    assert!((240..=262).contains(&late), "{late}");
    assert!(common::draw(&mut FrisbeeScreen::default(), &sim, 80, 16).contains(&format!("controls {late} ms late")));
}

#[test]
fn a_key_is_let_go_by_its_release_or_where_there_is_none_by_the_clock() {
    for has_releases in [true, false] {
        let (mut sim, _) = trial("lan");
        let mut screen = FrisbeeScreen::default();
        sit(&mut sim, Udp, None);
        screen.set_key_releases(has_releases);
        for (input, is_down) in [(Input::Press(KeyCode::Up), has_releases), (Input::Release(KeyCode::Up), false)] {
            screen.input(input, sim.seat_mut(0));
            sim.run_for(ms(500));
            assert_eq!(sim.client(0).update.keys.has(Key::Up), is_down);
        }
    }
}

#[test]
fn there_is_one_update_a_tick_and_no_tick_while_nobody_is_connected() {
    let (mut sim, _) = trial("perfect");
    sit(&mut sim, Tcp, None);
    let before = sim.seats()[0].net.messages_received();
    sim.run_for(ms(2010));
    assert_eq!(sim.seats()[0].net.messages_received() - before, 100);
    sim.seat_mut(0).net.leave();
    sim.run_for(ms(30_000));
    let mut turns = 0;
    sim.run_until(ms(60_000), |_| {
        turns += 1;
        false
    });
    assert_eq!(turns, 1);
}

#[test]
fn no_speed_carries_a_frisbee_through_an_obstacle_in_one_tick() {
    let course = Course::standard();
    let mut frisbee = Frisbee::default();
    let mut keys = Keys::default();
    for key in [Key::Right, Key::Up] {
        keys.set(key, true);
    }
    for _ in 0..5000 {
        frisbee.x = 100.0;
        frisbee.fly(keys, &course);
        assert!(frisbee.x < 103.0);
    }
    assert!(course.obstacles.iter().all(|block| block.right - block.left >= 3 && block.top - block.bottom >= 3));
}
