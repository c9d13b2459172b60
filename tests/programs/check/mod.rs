//! `socketlab check` passes right servers, and catches each classic mistake with the check that explains it.

mod chat;
mod framed;
mod mistakes;
mod referee;
mod servers;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::process::Command;
use std::sync::Mutex;

use mistakes::{IN_BOTH, IN_CHAT, IN_REFEREE};
use servers::Mistake::{self, *};

use crate::common::{self, Program};

/// Returns the ids of the checks that failed.
fn failures(subject: &str, address: SocketAddr, options: &str) -> Vec<String> {
    let run = Program::start(&format!("check {subject} {address} --json {options}")).finish();
    let checks = run.json()["checks"].as_array().unwrap().clone();
    let failed: Vec<_> = checks.iter().filter(|check| check["passed"] == false && check["skipped"] == false).collect();
    assert_eq!(run.code, Some(i32::from(!failed.is_empty())));
    for detail in failed.iter().map(|check| check["detail"].as_str().unwrap()) {
        println!("{subject}: {detail}");
        assert!(["sent:", "expected:", "came:"].iter().all(|part| detail.contains(part)), "{detail}");
        let page = detail.split_once("lesson:").unwrap().1.split(':').next().unwrap().trim();
        assert!(std::path::Path::new(page).is_file(), "{page}");
    }
    failed.iter().map(|check| check["id"].as_str().unwrap().to_owned()).collect()
}

/// Runs the cases side by side, since most of them wait for a timeout.
fn assert_catches(subject: &str, start: fn(Option<Mistake>) -> SocketAddr, cases: &[(Mistake, &str)]) {
    std::thread::scope(|scope| {
        for &(mistake, id) in cases {
            scope.spawn(move || {
                let only = format!("--only {id}");
                assert_eq!(failures(subject, start(Some(mistake)), &only), [id], "{mistake:?}");
                assert_eq!(failures(subject, start(None), &only), [""; 0], "without {mistake:?}");
            });
        }
    });
}

#[test]
fn the_projects_own_servers_pass() {
    std::thread::scope(|scope| {
        for chapter in ["ch01", "ch02", "ch03", "ch04"] {
            scope.spawn(move || {
                let (_server, address) = Program::server(chapter);
                assert_eq!(failures(chapter, address, ""), [""; 0], "{chapter}");
            });
        }
        assert_eq!(failures("stop-and-wait", servers::stop_and_wait(None), ""), [""; 0]);
    });
}

#[test]
fn with_no_server_it_says_so_once() {
    let (_reserved, address) = common::closed_port();
    let run = Program::start(&format!("check ch03 {address}")).finish().assert_failed("1 failed, so");
    assert_eq!(run.stdout.matches("Is the server running?").count(), 1);
}

#[test]
fn a_secure_server_is_named_as_one() {
    let (_server, address) = Program::server("ch03 --secure");
    let run = Program::start(&format!("check ch03 {address}")).finish().assert_failed("1 failed, so");
    assert!(run.stdout.contains("this server is secure") && run.stdout.contains("12-secure.md"), "{}", run.stdout);
}

#[test]
fn it_catches_tcp_echo_mistakes() {
    let cases = [
        (ReadsOnce, "split-writes"),
        (DecodesText, "any-bytes"),
        (OneAtATime, "several-clients"),
        (NeverCloses, "half-close"),
        (DiesOfAnError, "reset"),
    ];
    assert_catches("ch01", servers::tcp_echo, &cases);
}

#[test]
fn it_catches_a_dropped_short_write() {
    if common::skip_under_wine("a write under Wine is never short") {
        return;
    }
    assert_catches("ch01", servers::tcp_echo, &[(DropsShortWrites, "slow-reader")]);
}

#[test]
fn it_catches_udp_echo_mistakes() {
    let cases = [
        (SmallBuffer, "largest"),
        (TakesEmptyForEnd, "empty"),
        (OneAtATime, "several-clients"),
        (DecodesText, "any-bytes"),
    ];
    assert_catches("ch02", servers::udp_echo, &cases);
}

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
    let (cases, wrong) = (Mutex::new(cases), Mutex::new(Vec::new()));
    let try_one = |(chapter, mistake, id): Case| {
        let failed = failures(chapter, framed_server(chapter, Some(mistake)), &options(id));
        wrong.lock().unwrap().extend((failed != [id]).then(|| format!("{chapter} {mistake:?}: {failed:?}, not {id}")));
    };
    let next = || cases.lock().unwrap().pop();
    std::thread::scope(|scope| {
        (0..at_a_time).for_each(|_| drop(scope.spawn(|| std::iter::from_fn(next).for_each(try_one))))
    });
    assert_eq!(wrong.into_inner().unwrap(), [""; 0]);
}

#[test]
fn servers_written_from_the_wire_pages_pass() {
    std::thread::scope(|scope| {
        for (chapter, choice) in [("ch03", None), ("ch04", Some(mistakes::Mistake::OffersNoPings))] {
            scope
                .spawn(move || assert_eq!(failures(chapter, framed_server(chapter, choice), ""), [""; 0], "{chapter}"));
        }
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
    use mistakes::Mistake::{DiesOfNonsense, GhostInWaitingSlot, NeverCloses, ReadIsMessage};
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
    cases
        .iter_mut()
        .filter(|case| case.1 == mistakes::Mistake::ListsTheDeparted)
        .for_each(|case| case.2 = "several-clients");
    assert_names_each(cases, 8, |_| String::new());
}

#[test]
fn it_catches_stop_and_wait_mistakes() {
    let cases = [
        (NeverResends, "resend"),
        (NeverResends, "lossy"),
        (BelievesClients, "stale-ack"),
        (Restarts, "repeated-get"),
        (NeverCloses, "gives-up"),
    ];
    assert_catches("stop-and-wait", servers::stop_and_wait, &cases);
}

#[test]
fn the_python_client_talks_to_the_real_server() {
    if !Command::new("python3").arg("--version").output().is_ok_and(|output| output.status.success()) {
        assert!(std::env::var_os("CI").is_none() || cfg!(windows), "CI must have python3");
        return common::skip("there is no python3");
    }
    let mut ann = Program::start("ch03 host --port 0 --name Ann");
    let port = ann.address().port().to_string();
    ann.wait_for("you joined");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/chat_client.py");
    let mut python = Program::spawn(Command::new("python3").args(["-X", "utf8", script, "Py", "127.0.0.1", &port]));
    python.wait_for("here: Ann, Py");
    python.type_line("héllo 🐍");
    ann.wait_for("Py: héllo 🐍");
    ann.type_line("hello, snake");
    python.wait_for("Ann: hello, snake");
    python.finish().assert_ok();
    ann.wait_for("Py left");
}
