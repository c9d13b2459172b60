//! Secure UDP against someone who sees every datagram, and sends whatever they like.

use std::net::SocketAddr;
use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use socketlab::transport::Delivery::{Reliable, Unreliable};
use socketlab::transport::{Code, Config, DisconnectReason, MAX_MESSAGE, Transport};

use crate::common;
use crate::udp_world::{CLIENT, End, SERVER, STRANGERS, World};

const SECOND: Duration = Duration::from_secs(1);

fn connected(link: &str, seed: u64) -> World {
    let mut world = World::connecting_securely(link, seed, [&Code::random(); 2]);
    world.run_until(|world| world.client.connections == 1);
    world
}

fn stranger() -> SocketAddr {
    SocketAddr::new(CLIENT.ip(), STRANGERS)
}

fn inject(end: &End, from: SocketAddr, datagram: Vec<u8>) {
    end.mailbox.borrow_mut().incoming.push_back((from, datagram));
}

#[derive(Clone, Debug)]
enum Damage {
    None,
    Flip(usize, u8),
    Cut(usize),
    Extend(Vec<u8>),
    /// The session is kept, and so is the secret if it has one.
    Kind(u8),
}

fn damage() -> impl Strategy<Value = Damage> {
    prop_oneof![
        Just(Damage::None),
        (0..80usize, 1..=255u8).prop_map(|(at, bits)| Damage::Flip(at, bits)),
        (0..60usize).prop_map(Damage::Cut),
        vec(any::<u8>(), 1..20).prop_map(Damage::Extend),
        any::<u8>().prop_map(Damage::Kind),
    ]
}

proptest! {
    #![proptest_config(common::seeded(40))]

    #[test]
    fn no_altered_cut_replayed_or_reflected_packet_is_delivered_or_ends_or_moves_a_connection(
        attacks in vec((any::<[bool; 3]>(), any::<proptest::sample::Index>(), damage()), 200),
        seed in 0..1_000u64,
    ) {
        let mut world = connected("delay=10ms,loss=10%", seed);
        for (number, ([takes_servers, hits_server, is_elsewhere], which, damage)) in (0u8..).zip(attacks) {
            for end in [&mut world.server, &mut world.client] {
                end.send(Reliable, &[number]);
                end.send(Unreliable, &[number, number]);
            }
            // So that the recording has a true change of address in it.
            if number == 50 {
                world.client.address.set_port(3);
            }
            world.run_for(SECOND / 50);
            let mut datagram = which.get(if takes_servers { &world.server.sent } else { &world.client.sent }).1.clone();
            match damage {
                Damage::None => {}
                Damage::Flip(at, bits) => datagram.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= bits),
                Damage::Cut(length) => datagram.truncate(length),
                Damage::Extend(bytes) => datagram.extend(bytes),
                Damage::Kind(kind) => datagram[0] = kind,
            }
            match hits_server {
                true => inject(&world.server, if is_elsewhere { stranger() } else { world.client.address }, datagram),
                false => inject(&world.client, SERVER, datagram),
            }
        }
        world.run_for(5 * SECOND);
        for end in [&world.server, &world.client] {
            prop_assert_eq!((end.connections, &end.endings[..]), (1, &[][..]));
            let of = |wanted| Vec::from_iter(end.messages.iter().filter(|it| it.1 == wanted).map(|it| it.2.clone()));
            prop_assert_eq!(of(Reliable), Vec::from_iter((0..200).map(|number| vec![number])));
            let mut once = of(Unreliable);
            once.sort();
            prop_assert!(once.is_sorted_by(|a, b| a < b) && once.iter().all(|bytes| bytes[..] == [bytes[0]; 2]));
        }
        let mut to_stranger = world.server.sent.iter().filter(|(to, _)| *to == stranger());
        prop_assert!(to_stranger.all(|(_, datagram)| datagram[0] < 128 && datagram.len() <= 30));
    }
}

#[test]
fn every_unsealed_packet_is_ignored_though_it_has_the_session_and_the_secret() {
    let mut world = connected("delay=10ms", 1);
    let challenge = world.server.sent[0].1.clone();
    let (session, secret) = (&challenge[1..5], &challenge[13..]);
    for (kind, rest) in (0..=255).flat_map(|kind| [&[][..], secret, &[0; 9], b"2"].map(|rest| (kind, rest))) {
        inject(&world.server, CLIENT, [&[kind], session, rest].concat());
        inject(&world.client, SERVER, [&[kind], session, rest].concat());
    }
    world.run_for(20 * SECOND);
    assert!(world.server.endings.is_empty() && world.client.endings.is_empty());

    world.client.transport.disconnect(world.client.peer.unwrap(), world.now);
    world.run_for(SECOND / 10);
    assert_eq!(
        [world.server.endings, world.client.endings],
        [[DisconnectReason::ClosedByPeer], [DisconnectReason::Local]]
    );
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
        [CLIENT, stranger()].into_iter().for_each(|from| inject(&world.server, from, offer.clone()));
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
        (1..1_300).chain([MAX_MESSAGE]).for_each(|length| world.client.send(Reliable, &vec![1; length]));
        world.run_until(|world| world.server.messages.len() == 1_301);
        assert!(world.client.sent.iter().all(|(_, datagram)| datagram.len() <= 1_200));
        (round_trips, length)
    };
    let plain = costs(World::connecting("delay=40ms", 1, Config::default()));
    assert_eq!(costs(World::connecting_securely("delay=40ms", 1, [&Code::random(); 2])), (plain.0 + 1, plain.1 + 16));
}

#[test]
fn a_connection_outlives_the_wrapping_of_its_packet_numbers_and_a_packet_from_a_lap_before_is_refused() {
    let mut world = connected("delay=1ms,loss=1%", 1);
    world.client.send(Unreliable, b"first");
    world.run_for(SECOND / 1_000);
    let first = world.client.sent.last().unwrap().1.clone();
    for count in 0..66_000 {
        world.client.send(Unreliable, &[0]);
        world.run_for(SECOND / 1_000);
        if count > 65_300 {
            inject(&world.server, CLIENT, first.clone());
        }
    }
    world.client.send(Reliable, b"last");
    world.run_for(SECOND);
    let count = |text: &[u8]| world.server.messages.iter().filter(|it| it.2 == text).count();
    assert_eq!([count(b"first"), count(b"last")], [1, 1]);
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
