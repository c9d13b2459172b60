//! Who may have a name.

use std::fs;

use super::{FILE, PASSWORD, join, server, start_joining};

#[test]
fn a_name_that_looks_claimed_or_is_blank_is_refused() {
    let data = tempfile::tempdir().unwrap();
    let (_server, address) = server(data.path());
    join(address, "--name Ann --signup", PASSWORD).assert_ok();
    for options in ["--name Ann\u{34f}", "--name \u{410}nn", "--name \u{410}nn --signup"] {
        join(address, options, "mine now").assert_failed("looks like Ann, which is claimed");
    }
    for options in ["--name \u{3164}", "--name \u{3164} --signup"] {
        join(address, options, "mine now").assert_failed("blank");
    }
}

/// The released version let all three sign up.
#[test]
fn stored_look_alikes_and_a_stored_blank_name_still_log_in_side_by_side() {
    let data = tempfile::tempdir().unwrap();
    fs::write(data.path().join(FILE), include_str!("../../../data/accounts-v1-look-alikes.json")).unwrap();
    let (_server, address) = server(data.path());
    let accounts = [("Ann", "latin"), ("\u{410}nn", "cyrillic"), ("\u{3164}", "blank")];
    let players = accounts.map(|(name, password)| {
        let mut player = start_joining(address, &format!("--name {name}"), password);
        player.wait_for("connected");
        player
    });
    join(address, "--name Bo --signup", PASSWORD).assert_ok();
    for player in players {
        player.finish().assert_ok();
    }
    let stored = fs::read_to_string(data.path().join(FILE)).unwrap();
    assert!(accounts.iter().all(|(name, _)| stored.contains(&format!("\"{name}\""))));
}

#[test]
fn the_holder_of_a_password_replaces_their_old_connection_and_a_guest_is_told_to_wait() {
    let data = tempfile::tempdir().unwrap();
    let (_server, address) = server(data.path());
    let [mut ann, mut bo] =
        ["--name Ann --signup", "--name Bo"].map(|options| start_joining(address, options, PASSWORD));
    ann.wait_for("connected");
    bo.wait_for("connected");
    join(address, "--name Ann", "guess").assert_failed("wrong password");
    join(address, "--name Ann", PASSWORD).assert_ok();
    ann.wait_for("log: ");
    ann.finish().assert_failed("logged in from somewhere else");
    for name in ["Bo", "B\u{43e}"] {
        join(address, &format!("--name {name}"), "").assert_failed("Bo is already in").assert_failed("wait");
    }
    bo.finish().assert_ok();
}
