//! Chapter 13: meeting through home routers, in simulation and on loopback.

use std::time::Duration;

use socketlab::games::neighbourhood::model::Neighbourhood;
use socketlab::link::RouterKind::{self, *};
use socketlab::link::{MAPPING_LASTS, Router, TurnedAway};
use socketlab::meet::PeerPath;
use socketlab::multiplayer::Code;

use crate::common::{self, Program, Pty};

const SECOND: Duration = Duration::from_secs(1);
const BAD_LINK: &str = "delay=50ms,loss=5%";

fn meet(routers: &[RouterKind], seed: u64) -> Neighbourhood {
    let mut model = Neighbourhood::new(routers, BAD_LINK.parse().unwrap(), seed, "Bo".parse().unwrap(), false).unwrap();
    model.sim.take_passages();
    model.run_for(3 * SECOND).unwrap();
    assert!(model.you().was_admitted, "{routers:?} with seed {seed}");
    model.run_for(SECOND).unwrap();
    model
}

fn paths(model: &Neighbourhood) -> [&'static str; 2] {
    model
        .vias
        .each_ref()
        .map(|via| via.path().filter(|&path| path != PeerPath::Punching).map_or("none", PeerPath::word))
}

#[track_caller]
fn assert_chats(model: &mut Neighbourhood, text: &str) {
    let you = model.you_mut();
    you.client.say(text, &mut you.net).unwrap();
    model.run_for(8 * SECOND).unwrap();
    assert!(model.you().client.history.iter().any(|entry| entry.text == text), "{:?}", model.you().net.ending());
}

#[test]
fn all_25_pairs_connect_within_3_s_and_only_three_need_the_relay() {
    for (pair, seed) in RouterKind::ALL
        .into_iter()
        .flat_map(|a| RouterKind::ALL.map(|b| [a, b]))
        .flat_map(|pair| (0..4).map(move |seed| (pair, seed)))
    {
        let needs_relay = matches!(pair, [Symmetric, Symmetric | PortRestricted] | [PortRestricted, Symmetric]);
        let mut model = meet(&pair, seed);
        assert_eq!(paths(&model), [if needs_relay { "relay" } else { "direct" }; 2], "{pair:?} with seed {seed}");
        // What is said to be direct needs no rendezvous.
        model.rendezvous.take_if(|_| !needs_relay);
        assert_chats(&mut model, "hello");
    }
}

#[test]
fn two_players_behind_one_router_take_their_private_addresses() {
    for kind in [PortRestricted, Symmetric] {
        let model = meet(&[kind], 1);
        assert!(
            matches!(model.vias[1].path(), Some(PeerPath::Direct(address)) if address.to_string().starts_with("192.168."))
        );
    }
}

#[test]
fn a_game_survives_either_router_forgetting_and_finds_its_way_again() {
    for (pair, path) in
        [([PortRestricted; 2], "direct"), ([Symmetric, Restricted], "direct"), ([Symmetric; 2], "relay")]
    {
        let mut model = meet(&pair, 2);
        for (round, forgetful) in [&[0][..], &[1], &[0, 1], &[1], &[0]].into_iter().enumerate() {
            forgetful.iter().for_each(|&home| model.sim.with_router(model.homes[home], Router::forget));
            assert_chats(&mut model, &format!("round {round}"));
            assert_eq!(paths(&model), [path; 2], "{pair:?} in round {round}");
        }
    }
}

#[test]
fn keep_alives_hold_the_mappings_and_a_direct_game_outlives_the_rendezvous() {
    let mut model = meet(&[PortRestricted; 2], 3);
    let path = model.vias[1].path();
    model.rendezvous = Option::None;
    model.run_for(4 * MAPPING_LASTS).unwrap();
    assert_chats(&mut model, "still here");
    assert_eq!(model.vias[1].path(), path);

    let mut model = meet(&[Symmetric; 2], 3);
    model.rendezvous = Option::None;
    model.run_for(15 * SECOND).unwrap();
    assert_eq!(model.you().net.ending().unwrap().to_string(), "the rendezvous does not answer");
}

#[test]
fn a_guest_who_leaves_is_probed_no_more_and_is_not_said_to_need_the_relay() {
    let mut model = meet(&[PortRestricted; 2], 5);
    model.you_mut().net.leave();
    model.run_for(2 * SECOND).unwrap();
    model.sim.take_passages();
    model.run_for(10 * SECOND).unwrap();
    assert_eq!(paths(&model)[0], "direct");
    assert!(model.sim.take_passages().iter().all(|passage| [passage.from.port(), passage.to.port()].contains(&3478)));
}

#[test]
fn probes_that_find_no_hole_stop_and_nothing_that_crosses_shows_a_private_address_or_a_name() {
    let mut model = meet(&[Symmetric; 2], 4);
    model.run_for(60 * SECOND).unwrap();
    let passages = model.sim.take_passages();
    assert!((20..=42).contains(&passages.iter().filter(|passage| passage.fate.is_err()).count()));
    for secret in [&[192, 168, 1][..], b"\"Bo\"", b"chapter"] {
        assert!(passages.iter().all(|passage| !passage.datagram.windows(secret.len()).any(|bytes| bytes == secret)));
    }
}

#[test]
fn each_kind_of_router_maps_filters_and_forgets_as_its_name_says() {
    let [inside, first, its_other_port, second] =
        ["192.168.1.2:1", "203.0.113.8:1", "203.0.113.8:2", "203.0.113.9:1"].map(|text| text.parse().unwrap());
    for (kind, lets_in, keeps_port) in [
        (FullCone, [true, true, true], true),
        (Restricted, [true, true, false], true),
        (PortRestricted, [true, false, false], true),
        (Symmetric, [true, false, false], false),
    ] {
        let (mut router, now) = (Router::new(kind, "203.0.113.1".parse().unwrap()), std::time::Instant::now());
        let public = router.send(inside, first, now);
        assert_eq!(
            [first, its_other_port, second].map(|from| router.receive(from, public, now) == Ok(inside)),
            lets_in
        );
        assert_eq!(router.send(inside, second, now) == public, keeps_port, "{kind}");
        assert_eq!(router.receive(first, public, now + MAPPING_LASTS), Err(TurnedAway::NoMapping));
    }
}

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
    let ((_rendezvous, via), [code, other]) = (rendezvous(), [(); 2].map(|()| Code::random()));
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

#[test]
fn solo_says_that_it_is_a_model_and_which_path_it_found() {
    for (routers, path) in [("symmetric,restricted", "direct"), ("port-restricted,symmetric", "relay")] {
        let mut solo = Program::start(&format!("ch13 solo --routers {routers} --name Bo --json"));
        solo.type_line("hello");
        let run = solo.finish().assert_ok();
        assert!(run.stdout.starts_with("a model") && run.stdout.contains("Bo: hello"), "{}", run.stdout);
        assert!(run.json()["path"] == path && run.log().contains("turned away"), "{}", run.stdout);
    }
    if !common::skip_without_screens() {
        let mut screen = Pty::start("ch13 solo --link delay=2ms");
        screen.wait_for("path direct");
        screen.press("/routers symmetric,symmetric\r");
        screen.wait_for("path relay: the routers let no probe through");
        screen.press("/quit\r");
        assert_eq!(screen.finish(), 0);
    }
}
