//! `socketlab relay`, around programs that are not ours: the standard library's sockets.

use std::fs;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::time::{Duration, Instant};

use crate::common::{self, Program, Pty, TIMEOUT};

fn relay(to: SocketAddr, options: &str) -> (Program, SocketAddr) {
    let mut relay = Program::start(&format!("relay --listen 0 --to {to} {options}"));
    let front = relay.address();
    (relay, front)
}

/// A client's stream and the server's, with the relay between them.
fn connect(front: SocketAddr, listener: &TcpListener) -> [TcpStream; 2] {
    let streams = [TcpStream::connect(front).unwrap(), listener.accept().unwrap().0];
    for stream in &streams {
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
    }
    streams
}

fn time_to_cross(mut from: &TcpStream, mut to: &TcpStream) -> Duration {
    let start = Instant::now();
    let mut got = [0; 4];
    from.write_all(b"ping").unwrap();
    to.read_exact(&mut got).unwrap();
    assert_eq!(&got, b"ping");
    start.elapsed()
}

#[test]
fn it_carries_tcp_and_udp_on_one_loopback_port() {
    let (listener, server) = std::iter::repeat_with(|| TcpListener::bind("127.0.0.1:0").unwrap())
        .find_map(|listener| Some((UdpSocket::bind(listener.local_addr().unwrap()).ok()?, listener)))
        .map(|(server, listener)| (listener, server))
        .unwrap();
    let (_relay, front) = relay(server.local_addr().unwrap(), "--link lan");
    assert!(front.ip().is_loopback());
    let [client, accepted] = connect(front, &listener);
    time_to_cross(&client, &accepted);
    UdpSocket::bind("127.0.0.1:0").unwrap().send_to(b"udp", front).unwrap();
    server.set_read_timeout(Some(TIMEOUT)).unwrap();
    assert_eq!(server.recv(&mut [0; 8]).unwrap(), 3);
}

#[test]
fn a_line_replaces_the_link_under_a_live_connection_and_the_end_of_input_changes_nothing() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (mut relay, front) = relay(listener.local_addr().unwrap(), "--link lan");
    let [client, server] = connect(front, &listener);
    relay.pipe_in("\u{feff}# a comment\r\n\r\nsideways\r\nDOWN delay=300ms\r\n".to_owned());
    relay.wait_for("refused: \"sideways\"");
    relay.wait_for("link: up delay=1ms; down delay=300ms");
    assert!(time_to_cross(&server, &client) >= Duration::from_millis(300));
    time_to_cross(&client, &server);
    assert!(relay.terminate().assert_ok().log().contains("link changed"));
}

#[test]
fn a_connection_lives_through_a_scripted_outage_and_the_relays_log_opens_alone() {
    let folder = tempfile::tempdir().unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let script = folder.path().join("outage.txt");
    fs::write(&script, "0 loss=100%\n2s lan\n").unwrap();
    let start = Instant::now();
    let (mut relay, front) = relay(listener.local_addr().unwrap(), &format!("--script \"{}\"", script.display()));
    let [client, server] = connect(front, &listener);
    time_to_cross(&client, &server);
    assert!(start.elapsed() >= Duration::from_secs(2));
    time_to_cross(&server, &client);
    relay.wait_for("link: delay=1ms");
    let relay = relay.terminate().assert_ok();
    let ladder = Program::start(&format!("logs --log-dir \"{}\"", relay.folder.path().join("logs").display()))
        .finish()
        .assert_ok();
    assert!(
        ["role=relay", "forward", "changed link="].iter().all(|text| ladder.stdout.contains(text)),
        "{}",
        ladder.stdout
    );
}

#[test]
fn a_server_that_refuses_is_said_for_tcp_and_for_udp() {
    let (_reserved, closed) = common::closed_port();
    let (mut over_tcp, front) = relay(closed, "");
    let _client = TcpStream::connect(front);
    over_tcp.wait_for("refused a client");

    let (over_udp, front) = relay(closed, "--json");
    let client = UdpSocket::bind("127.0.0.1:0").unwrap();
    let logs = over_udp.folder().join("logs/socketlab");
    common::eventually(|| {
        client.send_to(b"anyone?", front).unwrap();
        fs::read_dir(&logs)
            .unwrap()
            .flatten()
            .any(|log| fs::read_to_string(log.path()).unwrap().contains("unreachable"))
    });
    assert_eq!(over_udp.terminate().json()["refused"], 1);
}

#[test]
fn its_screen_lists_each_client_and_has_the_keys_for_the_link() {
    if common::skip_without_screens() {
        return;
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut screen = Pty::start(&format!("relay --listen 0 --to {}", listener.local_addr().unwrap()));
    let text = screen.wait_for("Point your client at");
    let front = text.split("client at ").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    let [client, server] = connect(front, &listener);
    screen.wait_for(&client.local_addr().unwrap().to_string());
    screen.press("\x18");
    screen.wait_for("the cable is out");
    (&client).write_all(b"held").unwrap();
    screen.wait_for(" 4 B");
    screen.press("\x04\x18");
    screen.wait_for("model wire: delay=10ms");
    (&server).read_exact(&mut [0; 4]).unwrap();
    let address = listener.local_addr().unwrap();
    drop(listener);
    // A program that another test is just starting holds a copy of the listener for a moment.
    common::eventually(|| TcpStream::connect(address).is_err());
    let _refused = TcpStream::connect(front);
    screen.wait_for("refused a client");
    screen.press("q");
    assert_eq!(screen.finish(), 0);
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_a_huge_one_unread() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let attempt = |command: &str| Program::start(&format!("{command} \"{}\"", path.display())).finish();
    fs::write(&path, "1s lan\n\n2 loss=5%\n").unwrap();
    attempt("relay --listen 0 --to 9 --script").assert_failed("line 3");
    attempt("ch03 solo --trace-down").assert_failed("line 1");
    fs::File::create(&path).unwrap().set_len((64 << 20) + 1).unwrap();
    attempt("compare --wire model --trace-up").assert_failed("64 MiB");
}
