//! Every chapter's server among broken clients, and every client at a broken server.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};

#[cfg(target_os = "linux")]
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use socketlab::chapters;
use socketlab::transport::{Config, Delivery, TransportKind};

use crate::common::{self, Program, RawClient, Rig, frame};

const TRANSPORTS: [TransportKind; 2] = [TransportKind::Tcp, TransportKind::Udp];

fn all_chapters() -> impl Iterator<Item = &'static str> {
    chapters::ALL.into_iter().map(|(info, _)| info.id())
}

/// The chapters that begin with a hello.
fn games() -> impl Iterator<Item = &'static str> {
    all_chapters().skip(2)
}

/// Chapters 12 and 13 carry chapter 3's chat.
fn game_of(chapter: &str) -> &str {
    if chapter >= "ch12" && chapter != "ch99" { "ch03" } else { chapter }
}

fn hello(chapter: &str) -> Vec<u8> {
    let chapter = game_of(chapter);
    json!({"chapter": chapter, "version": if ["ch05", "ch09"].contains(&chapter) { 2 } else { 1 }, "name": "broken"})
        .to_string()
        .into_bytes()
}

fn junk(random: &mut ChaCha8Rng, longest: usize) -> Vec<u8> {
    (0..random.random_range(1..=longest)).map(|_| random.random()).collect()
}

fn player(chapter: &str, address: SocketAddr, transport: TransportKind) -> Program {
    let mut player = Program::start(&format!("{chapter} join {address} --bot --transport {transport}"));
    player.wait_for("connected");
    player
}

fn assert_serves_newcomers(chapter: &str, address: SocketAddr) {
    let transports: &[&str] =
        if games().any(|game| game == chapter) { &["--transport tcp", "--transport udp"] } else { &[""] };
    for transport in transports {
        let mut newcomer = Program::start(&format!("{chapter} join {address} {transport}"));
        if transport.is_empty() {
            newcomer.type_line("hello");
            newcomer.wait_for("received 5 bytes");
        }
        newcomer.finish().assert_ok();
    }
}

/// A field of `/proc/<id>/status`, in kilobytes.
#[cfg(target_os = "linux")]
fn kilobytes(program: &Program, field: &str) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", program.id())).unwrap();
    status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1)?.parse().ok()).unwrap()
}

#[cfg(target_os = "linux")]
fn descriptors(program: &Program) -> usize {
    std::fs::read_dir(format!("/proc/{}/fd", program.id())).unwrap().count()
}

/// How long its threads have run, in all.
#[cfg(target_os = "linux")]
fn processor_time(program: &Program) -> Duration {
    let threads = std::fs::read_dir(format!("/proc/{}/task", program.id())).unwrap();
    let stats = threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("schedstat")).ok());
    Duration::from_nanos(stats.map(|stat| stat.split(' ').next().unwrap().parse::<u64>().unwrap()).sum())
}

/// Junk, messages cut short, and connections that say nothing. Returns those that are still open.
fn pester_sockets(chapter: &str, address: SocketAddr, random: &mut ChaCha8Rng) -> Vec<TcpStream> {
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    for longest in [1, 20, 1_200, 1_500, 20_000].repeat(20) {
        udp.send_to(&junk(random, longest), address).unwrap();
    }
    let hello = frame(&hello(chapter));
    let openings = [junk(random, 5_000), frame(&junk(random, 99)), hello[..2].to_vec(), hello[..30].to_vec(), vec![]];
    // Chapter 2 has no TCP to pester.
    let connections = (0..40).zip(openings.iter().cycle()).filter_map(|(number, opening)| {
        let mut stream = TcpStream::connect(address).ok().filter(|_| chapter != "ch02")?;
        let _ = stream.write_all(opening);
        (number % 2 == 0).then_some(stream)
    });
    connections.collect()
}

/// Sends these messages through a real transport, and returns the reason in the goodbye that must follow.
fn goodbye_for(address: SocketAddr, transport: TransportKind, messages: impl Iterator<Item = Vec<u8>>) -> String {
    let mut rig = Rig::real(transport, Config::default());
    rig.address = address;
    let server = rig.start_connecting();
    messages.for_each(|message| rig.client.transport.send(server, Delivery::Reliable, &message).unwrap());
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
            frame(&hello(chapter)).iter().for_each(|&byte| slow.0.write_all(&[byte]).unwrap());
            assert_eq!(slow.receive()["type"], "welcome");
            slow
        });

        assert_serves_newcomers(chapter, address);
        #[cfg(target_os = "linux")]
        assert!(kilobytes(&server, "VmHWM") < 64_000, "{chapter}");
        good.into_iter().for_each(|player| drop(player.terminate().assert_ok()));
        assert!(server.terminate().assert_ok().log().len() < 500_000, "{chapter} flooded its log");
    }
}

