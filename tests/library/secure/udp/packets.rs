//! Once there are keys, only a fresh packet that they sealed has any effect.

use proptest::collection::vec;
use proptest::prelude::*;
use socketlab::transport::Delivery::{Reliable, Unreliable};
use socketlab::transport::{DisconnectReason, Transport};

use super::{SECOND, connected, inject, stranger};
use crate::common;
use crate::common::udp_world::{CLIENT, SERVER};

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

#[test]
fn every_unsealed_packet_is_ignored_though_it_has_the_session_and_the_secret() {
    let mut world = connected("delay=10ms", 1);
    let challenge = world.server.sent[0].1.clone();
    let session = &challenge[1..5];
    let secret = &challenge[13..];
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
                Damage::Flip(at, bits) => { if let Some(byte) = datagram.get_mut(at) { *byte ^= bits; } }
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
