//! The program, through pipes and on a terminal.

use crate::common::{self, Program, Pty};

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
