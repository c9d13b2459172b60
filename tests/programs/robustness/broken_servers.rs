//! A client says what was wrong with its server, and ends.

use std::io::{Read, Write};
use std::net::TcpListener;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use socketlab::transport::{Config, TransportKind};

use super::{TRANSPORTS, games, junk, player};
use crate::common::{Program, Rig, frame};

#[test]
fn every_client_reports_a_server_that_talks_nonsense_or_dies() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let welcome = frame(br#"{"type":"welcome","player":1}"#);
    for chapter in games() {
        let garbage: Vec<u8> = (0..300).flat_map(|_| frame(&junk(&mut random, 24))).collect();
        for (reply, complaint) in [
            (b"HTTP/1.1 400 Bad Request\r\n".to_vec(), "cannot join"),
            (frame(b"\x1b[2J"), "is not a"),
            (frame(br#"{"type":"goodbye","reason":"\u001b[2J"}"#), r"refused us: \u{1b}[2J"),
            ([&welcome[..], &garbage].concat(), "server"),
            (welcome.clone(), "lost the server"),
        ] {
            let client =
                Program::start(&format!("{chapter} join {} --bot --transport tcp", listener.local_addr().unwrap()));
            let mut stream = listener.accept().unwrap().0;
            stream.write_all(&reply).unwrap();
            stream.shutdown(std::net::Shutdown::Write).unwrap();
            let _ = stream.read_to_end(&mut Vec::new());
            client.finish().assert_failed(complaint);
        }
    }
}

#[test]
fn clients_give_up_on_a_frozen_server_and_servers_on_a_client_that_never_says_hello() {
    let (_patient, patient_address) = Program::server("ch03");
    let mut mute = Rig::real(TransportKind::Tcp, Config::default());
    mute.address = patient_address;
    mute.start_connecting();

    let (server, address) = Program::server("ch03");
    let players = TRANSPORTS.map(|transport| player("ch03", address, transport));
    server.set_paused(true);
    mute.run_until(|rig| !rig.client.gone.is_empty());
    assert!(String::from_utf8_lossy(mute.client.payloads()[0]).contains("no hello came within 10 s"));
    for player in players {
        player.finish().assert_failed("went silent");
    }
}
