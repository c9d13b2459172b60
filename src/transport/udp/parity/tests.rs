use std::time::{Duration, Instant};

use proptest::collection::vec;
use proptest::prelude::*;

use super::protection::Protection;
use super::protector::Protector;
use super::rebuilder::{Rebuilder, WINDOW};
use crate::transport::Delivery;
use crate::transport::udp::chunk::{Chunk, Chunks, Repair};
use crate::transport::udp::header::Header;

fn run_of(message: &[u8]) -> Vec<u8> {
    let mut run = Vec::new();
    Chunk { delivery: Delivery::Reliable, number: 0, index: 0, count: 1, bytes: message }.write(&mut run);
    run
}

fn rebuilt_by(rebuilder: &mut Rebuilder, packet: u64, first: Option<u16>, body: &[u8]) -> Vec<(u16, Vec<u8>)> {
    let header = Header { first_reliable: first, is_protected: first.is_some(), ..Header::default() };
    let repairs = if first.is_some() { &[] } else { body };
    let rebuilt = rebuilder.receive(packet, header, Chunks(body), repairs);
    let chunks = rebuilt.iter().flat_map(|packet| packet.chunks());
    chunks.map(|(number, chunk)| (number, chunk.bytes.to_vec())).collect()
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_k_sums_rebuild_any_k_lost_packets(
        messages in vec(vec(any::<u8>(), 50..60), 8..=16),
        lost in proptest::sample::subsequence(Vec::from_iter(0..8u16), 1..=4),
        first_packet in 1..100_000u64,
    ) {
        let now = Instant::now();
        let mut protector = Protector::default();
        let mut rebuilder = Rebuilder::default();
        let protection = Protection { repeats: 16, sums: lost.len() as u8, round_trip: Duration::ZERO };
        for (number, message) in (0u16..).zip(&messages) {
            let packet = first_packet + u64::from(number);
            let run = run_of(message);
            let earned = if number == 0 { protection.sums } else { 0 };
            protector.remember(packet, number.into()..u64::from(number) + 1, &run, earned, now);
            if !lost.contains(&number) {
                prop_assert!(rebuilt_by(&mut rebuilder, packet, Some(number), &run).is_empty());
            }
        }
        let carrier = first_packet + messages.len() as u64;
        let mut body = Vec::new();
        protector.write_repairs(&mut body, carrier, protection, true, now + Duration::from_secs(1));
        let mut rebuilt = rebuilt_by(&mut rebuilder, carrier, None, &body);
        rebuilt.sort();
        let expected = lost.iter().map(|&number| (number, messages[usize::from(number)].clone()));
        prop_assert_eq!(rebuilt, Vec::from_iter(expected));
    }

    #[test]
    fn no_repairs_make_the_receiver_hold_more_than_its_cap(
        packets in vec((0..60u64, 1..=u16::MAX, 1..9usize, vec(any::<u8>(), 8..140)), 0..100),
    ) {
        let mut rebuilder = Rebuilder::default();
        let mut newest = 40;
        for (step, covers, count, bytes) in packets {
            let mut body = Vec::new();
            Repair { covers, sum_length: bytes.len(), sums: &bytes.repeat(count) }.write(&mut body);
            newest += step / 16;
            rebuilt_by(&mut rebuilder, newest - step % 40, None, &body);
            prop_assert!(rebuilder.equation_count() <= WINDOW);
        }
    }
}
