//! The program, through pipes and on a terminal.

use std::process::Command;

use crate::common::{self, Program, Pty};

#[test]
fn plain_lines_play_and_a_cheat_is_in_the_log() {
    let mut ann = Program::start("ch07 solo --bots 0 --map 2 --json");
    for line in ["dance", "face left", "where", "cheat teleport"] {
        ann.type_line(line);
    }
    ann.wait_for("refused: not one step");
    let ann = ann.finish().assert_ok();
    assert!(ann.stdout.contains("refused: the actions are") && ann.stdout.contains("facing left"));
    assert!(ann.log().contains(r#"server refused why="not one step" player=1"#));
    assert_eq!([&ann.json()["player"]["map"], &ann.json()["refusals"]], [2, 1]);
}

#[test]
fn a_guest_picks_a_room_or_is_told_which_there_are() {
    let (_server, address) = Program::server("ch07");
    let guest = |map| Program::start(&format!("ch07 join {address} --map {map} --transport udp")).finish();
    assert!(guest(3).assert_ok().stdout.contains("map 3, 41 x 23"));
    guest(9).assert_failed("cannot enter map 9: no such map; the server has 1, 2, 3");
}

#[test]
fn keys_cheat_and_change_rooms_on_a_terminal() {
    if common::skip_without_screens() {
        return;
    }
    let mut ann = Pty::start("ch07 host --port 0");
    ann.wait_for("@▽");
    ann.press("A");
    ann.wait_for("◁@");
    ann.press("2");
    ann.wait_for("the server refused: a wall is there");
    ann.press("m");
    ann.wait_for("map 2: first to 10");
    ann.press("q");
    assert_eq!(ann.finish(), 0);
}

#[test]
fn a_users_folder_adds_maps_and_a_broken_one_is_named() {
    let small = "-2\n2\n0\n1\n11011\n10000\n";
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("Map_007.txt", small), ("Map_008.txt", "0\n1\n0\n0\n0x"), ("map_009.TXT", "0\n0\n0\n0\n1")] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let run = |words: &str, path: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_socketlab"));
        Program::spawn(command.arg("ch07").args(words.split(' ')).arg(folder.path().join(path))).finish()
    };
    assert_eq!(run("map --json", "Map_007.txt").json(), serde_json::json!({"width": 5, "height": 2, "walls": 5}));
    assert!(run("map", "Map_007.txt").assert_ok().stdout.starts_with("████· ████\n██· · · · \n"));
    run("map", "Map_008.txt").assert_failed("Map_008.txt: line 5: cell 2 is 'x'");
    run("map", "missing.txt").assert_failed("cannot read");

    let played = run("solo --map 7 --map-dir", "").assert_ok();
    assert!(played.stdout.contains("map 7, 5 x 2") && played.log().contains("unusable map=8"));
    run("solo --map 8 --map-dir", "").assert_failed("Map_008.txt: line 5");
    run("solo --map 9 --map-dir", "").assert_failed("every cell is a wall");
    run("solo --map 10 --map-dir", "").assert_failed("there is no map 10: pick one of 1, 2, 3, 7, or put Map_010.txt");
}

#[test]
fn bots_follow_you_to_another_map() {
    let mut ann = Program::start("ch07 solo --bots 1");
    ann.wait_for("bot-1 arrived");
    ann.type_line("map 3");
    ann.wait_for("map 3, 41 x 23");
    ann.wait_for("bot-1 arrived");
}
