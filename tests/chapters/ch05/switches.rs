//! What each switch does to loss, delay and bytes.

use std::time::Duration;

use socketlab::app::Bot;
use socketlab::games::reliable::bot::ReliableBot;
use socketlab::games::reliable::client::ReliableClient;
use socketlab::games::reliable::protocol::Reliable;
use socketlab::games::reliable::screen::ReliableScreen;
use socketlab::games::reliable::server::ReliableServer;
use socketlab::transport::TransportKind::{Tcp, Udp};

use super::{LOSSY, bench, figures};
use crate::common::{self, Playtest};

#[test]
fn with_every_switch_off_messages_are_lost_and_never_late() {
    let none = figures(LOSSY, "");
    assert!((7.0..13.0).contains(&none.lost_percent) && none.p99_ms.round() == 50.0, "{none}");
}

#[test]
fn resending_loses_nothing_and_ordering_makes_the_rest_wait() {
    let resend = figures(LOSSY, "resend");
    let order = figures(LOSSY, "resend order");
    assert!(resend.lost_percent == 0.0 && resend.out_of_order_percent > 5.0, "{resend}");
    assert!(resend.p50_ms.round() == 50.0 && resend.p99_ms > 150.0, "{resend}");
    assert!(order.lost_percent == 0.0 && order.out_of_order_percent == 0.0 && order.p50_ms > 70.0, "{order}");
}

#[test]
fn repeating_buys_the_delay_back_with_bytes() {
    let all = figures(LOSSY, "resend order repeat");
    let alone = figures(LOSSY, "repeat");
    assert!(all.lost_percent == 0.0 && all.p99_ms < 90.0 && all.bytes_per_message > 200, "{all}");
    assert!(alone.lost_percent < 1.0, "{alone}");
}

#[test]
fn parity_is_as_quick_as_repeating_for_fewer_bytes_and_the_replay_shows_a_rebuild() {
    let repeat = figures(LOSSY, "resend order repeat");
    let parity = figures(LOSSY, "resend order parity");
    assert!(parity.lost_percent == 0.0 && parity.p99_ms < 105.0, "{parity}");
    assert!(parity.bytes_per_message + 30 < repeat.bytes_per_message, "{parity} {repeat}");
    assert!(figures(LOSSY, "parity").lost_percent < 1.0);

    let mut sim = bench(LOSSY, "resend order parity");
    let mut screen = ReliableScreen::default();
    let mut seen = String::new();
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
