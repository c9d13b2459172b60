//! The program, through pipes and on a terminal.

use crate::common::{self, Program, Pty};

#[test]
fn solo_measures_a_view_over_each_transport() {
    let run = Program::start("ch06 solo --bot --json --seconds 3 --tick-rate 30 --link delay=40ms --wire model");
    let summary = run.finish().assert_ok().json();
    let views = summary["views"].as_array().unwrap();
    assert_eq!(views.iter().map(|view| &view["transport"]).collect::<Vec<_>>(), ["tcp", "udp"]);
    assert!(views.iter().all(|view| view["age_p99_ms"].as_f64().unwrap() >= 40.0), "no view is fresher than the link");
}

#[test]
fn a_click_walks_there_in_both_views() {
    if common::skip_without_screens() {
        return;
    }
    let mut screen = Pty::start("ch06 solo --bots 0 --wire model");
    screen.wait_until(|text| text.contains("TCP a watcher") && text.contains("UDP you"));
    screen.click(45, 13);
    screen.wait_until(|text| text.lines().skip(12).take(3).any(|line| line.matches("you").count() == 2));
    screen.press("i");
    screen.wait_for("interpolation is OFF");
}
