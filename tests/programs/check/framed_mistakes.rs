//! Mistakes in servers of framed JSON: the chat, and tic-tac-toe.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::Mutex;

use super::mistakes::{IN_BOTH, IN_CHAT, IN_REFEREE};
use super::{chat, failures, framed, mistakes, referee};
use crate::common::{self, Program};

type Case = (&'static str, mistakes::Mistake, &'static str);

fn framed_server(chapter: &str, mistake: Option<mistakes::Mistake>) -> SocketAddr {
    if chapter == "ch03" { framed::serve::<chat::Room>(mistake) } else { framed::serve::<referee::Referee>(mistake) }
}

fn framed_cases() -> Vec<Case> {
    let lists = [("ch03", IN_BOTH), ("ch03", IN_CHAT), ("ch04", IN_BOTH), ("ch04", IN_REFEREE)];
    lists.iter().flat_map(|&(chapter, list)| list.iter().map(move |&(mistake, id)| (chapter, mistake, id))).collect()
}

/// Takes the cases from the end, so many at a time. Each must fail its own check and no other.
fn assert_names_each(cases: Vec<Case>, at_a_time: usize, options: fn(&str) -> String) {
    let waiting = Mutex::new(cases);
    let next = || waiting.lock().unwrap().pop();
    let wrong = Mutex::new(Vec::new());
    common::side_by_side(0..at_a_time, |_| {
        while let Some((chapter, mistake, id)) = next() {
            let failed = failures(chapter, framed_server(chapter, Some(mistake)), &options(id));
            if failed != [id] {
                wrong.lock().unwrap().push(format!("{chapter} {mistake:?}: {failed:?}, not {id}"));
            }
        }
    });
    assert_eq!(wrong.into_inner().unwrap(), [""; 0]);
}

#[test]
fn servers_written_from_the_wire_pages_pass() {
    let servers = [("ch03", None), ("ch04", Some(mistakes::Mistake::OffersNoPings))];
    common::side_by_side(servers, |(chapter, choice)| {
        assert_eq!(failures(chapter, framed_server(chapter, choice), ""), [""; 0], "{chapter}");
    });
}

#[test]
fn it_catches_each_mistake_in_chat_and_tic_tac_toe() {
    let mut cases = framed_cases();
    if common::skip_under_wine("a write under Wine never waits, and a reset may read as an end of stream") {
        cases.retain(|(_, _, id)| !["slow-reader", "departures"].contains(id));
    }
    // Those that wait for a timer start first.
    cases.sort_by_key(|(_, _, id)| ["-peer", "clock", "timeout", "random-cell"].iter().any(|end| id.ends_with(end)));
    assert_names_each(cases, 30, |id| format!("--only {id}"));
}

#[test]
fn every_check_of_chat_and_tic_tac_toe_has_a_mistake_that_it_catches() {
    let (_reserved, address) = common::closed_port();
    for chapter in ["ch03", "ch04"] {
        let report = Program::start(&format!("check {chapter} {address} --json")).finish().json();
        let ids =
            BTreeSet::from_iter(report["checks"].as_array().unwrap().iter().map(|check| check["id"].as_str().unwrap()));
        assert_eq!(ids, framed_cases().iter().filter(|case| case.0 == chapter).map(|case| case.2).collect());
    }
}

#[test]
fn a_fault_that_spoils_later_checks_is_the_only_one_named() {
    use super::mistakes::Mistake::{DiesOfNonsense, GhostInWaitingSlot, NeverCloses, ReadIsMessage};
    let mut cases = framed_cases();
    cases.retain(|case| [GhostInWaitingSlot, DiesOfNonsense, NeverCloses, ReadIsMessage].contains(&case.1));
    assert_names_each(cases, 4, |_| String::new());
}

#[test]
#[ignore = "it takes about five minutes"]
fn a_whole_run_names_each_mistake_once() {
    let mut cases = framed_cases();
    // In a whole run, `last-answer` has named that one already.
    cases.retain(|case| *case != ("ch03", mistakes::Mistake::DropsLastMessage, "half-close"));
    // Earlier checks have had members, so the first list that is read gives this one away.
    for (_, mistake, id) in &mut cases {
        if *mistake == mistakes::Mistake::ListsTheDeparted {
            *id = "several-clients";
        }
    }
    assert_names_each(cases, 8, |_| String::new());
}
