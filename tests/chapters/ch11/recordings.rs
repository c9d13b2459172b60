//! Recordings as people save them, and damaged ones.

use proptest::prelude::*;
use socketlab::games::duel::recording::Recording;

use super::replay;
use crate::common;

/// Recorded on Linux, in version 1 of the format.
const RECORDED: &str = include_str!("../../data/duel-v1.txt");

#[test]
fn a_match_that_was_recorded_on_linux_plays_the_same_here_however_an_editor_saved_it() {
    let [_, frames, checksum] = RECORDED.lines().last().unwrap().split(' ').collect::<Vec<_>>()[..] else { panic!() };
    let on_windows = format!("\u{feff}{}\r\n", RECORDED.lines().collect::<Vec<_>>().join(" \r\n"));
    let wide = Vec::from_iter(on_windows.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [RECORDED.as_bytes(), RECORDED.trim().as_bytes(), on_windows.as_bytes(), &wide] {
        let summary = replay(bytes, "--json").assert_ok().json();
        assert_eq!((summary["frames"].to_string().as_str(), summary["checksum"].as_str()), (frames, Some(checksum)));
    }
}

#[test]
fn a_damaged_recording_gets_the_cause() {
    let lines = Vec::from_iter(RECORDED.lines());
    for (text, cause) in [
        (String::new(), "not a recording"),
        (RECORDED.replace("duel 1", "duel 2"), "version 2"),
        (lines[..20].join("\n"), "cut short"),
        (RECORDED.replacen("kick", "kik", 1), "is damaged"),
        (RECORDED.replacen("kick", "jab", 1), "plays to the checksum"),
        ([&lines[..9], &lines[10..]].concat().join("\n"), "its `end` line says"),
        (RECORDED.repeat(2), "comes after"),
        ("socketlab duel 1\n4000000000 idle idle\n".to_owned(), "over the limit"),
    ] {
        replay(text.as_bytes(), "").assert_failed(cause);
    }
}

proptest! {
    #![proptest_config(common::seeded(40))]

    #[test]
    fn no_cut_or_changed_byte_passes_for_another_match(at in 0..RECORDED.len() - 2, byte in 32..127u8) {
        prop_assert!(Recording::from_text(&RECORDED[..at]).is_err());
        let changed = format!("{}{}{}", &RECORDED[..at], char::from(byte), &RECORDED[at + 1..]);
        if let Ok(recording) = Recording::from_text(&changed) {
            prop_assert_eq!(Ok(recording), Recording::from_text(RECORDED));
        }
    }
}
