//! `TransportTcp` against a bare socket, which can cut the stream anywhere and misbehave in any way.

use std::io::Write;
use std::net::Shutdown;
use std::time::{Duration, Instant};

use socketlab::link::Wire;
use socketlab::transport::Delivery::Reliable;
use socketlab::transport::{Config, DisconnectReason, PeerId, TransportKind};

use crate::common::{self, RawClient, Rig, frame};

fn with_raw_client() -> (Rig, RawClient, PeerId) {
    let mut rig = Rig::real(TransportKind::Tcp, Config::default());
    let raw = RawClient::connect(rig.address);
    rig.run_until(|rig| !rig.server.connected.is_empty());
    let peer = rig.server.connected[0];
    (rig, raw, peer)
}

#[test]
fn a_frame_split_at_any_byte_arrives_whole() {
    let (mut rig, mut raw, peer) = with_raw_client();
    let stream = [frame(b"first"), frame(b""), frame(b"second")].concat();
    let mut written = 0;
    for split in 0..stream.len() {
        for part in [&stream[..split], &stream[split..]] {
            raw.0.write_all(part).unwrap();
            written += part.len() as u64;
            rig.run_until(|rig| rig.server.transport.stats(peer).unwrap().bytes_received == written);
        }
        assert_eq!(rig.server.payloads(), [&b"first"[..], b"second"], "split at {split}");
        rig.server.messages.clear();
    }
}

#[test]
fn many_frames_in_one_read_all_arrive_even_with_the_end_of_the_stream() {
    let (mut rig, mut raw, peer) = with_raw_client();
    let sent: Vec<_> = (0..3_000).map(|number| number.to_string().into_bytes()).collect();
    raw.0.write_all(&sent.iter().flat_map(|bytes| frame(bytes)).collect::<Vec<_>>()).unwrap();
    drop(raw);
    rig.run_until(|rig| rig.server.gone == [(peer, DisconnectReason::ClosedByPeer)]);
    assert_eq!(rig.server.payloads(), sent);
}

#[test]
fn a_peer_that_half_closes_still_gets_its_answer() {
    let (mut rig, mut raw, peer) = with_raw_client();
    raw.0.write_all(&frame(b"question")).unwrap();
    raw.0.shutdown(Shutdown::Write).unwrap();
    rig.run_until(|rig| !rig.server.messages.is_empty());
    rig.server.transport.send(peer, Reliable, b"answer").unwrap();
    rig.run_until(|rig| !rig.server.gone.is_empty());
    assert_eq!((raw.receive_bytes(), raw.receive_bytes()), (Some(b"answer".to_vec()), None));
}

#[test]
fn a_stream_that_ends_in_mid_frame_is_told_from_a_clean_end() {
    let (mut rig, mut raw, peer) = with_raw_client();
    raw.0.write_all(&frame(b"cut short")[..6]).unwrap();
    drop(raw);
    rig.run_until(|rig| rig.server.gone == [(peer, DisconnectReason::ClosedMidMessage)]);
    assert!(rig.server.messages.is_empty());
}

#[test]
fn an_oversized_length_ends_the_connection_at_once() {
    let (mut rig, mut raw, peer) = with_raw_client();
    raw.0.write_all(&[&frame(b"fine")[..], b"GET / HTTP/1.1"].concat()).unwrap();
    rig.run_until(|rig| rig.server.gone == [(peer, DisconnectReason::Oversized(0x4745_5420))]);
    assert_eq!(rig.server.payloads(), [b"fine"]);
}

#[test]
fn a_stalled_reader_is_dropped_and_the_other_reader_misses_nothing() {
    let (mut rig, _stalled, slow) = with_raw_client();
    rig.connect();
    let mut rounds = 0;
    while rig.server.gone.is_empty() {
        rounds += 1;
        rig.server.transport.broadcast(Reliable, &[rounds as u8; 200_000]).unwrap();
        rig.run_until(|rig| rig.client.messages.len() == rounds);
    }
    assert_eq!(rig.server.gone, [(slow, DisconnectReason::TooSlow)]);
    assert!(rig.client.messages.iter().zip(1..).all(|((_, bytes), round)| *bytes == [round as u8; 200_000]));
}

#[test]
fn a_close_is_not_called_clean_when_the_peer_ends_its_stream_without_reading() {
    let (mut rig, raw, peer) = with_raw_client();
    // Fill both kernels, until something has to wait in our own queue.
    while rig.server.transport.stats(peer).unwrap().queued_bytes < 2_000_000 {
        rig.server.transport.send(peer, Reliable, &[7; 100_000]).unwrap();
    }
    rig.server.transport.disconnect(peer, Instant::now());
    raw.0.shutdown(Shutdown::Write).unwrap();
    rig.run_for(Duration::from_millis(100));
    drop(raw);
    rig.run_until(|rig| !rig.server.gone.is_empty());
    assert_ne!(rig.server.gone[0].1, DisconnectReason::Local);
}

#[test]
fn a_close_behind_a_slow_relay_goes_on_for_longer_than_the_timeout() {
    let mut rig = Rig::real(TransportKind::Tcp, Config::with_timeout(Duration::from_secs(3)));
    let wire =
        Wire::model("127.0.0.1:0".parse().unwrap(), rig.address, "rate=200kbit,delay=100ms".parse().unwrap()).unwrap();
    rig.address = wire.address().unwrap();
    let (server, _) = rig.connect();
    for _ in 0..120 {
        rig.client.transport.send(server, Reliable, &[7; 1_000]).unwrap();
    }
    rig.client.transport.disconnect(server, Instant::now());
    rig.run_until(|rig| !rig.client.gone.is_empty());
    assert_eq!((rig.client.gone[0].1, rig.server.messages.len()), (DisconnectReason::Local, 120));
}

#[test]
fn a_refused_connect_is_an_event_and_never_a_connection() {
    let mut rig = Rig::real(TransportKind::Tcp, Config::default());
    let (_reserved, address) = common::closed_port();
    rig.address = address;
    let peer = rig.start_connecting();
    rig.run_until(|rig| rig.client.gone == [(peer, DisconnectReason::Refused)]);
    assert!(rig.client.connected.is_empty());
}

#[test]
fn a_full_server_closes_on_a_newcomer() {
    let mut rig = Rig::real(TransportKind::Tcp, Config { max_peers: 1, ..Config::default() });
    rig.connect();
    let late = rig.start_connecting();
    rig.run_until(|rig| !rig.client.gone.is_empty());
    assert_eq!((rig.client.gone[0].0, rig.server.connected.len()), (late, 1));
}
