//! The command line that every chapter shares: roles, plain mode, logs and exit statuses.

use std::net::{TcpListener, UdpSocket};

use socketlab::chapters;

use crate::common::{self, Program, RawClient};

#[test]
fn with_no_role_and_no_terminal_every_chapter_plays_itself_and_names_its_log() {
    let runs = chapters::ALL.map(|(info, _)| (info, Program::start(&format!("{} --json --seconds 2", info.id()))));
    for (info, run) in runs {
        let run = run.finish().assert_ok();
        let first_line = if info.has_simulated_solo() { "a model: " } else { "listening on 127.0.0.1:" };
        assert!(run.stdout.starts_with(first_line), "{}", run.stdout);
        assert_eq!((&run.json()["chapter"], &run.json()["role"]), (&info.binary.into(), &"solo".into()));
        assert!(run.log().contains(&format!("run start chapter={} role=solo", info.binary)));
        assert_eq!(std::fs::read_dir(run.folder.path().join("logs").join(info.binary)).unwrap().count(), 1);
    }
}

#[test]
fn wrong_usage_exits_with_2_and_names_the_mistake() {
    for (words, complaint) in [
        ("ch03 dance", "dance"),
        ("ch03 solo --link delay=fast", "delay"),
        ("ch03 solo --name a,b", "a name is 1 to 16"),
        ("ch03 solo --seconds 0", "above 0"),
        ("ch03 join host:99999", "is not a port"),
        ("ch03 server --lan --bind ::1", "cannot be used with"),
        ("ch99", "ch99"),
        ("ch01 solo --transport udp", "bare tcp"),
        ("ch01 solo --timeout 5", "chapter 3 on"),
        ("ch03 solo --timeout soon", "or 0 to keep"),
        ("ch03 host --link lan --wire kernel", "only `solo`"),
    ] {
        let run = Program::start(words).finish();
        assert!(run.code == Some(2) && run.stderr.contains(complaint), "{words}: {}", run.stderr);
    }
}

#[test]
fn a_port_in_use_is_named_with_the_remedy() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    for words in ["ch01 server", "ch03 host", "ch03 server --link wifi"] {
        let run =
            Program::start(&format!("{words} --port {port}")).finish().assert_failed("Another program has that port");
        assert_eq!(run.stderr.lines().count(), 1);
    }
}

#[test]
fn a_failed_join_names_the_likely_causes() {
    let (_reserved, address) = common::closed_port();
    for words in ["ch01 join", "ch01 --link wifi join", "ch03 join", "ch03 --link wifi join"] {
        let run = Program::start(&format!("{words} {address} --bot")).finish();
        assert!(!run.stdout.contains("connected"), "{words}");
        // Nothing hides a port of this machine.
        assert!(!run.assert_failed("Is a server running").stderr.contains("firewall"), "{words}");
    }
}

#[test]
fn a_client_that_was_never_admitted_has_failed_even_under_seconds() {
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let words = format!("ch03 join {} --transport udp --seconds 0.5 --json", silent.local_addr().unwrap());
    assert_eq!(Program::start(&words).finish().assert_failed("before it answered").json()["client"]["admitted"], false);
}

#[test]
fn links_at_both_ends_add_up() {
    let (_server, address) = Program::server("ch03 --link delay=30ms");
    for transport in ["tcp", "udp"] {
        let mut client =
            Program::start(&format!("ch03 join {address} --link delay=20ms --transport {transport} --json"));
        for line in ["one", "two", "three"] {
            client.type_line(line);
            client.wait_for(line);
        }
        let summary = client.finish().assert_ok().json();
        assert!(
            summary["wire"] == "model" && summary["client"]["round_trip_ms"].as_f64().unwrap() >= 100.0,
            "{summary}"
        );
    }
}

#[test]
fn a_signal_is_a_tidy_end_in_every_role() {
    for words in ["ch01 server --port 0", "ch02 host --port 0", "ch03 server --port 0", "ch03 solo --link lan"] {
        let ways: &[fn(&Program)] = &[
            Program::ask_to_stop,
            #[cfg(unix)]
            |run| run.signal("INT"),
        ];
        for stop in ways {
            let mut run = Program::start(&format!("{words} --json"));
            run.address();
            stop(&run);
            run.wait_for("log: ");
            assert!(run.finish().assert_ok().log().contains("run stop"), "{words}");
        }
    }
}

#[test]
fn the_tour_runs_every_chapter_and_then_a_comparison() {
    let tour = Program::start("").finish().assert_ok();
    for (info, _) in chapters::ALL {
        let line = tour.stdout.lines().find(|line| line.starts_with(info.binary)).unwrap();
        assert!(tour.folder.path().join(line.split_once("log: ").unwrap().1).is_file());
    }
    assert!(tour.stdout.contains("udp-reliable"));
}

#[test]
fn a_server_prints_only_the_comings_and_goings_that_happened() {
    let (mut server, address) = Program::server("ch04 --timeout 0");
    let mut players: Vec<_> = (0..210).map(|number| RawClient::join(address, "ch04", &format!("p{number}"))).collect();
    server.wait_for("p209 joined");
    for number in [205, 0] {
        drop(players.remove(number));
        assert_eq!(server.wait_for(""), format!("p{number} left"));
    }
}
