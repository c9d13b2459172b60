//! The appendix: claiming a name.

use std::fs;
use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::thread::JoinHandle;

use crate::common::{self, Finished, Program, Pty};

const PASSWORD: &str = "correct-horse-é";
const FILE: &str = "accounts-sync.json";

fn server(data: &Path) -> (Program, SocketAddr) {
    Program::server(&format!("ch06 --data-dir \"{}\"", data.display()))
}

fn join(address: SocketAddr, options: &str, password: &str) -> Finished {
    start_joining(address, options, password).finish()
}

fn start_joining(address: SocketAddr, options: &str, password: &str) -> Program {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ch06-sync"));
    command.args(["join", &address.to_string()]).args(options.split(' ')).env("SOCKETLAB_PASSWORD", password);
    Program::spawn(&mut command)
}

/// Passes one TCP connection on, and returns every byte that crossed in either direction.
fn eavesdrop(server: SocketAddr) -> (SocketAddr, JoinHandle<Vec<u8>>) {
    fn copy(mut from: &TcpStream, mut to: &TcpStream) -> Vec<u8> {
        let (mut heard, mut buffer) = (Vec::new(), [0; 4096]);
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            heard.extend(&buffer[..count]);
            let _ = to.write_all(&buffer[..count]);
        }
        let _ = to.shutdown(Shutdown::Write);
        heard
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let thread = std::thread::spawn(move || {
        let (near, far) = (listener.accept().unwrap().0, TcpStream::connect(server).unwrap());
        std::thread::scope(|scope| {
            let down = scope.spawn(|| copy(&far, &near));
            [copy(&near, &far), down.join().unwrap()].concat()
        })
    });
    (address, thread)
}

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
fn the_password_is_in_no_packet_log_or_file_and_only_the_owner_reads_the_file() {
    let data = tempfile::tempdir().unwrap();
    let (server, address) = server(data.path());
    let mut places = Vec::new();
    for options in ["--name Ann --transport tcp --signup", "--name Ann --transport tcp"] {
        let (spy, heard) = eavesdrop(address);
        places.push(join(spy, options, PASSWORD).assert_ok().log());
        places.push(String::from_utf8_lossy(&heard.join().unwrap()).into_owned());
    }
    places.extend([server.terminate().assert_ok().log(), fs::read_to_string(data.path().join(FILE)).unwrap()]);
    for text in places {
        assert!(text.contains("Ann") || text.contains("welcome"));
        assert!(!text.contains("horse") && !text.contains("686f727365"), "{text}");
    }
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(data.path().join(FILE)).unwrap()) & 0o777, 0o600);
}

#[test]
fn each_failed_login_makes_the_next_wait() {
    let data = tempfile::tempdir().unwrap();
    let (server, address) = server(data.path());
    join(address, "--name Ann --signup", PASSWORD).assert_ok();
    let start = std::time::Instant::now();
    for _ in 0..3 {
        join(address, "--name Ann", "guess").assert_failed("wrong password");
    }
    assert!(start.elapsed().as_secs() >= 3, "the second waits 1 s and the third 2 s");
    assert_eq!(server.terminate().log().matches(" login name=Ann").count(), 3);
}

#[test]
fn two_servers_on_one_folder_keep_each_others_accounts() {
    let data = tempfile::tempdir().unwrap();
    let ((_one, first), (_other, second)) = (server(data.path()), server(data.path()));
    join(first, "--name Ann --signup", PASSWORD).assert_ok();
    join(second, "--name Ann --signup", "mine now").assert_failed("already claimed");
    join(second, "--name Bo --signup", "his own").assert_ok();
    join(second, "--name Ann", "").assert_failed("claimed");
    join(second, "--name Ann", PASSWORD).assert_ok();
}

#[test]
fn an_account_stored_in_version_1_still_opens() {
    let data = tempfile::tempdir().unwrap();
    fs::write(data.path().join(FILE), include_str!("../../data/accounts-v1.json")).unwrap();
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
fn a_terminal_asks_for_the_password_without_showing_it() {
    if common::skip_without_screens() {
        return;
    }
    let data = tempfile::tempdir().unwrap();
    let (_server, address) = server(data.path());
    for (option, prompts) in
        [("--signup", &["Choose a password for Ann:", "The same again:"][..]), ("", &["Password for Ann:"])]
    {
        let mut ann = Pty::start(&format!("ch06 join {address} --name Ann {option}"));
        for prompt in prompts {
            ann.wait_for(prompt);
            ann.wait_for_echo_off();
            ann.press("hunter2\r");
        }
        ann.wait_for("1 online");
        ann.press("q");
        assert_eq!(ann.finish(), 0);
        assert!(!String::from_utf8_lossy(&ann.raw).contains("hunter2"));
    }
}

#[test]
fn ctrl_c_at_the_password_prompt_is_a_plain_quit() {
    if common::skip_without_screens() {
        return;
    }
    let data = tempfile::tempdir().unwrap();
    let (_server, address) = server(data.path());
    let mut ann = Pty::start(&format!("ch06 join {address} --name Ann --signup"));
    ann.wait_for("Choose a password");
    ann.wait_for_echo_off();
    ann.press("hun\x03");
    assert_eq!(ann.finish(), 0);
    assert!(!ann.screen().contents().contains("error"));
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
    fs::write(data.path().join(FILE), include_str!("../../data/accounts-v1-look-alikes.json")).unwrap();
    let (_server, address) = server(data.path());
    let accounts = [("Ann", "latin"), ("\u{410}nn", "cyrillic"), ("\u{3164}", "blank")];
    let players = accounts.map(|(name, password)| {
        let mut player = start_joining(address, &format!("--name {name}"), password);
        player.wait_for("connected");
        player
    });
    join(address, "--name Bo --signup", PASSWORD).assert_ok();
    players.into_iter().for_each(|player| drop(player.finish().assert_ok()));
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
