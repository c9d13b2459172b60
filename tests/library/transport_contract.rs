//! What every transport promises. Each test runs on TCP and on UDP, plain and secure, over real sockets and in the simulator.

use std::time::Duration;

use socketlab::transport::Delivery::{Newest, Reliable, Unreliable};
use socketlab::transport::{Code, Config, DisconnectReason, MAX_MESSAGE, SendError, TransportKind};

use crate::common::Rig;

type NewRig = fn(Config) -> Rig;

fn message(number: usize, length: usize) -> Vec<u8> {
    (0..length).map(|index| (number * 31 + index * 7 + index / 256) as u8).collect()
}

fn reliable_messages_of_any_size_arrive_once_and_in_order(new: NewRig) {
    let mut rig = new(Config::default());
    let (server, client) = rig.connect();
    let sizes = [1, 2, 1_199, 1_200, 1_201, 65_536, MAX_MESSAGE].into_iter().chain(1..500);
    let sent: Vec<_> = sizes.enumerate().map(|(number, size)| message(number, size)).collect();
    for bytes in &sent {
        rig.client.transport.send(server, Reliable, bytes).unwrap();
        rig.server.transport.send(client, Reliable, bytes).unwrap();
    }
    rig.run_until(|rig| rig.server.messages.len() >= sent.len() && rig.client.messages.len() >= sent.len());
    assert!(rig.server.payloads() == sent && rig.client.payloads() == sent);
    assert!(rig.client.transport.stats(server).unwrap().bytes_sent > MAX_MESSAGE as u64);
}

fn unreliable_messages_arrive_whole_and_the_newest_never_go_backwards(new: NewRig) {
    let mut rig = new(Config::default());
    let (server, _) = rig.connect();
    for number in 0..40 {
        rig.client.transport.send(server, Newest, &[number; 3_000]).unwrap();
        rig.client.transport.send(server, Unreliable, &[number; 10]).unwrap();
        rig.run_for(Duration::from_millis(2));
    }
    rig.run_until(|rig| rig.server.messages.len() > 40);
    let payloads = rig.server.payloads();
    assert!(payloads.iter().all(|bytes| [10, 3_000].contains(&bytes.len()) && bytes.iter().all(|&b| b == bytes[0])));
    assert!(payloads.iter().filter(|bytes| bytes.len() == 3_000).is_sorted_by(|a, b| a[0] < b[0]));
}

fn a_bad_length_is_refused_and_harms_nothing(new: NewRig) {
    let mut rig = new(Config::default());
    let (server, _) = rig.connect();
    assert_eq!(rig.client.transport.send(server, Reliable, &[]), Err(SendError::Empty));
    let too_long = vec![0; MAX_MESSAGE + 1];
    assert_eq!(rig.client.transport.send(server, Reliable, &too_long), Err(SendError::TooLong(too_long.len())));
    rig.client.transport.send(server, Reliable, b"fine").unwrap();
    rig.run_until(|rig| rig.server.payloads() == [b"fine"]);
}

fn closing_delivers_what_was_queued_even_before_the_connect_is_done(new: NewRig) {
    let mut rig = new(Config::default());
    let server = rig.start_connecting();
    let sent: Vec<_> = (0..30).map(|number| message(number, 10_000)).collect();
    for bytes in &sent {
        rig.client.transport.send(server, Reliable, bytes).unwrap();
    }
    let now = rig.now();
    rig.client.transport.disconnect(server, now);
    assert_eq!(rig.client.transport.send(server, Reliable, b"late"), Err(SendError::NotConnected));
    rig.run_until(|rig| !rig.server.gone.is_empty() && !rig.client.gone.is_empty());
    assert!(rig.server.payloads() == sent);
    assert_eq!((rig.server.gone[0].1, rig.client.gone[0].1), (DisconnectReason::ClosedByPeer, DisconnectReason::Local));
}

fn a_broadcast_reaches_each_peer_and_an_old_id_reaches_nobody(new: NewRig) {
    let mut rig = new(Config::default());
    let (_, first) = rig.connect();
    let now = rig.now();
    rig.server.transport.disconnect(first, now);
    rig.run_until(|rig| rig.server.gone.len() == 1);
    let servers: Vec<_> = (0..3).map(|_| rig.connect().0).collect();
    assert_eq!(rig.server.transport.send(first, Reliable, b"stale"), Err(SendError::NotConnected));
    assert_eq!((rig.server.transport.stats(first), rig.server.transport.peers().len()), (None, 3));

    rig.server.transport.broadcast(Reliable, b"all").unwrap();
    rig.run_until(|rig| rig.client.messages.len() == 3);
    rig.client.messages.sort();
    assert_eq!(rig.client.messages, servers.into_iter().map(|peer| (peer, b"all".to_vec())).collect::<Vec<_>>());
}

