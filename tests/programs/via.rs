//! `--via` in every chapter, with a real rendezvous on loopback.

use socketlab::multiplayer::Code;

use crate::common::{self, Program};

fn rendezvous() -> (Program, std::net::SocketAddr) {
    let mut rendezvous = Program::start("rendezvous --port 0 --json");
    let address = rendezvous.address();
    (rendezvous, address)
}

#[test]
fn every_chapter_meets_through_a_rendezvous_with_several_guests() {
    let (rendezvous, via) = rendezvous();
    for (info, _) in socketlab::chapters::ALL.into_iter().filter(|(info, _)| !info.is_bare()) {
        let mut host = Program::start(&format!("{} host --bot --port 0 --via {via} --json", info.id()));
        let line = host.wait_for("others can join with: ");
        let words = line.split_once(&format!("{} ", info.binary)).unwrap().1;
        assert!(words.starts_with(&format!("join --via {via} --code ")), "{line}");
        let mut guests = [(); 2].map(|()| Program::start(&format!("{} {words} --json", info.id())));
        for guest in &mut guests {
            guest.wait_for_all(&["connected", "path direct"]);
        }
        for run in guests.map(Program::finish).into_iter().chain([host.terminate()]).map(common::Finished::assert_ok) {
            assert!(run.json()["path"] == "direct" && run.json()["secure"] == true, "{}", run.stdout);
            assert!(run.log().contains(" path=direct why=") && !run.log().contains(words.rsplit(' ').next().unwrap()));
        }
    }
    assert!(rendezvous.terminate().assert_ok().json()["relayed_bytes"].as_u64() > Some(0));
}

#[test]
fn each_reason_that_there_is_no_meeting_has_its_own_message() {
    let (_rendezvous, via) = rendezvous();
    let [code, other] = [(); 2].map(|()| Code::random());
    let silent = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let down = silent.local_addr().unwrap();
    let mut host = Program::start(&format!("ch03 server --port 0 --via {via} --code {code}"));
    host.wait_for("taken us in");
    let mut usurper = Program::start(&format!("ch03 server --port 0 --via {via} --code {code}"));
    usurper.wait_for("another host has a room");
    usurper.terminate().assert_failed("no room was opened");
    host.terminate().assert_ok();
    let runs = [
        (format!("ch03 join --via {via} --code {code}"), 1, "has left"),
        (format!("ch03 join --via {via} --code {other}"), 1, "no room with this code"),
        (format!("ch03 join --via {down} --code {code}"), 1, "the rendezvous does not answer"),
        (format!("ch03 server --port 0 --via {down} --seconds 5"), 1, "the rendezvous does not answer"),
        (format!("ch03 join --via {via}"), 2, "--code"),
        (format!("ch03 join --via {via} --code {code} --transport tcp"), 2, "UDP alone"),
        (format!("ch03 host --via {via} --link wifi"), 2, "no --link"),
        (format!("ch03 solo --via {via}"), 2, "ch13-meet solo"),
        (format!("ch03 solo --via {via} --link wifi"), 2, "ch13-meet solo"),
        ("ch03 solo --code secret --link wifi".to_owned(), 2, "--code"),
        ("ch13 solo --wire kernel".to_owned(), 2, "a model of routers"),
        ("ch13 solo --routers cone,none".to_owned(), 2, "full-cone"),
    ];
    for (run, words, status, cause) in runs.map(|(words, status, cause)| (Program::start(&words), words, status, cause))
    {
        let run = run.finish();
        assert!(run.code == Some(status) && run.stderr.contains(cause), "{words}: {}", run.stderr);
    }
}
