//! Chapter 5: what each switch does, in simulation, and the program through pipes and on a terminal.

use std::time::Duration;

use socketlab::app::{Bot, GameClient};
use socketlab::games::reliable::bot::ReliableBot;
use socketlab::games::reliable::client::ReliableClient;
use socketlab::games::reliable::protocol::{Reliable, Report, ToClient, ToServer};
use socketlab::games::reliable::results::Figures;
use socketlab::games::reliable::screen::ReliableScreen;
use socketlab::games::reliable::server::ReliableServer;
use socketlab::multiplayer::Ending;
use socketlab::transport::TransportKind::{Tcp, Udp};

use crate::common::{self, Playtest, Program, Pty};

const LOSSY: &str = "delay=50ms,loss=10%";

/// A player who has just turned on the named switches.
fn bench(link: &str, switches: &str) -> Playtest<Reliable> {
    let mut sim = Playtest::<Reliable>::new(ReliableServer::default(), link.parse().unwrap(), 1);
    sim.join("Ann", Udp, ReliableClient::new(true), None);
    assert!(sim.run_until(Duration::from_secs(10), |sim| sim.seats()[0].is_playing()));
    for name in switches.split_whitespace() {
        let seat = sim.seat_mut(0);
        seat.client.line(&format!("{name} on"), &mut seat.net).unwrap();
    }
    sim
}

fn figures(link: &str, switches: &str) -> Figures {
    let mut sim = bench(link, switches);
    sim.run_for(Duration::from_secs(25));
    sim.client(0).results.figures().pop().unwrap()
}

#[test]
fn with_every_switch_off_messages_are_lost_and_never_late() {
    let none = figures(LOSSY, "");
    assert!((7.0..13.0).contains(&none.lost_percent) && none.p99_ms.round() == 50.0, "{none}");
}

#[test]
fn resending_loses_nothing_and_ordering_makes_the_rest_wait() {
    let (resend, order) = (figures(LOSSY, "resend"), figures(LOSSY, "resend order"));
    assert!(resend.lost_percent == 0.0 && resend.out_of_order_percent > 5.0, "{resend}");
    assert!(resend.p50_ms.round() == 50.0 && resend.p99_ms > 150.0, "{resend}");
    assert!(order.lost_percent == 0.0 && order.out_of_order_percent == 0.0 && order.p50_ms > 70.0, "{order}");
}

#[test]
fn repeating_buys_the_delay_back_with_bytes() {
    let (all, alone) = (figures(LOSSY, "resend order repeat"), figures(LOSSY, "repeat"));
    assert!(all.lost_percent == 0.0 && all.p99_ms < 90.0 && all.bytes_per_message > 200, "{all}");
    assert!(alone.lost_percent < 1.0, "{alone}");
}

#[test]
fn parity_is_as_quick_as_repeating_for_fewer_bytes_and_the_replay_shows_a_rebuild() {
    let (repeat, parity) = (figures(LOSSY, "resend order repeat"), figures(LOSSY, "resend order parity"));
    assert!(parity.lost_percent == 0.0 && parity.p99_ms < 105.0, "{parity}");
    assert!(parity.bytes_per_message + 30 < repeat.bytes_per_message, "{parity} {repeat}");
    assert!(figures(LOSSY, "parity").lost_percent < 1.0);

    let (mut sim, mut screen, mut seen) =
        (bench(LOSSY, "resend order parity"), ReliableScreen::default(), String::new());
    for _ in 0..200 {
        sim.run_for(Duration::from_millis(200));
        seen += &common::draw(&mut screen, &sim, 80, 16);
    }
    assert!([" sums ", "rebuilds", "'s sums − ["].iter().all(|text| seen.contains(text)));
    common::draw_at_every_size(&mut screen, &sim);
}

#[test]
fn ordering_without_resending_still_loses_messages_and_does_not_stall() {
    let order = figures(LOSSY, "order");
    assert!(order.messages == 1000 && order.lost_percent > 5.0 && order.out_of_order_percent == 0.0, "{order}");
}

#[test]
fn the_bot_tries_five_settings_and_survives_an_awful_link_over_either_transport() {
    for transport in [Udp, Tcp] {
        let mut sim = Playtest::<Reliable>::new(ReliableServer::default(), "awful".parse().unwrap(), 1);
        sim.join("Bot", transport, ReliableClient::new(true), Some(Box::new(ReliableBot::new(0))));
        sim.run_for(Duration::from_secs(45));
        assert!(sim.seats()[0].is_playing());
        assert!(transport == Tcp || sim.client(0).results.figures().len() == 5);
    }
}

#[test]
fn the_replay_shows_a_packet_lost_its_message_resent_and_the_window_filling() {
    let (mut sim, mut screen) = (bench(LOSSY, "resend order"), ReliableScreen::default());
    let mut seen = String::new();
    for _ in 0..200 {
        sim.run_for(Duration::from_millis(200));
        seen += &common::draw(&mut screen, &sim, 80, 16);
    }
    for text in ["✗", "acked", "must hold it", " held ", "window: empty", "delivers"] {
        assert!(seen.contains(text), "{text}");
    }
    assert!(seen.lines().any(|line| line.contains("resend") && line.contains('#')));
    common::draw_at_every_size(&mut screen, &sim);
}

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

#[test]
fn lines_set_the_switches_and_the_summary_has_their_figures() {
    let mut program = Program::start("ch05 solo --json");
    program.type_line("sideways on");
    program.wait_for("refused: type resend, order, repeat or parity");
    program.type_line("resend on");
    program.wait_for("resend: ");
    let summary = program.finish().assert_ok().json();
    assert_eq!(summary["settings"].as_array().unwrap().last().unwrap()["switches"], "resend");
}

#[test]
fn keys_flip_the_switches_on_a_terminal() {
    if common::skip_without_screens() {
        return;
    }
    let mut terminal = Pty::start("ch05 solo --wire model");
    terminal.wait_for("delivers");
    terminal.press("13");
    assert!(terminal.wait_for("resend+repeat  ").contains("order off"));
    terminal.press(" ");
    terminal.wait_for("paused");
    terminal.press("q");
    assert_eq!(terminal.finish(), 0);
}
