//! Modelled TCP: late where the link loses, and never short of a byte.

use std::time::Instant;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use socketlab::link::StreamModel;

use super::{MS, assert_near, spec};

/// Reads until nothing is pending, and returns when that was.
fn drain(stream: &mut StreamModel, mut now: Instant, out: &mut Vec<u8>) -> Instant {
    while stream.pending_bytes() > 0 {
        now = stream.next_deadline().expect("bytes are pending, and nothing is due").max(now);
        stream.read(now, out);
    }
    now
}

#[test]
fn a_lost_segment_holds_up_the_bytes_behind_it() {
    let start = Instant::now();
    let mut stream = StreamModel::new(spec("delay=50ms,loss=100%"), 1);
    let mut out = Vec::new();
    stream.write(start, b"lost ");
    stream.set_spec(spec("delay=50ms"));
    stream.write(start + 10 * MS, b"behind");
    stream.read(start + 170 * MS, &mut out);
    assert_eq!(out, b"");
    // A round trip and a quarter until the loss is noticed, and then the way there.
    assert_eq!(drain(&mut stream, start, &mut out) - start, 175 * MS);
    assert_eq!(out, b"lost behind");
}

#[test]
fn modelled_tcp_fills_a_slow_link() {
    let start = Instant::now();
    let mut stream = StreamModel::new(spec("delay=25ms,rate=1mbit"), 1);
    stream.write(start, &vec![0; 2_500_000]);
    assert_near((drain(&mut stream, start, &mut Vec::new()) - start).as_secs_f64(), 21.0, 0.05);
}

#[test]
fn modelled_tcp_fills_a_long_fast_link() {
    let start = Instant::now();
    let mut stream = StreamModel::new("delay=100ms,rate=100mbit".parse().unwrap(), 1);
    stream.write(start, &vec![0; 100 << 20]);
    stream.read(start + 11_000 * MS, &mut Vec::new());
    assert_eq!(stream.pending_bytes(), 0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn modelled_tcp_delivers_every_byte_in_order_on_any_link(
        link in "delay=[0-9]{1,2}ms,jitter=[0-9]ms,loss=[0-5][0-9]%,burst=[1-4],duplicate=[0-9]%,reorder=[0-9]%(,rate=1mbit)?",
        writes in prop::collection::vec((0..50u32, 0..4000usize), 1..40),
        seed: u64,
        nagle: bool,
    ) {
        let mut stream = StreamModel::new(spec(&link), seed).with_nagle(nagle);
        let mut now = Instant::now();
        let mut sent = Vec::new();
        let mut out = Vec::new();
        for (n, (gap, length)) in writes.into_iter().enumerate() {
            now += gap * MS;
            sent.extend(vec![n as u8; length]);
            stream.write(now, &sent[sent.len() - length..]);
            stream.read(now, &mut out);
        }
        drain(&mut stream, now, &mut out);
        prop_assert!(out == sent);
    }
}
