//! The program, through pipes and on a terminal.

use serde_json::json;

use crate::common::{self, Program, Pty, RawClient};

#[test]
fn a_piped_file_arrives_whole_over_either_transport() {
    let (_server, address) = Program::server("ch03");
    for transport in ["tcp", "udp"] {
        let mut ann = Program::start(&format!("ch03 join {address} --name Ann --transport {transport}"));
        for number in 0..1500 {
            ann.type_line(&format!("line {number}\r"));
        }
        let ann = ann.finish().assert_ok();
        assert!(ann.stdout.starts_with("connected"));
        let said: Vec<u32> =
            ann.stdout.lines().filter_map(|line| line.split_once("Ann: line ")?.1.parse().ok()).collect();
        assert_eq!(said, (0..1500).collect::<Vec<u32>>());
    }
}

#[test]
fn another_members_escape_codes_reach_neither_stdout_nor_the_log() {
    let (_server, address) = Program::server("ch03");
    let mut ann = Program::start(&format!("ch03 join {address}"));
    ann.wait_for("you joined");
    let mut eve = RawClient::join(address, "ch03", "Eve");
    eve.send(json!({"type": "say", "text": "\u{1b}[2J\nboo"}));
    assert!(ann.wait_for("boo").ends_with(r"Eve: \u{1b}[2J\nboo"));
    let ann = ann.finish().assert_ok();
    assert!(!ann.stdout.contains('\x1b') && !ann.log().contains('\x1b'));
}

#[test]
fn the_server_refuses_an_overlong_message_and_keeps_the_member() {
    let (_server, address) = Program::server("ch03");
    let mut ann = RawClient::join(address, "ch03", "Ann");
    ann.send(json!({"type": "say", "text": "字".repeat(1001)}));
    assert_eq!(ann.receive_type("refused")["reason"], "that is 1001 characters, and the limit is 1000");
    ann.send(json!({"type": "say", "text": "字".repeat(1000)}));
    assert_eq!(ann.receive_type("said")["name"], "Ann");
}

#[test]
fn two_people_chat_on_terminals() {
    if common::skip_without_screens() {
        return;
    }
    let mut ann = Pty::start("ch03 host --port 0 --name Ann");
    let screen = ann.wait_for("you joined");
    let address = screen.lines().next().unwrap().trim_end().rsplit(' ').next().unwrap();
    let mut bo = Pty::start(&format!("ch03 join {address} --name 보라"));
    ann.wait_for("보라 joined");
    bo.wait_for("2 in the room");

    bo.press("日本語👋👨‍👩‍👧\x7f\x1b[D\x1b[Dの");
    bo.wait_for("> 日本の語👋");
    while bo.screen().cursor_position().1 != 2 + 6 {
        bo.wait_for_output();
    }
    bo.press("\r");
    ann.wait_for("│ 日本の語👋");
    ann.press("Hello!\r");
    assert!(bo.wait_for("│ Hello!").contains("Ann ["));

    bo.press("\x1b");
    ann.wait_for("보라 left");
    bo.wait_for("You left.");
    bo.press("\r");
    bo.wait_for("2 in the room");
    ann.press("/quit\r");
    assert_eq!(ann.finish(), 0);
    bo.wait_for("the server is shutting down");
    bo.press("\r");
    bo.wait_for("cannot join");
    bo.press("q");
    assert_eq!(bo.finish(), 1);
}

#[test]
fn an_overlong_message_stays_in_the_field() {
    if common::skip_without_screens() {
        return;
    }
    let mut ann = Pty::start("ch03 host --port 0");
    ann.wait_for("you joined");
    // One paste, which takes the terminal library several reads.
    ann.press(&format!("{}Z\r", "あ".repeat(1000)));
    ann.wait_until(|screen| screen.contains("the limit is 1000") && screen.contains("あああZ"));
    ann.press("\x7f\r");
    ann.wait_for("│ ああ");
}

#[test]
fn the_screen_shows_a_frames_length_and_a_queue_that_fills_until_its_member_is_dropped() {
    if common::skip_without_screens() {
        return;
    }
    let mut ann = Pty::start("ch03 solo --bots 0 --name Ann --wire model");
    ann.wait_for("you joined");
    ann.press("Hi!\r");
    ann.wait_for(r#"sent 00 00 00 1b   27 B {"type":"say","text":"Hi!"}"#);
    ann.press("\t");
    ann.wait_for("█░");
    ann.press("nobody waits\r");
    ann.wait_for("│ nobody waits");
    assert!(ann.wait_for("sleepy left").contains("1 in the room"));
    ann.press("\t");
    ann.wait_for("sleepy is not reading");
    ann.press("\t");
    ann.wait_for("sleepy is reading");
}
