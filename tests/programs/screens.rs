//! The keys that every screen has, and the menu.

use socketlab::chapters;

use crate::common::{self, Pty};

#[test]
fn every_chapter_has_its_help_survives_any_window_and_quits_cleanly() {
    if common::skip_without_screens() {
        return;
    }
    for (info, _) in chapters::ALL {
        let mut screen = Pty::start(&format!("{} solo --bots 1 --link lan", info.id()));
        let has_field = screen.wait_for(" quit").contains("/help");
        screen.wait_until(|text| text.contains("network") && !text.contains("Joining"));
        for (columns, rows) in [(1, 1), (3, 40), (200, 2), (30, 10), (250, 70), (80, 24)] {
            screen.resize(columns, rows);
            screen.wait_for_output();
        }
        screen.press(if has_field { "/help\r" } else { "?" });
        screen.wait_for("What to watch for");
        screen.press("\x03");
        assert_eq!(screen.finish(), 0, "{}", info.binary);
        screen.wait_for("log: ");
    }
}

#[test]
fn the_link_keys_change_the_wire() {
    if common::skip_without_screens() {
        return;
    }
    let mut screen = Pty::start("ch03 solo --bots 0");
    screen.wait_for("you joined");
    screen.wait_for("wire: perfect");
    screen.press("\x04\x04\x0c");
    screen.wait_for("wire: delay=25ms,loss=2%");
    screen.press("\x18held up\r");
    assert!(!screen.wait_for("the cable is out").contains("│ held up"));
    screen.press("\x18");
    screen.wait_for("│ held up");
}

#[test]
fn the_menu_starts_a_chapter_and_comes_back() {
    if common::skip_without_screens() {
        return;
    }
    let mut screen = Pty::start("");
    screen.wait_for("ch10-swarm");
    screen.press("4");
    screen.wait_for("> Solo");
    screen.press("\t\t\tloss=lots\r");
    screen.wait_until(|text| text.matches("lots").count() > 1);
    screen.press("\x15lan\r");
    screen.wait_for("Your turn");
    screen.press("\x1b");
    screen.wait_for("You left.");
    screen.press("q");
    screen.wait_for("ch10-swarm");
    screen.press("q");
    assert_eq!(screen.finish(), 0);
}

/// As the terminals of VS Code and JetBrains do on Windows.
#[cfg(unix)]
#[test]
fn a_tank_drives_where_every_press_comes_with_its_release() {
    let mut screen = Pty::start("ch09 solo --bots 0 --wire model");
    screen.claims_key_releases = true;
    screen.wait_for("server tick");
    screen.press("\x1b[119;1:1u\x1b[119;1:3u4");
    let shown = screen.wait_for("lag-compensation  off");
    assert!(shown.contains("forward"), "{shown}");
    // Ctrl and the key that is C, in a Cyrillic layout.
    screen.press("\x1b[1089;5u");
    assert_eq!(screen.finish(), 0);
}