/// Starts a server from a shell that has first run `limits`.
#[cfg(unix)]
fn limited_server(limits: &str, chapter: &str) -> (Program, SocketAddr) {
    let script = format!("{limits}; exec \"$0\" {chapter} server --port 0");
    let mut server =
        Program::spawn(std::process::Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_socketlab")]));
    let address = server.address();
    (server, address)
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_that_runs_out_of_descriptors_does_not_spin_and_recovers() {
    let servers = all_chapters().filter(|&chapter| chapter != "ch02").map(|chapter| {
        let (server, address) = limited_server("ulimit -n 40", chapter);
        let crowd: Vec<_> = (0..60).map(|_| TcpStream::connect(address).unwrap()).collect();
        common::eventually(|| descriptors(&server) >= 40);
        let used = processor_time(&server);
        (chapter, server, address, crowd, used, Instant::now())
    });
    let servers: Vec<_> = servers.collect();
    // Spinning is the absence of waiting, so there is no event to wait for.
    std::thread::sleep(Duration::from_secs(1));
    for (chapter, server, address, crowd, used, since) in servers {
        assert!(descriptors(&server) >= 40, "{chapter} has ended");
        assert!(processor_time(&server) - used < since.elapsed() / 20, "{chapter} spins");
        drop(crowd);
        assert_serves_newcomers(chapter, address);
    }
}

#[cfg(unix)]
#[test]
fn a_server_goes_on_when_its_disk_is_full() {
    for chapter in all_chapters() {
        let (server, address) = limited_server("trap '' XFSZ; ulimit -f 0", chapter);
        assert_serves_newcomers(chapter, address);
        assert!(server.terminate().assert_ok().stdout.contains("cut short"), "{chapter}");
    }
}

#[test]
fn a_server_goes_on_when_its_folders_cannot_be_written() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let nowhere = file.path().join("nowhere");
    for chapter in all_chapters() {
        let (server, address) =
            Program::server(&format!("{chapter} --log-dir \"{0}\" --data-dir \"{0}\"", nowhere.display()));
        assert_serves_newcomers(chapter, address);
        assert!(server.terminate().assert_ok().stdout.contains("no log: cannot write"), "{chapter}");
    }
}

#[test]
fn every_client_reports_a_server_that_talks_nonsense_or_dies() {
    let (listener, mut random) = (TcpListener::bind("127.0.0.1:0").unwrap(), ChaCha8Rng::seed_from_u64(7));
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

/// Players come and go, politely and not, at every game's server at once.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "takes ten minutes: cargo test --release --test programs soak -- --ignored --nocapture"]
fn memory_and_descriptors_stay_flat_through_a_long_soak() {
    const MINUTES: u64 = 10;
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let servers: Vec<_> = games().map(|chapter| (chapter, Program::server(chapter))).collect();
    let (start, mut history, mut visits) = (Instant::now(), Vec::new(), 0);
    for minute in 1..=MINUTES {
        while start.elapsed().as_secs() < 60 * minute {
            let transport = TRANSPORTS[visits % 2];
            let visit = |(chapter, (_, address)): &(&str, (Program, SocketAddr))| {
                Program::start(&format!("{chapter} join {address} --bot --bots 4 --seconds 2 --transport {transport}"))
            };
            let mut visitors: Vec<_> = servers.iter().map(visit).collect();
            for (chapter, (_, address)) in &servers {
                pester_sockets(chapter, *address, &mut random);
            }
            visitors.iter_mut().for_each(|visitor| drop(visitor.wait_for("connected")));
            visits += 1;
            // Every third lot is killed.
            visitors.into_iter().filter(|_| visits % 3 != 0).for_each(|visitor| drop(visitor.finish().assert_ok()));
        }
        let figures: Vec<_> =
            servers.iter().map(|(_, (server, _))| (kilobytes(server, "VmRSS"), descriptors(server))).collect();
        println!("minute {minute}, {visits} lots of players; kB and descriptors: {figures:?}");
        history.push(figures);
    }
    for ((early, late), (chapter, (server, _))) in history[1].iter().zip(&history[9]).zip(&servers) {
        assert!(late.0 < early.0 + 1_000, "{chapter} grew from {} to {} kB", early.0, late.0);
        common::eventually(|| descriptors(server) <= early.1);
    }
}
