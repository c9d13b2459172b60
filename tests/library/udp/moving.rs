//! A connection follows its client to a new address, and nobody else can lead it away.

use std::net::SocketAddr;
use std::time::Duration;

use socketlab::transport::{Delivery, DisconnectReason, MAX_MESSAGE, Transport};

use super::{SECOND, TERRIBLE, bodies, number};
use crate::common::udp_world::{End, SERVER, STRANGERS, World};

/// Both ends send their next number.
fn play_a_tick(world: &mut World, tick: u32) {
    world.client.send(Delivery::Reliable, &tick.to_be_bytes());
    world.server.send(Delivery::Reliable, &tick.to_be_bytes());
    world.run_for(SECOND / 60);
}

fn longest_pause(end: &End) -> Duration {
    end.messages.windows(2).map(|pair| pair[1].0 - pair[0].0).max().unwrap()
}

#[test]
fn a_connection_follows_its_client_and_loses_no_message() {
    for (link, most_ms) in [("delay=50ms", Some([120, 240])), (TERRIBLE, None)] {
        let mut world = World::connected(link, 1);
        for tick in 0..600 {
            world.client.address.set_port(2 + tick as u16 / 100 % 3);
            play_a_tick(&mut world, tick);
        }
        world.run_for(SECOND * 5);
        assert!([&world.server, &world.client].iter().all(|end| bodies(end).into_iter().map(number).eq(0..600)));
        let pauses = [&world.server, &world.client].map(|end| longest_pause(end).as_millis());
        assert!(most_ms.is_none_or(|[up, down]| pauses[0] <= up && pauses[1] <= down), "{pauses:?}");

        world.client.address.set_port(9);
        world.client.transport.disconnect(world.client.peer.unwrap(), world.now);
        world.run_for(SECOND * 5);
        assert_eq!((world.server.connections, &world.server.endings[..]), (1, &[DisconnectReason::ClosedByPeer][..]));
    }
}

#[test]
fn a_new_ip_address_starts_the_round_trip_and_the_window_afresh_and_a_new_port_does_not() {
    for (address, is_afresh) in [("127.0.0.1:3", false), ("127.0.0.9:2", true)] {
        let mut world = World::connected("delay=10ms", 1);
        world.server.send(Delivery::Reliable, &vec![0; MAX_MESSAGE]);
        world.run_for(SECOND);
        world.set_link("delay=100ms");
        world.client.address = address.parse().unwrap();
        world.client.send(Delivery::Reliable, b"moved");
        world.run_until(|world| !world.server.messages.is_empty());
        world.server.sent.clear();
        world.server.send(Delivery::Reliable, &vec![0; MAX_MESSAGE]);
        world.run_for(SECOND / 20);
        let burst = world.server.sent.len();
        assert_eq!(burst < 15, is_afresh, "{burst} packets at once");
        world.run_for(SECOND / 4);
        let round_trip = world.client.stats().round_trip.unwrap();
        assert_eq!(round_trip.as_millis() >= 199, is_afresh, "{round_trip:?}");
    }
}

#[test]
fn a_stranger_who_has_the_session_and_all_that_the_client_sent_can_neither_take_nor_stall_the_connection() {
    let mut world = World::connected("delay=10ms", 1);
    let old_home = SocketAddr::new(SERVER.ip(), 3);
    let stranger = SocketAddr::new(SERVER.ip(), STRANGERS);
    // The client moves twice, so that the recording has real answers to challenges in it.
    for port in [3, 4] {
        world.client.address.set_port(port);
        world.client.send(Delivery::Unreliable, b"here");
        world.run_for(SECOND);
    }
    world.server.messages.clear();
    world.server.sent.clear();
    let recording = world.client.sent.clone();
    let mut spent = 0;
    for tick in 0..200 {
        let challenge = world.server.sent.iter().rfind(|(to, datagram)| *to == stranger && datagram[0] == 8);
        let guess = challenge.map(|(_, challenge)| [&[9], &challenge[1..], &u64::from(tick).to_be_bytes()].concat());
        for datagram in recording.iter().map(|(_, datagram)| datagram.clone()).chain(guess) {
            spent += datagram.len();
            world.server.mailbox.borrow_mut().incoming.extend([(stranger, datagram.clone()), (old_home, datagram)]);
        }
        play_a_tick(&mut world, tick);
    }
    world.run_for(SECOND);
    for end in [&world.server, &world.client] {
        assert!(bodies(end).into_iter().map(number).eq(0..200) && longest_pause(end) <= SECOND / 60);
    }
    let answers = Vec::from_iter(world.server.sent.iter().filter(|(to, _)| [stranger, old_home].contains(to)));
    assert!(!answers.is_empty() && answers.iter().all(|(_, datagram)| datagram[0] == 8));
    assert!(answers.iter().map(|(_, datagram)| datagram.len()).sum::<usize>() <= 2 * spent);
}
