//! The program, through pipes and on a terminal.

use std::fs;

use super::replay;
use crate::common::{self, Program, Pty};

#[test]
fn two_players_at_a_bare_server_record_what_replays_and_a_leaver_is_reported() {
    let (server, address) = Program::server("ch11");
    let mut ann = Program::start(&format!("ch11 join {address} --name Ann --json --record match.txt"));
    ann.wait_for("connected");
    let mut bo = Program::start(&format!("ch11 join {address} --name Bo --transport tcp --mode delay"));
    ann.wait_for("mode delay");
    bo.type_line("left");
    common::eventually(|| {
        ann.type_line("where");
        !ann.wait_for("opponent_x=").contains("opponent_x=2400")
    });
    bo.finish().assert_ok();
    ann.wait_for("Bo has gone");
    let run = ann.finish().assert_ok();
    let played = run.json();
    let file = run.folder.path().join("match.txt");
    let replayed = replay(&fs::read(&file).unwrap(), "--json").assert_ok().json();
    assert_eq!([&replayed["frames"], &replayed["checksum"]], [&played["frames"], &played["checksum"]]);
    assert!(played["desyncs"] == 0 && played["mean_rollback"].is_f64() && played["frozen_frames"].is_u64(), "{played}");
    server.terminate().assert_ok();

    Program::start(&format!("ch11 solo --record \"{}\"", file.display())).finish().assert_failed("exists already");
    Program::start("ch11 solo --record no/such/folder").finish().assert_failed("cannot record");
}

#[test]
fn in_solo_a_planted_bug_reaches_the_screen_and_the_log() {
    let mut solo = Program::start("ch11 solo --link delay=20ms --json --record match.txt");
    solo.wait_for("paired with rival");
    for line in ["bug", "left"] {
        solo.type_line(line);
    }
    common::eventually(|| {
        solo.type_line("where");
        !solo.wait_for("opponent_x=").contains(" x=1000 ")
    });
    solo.type_line("idle");
    solo.wait_for("desync in frame");
    let run = solo.finish().assert_ok();
    assert!(run.json()["desyncs"] == 1 && run.log().contains(".vx is "), "{}", run.stdout);
    let replayed = replay(&fs::read(run.folder.path().join("match.txt")).unwrap(), "--json").assert_ok();
    assert!(run.stdout.contains("this end had a bug") && replayed.json()["checksum"] == run.json()["checksum"]);

    if !common::skip_without_screens() {
        let mut screen = Pty::start("ch11 solo");
        screen.wait_for("rival's screen");
        screen.press("2b");
        screen.wait_for("2● delay");
        screen.wait_for("Desync in frame");
        screen.press("q");
        assert_eq!(screen.finish(), 0);
    }
}

#[test]
fn a_file_that_appears_during_the_match_is_kept_and_so_is_the_recording() {
    let mut solo = Program::start("ch11 solo --record match.txt");
    solo.wait_for("paired with rival");
    solo.type_line("left");
    common::eventually(|| {
        solo.type_line("where");
        !solo.wait_for("opponent_x=").contains(" x=1000 ")
    });
    fs::write(solo.folder().join("match.txt"), "another's").unwrap();
    let run = solo.finish().assert_failed("match-2.txt");
    assert_eq!(fs::read_to_string(run.folder.path().join("match.txt")).unwrap(), "another's");
    replay(&fs::read(run.folder.path().join("match-2.txt")).unwrap(), "").assert_ok();
}
