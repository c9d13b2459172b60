//! The replay, drawn in memory.

use std::time::Duration;

use socketlab::games::reliable::screen::ReliableScreen;

use super::{LOSSY, bench};
use crate::common;

#[test]
fn the_replay_shows_a_packet_lost_its_message_resent_and_the_window_filling() {
    let mut sim = bench(LOSSY, "resend order");
    let mut screen = ReliableScreen::default();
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
