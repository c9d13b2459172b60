//! The program, through pipes and on a terminal.

use socketlab::games::tanks::rules::TICK;

use crate::common::{self, Program, Pty};

#[test]
fn plain_lines_drive_a_tank_over_real_sockets() {
    let (_server, address) = Program::server("ch09");
    let mut ann = Program::start(&format!("ch09 join {address} --name Ann --json"));
    ann.wait_for("connected");
    ann.type_line("where");
    let before = ann.wait_for("you are at");
    ann.type_line("dance");
    ann.wait_for("refused: the lines are forward");
    ann.type_line("left");
    let has_turned = |_| {
        ann.type_line("where");
        std::thread::sleep(TICK);
        ann.wait_for("you are at") != before
    };
    assert!((0..1000).any(has_turned));
    let _bo = Program::start(&format!("ch09 join {address} --name Bo --transport tcp"));
    ann.wait_for("Bo joined");
    assert_eq!(ann.finish().assert_ok().json()["corrections"], 0);
}

#[test]
fn keys_switch_techniques_and_views_on_a_terminal() {
    if common::skip_without_screens() {
        return;
    }
    let mut terminal = Pty::start("ch09 solo --port 0 --wire model");
    terminal.wait_for("rival");
    terminal.press("w4");
    terminal.wait_until(|screen| screen.contains("forward") && screen.contains("lag-compensation  off"));
    terminal.press("c");
    terminal.wait_for("clays counted");
    terminal.press("v");
    terminal.wait_for("rival's screen");
    terminal.press("q");
    assert_eq!(terminal.finish(), 0);
}
