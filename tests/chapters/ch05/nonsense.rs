//! Each end against messages that are well-formed and senseless.

use std::time::Duration;

use socketlab::games::reliable::protocol::{Report, ToClient, ToServer};
use socketlab::games::reliable::screen::ReliableScreen;
use socketlab::multiplayer::Ending;

use super::bench;
use crate::common;

#[test]
fn a_player_who_sends_junk_to_the_bench_is_told_so() {
    let mut sim = bench("perfect", "");
    sim.seat_mut(0).net.send(&ToServer::Datagram(b"junk".to_vec()));
    sim.run_for(Duration::from_secs(1));
    assert!(
        matches!(sim.seats()[0].net.ending(), Some(Ending::Goodbye(reason)) if reason.contains("broke the protocol"))
    );
}

#[test]
fn absurd_reports_do_not_break_the_client_or_its_screen() {
    let mut sim = bench("delay=10ms", "");
    sim.run_for(Duration::from_secs(1));
    for (packet, number) in [0, 1, 55, u64::MAX].into_iter().flat_map(|packet| [(packet, 0), (packet, u64::MAX)]) {
        let numbers = vec![number, u64::MAX - number];
        let report = Report {
            packet,
            at_us: number,
            delivered: numbers.clone(),
            waiting_for: number,
            held: numbers.clone(),
            rebuilt: numbers,
        };
        let seat = sim.seat_mut(0);
        seat.client.on_message(ToClient::Report(report), &mut seat.net);
        assert!(common::draw(&mut ReliableScreen::default(), &sim, 80, 16).contains("window"));
    }
}
