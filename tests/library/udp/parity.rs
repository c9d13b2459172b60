//! Parity trades bytes for delay, and keeps to its budget of both.

use socketlab::transport::Delivery;
use socketlab::transport::udp::IP_AND_UDP_HEADERS;

use super::{SECOND, TERRIBLE};
use crate::common::udp_world::World;

/// Both ends send `size` reliable bytes at `hz`. Returns the p99 latency in ms, and the IP bytes for each message.
fn game(link: &str, size: usize, hz: u32, seconds: u32) -> (u128, usize) {
    let mut latencies = Vec::new();
    let mut bytes = 0;
    let measured = 2 * hz..(2 + seconds) * hz;
    for seed in 1..=3 {
        let mut world = World::connected(link, seed);
        let start = world.now;
        for tick in 0..measured.end + 2 * hz {
            for end in [&mut world.server, &mut world.client] {
                let sent: usize = end.sent.drain(..).map(|(_, datagram)| IP_AND_UDP_HEADERS + datagram.len()).sum();
                bytes += if measured.contains(&tick) { sent } else { 0 };
                end.send(Delivery::Reliable, &vec![0; size]);
            }
            world.run_for(SECOND / hz);
        }
        world.run_until(|world| world.server.stats().queued_bytes + world.client.stats().queued_bytes == 0);
        for end in [&world.server, &world.client] {
            latencies.extend(measured.clone().map(|tick| end.messages[tick as usize].0 - (start + SECOND / hz * tick)));
        }
    }
    latencies.sort();
    (latencies[latencies.len() * 99 / 100].as_millis(), bytes / latencies.len())
}

#[test]
fn parity_hides_loss_within_its_budget_of_bytes() {
    for (link, most_ms, most_bytes) in [
        ("delay=50ms", 50, 112),
        ("delay=50ms,loss=2%", 70, 195),
        ("delay=50ms,loss=5%", 70, 195),
        ("delay=50ms,loss=10%", 90, 270),
        ("delay=50ms,loss=5%,burst=3", 155, 400),
        ("mobile", 105, 280),
        ("delay=15ms,loss=3%,burst=2", 50, 200),
    ] {
        let (p99, bytes) = game(link, 64, 60, 60);
        assert!(p99 <= most_ms && bytes <= most_bytes, "{link}: p99 {p99} ms at {bytes} bytes");
    }
}

#[test]
fn messages_too_long_to_share_a_packet_with_a_sum_get_one_in_a_packet_of_its_own() {
    for (size, hz, most_ms) in [(900, 20, 90), (900, 60, 70), (1150, 60, 70), (1500, 20, 90)] {
        let (p99, bytes) = game("delay=50ms,loss=5%", size, hz, 20);
        assert!(p99 <= most_ms && bytes <= size * 23 / 10, "{size} B at {hz} Hz: p99 {p99} ms at {bytes} bytes");
    }
}

#[test]
fn a_rebuilt_message_is_not_resent() {
    let mut world = World::connected("delay=50ms,loss=5%", 1);
    for _ in 0..3000 {
        world.client.send(Delivery::Reliable, &[7; 64]);
        world.run_for(SECOND / 60);
    }
    assert!(world.client.stats().resent.unwrap() < 75, "of about 150 that were lost: {:?}", world.client.stats());
}

#[test]
fn parity_stops_on_a_link_that_has_no_room_for_it() {
    // With a sum in each packet this game would need 88 kbit, and its queue would stay full at over a second.
    let (p99, bytes) = game("delay=50ms,loss=5%,rate=80kbit", 64, 60, 30);
    assert!(p99 < 1000 && bytes < 170, "p99 {p99} ms at {bytes} bytes");
}

#[test]
fn the_same_seed_gives_the_same_run() {
    assert_eq!(game(TERRIBLE, 64, 60, 3), game(TERRIBLE, 64, 60, 3));
}
