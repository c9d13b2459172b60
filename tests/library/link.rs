//! The link: its spec, its queue and modelled TCP on virtual time, and the model wire with real sockets.

use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use socketlab::link::{Fate, LinkQueue, LinkSpec, PRESETS, StreamModel, Wire, WireOptions};

use crate::common;
use crate::common::wire_checks::{self, TIMEOUT};

const MS: Duration = Duration::from_millis(1);

fn spec(text: &str) -> LinkSpec {
    text.parse().unwrap()
}

#[test]
fn a_preset_can_be_changed_by_pairs_in_any_case_and_spacing() {
    assert_eq!(
        spec(" Overseas , LOSS = 7 %, rate=1.5Mbit,").to_string(),
        "delay=120ms,jitter=5ms,loss=7%,rate=1.5mbit"
    );
    assert_eq!(spec("delay=0,loss=0"), LinkSpec::default());
    assert_eq!(LinkSpec::default().to_string(), "perfect");
    for (name, pairs) in &PRESETS[1..] {
        assert_eq!(spec(name).to_string(), *pairs);
    }
}

#[test]
fn a_mistyped_spec_names_the_wrong_part_and_a_right_form() {
    for (text, wrong, right) in [
        ("", "empty", "wifi"),
        ("wify", "wify", "wifi"),
        ("lan,dealy=5ms", "dealy", "delay=50ms"),
        ("delay=50", "delay=50", "50ms"),
        ("delay=-5ms", "delay=-5ms", "50ms"),
        ("delay=61s", "delay=61s", "60s"),
        ("loss=0.05", "loss=0.05", "5%"),
        ("loss=101%", "loss=101%", "100%"),
        ("burst=nan", "burst=nan", "1 to 1000"),
        ("rate=0", "rate=0", "1mbit"),
        ("loss=1%,wifi", "wifi", "first"),
        ("loss=1%,loss=2%", "loss", "twice"),
    ] {
        let message = text.parse::<LinkSpec>().unwrap_err().to_string();
        assert!(message.contains(wrong) && message.contains(right), "{text}: {message}");
    }
}

/// Pushes `count` packets, `gap` apart. Returns their fates, and each arrival's number and delay.
fn cross(link: &str, count: u32, gap: Duration, ip_bytes: usize) -> (Vec<Fate>, Vec<(u32, Duration)>) {
    let (start, mut queue, mut arrivals) = (Instant::now(), LinkQueue::new(spec(link), 1), Vec::new());
    let fates = (0..count).map(|n| queue.push(start + gap * n, ip_bytes, n)).collect();
    while let Some(at) = queue.next_deadline() {
        arrivals.extend(queue.pop(at).map(|n| (n, at - start - gap * n)));
    }
    (fates, arrivals)
}

#[track_caller]
fn assert_near(measured: f64, expected: f64, tolerance: f64) {
    assert!((measured / expected - 1.0).abs() <= tolerance, "{measured} is not within {tolerance} of {expected}");
}

#[test]
fn loss_and_burst_length_match_the_spec() {
    for (link, gap, loss, burst) in [
        ("loss=5%", MS, 0.05, 1.0 / 0.95),
        ("loss=5%,burst=3", MS, 0.05, 3.0),
        ("loss=90%,burst=2", MS, 0.9, 10.0),
        ("loss=5%,burst=3", 150 * MS, 0.05, 1.0 / 0.95),
        ("loss=100%,burst=3", MS, 1.0, 100_000.0),
    ] {
        let (fates, _) = cross(link, 100_000, gap, 100);
        let runs: Vec<_> = fates.chunk_by(|a, b| a == b).filter(|run| run[0] == Fate::Lost).map(<[_]>::len).collect();
        let lost = runs.iter().sum::<usize>() as f64;
        // Three standard deviations of the burstiest case.
        assert_near(lost / 100_000.0, loss, 0.09);
        assert_near(lost / runs.len() as f64, burst, 0.06);
    }
}

#[test]
fn delay_stays_as_set_and_jitter_keeps_order_at_any_packet_rate() {
    for gap in [MS / 5, MS, 100 * MS] {
        let (_, arrivals) = cross("delay=50ms,jitter=5ms", 100_000, gap, 100);
        assert!(arrivals.iter().map(|(n, _)| *n).eq(0..100_000));
        let delays = || arrivals.iter().map(|(_, delay)| delay.as_secs_f64());
        assert_near(delays().sum::<f64>() / 100_000.0, 0.050, 0.03);
        assert_near(delays().fold(1.0, f64::min), 0.045, 0.002);
        assert_near(delays().fold(0.0, f64::max), 0.055, 0.002);
    }
}

