//! Secure connections over both transports: who gets in, what a changed stream does, and what a capture holds.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use socketlab::chapters;
use socketlab::transport::DisconnectReason::{self, *};
use socketlab::transport::TransportKind::{Tcp, Udp};
use socketlab::transport::{Code, Config, Delivery};

use crate::common::{self, Program, Pty, Rig};

#[test]
fn there_is_no_falling_back_and_each_client_is_told_why() {
    let (ours, other) = (Code::random(), Code::random());
    for kind in [Tcp, Udp] {
        for (codes, reason) in [
            ([Some(&ours), None], CodeNeeded),
            ([Some(&ours), Some(&other)], WrongCode),
            ([None, Some(&ours)], NotSecure),
        ] {
            let mut rig = Rig::simulated_with(kind, Config::default(), codes);
            let (start, server) = (rig.now(), rig.start_connecting());
            rig.client.transport.send(server, Delivery::Reliable, b"private").unwrap();
            rig.run_until(|rig| !rig.client.gone.is_empty());
            assert_eq!((rig.client.gone[0].1, rig.now() - start < Duration::from_secs(4)), (reason, true), "{kind}");
            rig.run_for(Duration::from_secs(20));
            assert!(!rig.server.payloads().contains(&&b"private"[..]));
            assert!(codes[0].is_none() || (rig.server.connected.is_empty() && rig.server.gone.is_empty()));
        }
    }
}

/// Passes one TCP connection on. `meddle` gets each piece from the client with its offset, and says whether to go on.
fn through(server: SocketAddr, mut meddle: impl FnMut(usize, &mut Vec<u8>) -> bool + Send + 'static) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        let (mut front, mut back) = (listener.accept().unwrap().0, TcpStream::connect(server).unwrap());
        let (mut from, mut to) = (back.try_clone().unwrap(), front.try_clone().unwrap());
        thread::spawn(move || std::io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write)));
        let (mut buffer, mut offset) = ([0; 4096], 0);
        while let Ok(count @ 1..) = front.read(&mut buffer) {
            let mut piece = buffer[..count].to_vec();
            let goes_on = meddle(offset, &mut piece);
            offset += count;
            if back.write_all(&piece).is_err() || !goes_on {
                break;
            }
        }
        back.shutdown(Shutdown::Write)
    });
    address
}

/// The offer and the empty record that come before any message.
const HANDSHAKE_BYTES: usize = 56 + 18;

/// How the server's end ends, and whether it got the message.
fn ending(meddle: impl FnMut(usize, &mut Vec<u8>) -> bool + Send + 'static) -> (DisconnectReason, bool) {
    let mut rig = Rig::real_with(Tcp, Config::default(), [Some(&Code::random()); 2]);
    rig.address = through(rig.address, meddle);
    let (server, _) = rig.connect();
    rig.client.transport.send(server, Delivery::Reliable, b"hello").unwrap();
    rig.client.transport.disconnect(server, std::time::Instant::now());
    rig.run_until(|rig| !rig.server.gone.is_empty());
    assert!(rig.server.messages.len() <= 1 && rig.server.payloads().iter().all(|bytes| bytes == b"hello"));
    (rig.server.gone[0].1, !rig.server.messages.is_empty())
}

#[test]
fn over_tcp_any_changed_byte_ends_the_connection_and_a_cut_is_no_clean_close() {
    // A record of the 9 bytes of the frame, and then the goodbye.
    let (message, goodbye) = (2 + 9 + 16, 2 + 16);
    assert_eq!(ending(|_, _| true), (ClosedByPeer, true));
    for at in 0..message + goodbye {
        let place = HANDSHAKE_BYTES + at;
        let flipped = ending(move |offset, piece| {
            place.checked_sub(offset).and_then(|at| piece.get_mut(at)).into_iter().for_each(|byte| *byte ^= 4);
            true
        });
        let cut = ending(move |offset, piece| {
            piece.truncate(place.saturating_sub(offset));
            offset + piece.len() < place
        });
        assert!(
            matches!(flipped.0, Tampered | Cut | Io(_)) && matches!(cut.0, Cut | Io(_)),
            "{at}: {flipped:?} {cut:?}"
        );
        assert!(at >= message || !(flipped.1 || cut.1), "{at}");
    }
}

/// Passes datagrams on for one client, and keeps them all.
fn recording(server: SocketAddr, capture: &Arc<Mutex<Vec<u8>>>) -> SocketAddr {
    let (socket, capture) = (UdpSocket::bind("127.0.0.1:0").unwrap(), Arc::downgrade(capture));
    let address = socket.local_addr().unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(1))).unwrap();
    thread::spawn(move || {
        let (mut buffer, mut client) = ([0; 2048], server);
        while let (received, Some(capture)) = (socket.recv_from(&mut buffer), capture.upgrade()) {
            let Ok((count, from)) = received else { continue };
            capture.lock().unwrap().extend(&buffer[..count]);
            client = if from == server { client } else { from };
            let _ = socket.send_to(&buffer[..count], if from == server { client } else { server });
        }
    });
    address
}

