//! What is particular to `TransportUdp`, on virtual time. What every transport promises is in the contract tests.

use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use proptest::prelude::{any, proptest};
use proptest::test_runner::{self, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use socketlab::transport::udp::IP_AND_UDP_HEADERS;
use socketlab::transport::{Config, Delivery, DisconnectReason, Event, MAX_MESSAGE, Transport, TransportUdp};

use crate::udp_world::{CLIENT, End, SERVER, STRANGERS, World};

const SECOND: Duration = Duration::from_secs(1);
const TERRIBLE: &str = "delay=10ms,jitter=5ms,loss=30%,duplicate=5%,reorder=5%";

fn pattern(length: usize, seed: usize) -> Vec<u8> {
    (0..length).map(|index| (index / 7 + seed) as u8).collect()
}

fn bodies(end: &End) -> Vec<&[u8]> {
    end.messages.iter().map(|(_, _, bytes)| &bytes[..]).collect()
}

fn number(bytes: &[u8]) -> u32 {
    u32::from_be_bytes(*bytes.first_chunk().unwrap())
}

/// Both ends send `size` reliable bytes at `hz`. Returns the p99 latency in ms, and the IP bytes for each message.
fn game(link: &str, size: usize, hz: u32, seconds: u32) -> (u128, usize) {
    let (mut latencies, mut bytes) = (Vec::new(), 0);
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

/// The client sends as fast as it may. Returns the bits a second that arrive.
fn bulk(link: &str, seconds: u32) -> usize {
    let mut world = World::connected(link, 1);
    for _ in 0..seconds * 100 {
        while world.client.stats().queued_bytes < 200_000 {
            world.client.send(Delivery::Reliable, &[0; 1024]);
        }
        world.run_for(SECOND / 100);
    }
    world.server.messages.len() * 1024 * 8 / seconds as usize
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
fn a_bulk_sender_fills_the_link() {
    assert!(bulk("rate=1mbit,delay=25ms", 20) > 800_000);
}

#[test]
fn a_million_reliable_messages_arrive_once_and_in_order_through_30_percent_loss_and_ten_changes_of_address() {
    let mut world = World::connected(TERRIBLE, 1);
    let (mut sent, mut received) = (0u32, 0);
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
        messages.iter().for_each(|message| world.client.send(Delivery::Reliable, message));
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
    let (mut unreliable, newest) = (ticks(Delivery::Unreliable), ticks(Delivery::Newest));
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
fn a_game_at_30_hz_costs_one_datagram_each_way_for_each_tick() {
    let mut world = World::connected("delay=37ms,jitter=3ms", 1);
    world.run_for(SECOND);
    (world.server.sent, world.client.sent) = (Vec::new(), Vec::new());
    for _ in 0..300 {
        world.server.send(Delivery::Newest, &[0; 300]);
        world.server.send(Delivery::Reliable, b"score");
        world.run_for(SECOND / 60);
        world.client.send(Delivery::Unreliable, b"input");
        world.run_for(SECOND / 60);
    }
    assert_eq!((world.server.sent.len(), world.client.sent.len()), (300, 300));
}

#[test]
fn an_idle_connection_stays_up_on_heartbeats_alone_and_ends_when_they_stop() {
    let mut world = World::connected("delay=20ms", 1);
    world.run_for(SECOND * 60);
    assert!(world.turns < 150, "{} turns", world.turns);
    assert_eq!(world.server.stats().round_trip, Some(Duration::from_millis(40)));
    world.set_link("loss=100%");
    world.run_for(SECOND * 11);
    assert_eq!([world.server.endings, world.client.endings], [[DisconnectReason::TimedOut]; 2]);
}

#[test]
fn the_estimates_match_the_link() {
    let mut world = World::connected("delay=40ms,loss=10%", 1);
    for _ in 0..1000 {
        world.client.send(Delivery::Unreliable, b"one way only, so that acks wait for a ride");
        world.run_for(SECOND / 60);
    }
    let stats = world.client.stats();
    assert_eq!(stats.round_trip.unwrap().as_millis(), 80);
    assert!((0.06..0.14).contains(&stats.loss.unwrap()), "{stats:?}");
}

#[test]
fn a_client_that_restarts_on_the_same_address_gets_a_fresh_connection_that_old_packets_cannot_touch() {
    let mut world = World::connected("delay=10ms", 1);
    world.client.send(Delivery::Reliable, b"old");
    world.run_for(SECOND);
    let old = std::mem::replace(&mut world.client, End::new("delay=10ms", 9, Config::default()));
    world.connect();
    world.run_for(SECOND);
    world.server.mailbox.borrow_mut().incoming.extend(old.sent.into_iter().map(|(_, datagram)| (CLIENT, datagram)));
    world.client.send(Delivery::Reliable, b"new");
    world.server.send(Delivery::Reliable, b"welcome");
    world.run_for(SECOND);
    assert_eq!((world.server.connections, world.server.endings.len()), (2, 1));
    assert_eq!(bodies(&world.server), [b"old", b"new"]);
    assert_eq!(bodies(&world.client), [b"welcome"]);
}

#[test]
fn a_late_copy_of_the_handshake_raises_no_ghost() {
    let mut world = World::connected("delay=10ms", 1);
    world.client.transport.disconnect(world.client.peer.unwrap(), world.now);
    world.run_for(SECOND);
    world.server.mailbox.borrow_mut().incoming.extend(world.client.sent.drain(..).map(|(_, bytes)| (CLIENT, bytes)));
    world.run_for(SECOND);
    assert_eq!((world.server.connections, world.server.transport.peers()), (1, vec![]));
}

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
    let (old_home, stranger) = (SocketAddr::new(SERVER.ip(), 3), SocketAddr::new(SERVER.ip(), STRANGERS));
    // The client moves twice, so that the recording has real answers to challenges in it.
    for port in [3, 4] {
        world.client.address.set_port(port);
        world.client.send(Delivery::Unreliable, b"here");
        world.run_for(SECOND);
    }
    world.server.messages.clear();
    world.server.sent.clear();
    let (recording, mut spent) = (world.client.sent.clone(), 0);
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

#[test]
fn a_peer_of_another_version_is_told_so() {
    let mut world = World::connecting("loss=100%", 1, Config::default());
    world.run_for(SECOND / 10);
    let mut connect = world.client.sent[0].1.clone();
    assert_eq!(&connect[5..9], b"SLB2");
    connect[8] = b'3';
    connect.extend(b"whatever a later version adds");
    world.server.mailbox.borrow_mut().incoming.push_back((CLIENT, connect));
    world.run_for(SECOND / 10);
    let mut answer = world.server.sent[0].1.clone();
    assert_eq!((answer[0], &answer[5..]), (7, &b"2"[..]));

    answer[5] = b'3';
    world.client.mailbox.borrow_mut().incoming.push_back((SERVER, answer));
    world.run_for(SECOND / 10);
    assert_eq!(world.client.endings, [DisconnectReason::WrongVersion(3)]);
}

#[test]
fn a_client_is_told_why_it_was_not_let_in() {
    let reason = |link, max_peers| {
        let mut world = World::connecting(link, 1, Config { max_peers, ..Config::default() });
        world.run_until(|world| !world.client.endings.is_empty());
        assert_eq!(world.server.connections + world.client.connections, 0);
        world.client.endings[0]
    };
    assert_eq!(reason("delay=10ms", 0), DisconnectReason::ServerFull);
    assert_eq!(reason("loss=100%", 1), DisconnectReason::NoAnswer);
}

#[test]
fn the_same_seed_gives_the_same_run() {
    assert_eq!(game(TERRIBLE, 64, 60, 3), game(TERRIBLE, 64, 60, 3));
}

#[test]
fn parity_stops_on_a_link_that_has_no_room_for_it() {
    // With a sum in each packet this game would need 88 kbit, and its queue would stay full at over a second.
    let (p99, bytes) = game("delay=50ms,loss=5%,rate=80kbit", 64, 60, 30);
    assert!(p99 < 1000 && bytes < 170, "p99 {p99} ms at {bytes} bytes");
}

#[test]
fn a_connection_outlasts_an_outage_and_does_not_take_it_for_the_usual_loss() {
    let mut world = World::connected("delay=50ms", 1);
    for tick in 0..480u32 {
        world.set_link(if (60..420).contains(&tick) { "loss=100%" } else { "delay=50ms" });
        world.client.send(Delivery::Reliable, &tick.to_be_bytes());
        world.run_for(SECOND / 60);
    }
    assert!(world.client.stats().loss.unwrap() < 0.2, "{:?}", world.client.stats());
    world.run_for(SECOND);
    assert!(bodies(&world.server).into_iter().map(number).eq(0..480));
}

#[test]
fn a_close_on_a_slow_link_goes_on_while_there_is_progress() {
    let mut world = World::connected("rate=20kbit", 1);
    (0..500).for_each(|_| world.client.send(Delivery::Reliable, &[7; 200]));
    assert_eq!(world.client.stats().unacked_messages, Some(500));
    world.client.transport.disconnect(world.client.peer.unwrap(), world.now);
    world.run_until(|world| !world.client.endings.is_empty());
    assert_eq!((world.client.endings[0], world.server.messages.len()), (DisconnectReason::Local, 500));
}

#[test]
fn a_resend_that_outlasts_the_timeout_behind_a_long_queue_is_no_stall() {
    for seed in 0..10 {
        let config = Config { idle_timeout: SECOND * 4, ..Config::default() };
        let mut world = World::connecting("rate=20kbit,loss=10%", seed, config);
        world.run_until(|world| world.client.connections == 1);
        (0..200).for_each(|_| world.client.send(Delivery::Reliable, &[7; 225]));
        let mut echoed = 0;
        world.run_until(|world| {
            assert_eq!((&world.client.endings, &world.server.endings), (&vec![], &vec![]), "seed {seed}");
            (echoed..world.server.messages.len()).for_each(|_| world.server.send(Delivery::Reliable, &[7; 270]));
            echoed = world.server.messages.len();
            echoed == 200
        });
    }
}

#[test]
fn a_path_that_drops_only_large_datagrams_ends_the_connection_and_is_named() {
    for is_closing in [false, true] {
        let mut world = World::connected("delay=20ms", 1);
        let start = world.now;
        world.client.mtu = 1_100;
        world.client.send(Delivery::Reliable, &[7; 3_000]);
        if is_closing {
            world.client.transport.disconnect(world.client.peer.unwrap(), world.now);
        }
        world.run_until(|world| !world.client.endings.is_empty());
        assert_eq!(world.client.endings, [DisconnectReason::LargeDatagramsLost]);
        assert!(world.now - start < SECOND * 15);
    }
}

#[test]
fn newest_messages_still_arrive_after_a_gap_of_more_than_half_their_numbers() {
    for lost in [32_767, 32_768, 40_000, 65_000, 70_000, 100_000] {
        let mut world = World::connected("delay=10ms", 1);
        for (link, count) in [("delay=10ms", 10), ("loss=100%", lost), ("delay=10ms", 10)] {
            world.set_link(link);
            (0..count).for_each(|_| world.server.send(Delivery::Newest, b"x"));
            world.run_for(SECOND);
        }
        assert_eq!(world.client.messages.len(), 20, "{lost}");
    }
}

#[test]
fn a_pause_of_our_own_is_not_the_peers_silence() {
    let mut world = World::connected("delay=10ms", 1);
    world.run_for(SECOND);
    // Neither end gets a turn, as when one process holds both.
    world.now += SECOND * 60;
    world.run_for(SECOND * 30);
    assert_eq!((world.server.endings, world.client.endings), (vec![], vec![]));
}

#[test]
fn on_real_sockets_a_long_message_arrives_whole_and_a_closed_port_is_reported_as_refused() {
    let (mut poll, mut ready) = (mio::Poll::new().unwrap(), mio::Events::with_capacity(8));
    let mut udp = TransportUdp::new(poll.registry(), 0..8, Config::default()).unwrap();
    let open = udp.listen("127.0.0.1:0".parse().unwrap()).unwrap();
    // A socket that talks only to itself keeps its port from other tests, and is closed to everyone else.
    let closed = UdpSocket::bind("127.0.0.1:0").unwrap();
    closed.connect(closed.local_addr().unwrap()).unwrap();
    let peer = udp.connect(open, Instant::now()).unwrap();
    udp.connect(closed.local_addr().unwrap(), Instant::now()).unwrap();
    udp.send(peer, Delivery::Reliable, &pattern(MAX_MESSAGE, 1)).unwrap();

    let (mut message, mut ending) = (None, None);
    while message.is_none() || ending.is_none() {
        poll.poll(&mut ready, udp.next_deadline().map(|at| at - Instant::now())).unwrap();
        udp.receive(&ready, Instant::now(), &mut |event| match event {
            Event::Connected { .. } => {}
            Event::Message { bytes, .. } => message = Some(bytes.to_vec()),
            Event::Disconnected { reason, .. } => assert_eq!(ending.replace(reason), None),
        });
        udp.flush(Instant::now());
    }
    assert!(message == Some(pattern(MAX_MESSAGE, 1)));
    assert_eq!(ending, Some(DisconnectReason::Refused));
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
