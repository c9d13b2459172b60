//! A password is never shown, sent or kept, and is slow to guess.

use std::fs;
use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::thread::JoinHandle;

use super::{FILE, PASSWORD, join, server};
use crate::common::{self, Pty};

/// Passes one TCP connection on, and returns every byte that crossed in either direction.
fn eavesdrop(server: SocketAddr) -> (SocketAddr, JoinHandle<Vec<u8>>) {
    fn copy(mut from: &TcpStream, mut to: &TcpStream) -> Vec<u8> {
        let mut heard = Vec::new();
        let mut buffer = [0; 4096];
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
        let near = listener.accept().unwrap().0;
        let far = TcpStream::connect(server).unwrap();
        std::thread::scope(|scope| {
            let down = scope.spawn(|| copy(&far, &near));
            [copy(&near, &far), down.join().unwrap()].concat()
        })
    });
    (address, thread)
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
