//! The program, through pipes and on a terminal.

use super::SECOND;
use crate::common::{self, Program, Pty};

#[test]
fn the_summary_has_the_servers_figures() {
    let mut run = Program::start("ch10 solo --port 0 --bots 4 --room-size 8 --interest off --json");
    run.wait_for("bot-4 joined");
    let has_everyone = |_| {
        run.type_line("scores");
        std::thread::sleep(SECOND / 10);
        run.wait_for("scores: ").matches("bot-").count() == 4
    };
    assert!((0..600).any(has_everyone));
    let summary = run.finish().assert_ok().json();
    assert_eq!((summary["players"].as_u64(), summary["snapshots"].as_str()), (Some(5), Some("deltas")));
    for field in ["tick_hz", "tick_p99_ms", "bytes_per_player_tick"] {
        assert!(summary[field].as_f64().unwrap() > 0.0, "{field}");
    }
    assert!(summary["server_cpu_us_per_player_tick"].is_f64());
}

#[test]
fn a_key_changes_what_the_server_sends() {
    if common::skip_without_screens() {
        return;
    }
    let mut terminal = Pty::start("ch10 solo --port 0 --bots 9");
    terminal.wait_for("4● near");
    terminal.press("1");
    terminal.wait_until(|screen| screen.contains("1● full") && screen.contains("sent 10 of 10"));
    terminal.press("q");
    assert_eq!(terminal.finish(), 0);
}
