//! Exit status 0 means that what was asked was done: delivered, saved and written. Anything less is said.

use std::io::Write;
use std::net::{Shutdown, SocketAddr, TcpListener};
use std::time::Duration;

use socketlab::link::Wire;

use crate::common::{Program, frame, side_by_side};

const TRANSPORTS: [&str; 2] = ["tcp", "udp"];

fn wire_to(server: SocketAddr) -> (Wire, SocketAddr) {
    let wire = Wire::model("127.0.0.1:0".parse().unwrap(), server, "lan".parse().unwrap()).unwrap();
    let address = wire.address().unwrap();
    (wire, address)
}

/// Pipes `count` lines into a chat, and checks that the server took them all.
fn assert_delivers(options: &str, count: usize, length: usize) {
    let (server, address) = Program::server("ch03 --json");
    let mut client = Program::start(&format!("ch03 join {address} {options}"));
    client.pipe_in(format!("{}\n", "x".repeat(length)).repeat(count));
    client.finish().assert_ok();
    assert_eq!(server.terminate().json()["server"]["messages_in"], count, "{options}");
}

#[test]
fn a_piped_file_is_paced_under_the_servers_limit() {
    side_by_side(TRANSPORTS, |transport| assert_delivers(&format!("--transport {transport}"), 1_600, 900));
}

#[test]
fn a_slow_link_keeps_its_queue_for_longer_than_the_timeout() {
    side_by_side(TRANSPORTS, |transport| {
        assert_delivers(&format!("--transport {transport} --link rate=30kbit --timeout 4"), 200, 200);
    });
}

#[test]
fn messages_that_are_undelivered_at_a_stop_are_counted() {
    let cases = TRANSPORTS.into_iter().flat_map(|transport| [(transport, true), (transport, false)]);
    side_by_side(cases, |(transport, by_hand)| {
        let (_server, address) = Program::server("ch03");
        let (wire, address) = wire_to(address);
        let limit = if by_hand { "" } else { "--seconds 6" };
        let mut client = Program::start(&format!("ch03 join {address} --transport {transport} {limit}"));
        client.wait_for("you joined");
        wire.set_spec("loss=100%".parse().unwrap());
        for line in ["one", "two", &"x".repeat(1_001)] {
            client.type_line(line);
        }
        client.wait_for("refused");
        if by_hand { client.terminate() } else { client.finish() }.assert_failed("2 messages may not have arrived");
    });
}

#[test]
fn a_server_that_hangs_up_without_reading_is_no_success() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut client = Program::start(&format!("ch03 join {} --seconds 600", listener.local_addr().unwrap()));
    let mut stream = listener.accept().unwrap().0;
    stream.write_all(&frame(br#"{"type":"welcome","player":1}"#)).unwrap();
    client.wait_for("connected");
    for line in ["one", &"x".repeat(1_001)] {
        client.type_line(line);
    }
    client.wait_for("refused");
    stream.shutdown(Shutdown::Write).unwrap();
    client.finish().assert_failed("1 message may not have arrived");
}

#[test]
fn chapter_1_fails_when_its_bytes_never_cross_the_link() {
    side_by_side([("auto", ""), ("model", "bytes may not have arrived")], |(wire, complaint)| {
        Program::start(&format!("ch01 solo --bot --link loss=100% --wire {wire} --seconds 1"))
            .finish()
            .assert_failed(complaint);
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_under_the_output_is_a_failure_and_a_closed_pipe_is_not() {
    use std::process::{Command, Stdio};
    let folder = tempfile::tempdir().unwrap();
    for words in ["ch03 solo --link lan", "logs", "ch08 scores --json --data-dir data", "ch03 --help", "--help"] {
        let run = |stdout: Stdio| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_socketlab"));
            command.args(words.split(' ')).current_dir(&folder).stdin(Stdio::null()).stdout(stdout).output().unwrap()
        };
        let full = run(std::fs::File::create("/dev/full").unwrap().into());
        let complaint = String::from_utf8_lossy(&full.stderr);
        assert!(full.status.code() == Some(1) && complaint.starts_with("error: cannot write"), "{words}: {complaint}");
        let closed = std::io::pipe().unwrap().1;
        assert_eq!(run(closed.into()).status.code(), Some(0), "{words}");
    }
}

#[test]
fn bots_that_are_refused_are_reported() {
    let run = Program::start("ch09 solo --bot --bots 12 --field 256 --walls 0 --seconds 4 --json").finish().assert_ok();
    let admitted = run.json()["server"]["admitted"].as_u64().unwrap();
    assert!(run.stdout.contains(&format!("{} of 12 bots were refused", 13 - admitted)), "{}", run.stdout);
    assert!(run.stdout.contains("no room on the field"));
}

#[test]
fn a_process_that_was_paused_says_so_and_with_no_timeout_it_plays_on() {
    let cases = TRANSPORTS.into_iter().flat_map(|transport| [(transport, 3), (transport, 0)]);
    side_by_side(cases, |(transport, timeout)| {
        let (_server, address) = Program::server(&format!("ch03 --timeout {timeout}"));
        let mut client = Program::start(&format!("ch03 join {address} --transport {transport} --timeout {timeout}"));
        client.wait_for("you joined");
        client.set_paused(true);
        std::thread::sleep(Duration::from_secs(if timeout == 0 { 11 } else { 5 }));
        client.set_paused(false);
        if timeout == 0 {
            client.type_line("still here");
            client.wait_for(": still here");
            client.finish().assert_ok();
        } else {
            client.wait_for("log: ");
            client.finish().assert_failed("this process was paused").assert_failed("--timeout 0");
        }
    });
}

#[cfg(unix)]
#[test]
fn a_signal_ends_a_run_whose_output_nobody_reads() {
    use std::io::Read;
    use std::process::{Command, Stdio};

    use crate::common;

    let folder = tempfile::tempdir().unwrap();
    let (_unread, mut output) = std::os::unix::net::UnixStream::pair().unwrap();
    output.set_nonblocking(true).unwrap();
    while output.write(&[0; 512]).is_ok() {}
    output.set_nonblocking(false).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_socketlab"));
    command.args(["ch03", "server", "--port", "0"]).current_dir(&folder);
    let mut server = command.stdout(std::os::fd::OwnedFd::from(output)).stderr(Stdio::piped()).spawn().unwrap();
    // It has a handler for signals by the time that it has a log.
    common::eventually(|| folder.path().join("logs").exists());
    assert!(Command::new("kill").arg(server.id().to_string()).status().unwrap().success());
    common::eventually(|| server.try_wait().unwrap().is_some());
    let mut error = String::new();
    server.stderr.take().unwrap().read_to_string(&mut error).unwrap();
    assert!(server.wait().unwrap().code() == Some(1) && error.contains("stopped reading"), "{error}");
}
