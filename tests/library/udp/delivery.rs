//! What each kind of delivery promises, however bad the link.

use std::time::Duration;

use socketlab::transport::{Config, Delivery, DisconnectReason, MAX_MESSAGE, Transport};

use super::{SECOND, TERRIBLE, bodies, number, pattern};
use crate::common::udp_world::{End, World};

#[test]
fn a_million_reliable_messages_arrive_once_and_in_order_through_30_percent_loss_and_ten_changes_of_address() {
    let mut world = World::connected(TERRIBLE, 1);
    let mut sent = 0u32;
    let mut received = 0;
    world.run_until(|world| {
        world.client.address.set_port(2 + (sent / 100_000) as u16);
        // A few at a time, so that the packet numbers wrap as well as the message numbers.
        for _ in 0..(1_000_000 - sent).min(12) {
            world.client.send(Delivery::Reliable, &sent.to_be_bytes());
            sent += 1;
        }
        for (_, _, bytes) in world.server.messages.drain(..) {
            assert_eq!(number(&bytes), received);
            received += 1;
        }
        received == 1_000_000
    });
    world.run_for(SECOND);
    assert!(world.server.messages.is_empty());
    assert!(world.client.sent.len() > 1 << 16, "only {} packets", world.client.sent.len());
    // The flags of a packet that parity protects, and of an ack that tells of a rebuilt one.
    let count = |end: &End, flags: u8| end.sent.iter().filter(|(_, datagram)| datagram[0] & flags == flags).count();
    assert!(count(&world.client, 128 + 16) > 1000 && count(&world.server, 128 + 8) > 1000);
}

#[test]
fn reliable_messages_of_every_size_are_delivered_before_the_goodbye() {
    let messages = [1, 1151, 1152, 1153, 2304, 2305, 50_000, MAX_MESSAGE, 3].map(|length| pattern(length, length));
    for seed in 0..3 {
        let mut world = World::connecting(TERRIBLE, seed, Config { idle_timeout: SECOND * 120, ..Config::default() });
        for message in &messages {
            world.client.send(Delivery::Reliable, message);
        }
        world.client.transport.disconnect(world.client.peer.unwrap(), world.now);
        world.run_until(|world| world.server.endings.len() + world.client.endings.len() == 2);
        assert!(bodies(&world.server) == messages);
        assert_eq!(world.server.endings, [DisconnectReason::ClosedByPeer]);
        assert_eq!(world.client.endings, [DisconnectReason::Local]);
    }
}

#[test]
fn unreliable_messages_arrive_whole_and_at_most_once_and_newest_ones_never_go_back() {
    let message = |tick: u32| [&tick.to_be_bytes()[..], &pattern(tick as usize % 4 * 1500, tick as usize)].concat();
    let mut world = World::connected("delay=20ms,loss=10%,duplicate=10%,reorder=10%", 1);
    for tick in 0..600 {
        world.server.send(Delivery::Unreliable, &message(tick));
        world.server.send(Delivery::Newest, &message(tick));
        world.run_for(SECOND / 30);
    }
    assert!(bodies(&world.client).iter().all(|bytes| *bytes == message(number(bytes))));
    let ticks = |wanted| -> Vec<u32> {
        world.client.messages.iter().filter(|(_, delivery, _)| *delivery == wanted).map(|m| number(&m.2)).collect()
    };
    let mut unreliable = ticks(Delivery::Unreliable);
    let newest = ticks(Delivery::Newest);
    assert!(newest.len() > 300 && newest.is_sorted_by(|a, b| a < b));
    assert!(unreliable.len() > 400 && !unreliable.is_sorted());
    unreliable.sort();
    assert!(unreliable.is_sorted_by(|a, b| a < b));
}

#[test]
fn unreliable_messages_do_not_wait_behind_a_reliable_backlog() {
    let mut world = World::connected("delay=50ms,loss=10%", 1);
    world.server.send(Delivery::Reliable, &vec![0; MAX_MESSAGE]);
    let start = world.now;
    for tick in 0..90u32 {
        world.server.send(Delivery::Newest, &tick.to_be_bytes());
        world.run_for(SECOND / 30);
    }
    assert!(world.server.stats().queued_bytes > 0 && world.client.messages.len() > 70);
    for (at, _, bytes) in &world.client.messages {
        assert_eq!(*at - (start + SECOND / 30 * number(bytes)), Duration::from_millis(50));
    }
}

#[test]
fn newest_messages_still_arrive_after_a_gap_of_more_than_half_their_numbers() {
    for lost in [32_767, 32_768, 40_000, 65_000, 70_000, 100_000] {
        let mut world = World::connected("delay=10ms", 1);
        for (link, count) in [("delay=10ms", 10), ("loss=100%", lost), ("delay=10ms", 10)] {
            world.set_link(link);
            for _ in 0..count {
                world.server.send(Delivery::Newest, b"x");
            }
            world.run_for(SECOND);
        }
        assert_eq!(world.client.messages.len(), 20, "{lost}");
    }
}