#[test]
fn a_capture_of_any_chapter_holds_no_name_or_message_and_no_log_or_summary_holds_the_code() {
    let games = chapters::ALL.into_iter().filter(|(info, _)| !info.is_bare()).map(|(info, _)| (info.id(), true));
    for (chapter, is_secure) in games.chain([("ch03", false)]) {
        let (mut server, address) =
            Program::server(&format!("{chapter} --json {}", if is_secure { "--secure" } else { "" }));
        let code = if is_secure { server.wait_for("code ")[5..].to_owned() } else { String::new() };
        let mut outputs = Vec::new();
        for transport in [Udp, Tcp] {
            let capture = Arc::new(Mutex::new(Vec::new()));
            let upwards = capture.clone();
            let keep = move |_, piece: &mut Vec<u8>| upwards.lock().unwrap().write_all(piece).is_ok();
            let address = if transport == Udp { recording(address, &capture) } else { through(address, keep) };
            let words = format!("{chapter} join {address} --name Rumpelstiltskin --transport {transport} --json");
            let mut client =
                Program::start(&format!("{words} {}", if is_secure { format!("--code {code}") } else { code.clone() }));
            client.wait_for("connected");
            client.type_line("the password is swordfish");
            outputs.push(client.finish().assert_ok());
            let capture = String::from_utf8_lossy(&capture.lock().unwrap()).into_owned();
            for word in ["Rumpelstiltskin", "swordfish", "chapter", "\"type\""] {
                assert_eq!(capture.contains(word), !is_secure, "{word} in {chapter} over {transport}");
            }
        }
        outputs.push(server.terminate().assert_ok());
        for run in outputs.iter().filter(|_| is_secure) {
            assert!(run.json()["secure"] == true && !format!("{}{}", run.log(), run.json()).contains(&code[..9]));
        }
    }
}

#[test]
fn the_command_line_names_each_mistake_and_never_repeats_a_code() {
    let (code, other) = (Code::random().to_string(), Code::random());
    let mut server = Program::start(&format!("ch03 server --port 0 --code {}", code.to_lowercase().replace('-', "")));
    let address = server.address();
    assert_eq!(server.wait_for(""), format!("code {code}"));
    assert!(server.wait_for("").ends_with(&format!("ch03-chat join {address} --code {code}")));
    let (_plain, plain) = Program::server("ch03");
    let swapped = format!("{}{}", &code[20..], &code[..20]);
    for (words, status, cause) in [
        (format!("ch03 join {address}"), 1, "needs its code"),
        (format!("ch03 join {address} --code {other}"), 1, "another code"),
        (format!("ch03 join {plain} --code {code}"), 1, "is not secure"),
        (format!("ch03 join {address} --code {swapped}"), 2, "typing mistake"),
        (format!("ch03 join {address} --code {}", &code[1..]), 2, "31 letters"),
        ("ch03 server --code hunter2".to_owned(), 2, "thought up"),
        ("ch03 join --secure".to_owned(), 2, "--code"),
        ("ch01 solo --secure".to_owned(), 2, "chapter 3 on"),
    ] {
        let run = Program::start(&words).finish();
        assert!(run.code == Some(status) && run.stderr.contains(cause), "{words}: {}", run.stderr);
        assert!(!run.stderr.contains(&code[5..14]));
    }
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_socketlab"));
    Program::spawn(command.args(["ch03", "join", &address.to_string()]).env("SOCKETLAB_CODE", &code))
        .finish()
        .assert_ok();
}

/// Has Eve try `attack` on a message, and ends the run once each of these has been printed.
fn with_eve(options: &str, attack: &str, awaited: &[&str]) -> common::Finished {
    let mut solo = Program::start(&format!("ch12 solo --bots 0 --name Ann {options}"));
    solo.wait_for("you joined");
    solo.type_line(&format!("{attack}\nI owe you 10"));
    awaited.iter().for_each(|text| drop(solo.wait_for(text)));
    solo.finish()
}

#[test]
fn in_the_clear_each_of_eves_attacks_works_and_with_security_the_log_says_what_stopped_it() {
    for transport in ["--transport udp", "--transport tcp"] {
        with_eve(transport, "/alter", &["Ann: I OWE YOU 99"]).assert_ok();
        with_eve(transport, "/replay", &["Ann: I owe you 10"; 2]).assert_ok();
        assert!(with_eve(transport, "/goodbye", &["log: "]).log().contains("reason=\"closed by the other end\""));
    }
    for (attack, check) in [("/alter", "check=tag"), ("/replay", "check=replay"), ("/goodbye", "check=unsealed")] {
        let run = with_eve("--secure", attack, &["Ann: I owe you 10"]).assert_ok();
        assert!(run.stdout.matches("Ann: I owe you 10").count() == 1 && run.log().contains(check), "{}", run.log());

        let run = with_eve("--secure --transport tcp", attack, &["log: "]);
        let why = if attack == "/goodbye" { "no sealed goodbye" } else { "a tag does not match" };
        assert!(run.stdout.matches("I owe you 10").count() <= 1 && run.log().contains(why), "{}", run.log());
    }
    for (options, told) in [("", "has read “Ann: psst”"), ("--secure", "can read no message")] {
        let mut solo = Program::start(&format!("ch12 solo --bots 0 --name Ann {options}"));
        solo.type_line("psst");
        solo.wait_for("Ann: psst");
        solo.type_line("/read");
        solo.wait_for(told);
    }
}

#[test]
fn the_screen_shows_the_bytes_and_a_key_turns_security_on() {
    if common::skip_without_screens() {
        return;
    }
    let mut screen = Pty::start("ch12 solo --bots 0");
    screen.wait_for("you joined");
    screen.press("psst\r");
    screen.wait_for(r#"{"type":"say","text":"psst"}"#);
    screen.press("/goodbye\r");
    screen.wait_for("log says: \"closed");
    screen.press("\t");
    screen.wait_for("Security is on now");
    screen.press("/goodbye\r");
    screen.wait_for("unsealed, tag]");
    screen.press("/quit\r");
    assert_eq!(screen.finish(), 0);
}