#[test]
fn a_rate_passes_what_it_says_and_drops_the_rest_after_a_short_buffer() {
    let (fates, arrivals) = cross("rate=1mbit", 20_000, MS, 1000);
    assert_near(arrivals.len() as f64 * 8000.0 / 20.0, 1e6, 0.01);
    assert!(fates.contains(&Fate::Overflowed) && arrivals.iter().all(|(_, delay)| *delay < 110 * MS));
}

#[test]
fn duplicates_and_reordering_match_the_spec() {
    assert_near(cross("duplicate=10%", 50_000, MS, 100).1.len() as f64, 55_000.0, 0.005);
    let (_, arrivals) = cross("reorder=2%", 50_000, 16 * MS, 100);
    assert_near(arrivals.windows(2).filter(|pair| pair[0].0 > pair[1].0).count() as f64, 1000.0, 0.1);
}

#[test]
fn a_queue_that_is_never_emptied_overflows() {
    assert!(cross("delay=60s", 1000, MS, 65_535).0.contains(&Fate::Overflowed));
}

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
    let (start, mut stream, mut out) = (Instant::now(), StreamModel::new(spec("delay=50ms,loss=100%"), 1), Vec::new());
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
    let (start, mut stream) = (Instant::now(), StreamModel::new(spec("delay=25ms,rate=1mbit"), 1));
    stream.write(start, &vec![0; 2_500_000]);
    assert_near((drain(&mut stream, start, &mut Vec::new()) - start).as_secs_f64(), 21.0, 0.05);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn whatever_parses_prints_as_something_that_parses_the_same(
        text in "((delay|jitter|loss|burst|duplicate|reorder|rate|seed)=[0-9]{1,2}(\\.[0-9]{1,9})?(ms|s|%|kbit|),){1,2}|\\PC*"
    ) {
        if let Ok(parsed) = text.parse::<LinkSpec>() {
            prop_assert_eq!(parsed.to_string().parse(), Ok(parsed));
        }
    }

    #[test]
    fn modelled_tcp_delivers_every_byte_in_order_on_any_link(
        link in "delay=[0-9]{1,2}ms,jitter=[0-9]ms,loss=[0-5][0-9]%,burst=[1-4],duplicate=[0-9]%,reorder=[0-9]%(,rate=1mbit)?",
        writes in prop::collection::vec((0..50u32, 0..4000usize), 1..40),
        seed: u64,
        nagle: bool,
    ) {
        let mut stream = StreamModel::new(spec(&link), seed).with_nagle(nagle);
        let (mut now, mut sent, mut out) = (Instant::now(), Vec::new(), Vec::new());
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

fn any_port() -> SocketAddr {
    "127.0.0.1:0".parse().unwrap()
}

fn model_wire(to: std::io::Result<SocketAddr>, link: &str) -> (Wire, SocketAddr) {
    let wire = Wire::model(any_port(), to.unwrap(), spec(link)).unwrap();
    let front = wire.address().unwrap();
    (wire, front)
}

#[test]
fn tcp_bytes_stay_intact_across_the_model_wire_with_a_half_close() {
    for (link, length) in [(wire_checks::ROUGH, 200_000), ("perfect", 8_000_000)] {
        let listener = TcpListener::bind(any_port()).unwrap();
        let (wire, front) = model_wire(listener.local_addr(), link);
        wire_checks::echo_over_tcp(front, listener, length);
        assert_eq!(wire.stats().lost > 0, wire.spec().loss > 0.0);
    }
}

#[test]
fn datagrams_of_every_size_cross_the_model_wire_late_and_whole() {
    let server = UdpSocket::bind(any_port()).unwrap();
    let (wire, front) = model_wire(server.local_addr(), "delay=10ms");
    wire_checks::echo_over_udp(&wire, front, &server);
}

/// On Linux this is tried in the kernel wire's private network.
#[cfg(windows)]
#[test]
fn a_socket_on_every_address_carries_datagrams_of_every_size_too() {
    let server = UdpSocket::bind(any_port()).unwrap();
    let wire = Wire::model("0.0.0.0:0".parse().unwrap(), server.local_addr().unwrap(), spec("lan")).unwrap();
    wire_checks::echo_over_udp(&wire, ([127, 0, 0, 1], wire.address().unwrap().port()).into(), &server);
}

#[test]
fn a_server_that_does_not_read_stops_the_sender() {
    let listener = TcpListener::bind(any_port()).unwrap();
    let (wire, front) = model_wire(listener.local_addr(), "perfect");
    let mut client = TcpStream::connect(front).unwrap();
    client.set_write_timeout(Some(200 * MS)).unwrap();
    assert!((0..200).any(|_| client.write_all(&[0; 1 << 20]).is_err()), "the relay swallowed 200 MiB");
    wire.set_spec(spec("loss=100%"));
}

#[test]
fn a_missing_server_resets_the_client_without_waiting_for_the_link() {
    // The port of a connection's client end is taken, and no one listens on it.
    let listener = TcpListener::bind(any_port()).unwrap();
    let taken = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (_wire, front) = model_wire(taken.local_addr(), "delay=60s,loss=100%");
    let outcome = TcpStream::connect(front).and_then(|mut client| {
        client.set_read_timeout(Some(TIMEOUT))?;
        client.read(&mut [0; 1])
    });
    if matches!(outcome, Ok(0)) && common::skip_under_wine("Wine now and then reports a reset as the end of the stream")
    {
        return;
    }
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::ConnectionReset);
}

