//! Which path two homes find, in simulation.

use std::time::Duration;

use socketlab::games::neighbourhood::model::Neighbourhood;
use socketlab::link::RouterKind::{self, *};
use socketlab::link::{MAPPING_LASTS, Router};
use socketlab::meet::PeerPath;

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
            for &home in forgetful {
                model.sim.with_router(model.homes[home], Router::forget);
            }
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
