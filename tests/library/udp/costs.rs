//! What a connection takes of its link, and what it learns of it.

use socketlab::transport::Delivery;

use super::{SECOND, bodies, number};
use crate::common::udp_world::World;

/// The client sends as fast as it may. Returns the bits a second that arrive.
fn bulk(link: &str, seconds: u32) -> usize {
    let mut world = World::connected(link, 1);
    for _ in 0..seconds * 100 {
        while world.client.stats().queued_bytes < 200_000 {
            world.client.send(Delivery::Reliable, &[0; 1024]);
        }
        world.run_for(SECOND / 100);
    }
    world.server.messages.len() * 1024 * 8 / seconds as usize
}

#[test]
fn a_bulk_sender_fills_the_link() {
    assert!(bulk("rate=1mbit,delay=25ms", 20) > 800_000);
}

#[test]
fn a_game_at_30_hz_costs_one_datagram_each_way_for_each_tick() {
    let mut world = World::connected("delay=37ms,jitter=3ms", 1);
    world.run_for(SECOND);
    world.server.sent.clear();
    world.client.sent.clear();
    for _ in 0..300 {
        world.server.send(Delivery::Newest, &[0; 300]);
        world.server.send(Delivery::Reliable, b"score");
        world.run_for(SECOND / 60);
        world.client.send(Delivery::Unreliable, b"input");
        world.run_for(SECOND / 60);
    }
    assert_eq!((world.server.sent.len(), world.client.sent.len()), (300, 300));
}

#[test]
fn the_estimates_match_the_link() {
    let mut world = World::connected("delay=40ms,loss=10%", 1);
    for _ in 0..1000 {
        world.client.send(Delivery::Unreliable, b"one way only, so that acks wait for a ride");
        world.run_for(SECOND / 60);
    }
    let stats = world.client.stats();
    assert_eq!(stats.round_trip.unwrap().as_millis(), 80);
    assert!((0.06..0.14).contains(&stats.loss.unwrap()), "{stats:?}");
}

#[test]
fn a_connection_outlasts_an_outage_and_does_not_take_it_for_the_usual_loss() {
    let mut world = World::connected("delay=50ms", 1);
    for tick in 0..480u32 {
        world.set_link(if (60..420).contains(&tick) { "loss=100%" } else { "delay=50ms" });
        world.client.send(Delivery::Reliable, &tick.to_be_bytes());
        world.run_for(SECOND / 60);
    }
    assert!(world.client.stats().loss.unwrap() < 0.2, "{:?}", world.client.stats());
    world.run_for(SECOND);
    assert!(bodies(&world.server).into_iter().map(number).eq(0..480));
}