#[test]
fn the_relay_moves_on_to_the_servers_next_address_and_loses_nothing_on_the_way() {
    let (_reserved, closed) = common::closed_port();
    let relay_to = |server: std::io::Result<SocketAddr>| {
        Wire::model_to_any(any_port(), &[closed, server.unwrap()], spec("lan"), WireOptions::default()).unwrap()
    };
    let listener = TcpListener::bind(any_port()).unwrap();
    let wire = relay_to(listener.local_addr());
    wire_checks::echo_over_tcp(wire.address().unwrap(), listener, 1_000);
    assert_eq!(wire.stats().connections, 1);

    let server = UdpSocket::bind(any_port()).unwrap();
    server.set_nonblocking(true).unwrap();
    let (wire, client) = (relay_to(server.local_addr()), UdpSocket::bind(any_port()).unwrap());
    let (mut next, mut first) = (0u32, [9; 4]);
    // Some systems report a closed port only at the next send.
    common::eventually(|| {
        client.send_to(&next.to_be_bytes(), wire.address().unwrap()).unwrap();
        next += 1;
        server.recv(&mut first).is_ok()
    });
    assert_eq!(first, [0; 4]);
}

#[test]
fn dropping_the_wire_delivers_what_is_in_flight() {
    let (listener, server) = (TcpListener::bind(any_port()).unwrap(), UdpSocket::bind(any_port()).unwrap());
    let (tcp_wire, front) = model_wire(listener.local_addr(), "delay=50ms");
    TcpStream::connect(front).unwrap().write_all(b"last words").unwrap();
    drop(tcp_wire);
    assert_eq!(std::io::read_to_string(listener.accept().unwrap().0).unwrap(), "last words");

    let (udp_wire, front) = model_wire(server.local_addr(), "delay=50ms");
    UdpSocket::bind(any_port()).unwrap().send_to(b"bye", front).unwrap();
    drop(udp_wire);
    server.set_read_timeout(Some(TIMEOUT)).unwrap();
    assert_eq!(server.recv(&mut [0; 8]).unwrap(), 3);
}

#[test]
fn a_client_that_leaves_nagle_on_has_its_second_write_held_for_a_round_trip() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let wire =
        Wire::model("127.0.0.1:0".parse().unwrap(), listener.local_addr().unwrap(), spec("delay=100ms")).unwrap();
    let mut client = TcpStream::connect(wire.address().unwrap()).unwrap();
    let mut server = listener.accept().unwrap().0;
    wire.set_client_nagle(true);
    let start = Instant::now();
    client.write_all(b"a").unwrap();
    server.read_exact(&mut [0]).unwrap();
    client.write_all(b"b").unwrap();
    server.read_exact(&mut [0]).unwrap();
    // The first byte's crossing, its ack's, and the second byte's.
    assert!(start.elapsed() >= 300 * MS);
}

#[test]
fn a_server_with_two_addresses_gets_every_datagram_that_is_sent_after_its_restart_and_none_twice() {
    // A socket that talks only to itself keeps its port, and is closed to everyone else.
    let [server, other_address] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    other_address.connect(other_address.local_addr().unwrap()).unwrap();
    server.set_read_timeout(Some(TIMEOUT)).unwrap();
    let addresses = [&server, &other_address].map(|socket| socket.local_addr().unwrap());
    let any = "127.0.0.1:0".parse().unwrap();
    let wire = Wire::model_to_any(any, &addresses, LinkSpec::default(), WireOptions::default()).unwrap();
    let client = UdpSocket::bind(any).unwrap();
    client.connect(wire.address().unwrap()).unwrap();
    let next = |server: &UdpSocket| {
        let mut buffer = [0];
        server.recv(&mut buffer).unwrap();
        buffer[0]
    };

    client.send(&[1]).unwrap();
    assert_eq!(next(&server), 1);
    drop(server);
    // Some systems tell of a closed port only with the next datagram.
    common::eventually(|| {
        client.send(&[2]).unwrap();
        wire.stats().refused > 0
    });
    let Ok(server) = UdpSocket::bind(addresses[0]) else { return common::skip("another test has taken the port") };
    server.set_read_timeout(Some(TIMEOUT)).unwrap();
    for number in 3..6 {
        client.send(&[number]).unwrap();
        let after_the_strays = std::iter::repeat_with(|| next(&server)).find(|&arrived| arrived != 2);
        assert_eq!(after_the_strays, Some(number));
    }
}
