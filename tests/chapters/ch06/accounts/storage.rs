//! The file of accounts: restarts, old versions, damage and sharing.

use std::fs;

use super::{FILE, PASSWORD, join, server, start_joining};
use crate::common::Program;

#[test]
fn an_account_survives_a_restart_and_then_needs_its_password() {
    let data = tempfile::tempdir().unwrap();
    let (first, address) = server(data.path());
    join(address, "--name Ann --signup", PASSWORD).assert_ok();
    drop(first);

    let (_second, address) = server(data.path());
    let guest = join(address, "--name Ann", "").assert_failed("that name is claimed");
    assert!(!guest.stdout.contains("connected"));
    join(address, "--name Ann --signup", "mine now").assert_failed("already claimed");
    join(address, "--name Ann", "guess").assert_failed("wrong password");
    assert!(join(address, "--name Ann", "correct-horse-e\u{301}").assert_ok().stdout.starts_with("connected"));
    join(address, "--name Bo", "").assert_ok();
}

#[test]
fn two_servers_on_one_folder_keep_each_others_accounts() {
    let data = tempfile::tempdir().unwrap();
    let (_one, first) = server(data.path());
    let (_other, second) = server(data.path());
    join(first, "--name Ann --signup", PASSWORD).assert_ok();
    join(second, "--name Ann --signup", "mine now").assert_failed("already claimed");
    join(second, "--name Bo --signup", "his own").assert_ok();
    join(second, "--name Ann", "").assert_failed("claimed");
    join(second, "--name Ann", PASSWORD).assert_ok();
}

#[test]
fn an_account_stored_in_version_1_still_opens() {
    let data = tempfile::tempdir().unwrap();
    fs::write(data.path().join(FILE), include_str!("../../../data/accounts-v1.json")).unwrap();
    let (_server, address) = server(data.path());
    join(address, "--name Ann", "").assert_failed("claimed");
    join(address, "--name Ann", "version one").assert_ok();
}

#[test]
fn a_damaged_file_is_reported_and_left_as_it_is() {
    let data = tempfile::tempdir().unwrap();
    let file = data.path().join(FILE);
    let (_running, address) = server(data.path());
    for (contents, complaint) in [
        ("", "is damaged"),
        (r#"{"version": 1, "accounts": {"Ann": {"keys": "00", "record": "00"}}}"#, "the account of Ann"),
        (r#"{"version": 2, "people": []}"#, "version 2"),
        (r#"{"version": 1, "accounts": {"Ann"#, "is damaged"),
    ] {
        fs::write(&file, contents).unwrap();
        Program::start(&format!("ch06 server --port 0 --data-dir \"{}\"", data.path().display()))
            .finish()
            .assert_failed(complaint);
        assert_eq!(fs::read_to_string(&file).unwrap(), contents);
    }
    join(address, "--name Bo --signup", PASSWORD).assert_failed("could not store the account");
    assert!(fs::read_to_string(&file).unwrap().ends_with("\"Ann"));
    join(address, "--name Bo", "").assert_ok();
}

#[test]
fn a_held_lock_fails_a_sign_up_and_holds_up_no_login_and_no_stop() {
    let data = tempfile::tempdir().unwrap();
    let (server, address) = server(data.path());
    join(address, "--name Ann --signup", PASSWORD).assert_ok();
    let lock = fs::File::create(data.path().join("accounts-sync.lock")).unwrap();
    lock.lock().unwrap();
    let bo = start_joining(address, "--name Bo --signup", PASSWORD);
    join(address, "--name Ann", PASSWORD).assert_ok();
    bo.finish().assert_failed("could not store the account");
    assert!(server.terminate().assert_ok().log().contains("another program holds the lock"));
}
