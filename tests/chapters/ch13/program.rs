//! The program, through pipes and on a terminal.

use crate::common::{self, Program, Pty};

#[test]
fn solo_says_that_it_is_a_model_and_which_path_it_found() {
    let cases = [("symmetric,restricted", "direct"), ("port-restricted,symmetric", "relay")];
    common::side_by_side(cases, |(routers, path)| {
        let mut solo = Program::start(&format!("ch13 solo --routers {routers} --name Bo --json"));
        solo.type_line("hello");
        let run = solo.finish().assert_ok();
        assert!(run.stdout.starts_with("a model") && run.stdout.contains("Bo: hello"), "{}", run.stdout);
        assert!(run.json()["path"] == path && run.log().contains("turned away"), "{}", run.stdout);
    });
    if !common::skip_without_screens() {
        let mut screen = Pty::start("ch13 solo --link delay=2ms");
        screen.wait_for("path direct");
        screen.press("/routers symmetric,symmetric\r");
        screen.wait_for("path relay: the routers let no probe through");
        screen.press("/quit\r");
        assert_eq!(screen.finish(), 0);
    }
}
