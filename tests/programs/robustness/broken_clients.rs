//! A server goes on serving the good clients, whatever the others do.

use std::io::Write;
use std::net::SocketAddr;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use socketlab::transport::{Config, Delivery, TransportKind};

use super::{TRANSPORTS, all_chapters, assert_serves_newcomers, game_of, games, hello, junk, pester_sockets, player};
use crate::common::{Program, RawClient, Rig, frame};

/// Sends these messages through a real transport, and returns the reason in the goodbye that must follow.
fn goodbye_for(address: SocketAddr, transport: TransportKind, messages: impl Iterator<Item = Vec<u8>>) -> String {
    let mut rig = Rig::real(transport, Config::default());
    rig.address = address;
    let server = rig.start_connecting();
    for message in messages {
        rig.client.transport.send(server, Delivery::Reliable, &message).unwrap();
    }
    rig.run_until(|rig| !rig.client.gone.is_empty());
    let answers = rig.client.payloads().into_iter().filter_map(|bytes| serde_json::from_slice(bytes).ok());
    answers
        .filter_map(|answer: serde_json::Value| Some(answer["reason"].as_str()?.to_owned()))
        .next_back()
        .unwrap_or_default()
}

fn break_the_protocol(chapter: &str, address: SocketAddr, random: &mut ChaCha8Rng) {
    for transport in TRANSPORTS {
        let after_hello =
            |rest: Vec<Vec<u8>>| goodbye_for(address, transport, [hello(chapter)].into_iter().chain(rest));
        assert!(goodbye_for(address, transport, [hello("ch99")].into_iter()).contains(game_of(chapter)));
        assert!(goodbye_for(address, transport, [junk(random, 99)].into_iter()).contains("hello"));
        assert!(after_hello(vec![vec![b'['; 100_000]]).contains("is not a"));
        assert!(!after_hello((0..200).map(|_| junk(random, 12)).collect()).is_empty());
        assert!(after_hello(vec![br#"{"type":"ping","number":1}"#.to_vec(); 30_000]).contains("too many messages"));
    }
}

#[test]
fn every_server_outlasts_a_class_of_broken_clients_while_good_ones_play() {
    for chapter in all_chapters() {
        let (server, address) = Program::server(chapter);
        let mut random = ChaCha8Rng::seed_from_u64(7);
        let is_game = games().any(|game| game == chapter);
        let good: Vec<_> =
            TRANSPORTS.iter().filter(|_| is_game).map(|&transport| player(chapter, address, transport)).collect();

        let _silent = pester_sockets(chapter, address, &mut random);
        let _never_reads = is_game.then(|| {
            break_the_protocol(chapter, address, &mut random);
            // Dropping a program kills it, in mid-game.
            drop(TRANSPORTS.map(|transport| player(chapter, address, transport)));
            let mut slow = RawClient::connect(address);
            for &byte in frame(&hello(chapter)).iter() {
                slow.0.write_all(&[byte]).unwrap();
            }
            assert_eq!(slow.receive()["type"], "welcome");
            slow
        });

        assert_serves_newcomers(chapter, address);
        #[cfg(target_os = "linux")]
        assert!(super::usage::kilobytes(&server, "VmHWM") < 64_000, "{chapter}");
        for player in good {
            player.terminate().assert_ok();
        }
        assert!(server.terminate().assert_ok().log().len() < 500_000, "{chapter} flooded its log");
    }
}
