//! Datagrams that are garbled or made up, from strangers and from a peer.

use std::net::SocketAddr;

use proptest::prelude::{any, proptest};
use proptest::test_runner::{self, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use socketlab::transport::{Config, Delivery, MAX_MESSAGE, Transport};

use super::{SECOND, bodies, number, pattern};
use crate::common::udp_world::{CLIENT, End, SERVER, STRANGERS, World};

#[test]
fn junk_creates_no_peer_disturbs_none_and_is_never_answered_with_more_bytes() {
    let mut world = World::connected("delay=10ms", 1);
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for round in 0..3000u32 {
        // A real datagram of this connection from the wrong address, cut short, padded, or neither.
        let mut junk = world.client.sent[random.random_range(0..world.client.sent.len())].1.clone();
        if random.random() {
            junk.resize_with(random.random_range(0..1500) >> random.random_range(0..8), || random.random());
        }
        let stranger = SocketAddr::new(SERVER.ip(), STRANGERS + round as u16);
        let noise: Vec<u8> = (0..junk.len()).map(|_| random.random_range(0..12)).collect();
        world.server.mailbox.borrow_mut().incoming.extend([(stranger, junk.clone()), (CLIENT, noise)]);
        world.client.send(Delivery::Reliable, &round.to_be_bytes());
        world.run_for(SECOND / 100);
        let answers = world.server.sent.drain(..).filter(|(to, _)| *to == stranger);
        assert!(answers.map(|(_, datagram)| datagram.len()).sum::<usize>() <= junk.len());
    }
    world.run_for(SECOND);
    assert_eq!((world.server.connections, world.server.endings.len()), (1, 0));
    assert!(bodies(&world.server).into_iter().map(number).eq(0..3000));
}

proptest! {
    #![proptest_config(test_runner::Config {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    /// The session is right, so these get past the door: only the parser and the protocol stand in their way.
    #[test]
    fn a_peer_that_garbles_its_own_packets_cannot_break_the_server(
        changes in proptest::collection::vec((any::<usize>(), 5..60usize, any::<u8>()), 1..100),
    ) {
        let mut world = World::connected("delay=10ms,loss=10%", 1);
        for (tick, (which, offset, byte)) in changes.into_iter().enumerate() {
            let delivery = [Delivery::Reliable, Delivery::Unreliable, Delivery::Newest][tick % 3];
            for end in [&mut world.client, &mut world.server] {
                let _ = end.transport.send(end.peer.unwrap(), delivery, &pattern(1 + tick % 5 * 700 * (tick / 20 % 2), tick));
            }
            let mut garbled = world.client.sent[which % world.client.sent.len()].1.clone();
            if garbled.len() > offset {
                // A packet number that has not been used, or it would be dropped as a duplicate.
                garbled[5..7].copy_from_slice(&(world.client.sent.len() as u16).to_be_bytes());
                garbled[offset] = byte;
            }
            world.server.mailbox.borrow_mut().incoming.push_back((CLIENT, garbled));
            world.run_for(SECOND / 100);
        }
        assert!(bodies(&world.server).iter().all(|bytes| (1..=MAX_MESSAGE).contains(&bytes.len())));
        world.client = End::new("delay=10ms", 9, Config::default());
        world.connect();
        world.run_until(|world| world.client.connections == 1);
    }
}
