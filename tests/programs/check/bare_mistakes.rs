//! Mistakes in servers of bare bytes: the two echoes, and stop-and-wait.

use std::net::SocketAddr;

use super::servers::Mistake::{self, *};
use super::{failures, servers};
use crate::common;

/// Runs the cases side by side, since most of them wait for a timeout.
fn assert_catches(subject: &str, start: fn(Option<Mistake>) -> SocketAddr, cases: &[(Mistake, &str)]) {
    common::side_by_side(cases, |&(mistake, id)| {
        let only = format!("--only {id}");
        let with_and_without = [(Some(mistake), vec![id]), (None, vec![])];
        common::side_by_side(with_and_without, |(planted, expected)| {
            assert_eq!(failures(subject, start(planted), &only), expected, "{id} with {planted:?}");
        });
    });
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
