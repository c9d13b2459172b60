//! `--secure` and `--code` in every chapter: nothing private shows in a capture, a log or an error.

use std::io::Write;
use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use socketlab::chapters;
use socketlab::transport::Code;
use socketlab::transport::TransportKind::{Tcp, Udp};

use crate::common::Program;
use crate::common::through;

/// Passes datagrams on for one client, and keeps them all.
fn recording(server: SocketAddr, capture: &Arc<Mutex<Vec<u8>>>) -> SocketAddr {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let capture = Arc::downgrade(capture);
    let address = socket.local_addr().unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(1))).unwrap();
    thread::spawn(move || {
        let mut buffer = [0; 2048];
        let mut client = server;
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
    let code = Code::random().to_string();
    let other = Code::random();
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
