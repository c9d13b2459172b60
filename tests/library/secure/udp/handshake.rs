//! What the handshake costs, and what a forged or replayed one cannot do.

use socketlab::transport::Delivery::Reliable;
use socketlab::transport::{Code, Config, DisconnectReason, MAX_MESSAGE};

use super::{SECOND, inject, stranger};
use crate::common::udp_world::{CLIENT, SERVER, World};

#[test]
fn security_costs_16_bytes_a_packet_and_one_round_trip() {
    let costs = |mut world: World| {
        let start = world.now;
        world.run_until(|world| world.client.connections == 1);
        let round_trips = (world.now - start).as_millis() / 80;
        world.run_for(SECOND);
        world.client.send(Reliable, b"hello");
        world.run_for(SECOND / 100);
        let length = world.client.sent.last().unwrap().1.len();
        world.set_link("delay=5ms,loss=10%");
        for length in (1..1_300).chain([MAX_MESSAGE]) {
            world.client.send(Reliable, &vec![1; length]);
        }
        world.run_until(|world| world.server.messages.len() == 1_301);
        assert!(world.client.sent.iter().all(|(_, datagram)| datagram.len() <= 1_200));
        (round_trips, length)
    };
    let plain = costs(World::connecting("delay=40ms", 1, Config::default()));
    assert_eq!(costs(World::connecting_securely("delay=40ms", 1, [&Code::random(); 2])), (plain.0 + 1, plain.1 + 16));
}

#[test]
fn a_forged_refusal_counts_only_if_no_handshake_completes() {
    for (link, expected) in [("delay=200ms", vec![]), ("loss=100%", vec![DisconnectReason::WrongCode])] {
        let mut world = World::connecting_securely(link, 1, [&Code::random(); 2]);
        world.run_for(SECOND / 100);
        inject(&world.client, SERVER, [&[13], &world.client.sent[0].1[1..5]].concat());
        world.run_for(4 * SECOND);
        assert_eq!((world.client.connections, &world.client.endings), (1 - expected.len(), &expected));
    }
}

#[test]
fn a_replayed_handshake_makes_no_peer_and_an_unverified_address_gets_no_key_exchange() {
    let mut world = World::connecting_securely("delay=10ms", 1, [&Code::random(); 2]);
    world.run_until(|world| world.client.sent.iter().any(|(_, datagram)| datagram[0] == 10));
    // The client goes away. Its offer comes again and again, from its own address and from another.
    world.client.mtu = 0;
    let offer = world.client.sent.last().unwrap().1.clone();
    for _ in 0..30 {
        for from in [CLIENT, stranger()] {
            inject(&world.server, from, offer.clone());
        }
        world.run_for(SECOND);
    }
    assert_eq!(world.server.connections, 0);
    assert!(world.server.sent.iter().any(|(to, datagram)| *to == CLIENT && datagram[0] == 11));
    assert!(
        world
            .server
            .sent
            .iter()
            .all(|(to, datagram)| datagram.len() <= offer.len() && (*to == CLIENT || datagram[0] == 2))
    );
}

#[test]
fn a_half_open_handshake_can_be_finished_for_10_s_and_no_longer() {
    const SEALED_CONNECT: u8 = 64 + 1;
    for (seconds, connections) in [(8, 1), (11, 0)] {
        let mut world = World::connecting_securely("delay=10ms", 1, [&Code::random(); 2]);
        // The client's first sealed packet is held back, and all that it sends after that is lost.
        while !world.server.sent.iter().any(|(_, datagram)| datagram[0] == 11) {
            world.run_for(SECOND / 1000);
        }
        world.client.mtu = 0;
        world.run_for(SECOND * seconds);
        let (_, held) = world.client.sent.iter().find(|(_, datagram)| datagram[0] == SEALED_CONNECT).unwrap();
        inject(&world.server, CLIENT, held.clone());
        world.run_for(SECOND / 10);
        assert_eq!(world.server.connections, connections, "after {seconds} s");
    }
}
