//! Reaching the dog, and what becomes of the time.

use std::sync::atomic::Ordering;

use socketlab::app::Bot;
use socketlab::games::frisbee::bot::FrisbeeBot;
use socketlab::games::frisbee::protocol::*;
use socketlab::games::frisbee::screen::FrisbeeScreen;
use socketlab::transport::TransportKind::{Tcp, Udp};

use super::{Trial, ms, sit, trial};
use crate::common;

/// Borrows a bot's skill for a seat whose hello said that it is a person's.
fn fly_to_the_dog(sim: &mut Trial, seat: usize) -> Finish {
    let mut pilot = FrisbeeBot::new(1);
    for _ in 0..3000 {
        let you = sim.seat_mut(seat);
        pilot.play(&mut you.client, &mut you.net);
        sim.run_for(ms(20));
        if let Some(finish) = sim.client(seat).finish {
            return finish;
        }
    }
    panic!("it never reached the dog");
}

#[test]
fn bots_reach_the_dog_over_both_transports_near_and_far_and_stay_out_of_the_table() {
    for link in ["perfect", "overseas"] {
        let (mut sim, disk) = trial(link);
        let seats = [sit(&mut sim, Tcp, Some(1)), sit(&mut sim, Udp, Some(2))];
        assert!(
            sim.run_until(ms(300_000), |sim| seats.iter().all(|&seat| sim.client(seat).finish.is_some())),
            "{link}"
        );
        assert_eq!((sim.client(0).finish.unwrap().place, disk.scores.lock().unwrap().len()), (None, 0));
    }
}

#[test]
fn a_persons_time_is_counted_by_the_server_saved_and_shown_to_everyone() {
    let (mut sim, disk) = trial("lan");
    let ann = sit(&mut sim, Udp, None);
    let onlooker = sit(&mut sim, Tcp, None);
    let began = sim.now();
    let finish = fly_to_the_dog(&mut sim, ann);
    assert!((sim.now() - began).abs_diff(ms(finish.time.0.into())) < ms(200));
    assert_eq!((finish.place, sim.client(ann).update.stars.len()), (Some(1), 24));
    common::draw_at_every_size(&mut FrisbeeScreen::default(), &sim);
    sim.run_for(ms(3000));
    assert_eq!(sim.client(onlooker).table.rows, [("Ann".parse().unwrap(), finish.time)]);
    assert!(disk.scores.lock().unwrap()[0].when.starts_with("1970-01-01 00:00:"));
    assert!(common::draw(&mut FrisbeeScreen::default(), &sim, 80, 16).contains(&format!(" 1 {} Ann", finish.time)));
    assert_eq!(FlightTime(754_329).to_string(), "12:34:32");
}

#[test]
fn a_time_that_a_full_disk_refused_is_shown_and_saved_once_there_is_room() {
    let (mut sim, disk) = trial("lan");
    disk.is_full.store(true, Ordering::Relaxed);
    let ann = sit(&mut sim, Udp, None);
    fly_to_the_dog(&mut sim, ann);
    sim.run_for(ms(100));
    assert_eq!((sim.client(ann).table.disk_failed, sim.client(ann).table.rows.len()), (true, 1));
    disk.is_full.store(false, Ordering::Relaxed);
    sit(&mut sim, Tcp, None);
    sim.run_for(ms(100));
    assert_eq!((sim.client(ann).table.disk_failed, disk.scores.lock().unwrap().len()), (false, 1));
}

#[test]
fn a_time_that_is_never_saved_gets_no_place_and_fails_the_stop() {
    let (mut sim, disk) = trial("lan");
    disk.is_full.store(true, Ordering::Relaxed);
    let ann = sit(&mut sim, Udp, None);
    let finish = fly_to_the_dog(&mut sim, ann);
    assert_eq!(finish.place, None);
    assert!(sim.client(ann).reports.last().unwrap().ends_with("which is not saved yet"));
    let now = sim.now();
    let error = sim.server_mut().save_what_is_left(now).unwrap_err();
    assert!(error.contains("no space left") && error.contains(&format!("\nAnn,{},1970", finish.time.0)), "{error}");
}
