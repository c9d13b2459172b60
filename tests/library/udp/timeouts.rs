//! A connection ends when it is silent or stuck, and never because it is slow.

use std::time::Duration;

use socketlab::transport::{Config, Delivery, DisconnectReason, Transport};

use super::SECOND;
use crate::common::udp_world::World;

#[test]
fn an_idle_connection_stays_up_on_heartbeats_alone_and_ends_when_they_stop() {
    let mut world = World::connected("delay=20ms", 1);
    world.run_for(SECOND * 60);
    assert!(world.turns < 150, "{} turns", world.turns);
    assert_eq!(world.server.stats().round_trip, Some(Duration::from_millis(40)));
    world.set_link("loss=100%");
    world.run_for(SECOND * 11);
    assert_eq!([world.server.endings, world.client.endings], [[DisconnectReason::TimedOut]; 2]);
}

#[test]
fn a_close_on_a_slow_link_goes_on_while_there_is_progress() {
    let mut world = World::connected("rate=20kbit", 1);
    for _ in 0..500 {
        world.client.send(Delivery::Reliable, &[7; 200]);
    }
    assert_eq!(world.client.stats().unacked_messages, Some(500));
    world.client.transport.disconnect(world.client.peer.unwrap(), world.now);
    world.run_until(|world| !world.client.endings.is_empty());
    assert_eq!((world.client.endings[0], world.server.messages.len()), (DisconnectReason::Local, 500));
}

#[test]
fn a_resend_that_outlasts_the_timeout_behind_a_long_queue_is_no_stall() {
    for seed in 0..10 {
        let config = Config { idle_timeout: SECOND * 4, ..Config::default() };
        let mut world = World::connecting("rate=20kbit,loss=10%", seed, config);
        world.run_until(|world| world.client.connections == 1);
        for _ in 0..200 {
            world.client.send(Delivery::Reliable, &[7; 225]);
        }
        let mut echoed = 0;
        world.run_until(|world| {
            assert_eq!((&world.client.endings, &world.server.endings), (&vec![], &vec![]), "seed {seed}");
            for _ in echoed..world.server.messages.len() {
                world.server.send(Delivery::Reliable, &[7; 270]);
            }
            echoed = world.server.messages.len();
            echoed == 200
        });
    }
}

#[test]
fn a_path_that_drops_only_large_datagrams_ends_the_connection_and_is_named() {
    for is_closing in [false, true] {
        let mut world = World::connected("delay=20ms", 1);
        let start = world.now;
        world.client.mtu = 1_100;
        world.client.send(Delivery::Reliable, &[7; 3_000]);
        if is_closing {
            world.client.transport.disconnect(world.client.peer.unwrap(), world.now);
        }
        world.run_until(|world| !world.client.endings.is_empty());
        assert_eq!(world.client.endings, [DisconnectReason::LargeDatagramsLost]);
        assert!(world.now - start < SECOND * 15);
    }
}

#[test]
fn a_pause_of_our_own_is_not_the_peers_silence() {
    let mut world = World::connected("delay=10ms", 1);
    world.run_for(SECOND);
    // Neither end gets a turn, as when one process holds both.
    world.now += SECOND * 60;
    world.run_for(SECOND * 30);
    assert_eq!((world.server.endings, world.client.endings), (vec![], vec![]));
}
