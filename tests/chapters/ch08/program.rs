//! The program, through pipes and on a terminal.

use crate::common::{self, Program, Pty};

#[test]
fn plain_lines_fly_and_a_crash_is_in_the_log() {
    let mut ann = Program::start("ch08 solo --json");
    for line in ["tap down", "start", "tap up"] {
        ann.type_line(line);
    }
    ann.wait_for("crashed at x=19");
    let ann = ann.finish().assert_ok();
    assert!(ann.stdout.contains("refused: the actions are") && ann.log().contains("server crash player=1"));
    assert_eq!(ann.json()["flight"]["crashes"], 1);
}

#[test]
fn keys_fly_it_on_a_terminal_that_reports_no_releases() {
    if common::skip_without_screens() {
        return;
    }
    let mut ann = Pty::start("ch08 host --port 0");
    ann.wait_for("Keep tapping ↑");
    ann.press("t");
    ann.wait_for("Nobody has reached the dog yet.");
    ann.press("\r\x1b[A");
    ann.wait_until(|screen| screen.contains("00:01:") && screen.contains("server ◁△▷") && screen.contains("ms late"));
    ann.press("q");
    assert_eq!(ann.finish(), 0);
}