fn a_stopped_server_keeps_its_peers_and_takes_no_more(new: NewRig) {
    let mut rig = new(Config { connect_timeout: Duration::from_secs(1), ..Config::default() });
    let (server, _) = rig.connect();
    rig.server.transport.stop_listening();
    let late = rig.start_connecting();
    rig.client.transport.send(server, Reliable, b"still here").unwrap();
    rig.run_until(|rig| rig.server.messages.len() == 1 && !rig.client.gone.is_empty());
    assert_eq!((rig.client.gone[0].0, rig.server.connected.len()), (late, 1));
}

fn heartbeats_keep_a_quiet_peer_and_their_absence_ends_a_frozen_one(new: NewRig) {
    let heartbeat = Duration::from_millis(100);
    let idle_timeout = Duration::from_millis(1_500);
    let mut rig = new(Config { heartbeat, idle_timeout, ..Config::default() });
    let (_, client) = rig.connect();
    rig.run_for(idle_timeout + 3 * heartbeat);
    assert!(rig.server.gone.is_empty() && rig.client.gone.is_empty() && rig.server.messages.is_empty());
    rig.client.frozen = true;
    rig.run_until(|rig| rig.server.gone == [(client, DisconnectReason::TimedOut)]);
}

fn a_peer_whose_queue_fills_is_dropped_with_that_reason(new: NewRig) {
    let mut rig = new(Config::default());
    let (_, client) = rig.connect();
    rig.client.frozen = true;
    let chunk = message(0, 100_000);
    let refusal = (0..1_000).find_map(|_| rig.server.transport.send(client, Reliable, &chunk).err());
    assert_eq!(refusal, Some(SendError::QueueFull));
    rig.run_until(|rig| rig.server.gone == [(client, DisconnectReason::TooSlow)]);
}

fn a_port_in_use_is_an_error(new: NewRig) {
    let mut rig = new(Config::default());
    assert_eq!(rig.client.transport.listen(rig.address).unwrap_err().kind(), std::io::ErrorKind::AddrInUse);
}

macro_rules! on_every_transport {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use super::*;

            #[test]
            fn tcp() {
                super::$test(|config| Rig::real(TransportKind::Tcp, config));
            }

            #[test]
            fn udp() {
                super::$test(|config| Rig::real(TransportKind::Udp, config));
            }

            #[test]
            fn simulated_tcp() {
                super::$test(|config| Rig::simulated(TransportKind::Tcp, config));
            }

            #[test]
            fn simulated_udp() {
                super::$test(|config| Rig::simulated(TransportKind::Udp, config));
            }

            #[test]
            fn secure_tcp() {
                super::$test(|config| Rig::real_with(TransportKind::Tcp, config, [Some(&Code::random()); 2]));
            }

            #[test]
            fn secure_udp() {
                super::$test(|config| Rig::real_with(TransportKind::Udp, config, [Some(&Code::random()); 2]));
            }

            #[test]
            fn simulated_secure_tcp() {
                super::$test(|config| Rig::simulated_with(TransportKind::Tcp, config, [Some(&Code::random()); 2]));
            }

            #[test]
            fn simulated_secure_udp() {
                super::$test(|config| Rig::simulated_with(TransportKind::Udp, config, [Some(&Code::random()); 2]));
            }
        }
    )+};
}

on_every_transport!(
    reliable_messages_of_any_size_arrive_once_and_in_order,
    unreliable_messages_arrive_whole_and_the_newest_never_go_backwards,
    a_bad_length_is_refused_and_harms_nothing,
    closing_delivers_what_was_queued_even_before_the_connect_is_done,
    a_broadcast_reaches_each_peer_and_an_old_id_reaches_nobody,
    a_stopped_server_keeps_its_peers_and_takes_no_more,
    heartbeats_keep_a_quiet_peer_and_their_absence_ends_a_frozen_one,
    a_peer_whose_queue_fills_is_dropped_with_that_reason,
    a_port_in_use_is_an_error,
);
